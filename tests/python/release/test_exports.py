"""What the libraries export."""

import re
import subprocess

import pytest
from conftest import BUILD, ROOT


@pytest.mark.parametrize(
    ("library", "flag"), [("libvoxcl.so", "--dynamic"), ("libvoxcl.a", "--extern-only")]
)
def test_exactly_the_declared_names_are_exported(library, flag):
    headers = [path for path in (ROOT / "include/voxcl").glob("*.h") if path.name != "gl.h"]
    text = "".join(path.read_text() for path in headers)
    declared = set(re.findall(r"^VOXCL_API[^;(]*?(\w+)\(", text, re.MULTILINE))
    listing = subprocess.check_output(["nm", flag, "--defined-only", BUILD / library], text=True)
    assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == declared
