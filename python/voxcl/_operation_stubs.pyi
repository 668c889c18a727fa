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
    interp: Literal["auto", "nearest", "linear", "cubic"] = "auto",
    fill: float = 0.0,
    type: PixelType = "same",
    rounding: Literal["nearest", "truncate"] = "nearest",
    device: int | str | None = None,
    context: Context | None = None,
) -> Image:
    """Resample onto another grid, through a transform.

    The output grid is the input's, or that of `like`. `spacing` and `size` change it about
    its centre; with only one of them, the other follows so that the extent stays.

    like: take the output grid from this image
    spacing: the output's voxel spacing, in mm: one number, or (x, y, z)
    size: the output's size, in voxels: one number, or (x, y, z)
    transform: maps output points to input points; of several, the first acts first
    interp: the interpolation; auto is linear. One of: auto, nearest, linear, cubic
    fill: the value outside the input
    type: the output's pixel type. One of: same, uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64
    rounding: how values become integers; truncate is ITK's rule. One of: nearest, truncate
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
