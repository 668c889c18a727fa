"""The rate between ordinary host memory and a GPU; bench/transfer.c measures it."""

import subprocess

from harness import Bench, Row


def run(bench: Bench) -> None:
    if not (bench.on_gpu or bench.quick):
        return
    size = 32 if bench.quick else 512
    rates = subprocess.check_output([bench.build / "bench/transfer", str(size)]).split()
    for direction, rate in zip(("upload", "download"), rates, strict=True):
        bench.record(Row(f"{direction} {size}^3 float32", "GB/s", float(rate), target="12 GB/s"))
