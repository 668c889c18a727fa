"""With no flag, results are right: their types, fill, grids, ties and metadata."""

import itertools

import numpy as np
import pytest
import voxcl
from content_samples import ct, parcels
from python_support import OBLIQUE
from samples import noise
from scipy import ndimage

SHAPE = (5, 7, 9)
ARITHMETIC = ["add", "subtract", "multiply", "minimum", "maximum"]


def extremes(dtype, seed=0):
    values = noise(SHAPE, dtype, seed)
    limits = np.iinfo(dtype).min, np.iinfo(dtype).max
    values.flat[:4] = np.repeat(limits, 2) if seed else np.tile(limits, 2)
    return values


@pytest.mark.parametrize(
    ("first", "second"),
    [("uint8", "uint8"), ("uint8", "int16"), ("int8", "uint8"), ("uint16", "int16")],
)
def test_arithmetic_of_two_images_is_exact(first, second):
    a, b = extremes(first), extremes(second, 1)
    for name in ARITHMETIC:
        result = getattr(voxcl, name)(voxcl.Image(a), other=voxcl.Image(b))
        assert np.array_equal(result, getattr(np, name)(a.astype(np.int64), b)), name


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
@pytest.mark.parametrize("value", [-300, 0.5, 70001])
def test_arithmetic_with_a_number_is_exact(dtype, value):
    a = extremes(dtype)
    for name in ARITHMETIC:
        result = getattr(voxcl, name)(voxcl.Image(a), value=value)
        assert np.array_equal(result, getattr(np, name)(a.astype(float), value)), name
    assert np.allclose(voxcl.divide(voxcl.Image(a), value=value), a / value, rtol=1e-6, atol=0)


def test_smoothing_keeps_fractions_unless_the_type_is_to_stay():
    mask = (noise(SHAPE) > 1500).astype(np.uint8)
    image = voxcl.Image(mask)
    expected = ndimage.gaussian_filter(mask * 1.0, 1, mode="nearest")
    assert np.allclose(voxcl.gaussian(image, sigma=1), expected, atol=1e-3)
    assert np.allclose(voxcl.bilateral(image, sigma=1, range=1e6, radius=4), expected, atol=1e-3)
    slopes = np.gradient(np.pad(mask * 1.0, 1, "edge"))
    assert np.allclose(voxcl.gradient(image), np.linalg.norm(slopes, axis=0)[1:-1, 1:-1, 1:-1])
    assert voxcl.gaussian(image, sigma=1, type="same").dtype == np.uint8


def test_ranges_and_constants_are_not_lost_to_the_inputs_type():
    values = extremes("uint8")
    image = voxcl.Image(values)
    assert np.allclose(voxcl.rescale(image, scale=0.01, offset=-1), values / 100 - 1, atol=1e-6)
    assert np.allclose(voxcl.rescale(image, to_max=1), values / 255)
    assert np.allclose(voxcl.rescale(image), values)
    unit = voxcl.window(image, level=100, width=200, to_max=1)
    assert np.allclose(unit, np.minimum(values / 200, 1))
    assert np.asarray(voxcl.window(image, level=100, width=200, to_min=-1000)).min() == -1000
    assert voxcl.window(image, level=100, width=200).dtype == np.uint8
    marked = voxcl.threshold(image, lower=99, inside=1000, outside=-0.5)
    assert np.array_equal(marked, np.where(values >= 99, 1000, -0.5))
    assert voxcl.threshold(image, lower=99).dtype == np.uint8


def test_a_smoothed_picture_goes_back_to_png(tmp_path):
    picture = voxcl.Image(extremes("uint8")[0])
    smooth = voxcl.run(picture, "gaussian --sigma 1", "crop --start 1")
    with pytest.warns(voxcl.VoxclWarning, match="rounded to uint8"):
        voxcl.write(smooth, tmp_path / "smooth.png")
    assert np.array_equal(voxcl.read(tmp_path / "smooth.png"), np.rint(np.asarray(smooth)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("factor", "dtype"), [(255, np.uint8), (256, np.uint16)])
def test_a_widened_picture_is_as_deep_as_its_values_need(tmp_path, factor, dtype):
    mask = np.eye(5, 7, dtype=np.uint8)
    scaled = voxcl.multiply(voxcl.Image(mask), value=factor)
    voxcl.write(scaled, tmp_path / "mask.png")
    stored = voxcl.read(tmp_path / "mask.png")
    assert stored.dtype == dtype
    assert np.array_equal(stored, mask * float(factor))
    voxcl.write(voxcl.divide(scaled, value=factor), tmp_path / "mask.png")
    assert np.array_equal(voxcl.read(tmp_path / "mask.png"), mask)


@pytest.mark.parametrize("last", ["rescale", "window --level 50 --width 2"])
def test_a_default_type_does_not_change_a_later_default_range(last):
    ramp = voxcl.Image(np.arange(99, dtype=np.uint8).reshape(9, 11))
    assert np.max(voxcl.run(ramp, "gaussian --sigma 1", last)) == 255
    assert np.max(voxcl.run(ramp, "gaussian --sigma 1", "cast --type float32", last)) == 1


@pytest.mark.parametrize("interp", ["auto", "nearest", "cubic"])
def test_what_lies_outside_a_ct_is_air(interp):
    scan = voxcl.Image(ct().astype(np.int16), **OBLIQUE)
    shift = 30 * OBLIQUE["direction"][:, 2]
    field = voxcl.Image(np.broadcast_to(shift, (*scan.shape, 3)).copy(), like=scan, axes="zyxc")
    for transform in voxcl.Transform.translation(shift), voxcl.Transform.field(field):
        moved = voxcl.resample(scan, transform=transform, interp=interp)
        assert (np.asarray(moved)[-10:] == -1000).all()
        moved = voxcl.resample(scan, transform=transform, interp=interp, fill=0)
        assert not np.asarray(moved)[-10:].any()


def test_a_ct_is_padded_with_air_and_others_with_zero():
    for values, fill in (ct(), -1000), (ct() + 1024, 0), (parcels(), 0):
        padded = voxcl.pad(voxcl.Image(values), before=1, after=2)
        assert np.array_equal(padded, np.pad(values, (1, 2), constant_values=fill))


def corners(grid):
    ends = [(-0.5, n - 0.5) for n in grid.size]
    return np.array([(*corner, 1) for corner in itertools.product(*ends)]) @ grid.affine.T


@pytest.mark.parametrize("seed", range(12))
def test_a_new_spacing_covers_the_input_on_the_least_orthogonal_grid(seed):
    rng = np.random.default_rng(seed)
    affine = voxcl.Grid((2, 2, 2), **OBLIQUE).affine.copy()
    if seed % 2:
        affine[:3, 2] += rng.uniform(-1, 1, 2) @ affine[:3, :2].T
    image = voxcl.Image(np.ones(rng.integers(5, 30, 3), np.float32), affine=affine)
    spacing = rng.uniform(0.5, 4, 3)
    grid = voxcl.resample(image, spacing=spacing).grid
    axes = grid.affine[:3, :3]
    assert np.allclose(axes.T @ axes, np.diag(spacing**2))
    assert np.allclose(grid.direction, OBLIQUE["direction"])
    at = (corners(image.grid) @ np.linalg.inv(grid.affine).T)[:, :3]
    assert np.allclose(at.mean(axis=0), (np.array(grid.size) - 1) / 2)
    assert np.array_equal(grid.size, np.ceil(np.ptp(at, axis=0) - 0.001))
    old = voxcl.resample(image, spacing=spacing, round_size=True, keep_shear=True).grid
    assert np.allclose(old.direction, image.direction)
    assert np.array_equal(old.size, np.rint(image.grid.size * (image.spacing / spacing)))


def test_a_tilted_stack_keeps_its_values_in_the_world():
    affine = np.diag([0.8, 0.9, 2.0, 1])
    affine[1, 2] = 0.7

    def ramp(grid):
        k, j, i = np.indices(grid.size[::-1])
        return np.stack([i, j, k, np.ones_like(i)], axis=-1) @ grid.affine.T @ [1, 2, 3.5, 0.25]

    tilted = voxcl.Grid((21, 23, 11), affine=affine)
    result = voxcl.resample(voxcl.Image(ramp(tilted), like=tilted), spacing=1)
    middle = (slice(3, -3), slice(9, -9), slice(2, -2))
    assert np.allclose(np.asarray(result)[middle], ramp(result.grid)[middle])


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_a_tie_goes_to_the_nearest_voxel_whatever_its_label(dtype):
    mask = np.random.default_rng(0).integers(0, 2, (12, 14, 70))
    votes = mask.reshape(6, 2, 7, 2, 35, 2).sum(axis=(1, 3, 5))
    expected = np.where(votes == 4, mask[1::2, 1::2, 1::2], votes > 4)
    for labels in np.array([3, 9], dtype), np.array([9, 3], dtype):
        image = voxcl.Image(labels[mask])
        assert np.array_equal(voxcl.resample(image, spacing=2, interp="label"), labels[expected])
        lowest = voxcl.resample(image, spacing=2, interp="label", ties="lowest")
        assert np.array_equal(lowest, np.where(votes == 4, 3, labels[expected]))


def test_label_maps_are_picked_in_a_pyramid():
    labels = parcels().astype(np.float32) * 7
    for level in voxcl.pyramid(voxcl.Image(labels), factors=[(4, 4, 1), 1, 1]):
        assert np.isin(level, labels).all()


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_images_with_flipped_or_swapped_axes_go_together(order):
    image = voxcl.Image(noise(SHAPE), **OBLIQUE)
    labels = noise(SHAPE, np.uint8, 1) // 64
    flips = np.random.default_rng(order).choice([1, -1], 3)
    to_old = np.eye(4)
    to_old[:3, :3] = np.eye(3)[:, order] * flips
    to_old[order, 3] = (np.array(image.grid.size)[list(order)] - 1) * (flips < 0)
    moved = labels.T.transpose(order)[:: flips[0], :: flips[1], :: flips[2]].T
    other = voxcl.Image(moved.copy(), affine=image.affine @ to_old)
    plain = voxcl.Image(labels, like=image)
    assert np.array_equal(voxcl.multiply(image, other=other), np.asarray(image) * labels)
    assert np.array_equal(voxcl.mask(image, mask=other), np.where(labels, image, 0))
    guided = (voxcl.bilateral(image, sigma=1, range=1, guide=each) for each in (other, plain))
    assert np.array_equal(*guided)
    assert list(voxcl.stats(image, labels=other)) == list(voxcl.stats(image, labels=plain))
    shifted = voxcl.Image(moved.copy(), affine=other.affine + 0.1 * np.eye(4, k=3))
    with pytest.raises(voxcl.ArgumentError, match=r"another grid.* 0\.1 mm"):
        voxcl.add(image, other=shifted)


def test_an_output_that_all_but_misses_its_input_is_a_warning():
    image = voxcl.Image(noise((20, 20, 20)))
    with pytest.warns(voxcl.VoxclWarning, match="all but misses"):
        voxcl.resample(image, transform=voxcl.Transform.translation((18, 18, 0)))
    poses = [np.eye(4), voxcl.Transform.translation((0, 0, 99)).matrix]
    with pytest.warns(voxcl.VoxclWarning, match="outside the input in some frames"):
        voxcl.resample(voxcl.Image(noise((2, 9, 9, 9))), transform=voxcl.Transform.per_frame(poses))
    wide = voxcl.resample(image, like=voxcl.Grid((90, 90, 90)))
    assert np.array_equal(np.asarray(wide)[:20, :20, :20], image)


def test_a_field_that_lies_elsewhere_is_a_warning():
    image, vectors = voxcl.Image(noise((20, 20, 20))), np.ones((5, 5, 5, 3), np.float32)
    near, far = (voxcl.Image(vectors, axes="zyxc", origin=at) for at in (1, 900))
    assert not np.array_equal(voxcl.resample(image, transform=voxcl.Transform.field(near)), image)
    with pytest.warns(voxcl.VoxclWarning, match="outside a displacement field"):
        voxcl.resample(image, transform=voxcl.Transform.field(far))


def test_transmissions_under_the_header_of_line_integrals_are_a_warning():
    scan = voxcl.Scan.orbit(24, detector=(96, 1), pixel=3)
    integrals = voxcl.render({"shapes": [{"shape": "sphere", "radius": 50}]}, scan=scan, energy=60)
    copied = voxcl.Image(np.exp(-np.asarray(integrals)), like=integrals, meta=integrals.meta)
    with pytest.warns(voxcl.VoxclWarning, match="header says line integrals"):
        voxcl.fdk(copied, scan=scan)


def test_a_smoothed_int32_image_is_written_as_mgh(tmp_path):
    smooth = voxcl.gaussian(voxcl.Image(noise(SHAPE, np.int32)), sigma=1)
    voxcl.write(smooth, tmp_path / "smooth.mgz")
    assert np.array_equal(voxcl.read(tmp_path / "smooth.mgz"), np.asarray(smooth, np.float32))


def test_metadata_that_no_longer_holds_is_dropped():
    scale = {"nifti.intent_code": "5", "nifti.cal_max": "8", "values.unit": "Gy"}
    timing = {"grid.nifti.slice_code": "1", "grid.nifti.slice_duration": "0.05"}
    image = voxcl.Image(noise(SHAPE), meta=scale | timing | {"description": "a"})
    assert dict(voxcl.gaussian(image, sigma=1).meta) == dict(image.meta)
    assert voxcl.multiply(image, value=2).meta.keys() == {*timing, "description"}
    assert voxcl.add(image, other=image).meta["values.unit"] == "Gy"
    turned = voxcl.resample(image, transform=voxcl.Transform.euler((5, 0, 0)))
    assert turned.meta.keys() == {*scale, "description"}
