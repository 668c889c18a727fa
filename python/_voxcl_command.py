"""Starts a wheel's `voxcl` command. It is outside the package, so that it imports no NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "voxcl", "voxcl"), sys.argv)
