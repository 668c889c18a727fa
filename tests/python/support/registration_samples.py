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


def blob_values(points):
    values = 20 + sum(
        height * np.exp(-((points - place) ** 2).sum(axis=-1) / (2 * width**2))
        for place, width, height in zip(_PLACES, _WIDTHS, _HEIGHTS, strict=True)
    )
    return values.astype(np.float32)


def blobs(grid, motion=None):
    """What lies at x without the motion lies at motion(x) with it."""
    points = centres(grid) if motion is None else motion.inverse().points(centres(grid))
    return voxcl.Image(blob_values(points), like=grid)


HEAD_GRID = centred_grid((61, 67, 41), (2.7, 2.9, 3.3), (9, -12, 17))
_RADII = np.array([62, 74, 70])  # Its crown and its base leave the grid.
_WAVES = Rotation.random(40, _random).apply([1, 0, 0]) * _random.uniform(0.15, 0.5, (40, 1))
_PHASES = _random.uniform(0, 2 * np.pi, 40)


def head(grid, motion=None, seed=0):
    """An ellipsoid with a texture of 13 to 42 mm, and noise. It moves as the blobs do."""
    points = centres(grid) if motion is None else motion.inverse().points(centres(grid))
    points = (points - CENTRE).astype(np.float32)
    texture = np.sin(points @ _WAVES.T.astype(np.float32) + _PHASES.astype(np.float32)).sum(axis=-1)
    inside = 0.5 - 0.5 * np.tanh(20 * (np.linalg.norm(points / _RADII, axis=-1) - 1))
    noise = np.random.default_rng(seed).normal(0, 6, inside.shape)
    return voxcl.Image(np.abs(inside * (600 + 25 * texture) + noise).astype(np.float32), like=grid)


def worst_in_head(transform, truth):
    """In mm. The error of a matrix is greatest on the surface."""
    surface = CENTRE + _RADII * _WAVES / np.linalg.norm(_WAVES, axis=1, keepdims=True)
    return np.linalg.norm(transform.points(surface) - truth.points(surface), axis=-1).max()


def distance(transform, truth):
    """The mean, in mm, over the blobs."""
    return np.linalg.norm(transform.points(_PLACES) - truth.points(_PLACES), axis=-1).mean()
