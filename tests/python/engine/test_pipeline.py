"""`voxcl run` and `voxcl.run`."""

import random
import shlex
import subprocess
import sys

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_array_equal

IMAGE = voxcl.Image(
    np.random.default_rng(0).random((9, 11, 13), np.float32),
    spacing=(0.7, 1.1, 2.3),
    origin=(-4, 3, 7),
    direction=voxcl.Transform.euler((10, 20, 30)).matrix[:3, :3],
)
TURN_FILE = (
    "#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\n"
    "Parameters: 1 0.1 0 0 1 0 0 0.2 1 1 -2 0.5\nFixedParameters: 0 0 0\n"
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxcl.write(IMAGE, "in.mha")
    (tmp_path / "turn.tfm").write_text(TURN_FILE)


def test_the_result_is_that_of_the_single_operations(command):
    steps = ["resample --spacing=0.9,1,1.5 --fill -7", "resample --inverse turn.tfm --size 8"]
    first = voxcl.resample(IMAGE, spacing=(0.9, 1, 1.5), fill=-7)
    expected = voxcl.resample(first, transform=voxcl.read_transform("turn.tfm").inverse(), size=8)
    command("run", "in.mha", "out.mha", *steps)
    as_tuple = ("resample", {"spacing": (0.9, 1, 1.5), "fill": -7})
    for result in (
        voxcl.read("out.mha"),
        voxcl.run(IMAGE, *steps),
        voxcl.run(IMAGE, as_tuple, steps[1]),
    ):
        assert_array_equal(result, expected)
        np.testing.assert_allclose(result.affine, expected.affine, atol=1e-12)


def test_one_upload_and_one_download(command):
    steps = ["resample --spacing 1", "resample --transform turn.tfm", "resample --size 7"]
    profile = command("run", "in.mha", "out.mha", *steps, "--profile").stderr
    assert "1 up, 1 down" in profile
    context = voxcl.Context()
    np.asarray(voxcl.run(IMAGE, *steps, context=context))
    assert (context.counters["uploads"], context.counters["downloads"]) == (1, 1)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("blur --sigma 2", "no step from an image to an image; choose from resample"),
        ("resample --spacing -1", "must be from"),
        ("resample --spacing two", "decimal points"),
        ("resample --spacing", "needs a value"),
        ("resample --spac 2", "unknown flag --spac"),
        ("resample --like my file.nii", "name with spaces"),
        ("resample --like 'my file.nii", "left open"),
        ("resample --interp cubic --order 1", "order"),
        ("resample --device cpu", "--device"),
        ("", "empty"),
    ],
)
def test_a_wrong_step_is_named_before_any_file_is_read(command, step, cause):
    steps = ["resample --like absent.nii", step]
    message = command("run", "absent.nii", "out.mha", *steps, status=2).stderr
    assert f"step 2 ({step}): " in message
    assert cause in message
    with pytest.raises(voxcl.ArgumentError, match=rf"^step 2 .*({cause})"):
        voxcl.run(IMAGE, *steps)


def on_dask(*steps):
    dask = pytest.importorskip("voxcl.dask")
    lazy = dask.run(dask.Volume(np.asarray(IMAGE), like=IMAGE), *steps, chunks=6)
    return lambda: lazy.array.compute(scheduler="synchronous")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("gaussian --sigma 1_0", "decimal points"),
        ("median --radius 0x1", "decimal points"),
        ("clamp --lower 0x1p-1", "decimal point"),
        ("clamp --lower 'nan(1)'", "decimal point"),
        ("clamp --lower \N{ARABIC-INDIC DIGIT ONE}", "decimal point"),
        ("project --mu_water 0.02", "unknown flag --mu_water; project takes .* --mu-water"),
        ("resample --antialias=yes", "takes no value"),
        ("gaussian", "needs --sigma"),
        ("add", "either --other or --value"),
        ("add --other in.mha --value 1", "not both"),
    ],
)
def test_every_front_refuses_the_same_steps(command, step, cause):
    with pytest.raises(voxcl.ArgumentError, match=cause) as in_python:
        voxcl.run(IMAGE, step)
    message = str(in_python.value)
    assert message in command("run", "in.mha", "out.mha", step, status=2).stderr
    command(*shlex.split(step), "in.mha", "out.mha", status=2)
    with pytest.raises(voxcl.ArgumentError) as in_dask:
        on_dask(step)
    assert str(in_dask.value) == message


@pytest.mark.parametrize(
    ("step", "lower", "upper"),
    [
        ("clamp --lower=+.25 --upper ' 7.5E-1 '", 0.25, 0.75),
        ("clamp --lower -inf --upper 5e-1", -np.inf, 0.5),
        ("clamp --lower 9 --lower 0.5 --upper Infinity", 0.5, np.inf),
    ],
)
def test_every_front_reads_the_same_numbers(command, step, lower, upper):
    command("run", "in.mha", "out.mha", step)
    for result in voxcl.read("out.mha"), voxcl.run(IMAGE, step), on_dask(step)():
        assert_array_equal(result, np.asarray(IMAGE).clip(lower, upper))


def test_dask_reads_a_steps_files_at_once(tmp_path):
    steps = "add --other in.mha", "resample --like in.mha --inverse turn.tfm", "reorient --to RAS"
    expected, compute = voxcl.run(IMAGE, *steps), on_dask(*steps)
    for name in "in.mha", "turn.tfm":
        (tmp_path / name).unlink()
    assert_array_equal(compute(), expected)


@pytest.mark.parametrize(
    ("image", "step", "warning"),
    [
        (voxcl.Image(np.asarray(IMAGE)[0]), "resample --spacing 1,5", "two lengths"),
        (IMAGE, "project --pixel 2", "for a scan file"),
    ],
)
def test_a_doubtful_flag_warns_in_both_fronts(command, image, step, warning):
    voxcl.write(image, "in.mha")
    assert warning in command("run", "in.mha", "out.mha", step).stderr
    with pytest.warns(voxcl.VoxclWarning, match=warning):
        voxcl.run(image, step)


def test_a_host_with_a_decimal_comma_reads_the_same_steps(tmp_path, monkeypatch):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    host = f"""
import locale, sys
sys.path[:] = {sys.path}
import voxcl
locale.setlocale(locale.LC_ALL, "de")
assert locale.str(1.5) == "1,5"
voxcl.write(voxcl.run(voxcl.read("in.mha"), "crop --size 2,3,4", "add --value 1.5"), "out.mha")
"""
    subprocess.run([sys.executable, "-c", host], check=True)
    assert_array_equal(voxcl.read("out.mha"), np.asarray(voxcl.crop(IMAGE, size=(2, 3, 4))) + 1.5)


def test_a_step_that_does_not_fit_its_input_is_found_before_any_work(command, tmp_path):
    steps = ["resample --spacing 2", "colour --source rgb --to grey"]
    assert "step 2 (colour" in command("run", "in.mha", "out.mha", *steps, status=1).stderr
    assert not (tmp_path / "out.mha").exists()
    context = voxcl.Context()
    with pytest.raises(voxcl.Error, match=r"^step 2 \(colour"):
        voxcl.run(IMAGE, *steps, context=context)
    assert context.counters["launches"] == context.counters["uploads"] == 0


def test_a_missing_file_names_its_step(command):
    steps = ["resample", "resample --transform absent.tfm"]
    assert "step 2 (" in command("run", "in.mha", "out.mha", *steps, status=1).stderr
    with pytest.raises(FileNotFoundError, match=r"step 2 .*absent\.tfm"):
        voxcl.run(IMAGE, *steps)


def test_unquoted_steps_get_a_hint(command):
    result = command("run", "in.mha", "out.mha", "resample", "--spacing", 2, status=2)
    assert "quote each step" in result.stderr
    assert "needs IN OUT" in command("run", "in.mha", "out.mha", status=2).stderr


def test_any_file_name_can_be_quoted_and_none_is_expanded(command):
    reference = voxcl.resample(IMAGE, size=5)
    rng = random.Random(0)
    names = ["$HOME", "~", "*", "`id`", "$(id)", "#1", "{a,b}"]
    names += ["".join(rng.choices("ab '\"\\$é", k=8)) for _ in range(12)]
    quoted = []
    for number, name in enumerate(f"{name}.mha" for name in names):
        voxcl.write(reference, name)
        escaped = name.replace("\\", "\\\\").replace('"', '\\"')
        styles = shlex.quote(name), f'"{escaped}"', "".join("\\" + letter for letter in name)
        quoted.append(name if number < 7 else styles[number % 3])
    steps = [f"resample\t --like {name}" for name in quoted]
    command("run", "in.mha", "out.mha", *steps)
    assert voxcl.read("out.mha").shape == voxcl.run(IMAGE, *steps).shape == (5, 5, 5)


@pytest.mark.parametrize("steps", [[3], [["resample", "resample"]], [("resample", {"sigma": 2})]])
def test_a_step_of_the_wrong_type(steps):
    with pytest.raises(TypeError, match="step 1"):
        voxcl.run(IMAGE, *steps)


def test_a_step_warns_once(command, tmp_path):
    voxcl.write(voxcl.Image(np.zeros((3, 4, 5), np.int16)), tmp_path / "in.nii")
    steps = "threshold --lower 1 --inside 1e6 --type same", "clamp --lower 0"
    assert command("run", "in.nii", "out.nii", *steps).stderr.count("does not fit") == 1
