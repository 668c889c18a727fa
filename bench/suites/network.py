"""Before and after a network, on resident images.

The scores are noise, 25 classes of 256x256x165 on a GPU and half that size on a CPU, and the labels
have twice their size. The CT is noise of 512x512, in 304 slices on a GPU, and in 40 on a CPU.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import voxcl
from harness import Bench, Row, once

CLASSES = 25


def milliseconds(bench: Bench, context: voxcl.Context, work: Callable[..., object]) -> float:
    def finish() -> None:
        work(context=context)
        context.finish()

    return 1e3 * bench.time(finish)


def peer_argmax(bench: Bench, scores: Any, shape: tuple[int, ...]) -> tuple[str, float | None, Any]:
    if bench.on_gpu and (torch := bench.peer("torch")):
        held = torch.from_numpy(scores).cuda()[None]

        def work() -> Any:
            labels = torch.nn.functional.interpolate(held, shape, mode="trilinear")[0].argmax(0)
            torch.cuda.synchronize()
            return labels

        found = "PyTorch", 1e3 * bench.time(work), work().cpu().numpy()
        torch.cuda.empty_cache()
        return found
    if not bench.on_gpu and (skimage := bench.peer("skimage.transform")):
        resize = partial(skimage.resize, output_shape=shape, order=1, mode="edge")
        return "scikit-image", *once(lambda: np.argmax([resize(each) for each in scores], 0))
    return "", None, None


def run_argmax(bench: Bench, context: voxcl.Context) -> None:
    shape = (6, 10, 12) if bench.quick else (165, 256, 256) if bench.on_gpu else (82, 128, 128)
    scores = np.random.default_rng(0).random((CLASSES, *shape), np.float32)
    doubled = partial(voxcl.argmax, voxcl.Image(scores).to_device(context), spacing=0.5)
    halves = voxcl.Image(scores.astype(np.float16).view(np.uint16)).to_device(context)
    turn = voxcl.Transform.euler((10, 10, 10), (0, 0, 0), np.divide(shape[::-1], 2))
    work = f"argmax of {CLASSES} classes of {'x'.join(map(str, shape[::-1]))}, doubled"

    peer, theirs, expected = peer_argmax(bench, scores, tuple(2 * n for n in shape))
    ours, target = milliseconds(bench, context, doubled), "4 ms" if bench.on_gpu else "20x"
    # A separable blend, and a comparison.
    limit = bench.ceilings.resident(8 * scores.size, 4 / 8 + 1 / CLASSES, 2.75)
    bench.record(Row(work, "ms", ours, peer, theirs, target), limit)
    if peer:
        bench.agree(work, np.asarray(doubled(context=context)), expected, 0, 1e-4)
    variants = {
        "float16": partial(voxcl.argmax, halves, spacing=0.5, float16=True),
        "nearest along z": partial(doubled, interp=("linear", "linear", "nearest")),
        "turned": partial(doubled, transform=turn),
        "cubic": partial(doubled, interp="cubic"),
    }
    for name, variant in variants.items():
        bench.record(Row(f"{work}, {name}", "ms", milliseconds(bench, context, variant)))
    with voxcl.Context(memory=max(scores.nbytes * 3 // 4, 1 << 16)) as small:
        streamed = partial(voxcl.argmax, voxcl.Image(scores), spacing=0.5)
        bench.record(Row(f"{work}, streamed", "ms", milliseconds(bench, small, streamed)))


def run_resampling(bench: Bench, context: voxcl.Context, ct: Any) -> None:
    """As nnU-Net brings a scan to its network's spacing."""
    shape = tuple(n * 5 // 4 for n in ct.shape)
    image = voxcl.Image(ct).to_device(context)
    options: dict[str, Any] = {"size": shape[::-1], "border": "edge", "no_overshoot": True}
    skimage: Any = None if bench.on_gpu else bench.peer("skimage.transform")

    def resize(values: Any) -> Any:
        return skimage.resize(values, shape[-values.ndim :], 3, "edge", anti_aliasing=False)

    nearest = ((np.arange(shape[0]) + 0.5) * len(ct) / shape[0]).astype(int)
    peers = {
        "cubic": lambda: resize(ct),
        "cubic,cubic,nearest": lambda: np.array([resize(each) for each in ct])[nearest],
    }
    for interp, peer in peers.items():
        work = f"resample the CT by 1.25, {interp}, edge, no overshoot"
        ours = partial(voxcl.resample, image, interp=interp, **options)
        row = Row(work, "ms", milliseconds(bench, context, ours))
        if skimage:
            row.peer, row.target, (row.peer_value, expected) = "scikit-image", "3x", once(peer)
            bench.agree(work, np.asarray(ours(context=context)), expected, 0.01)
        bench.record(row, bench.ceilings.resident(ct.size, 4 * (2 + 1.25**3)))


def run_crop_and_normalise(bench: Bench, context: voxcl.Context, ct: Any) -> None:
    z, y, x = (2 * (axis + 0.5) / axis.size - 1 for axis in np.ogrid[tuple(map(slice, ct.shape))])
    ball = np.uint8(x**2 + y**2 + z**2 < 0.8)
    image, mask = (voxcl.Image(each).to_device(context) for each in (ct, ball))
    # CuPy has NumPy's interface.
    xp = bench.peer("cupy") if bench.on_gpu else np
    values, inside = map((xp or np).asarray, (ct, ball > 0))

    def cropped() -> Any:
        held = [xp.flatnonzero(inside.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
        return values[tuple(slice(int(each[0]), int(each[-1]) + 1) for each in held)].copy()

    def z_scores(percentiles: tuple[float, ...] = ()) -> Any:
        ends = xp.percentile(values[inside], percentiles).tolist() if percentiles else None
        clipped = values.clip(*ends) if ends else values
        measured = clipped[inside]
        return (clipped - measured.mean()) / measured.std()

    normalised = partial(voxcl.normalise, image, mask=mask)
    # Ours, the peer's, and the bytes that two passes move for each voxel.
    cases: dict[str, tuple[Callable[..., Any], Callable[[], Any], float]] = {
        "crop the CT around a ball": (partial(voxcl.crop, image, around=mask), cropped, 6.7),
        "normalise it within the ball": (normalised, z_scores, 13),
        "normalise it within the ball, with percentiles": (
            partial(normalised, percentiles=(0.5, 99.5)),
            partial(z_scores, (0.5, 99.5)),
            13,
        ),
    }
    for work, (ours, peer, moved) in cases.items():
        row = Row(work, "ms", milliseconds(bench, context, ours))
        if xp:
            # Reading a value waits for the device.
            seconds = bench.time(partial(lambda make: float(make()[0, 0, 0]), peer), repeats=5)
            row.peer, row.peer_value = "CuPy" if bench.on_gpu else "NumPy", 1e3 * seconds
            expected = peer().get() if bench.on_gpu else peer()
            bench.agree(work, np.asarray(ours(context=context)), expected, 1e-4)
        bench.record(row, bench.ceilings.resident(ct.size, moved))


def run(bench: Bench) -> None:
    context = voxcl.Context()
    run_argmax(bench, context)
    shape = (8, 16, 16) if bench.quick else (304 if bench.on_gpu else 40, 512, 512)
    ct = 2000 * np.random.default_rng(0).random(shape, np.float32) - 1000
    run_resampling(bench, context, ct)
    run_crop_and_normalise(bench, context, ct)
