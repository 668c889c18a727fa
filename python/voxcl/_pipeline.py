"""Chains of operations, checked as a whole before any of them runs."""

import contextlib
import ctypes
import functools
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _abi, _context, _image, _values
from ._abi import lib
from ._calls import call
from ._context import Context
from ._errors import ArgumentError, Error
from ._image import Image
from ._operations import ENTRIES, Operation, operation
from ._store import Store
from ._transform import as_transform

StepLike: TypeAlias = "str | tuple[str, Mapping[str, Any]]"


class Inverse(NamedTuple):
    """What --inverse names, until the file is read."""

    path: str


@contextlib.contextmanager
def named(label: str) -> Iterator[None]:
    """Puts `label` before the message of an error."""
    try:
        yield
    except (Error, TypeError) as error:
        error.args = (f"{label}: {error}",)
        raise


def _operation(name: str) -> Operation:
    if name not in ENTRIES or operation(name).takes_phantom:
        steps = ", ".join(each for each in ENTRIES if not operation(each).takes_phantom)
        raise ArgumentError(f"{name!r} is no step from an image to an image; choose from {steps}")
    return operation(name)


def _flag_value(flag: str, kind: int, text: str) -> object:
    if kind not in (_abi.NUMBER, _abi.WHOLE, _abi.NUMBERS, _abi.COUNTS):
        return text
    if flag == "--sigma" and text.count(",") == 1 and "." not in text:
        remedy = f"write a decimal point, or all three axes as {text},0"
        raise ArgumentError(f"--sigma {text} is ambiguous: {remedy}")
    try:
        if kind in (_abi.NUMBER, _abi.WHOLE):
            return float(text)
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise ArgumentError(f"{flag} takes numbers with decimal points, not {text!r}") from None


def _keywords(operation: Operation, words: Iterator[str]) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for word in words:
        flag, has_value, text = word.partition("=")
        name = "transform" if flag == "--inverse" else flag[2:].replace("-", "_")
        if not flag.startswith("--"):
            raise ArgumentError(
                f"unexpected word {word!r}; a list takes commas, and a name with spaces quotes"
            )
        kind = operation.kinds.get(name)
        if kind is None or (kind == _abi.SWITCH and has_value):
            known = ", ".join(f"--{each}".replace("_", "-") for each in operation.kinds)
            raise ArgumentError(f"unknown flag {word}; {operation.name} takes {known}")
        if kind == _abi.SWITCH:
            keywords[name] = True
            continue
        value = text if has_value else next(words, None)
        if value is None:
            raise ArgumentError(f"{flag} needs a value")
        if kind == _abi.TRANSFORM:
            keywords.setdefault(name, []).append(Inverse(value) if flag == "--inverse" else value)
        else:
            keywords[name] = _flag_value(flag, kind, value)
    return keywords


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise ArgumentError("a quote or a backslash is left open") from None


def _inverted(value: object) -> object:
    if isinstance(value, Inverse):
        return as_transform("inverse", value.path).inverse()
    return [_inverted(each) for each in value] if isinstance(value, list) else value


class Step(NamedTuple):
    """An operation and its keywords. It pickles."""

    label: str
    name: str
    keywords: dict[str, Any]

    @classmethod
    def parse(cls, number: int, given: object) -> "Step":
        """Checks all that needs no file."""
        match given:
            case str():
                label = f"step {number} ({given})"
                with named(label):
                    name, *words = _split(given) or [""]
                    keywords = _keywords(_operation(name), iter(words))
            case (str() as name, Mapping() as mapping):
                label, keywords = f"step {number} ({name})", dict(mapping)
            case _:
                wanted = "a text such as 'gaussian --sigma 2', or ('gaussian', {'sigma': 2})"
                raise _values.wrong_type(f"step {number}", given, wanted)
        with named(label):
            _operation(name).check(keywords)
        return cls(label, name, keywords)

    @property
    def operation(self) -> Operation:
        return operation(self.name)

    def load(self, image: Image | None = None) -> "Step":
        """The step with the files that it names read."""
        with named(self.label):
            keywords = {name: _inverted(value) for name, value in self.keywords.items()}
            return self._replace(keywords=self.operation.load(keywords, image))

    def anchored(self, files: list[str]) -> "Step":
        """The step as a process in another folder needs it. Adds the names of its files."""

        def anchor(value: object) -> Any:
            if isinstance(value, Inverse):
                return Inverse(anchor(value.path))
            if isinstance(value, (list, tuple)):
                return [anchor(each) for each in value]
            if not (isinstance(value, _values.PATH_TYPES) and os.path.exists(value)):
                return value
            files.append(os.path.abspath(os.fsdecode(value)))
            return files[-1]

        objects = self.operation.objects(self.keywords)
        anchored = {name: anchor(value) for name, value in objects.items()}
        return self._replace(keywords=self.keywords | anchored)


def parse_steps(steps: Sequence[object]) -> list[Step]:
    if not steps:
        raise ArgumentError("give at least one step, such as 'gaussian --sigma 2'")
    return [Step.parse(number, step) for number, step in enumerate(steps, start=1)]


class Plan:
    """A loaded step, prepared for images like `image`. One thread uses it at a time."""

    def __init__(self, step: Step, image: Image, context: Context) -> None:
        def create(handle: object, params: object) -> tuple[_abi.PlanHandle, object]:
            entry = step.operation.entry
            return call(lib.voxcl_plan_create, opened, entry, handle, params), params

        opened, self._label = context._handle, step.label
        with named(step.label):
            self._handle, params = step.operation.use(image, step.keywords, create)
        # These must outlive the plan, and a handle's attributes are dropped after its __del__.
        self._handle.borrowed = opened, params, step
        blank = call(lib.voxcl_image_create_like, lib.voxcl_plan_output(self._handle))
        self.output = Image._adopt(Store(blank), image)
        self.content_use: int = lib.voxcl_plan_content_use(self._handle)

    def needs(self, box: _abi.voxcl_box) -> _abi.voxcl_box:
        needed = _abi.voxcl_box()
        with named(self._label):
            call(lib.voxcl_plan_needs, self._handle, ctypes.byref(box), ctypes.byref(needed))
        return needed

    def run(self, box: _abi.voxcl_box, part: Image) -> Image:
        run_box = functools.partial(call, lib.voxcl_plan_run, self._handle, ctypes.byref(box))
        with named(self._label):
            return Image._adopt(Store(part._store.use(run_box)))


def run_steps(image: Image, steps: Sequence[Step], context: Context) -> Image:
    loaded, blank = [step.load(image) for step in steps], image
    for step in loaded if len(loaded) > 1 else ():
        blank = Plan(step, blank, context).output
    for step in loaded:
        with named(step.label):
            image = step.operation.run(image, step.keywords, context)
    return image


def run(
    image: Image, *steps: StepLike, device: int | str | None = None, context: Context | None = None
) -> Image:
    """Chains operations, with one upload and one download. All are checked before any starts.

    A step is a text as `voxcl run` takes it, such as "gaussian --sigma 2", or a name with its
    keywords, such as ("resample", {"transform": warp}).
    """
    image, parsed = _image.checked("image", image), parse_steps(steps)
    return run_steps(image, parsed, _context.choose(device, context))
