"""Forward projection and radiographs: of a resident volume on a GPU, as a process on a CPU."""

import math
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import voxcl
from ceilings import Limit
from harness import Bench, Row

STEP = 2  # mm along each ray, as nanoDRR was measured
# Views, pixels a side, their size, and nanoDRR 0.1.6's milliseconds on an H100.
RADIOGRAPHS = [(1, 1024, 0.4, 0.88), (64, 200, 2.0, 24.4)]
ASTRA_ON_H100 = 177


def centred_noise(size: tuple[int, ...], spacing: tuple[float, ...], shrink: int) -> voxcl.Image:
    counts, pitch = np.array(size) // shrink, np.array(spacing) * shrink
    values = np.random.default_rng(0).random(tuple(counts[::-1]), np.float32)
    # Projectors differ in where a volume ends, so its faces are empty.
    values = np.pad(values[1:-1, 1:-1, 1:-1], 1)
    return voxcl.Image(values, spacing=pitch, origin=-(counts - 1) / 2 * pitch)


def project(context: voxcl.Context, volume: voxcl.Image, **options: Any) -> voxcl.Image:
    result = voxcl.project(volume, context=context, **options)
    context.finish()
    return result


def step_for(scan: voxcl.Scan, side: int) -> float:
    """The planes' distance at which no ray has its samples more than STEP apart."""
    views = scan.views
    across = np.linspace(-side / 2, side / 2, 101)[:, None, None]
    rays = views["center"] - views["source"] + across * views["u"] + side / 2 * views["v"]
    return float(STEP * np.min(np.abs(rays).max(axis=-1) / np.linalg.norm(rays, axis=-1)))


def with_astra(bench: Bench, volume: voxcl.Image, scan: voxcl.Scan) -> tuple[float, Any] | None:
    """Seconds and projections, for a centred volume of 1 mm voxels."""
    astra, torch = bench.peer("astra"), bench.peer("torch")
    if not (astra and torch and torch.cuda.is_available()):
        return None
    side = volume.shape[0]
    vectors = np.hstack([scan.views[name] for name in ("source", "center", "u", "v")])
    geometry = astra.create_proj_geom("cone_vec", side, side, vectors)
    projector = astra.create_projector("cuda3d", geometry, astra.create_vol_geom(side, side, side))
    resident = torch.from_numpy(np.array(volume)).cuda()
    result = torch.empty((side, len(scan), side), device="cuda")

    def work() -> None:
        astra.projector3d.direct_FP(projector, resident, out=result)
        torch.cuda.synchronize()

    return bench.time(work, repeats=5), result.permute(1, 0, 2).cpu().numpy()


def forward_projection(bench: Bench, context: voxcl.Context) -> None:
    shrink = 16 if bench.quick else 1 if bench.on_gpu else 4
    side = 512 // shrink
    volume = centred_noise((512, 512, 512), (1, 1, 1), shrink).to_device(context)
    scan = voxcl.Scan.orbit(side, sad=1000, sdd=1500, detector=side, pixel=1.5 * shrink)
    work, fast = f"project {side}^3 to {side} views", partial(project, context, volume, scan=scan)
    row = Row(work, "ms", 1e3 * bench.time(fast, repeats=5))
    # Joseph's method: at most one sample of four taps for each view and voxel.
    limit = bench.ceilings.resident(side**3, 8, 4 * side)
    bench.record(row, limit)
    if shrink > 1:
        return
    row.target, row.peer, row.peer_value = "118 ms", "ASTRA (stated, H100)", ASTRA_ON_H100
    ours = np.asarray(fast())[::16]
    if astra := with_astra(bench, volume, scan):
        row.peer, row.peer_value = "ASTRA", 1e3 * astra[0]
        bench.agree(f"{work}, ASTRA", ours, astra[1][::16], 0.01 * ours.max(), 0.01)
    exact = partial(fast, precision="exact")
    bench.record(Row(f"{work}, exact", "ms", 1e3 * bench.time(exact, repeats=3)), limit)
    difference = np.abs(ours - np.asarray(exact())[::16]).max() / ours.max()
    bench.record(Row(f"{work}, fast against exact", "ppm of the peak", 1e6 * float(difference)))


def with_plastimatch(bench: Bench, path: Path, views: int, side: int, pixel: float) -> float:
    command = ["plastimatch", "drr", "-I", path, "-O", bench.folder / "drr", "-t", "raw"]
    command += ["-P", "none", "--sad", "850", "--sid", "1020", "-o", "0 0 0", "-y", "180"]
    command += ["-r", f"{side} {side}", "-z", f"{side * pixel} {side * pixel}"]
    command += ["-a", str(views), "-N", str(360 / views)]
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def with_rtk(itk: Any, path: Path, output: Path, scan: voxcl.Scan, like: voxcl.Image) -> float:
    """From file to file, but without the start of a process: Python takes long to load RTK."""
    views, kind = scan.views, itk.Image[itk.F, 3]
    # RTK's rays end at the detector, which cuts this volume: take one twice as far and as large.
    spacing, origin = ([2 * length for length in each] for each in (like.spacing, like.origin))
    geometry = itk.RTK.ThreeDCircularProjectionGeometry.New()
    for source, center, u, v in zip(
        *(views[n] for n in ("source", "center", "u", "v")), strict=True
    ):
        far = 2 * center - source
        axes = [itk.Vector[itk.D, 3]((axis / math.hypot(*axis)).tolist()) for axis in (u, v)]
        geometry.AddProjection(*(itk.Point[itk.D, 3](p.tolist()) for p in (source, far)), *axes)
    blank = itk.RTK.ConstantImageSource[kind].New(
        Size=list(like.grid.size), Spacing=spacing, Origin=origin
    )
    reader = itk.ImageFileReader[kind].New(FileName=str(path))
    joseph = itk.RTK.JosephForwardProjectionImageFilter[kind, kind].New(Geometry=geometry)
    joseph.SetInput(0, blank.GetOutput())
    joseph.SetInput(1, reader.GetOutput())
    writer = itk.ImageFileWriter[kind].New(FileName=str(output), Input=joseph.GetOutput())
    started = time.perf_counter()
    writer.Update()
    return time.perf_counter() - started


def sampling(bench: Bench, volume: voxcl.Image, scan: voxcl.Scan, side: int) -> Limit:
    """A GPU samples every STEP, and so need not read each plane."""
    planes = volume.shape[-1] * (volume.spacing[0] / STEP if bench.on_gpu else 1)
    slice_bytes = 4 * volume.shape[0] * volume.shape[1]
    return bench.ceilings.resident(planes, slice_bytes, 4 * len(scan) * side**2)


def as_process(bench: Bench, work: str, path: Path, scan: voxcl.Scan, side: int) -> None:
    """With a sample in every plane of voxels, since the peers visit each voxel too."""
    scan_file, output = bench.folder / "scan.json", bench.folder / "views.mha"
    scan.write(scan_file)
    seconds = bench.process([bench.command, "project", path, output, "--scan", scan_file]).seconds
    ours, peers = voxcl.read(output), {}
    if not bench.quick and shutil.which("plastimatch"):
        peers["plastimatch"] = with_plastimatch(bench, path, len(scan), side, ours.spacing[0])
    itk = None if bench.quick else bench.peer("itk")
    if itk and hasattr(itk, "RTK"):
        theirs = bench.folder / "rtk.mha"
        peers["RTK (without start-up)"] = with_rtk(itk, path, theirs, scan, ours)
        bench.agree(f"{work}, RTK", ours, voxcl.read(theirs), 0.01 * np.max(ours), 0.005)
    rows = [Row(work, "s", seconds, name, value, "3x") for name, value in peers.items()]
    limit = sampling(bench, voxcl.read(path), scan, side)
    for row in rows or [Row(work, "s", seconds)]:
        bench.record(row, limit)


def radiographs(bench: Bench, context: voxcl.Context) -> None:
    shrink = 8 if bench.quick else 1
    volume = centred_noise((512, 512, 256), (0.7, 0.7, 1.25), shrink)
    path = bench.folder / "volume.mha"
    if bench.on_gpu:
        volume = volume.to_device(context)
    else:
        voxcl.write(volume, path, compress=False)
    for views, pixels, pixel, nanodrr in RADIOGRAPHS:
        side = pixels // shrink
        scan = voxcl.Scan.orbit(views, sad=850, sdd=1020, detector=side, pixel=pixel * shrink)
        work = f"radiographs, {views} of {side}^2"
        if not bench.on_gpu:
            as_process(bench, f"{work}, whole process", path, scan, side)
            continue
        call = partial(project, context, volume, scan=scan, step=step_for(scan, side))
        ours = 1e3 * bench.time(call, repeats=31)
        stated = () if bench.quick else ("nanoDRR (stated, H100)", nanodrr, "1.5x")
        bench.record(Row(work, "ms", ours, *stated), sampling(bench, volume, scan, side))


def run(bench: Bench) -> None:
    context = voxcl.Context()
    forward_projection(bench, context)
    radiographs(bench, context)
