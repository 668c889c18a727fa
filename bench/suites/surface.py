"""Meshes of label maps on the host, beside scikit-image's marching cubes."""

from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

from suites.labels import regions


def marching_cubes(bench: Bench, values: Any) -> Any:
    """For each label, in its box, with the margin that closes a mesh at the border."""
    march, boxes = bench.peer("skimage.measure").marching_cubes, bench.peer("scipy.ndimage")
    if values.max() == 1:
        return [march(np.pad(values, 1), 0.5)]
    return [
        march(np.pad(values[box] == label, 1), 0.5)
        for label, box in enumerate(boxes.find_objects(values), start=1)
        if box
    ]


def run(bench: Bench) -> None:
    size = 16 if bench.quick else 256
    z, y, x = (axis * np.float32(2 / size) - 1 for axis in np.ogrid[:size, :size, :size])
    organ = x**2 + y**2 + z**2 + 0.1 * np.sin(9 * x) * np.sin(11 * y) * np.sin(7 * z) < 0.6
    small = (size * 3 // 8,) * 3
    cases = {
        "one organ": organ.astype(np.uint8),
        "one organ as float32": organ.astype(np.float32),
        "100 labels": regions(size) + 1,
        "noise": np.random.default_rng(0).integers(0, 2, small, np.uint8),
        "a chequerboard": (np.indices(small).sum(axis=0) % 2).astype(np.uint8),
    }
    for kind, values in cases.items():
        work = f"surface of {len(values)}^3, {kind}"
        image = voxcl.Image(values, spacing=(0.8, 0.8, 1.5))
        row = Row(work, "ms", 1e3 * bench.time(partial(voxcl.surface, image)), target="10x")
        if bench.peer("skimage"):
            row.peer = "scikit-image"
            row.peer_value = 1e3 * bench.time(partial(marching_cubes, bench, values), repeats=3)
        bench.record(row)
        cones = (mesh.vertices[mesh.triangles] for mesh in voxcl.surface(image).meshes.values())
        volume = sum(np.linalg.det(corners).sum() for corners in cones) / 6
        bench.agree(work, volume / (0.96 * np.count_nonzero(values)), 1, 0.01)
        if kind in ("one organ", "100 labels"):
            smooth = partial(voxcl.surface, image, smooth=True)
            bench.record(Row(f"{work}, smoothed", "ms", 1e3 * bench.time(smooth, repeats=3)))
