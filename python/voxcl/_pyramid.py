"""Pyramids of ever finer images."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_bool, c_double, c_int, c_int32, c_int64, c_size_t, c_uint8
from typing import Any

from . import _abi, _context, _image, _values
from ._abi import P, lib
from ._calls import call
from ._context import Context
from ._errors import ArgumentError
from ._image import Image
from ._store import Store
from ._values import Counts, Numbers, PixelType

_MOST_LEVELS = 20


class voxcl_pyramid_params(ctypes.Structure):
    _fields_ = list(
        dict[str, Any](
            struct_size=c_size_t,
            factors=P,
            sigmas=P,
            levels=c_int32,
            type=c_int,
            pick=c_bool,
            reserved=c_uint8 * 7,
        ).items()
    )


def _schedule(name: str, levels: Any, kind: Any, convert: Callable[[Any], float]) -> Any:
    """x, y and z for each level, as a C array; a missing z is 0."""
    if isinstance(levels, (str, bytes)) or not hasattr(levels, "__len__"):
        raise _values.wrong_type(name, levels, "a sequence with an entry for each level")
    rows = [[*map(convert, _values.per_axis(name, level)), 0][:3] for level in levels]
    return (kind * (3 * len(rows)))(*(value for row in rows for value in row))


def pyramid(
    image: Image,
    *,
    levels: int | None = None,
    factors: Sequence[Counts] | None = None,
    sigmas: Sequence[Numbers] | None = None,
    pick: bool = False,
    type: PixelType = "same",
    device: int | str | None = None,
    context: Context | None = None,
) -> list[Image]:
    """Shrinks the image once for each level, the coarsest first, as elastix does.

    levels: how many; default: 3, or the length of `factors` or `sigmas`
    factors: one number or (x, y, z) for each level; default: powers of two, down to 1
    sigmas: likewise, in mm; default: half the factor times the spacing, and none at the end
    pick: copy the nearest voxel with no smoothing, as labels need
    type: the levels' pixel type
    """
    store = _image.checked("image", image)._store
    lists = {}
    if factors is not None:
        lists["factors"] = _schedule(
            "factors", factors, c_int64, lambda value: _values.integer("a factor", value, 1)
        )
    if sigmas is not None:
        lists["sigmas"] = _schedule(
            "sigmas", sigmas, c_double, lambda value: _values.number("a sigma", value)
        )
    counts = {len(values) // 3 for values in lists.values()}
    if levels is not None:
        counts.add(_values.integer("levels", levels))
    if len(counts) > 1:
        raise ArgumentError("levels, factors and sigmas must agree on the number of levels")
    params = voxcl_pyramid_params(
        struct_size=ctypes.sizeof(voxcl_pyramid_params),
        levels=_values.integer("levels", min(counts, default=3), 1, _MOST_LEVELS),
        type=_values.choice("type", type, _abi.TYPES),
        pick=_values.switch("pick", pick),
        **{name: ctypes.addressof(values) for name, values in lists.items()},
    )
    made, opened = (P * params.levels)(), _context.choose(device, context)._handle
    try:
        store.use(
            lambda handle: call(lib.voxcl_pyramid, opened, handle, ctypes.byref(params), made)
        )
    finally:
        handles = [_abi.ImageHandle(address) for address in made if address]
    return [Image._adopt(Store(handle), image) for handle in handles]
