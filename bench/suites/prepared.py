"""A prepared loop's overhead, and five fused pointwise steps against one."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import voxcl
from harness import Bench, Row

ROUNDS = 100
CHAINS = {
    "float32": (
        "multiply --value 2",
        "add --value 3",
        "clamp --lower -500 --upper 900",
        "subtract --value 1",
        "divide --value 4",
    ),
    # Each step has types of its own, and int32 is computed in float64.
    "int16": (
        "subtract --value 1024",
        "maximum --value -1000",
        "window --level 40 --width 400",
        "multiply --value 0.5",
        "cast --type int16",
    ),
}


def loop(bench: Bench, context: voxcl.Context) -> None:
    rng = np.random.default_rng(0)
    image, source, vectors = (
        voxcl.Image(rng.random((32, 32, 32, count), np.float32), axes="zyxc").to_device(context)
        for count in (1, 1, 3)
    )
    warp = {"transform": voxcl.Transform.live_field(vectors), "interp": "linear", "fill": 0}
    steps = ("resample", warp), "gaussian --sigma 1", ("add", {"other": source})
    prepared = voxcl.prepare(image, *steps, context=context)
    images = prepared.run(image), prepared.run(image)

    def replayed() -> None:
        for n in range(ROUNDS):
            prepared.enqueue(images[n % 2], images[1 - n % 2])
        prepared.collect()

    def unprepared() -> None:
        for _ in range(ROUNDS):
            voxcl.run(image, *steps, context=context)
        context.finish()

    ours, plain = (1e6 * bench.time(work) / ROUNDS for work in (replayed, unprepared))
    work = "a round of warp, Gaussian and add on 32^3, from Python"
    bench.record(Row(work, "us", ours, "voxcl.run", plain, "40 us" if bench.on_gpu else ""))


def fusion(bench: Bench, context: voxcl.Context, type: str) -> None:
    size = 32 if bench.quick else 512 if bench.on_gpu else 256
    values = np.random.default_rng(0).uniform(0, 2000, (size, size, size)).astype(type)
    image = voxcl.Image(values).to_device(context)

    def once(steps: Sequence[str]) -> Callable[[], object]:
        def work() -> object:
            result = voxcl.run(image, *steps, context=context)
            context.finish()
            return result

        return work

    def again(steps: Sequence[str]) -> Callable[[], object]:
        prepared = voxcl.prepare(image, *steps, context=context)
        return partial(prepared.run, image, prepared.run(image))

    for way, make in (("run", once), ("prepared", again)):
        five, one = (1e3 * bench.time(make(CHAINS[type][:count]), 31) for count in (5, 1))
        work = f"five pointwise steps on {size}^3 {type}, {way}"
        row = Row(work, "ms", five, "the first alone", one, "0.77x")
        bench.record(row, bench.ceilings.resident(values.size, 2 * values.itemsize))


def run(bench: Bench) -> None:
    context = voxcl.Context()
    loop(bench, context)
    for type in CHAINS:
        fusion(bench, context, type)
