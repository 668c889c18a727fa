"""Statistics of an image's values."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, Structure, c_bool, c_double, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from . import _abi, _context, _image, _io, _values
from ._abi import lib
from ._calls import call
from ._context import Context
from ._errors import ArgumentError
from ._image import Image
from ._values import Array, Numbers


class voxcl_stats_params(Structure):
    _fields_ = list(
        dict[str, Any](
            struct_size=c_size_t,
            labels=c_void_p,
            percentiles=POINTER(c_double),
            percentile_count=c_size_t,
            bins=c_size_t,
            range=POINTER(c_double),
            deviation=c_bool,
            reserved=ctypes.c_uint8 * 7,
        ).items()
    )


class StatsRow(NamedTuple):
    """Of one component in one frame: of the whole image where `label` is None."""

    frame: int
    component: int
    label: int | None
    voxels: int
    non_finite: int
    volume_ml: float
    minimum: float
    maximum: float
    mean: float
    deviation: float
    percentiles: dict[float, float]
    histogram: "Array | None"
    edges: "Array | None"


class Stats(tuple[StatsRow, ...]):
    """For each frame and each component: the whole image's row, then those of its labels.

    With one frame and one component, `stats.mean` is short for `stats.row().mean`.
    """

    __slots__ = ()

    def row(self, label: int | None = None, *, frame: int = 0, component: int = 0) -> StatsRow:
        """The row of a label, or of the whole image."""
        for row in self:
            if (row.label, row.frame, row.component) == (label, frame, component):
                return row
        raise KeyError(f"no row has label {label}, frame {frame} and component {component}")

    def __getattr__(self, name: str) -> Any:
        if name not in StatsRow._fields:
            raise AttributeError(f"Stats has no attribute {name!r}")
        if self[-1].frame or self[-1].component:
            raise AttributeError(
                f"each frame and component has its own {name}: "
                f"use .row(frame=..., component=...).{name}"
            )
        return getattr(self[0], name)


def _numbers(name: str, value: object) -> list[float]:
    return [] if value is None else _values.finite_array(name, value).ravel().tolist()


def _histogram(row: _abi.voxcl_stats_row, bins: int) -> tuple[Array, Array]:
    counts = np.frombuffer(ctypes.string_at(row.histogram, 8 * bins), np.int64).copy()
    return counts, np.linspace(row.histogram_min, row.histogram_max, bins + 1)


def _rows(result: _abi.StatsHandle, percentiles: list[float], bins: int) -> list[StatsRow]:
    rows: list[StatsRow] = []
    while pointer := lib.voxcl_stats_at(result, len(rows)):
        row = pointer[0]
        values = (
            row.frame,
            row.component,
            row.label if row.has_label else None,
            row.voxels,
            row.non_finite,
            row.volume_ml,
            row.minimum,
            row.maximum,
            row.mean,
            row.deviation,
            dict(zip(percentiles, row.percentiles, strict=False)) if percentiles else {},
        )
        rows.append(StatsRow._make(values + (_histogram(row, bins) if bins else (None, None))))
    return rows


def stats(
    image: Image,
    *,
    labels: "Image | _values.Path | None" = None,
    percentiles: "Numbers | None" = None,
    bins: int | None = None,
    range: Sequence[float] | None = None,
    deviation: bool = True,
    device: int | str | None = None,
    context: Context | None = None,
) -> Stats:
    """Statistics of the whole image, and of each label.

    NaN and infinities are left out of them, and counted as `non_finite`.

    labels: a label map on the image's grid
    percentiles: those to find, from 0 to 100; exact, and interpolated as NumPy does
    bins: how many the histogram has; default: no histogram
    range: its two ends; default: the image's minimum and maximum
    deviation: whether to find it, with n - 1 in the divisor; this takes a second pass
    """
    store = _image.checked("image", image)._store
    params = voxcl_stats_params(ctypes.sizeof(voxcl_stats_params))
    params.deviation = _values.switch("deviation", deviation)
    if bins is not None:
        params.bins = _values.integer("bins", bins, minimum=1)
    if asked := _numbers("percentiles", percentiles):
        params.percentiles, params.percentile_count = (c_double * len(asked))(*asked), len(asked)
    if range is not None:
        if len(ends := _numbers("range", range)) != 2:
            raise ArgumentError(f"range must be two numbers, not {range}")
        params.range = (c_double * 2)(*ends)
    opened = _context.choose(device, context)._handle

    def compute(handle: _abi.ImageHandle) -> Any:
        return call(lib.voxcl_stats_compute, opened, handle, ctypes.byref(params))

    def with_labels(handle: _abi.ImageHandle) -> Any:
        params.labels = handle.value
        return store.use(compute)

    if labels is None:
        result = store.use(compute)
    else:
        result = _io.as_image("labels", labels, image)._store.use(with_labels)
    return Stats(_rows(result, asked, params.bins))
