"""Seeded grids, both shapes of kernel, and interpolation by SciPy."""

import os
from unittest import mock

import numpy as np
import pytest
import voxcl
from scipy import ndimage
from scipy.spatial.transform import Rotation

ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
both_shapes = pytest.mark.parametrize("disabled", ["", "cpu-kernels,zero-copy"], ids=["own", "gpu"])


def context_without(disabled, **options):
    with mock.patch.dict(os.environ, VOXCL_DISABLE=disabled):
        context = voxcl.Context(**options)
        context.finish()
    return context


def random_grid(rng, size):
    """Oblique and anisotropic. A 2D one turns in its plane."""
    angles = rng.uniform(-25, 25, 3) * (1 if len(size) == 3 else np.array([0, 0, 1]))
    direction = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    return voxcl.Grid(size, rng.uniform(0.6, 2.5, 3), rng.uniform(-50, 50, 3), direction)


def grid_over(rng, grid, turned):
    """Another spacing, and a little wider. Unless it is turned, only its axes' senses differ."""
    rank = 3 if grid.size[2] > 1 else 2
    steps, size = np.ones(3), np.ones(3, int)
    steps[:rank] = rng.uniform(0.35, 1.6, rank) * rng.choice([-1, 1], rank)
    size[:rank] = np.ceil((np.array(grid.size) + 3) / abs(steps))[:rank]
    to_old = np.eye(4)
    to_old[:3, :3] = np.diag(steps)
    if turned:
        to_old[:3, :3] = random_grid(rng, size[:rank]).direction @ to_old[:3, :3]
    to_old[:3, 3] = (np.array(grid.size) - 1) / 2 - to_old[:3, :3] @ (size - 1) / 2
    to_old[:rank, 3] += rng.uniform(-0.3, 0.3, rank)
    return voxcl.Grid(size[:rank], affine=grid.affine @ to_old)


def source_indices(source, grid, transform=None):
    """Of each voxel of `grid`, as an array (3, z, y, x) that begins with z's."""
    indices = np.indices(grid.size[::-1])[::-1].reshape(3, -1).T
    points = indices @ grid.affine[:3, :3].T + grid.affine[:3, 3]
    points = transform.points(points) if transform else points
    back = np.linalg.inv(source.affine)
    return (points @ back[:3, :3].T + back[:3, 3]).T[::-1].reshape(3, *grid.size[::-1])


def is_inside(at, shape):
    return np.all([(i >= -0.5) & (i < n - 0.5) for i, n in zip(at, shape, strict=True)], 0)


def is_halfway(at):
    """Where rounding decides which voxel is nearest, or whether the point is inside."""
    return (abs(at % 1 - 0.5) < 1e-4).any(0)


def weights(indices, length, order, edge):
    """Of each voxel along one axis, for each index: SciPy's answer to an impulse there."""
    mode = "nearest" if edge or order < 2 else "mirror"
    indices = indices.clip(-1, length).reshape(1, -1)
    impulses = np.eye(length)
    return np.array([ndimage.map_coordinates(i, indices, order=order, mode=mode) for i in impulses])


def interpolated(values, at, interp, edge=False):
    """`values` ends with (z, y, x). `interp` is a name, or one for each of x, y and z."""
    names = [interp] * 3 if isinstance(interp, str) else [*interp, "nearest"][:3]
    z, y, x = (
        weights(indices, length, ORDERS[name], edge)
        for indices, length, name in zip(at, values.shape[-3:], names[::-1], strict=True)
    )
    rows = np.einsum("...zyp,yp->...zp", values.astype(float) @ x, y)
    return np.einsum("...zp,zp->...p", rows, z).reshape(*values.shape[:-3], *at.shape[1:])
