"""Linear sampling of float32 noise through a cubic B-spline of 32^3 cells and a rotation, and
through a displacement field. Image and transform are already on the device."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

from suites.resample import rotation

CELLS = 32


def control_points(size: int) -> tuple[voxcl.Grid, Any]:
    """They move by up to 0.3 cells, which never folds."""
    cell, count = size / CELLS, CELLS + 3
    grid = voxcl.Grid(size=(count,) * 3, spacing=(cell,) * 3, origin=(-0.5 - cell,) * 3)
    moves = np.random.default_rng(1).uniform(-0.3 * cell, 0.3 * cell, (count, count, count, 3))
    return grid, moves.astype(np.float32)


def with_pytorch(bench: Bench, values: Any, field: Callable[[], Any]) -> tuple[float, Any] | None:
    """grid_sample alone, on a grid that was made beforehand."""
    torch = bench.peer("torch")
    if not (bench.on_gpu and torch and torch.cuda.is_available()):
        return None
    resident, points = torch.from_numpy(values).cuda()[None, None], torch.tensor(field()).cuda()
    for axis, size in enumerate(values.shape):
        points[..., axis] += torch.arange(size).cuda().reshape(-1, *[1] * axis)
    grid = (points * (2 / (len(values) - 1)) - 1)[None]

    def work() -> Any:
        result = torch.nn.functional.grid_sample(resident, grid, align_corners=True)
        torch.cuda.synchronize()
        return result

    return bench.time(work, repeats=31), work()[0, 0].cpu().numpy()


def with_simpleitk(bench: Bench, values: Any) -> tuple[float, Any] | None:
    """The B-spline and then the rotation. It takes seconds, so it runs once."""
    sitk = bench.peer("SimpleITK")
    if not sitk:
        return None
    grid, moves = control_points(len(values))
    coefficients = [sitk.GetImageFromArray(moves[..., axis].astype(float)) for axis in range(3)]
    for component in coefficients:
        component.SetSpacing(grid.spacing)
        component.SetOrigin(grid.origin)
    matrix = rotation(len(values))
    affine = sitk.AffineTransform(matrix[:3, :3].ravel(), matrix[:3, 3])
    chain = sitk.CompositeTransform([affine, sitk.BSplineTransform(coefficients)])
    image = sitk.GetImageFromArray(values)
    started = time.perf_counter()
    result = sitk.Resample(image, chain, sitk.sitkLinear)
    return time.perf_counter() - started, sitk.GetArrayFromImage(result)


def run(bench: Bench) -> None:
    size = 32 if bench.quick else 512 if bench.on_gpu else 256
    values = np.random.default_rng(0).random((size, size, size), np.float32)
    context = voxcl.Context()
    image = voxcl.Image(values).to_device(context)
    grid, moves = control_points(size)
    spline, turn = voxcl.Transform.bspline(moves, grid), voxcl.Transform(rotation(size))

    def field_of(transform: voxcl.Transform) -> Any:
        return np.asarray(voxcl.displacement(image, transform=transform, context=context))

    def warp(transform: voxcl.Transform) -> voxcl.Image:
        result = voxcl.resample(image, transform=transform, context=context)
        context.finish()
        return result

    # PyTorch has another rule at the input's border, which this part never meets.
    inner = (slice(size // 4, -size // 4),) * 3
    field = voxcl.Transform.field(field_of(spline), image)
    # After a rotation the B-spline's axes no longer line up with the output's.
    # The numbers are the bytes and the operations that a voxel needs.
    for name, transform, target, cost in [
        ("B-spline then affine", spline.chain(turn), "2 ms, 1x", (8, 47)),
        ("affine then B-spline", turn.chain(spline), "2 ms, 1x", (8, 212)),
        ("displacement field", field, "2x", (20, 23)),
        ("affine then displacement field", turn.chain(field), "2x", (20, 65)),
    ]:
        work = f"warp {size}^3 float32, {name}"
        ours = 1e3 * bench.time(partial(warp, transform), repeats=31 if bench.on_gpu else 5)
        limit = bench.ceilings.resident(values.size, *cost)
        result = np.asarray(warp(transform))[inner]
        if peer := with_pytorch(bench, values, partial(field_of, transform)):
            bench.record(Row(work, "ms", ours, "PyTorch", 1e3 * peer[0], target), limit)
            # PyTorch holds coordinates in float32.
            bench.agree(f"{work}, PyTorch", result, peer[1][inner], 1e-3)
        elif name == "B-spline then affine" and (peer := with_simpleitk(bench, values)):
            bench.record(Row(work, "ms", ours, "SimpleITK", 1e3 * peer[0], "30x"), limit)
            bench.agree(f"{work}, SimpleITK", result, peer[1][inner], 1e-4)
        else:
            bench.record(Row(work, "ms", ours), limit)
