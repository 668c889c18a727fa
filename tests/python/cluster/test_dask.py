"""`voxcl.dask`, on a real cluster of two worker processes."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import voxcl
from conftest import BUILD
from numpy.testing import assert_array_equal
from registration_samples import BEND, FIXED_GRID, MOTION, MOVING_GRID, blobs

da = pytest.importorskip("dask.array")
zarr = pytest.importorskip("zarr")
psutil = pytest.importorskip("psutil")
voxcl_dask = pytest.importorskip("voxcl.dask")

PLACE = {
    "spacing": (0.7, 1.1, 2.3),
    "origin": (-14, -13, -17),
    "direction": voxcl.Transform.euler((10, 20, 30)).matrix[:3, :3],
}
VALUES = np.random.default_rng(0).random((19, 23, 29), np.float32)
IMAGE = voxcl.Image(VALUES, **PLACE, meta={"note": "kept"})
TURN = ("resample", {"transform": voxcl.Transform.euler((5, -8, 12)), "fill": -1})
WARP = voxcl.Transform.field(
    np.random.default_rng(1).normal(0, 1.5, (*VALUES.shape, 3)).astype(np.float32), grid=IMAGE
)
PIPELINES = {
    "turn": [TURN],
    "warp": [("resample", {"transform": WARP})],
    "chain": ["gaussian --sigma 1.5", TURN, "resample --spacing 1.7", "median --radius 1"],
    "second image": [("subtract", {"other": voxcl.Image(VALUES[::-1], **PLACE)})],
}


@pytest.fixture(scope="module")
def client():
    with voxcl_dask.cluster(workers=2) as started:
        yield started


def volume(array=VALUES):
    return voxcl_dask.Volume(array, **PLACE, meta={"note": "kept"})


class Watched:
    """Notes the boxes that are read from it."""

    shape, dtype = VALUES.shape, VALUES.dtype

    def __init__(self):
        self.boxes = []

    def __getitem__(self, box):
        self.boxes.append(box)
        return VALUES[box]


def test_voxcl_alone_imports_no_dask():
    check = "import sys, voxcl; assert not {'dask', 'distributed', 'zarr'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=BUILD / "python", check=True)


def test_the_cluster_listens_on_loopback_alone_and_has_no_pages(client):
    ours = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in ours for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert not client.cluster.scheduler.http_application.applications
    assert not client.cluster.scheduler.http_application.wildcard_router.rules


@pytest.mark.parametrize("steps", PIPELINES.values(), ids=PIPELINES)
def test_zarr_to_zarr_equals_one_process(client, tmp_path, steps):
    voxcl_dask.write_zarr(volume(da.from_array(VALUES, chunks=10)), tmp_path / "in.zarr")
    result = voxcl_dask.run(voxcl_dask.read_zarr(tmp_path / "in.zarr"), *steps, chunks=(16, 12, 9))
    voxcl_dask.write_zarr(result, tmp_path / "out.zarr", scheduler=client.scheduler.address)
    expected, saved = voxcl.run(IMAGE, *steps), voxcl_dask.read_zarr(tmp_path / "out.zarr")
    assert_array_equal(zarr.open_array(str(tmp_path / "out.zarr"), mode="r")[:], expected)
    assert (saved.grid, saved.meta["note"]) == (expected.grid, "kept")
    assert sorted(os.listdir(tmp_path)) == ["in.zarr", "out.zarr"]


@pytest.mark.parametrize("axes", ["yx", "zyx", "tzyx", "yxc", "tzyxc"])
def test_dask_arrays_of_any_axes_and_chunks(client, axes):
    rng = np.random.default_rng(len(axes))
    values = rng.random([{"t": 2, "c": 3}.get(axis, rng.integers(7, 12)) for axis in axes], "f4")
    chunked = da.from_array(values, chunks=[(1, n - 1) for n in values.shape]) + 0
    first = voxcl_dask.run(voxcl_dask.Volume(chunked, axes=axes), TURN, chunks=6)
    result = voxcl_dask.run(first, "resample --spacing 1.3").compute()
    expected = voxcl.run(voxcl.Image(values, axes=axes), TURN, "resample --spacing 1.3")
    assert_array_equal(result, expected)
    assert (result.axes, result.grid) == (axes, expected.grid)


def test_a_block_reads_only_its_own_box():
    source = Watched()
    shift = ("resample", {"transform": voxcl.Transform.translation((2.5, 0, 0))})
    voxcl_dask.run(voxcl_dask.Volume(source), shift).array.blocks[0]
    marked = voxcl_dask.Volume(source, meta={"values.unit": "Gy"})
    result = voxcl_dask.run(marked, shift, chunks=5)
    assert not source.boxes
    block = result.array.blocks[1, 2, 3].compute(scheduler="synchronous")
    assert_array_equal(block, np.asarray(voxcl.run(voxcl.Image(VALUES), shift))[5:10, 10:15, 15:20])
    (box,) = source.boxes
    assert all(each.stop - each.start <= 5 + 4 for each in box)


def test_the_workers_survey_an_unmarked_volume(client):
    labels = (7 * (VALUES > 0.999)).astype(np.uint8)
    steps = "multiply --value 3", "resample --spacing 0.9"
    result = voxcl_dask.run(volume(da.from_array(labels, chunks=12)), *steps, chunks=16).compute()
    assert_array_equal(result, voxcl.run(voxcl.Image(labels, **PLACE), *steps))
    assert np.unique(result).tolist() == [0, 21]


def test_a_volume_larger_than_any_memory_is_planned_in_small_blocks():
    source = da.broadcast_to(da.ones(1, dtype="f4"), (10**4,) * 3, chunks=2500)
    result = voxcl_dask.run(voxcl_dask.Volume(source), "resample --spacing 2", "crop --size 600")
    assert result.array.shape == (600, 600, 600)
    assert np.prod(result.array.chunksize) * 2**3 <= 2**26


def test_a_killed_worker_changes_nothing(client, tmp_path):
    def slowly(block):
        time.sleep(0.1)
        return block

    source = volume(da.from_array(VALUES, chunks=12).map_blocks(slowly, meta=VALUES[:0]))
    result = voxcl_dask.run(source, TURN, chunks=8)
    victim = min(client.run(os.getpid).values())
    written_at_kill, over = [], threading.Event()

    def kill_midway():
        while not over.wait(0.01):
            if written := len(list(tmp_path.glob(".voxcl-*/new/c/*/*/*"))):
                os.kill(victim, signal.SIGKILL)
                return written_at_kill.append(written)

    killer = threading.Thread(target=kill_midway)
    killer.start()
    try:
        voxcl_dask.write_zarr(result, tmp_path / "out.zarr")
    finally:
        over.set()
        killer.join()
    assert 0 < written_at_kill[0] < result.array.npartitions
    assert_array_equal(
        voxcl_dask.read_zarr(tmp_path / "out.zarr").compute(), voxcl.run(IMAGE, TURN)
    )
    client.wait_for_workers(2, timeout=120)


def test_each_worker_keeps_one_context(client):
    def contexts():
        return [id(each) for each in sys.modules["voxcl._context"]._defaults.values()]

    seen = []
    for _ in range(2):
        voxcl_dask.run(volume(), TURN, chunks=12).compute()
        seen.append(client.run(contexts))
    assert any(seen[0].values())
    for worker, before in seen[0].items():
        assert len(seen[1][worker]) <= 1
        assert before in ([], seen[1][worker])


def test_a_failure_leaves_the_old_output(client, tmp_path):
    def fail(block):
        raise OSError("the source is gone")

    target = tmp_path / "out.zarr"
    voxcl_dask.write_zarr(volume(), target)
    broken = volume(da.from_array(VALUES).map_blocks(fail, meta=VALUES[:0]))
    with pytest.raises(voxcl.FileError, match="overwrite=True"):
        voxcl_dask.write_zarr(broken, target)
    with pytest.raises(OSError, match="the source is gone"):
        voxcl_dask.write_zarr(broken, target, overwrite=True)
    with pytest.raises(voxcl.FileError, match="is no Zarr array"):
        voxcl_dask.write_zarr(volume(), tmp_path, overwrite=True)
    assert os.listdir(tmp_path) == ["out.zarr"]
    voxcl_dask.write_zarr(
        voxcl_dask.run(voxcl_dask.read_zarr(target), TURN), target, overwrite=True
    )
    assert_array_equal(voxcl_dask.read_zarr(target).compute(), voxcl.run(IMAGE, TURN))


def test_stored_chunks_divide_the_blocks(client, tmp_path):
    values = np.random.default_rng(0).integers(0, 256, (150, 70, 100), np.uint8)
    voxcl_dask.write_zarr(volume(da.from_array(values, chunks=(128, 70, 80))), tmp_path / "a.zarr")
    stored = zarr.open_array(str(tmp_path / "a.zarr"), mode="r")
    assert stored.chunks == (64, 64, 80)
    assert_array_equal(stored[:], values)


def test_other_programs_arrays_take_a_spacing(tmp_path):
    group = zarr.open_group(str(tmp_path / "a.zarr"), mode="w")
    group["0"] = VALUES
    assert voxcl_dask.read_zarr(tmp_path / "a.zarr/0", spacing=(1, 2, 3)).grid.spacing == (1, 2, 3)
    with pytest.raises(voxcl.FormatError, match="in a group, name one"):
        voxcl_dask.read_zarr(tmp_path / "a.zarr")
    with pytest.raises(FileNotFoundError):
        voxcl_dask.read_zarr(tmp_path / "absent.zarr")


def test_what_cannot_be_cut_is_refused_at_once():
    with pytest.raises(voxcl.UnsupportedError, match=r"step 2 \(project\).*whole image"):
        voxcl_dask.run(volume(), TURN, "project")
    with pytest.raises(voxcl.UnsupportedError, match="whole image"):
        voxcl_dask.run(volume(), "rescale --to-max 100")
    with pytest.raises(voxcl.ArgumentError, match="transpose the array"):
        voxcl_dask.Volume(VALUES, axes="xyz")


def test_a_cohort_goes_past_a_bad_file(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxcl.write(IMAGE, "in.mha")
    voxcl.write(small := voxcl.resample(IMAGE, size=5), "small.mha")
    jobs = [
        ("in.mha", "out/0.mha", TURN),
        ("late.mha", "out/1.mha", TURN),
        ("in.mha", "out/2.mha", "resample --like small.mha"),
    ]
    with pytest.raises(voxcl_dask.BatchError, match="1 of 3 files failed") as raised:
        voxcl_dask.batch(jobs)
    assert isinstance(raised.value.failures[str(tmp_path / "out/1.mha")], FileNotFoundError)
    assert_array_equal(voxcl.read("out/0.mha"), voxcl.run(IMAGE, TURN))
    assert_array_equal(voxcl.read("out/2.mha"), small)
    voxcl.write(IMAGE, "late.mha")
    assert voxcl_dask.batch(jobs, skip_existing=True) == [str(tmp_path / "out/1.mha")]
    for more, cause in [("out/0.mha", "both write"), ("small.mha", "over the input")]:
        with pytest.raises(voxcl.ArgumentError, match=cause):
            voxcl_dask.batch([*jobs, ("in.mha", more, TURN)])
    with pytest.raises(voxcl.ArgumentError, match="job 4: step 1"):
        voxcl_dask.batch([*jobs, ("in.mha", "x.mha", "blur")])


def test_a_steps_files_travel_or_are_found_from_another_folder(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxcl.write(IMAGE, "my in.mha")
    (tmp_path / "shift.tfm").write_text(
        "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
        "Parameters: 0.3 -2 1\nFixedParameters:\n"
    )
    steps = "add --other='my in.mha'", "resample --like 'my in.mha' --inverse shift.tfm"
    expected = voxcl.run(IMAGE, *steps)
    assert_array_equal(voxcl_dask.run(volume(), *steps, chunks=12).compute(), expected)
    voxcl_dask.batch([("my in.mha", "out.mha", *steps)])
    assert_array_equal(voxcl.read("out.mha"), voxcl.run(voxcl.read("my in.mha"), *steps))


def test_a_detached_output_spares_the_inputs_data(client, tmp_path):
    voxcl.write(IMAGE, tmp_path / "a.mhd")
    with pytest.raises(voxcl.ArgumentError, match="over the input"):
        voxcl_dask.batch([(tmp_path / "a.mhd", tmp_path / "a.raw", TURN)])
    voxcl_dask.batch([(tmp_path / "a.mhd", tmp_path / "a.nhdr", TURN)])
    assert_array_equal(voxcl.read(tmp_path / "a.mhd"), IMAGE)
    assert_array_equal(voxcl.read(tmp_path / "a.nhdr"), voxcl.run(IMAGE, TURN))


def test_a_cohort_may_allow_data_outside_a_headers_folder(client, tmp_path):
    voxcl.write(IMAGE, tmp_path / "a.mhd")
    header = tmp_path / "below/a.mhd"
    header.parent.mkdir()
    header.write_text((tmp_path / "a.mhd").read_text().replace("a.raw", "../a.raw"))
    jobs = [(header, tmp_path / "out.mha", TURN)]
    with pytest.raises(voxcl_dask.BatchError, match="outside its own folder"):
        voxcl_dask.batch(jobs)
    assert voxcl_dask.batch(jobs, allow_outside=True) == [str(tmp_path / "out.mha")]


def test_a_scan_travels_to_the_workers(client, tmp_path, command):
    command("scan", "scan.json", "--views", 2, "--detector", "12,8", "--pixel", 4)
    step = ("project", {"scan": voxcl.read_scan(tmp_path / "scan.json")})
    voxcl.write(IMAGE, tmp_path / "in.mha")
    voxcl_dask.batch([(tmp_path / "in.mha", tmp_path / "out.mha", step)], scheduler=client)
    expected = voxcl.run(voxcl.read(tmp_path / "in.mha"), step)
    assert np.any(expected)
    assert_array_equal(voxcl.read(tmp_path / "out.mha"), expected)


def test_a_cohort_is_registered_as_by_the_command(client, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxcl.write(blobs(FIXED_GRID), "atlas.nii")
    jobs = []
    for name, motion in ("a", MOTION), ("b", BEND), ("c", MOTION.inverse()):
        voxcl.write(blobs(MOVING_GRID, motion), f"{name}.nii")
        step = f"register --fixed atlas.nii --model affine --save-transform t/{name}.tfm"
        jobs.append((f"{name}.nii", f"out/{name}.nii", step))
    voxcl_dask.batch(jobs)
    for name in "abc":
        flags = "--model", "affine", "--save-warped", "w.nii"
        command("register", "atlas.nii", f"{name}.nii", "t.tfm", *flags)
        for ours, single in (f"out/{name}.nii", "w.nii"), (f"t/{name}.tfm", "t.tfm"):
            assert (tmp_path / ours).read_bytes() == (tmp_path / single).read_bytes()
    with pytest.raises(voxcl.ArgumentError, match="both write"):
        voxcl_dask.batch([*jobs, ("a.nii", "out/d.nii", jobs[0][2])])
    with pytest.raises(voxcl.UnsupportedError, match="whole input"):
        voxcl_dask.run(volume(), "register --fixed atlas.nii").compute()


def test_a_worker_prepares_an_atlas_once(tmp_path):
    voxcl.write(blobs(FIXED_GRID), tmp_path / "atlas.nii")
    voxcl.write(blobs(MOVING_GRID, MOTION), tmp_path / "in.nii")
    step = f"register --fixed '{tmp_path}/atlas.nii' --model rigid"
    jobs = [(tmp_path / "in.nii", tmp_path / f"{n}.tfm", step) for n in range(3)]
    with voxcl_dask.cluster(workers=1) as alone:
        voxcl_dask.batch(jobs, scheduler=alone)
        (counters,) = alone.run(lambda: voxcl.default_context().counters).values()
    assert counters["uploads"] == 1 + len(jobs)
