"""The checks of a driver, on a double that leaves out the launches of one kernel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD
from samples import load, noise, save

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))


class Driver:
    """PoCL as an unknown version, with a cache of its own for voxcl's verdicts."""

    def __init__(self, folder):
        self.log = folder / "launches.txt"
        self.env = {
            "LD_PRELOAD": BUILD / "tests/c/libfaulty_driver.so",
            "FAULTY_VERSION": "0.double",
            "LAUNCH_LOG": self.log,
            "VOXCL_DEVICE": "pocl",
            "VOXCL_DISABLE": "",
            "XDG_CACHE_HOME": folder / "cache",
            "POCL_CACHE_DIR": os.environ.get("POCL_CACHE_DIR", CACHE / "pocl/kcache"),
        }

    def take_launches(self):
        """The shape of each launch since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return ["cpu" if "VX_CPU=1" in line else "gpu" for line in lines]

    def python(self, code, *args):
        env = {key: str(value) for key, value in self.env.items() if value is not None}
        return subprocess.run(
            [sys.executable, "-c", code, *args],
            env={**os.environ, **env, "PYTHONPATH": str(BUILD / "python")},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout


@pytest.fixture
def driver(tmp_path):
    return Driver(tmp_path)


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in.nii", noise((9, 8, 7)).astype(np.int16))


@pytest.fixture
def crop(command, tmp_path, source, driver):
    def run(**variables):
        command("crop", source, "out.nii", "--start", "1,2,3", env=driver.env | variables)
        assert np.array_equal(load(tmp_path / "out.nii"), load(source)[1:, 2:, 3:])
        return driver.take_launches()

    return run


def test_an_untested_driver_is_checked_once_for_each_version(crop):
    assert len(crop()) > 1
    assert crop() == ["cpu"]
    assert len(crop(FAULTY_VERSION="1.double")) > 1


def test_what_is_not_checked(crop):
    assert crop(FAULTY_VERSION="3.1+double") == ["cpu"]
    assert crop(VOXCL_DISABLE="checks") == ["cpu"]


def test_a_verdict_that_cannot_be_kept_is_reached_again(crop, source):
    first = crop(XDG_CACHE_HOME=source / "cache")
    assert len(first) > 1 and crop(XDG_CACHE_HOME=source / "cache") == first


def test_a_wrong_shape_gives_way_to_the_other(crop, driver):
    driver.env |= {"FAULTY_KERNEL": "arrange", "FAULTY_OPTION": "VX_CPU=1"}
    assert set(crop()) == {"cpu", "gpu"}
    assert crop() == ["gpu"]


def test_a_family_that_is_wrong_in_both_shapes_is_refused(command, tmp_path, source, driver):
    driver.env |= {"FAULTY_KERNEL": "arrange"}
    for is_first in (True, False):
        message = command("crop", source, "out.nii", env=driver.env, status=1).stderr
        assert "Portable Computing Language 0.double" in message and "arrange kernels" in message
        assert bool(driver.take_launches()) == is_first
    assert not (tmp_path / "out.nii").exists()
    command("threshold", source, "out.nii", "--lower", 0, env=driver.env)


def test_a_kernel_that_fails_to_link_at_its_launch_is_an_error(command, source, driver):
    driver.env |= {"FAULTY_VERSION": None, "FAULTY_KERNEL": "arrange", "FAULTY_EVENT": 1}
    assert "failed to link" in command("crop", source, "out.nii", env=driver.env, status=1).stderr


def test_a_disabled_shape_is_no_fallback(command, source, driver):
    driver.env |= {"FAULTY_KERNEL": "arrange", "FAULTY_OPTION": "VX_CPU=0"}
    command("crop", source, "out.nii", env=driver.env | {"VOXCL_DISABLE": "cpu-kernels"}, status=1)


def test_each_family_keeps_its_shape_in_threads_and_in_nested_work(driver):
    """Rescaling finds the range with the kernels of statistics."""
    driver.env |= {"FAULTY_KERNEL": "summarise", "FAULTY_OPTION": "VX_CPU=1"}
    driver.python("""if True:
        import numpy as np, voxcl
        from concurrent.futures import ThreadPoolExecutor

        def work(seed):
            values = np.random.default_rng(seed).random((7, 8, 9), np.float32)
            assert voxcl.stats(voxcl.Image(values)).maximum == values.max()
            expected = (values - values.min()) / np.ptp(values)
            assert np.allclose(voxcl.rescale(voxcl.Image(values)), expected, atol=1e-6)

        list(ThreadPoolExecutor(4).map(work, range(12)))
    """)
    lines = driver.log.read_text().splitlines()
    assert all("VX_CPU=1" in line for line in lines if line.startswith("pointwise"))


@pytest.mark.parametrize(
    ("kernel", "work", "family"),
    [
        ("summarise", "voxcl.stats(image)", "stats"),
        (
            "repack",
            "voxcl.Program('kernel void own(read_only image2d_t in) {}')['own'](image)",
            "textures",
        ),
        ("probe", "voxcl.Program('kernel void own() {}')", "custom"),
    ],
)
def test_work_outside_the_table_of_operations_is_checked(driver, kernel, work, family):
    driver.env |= {"FAULTY_KERNEL": kernel}
    message = driver.python(f"""if True:
        import numpy as np, voxcl
        image = voxcl.Image(np.ones((4, 5, 3), np.int16), axes="yxc")
        try:
            {work}
        except voxcl.DeviceError as error:
            print(error)
    """)
    assert f"{family} kernels" in message


def test_the_command_and_python_give_each_verdict(command, source, driver):
    """A tested driver is not checked unasked, but what a check has found still counts."""
    driver.env |= {"FAULTY_VERSION": None, "FAULTY_KERNEL": "arrange"}
    listed = json.loads(command("devices", "--check", "--json", env=driver.env, status=1).stdout)
    wrong = [entry for entry in listed if entry["verdict"] != "right" or entry["fault"]]
    assert [(entry["family"], entry["verdict"]) for entry in wrong] == [("arrange", "refused")]
    assert "pad gives" in wrong[0]["fault"]
    assert "arrange kernels" in command("crop", source, "out.nii", env=driver.env, status=1).stderr
    driver.env |= {"FAULTY_OPTION": "VX_CPU=1"}
    checks = json.loads(
        driver.python("import json, voxcl; print(json.dumps(voxcl.Context().check()))")
    )
    assert [family for family, _, _ in checks] == [entry["family"] for entry in listed]
    assert [check[:2] for check in checks if check[1] != "right"] == [["arrange", "fallback"]]
    command("crop", source, "out.nii", env=driver.env)
