# Written by scripts/generate. Do not edit.
# ruff: noqa
from typing import Literal

from ._context import Context
from ._grid import Grid
from ._image import Image
from ._transform import Transforms
from ._values import Counts, Numbers, Path, PixelType

def resample(
    image: Image,
    *,
    like: Image | Grid | Path | None = None,
    spacing: Numbers | None = None,
    size: Counts | None = None,
    transform: Transforms | None = None,
    interp: Literal["auto", "nearest", "linear", "cubic", "label"] = "auto",
    order: int | None = None,
    antialias: bool = False,
    fill: float = 0.0,
    type: PixelType = "same",
    rounding: Literal["nearest", "truncate"] = "nearest",
    device: int | str | None = None,
    context: Context | None = None,
) -> Image:
    """Resample onto another grid, through a transform.

    The output grid is that of `like`, else the one that an elastix transform names, else the
    input's. `spacing` and `size` change it about its centre; with only one of them, the
    other follows so that the extent stays.

    like: take the output grid from this image
    spacing: the output's voxel spacing, in mm: one number, or (x, y, z)
    size: the output's size, in voxels: one number, or (x, y, z)
    transform: maps output points to input points; of several, the first acts first
    interp: the interpolation; auto is label for files marked as label maps, else linear. One of: auto, nearest, linear, cubic, label
    order: the B-spline's order, in place of interp: 0 is nearest and 3 is cubic
    antialias: smooth the input along the axes where the output is coarser
    fill: the value outside the input
    type: the output's pixel type. One of: same, uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64
    rounding: how values become integers; truncate is ITK's rule. One of: nearest, truncate
    device: an index in devices(), 'gpu', 'cpu', or part of a name
    context: the context to work in, in place of a device's default one
    """

def displacement(
    image: Image,
    *,
    transform: Transforms | None = None,
    device: int | str | None = None,
    context: Context | None = None,
) -> Image:
    """Make the displacement field of a transform.

    The input gives only the grid. Each voxel gets the vector from its centre to the
    transformed point, in LPS millimetres, as ITK and ANTs expect.

    transform: maps the grid's points; of several, the first acts first
    device: an index in devices(), 'gpu', 'cpu', or part of a name
    context: the context to work in, in place of a device's default one
    """

def jacobian(
    image: Image,
    *,
    transform: Transforms | None = None,
    matrix: bool = False,
    device: int | str | None = None,
    context: Context | None = None,
) -> Image:
    """Map the Jacobian determinant of a transform.

    The input gives only the grid. Above 1 the transform expands, below 1 it shrinks,
    and below 0 it folds. Derivatives are analytic, and central differences in a field.

    transform: maps the grid's points; of several, the first acts first
    matrix: give the whole matrix, row by row, in place of its determinant
    device: an index in devices(), 'gpu', 'cpu', or part of a name
    context: the context to work in, in place of a device's default one
    """

def colour(
    image: Image,
    *,
    to: Literal[
        "none",
        "grey",
        "grey_alpha",
        "rgb",
        "bgr",
        "rgba",
        "bgra",
        "rgbe",
        "bayer_rggb",
        "bayer_bggr",
        "bayer_grbg",
        "bayer_gbrg",
        "yuyv",
        "uyvy",
        "hsv",
        "hsl",
        "luv",
        "xyz",
        "lab",
        "depth",
        "disparity",
        "depth_variance",
    ] = "rgb",
    source: Literal[
        "none",
        "grey",
        "grey_alpha",
        "rgb",
        "bgr",
        "rgba",
        "bgra",
        "rgbe",
        "bayer_rggb",
        "bayer_bggr",
        "bayer_grbg",
        "bayer_gbrg",
        "yuyv",
        "uyvy",
        "hsv",
        "hsl",
        "luv",
        "xyz",
        "lab",
        "depth",
        "disparity",
        "depth_variance",
    ] = "none",
    yuv: Literal["bt601", "bt709", "jpeg"] = "bt601",
    device: int | str | None = None,
    context: Context | None = None,
) -> Image:
    """Convert to another colour model.

    Converts among grey, RGB and BGR, with or without alpha, and to these from Bayer,
    YUYV and UYVY. The pixel type stays. Grey is 0.299 R + 0.587 G + 0.114 B.

    to: the output's colour model: grey, rgb or bgr, with or without alpha. One of: none, grey, grey_alpha, rgb, bgr, rgba, bgra, rgbe, bayer_rggb, bayer_bggr, bayer_grbg, bayer_gbrg, yuyv, uyvy, hsv, hsl, luv, xyz, lab, depth, disparity, depth_variance
    source: the input's colour model; none takes the one that it carries. One of: none, grey, grey_alpha, rgb, bgr, rgba, bgra, rgbe, bayer_rggb, bayer_bggr, bayer_grbg, bayer_gbrg, yuyv, uyvy, hsv, hsl, luv, xyz, lab, depth, disparity, depth_variance
    yuv: the standard of yuyv and uyvy pixels. One of: bt601, bt709, jpeg
    device: an index in devices(), 'gpu', 'cpu', or part of a name
    context: the context to work in, in place of a device's default one
    """
