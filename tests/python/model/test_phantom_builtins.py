"""What the built-in phantoms hold, as voxelize sees it."""

import numpy as np
import pytest
import voxcl

FAT, LUNG, HEART_WALL, CHAMBER, CORTEX, SPONGY = 1, 6, 9, 10, 11, 12


def test_shepp_logan_has_its_densities_in_their_places():
    head = np.asarray(voxcl.voxelize("shepp-logan", size=(101, 101, 41), spacing=(2, 2, 5)))
    expected = {
        (0, 0, 95): 0,
        (68, 0, 0): 2,
        (0, 0, 0): 1.02,
        (-32, 32, -25): 1,
        (32, 32, -25): 1.02,
        (30, 24, -25): 1,
        (0, 40, -25): 1.04,
        (6, -66, -25): 1.03,
        (0, 10, 60): 1,
    }
    for (x, y, z), density in expected.items():
        assert head[20 + z // 5, 50 + y // 2, 50 + x // 2] == pytest.approx(density)


def test_the_torso_breathes_beats_and_returns():
    torso = voxcl.Phantom("torso")
    start, squeezed, inhaled, end = (
        np.asarray(voxcl.voxelize(torso, size=(80, 48, 80), spacing=6, labels=True, time=time))
        for time in (0, 1 / 12, 0.5, 1)
    )
    assert np.unique(start).tolist() == list(range(13))
    assert (start != end).mean() < 1e-5
    litres = [(volume == LUNG).sum() * 6**3 / 1e6 for volume in (start, inhaled)]
    assert 4 < litres[0] < litres[1] - 0.4 < 7
    assert (squeezed == CHAMBER).sum() < 0.8 * (start == CHAMBER).sum()
    _, y, x = np.mean(np.nonzero(start == HEART_WALL), axis=1)
    assert x > 41, "the heart is on the left"
    assert y < 22, "and in front"
    for volume in start, inhaled:
        organs = np.isin(volume, [LUNG, HEART_WALL, CHAMBER, CORTEX, SPONGY])
        for axis in range(3):
            for step in -1, 1:
                assert (np.roll(volume, step, axis)[organs] >= FAT).all(), "skin covers them"
