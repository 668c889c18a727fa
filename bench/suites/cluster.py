"""A rotation and a blur from Zarr to Zarr on two Dask workers, and then of ten times the voxels."""

import re
import time
from pathlib import Path

import numpy as np
import voxcl
from harness import Bench, Row

STEPS = (
    ("resample", {"transform": voxcl.Transform.euler((2, 3, 5))}),
    "gaussian --sigma 1",
)


def peak_megabytes() -> float:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def run(bench: Bench) -> None:
    if not (bench.peer("distributed") and bench.peer("zarr")):
        return
    cluster, arrays = bench.peer("voxcl.dask"), bench.peer("dask.array")
    chunk, sides = (16, [24]) if bench.quick else (128, [320, 690])
    source, target = bench.folder / "in.zarr", bench.folder / "out.zarr"
    # A worker that compiled the programs would hold the compiler's memory too.
    voxcl.run(voxcl.Image(np.zeros((chunk,) * 3, np.int16)), *STEPS)
    with cluster.cluster(workers=1 if bench.quick else 2) as client:
        for side in sides:
            noise = arrays.random.default_rng(0).integers(
                0, 64, (side,) * 3, np.int16, chunks=chunk
            )
            cluster.write_zarr(cluster.Volume(noise), source, overwrite=True)
            started = time.perf_counter()
            result = cluster.run(cluster.read_zarr(source), *STEPS, chunks=chunk)
            cluster.write_zarr(result, target, overwrite=True)
            work = f"Dask, {side}^3 int16 in blocks of {chunk}^3"
            row = Row(f"{work}, Zarr to Zarr", "s", time.perf_counter() - started)
            bench.record(row, bench.ceilings.resident(side**3, 4, 14 + 27))
            peak = max(client.run(peak_megabytes).values())
            bench.record(Row(f"{work}, a worker's peak memory", "MB", peak))
            if side == sides[0]:
                whole, ours = (bench.peer("zarr").open_array(str(p))[:] for p in (source, target))
                bench.agree(work, ours, np.asarray(voxcl.run(voxcl.Image(whole), *STEPS)), 0)
