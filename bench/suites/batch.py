"""Fifty CTs from .nii.gz to .nii.gz at a new spacing: one batch against a command for each."""

import os
import subprocess
import time
from functools import partial

import numpy as np
import voxcl
from ceilings import Limit
from harness import Bench, Row

from .file_to_file import write_ct

STEP = "resample --spacing 1.5"
TIMED_COMMANDS = 15  # they are alike, and independent of one another


def run(bench: Bench) -> None:
    width, slices, count = (32, 10, 4) if bench.quick else (512, 150 if bench.on_gpu else 60, 50)
    folder = bench.folder / "cohort"
    folder.mkdir()
    sources = [folder / f"ct{number}.nii.gz" for number in range(count)]
    write_ct(sources[0], width, slices)
    for source in sources[1:]:
        os.link(sources[0], source)
    (folder / "list.txt").write_text("\n".join(map(str, sources)))

    def seconds(*arguments: object) -> float:
        started = time.perf_counter()
        subprocess.run([bench.command, *map(str, arguments), "--quiet"], check=True)
        return time.perf_counter() - started

    single = folder / "single.nii.gz"
    seconds("run", sources[0], single, STEP)  # fills the program cache
    singles = [seconds("run", source, single, STEP) for source in sources[:TIMED_COMMANDS]]
    batch = seconds("batch", folder / "list.txt", folder / "out", STEP)
    work = f"batch of {count} {width}x{width}x{slices} int16 CTs, .nii.gz to .nii.gz, each"
    results = (np.asarray(voxcl.read(path)) for path in (folder / "out" / sources[-1].name, single))
    bench.agree(work, next(results), next(results), 0)
    peer, mean = f"a command, mean of {len(singles)}", sum(singles) / len(singles)
    # Each core inflates one file at a time.
    inflating = bench.time(partial(voxcl.read, sources[0]), repeats=3)
    limit = Limit(inflating / len(os.sched_getaffinity(0)), "gzip")
    row = Row(work, "ms", 1e3 * batch / count, peer, 1e3 * mean, "3x" * bench.on_gpu)
    bench.record(row, limit)
