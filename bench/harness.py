"""What a suite uses to time work, check results and report rows."""

import importlib
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass
class Row:
    work: str
    unit: str
    voxcl: float
    peer: str = ""
    peer_value: float | None = None
    target: str = ""

    @property
    def ratio(self) -> float | None:
        """Above 1 where voxcl is better."""
        if self.peer_value is None or not self.voxcl:
            return None
        is_rate = self.unit.endswith("/s")
        return self.voxcl / self.peer_value if is_rate else self.peer_value / self.voxcl


@dataclass
class Process:
    seconds: float
    peak_megabytes: float


@dataclass
class Bench:
    """One run. VOXCL_DEVICE is set, so contexts and child processes open the chosen device."""

    build: Path
    folder: Path  # for temporary files
    device_name: str
    on_gpu: bool
    quick: bool  # tiny sizes, to check that the suites work
    rows: list[Row] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    @property
    def command(self) -> Path:
        return self.build / "voxcl"

    def peer(self, name: str) -> Any:
        """The module, or None where it is not installed."""
        try:
            return importlib.import_module(name)
        except ImportError:
            return None

    def time(self, work: Callable[[], object], repeats: int = 15, budget: float = 10) -> float:
        """Median seconds after a warm-up; `work` waits for its device. Slow work gets 3 runs."""
        work()
        times: list[float] = []
        while len(times) < (1 if self.quick else repeats) and (
            len(times) < 3 or sum(times) < budget
        ):
            started = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - started)
            del result
        return statistics.median(times)

    def process(self, args: Sequence[object], repeats: int = 3) -> Process:
        """Median wall time and peak memory of a whole process, after a run that warms caches."""
        report = self.folder / "peak.txt"
        # A child's own peak would start from ours, which it inherits; GNU time's child does not.
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(report), *map(str, args)]
        seconds = self.time(lambda: subprocess.run(timed, check=True), repeats)
        return Process(seconds, int(report.read_text()) * 1024 / 1e6)

    def agree(
        self, work: str, ours: Any, theirs: Any, tolerance: float, outliers: float = 0
    ) -> None:
        """Fails the run if more than the fraction `outliers` differs by over `tolerance`."""
        differing = float(np.mean(~(np.abs(np.subtract(ours, theirs, dtype=float)) <= tolerance)))
        if differing > outliers:
            self.disagreements.append(f"{work}: {differing:.2g} of values differ by > {tolerance}")

    def record(self, row: Row) -> None:
        self.rows.append(row)
