"""What Python adds: the import, each call, and the way from one NumPy array to another."""

import ctypes
import os
import statistics
import subprocess
import sys
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row
from voxcl import _abi

IMPORT = """
import time, numpy
started = time.perf_counter()
import voxcl
print(time.perf_counter() - started)
"""


def import_time(bench: Bench) -> None:
    # An installed package has its bytecode, which the first run here writes.
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bench.folder / "bytecode")}
    _, *times = (
        float(subprocess.check_output([sys.executable, "-c", IMPORT], env=os.environ | caching))
        for _ in range(2 if bench.quick else 12)
    )
    bench.record(
        Row("import voxcl, after NumPy", "ms", 1e3 * statistics.median(times), target="< 50")
    )


def call_overhead(bench: Bench, context: voxcl.Context) -> None:
    """Against the same C call with its arguments ready. Turns alternate, so noise hits both."""
    wrapped = voxcl.Image(np.ones((8, 8, 8), np.float32))
    operation = next(
        entry for entry in _abi.listed(_abi.lib.voxcl_operation_at) if entry[0].name == b"resample"
    )
    options = _abi.voxcl_context_options(ctypes.sizeof(_abi.voxcl_context_options))
    error = ctypes.byref(_abi.voxcl_error())
    silent = _abi.lib.voxcl_context_open(ctypes.byref(options), error)
    resident, theirs = wrapped.to_device(context), wrapped.copy()._store.handle

    def in_c() -> None:
        _abi.lib.voxcl_operation_run(silent, operation, theirs, None, error)

    def in_python() -> None:
        voxcl.resample(resident, spacing=1.0, interp="linear", fill=0.0, context=context)

    added = [
        bench.time(in_python, repeats=50) - bench.time(in_c, repeats=50)
        for _ in range(1 if bench.quick else 21)
    ]
    bench.record(
        Row("a Python call, above the C call", "us", 1e6 * statistics.median(added), target="< 100")
    )


def array_to_array(bench: Bench, context: voxcl.Context) -> None:
    side = 32 if bench.quick else 512
    array = np.random.default_rng(0).random((side,) * 3, np.float32)
    cosine, sine = np.cos(0.2), np.sin(0.2)
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) @ np.array(
        [[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]]
    )
    matrix[:3, 3] = (np.eye(3) - matrix[:3, :3]).sum(axis=1) * (side - 1) / 2

    def ours() -> Any:
        image, turn = voxcl.Image(array), voxcl.Transform(matrix)
        return np.asarray(voxcl.resample(image, transform=turn, interp="linear", context=context))

    row = Row(f"linear resample, {side}^3 float32, NumPy to NumPy", "ms", 1e3 * bench.time(ours))
    ndimage = bench.peer("cupyx.scipy.ndimage") if bench.on_gpu else None
    if ndimage:
        cupy, in_zyx = bench.peer("cupy"), matrix[np.ix_([2, 1, 0, 3], [2, 1, 0, 3])]

        def theirs() -> Any:
            turned = ndimage.affine_transform(cupy.asarray(array), cupy.asarray(in_zyx), order=1)
            return cupy.asnumpy(turned)

        row.peer, row.peer_value, row.target = "CuPy", 1e3 * bench.time(theirs), "1.5x"
        # The two treat the border differently, and CuPy's coordinates are float32.
        inner = (slice(side // 4, -side // 4),) * 3
        bench.agree(row.work, ours()[inner], theirs()[inner], tolerance=1e-3)
        cupy.get_default_memory_pool().free_all_blocks()
    on_device = bench.ceilings.resident(array.size, 8)
    bench.record(row, bench.ceilings.host_to_host(array.nbytes, on_device))


def run(bench: Bench) -> None:
    import_time(bench)
    with voxcl.Context() as context:
        call_overhead(bench, context)
        array_to_array(bench, context)
