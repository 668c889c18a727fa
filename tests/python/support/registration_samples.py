"""Small images in closed form, under any motion."""

import numpy as np
import voxcl
from scipy.spatial.transform import Rotation

CENTRE = np.array([21.0, -34.0, 12.0])
MOTION = voxcl.Transform.euler((5, -4, 7), (2.5, -1.5, 2), CENTRE)

_random = np.random.default_rng(19)
_PLACES = CENTRE + _random.uniform(-22, 22, (90, 3))
_WIDTHS, _HEIGHTS = _random.uniform(2.5, 5, 90), _random.uniform(30, 100, 90)


def centred_grid(size, spacing, degrees):
    direction = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    origin = CENTRE - direction @ (np.multiply(spacing, np.subtract(size, 1)) / 2)
    return voxcl.Grid(size, spacing, origin, direction)


FIXED_GRID = centred_grid((33, 29, 25), (1.9, 2.1, 2.4), (11, -17, 23))
MOVING_GRID = centred_grid((31, 35, 27), (2.2, 1.8, 2.3), (-8, 5, -14))
BEND = voxcl.Transform.bspline(
    _random.uniform(-3, 3, (9, 9, 9, 3)), centred_grid((9, 9, 9), (22, 22, 22), (0, 0, 0))
).chain(MOTION)


def centres(grid):
    indices = np.moveaxis(np.indices(grid.size[::-1])[::-1], 0, -1)
    return indices @ grid.affine[:3, :3].T + grid.affine[:3, 3]


def blobs(grid, motion=None):
    """What lies at x without the motion lies at motion(x) with it."""
    points = centres(grid) if motion is None else motion.inverse().points(centres(grid))
    values = 20 + sum(
        height * np.exp(-((points - place) ** 2).sum(axis=-1) / (2 * width**2))
        for place, width, height in zip(_PLACES, _WIDTHS, _HEIGHTS, strict=True)
    )
    return voxcl.Image(values.astype(np.float32), like=grid)


def distance(transform, truth):
    """The mean, in mm, over the blobs."""
    return np.linalg.norm(transform.points(_PLACES) - truth.points(_PLACES), axis=-1).mean()
