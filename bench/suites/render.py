"""Projections and volumes of phantoms. The results stay on the device."""

import json
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row

SOLIDS: list[dict[str, Any]] = [
    {"shape": "ellipsoid", "radii": [1, 0.7, 0.8]},
    {"shape": "box", "size": [1.6, 1.2, 1.4]},
    {"shape": "cylinder", "radius": [0.8, 0.6], "length": 2},
    {"shape": "frustum", "radii": [0.9, 0.4], "length": 2},
    {"shape": "pyramid", "size": [2, 1.6, 2]},
]

# Estimates for the limits: the part of the detector that one shape covers, and the operations for
# a ray through a solid, and for a vertex with its two triangles.
COVERED, HIT, VERTEX = 0.018, 50, 100


def scattered(shapes: list[dict[str, Any]]) -> voxcl.Phantom:
    """Shapes of about unit radius, made 10 to 45 mm and strewn over a cube of 200 mm."""
    rng = np.random.default_rng(0)
    for shape in shapes:
        shape["scale"], shape["density"] = rng.uniform(10, 45), rng.uniform(0.2, 2)
        shape["center"], shape["rotate"] = rng.uniform(-100, 100, 3), rng.uniform(0, 360, 3)
    return voxcl.Phantom({"shapes": shapes})


def solids(count: int) -> voxcl.Phantom:
    return scattered([dict(SOLIDS[n % len(SOLIDS)]) for n in range(count)])


def surfaces(count: int, samples: int) -> voxcl.Phantom:
    """Lumpy balls of 12 x 10 control points at 6 times."""
    rng = np.random.default_rng(1)
    turn, tilt = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(0, np.pi, 10))
    ball = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], -1)
    common = {"shape": "surface", "periodic": ["u", "time"], "samples": [samples, samples]}
    lumps = rng.uniform(0.8, 1.3, (count, 6, 10, 12, 1))
    return scattered([{**common, "points": ball * each} for each in lumps])


def seconds(bench: Bench, operation: Any, phantom: voxcl.Phantom, **keywords: Any) -> float:
    def work() -> Any:
        result = operation(phantom, **keywords)
        voxcl.default_context().finish()
        return result

    return bench.time(work, repeats=7, budget=3)


def time_views(
    bench: Bench, what: str, phantom: Any, detector: Any, target: str, operations: float
) -> None:
    views = 64 if bench.on_gpu and not bench.quick else 2
    scan = voxcl.Scan.orbit(views, detector=detector, pixel=480 / min(detector))
    each = 1e3 * seconds(bench, voxcl.render, phantom, scan=scan) / views
    work = f"render {what}, {detector[0]}x{detector[1]}, a view"
    limit = bench.ceilings.resident(1, 4 * detector[0] * detector[1], operations)
    bench.record(Row(work, "ms", each, target=target if bench.on_gpu else ""), limit)


def as_in_rtk(scan: voxcl.Scan) -> Any:
    """Shepp-Logan with densities that add up in the two slivers where `mass` replaces a shape."""
    shapes = {s["name"]: s for s in json.loads(voxcl.Phantom("shepp-logan").to_json())["shapes"]}
    views = np.array(voxcl.render("shepp-logan", scan=scan))
    for name in ("large ventricle", "tumour 1"):
        excess = shapes[name]["density"] - shapes["brain"]["density"]
        whole, mass = {**shapes[name], "density": 1}, {**shapes["mass"], "density": 0}
        views += excess * np.subtract(
            voxcl.render(voxcl.Phantom({"shapes": [whole]}), scan=scan),
            voxcl.render(voxcl.Phantom({"shapes": [whole, mass]}), scan=scan),
        )
    return views


def against_rtk(bench: Bench, size: int, views: int) -> None:
    """RTK's orbit turns the other way, and its rows run upwards."""
    scan = voxcl.Scan.orbit(views, detector=size, pixel=400 / size)
    ours = seconds(bench, voxcl.render, voxcl.Phantom("shepp-logan"), scan=scan)
    row = Row(f"render Shepp-Logan, {views} views of {size}x{size}", "ms", 1e3 * ours)
    itk = None if bench.quick or bench.on_gpu else bench.peer("itk")
    if itk and hasattr(itk, "SheppLoganPhantomFilter"):
        image = itk.Image[itk.F, 3]
        geometry = itk.ThreeDCircularProjectionGeometry.New()
        for view in range(views):
            geometry.AddProjection(1000, 1500, -360 * view / views)

        def work() -> Any:
            blank = itk.ConstantImageSource[image].New()
            blank.SetSize([size, size, views])
            blank.SetSpacing([400 / size, 400 / size, 1])
            blank.SetOrigin([200 / size - 200, 200 / size - 200, 0])
            projector = itk.SheppLoganPhantomFilter[image, image].New()
            projector.SetInput(blank.GetOutput())
            projector.SetGeometry(geometry)
            projector.SetPhantomScale(100)
            projector.SetOriginOffset([0, 0, 0])
            projector.Update()
            return projector.GetOutput()

        row.peer, row.peer_value, row.target = "RTK", 1e3 * bench.time(work, repeats=3), "5x"
        theirs = itk.array_from_image(work())[:, ::-1]
        bench.agree(row.work, as_in_rtk(scan), theirs, 0.02, outliers=1e-3)
    # About a ray in three meets the head, and then four shapes.
    bench.record(row, bench.ceilings.resident(views * size**2, 4, 4 / 3 * HIT))


def run(bench: Bench) -> None:
    shrink = 10 if bench.quick else 1
    moving, still = surfaces(100 // shrink, 100 // shrink), solids(300 // shrink)
    detector = (640 // shrink, 480 // shrink)
    vertices, hits = (100 // shrink) ** 3, 300 // shrink * COVERED * (1024 // shrink) ** 2
    what = f"{100 // shrink} moving spline surfaces"
    time_views(bench, what, moving, detector, "5 ms", vertices * VERTEX)
    time_views(bench, f"{300 // shrink} solids", still, (1024 // shrink,) * 2, "2 ms", hits * HIT)
    against_rtk(bench, 512 // shrink, 16)
    size = (512 if bench.on_gpu else 256) // shrink
    for what, phantom in [("spline surfaces", moving), ("solids", still)]:
        taken = seconds(bench, voxcl.voxelize, phantom, size=size)
        row = Row(f"voxelize those {what}, {size}^3", "ms", 1e3 * taken)
        bench.record(row, bench.ceilings.resident(size**3, 4))
