"""The programs in examples/ make what they say."""

import subprocess

import numpy as np
import pytest
from conftest import BUILD


def example(name, *args):
    return subprocess.check_output([BUILD / "examples" / name, *args], text=True, timeout=300)


def test_the_chain_stays_on_the_device():
    grey = round(0.299 * 250 + 0.587 * 120 + 0.114 * 20)
    assert example("chain") == f"grey {grey}, alpha 255, after 1 upload and 1 download\n"


def test_the_ball_keeps_its_place_and_volume_when_resampled(tmp_path):
    nibabel = pytest.importorskip("nibabel")
    example("world_kernel", tmp_path / "ball.nii")
    example("resample", tmp_path / "ball.nii", tmp_path / "fine.nii")
    for name, spacing in (("ball.nii", (0.8, 1, 2)), ("fine.nii", (1, 1, 1))):
        image = nibabel.load(tmp_path / name)
        values = image.get_fdata()
        centre = np.tensordot(np.indices(values.shape), values, 3) / values.sum()
        assert image.header.get_zooms() == pytest.approx(spacing)
        assert values.sum() * np.prod(spacing) == pytest.approx(4 / 3 * np.pi * 15**3, rel=0.01)
        assert (image.affine @ [*centre, 1])[:3] == pytest.approx([-2, 3, 1], abs=0.1)
