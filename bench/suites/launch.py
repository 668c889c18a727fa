"""What a launch of a user's kernel costs over raw OpenCL, and memory over many operations."""

import subprocess

from ceilings import Limit
from harness import Bench, Row


def run(bench: Bench) -> None:
    count = 100 if bench.quick else 10_000
    output = subprocess.check_output([bench.build / "bench" / "launch", str(count), str(count)])
    ours, raw, host, device = map(float, output.split())
    row = Row("cached launch", "us", ours, "raw OpenCL", raw, "at most 10 us more")
    bench.record(row, Limit(raw / 1e6, "driver"))
    for place, grown in (("host", host), ("device", device)):
        work = f"growth of {place} memory over {count:,} operations"
        bench.record(Row(work, "MB", grown / 1e6, target="flat"))
