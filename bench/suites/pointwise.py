"""Pointwise operations and statistics of resident images, against the speed of a plain copy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

TARGET = "0.8x"


def run(bench: Bench) -> None:
    size = 32 if bench.quick else 512 if bench.on_gpu else 256
    context = voxcl.Context()
    values = np.random.default_rng(0).random((size, size, size), np.float32)
    image, other = (voxcl.Image(each).to_device(context) for each in (values, values[::-1]))

    def seconds(work: Callable[[], object], calls: int = 1) -> float:
        """Of one call. Several in a row hide the wait for the device, as a pipeline does."""

        def finished() -> None:
            for _ in range(calls):
                work()
            context.finish()

        return bench.time(finished, repeats=21) / calls

    calls = 10 if bench.on_gpu else 1
    copying = 2e-9 * values.nbytes / seconds(partial(voxcl.copy_region, other, 0, image), calls)
    target = TARGET if bench.on_gpu else ""
    limit = 1e-9 * bench.ceilings.bytes_a_second, "memory"
    # The name, the keywords, and the bytes that each voxel moves.
    cases: list[tuple[str, dict[str, Any], int]] = [
        ("threshold", {"lower": 0.5}, 8),
        ("clamp", {"lower": 0.2, "upper": 0.8}, 8),
        ("window", {"level": 0.5, "width": 0.4}, 8),
        ("multiply", {"value": 3}, 8),
        ("rescale", {}, 12),
        ("add", {"other": other}, 12),
        ("divide", {"other": other}, 12),
        ("mask", {"mask": other}, 12),
        ("cast", {"type": "int16", "rounding": "truncate"}, 6),
    ]
    for name, keywords, moved in cases:
        taken = seconds(partial(getattr(voxcl, name), image, context=context, **keywords), calls)
        rate = 1e-9 * moved * values.size / taken
        bench.record(
            Row(f"{name} {size}^3 float32", "GB/s", rate, "a copy", copying, target, *limit)
        )

    stats = partial(voxcl.stats, image, context=context)
    work = f"minimum, maximum and mean of {size}^3 float32"
    rate = 1e-9 * values.nbytes / bench.time(partial(stats, deviation=False), repeats=41)
    bench.record(Row(work, "GB/s", rate, "a copy", copying, target, *limit))
    bench.agree(work, stats(deviation=False).mean, values.mean(dtype=float), 1e-9)

    blocks = np.random.default_rng(1).integers(0, 100, (8, 8, 8), np.uint8)
    labels = voxcl.Image(blocks.repeat(size // 8, 0).repeat(size // 8, 1).repeat(size // 8, 2))
    extras: dict[str, dict[str, Any]] = {
        "deviation": {},
        "quartiles": {"percentiles": (25, 50, 75)},
        "256 bins": {"bins": 256},
        "100 labels": {"labels": labels.to_device(context)},
    }
    for name, keywords in extras.items():
        taken = bench.time(partial(stats, **keywords), repeats=5)
        row = Row(f"statistics of {size}^3 float32 with {name}", "ms", 1e3 * taken)
        bench.record(row, bench.ceilings.resident(values.size, 4 + ("labels" in keywords)))
