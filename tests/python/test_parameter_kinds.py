"""Whole numbers and switches reach an operation from Python and from the command."""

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
