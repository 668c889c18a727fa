"""To and from SimpleITK and nibabel, which are imported only when these functions run."""

import importlib
from typing import Any

import numpy as np

from . import _abi, _arrays, _image, _values
from ._calls import warn
from ._errors import UnsupportedError
from ._grid import Grid
from ._image import Image

_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}


def from_simpleitk(image: Any) -> Image:
    """A copy of a SimpleITK image, with its geometry. A fourth axis becomes frames."""
    sitk: Any = importlib.import_module("SimpleITK")
    if not isinstance(image, sitk.Image):
        raise _values.wrong_type("image", image, "a SimpleITK.Image")
    rank = image.GetDimension()
    if rank > 4:
        raise UnsupportedError(f"image has {rank} dimensions; the most is 4")
    array = sitk.GetArrayViewFromImage(image)
    return Image(
        array,
        image.GetSpacing()[:3],
        image.GetOrigin()[:3],
        np.reshape(image.GetDirection(), (rank, rank))[:3, :3],
        axes="tzyx"[-rank:] + "c" * (array.ndim - rank),
        copy=True,
    )


def to_simpleitk(image: Image) -> Any:
    """A copy as a SimpleITK image, with its geometry. Frames become a fourth axis.

    A 2D image that does not lie in the plane z = 0 becomes a volume of one slice.
    """
    sitk: Any = importlib.import_module("SimpleITK")
    affine = _image.checked("image", image).affine
    flat = "z" not in image.axes and not affine[2, [0, 1, 3]].any()
    rank = 4 if image.frames > 1 else 2 if flat else 3
    axes = "tzyx"[-rank:] + "c" * (image.components > 1)
    array = _arrays.shown(image._store.readable(), axes)
    result = sitk.GetImageFromArray(array, isVector=image.components > 1)
    direction = np.eye(4)
    direction[:3, :3] = image.direction
    result.SetSpacing((*image.spacing, 1.0)[:rank])
    result.SetOrigin((*image.origin, 0.0)[:rank])
    result.SetDirection(direction[:rank, :rank].ravel().tolist())
    return result


def from_nibabel(image: Any) -> Image:
    """A nibabel image's scaled values, with its RAS affine turned to LPS millimetres."""
    if getattr(image, "affine", None) is None or not hasattr(image, "dataobj"):
        raise _values.wrong_type("image", image, "a nibabel image with an affine")
    array, affine, space, colour = np.asarray(image.dataobj), _LPS_RAS @ image.affine, 0, "none"
    if array.ndim > 5:
        raise UnsupportedError(f"image has {array.ndim} dimensions; the most is 5")
    if hasattr(image.header, "get_xyzt_units"):
        affine[:3] *= _MILLIMETRES.get(image.header.get_xyzt_units()[0], 1)
        code = int(image.header["sform_code"]) or int(image.header["qform_code"])
        space = code - 1 if 0 < code <= len(_abi.SPACES) else 0
    axes = "xyztc"[: array.ndim]
    if array.dtype.names:
        colour, axes = "".join(array.dtype.names), axes + "c"
        array = np.stack([array[name] for name in array.dtype.names], axis=-1)
    elif array.ndim == 5 and array.shape[3] == 1:
        array, axes = array[:, :, :, 0], "xyzc"
    size = (*array.shape[: len(axes.strip("tc"))], 1, 1)[:3]
    grid = Grid(size, affine=affine, space=_abi.SPACES[space])
    return Image(array, like=grid, axes=axes, colour=colour)


def to_nibabel(image: Image) -> Any:
    """A copy as a nibabel NIfTI image: indexed (x, y, z, frames, components), with a RAS affine."""
    nibabel: Any = importlib.import_module("nibabel")
    full = _image.checked("image", image)._store.readable()
    is_rgb = image.colour in ("rgb", "rgba") and image.dtype == np.uint8
    is_vector = image.components > 1 and not is_rgb
    if is_rgb:
        full = np.ascontiguousarray(full).view([(name, "u1") for name in image.colour.upper()])
    elif is_vector and image.colour != "none":
        warn(f"NIfTI cannot say that {image.dtype} pixels are {image.colour}; they become vectors")
    rank = 5 if is_vector else 4 if "t" in image.axes else len(image.axes.strip("c"))
    array = full.transpose(3, 2, 1, 0, 4).squeeze(tuple(range(rank, 5))).copy(order="F")
    kind = nibabel.Nifti1Image if max(array.shape) < 2**15 else nibabel.Nifti2Image
    result = kind(array, _LPS_RAS @ image.affine, dtype=array.dtype)
    result.header.set_sform(result.affine, code=_abi.SPACES.index(image.grid.space) + 1)
    result.header.set_xyzt_units("mm")
    if is_vector:
        result.header.set_intent("vector")
    return result
