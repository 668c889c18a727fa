"""A seeded synthetic head, and scans of it under known motion."""

from typing import Any

import numpy as np
import voxcl
from scipy.spatial.transform import Rotation

RADII = (68, 84, 96)  # mm
# Of air, scalp, bone, fluid, grey matter and white matter.
CONTRASTS = {"T1": (0, 800, 80, 180, 520, 760), "T2": (0, 420, 50, 950, 600, 400)}
NOISE = 15


def centred_grid(size: Any, spacing: Any, degrees: Any = (0, 0, 0)) -> voxcl.Grid:
    direction = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    origin = -direction @ (np.multiply(spacing, np.subtract(size, 1)) / 2)
    return voxcl.Grid(size, spacing, origin, direction)


class Head:
    """Scalp and skull around folded tissue, in voxels of `spacing` mm."""

    def __init__(self, spacing: float) -> None:
        self._random = np.random.default_rng(0)
        self._grid = centred_grid([round(2.3 * r / spacing) for r in RADII], spacing)
        z, y, x = np.ix_(*(np.linspace(-1.15, 1.15, n) for n in self._grid.size[::-1]))
        depth = 1 - np.sqrt(x**2 + y**2 + z**2) + 0.015 * self._smooth_noise(12)
        folds = self._smooth_noise(3 * spacing**0.5) + 2 * depth
        brain = 3 + np.digitize(folds, (-0.6, 0.5))
        self._tissue = np.where(depth > 0.14, brain, np.digitize(depth, (0, 0.06, 0.11)))
        points = self._random.uniform(-1, 1, (4000, 3))
        self.points = points[np.linalg.norm(points, axis=1) < 0.85] * RADII  # in the brain

    def _smooth_noise(self, sigma: float) -> Any:
        noise = self._random.standard_normal(self._grid.size[::-1], np.float32)
        smooth = np.asarray(voxcl.gaussian(voxcl.Image(noise, like=self._grid), sigma=sigma))
        return np.clip(smooth / np.median(np.abs(smooth)) * 0.6745, -3, 3)

    def contrast(self, name: str, spacing: float) -> voxcl.Image:
        """With the blur of a scan at that spacing."""
        values = np.array(CONTRASTS[name], np.float32)[self._tissue]
        return voxcl.gaussian(voxcl.Image(values, like=self._grid), sigma=0.5 * spacing)

    def scan(self, contrast: voxcl.Image, grid: voxcl.Grid, to_head: Any = None) -> Any:
        """Noisy values on the grid. `to_head` maps its points to the head's."""
        clean = np.asarray(voxcl.resample(contrast, like=grid, transform=to_head, interp="linear"))
        return np.abs(clean + NOISE * self._random.standard_normal(clean.shape, np.float32))


def known_warp() -> voxcl.Transform:
    """A bend of about 5 mm that varies over 30 mm, and then a turn of 11 degrees and a shift."""
    nodes = np.random.default_rng(1).uniform(-11, 11, (16, 16, 16, 3))
    bend = voxcl.Transform.bspline(nodes, centred_grid((16, 16, 16), 30))
    return bend.chain(voxcl.Transform.euler((6, -5, 8), (4, -3, 5)))
