"""The Gaussian, the gradient, B-spline coefficients and the bilateral filter."""

import itertools

import numpy as np
import pytest
import voxcl
from conftest import data_files
from filter_support import SHAPES, SPACING, assert_same_in_pieces, oblique
from numpy.testing import assert_allclose, assert_array_equal
from python_support import noise
from samples import load, save, sitk
from scipy import ndimage
from scipy.special import ndtr


def true_gaussian(values, voxels):
    return ndimage.gaussian_filter(values.astype(float), voxels, mode="nearest", truncate=7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "sigma",
    [(1, 2, 3), (0, 0, 2), (5, 0, 0), (0.05, 0.3, 0), (11, 17, 36), (12, 40, 90), (2, 30, 2)],
)
def test_gaussian(shape, sigma):
    # A step is the worst case for a kernel of the wrong shape, and noise for a wrong index.
    values = noise(*shape) + 300 * (np.indices(shape).sum(0) > sum(shape) / 3).astype(np.float32)
    result = voxcl.gaussian(oblique(values), sigma=sigma)
    assert_allclose(result, true_gaussian(values, (sigma / SPACING)[::-1]), atol=1e-4 * 400, rtol=0)


@pytest.mark.parametrize("sigma", [17, 900, 40000])
def test_a_recursion_keeps_its_accuracy_on_a_long_line(sigma):
    place = np.arange(1_200_001) - 700_000.5
    result = voxcl.gaussian(voxcl.Image(1000 + (place > 0).astype(np.float32)), sigma=sigma)
    assert_allclose(result, 1000 + ndtr(place / sigma), atol=1e-3, rtol=0)


@pytest.mark.parametrize("sigma", [(1, 2, 0.5), (20, 1, 0.5), (0, 17, 0)])
@pytest.mark.parametrize("gap", [np.nan, -np.inf])
def test_a_gap_stays_within_four_sigmas(sigma, gap):
    values = noise(9, 160, 300)
    clean = true_gaussian(values, sigma[::-1])
    values[4, 75, 170] = gap
    result = np.asarray(voxcl.gaussian(voxcl.Image(values), sigma=sigma))
    apart = np.abs(np.indices(values.shape).T - (4, 75, 170))
    spoilt = (apart <= 4 * np.array(sigma[::-1])).all(-1).T
    assert_array_equal(~np.isfinite(result), spoilt)
    assert_allclose(result[~spoilt], clean[~spoilt], atol=0.02)


@pytest.mark.parametrize(
    "voxels", [(2, 0.6, 1.2), (1, 1.7, 0), (0.5, 3.1, 5.2), (7.9, 4.4, 0.4), (5.5, 1, 8)]
)
@pytest.mark.parametrize("kind", [np.float32, np.int16])
def test_a_gaussian_of_a_volume_that_a_gpu_marches_through(voxels, kind):
    values = noise(67, 71, 139).astype(kind)
    if kind == np.float32:
        values[[0, 30, 31, 66], [70, 9, 40, 0], [5, 64, 127, 138]] = np.nan, np.inf, -np.inf, np.inf
    sigma = voxels * SPACING
    result = np.asarray(voxcl.gaussian(oblique(values), sigma=sigma))
    expected = ndimage.gaussian_filter(values.astype(float), voxels[::-1], mode="nearest")
    assert_allclose(result, expected, atol=0.501 if kind == np.int16 else 1e-3, rtol=0)
    assert_same_in_pieces(voxcl.gaussian, oblique(values), values.nbytes // 2, sigma=sigma)


@pytest.mark.parametrize("path", data_files("ct/example_ct_sm.nii.gz", "nifti/functional.nii"))
def test_gaussian_of_a_scan_rounds_once(path):
    image = voxcl.read(path)
    values, result = np.asarray(image), np.asarray(voxcl.gaussian(image, sigma=5, type="same"))
    voxels = [0] * (values.ndim - 3) + list(5 / np.array(image.spacing[2::-1]))
    assert result.dtype == values.dtype
    assert_allclose(
        result,
        true_gaussian(values, voxels),
        atol=0.5 + 1e-4 * np.ptp(values.astype(float)),
        rtol=0,
    )


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_gradient_is_simpleitks(shape):
    image = oblique(noise(*shape))
    expected = sitk.GetArrayFromImage(sitk.GradientMagnitude(voxcl.to_simpleitk(image)))
    assert_allclose(voxcl.gradient(image), expected, atol=1e-4)
    smooth = voxcl.gradient(voxcl.gaussian(image, sigma=(2, 1, 40)))
    assert_allclose(voxcl.gradient(image, sigma=(2, 1, 40)), smooth, atol=1e-5)


def test_the_gradient_of_a_ramp_on_a_sheared_grid():
    affine = np.array([[0.7, 0.2, 0.5, 3], [0, 1.1, 0.9, -2], [0.1, 0, 2.3, 8], [0, 0, 0, 1]])
    world = np.indices((9, 8, 7)).T @ affine[:3, :3].T
    ramp = voxcl.Image((world @ (3, -4, 12)).astype(np.float32), affine=affine)
    assert_allclose(np.asarray(voxcl.gradient(ramp))[1:-1, 1:-1, 1:-1], 13, rtol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("order", [3, 5])
def test_coefficients(shape, order):
    values = noise(*shape)
    expected = ndimage.spline_filter(values.astype(float), order, mode="mirror")
    assert_allclose(voxcl.coefficients(oblique(values), order=order), expected, atol=2e-2)


@pytest.mark.parametrize("disabled", ["", "cpu-kernels"])
@pytest.mark.parametrize("shape", [(31, 1, 1), (1, 31, 1), (1, 1, 31)])
def test_a_coefficient_takes_its_own_value_for_a_nan(command, tmp_path, shape, disabled):
    line = noise(31)
    line[12] = np.nan
    source = save(tmp_path / "in.nii", line.reshape(shape), np.eye(4))
    command("coefficients", source, "out.nii", env={"VOXCL_DISABLE": disabled})
    expected = [
        ndimage.spline_filter1d(np.nan_to_num(line, nan=own), mode="mirror")[i]
        for i, own in enumerate(line)
    ]
    assert_allclose(load(tmp_path / "out.nii").ravel(), expected, atol=2e-2)


def plain_bilateral(values, guide, voxels, spread):
    radii = [
        int(np.ceil(2.5 * s)) if n > 1 else 0 for s, n in zip(voxels, values.shape, strict=True)
    ]
    padded = [np.pad(a.astype(float), [(r, r) for r in radii], "edge") for a in (values, guide)]
    sums, totals = np.zeros((2, *values.shape))
    with np.errstate(invalid="ignore"):
        for offset in itertools.product(*(range(-r, r + 1) for r in radii)):
            at = tuple(
                slice(r + o, r + o + n) for r, o, n in zip(radii, offset, values.shape, strict=True)
            )
            distance = np.sum((offset / voxels) ** 2) + ((padded[1][at] - guide) / spread) ** 2
            usable = np.isfinite(distance) & np.isfinite(padded[0][at])
            totals += np.where(usable, np.exp(-distance / 2), 0)
            sums += np.where(usable, np.exp(-distance / 2) * padded[0][at], 0)
        return np.where(totals > 0, sums / totals, values)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("guide_type", [None, np.float32, np.int16])
def test_bilateral(shape, guide_type):
    values = noise(*shape)
    values.flat[[3, 17, 30]] = np.nan, np.inf, -np.inf
    guide = noise(*shape, dtype=guide_type, seed=9) if guide_type else values
    if guide_type is np.float32:
        guide.flat[[8, 22]] = np.nan, np.inf
    given = oblique(guide) if guide_type else None
    result = voxcl.bilateral(oblique(values), sigma=1, range=30, guide=given)
    assert_allclose(result, plain_bilateral(values, guide, 1 / SPACING[::-1], 30), atol=1e-3)


@pytest.mark.parametrize("path", data_files("nifti/anatomical.nii"))
def test_bilateral_of_a_scan(path):
    image = voxcl.read(path)
    values, voxels = np.asarray(image), 1.5 / np.array(image.spacing[::-1])
    expected = plain_bilateral(values, values, voxels, 900)
    assert_allclose(voxcl.bilateral(image, sigma=1.5, range=900), expected, atol=0.51, rtol=0)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("gaussian", {"sigma": 1}),
        ("gaussian", {"sigma": (12, 0.5, 0)}),
        ("gaussian", {"sigma": (0, 0, 40)}),
        ("gradient", {"sigma": 0.8}),
        ("shrink", {"factor": (3, 2, 1)}),
        ("bilateral", {"sigma": 0.8, "range": 20, "guide": oblique(noise(23, 19, 611, seed=1))}),
    ],
)
def test_pieces_change_no_bit(name, keywords):
    values = noise(23, 19, 611)
    values[5, 6, 300] = np.nan
    assert_same_in_pieces(getattr(voxcl, name), oblique(values), "60K", **keywords)


def test_a_recursion_is_cut_along_its_line():
    assert_same_in_pieces(voxcl.gaussian, voxcl.Image(noise(9001)), "16K", sigma=21)


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("gaussian", {"sigma": -1}, "sigma is -1.*from 0"),
        ("gaussian", {"sigma": 1e8}, "limit is 1e\\+06: check the image's spacing"),
        ("shrink", {"factor": 2, "sigma": -1}, "sigma is -1.*from 0"),
        ("shrink", {"factor": 2, "sigma": 1, "pick": True}, "give only one"),
        ("coefficients", {"type": "int16"}, "float32 or float64"),
        ("bilateral", {"sigma": 1, "range": 0}, "range is 0"),
        ("bilateral", {"sigma": 60, "range": 1}, "smaller sigma or radius"),
        ("bilateral", {"sigma": 1, "range": 1, "guide": voxcl.Image(noise(4, 5, 6))}, "resample"),
        ("median", {"radius": 60}, "smaller radius"),
        ("dilate", {"radius": 60, "shape": "ball"}, "or a box"),
    ],
)
def test_refusals(name, keywords, message):
    with pytest.raises(voxcl.ArgumentError, match=message):
        getattr(voxcl, name)(oblique(noise(4, 5, 6)), **keywords)


def test_a_decimal_comma_is_not_taken_for_two_sigmas(command):
    for name in ("gaussian", "pyramid"):
        assert "ambiguous" in command(name, "in.nii", "out.nii", "--sigma", "1,5", status=2).stderr
    with pytest.raises(voxcl.ArgumentError, match=r"ambiguous.* 1,5,0"):
        voxcl.run(oblique(noise(4, 5, 6)), "gaussian --sigma 1,5")
