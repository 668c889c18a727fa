"""Label interpolation of a resident map of 100 labels, turned by 10 degrees about each axis."""

from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row, once

from suites.resample import rotation

LABELS = 100


def regions(size: int) -> Any:
    """Bent boxes, 5 x 5 x 4 of them, that fill the volume."""
    z, y, x = (axis.astype(np.float32) / size for axis in np.ogrid[:size, :size, :size])

    def cell(along: Any, across: Any, count: int) -> Any:
        return (count * along + 0.4 * np.sin(20 * across)).clip(0, count - 1).astype(np.uint8)

    return cell(x, y, 5) + 5 * cell(y, z, 5) + 25 * cell(z, x, 4)


def run(bench: Bench) -> None:
    size = 32 if bench.quick else 512 if bench.on_gpu else 256
    matrix = rotation(size)
    context, transform = voxcl.Context(), voxcl.Transform(matrix)

    def resample(image: voxcl.Image) -> voxcl.Image:
        result = voxcl.resample(image, transform=transform, interp="label", context=context)
        context.finish()
        return result

    # With noise, no sample can skip the vote.
    noise = np.random.default_rng(0).integers(0, LABELS, (size, size, size), np.uint8)
    for kind, values in {"regions": regions(size), "noise": noise}.items():
        work = f"rotate {size}^3 uint8, {LABELS} labels in {kind}"
        image = voxcl.Image(values).to_device(context)
        ours = 1e3 * bench.time(partial(resample, image), repeats=31)
        limit = bench.ceilings.resident(values.size, 2, 12 if kind == "noise" else 0)
        sitk = bench.peer("SimpleITK")
        if bench.on_gpu or not sitk or kind == "noise":
            bench.record(Row(work, "ms", ours, target="2 ms" if bench.on_gpu else ""), limit)
            continue
        source = sitk.GetImageFromArray(values)
        turn = sitk.AffineTransform(matrix[:3, :3].ravel(), matrix[:3, 3])
        theirs, expected = once(partial(sitk.Resample, source, turn, sitk.sitkLabelLinear))
        bench.record(Row(work, "ms", ours, "SimpleITK", theirs, "15x"), limit)
        bench.agree(work, np.asarray(resample(image)), sitk.GetArrayFromImage(expected), 0, 1e-4)
