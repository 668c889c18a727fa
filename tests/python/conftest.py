"""Fixtures for tests that run the command. VOXCL_DEVICE chooses the device."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VOXCL_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("VOXCL_TEST_DATA", ROOT / "../shared/data")).resolve()

sys.path[:0] = [str(BUILD / "python"), str(ROOT / "tests/python/support")]


def data_files(*patterns):
    """Parameters for the public files that match, or one that skips where there are none."""
    paths = sorted(path for pattern in patterns for path in DATA.glob(pattern))
    public = pytest.mark.public_files
    absent = pytest.param(None, marks=[public, pytest.mark.skip(reason=f"no test data in {DATA}")])
    found = [pytest.param(path, id=str(path.relative_to(DATA)), marks=public) for path in paths]
    return found or [absent]


def pytest_configure(config):
    config.addinivalue_line("markers", "public_files: it reads files that are not the project's")


def refuse_skip(report):
    if report.skipped and os.environ.get("VOXCL_NEEDS_TEST_DATA"):
        report.outcome = "failed"
        report.longrepr = f"a test of public files must not be skipped: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    is_public = "data" in item.fixturenames or item.get_closest_marker("public_files")
    return refuse_skip(report) if is_public else report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    """A module that lacks its reference would take its tests of public files with it."""
    return refuse_skip((yield))


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"no test data in {DATA}; set VOXCL_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def itk():
    """ITK with RTK loaded. That is slow, so put its tests in the xdist_group "rtk"."""
    gc.disable()  # The collector would walk its many objects again and again.
    try:
        module = pytest.importorskip("itk")
        assert module.RTK
    finally:
        gc.freeze()
        gc.enable()
    return module


@pytest.fixture
def command(tmp_path):
    """Runs voxcl in the test's folder, and checks its exit status."""

    def run(*args, status=0, env=None, **options):
        environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path / "config"), **(env or {})}
        result = subprocess.run(
            [BUILD / "voxcl", *map(str, args)],
            cwd=tmp_path,
            env={key: str(value) for key, value in environment.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        assert result.returncode == status, result.stderr
        return result

    return run
