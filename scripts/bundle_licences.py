"""Copies a repaired wheel, adding the Debian copyright file of each library that it now holds."""

import json
import shutil
import sys
from pathlib import Path

from auditwheel.wheeltools import InWheel

repaired, folder = (Path(argument).resolve() for argument in sys.argv[1:])
with InWheel(repaired, folder / repaired.name) as root:
    (info,) = root.glob("*.dist-info")
    (info / "licenses").mkdir(exist_ok=True)
    for part in json.loads((info / "sboms/auditwheel.cdx.json").read_text())["components"]:
        if part["purl"].startswith("pkg:deb/"):
            name = part["name"]
            shutil.copy(f"/usr/share/doc/{name}/copyright", info / "licenses" / f"{name}.txt")
print(folder / repaired.name)
