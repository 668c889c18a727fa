"""The main job as a whole process: a noisy CT from .nii.gz to .nii.gz at a new spacing."""

import gzip
import sys
from pathlib import Path

import numpy as np
import voxcl
from harness import Bench, Row

SIMPLEITK_JOB = """
import sys, SimpleITK as sitk
grid = sitk.ImageFileReader()
grid.SetFileName(sys.argv[2])
grid.ReadImageInformation()
result = sitk.Resample(
    sitk.ReadImage(sys.argv[1]), grid.GetSize(), sitk.Transform(), getattr(sitk, sys.argv[4]),
    grid.GetOrigin(), grid.GetSpacing(), grid.GetDirection())
sitk.WriteImage(result, sys.argv[3])
"""
SPACING = (0.7, 0.7, 1.25)
NEW_SPACING = "0.85"  # about as many voxels as before


def write_ct(path: Path, width: int, slices: int) -> None:
    """Soft tissue in air, with noise of 20 HU."""
    y, x = np.mgrid[-1 : 1 : width * 1j, -1 : 1 : width * 1j]
    body = np.where((x / 0.85) ** 2 + (y / 0.6) ** 2 < 1, 40, -1000).astype(np.float32)
    noise = 20 * np.random.default_rng(0).standard_normal((slices, width, width), np.float32)
    image = voxcl.Image((body + noise).astype(np.int16), spacing=SPACING, origin=(-180, -180, -900))
    voxcl.write(image, path)
    if path.suffix == ".gz":  # as other programs write it, which inflates on one core only
        path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), 1))


def run(bench: Bench) -> None:
    width, slices = (32, 20) if bench.quick else (512, 300)
    source, ours, theirs = (bench.folder / f"{name}.nii.gz" for name in ("ct", "ours", "theirs"))
    write_ct(source, width, slices)
    limit = bench.ceilings.files(source, ours)
    for interp, method in {"linear": "sitkLinear", "cubic": "sitkBSpline"}.items():
        flags = ["--spacing", NEW_SPACING, "--interp", interp]
        cost = bench.process([bench.command, "resample", source, ours, *flags], repeats=5)
        work = f"{width}x{width}x{slices} int16 CT, .nii.gz to .nii.gz, {interp}"
        time = Row(work, "s", cost.seconds)
        memory = Row(f"{work}, peak memory", "MB", cost.peak_megabytes)
        if bench.peer("SimpleITK"):
            peer = bench.process(
                [sys.executable, "-c", SIMPLEITK_JOB, source, ours, theirs, method]
            )
            time.peer = memory.peer = "SimpleITK"
            time.peer_value, memory.peer_value = peer.seconds, peer.peak_megabytes
            if not bench.on_gpu:
                time.target, memory.target = "6x", "1x"
            # SimpleITK truncates, and takes the grid from a header that holds float32.
            results = (np.asarray(voxcl.read(path)) for path in (ours, theirs))
            bench.agree(work, next(results), next(results), 1)
        bench.record(time, limit)
        bench.record(memory)
