"""The public pairs for registration."""

import numpy as np
import voxcl


def read_pair(folder):
    return voxcl.read(folder / "fixed.nii.gz"), voxcl.read(folder / "moving.nii.gz")


def placed(values, affine):
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    grid = voxcl.Grid(values.shape[::-1], spacing, affine[:3, 3], affine[:3, :3] / spacing)
    return voxcl.Image(np.ascontiguousarray(values), like=grid)


class Head:
    """One head in two contrasts, with points whose places in both are known."""

    def __init__(self, data):
        folder = data / "registration/head_rigid"
        self.fixed, self.moving = read_pair(folder)
        self.points = np.loadtxt(folder / "fixed_points.txt")
        self.targets = np.loadtxt(folder / "moving_points.txt")

    def move(self, rotation, shift):
        """Changes the moving image's header."""
        motion = np.block([[rotation, np.reshape(shift, (3, 1))], [np.zeros(3), 1]])
        self.moving = placed(np.asarray(self.moving), motion @ self.moving.grid.affine)
        self.targets = self.targets @ rotation.T + shift

    def error(self, **keywords):
        found = voxcl.register(self.fixed, self.moving, **keywords)
        return np.linalg.norm(found.points(self.points) - self.targets, axis=1).mean()
