"""What project, backproject and fdk ask of the device: memory, transfers and waits."""

import warnings

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_array_equal

ORBIT = {"sad": 300, "sdd": 450, "detector": (31, 23), "pixel": (1.3, 1.7)}
SCAN = voxcl.Scan.orbit(20, **ORBIT)
GRID = {"scan": SCAN, "size": (17, 19, 11), "spacing": (1, 0.9, 1.4)}
QUIET = ("allocations", "uploads", "downloads", "tables", "waits")


def noise(seed, shape=(20, 23, 31), dtype=np.float32):
    values = np.random.default_rng(seed).uniform(0, 200, shape).astype(dtype)
    return voxcl.Image(values, origin=(-15, -11, -9), copy=True)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("project", {"scan": SCAN, "sums": True}),
        ("backproject", GRID),
        ("fdk", {**GRID, "integrals": True, "truncation": "zero"}),
        ("fdk", {**GRID, "i0": 300, "truncation": "zero"}),
    ],
)
def test_a_replay_neither_transfers_nor_waits(name, keywords):
    context = voxcl.Context()
    first, second = noise(1).to_device(context), noise(2).to_device(context)
    prepared = voxcl.prepare(first, (name, keywords), context=context)
    result = prepared.run(first)
    before = context.counters
    prepared.enqueue(second, result)
    assert prepared.replays
    assert [context.counters[each] - before[each] for each in QUIET] == [0] * len(QUIET)
    assert_array_equal(result, getattr(voxcl, name)(second, **keywords, context=context))


def test_a_flaw_is_reported_once_for_the_replays_that_met_it():
    context = voxcl.Context()
    sound, flawed = noise(1), np.array(noise(1))
    flawed[7, 11, 15] = np.nan
    prepared = voxcl.prepare(sound, ("backproject", GRID), context=context)
    with pytest.warns(voxcl.VoxclWarning, match="NaN or infinite") as heard:
        for image in (voxcl.Image(flawed, origin=sound.origin), sound):
            prepared.enqueue(image)
        prepared.collect()
    assert prepared.replays and len(heard) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        prepared.run(sound)


def test_no_flag_is_read_where_the_host_knows_the_answer():
    def tables(name, image, **keywords):
        context = voxcl.Context()
        getattr(voxcl, name)(image, **keywords, context=context)
        before = context.counters["tables"]
        getattr(voxcl, name)(image, **keywords, context=context)
        return context.counters["tables"] - before

    whole = noise(1, dtype=np.uint8)
    assert tables("backproject", whole, **GRID) == tables("backproject", noise(1), **GRID) - 1
    aside = voxcl.Image(np.ones((3, 3, 3), np.float32), origin=(8, 8, 7))
    assert tables("project", aside, scan=SCAN, sums=True) == 1  # of the rays


def test_projections_on_the_device_count_in_the_budget():
    scan, budget = voxcl.Scan.orbit(70, **ORBIT), 400 << 10
    options = {"scan": scan, "size": (41, 43, 39), "spacing": 0.5}
    tight = voxcl.Context(memory=budget)
    projections = noise(3, (70, 23, 31)).to_device(tight)
    pieced = np.asarray(voxcl.backproject(projections, **options, context=tight))
    assert tight.counters["bytes_peak"] <= budget
    assert_array_equal(pieced, voxcl.backproject(projections, **options))
