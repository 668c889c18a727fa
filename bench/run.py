"""Times voxcl beside the peers that are installed, and checks that their results agree."""

import argparse
import dataclasses
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Bench, Row

HERE = Path(__file__).resolve().parent
SUITES = sorted(path.stem for path in (HERE / "suites").glob("[!_]*.py"))


def table(rows: list[Row]) -> str:
    lines = ["| work | voxcl | limit | over it | peer | ratio | target |", "|" + "---|" * 7]
    for row in rows:
        peer = "" if row.peer_value is None else f"{row.peer} {row.peer_value:.4g} {row.unit}"
        ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
        limit = "" if row.limit is None else f"{row.limit:.4g} {row.unit}, {row.bound}"
        over = "" if row.over_limit is None else f"{row.over_limit:.2f}"
        cells = row.work, f"{row.voxcl:.4g} {row.unit}", limit, over, peer, ratio, row.target
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--device", help="as for the voxcl command")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--json", type=Path, help="write the JSON here instead of printing it")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check the suites")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}; there are {', '.join(SUITES)}")

    build = args.build.resolve()
    if args.device:
        os.environ["VOXCL_DEVICE"] = args.device
    sys.path.insert(0, str(build / "python"))
    os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[0], os.environ.get("PYTHONPATH", "")])
    devices = json.loads(subprocess.check_output([build / "voxcl", "devices", "--json"]))
    device = next((each for each in devices if each["default"]), None)
    if device is None:
        return 1

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(build, Path(folder), device["name"], device["kind"] == "gpu", args.quick)
        for suite in args.suites or SUITES:
            print(f"running {suite} on {bench.device_name}", file=sys.stderr)
            importlib.import_module(f"suites.{suite}").run(bench)

    print(table(bench.rows))
    rows = [
        {**dataclasses.asdict(row), "ratio": row.ratio, "over_limit": row.over_limit}
        for row in bench.rows
    ]
    report = json.dumps({"device": device, "rows": rows, "disagreements": bench.disagreements})
    if args.json:
        args.json.write_text(report + "\n")
    else:
        print(f"\n{report}")
    for disagreement in bench.disagreements:
        print(f"results disagree: {disagreement}", file=sys.stderr)
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
