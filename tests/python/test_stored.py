"""Files of voxcl's own formats keep opening. Add samples to tests/stored, and never change one."""

import json
import shutil

import numpy as np
import pytest
import voxcl
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

STORED = ROOT / "tests/stored"

# The area within a periodic cubic B-spline of four points on the unit circle.
SPLINE_AREA = 61 / 45
# Name, label, density, and the volume and the centroid at time 0.5, by rising priority.
SHAPES = [
    ("ball", 1, 1.5, 2000 / 3 * np.pi, (-60, 0, -43.75)),
    ("egg", 2, 1, 768 * np.pi, (-20, 0, -40)),
    ("brick", 3, 2.7, 1200, (20, 0, -40)),
    ("can", 4, 1, 1000 * np.pi, (60, 0, -40)),
    ("spike", 5, 1, 800 * np.pi, (-60, 0, -6)),
    ("bucket", 6, 1, 1050 * np.pi, (-20, 0, -27 / 14)),
    ("roof", 7, 1, 1200, (20, 0, -4.5)),
    ("corner", 8, 1, 1600, (56, -5, -5)),
    ("rod", 9, 1, 500 * np.pi, (-60, 0, 40)),
    ("drum", 10, 1, 20 * 144 * SPLINE_AREA, (-20, 0, 40)),
    ("inline", 11, 1, 1200, (14.5, -5, 35)),
    ("filed", 12, 1, 800, (38, -5, 35)),
    ("nut/2", 300, 0.5, 4096 - 288 * np.pi, (65, 0, 40)),
    ("nut/1", 400, 0.5, 288 * np.pi, (65, 0, 40)),
]


def later(name, folder, as_name=None):
    """A copy from a later version, with a key that this one does not know."""
    content = json.loads((STORED / name).read_text())
    content[next(iter(content))] = 2
    path = folder / (as_name or name)
    path.write_text(json.dumps({"novelty": True, **content}))
    return path


@pytest.mark.parametrize("name", ["scan-1.json", "scan-1-parallel.json"])
def test_a_scan(name, tmp_path):
    stored, scan = json.loads((STORED / name).read_text()), voxcl.read_scan(STORED / name)
    assert (scan.beam, list(scan.detector)) == (stored["beam"], stored["detector"])
    assert len(scan) == len(stored["views"])
    for index, expected in enumerate(stored["views"]):
        for key, value in {"time": 0, **expected}.items():
            assert_array_equal(scan.views[key][index], value)
    with pytest.raises(voxcl.UnsupportedError, match=rf"{name}: .*version 2.* reads version 1"):
        voxcl.read_scan(later(name, tmp_path))


def test_a_scene(tmp_path):
    phantom = voxcl.Phantom(STORED / "scene-1.json")
    assert [(s.name, s.label, s.density) for s in phantom.shapes] == [s[:3] for s in SHAPES]
    assert phantom.materials == ["water", "Al"]
    # Faces at whole millimetres lie between voxels.
    grid = voxcl.Grid((320, 60, 224), 0.5, (-79.75, -14.75, -55.75))
    labels = np.asarray(voxcl.voxelize(phantom, like=grid, labels=True, time=0.5))
    indices = np.argwhere(labels)
    found, points = labels[tuple(indices.T)], 0.5 * indices[:, ::-1] + grid.origin
    for name, label, _, volume, centroid in SHAPES:
        assert np.sum(found == label) * 0.5**3 == pytest.approx(volume, rel=0.02), name
        assert_allclose(points[found == label].mean(0), centroid, atol=0.1, err_msg=name)
    with pytest.raises(
        voxcl.UnsupportedError, match=r"scene-1.json: .*version 2.* reads version 1"
    ):
        voxcl.Phantom(later("scene-1.json", tmp_path))


def test_settings(command, tmp_path):
    folder = tmp_path / "config/voxcl"
    folder.mkdir(parents=True)
    job = ("voxelize", "shepp-logan", "out.nii")
    shutil.copy(STORED / "settings-1.json", folder / "settings.json")
    assert "a stored choice" in command(*job, env={"VOXCL_DEVICE": None}, status=1).stderr
    later("settings-1.json", folder, "settings.json")
    message = command(*job, env={"VOXCL_DEVICE": None}, status=1).stderr
    assert "settings.json" in message and "version 2" in message
