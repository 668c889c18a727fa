"""The edge border, a method for each axis, straightening and overshoot."""

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from python_support import OBLIQUE, noise
from sampling_support import (
    both_shapes,
    context_without,
    grid_over,
    interpolated,
    is_halfway,
    is_inside,
    random_grid,
    source_indices,
)
from scipy import ndimage

VOLUME = voxcl.Image(noise(9, 13, 17), **OBLIQUE)
BEND = voxcl.Transform.bspline(noise(6, 6, 6, 3) / 30, voxcl.Grid((6, 6, 6), 30, -60))


def assert_interpolated(image, interp, border, **options):
    result = voxcl.resample(image, interp=interp, border=border, **options)
    values = np.asarray(image).reshape(image.grid.size[::-1])
    at = source_indices(image.grid, result.grid, options.get("transform"))
    expected = interpolated(values, at, interp, border == "edge")
    expected *= (border == "edge") | is_inside(at, values.shape)
    sure = ~is_halfway(at)
    assert_allclose(np.reshape(result, sure.shape)[sure], expected[sure], rtol=0, atol=2e-3)


@both_shapes
@pytest.mark.parametrize(
    ("interp", "border"),
    [
        ("nearest", "edge"),
        ("linear", "edge"),
        ("cubic", "edge"),
        (("linear", "linear", "nearest"), "fill"),
        (("nearest", "linear", "nearest"), "edge"),
        (("cubic", "cubic", "nearest"), "fill"),
        (("linear", "cubic", "cubic"), "fill"),
        (("cubic", "nearest", "linear"), "edge"),
    ],
)
def test_random_grids_match_scipy(disabled, interp, border):
    context = context_without(disabled)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        grid = random_grid(rng, rng.integers((20, 2, 2), (40, 15, 15))[: 3 if seed < 6 else 2])
        image = voxcl.Image(noise(*grid.size[::-1], seed=seed).squeeze(), like=grid)
        like = grid_over(rng, grid, seed % 2)
        assert_interpolated(image, interp, border, like=like, context=context)


@both_shapes
@pytest.mark.parametrize("interp", [("linear", "nearest", "linear"), ("cubic", "cubic", "linear")])
def test_through_a_warp(disabled, interp):
    assert_interpolated(VOLUME, interp, "edge", transform=BEND, context=context_without(disabled))


@both_shapes
def test_the_edge_reaches_any_distance(disabled):
    values, options = noise(9, 13, 17), {"interp": "cubic", "context": context_without(disabled)}
    for origin, expected in (((-3e9, 0, 0), values[..., :1]), ((0, 50, 0), values[:, -1:])):
        like = voxcl.Grid((17, 13, 9), 1, np.add(origin, 1e-6))
        with pytest.warns(voxcl.VoxclWarning, match="entirely outside"):
            result = voxcl.resample(voxcl.Image(values), like=like, border="edge", **options)
        assert_allclose(result, np.broadcast_to(expected, values.shape), atol=1e-3)


@pytest.mark.parametrize("order", [1, 2, 5])
def test_other_orders_repeat_the_edge_as_scipy_does(order):
    result = voxcl.resample(VOLUME, size=(40, 29, 23), order=order, border="edge")
    zoom = np.divide(result.shape, VOLUME.shape)
    expected = ndimage.zoom(np.asarray(VOLUME), zoom, order=order, mode="nearest", grid_mode=True)
    assert_allclose(result, expected, atol=0.01)


def test_labels_vote_within_the_nearest_slice():
    labels = noise(5, 9, 11, dtype=np.uint8) // 25
    result = voxcl.resample(voxcl.Image(labels), size=(25, 20, 15), interp="label,label,nearest")
    slices = [voxcl.resample(voxcl.Image(each), size=(25, 20), interp="label") for each in labels]
    assert_array_equal(result, np.repeat(slices, 3, 0))


def test_nan_stays_in_its_slice():
    values = noise(5, 9, 11)
    values[2, 4, 5] = np.nan
    options = {"interp": "cubic,cubic,nearest", "no_overshoot": True}
    result = voxcl.resample(voxcl.Image(values), size=(25, 20, 15), **options)
    assert list(np.flatnonzero(np.isnan(result).any((1, 2)))) == [6, 7, 8]


def chest(shape, seed=0):
    """Air at the floor of the scale, with sharp edges, and bone that differs in each slice."""
    rng = np.random.default_rng(seed)
    body = ndimage.gaussian_filter(rng.normal(size=shape), 2) > 0
    bone = (rng.random(shape) > 0.9) * sum(np.indices(shape)) * 2900 / sum(shape)
    return np.where(body, 40 + bone + rng.normal(0, 20, shape), -1024).astype(np.float32)


def as_nnunet_resamples(values, shape, separate, order_z):
    """`separate` is the array's axis of thick slices, or None."""
    resize = pytest.importorskip("skimage.transform").resize
    options = {"order": 3, "mode": "edge", "anti_aliasing": False}
    if separate is None:
        return resize(values.astype(float), shape, **options)
    in_plane = np.delete(shape, separate)
    slices = np.moveaxis(values.astype(float), separate, 0)
    stack = np.stack([resize(each, in_plane, **options) for each in slices], separate)
    centres = [(np.arange(n) + 0.5) * m / n - 0.5 for n, m in zip(shape, stack.shape, strict=True)]
    at = np.meshgrid(*centres, indexing="ij")
    return ndimage.map_coordinates(stack, at, order=order_z, mode="nearest")


@both_shapes
@pytest.mark.parametrize(
    ("interp", "separate", "order_z"),
    [
        ("cubic", None, 0),
        ("cubic,cubic,nearest", 0, 0),
        ("cubic,linear,cubic", 1, 1),
        ("nearest,cubic,cubic", 2, 0),
    ],
)
def test_nnunets_recipe(disabled, interp, separate, order_z):
    values, shape = chest((15, 31, 43)), (23, 25, 61)
    options = {"size": shape[::-1], "interp": interp, "border": "edge", "no_overshoot": True}
    image = voxcl.Image(values, **OBLIQUE)
    result = voxcl.resample(image, **options, context=context_without(disabled))
    assert_allclose(result, as_nnunet_resamples(values, shape, separate, order_z), 0, 0.01)
    small = context_without(disabled, memory=200 << 10)
    assert_array_equal(voxcl.resample(image, **options, context=small), result)
    assert small.counters["pieces"] > 1
    assert small.counters["bytes_peak"] <= 200 << 10


def test_each_frame_and_component_has_its_own_range_also_in_a_warp():
    values = noise(2, 9, 13, 17, 2) * np.float32([1, 3]) + np.float32([0, 500]).reshape(
        2, 1, 1, 1, 1
    )
    options = {"transform": BEND, "interp": "cubic", "border": "edge"}
    free = np.asarray(voxcl.resample(voxcl.Image(values, **OBLIQUE), **options))
    ends = [extreme(values, (1, 2, 3), keepdims=True) for extreme in (np.min, np.max)]
    assert (free < ends[0]).any()
    held = voxcl.resample(voxcl.Image(values, **OBLIQUE), **options, no_overshoot=True)
    assert_allclose(held, free.clip(*ends), rtol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_straight_grid_covers_the_input_and_keeps_its_axes(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng, rng.integers(5, 20, 3 if seed < 4 else 2))
    sides = np.eye(4)[[*rng.permutation(3), 3]] * [*rng.choice([-1, 1], 3), 1]
    grid = voxcl.Grid(grid.size, affine=sides @ grid.affine)
    image = voxcl.Image(noise(*grid.size[::-1]), like=grid)
    spacing = 0.8 if seed % 2 else None
    result = voxcl.resample(image, straighten=True, spacing=spacing)
    assert_array_equal(result.direction, sides[:3, :3])
    assert_allclose(result.spacing[:2], spacing or grid.spacing[:2])
    assert (result.grid.size[2] == 1) == (grid.size[2] == 1)
    corners = np.c_[np.indices((2, 2, 2)).reshape(3, 8).T * grid.size - 0.5, np.ones(8)]
    reached = (corners @ (np.linalg.inv(result.affine) @ grid.affine).T)[:, :3]
    gaps = np.array([reached.min(0) + 0.5, np.subtract(result.grid.size, 0.5) - reached.max(0)])
    assert ((gaps > -1e-3) & (gaps < 0.5)).all()
    assert_array_equal(result, voxcl.resample(image, like=result))


def test_straightening_a_straight_image_changes_nothing():
    image = voxcl.Image(noise(5, 6, 7), (1, 2, 3), (4, 5, 6), [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    result = voxcl.resample(image, straighten=True, interp="cubic")
    assert_allclose(result.affine, image.affine)
    assert_array_equal(result, image)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--interp cubic,cubic", "no method for z"),
        ("--interp cubic,auto,cubic", "not auto"),
        ("--interp cubic,cubic,cubic,cubic", "one for each of x, y and z"),
        ("--interp cubic,,cubic", "choose from"),
        ("--interp label,linear,label", "only with nearest"),
        ("--interp cubic,cubic,nearest --order 3", "not both"),
        ("--border edge --fill 3", "takes no `fill`"),
        ("--straighten --keep-shear", "no shear"),
    ],
)
def test_refusals(flags, message):
    with pytest.raises(voxcl.ArgumentError, match=message):
        voxcl.run(VOLUME, f"resample --spacing 1 {flags}")


def test_the_command_takes_names_as_they_are_typed(command, tmp_path):
    voxcl.write(VOLUME, tmp_path / "in.mha")
    flags = (
        "--interp",
        "Cubic, cubic ,NEAREST",
        "--border",
        "edge",
        "--straighten",
        "--no-overshoot",
    )
    command("resample", "in.mha", "out.mha", *flags)
    options = {"border": "edge", "straighten": True, "no_overshoot": True}
    expected = voxcl.resample(VOLUME, interp=["cubic", "cubic", "nearest"], **options)
    assert_allclose(voxcl.read(tmp_path / "out.mha"), expected, atol=1e-3)
