"""Makes a function of each entry in the library's table of operations."""

import ctypes
import functools
import inspect
import struct
from collections.abc import Callable
from typing import Any

from . import _abi, _context, _image, _transform, _values
from ._abi import lib
from ._calls import call
from ._errors import ArgumentError
from ._image import Image
from ._store import Store

_ANNOTATIONS = {
    _abi.NUMBER: "float",
    _abi.NUMBERS: "Numbers | None",
    _abi.COUNTS: "Counts | None",
    _abi.GRID: "Image | Grid | Path | None",
    _abi.TRANSFORM: "Transforms | None",
    _abi.WHOLE: "int | None",
    _abi.SWITCH: "bool",
}
_SHARED = (
    ("device", "int | str | None", "an index in devices(), 'gpu', 'cpu', or part of a name"),
    ("context", "Context | None", "the context to work in, in place of a device's default one"),
)


class Parameter:
    def __init__(self, info: _abi.voxcl_param_info, defaults: bytes) -> None:
        self.name: str = info.name.decode().replace("-", "_")
        self.kind, self.offset = info.kind, info.offset
        self.minimum, self.maximum = info.minimum, info.maximum
        self.choices = _abi.names(info.choices.__getitem__) if info.choices else ()
        self.default: float | str | None = None
        self.annotation = _ANNOTATIONS.get(self.kind, "")
        self.help: str = info.help.decode()
        if self.kind == _abi.NUMBER:
            self.default = struct.unpack_from("d", defaults, self.offset)[0]
        if self.kind == _abi.WHOLE:
            whole = struct.unpack_from("i", defaults, self.offset)[0]
            self.default = None if whole == -1 else whole
        if self.kind == _abi.SWITCH:
            self.default = struct.unpack_from("?", defaults, self.offset)[0]
        if self.kind == _abi.CHOICE:
            self.default = self.choices[struct.unpack_from("i", defaults, self.offset)[0]]
            is_type = self.choices == _abi.TYPES
            self.annotation = "PixelType" if is_type else f"Literal{list(self.choices)}"
            self.help += f". One of: {', '.join(self.choices)}"
        if info.unit:
            self.help += f", in {info.unit.decode()}"
        if self.kind in (_abi.NUMBERS, _abi.COUNTS):
            self.help += ": one number, or (x, y, z)"

    def _axis_value(self, value: object) -> float:
        """The library would take 0 for a value that was not given, so the range is checked here."""
        if self.kind == _abi.COUNTS:
            return _values.integer(self.name, value, self.minimum, min(self.maximum, 2**63 - 1))
        number = _values.number(self.name, value)
        if not self.minimum <= number <= self.maximum:
            raise ArgumentError(
                f"{self.name} is {value}; it must be from {self.minimum:g} to {self.maximum:g}"
            )
        return number

    def store(self, params: Any, value: object) -> object:
        """Writes the field, and returns what it points to, which must outlive the call."""
        name, kind = self.name, self.kind
        if kind == _abi.NUMBER:
            struct.pack_into("d", params, self.offset, _values.number(name, value))
        elif kind == _abi.CHOICE:
            struct.pack_into("i", params, self.offset, _values.choice(name, value, self.choices))
        elif kind == _abi.WHOLE:
            whole = _values.integer(name, value, self.minimum, self.maximum)
            struct.pack_into("i", params, self.offset, whole)
        elif kind == _abi.SWITCH:
            struct.pack_into("?", params, self.offset, _values.switch(name, value))
        elif kind == _abi.GRID:
            target = _transform.as_grid(name, value)._struct
            struct.pack_into("P", params, self.offset, ctypes.addressof(target))
            return target
        elif kind == _abi.TRANSFORM:
            handle = _transform.as_transform(name, value)._handle
            struct.pack_into("P", params, self.offset, handle.value)
            return handle
        else:
            values = [self._axis_value(each) for each in _values.per_axis(name, value)]
            layout = "3q" if kind == _abi.COUNTS else "3d"
            struct.pack_into(layout, params, self.offset, *(*values, 0)[:3])
        return None


class Operation:
    def __init__(self, entry: Any) -> None:
        self._entry, info = entry, entry.contents
        self.name: str = info.name.decode().replace("-", "_")
        self._params_type = ctypes.c_double * -(-info.params_size // 8)
        defaults = self._params_type()
        lib.voxcl_operation_defaults(entry, defaults, info.params_size)
        self._defaults = bytes(defaults)
        infos = _abi.listed(functools.partial(lib.voxcl_operation_param, entry))
        parameters = [Parameter(each.contents, self._defaults) for each in infos]
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.prose = f"{info.summary.decode()}.\n\n{(info.help or b'').decode()}".strip()

    def keywords(self) -> list[tuple[str, str, float | str | None, str]]:
        """The name, annotation, default and help of each."""
        own = [(p.name, p.annotation, p.default, p.help) for p in self.parameters.values()]
        return own + [(name, annotation, None, help) for name, annotation, help in _SHARED]

    def run(self, image: Image, device: Any, context: Any, keywords: dict[str, Any]) -> Image:
        store = _image.checked("image", image)._store
        params, targets = self._params_type.from_buffer_copy(self._defaults), []
        for name, value in keywords.items():
            if name not in self.parameters:
                known = ", ".join(keyword[0] for keyword in self.keywords())
                raise TypeError(f"{self.name}() has no keyword {name!r}; it takes {known}")
            if value is not None:
                targets.append(self.parameters[name].store(params, value))
        opened = _context.choose(device, context)._handle
        result = store.use(
            lambda handle: call(lib.voxcl_operation_run, opened, self._entry, handle, params)
        )
        return Image._adopt(Store(result), image)

    def function(self) -> Callable[..., Image]:
        def run(image: Image, *, device: Any = None, context: Any = None, **keywords: Any) -> Image:
            return self.run(image, device, context, keywords)

        slot = inspect.Parameter
        slots = [slot("image", slot.POSITIONAL_OR_KEYWORD)]
        lines = [self.prose, ""]
        for name, _, default, help in self.keywords():
            slots.append(slot(name, slot.KEYWORD_ONLY, default=default))
            lines.append(f"{name}: {help}")
        run.__name__ = run.__qualname__ = self.name
        run.__module__, run.__doc__ = "voxcl", "\n".join(lines)
        run.__dict__["__signature__"] = inspect.Signature(slots)
        return run


OPERATIONS = [Operation(entry) for entry in _abi.listed(lib.voxcl_operation_at)]
