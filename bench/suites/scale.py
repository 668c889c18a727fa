"""Resampling from host memory to host memory: in pieces, and at ten times the size."""

from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

from suites.resample import OPERATIONS, rotation


def noise(size: int) -> Any:
    """One random slab, repeated, so that a large volume is quick to make."""
    slab = np.random.default_rng(0).random((8, size, size), np.float32)
    return np.resize(slab, (size, size, size))


def rotate(values: Any, context: voxcl.Context, interp: Any = "linear") -> Any:
    transform = voxcl.Transform(rotation(len(values)))
    image = voxcl.Image(values)
    return np.asarray(voxcl.resample(image, transform=transform, interp=interp, context=context))


def in_pieces(bench: Bench, size: int) -> None:
    values = noise(size)
    whole, eighth = voxcl.Context(), voxcl.Context(memory=2 * values.nbytes // 8)
    for interp in ("linear",) if bench.quick else ("linear", "cubic"):
        work = f"rotate {size}^3, {interp}, host to host, budget 1/8 of input and output"
        uncut, cut = (
            1e3 * bench.time(partial(rotate, values, context, interp), repeats=7, budget=3)
            for context in (whole, eighth)
        )
        on_device = bench.ceilings.resident(values.size, 8, OPERATIONS[interp])
        row = Row(work, "ms", cut, "uncut", uncut, "0.5x" if bench.on_gpu else "")
        bench.record(row, bench.ceilings.host_to_host(values.nbytes, on_device))
        bench.agree(work, rotate(values, eighth, interp), rotate(values, whole, interp), 0)


def growth(bench: Bench, size: int) -> None:
    sizes = size, round(size * 10 ** (1 / 3))
    costs = []
    for values in map(noise, sizes):
        with voxcl.Context() as context:
            seconds = bench.time(partial(rotate, values, context), repeats=7, budget=3)
            costs.append((seconds, context.counters["bytes_peak"]))
    for name, small, large in zip(("time", "device memory"), *costs, strict=True):
        work = f"rotate {sizes[1]}^3 over {sizes[0]}^3, host to host: {name}"
        bench.record(Row(work, "times", large / small, target="12 times"))


def run(bench: Bench) -> None:
    in_pieces(bench, 48 if bench.quick else 512 if bench.on_gpu else 256)
    growth(bench, 16 if bench.quick else 400 if bench.on_gpu else 160)
