"""Each suite of the benchmark runs at tiny sizes, and agrees with its peers."""

import json
import subprocess
import sys

from conftest import BUILD, ROOT


def test_the_benchmark_runs_and_agrees_with_its_peers(tmp_path):
    report = tmp_path / "report.json"
    subprocess.run(
        [sys.executable, ROOT / "bench/run.py", "--quick", "--build", BUILD, "--json", report],
        check=True,
    )
    rows = json.loads(report.read_text())["rows"]
    assert any(row["peer"] for row in rows)
    assert all(row["limit"] > 0 for row in rows if row["unit"] == "s")
