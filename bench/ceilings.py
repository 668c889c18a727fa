"""The hardware's rates, measured once a run, and the least time that they allow some work."""

import subprocess
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import voxcl

if TYPE_CHECKING:
    from harness import Bench

CHAINS = 12


class Limit(NamedTuple):
    seconds: float
    bound: str


class Link(NamedTuple):
    """GB/s to and from a GPU: voxcl's with ordinary memory, and the driver's with pinned memory."""

    upload: float
    download: float
    pinned_upload: float
    pinned_download: float


class Ceilings:
    def __init__(self, bench: "Bench") -> None:
        self._bench = bench
        self._size = 32 if bench.quick else 512 if bench.on_gpu else 256

    @cached_property
    def _rates(self) -> tuple[float, float]:
        bench, shape = self._bench, (self._size,) * 3
        with voxcl.Context() as context:
            source = Path(__file__).with_suffix(".cl")
            program = voxcl.read_program(source, defines={"CHAINS": CHAINS}, context=context)
            values = np.resize(np.random.default_rng(0).random(shape[1:], np.float32), shape)
            one, other = (voxcl.Image(values.copy()).to_device(context) for _ in range(2))

            def seconds(name: str, items: int, *arguments: object) -> float:
                def ten() -> None:
                    for _ in range(10):
                        program[name](*arguments, size=items, group=256 if bench.on_gpu else 1)
                    context.finish()

                return bench.time(ten, repeats=7, budget=1) / 10

            quads = 1 if bench.on_gpu else 1024
            copying = seconds("copy", values.size // 4 // quads, one, other, quads)
            items, rounds = values.size // (128 if bench.on_gpu else 2**14), 1000
            computing = seconds("multiply_add", items, other, 0.5, rounds)
        return 2 * values.nbytes / copying, 8 * CHAINS * rounds * items / computing

    @property
    def bytes_a_second(self) -> float:
        """Of a copy on the device, read and written together."""
        return self._rates[0]

    @property
    def operations_a_second(self) -> float:
        """A multiplication with an addition is one."""
        return self._rates[1]

    @cached_property
    def link(self) -> Link:
        program = self._bench.build / "bench/transfer"
        return Link(*map(float, subprocess.check_output([program, str(self._size)]).split()))

    def resident(self, voxels: float, moved: float, operations: float = 0) -> Limit:
        """For work that moves so many bytes, and does so many operations, for each voxel."""
        return max(
            Limit(voxels * moved / self.bytes_a_second, "memory"),
            Limit(voxels * operations / self.operations_a_second, "arithmetic"),
        )

    def host_to_host(self, each_way: int, on_device: Limit) -> Limit:
        """As if the upload, the work and the download all ran at once."""
        if not self._bench.on_gpu:
            return on_device
        slower = 1e9 * min(self.link.pinned_upload, self.link.pinned_download)
        return max(on_device, Limit(each_way / slower, "link"))

    def files(self, *arguments: object) -> Limit:
        """A process that only reads a file and writes it, with no device."""
        command = [self._bench.command, "convert", "--quiet", *arguments]
        return Limit(self._bench.process(command).seconds, "files")
