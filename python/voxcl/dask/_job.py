"""A pipeline's plans, as each worker makes them."""

import threading
from typing import Any

import numpy as np

from .. import _abi
from .._abi import lib
from .._calls import call
from .._context import default_context
from .._image import Image
from .._pipeline import KeywordStep, Plan
from .._values import Array
from ._boxes import Slices, box_of, slices_of
from ._volume import blank_image


class Job:
    """Loaded steps and the description of their input. Each thread makes its plans once, in the
    one context of its process. `contents` has what the inputs of some steps hold."""

    def __init__(
        self,
        steps: list[KeywordStep],
        blank: tuple[Any, ...],
        device: int | str | None,
        contents: dict[int, int],
    ) -> None:
        self._steps, self._blank, self._device = steps, blank, device
        self._contents = dict(contents)
        self._input_axes: str = blank[1]
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self._steps, self._blank, self._device, self._contents)

    def blank_input(self) -> Image:
        return blank_image(*self._blank)

    def plans(self) -> list[Plan]:
        if not hasattr(self._local, "plans"):
            image, made = self.blank_input(), []
            for number, step in enumerate(self._steps):
                if number in self._contents:
                    call(
                        lib.voxcl_image_assume_content, image._store.handle, self._contents[number]
                    )
                made.append(Plan(step, image, default_context(self._device)))
                image = made[-1].output
            self._local.plans = made
        plans: list[Plan] = self._local.plans
        return plans

    def varied(self, contents: dict[int, int], steps: int | None = None) -> "Job":
        """With other contents, and perhaps only its first steps."""
        return Job(self._steps[:steps], self._blank, self._device, contents)

    def first_unknown(self) -> int | None:
        """The first step whose input must be surveyed, if the result's values depend on any."""
        uses = [plan.content_use for plan in self.plans()]
        return (
            next(n for n, use in enumerate(uses) if use) if _abi.CONTENT_DECIDES in uses else None
        )

    @property
    def output(self) -> Image:
        return self.plans()[-1].output

    def boxes(self, block: Slices) -> list[_abi.voxcl_box]:
        """Of the input, then of each step's result."""
        boxes = [box_of(block, self.output.axes)]
        for plan in reversed(self.plans()):
            boxes.insert(0, plan.needs(boxes[0]))
        return boxes

    def needs(self, block: Slices) -> Slices:
        return slices_of(self.boxes(block)[0], self._input_axes)

    def compute(self, block: Slices, pixels: Array) -> Array:
        image = Image(pixels, axes=self._input_axes)
        for plan, box in zip(self.plans(), self.boxes(block)[1:], strict=True):
            image = plan.run(box, image)
        # A copy, because Dask arrays can be written, and so that the device's memory is free.
        return np.array(image).reshape([each.stop - each.start for each in block])
