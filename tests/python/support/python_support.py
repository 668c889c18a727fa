"""What the tests of the Python package share."""

import os
import subprocess
import sys
import textwrap

import numpy as np
from conftest import BUILD
from scipy.spatial.transform import Rotation

OBLIQUE = {
    "spacing": (0.7, 1.1, 2.3),
    "origin": (-4.0, 7.5, 12.0),
    "direction": Rotation.from_euler("xyz", (11, -17, 23), degrees=True).as_matrix(),
}


def noise(*shape, dtype=np.float32, seed=4):
    return (100 * np.random.default_rng(seed).random(shape)).astype(dtype)


def python(source, **env):
    """Runs a script that has imported numpy and voxcl, and returns what it prints."""
    result = subprocess.run(
        [sys.executable, "-c", "import numpy as np, voxcl\n" + textwrap.dedent(source)],
        env={**os.environ, "PYTHONPATH": str(BUILD / "python"), **env},
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
