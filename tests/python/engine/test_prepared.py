"""Prepared pipelines, fused steps and live fields give the results of the single operations."""

import pickle
import warnings

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

SHAPE = (7, 9, 13)
GRID = {"spacing": (0.8, 1.1, 2.3), "origin": (40, -7, 3)}
GRID["direction"] = voxcl.Transform.euler((10, -20, 30)).matrix[:3, :3]
QUIET = ("allocations", "uploads", "downloads", "tables", "waits")


def noise(seed, low=0, high=1, dtype=np.float32, shape=SHAPE, **more):
    values = np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)
    return voxcl.Image(values, **({"axes": "zyxc"[: len(shape)]} | GRID | more), copy=True)


def one_by_one(image, steps, **where):
    for name, keywords in steps:
        image = getattr(voxcl, name)(image, **keywords, **where)
    return image


def assert_same(result, expected):
    assert result.dtype == expected.dtype and result.grid == expected.grid
    assert np.asarray(result).tobytes() == np.asarray(expected).tobytes()
    assert dict(result.meta) == dict(expected.meta)


@pytest.fixture
def context():
    return voxcl.Context()


def test_a_hundred_rounds_stay_on_the_device_and_match_scipy(context):
    start, source = noise(1).to_device(context), noise(2, high=0.1).to_device(context)
    step = np.array([0.3, -0.2, 0.4])
    shift = voxcl.Transform.translation(start.affine[:3, :3] @ step)
    field = voxcl.displacement(start, transform=shift, context=context)
    warp = {"transform": voxcl.Transform.live_field(field), "interp": "linear", "fill": 0}
    smooth = {"sigma": tuple(0.8 * np.array(start.spacing))}
    steps = ("resample", warp), ("gaussian", smooth), ("add", {"other": source})
    prepared = voxcl.prepare(start, *steps, context=context)
    images = [prepared.run(start), prepared.run(start)]
    before = context.counters
    for _ in range(100):
        prepared.enqueue(*images)
        images.reverse()
    after = context.counters
    assert prepared.replays and [after[name] - before[name] for name in QUIET] == [0] * 5
    expected = np.asarray(start, float)
    for _ in range(101):
        moved = ndimage.shift(expected, -step[::-1], order=1, mode="nearest")
        expected = ndimage.gaussian_filter(moved, 0.8, mode="nearest") + np.asarray(source)
    assert_allclose(images[0], expected, rtol=1e-4)


@pytest.mark.parametrize(
    "steps",
    [
        ["resample --spacing 1 --interp cubic", "median", "pad --before 2 --mode edge"],
        [
            "bilateral --sigma 1 --range 9",
            "gradient",
            "shrink --factor 2 --pick",
            "dilate --radius 1",
        ],
        ["gaussian --sigma 30", "clamp --lower 40", "cast --type uint8"],
        ["reorient --to RAS", "jacobian"],
        ["project --sums"],
    ],
    ids=lambda steps: steps[0].split()[0],
)
def test_a_replay_on_a_new_image_equals_a_run(context, steps):
    prepared = voxcl.prepare(noise(1, high=100), *steps, context=context)
    out = prepared.run(noise(2, high=100))
    assert prepared.replays
    image = noise(3, high=100)
    assert prepared.run(image, out=out) is out
    assert_same(out, voxcl.run(image, *steps, context=context))


def test_a_different_input_is_prepared_for_anew(context):
    steps = "resample --spacing 0.7 --size 30", "add --value 1"
    scan, labels, ct = noise(1, 0, 900, np.int16), np.zeros(SHAPE, np.int16), np.full(SHAPE, -1000)
    labels[2:5, 3:, 4:9], ct[2:5, 3:, 4:9] = 7, np.asarray(scan)[2:5, 3:, 4:9] // 9
    marked = noise(1, 0, 900, np.int16, meta={"nifti.intent_code": "1002"})
    others = [voxcl.Image(each.astype(np.int16), **GRID) for each in (labels, ct)]
    assert [each.content for each in others] == ["label map", "CT"]
    prepared = voxcl.prepare(scan, *steps, context=context)
    for image in (*others, scan, marked, noise(2, origin=(0, 0, 0)), noise(3, shape=(4, 5, 6))):
        assert_same(prepared.run(image), voxcl.run(image, *steps, context=context))


@pytest.mark.parametrize("memory, steps", [(None, ["rescale"]), ("8K", ["gaussian --sigma 1"])])
def test_what_cannot_be_replayed_runs_the_ordinary_way(memory, steps):
    context = voxcl.Context(memory=memory)
    prepared = voxcl.prepare(noise(1), *steps, context=context)
    out, image = voxcl.zeros(noise(1)), noise(2, 5, 9)
    prepared.run(image, out)
    assert not prepared.replays
    assert_same(out, voxcl.run(image, *steps))


def test_arrays_are_read_and_written_as_they_are_at_each_run():
    values, gain, result = (np.ones(SHAPE, np.float32) for _ in range(3))
    image, out, offset = voxcl.Image(values), voxcl.Image(result), voxcl.zeros(voxcl.Image(values))
    image.meta["note"] = "kept"
    steps = ("multiply", {"other": voxcl.Image(gain)}), ("add", {"other": offset})
    prepared = voxcl.prepare(image, *steps)
    for number in (2, 3):
        values[:], gain[:] = number, 10 * number
        with offset.edit() as pixels:
            pixels[:] = number
        prepared.run(image, out)
        assert (result == 10 * number**2 + number).all() and out.meta["note"] == "kept"
    with pytest.raises(voxcl.ArgumentError, match="also an image that the steps read"):
        prepared.run(image, voxcl.Image(values))
    with pytest.raises(voxcl.ArgumentError, match="13 x 9 x 7 voxels of 1 x float32"):
        prepared.run(image, noise(1))


def random_step(rng, image):
    def other(dtype):
        return noise(rng.integers(99), 0, 9, dtype, image.shape[: rng.integers(3, 5)])

    value = float(rng.choice([3, -0.37, 1000]))
    choices = [
        *((name, {"value": value}) for name in ("add", "multiply", "divide", "maximum")),
        *((name, {"other": other(np.float32)}) for name in ("add", "multiply", "divide")),
        ("minimum", {"other": other(np.uint8)}),
        ("mask", {"mask": other(np.uint8)}),
        ("clamp", {"lower": -200, "upper": 90}),
        ("threshold", {"lower": 20, "inside": 5}),
        ("window", {"level": 40, "width": 400}),
        ("rescale", {}),
        ("cast", {"type": str(rng.choice(["uint8", "int16", "int64", "float64"]))}),
    ]
    return choices[rng.integers(len(choices))]


@pytest.mark.filterwarnings("ignore::voxcl.VoxclWarning")
@pytest.mark.parametrize("seed", range(8))
def test_fusing_changes_no_bit(seed):
    rng = np.random.default_rng(seed)
    dtype, shape = (np.int16, np.float32)[seed % 2], SHAPE + ((3,) if seed % 3 == 0 else ())
    image = noise(seed, -1100, 900, dtype, shape)
    steps = [random_step(rng, image) for _ in range(11 if seed == 0 else 5)]
    expected = one_by_one(image, steps)
    for memory in (None, "12K"):
        result = voxcl.run(image, *steps, context=voxcl.Context(memory=memory))
        assert_same(result, expected)
        assert result.content == expected.content


def test_a_clamp_among_fused_steps_still_hands_on_a_ct():
    raw = np.full(SHAPE, 24, np.int16)
    raw[2:5, 3:, 4:9] = np.random.default_rng(0).integers(900, 1200, (3, 6, 5))
    steps = "subtract --value 1024", "clamp --lower -200", "pad --before 1"
    assert voxcl.run(voxcl.Image(raw), *steps[:2]).content == "CT"
    for padded in (
        voxcl.run(voxcl.Image(raw), *steps),
        voxcl.prepare(voxcl.Image(raw), *steps).run(voxcl.Image(raw)),
    ):
        assert np.asarray(padded)[0, 0, 0] == -1000


@pytest.mark.parametrize(
    "value, type, rounding, is_lost",
    [
        (255.49, "uint8", "nearest", False),
        (255.5, "uint8", "nearest", True),
        (-0.5, "uint8", "nearest", False),
        (-0.99, "uint8", "truncate", False),
        (-1, "uint8", "truncate", True),
        (np.nan, "uint8", "nearest", True),
    ],
)
def test_a_fused_cast_warns_only_of_values_that_are_lost(value, type, rounding, is_lost):
    image = voxcl.Image(np.float32([[1, value, 2]]))
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        voxcl.run(image, "multiply --value 1", f"cast --type {type} --rounding {rounding}")
    assert len(heard) == is_lost


@pytest.mark.parametrize("shape", [(*SHAPE, 3), (9, 13, 2)])
def test_a_live_field_is_its_copy_in_every_use(shape):
    placed = (
        {}
        if len(shape) == 4
        else {"spacing": (1, 2), "origin": (3, 4), "direction": None, "axes": "yx"}
    )
    axes = "zyxc"[-len(shape) :]
    vectors = noise(1, -0.2, 0.2, shape=shape, **(placed | {"axes": axes}))
    image = noise(2, shape=shape[:-1], **placed)
    live = voxcl.Transform.live_field(vectors)
    voxcl.copy_region(vectors, 0, voxcl.multiply(vectors, value=1.5))
    copy = voxcl.Transform.field(np.array(vectors), image.grid)
    for ours, theirs in ((live, copy), (live.inverse(), copy.inverse())):
        for keywords in ({}, {"spacing": 0.9, "interp": "cubic"}):
            expected = voxcl.resample(image, transform=theirs, **keywords)
            for memory in (None, "60K" if keywords else "12K"):
                where = voxcl.Context(memory=memory)
                assert_same(
                    voxcl.resample(image, transform=ours, **keywords, context=where), expected
                )
    assert_same(voxcl.jacobian(image, transform=live), voxcl.jacobian(image, transform=copy))
    point = image.affine[: shape[-1]] @ [3.3, 2.1, len(shape) - 3, 1]
    assert_array_equal(live.points(point), copy.points(point))
    assert_array_equal(pickle.loads(pickle.dumps(live)).points(point), copy.points(point))


def test_a_live_field_follows_an_array_that_outlives_its_edit(monkeypatch):
    monkeypatch.setenv("VOXCL_DISABLE", "zero-copy")
    context, image, vectors = voxcl.Context(), noise(1), noise(2, shape=(*SHAPE, 3))
    live = voxcl.Transform.identity().chain(voxcl.Transform.live_field(vectors))
    warp = {"transform": live, "interp": "nearest", "fill": 0}
    prepared = voxcl.prepare(image, ("resample", warp), context=context)
    for voxels in (1, 2, 3):
        with vectors.edit() as pixels:
            pixels[:] = voxels * image.affine[:3, 0]
        if voxels == 3:
            del pixels
        expected = ndimage.shift(np.asarray(image), (0, 0, -voxels), order=0)
        assert_array_equal(prepared.run(image), expected)
        assert_array_equal(voxcl.resample(image, **warp, context=context), expected)


def test_a_live_field_with_an_open_view_cannot_be_the_output():
    vectors, moving = (noise(seed, shape=(*SHAPE, 3)) for seed in (1, 2))
    warp = {"transform": voxcl.Transform.live_field(vectors)}
    prepared, view = voxcl.prepare(moving, ("resample", warp)), np.asarray(vectors)
    with pytest.raises(voxcl.ArgumentError, match="also an image that the steps read"):
        prepared.run(moving, out=vectors)
    assert_array_equal(view, noise(1, shape=(*SHAPE, 3)))


def test_a_live_field_larger_than_the_budget_travels_in_pieces():
    live = voxcl.Transform.live_field(noise(2, shape=(40, 41, 43, 3)))
    step, context = ("resample", {"transform": live}), voxcl.Context(memory=200_000)
    result = voxcl.prepare(noise(1), step, context=context).run(noise(3))
    assert context.counters["bytes_peak"] <= 200_000
    assert_same(result, voxcl.run(noise(3), step))


def test_a_field_of_a_result_stays_on_the_device_and_never_changes(context):
    image = noise(1).to_device(context)
    vectors = voxcl.multiply(noise(2, shape=(*SHAPE, 3)), value=0.5, context=context)
    before = context.counters["downloads"]
    transform = voxcl.Transform.field(vectors)
    first = voxcl.resample(image, transform=transform, context=context)
    assert context.counters["downloads"] == before
    voxcl.fill_region(vectors, 0)
    assert_same(voxcl.resample(image, transform=transform, context=context), first)


def test_a_vector_that_is_not_finite_leads_outside():
    vectors = np.zeros((*SHAPE, 3), np.float32)
    vectors[3, 4, 5, 1], vectors[1, 1, 1, 0] = np.nan, np.inf
    live = voxcl.Transform.live_field(voxcl.Image(vectors, **GRID, axes="zyxc", copy=True))
    expected = np.array(noise(1))
    expected[3, 4, 5] = expected[1, 1, 1] = -5
    assert_array_equal(voxcl.resample(noise(1), transform=live, fill=-5), expected)


def test_a_live_field_names_what_it_cannot_follow():
    with pytest.raises(voxcl.ArgumentError, match=r"float32 .* but are float64"):
        voxcl.Transform.live_field(noise(1, dtype=float, shape=(*SHAPE, 3)))
    with pytest.raises(voxcl.ArgumentError, match="change this image unseen"):
        voxcl.Transform.live_field(voxcl.Image(np.zeros((*SHAPE, 3), np.float32)))


def test_a_crop_follows_its_mask():
    image, mask = noise(0), voxcl.Image(np.zeros(SHAPE, np.uint8), **GRID, copy=True)
    with mask.edit() as marks:
        marks[2, 3, 4] = 1
    prepared = voxcl.prepare(image, ("crop", {"around": mask}))
    for last in ((3, 5, 6), (6, 8, 9)):
        with mask.edit() as marks:
            marks[last] = 1
        box = tuple(slice(first, end + 1) for first, end in zip((2, 3, 4), last, strict=True))
        assert_array_equal(prepared.run(image), np.asarray(image)[box])
