"""The median and morphology, which are exact."""

import numpy as np
import pytest
import voxcl
from conftest import data_files
from filter_support import SHAPES, assert_same_in_pieces, oblique
from numpy.testing import assert_array_equal
from samples import noise, sitk
from scipy import ndimage

REFERENCES = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
    "median": ndimage.median_filter,
}


def window(radius, shape):
    radii = np.broadcast_to(radius, 3)[::-1]
    offsets = np.indices(2 * radii + 1).T - radii
    inside = (((offsets / (radii + 0.5)) ** 2).sum(-1) <= 1).T
    return inside | (shape == "box")


def expected(name, values, radius, shape="box"):
    """SciPy computes in float64, so it gets the values' ranks."""
    levels, ranks = np.unique(values, return_inverse=True)
    radius = np.where(np.array(values.shape[::-1]) > 1, radius, 0)
    footprint = window(radius, shape)
    return levels[
        REFERENCES[name](ranks.reshape(values.shape), footprint=footprint, mode="nearest")
    ]


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("radius", [1, (1, 1, 0), 2, (0, 0, 3), (4, 1, 2), 0])
@pytest.mark.parametrize("shape", ["box", "ball"])
def test_windows(size, radius, shape):
    values = noise(size)
    for name in REFERENCES:
        result = getattr(voxcl, name)(oblique(values), radius=radius, shape=shape)
        assert_array_equal(result, expected(name, values, radius, shape), name)


@pytest.mark.parametrize("radius", [(70, 0, 0), (130, 65, 1), 1000])
def test_wide_boxes(radius):
    values = noise((3, 150, 700))
    size = 2 * np.broadcast_to(radius, 3)[::-1] + 1
    result = voxcl.close(oblique(values), radius=radius)
    assert_array_equal(result, ndimage.grey_closing(values, tuple(size), mode="nearest"))


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "uint64", "float64"])
def test_every_bit_is_kept(dtype):
    values = noise((7, 9, 21), dtype)
    for name in ("median", "close"):
        assert_array_equal(getattr(voxcl, name)(oblique(values)), expected(name, values, 1))


@pytest.mark.parametrize("radius", [1, 2, (2, 2, 1), (2, 2, 0), (1, 2, 2)])
def test_a_median_of_few_levels(radius):
    values = (noise((70, 30, 30)) > 1000).astype(np.float32)
    assert_array_equal(
        voxcl.median(oblique(values), radius=radius), expected("median", values, radius)
    )


@pytest.mark.parametrize("radius", [1, 2])
def test_nan_of_either_sign(radius):
    values = noise((9, 10, 11))
    values[:5, :6, :6], values[5:, 5:, 6:], values[7, 2, 2:4] = np.nan, -np.nan, (np.inf, -np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, radius, "edge"), (2 * radius + 1,) * 3
    ).reshape(*values.shape, -1)
    image = oblique(values)
    assert_array_equal(voxcl.erode(image, radius=radius), np.fmin.reduce(windows, -1))
    assert_array_equal(voxcl.dilate(image, radius=radius), np.fmax.reduce(windows, -1))
    middle = np.sort(windows)[..., windows.shape[-1] // 2]
    assert_array_equal(voxcl.median(image, radius=radius), middle)


@pytest.mark.parametrize("path", data_files("nifti/anatomical.nii"))
def test_a_scan_as_in_simpleitk(path):
    image, theirs = voxcl.read(path), sitk.ReadImage(path)
    assert_array_equal(voxcl.median(image), sitk.GetArrayFromImage(sitk.Median(theirs)))
    for radius in ([1, 1, 1], [4, 3, 2]):
        dilated = sitk.GetArrayFromImage(sitk.GrayscaleDilate(theirs, radius, sitk.sitkBall))
        assert_array_equal(voxcl.dilate(image, radius=radius, shape="ball"), dilated)


@pytest.mark.parametrize("name", ["median", "open"])
@pytest.mark.parametrize("shape", ["box", "ball"])
def test_pieces_change_no_bit(name, shape):
    assert_same_in_pieces(getattr(voxcl, name), oblique(noise((21, 33, 40))), "24K", shape=shape)


def test_pieces_change_no_bit_of_a_wide_median():
    assert_same_in_pieces(voxcl.median, oblique(noise((21, 33, 40))), "24K", radius=2)
