"""Histograms of a dose of 2.5 mm voxels in a body with nine organs, on a turned CT grid."""

from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

from suites.resample import rotation


def by_scipy(ndimage: Any, dose: Any, labels: Any, matrix: Any) -> list[float]:
    """One sample in each voxel. `matrix` takes the labels' indices to the dose's."""
    found = []
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        voxels = np.argwhere(labels[box] == label) + [side.start for side in box]
        places = voxels[:, ::-1] @ matrix[:3, :3].T + matrix[:3, 3]
        doses = ndimage.map_coordinates(dose, places.T[::-1], order=1)
        np.histogram(doses, 700, (0, 70))
        found.append(np.percentile(doses, [2, 5, 50, 98])[1])
    return found


def run(bench: Bench) -> None:
    side, slices = (64, 24) if bench.quick else (512, 160)
    z, y, x = np.ogrid[-1 : 1 : slices * 1j, -1 : 1 : side * 1j, -1 : 1 : side * 1j]
    labels = np.broadcast_to(x**2 + 2 * y**2 < 0.5, (slices, side, side)).astype(np.uint8)
    for n in range(9):
        centre = 0.4 * np.cos(n), 0.25 * np.sin(n), n / 6 - 0.7
        near = (x - centre[0]) ** 2 + (y - centre[1]) ** 2 < 0.03 - (z - centre[2]) ** 2
        labels[near] = n + 2
    to_world = np.diag([512 / side, 512 / side, 320 / slices, 1])
    to_world[:3, 3] = -256, -256, -160
    to_world[:3] = rotation(1)[:3, :3] @ to_world[:3]
    structures = voxcl.Image(
        labels,
        spacing=np.linalg.norm(to_world[:3, :3], axis=0),
        origin=to_world[:3, 3],
        direction=rotation(1)[:3, :3],
    )
    z, y, x = np.ogrid[-240:240:2.5, -240:240:2.5, -240:240:2.5]
    values = (70 * np.exp(-(x**2 + y**2 + z**2) / 150**2)).astype(np.float32)
    ours = partial(voxcl.dvh, voxcl.Image(values, spacing=2.5, origin=-240), labels=structures)
    row = Row(f"dvh of 10 structures in {side}x{side}x{slices}", "ms", 1e3 * bench.time(ours, 5))
    if ndimage := bench.peer("scipy.ndimage"):
        to_world[:3, 3] += 240
        theirs = partial(by_scipy, ndimage, values, labels, to_world / 2.5)
        row.peer, row.peer_value, row.target = "SciPy", 1e3 * bench.time(theirs, 3), "3x"
        bench.agree(row.work, ours().metrics["D95"], theirs(), 1 if bench.quick else 0.05)
    bench.record(row)
