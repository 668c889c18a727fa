"""Copies a repaired wheel, adding expat, and the Debian copyright file of each library in it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from auditwheel.wheeltools import InWheel

EXPAT, OWN_EXPAT = "libexpat.so.1", "libexpat-00000000.so.1"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed(*libraries: str) -> dict[str, str]:
    """A path for each package that holds one of these. It fails if one is in no package."""
    lines = output_of("dpkg-query", "--search", *(f"*/{name}" for name in libraries)).splitlines()
    return {line.split(":")[0]: line.split(": ")[1] for line in lines}


def add_expat(root: Path) -> None:
    """auditwheel counts on the system's, which slim containers lack."""
    own = root / "voxcl.libs" / OWN_EXPAT
    shutil.copy(installed(EXPAT)["libexpat1"], own)
    output_of("patchelf", "--set-soname", OWN_EXPAT, own)
    for binary in *own.parent.iterdir(), root / "voxcl/libvoxcl.so", *root.glob("voxcl/voxcl*"):
        if EXPAT in output_of("patchelf", "--print-needed", binary).split():
            output_of("patchelf", "--replace-needed", EXPAT, OWN_EXPAT, binary)


def add_licences(root: Path) -> None:
    (info,) = root.glob("*.dist-info")
    licences = info / "licenses"
    licences.mkdir(exist_ok=True)
    names = {re.sub(r"-[0-9a-f]{8}\.so", ".so", path.name) for path in root.glob("voxcl.libs/*")}
    for package in installed(*names - {"libjbig.so.0"}):  # That one is scripts/no_jbig.c.
        shutil.copy(f"/usr/share/doc/{package}/copyright", licences / f"{package}.txt")
    # The copyright files only point to the texts of the usual licences.
    shutil.copytree("/usr/share/common-licenses", licences / "common-licenses")


repaired, folder = (Path(argument).resolve() for argument in sys.argv[1:])
with InWheel(repaired, folder / repaired.name) as unpacked:
    add_expat(unpacked)
    add_licences(unpacked)
print(folder / repaired.name)
