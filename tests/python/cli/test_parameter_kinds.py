"""Each kind of parameter reaches an operation from Python and from the command."""

import inspect
import re

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal

IMAGE = voxcl.Image(np.random.default_rng(0).random((4, 5, 6), np.float32))


def test_a_whole_number():
    by_order, by_name = ({"order": 0}, {"interp": "nearest"})
    assert_array_equal(*(voxcl.resample(IMAGE, size=7, **how) for how in (by_order, by_name)))


def test_a_switch():
    turn = voxcl.Transform.euler((10, 20, 30), scale=2)
    assert_allclose(voxcl.jacobian(IMAGE, transform=turn, matrix=False), 8, rtol=1e-5)
    matrices = np.asarray(voxcl.jacobian(IMAGE, transform=turn, matrix=True))
    assert_allclose(matrices[1, 2, 3], turn.matrix[:3, :3].ravel(), atol=1e-5)
    with pytest.raises(TypeError, match="True or False"):
        voxcl.jacobian(IMAGE, matrix="no")


@pytest.mark.parametrize("order", [-1, 6, 1.5])
def test_a_whole_number_out_of_range_is_refused(command, order):
    with pytest.raises(voxcl.ArgumentError, match="order"):
        voxcl.resample(IMAGE, order=order)
    result = command("resample", "in.nii", "out.nii", f"--order={order}", status=2)
    assert "whole number from 0 to 5" in result.stderr


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxcl.write(IMAGE, "in.mha")


def test_a_required_parameter(command):
    assert "needs --sigma" in command("gaussian", "absent.nii", "out.nii", status=2).stderr
    assert "--energy KEV" in command("render", "--help").stdout
    assert "(required)" in command("gaussian", "--help").stdout
    with pytest.raises(TypeError, match="needs the keyword 'sigma'"):
        voxcl.gaussian(IMAGE)
    assert inspect.signature(voxcl.gaussian).parameters["sigma"].default is inspect.Parameter.empty


def test_the_help_shows_defaults(command):
    assert re.search(r"--inside .*\(default 1\)", command("threshold", "--help").stdout)


def test_an_image(command, files):
    command("add", "in.mha", "out.mha", "--other", "in.mha")
    for result in voxcl.read("out.mha"), *(voxcl.add(IMAGE, other=o) for o in (IMAGE, "in.mha")):
        assert_array_equal(result, 2 * np.asarray(IMAGE))
    with pytest.raises(TypeError, match=r"other must be a voxcl\.Image"):
        voxcl.add(IMAGE, other=np.asarray(IMAGE))


def test_a_text(command, files):
    command("reorient", "in.mha", "out.mha", "--to", "RAS")
    for result in voxcl.read("out.mha"), voxcl.reorient(IMAGE, to="RAS"):
        assert_array_equal(result, np.asarray(IMAGE)[:, ::-1, ::-1])


def test_a_scan_file_takes_the_detector_that_it_lacks(command, files):
    command("scan", "matrices.txt", "--views", 2, "--detector", "12,8", "--pixel", 2)
    step = "project --scan matrices.txt --detector 12,8 --pixel 2"
    command(*step.split(), "in.mha", "out.mha")
    scan = voxcl.read_scan("matrices.txt", detector=(12, 8), pixel=2)
    expected = voxcl.project(IMAGE, scan=scan)
    assert expected.shape == (2, 8, 12)
    assert np.any(expected)
    by_name = voxcl.project(IMAGE, scan="matrices.txt", detector=(12, 8), pixel=2)
    for result in voxcl.read("out.mha"), by_name, voxcl.run(IMAGE, step):
        assert_array_equal(result, expected)


def test_a_png_of_a_projection_is_a_picture(command, files, tmp_path):
    (tmp_path / "list.txt").write_text("in.mha")
    command("project", "in.mha", "one.PNG")
    command("run", "in.mha", "chain.png", "project")
    command("batch", "list.txt", "{name}.png", "project")
    expected = np.squeeze(voxcl.project(IMAGE, picture=True))
    for name in "one.PNG", "chain.png", "in.png":
        assert_array_equal(voxcl.read(name), expected)


def test_a_phantom_takes_the_place_of_the_image(command, files):
    assert "voxcl voxelize PHANTOM OUT" in command("voxelize", "--help").stdout
    command("voxelize", "shepp-logan", "out.mha", "--size", 8, "--spacing", 20)
    expected = voxcl.voxelize("shepp-logan", size=8, spacing=20)
    assert np.any(expected)
    assert_array_equal(voxcl.read("out.mha"), expected)
    assert "no step from an image" in command("run", "a.nii", "b.nii", "voxelize", status=2).stderr
