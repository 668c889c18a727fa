"""An image of more than 2^32 voxels, with a mark beyond that offset. It needs a large GPU."""

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal

SIZE = (2048, 2048, 1040)
MARK = np.array((1500, 700, 1032))
VOXELS = int(np.prod(SIZE, dtype=np.int64))
LEAST_MEMORY = 40 << 30


@pytest.fixture(scope="module")
def context():
    context = voxcl.Context()
    device = context.device
    if device.kind != "gpu" or device.memory < LEAST_MEMORY or device.largest_allocation < VOXELS:
        pytest.skip("the device is no GPU with 40 GB")
    return context


@pytest.fixture(scope="module")
def image(context):
    assert int(MARK[2]) * SIZE[0] * SIZE[1] > 2**32
    values = np.zeros(SIZE[::-1], np.uint8)
    values[tuple(MARK[::-1])] = 200
    return voxcl.Image(values).to_device(context)


def assert_only(context, result, start, expected):
    """The box at `start` holds `expected`, and every other voxel 0."""
    box = voxcl.crop(result, start=start, size=expected.shape[::-1], context=context)
    assert_array_equal(box, expected)
    whole = voxcl.stats(result, deviation=False, context=context)
    assert whole.mean * whole.voxels == pytest.approx(expected.sum())


def test_resample(context, image):
    shift = voxcl.Transform.translation((0.5, -3, -2))
    result = voxcl.resample(image, transform=shift, interp="linear", context=context)
    assert_only(context, result, np.add(MARK, (-1, 3, 2)), np.full((1, 1, 2), 100))


def test_filters(context, image):
    grown = voxcl.dilate(image, radius=1, context=context)
    assert_only(context, grown, MARK - 1, np.full((3, 3, 3), 200))
    del grown
    weights = np.exp(-(np.arange(-4, 5) ** 2) / 2)
    weights /= weights.sum()
    blurred = voxcl.gaussian(image, sigma=1, type="same", context=context)
    expected = np.rint(200 * np.einsum("i,j,k", weights, weights, weights))
    assert_only(context, blurred, MARK - 4, expected)


@pytest.mark.parametrize("precision", ["fast", "exact"])
@pytest.mark.parametrize("along", range(3))
def test_project(context, image, along, precision):
    direction, u, v = np.roll(np.eye(3), -along, axis=0)
    # The second view looks where an offset of 32 bits would put the mark.
    centres = [MARK, MARK - (0, 0, 1024)]
    scan = voxcl.Scan(9, center=centres, u=u, v=v, direction=direction)
    result = voxcl.project(image, scan=scan, precision=precision, context=context)
    expected = np.zeros((2, 9, 9))
    expected[: 2 if along == 2 else 1, 4, 4] = 200
    assert_allclose(result, expected, atol=1)


def test_pointwise_and_arrangements(context, image):
    one = np.ones((1, 1, 1))
    assert_only(context, voxcl.threshold(image, lower=5, context=context), MARK, one)
    assert_only(context, voxcl.pad(image, before=1, context=context), MARK + 1, 200 * one)
    assert_only(context, voxcl.reorient(image, to="SPL", context=context), MARK[::-1], 200 * one)


@pytest.mark.parametrize("size", [(1, 1, 1), (3, 2, 2)], ids=["dense", "strided"])
@pytest.mark.parametrize("call", ["fill", "write", "copy", "read"])
def test_regions(context, image, call, size):
    box = np.full(size[::-1], 7, np.uint8)
    if call == "read":
        grown = voxcl.maximum(image, value=7, context=context)
        box[0, 0, 0] = 200
        assert_array_equal(voxcl.read_region(grown, MARK, size), box)
        return
    blank = voxcl.multiply(image, value=0, context=context)
    if call == "fill":
        voxcl.fill_region(blank, 7, MARK, size)
    elif call == "write":
        voxcl.write_region(blank, MARK, box)
    else:
        voxcl.copy_region(blank, MARK, voxcl.Image(box).to_device(context))
    assert_only(context, blank, MARK, box)


def test_filling_all_of_it(context, image):
    filled = voxcl.multiply(image, value=0, context=context)
    voxcl.fill_region(filled, 7)
    assert voxcl.stats(filled, deviation=False, context=context).minimum == 7


def test_copying_all_of_it(context, image):
    copy = voxcl.multiply(image, value=1, context=context).copy()
    assert_only(context, copy, MARK, np.full((1, 1, 1), 200))


def test_statistics(context, image):
    whole, rest, mark = voxcl.stats(image, labels=image, percentiles=50, bins=2, context=context)
    assert (rest.voxels, mark.voxels, mark.mean) == (VOXELS - 1, 1, 200)
    assert (whole.percentiles[50], *whole.histogram) == (0, VOXELS - 1, 1)
    assert whole.deviation == pytest.approx(200 / VOXELS**0.5, rel=1e-12)


@pytest.mark.parametrize("deviation", [False, True])
def test_the_mean_of_a_billion_floats(context, deviation):
    floats = voxcl.zeros(voxcl.Grid((1024, 1024, 1024))).to_device(context)
    voxcl.fill_region(floats, 0.1)
    voxcl.fill_region(floats, 1e6, 0, 1)
    expected = (float(np.float32(0.1)) * (2**30 - 1) + 1e6) / 2**30
    mean = voxcl.stats(floats, deviation=deviation, context=context).mean
    assert mean == pytest.approx(expected, rel=1e-15 if deviation else 1e-8)
