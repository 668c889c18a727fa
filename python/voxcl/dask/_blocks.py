"""Runs a pipeline block by block. Each block reads the one box of the input that it needs."""

import bisect
import itertools
import math
import threading
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from dask.highlevelgraph import HighLevelGraph

from .. import _abi, _arrays, _values
from .._context import default_context
from .._image import Image
from .._pipeline import Plan, Step, StepLike, parse_steps
from .._values import Array, Counts
from ._volume import Volume, blank_image, da

Slices = tuple[slice, ...]

_DEFAULT_BLOCK_VOXELS = 2**24
# A block shrinks until its input is at most this many times a block of the default size.
_MOST_GROWTH = 4


def _slices(box: _abi.voxcl_box, axes: str) -> Slices:
    ranges = {a: slice(at, at + n) for a, at, n in zip("xyz", box.start, box.size, strict=True)}
    ranges |= {"t": slice(box.frame, box.frame + 1), "c": slice(None)}
    return tuple(ranges[axis] for axis in axes)


def _box(slices: Slices, axes: str) -> _abi.voxcl_box:
    ranges = dict.fromkeys(_arrays.AXES, slice(0, 1)) | dict(zip(axes, slices, strict=True))
    start = tuple(ranges[axis].start for axis in "xyz")
    size = tuple(ranges[axis].stop - ranges[axis].start for axis in "xyz")
    return _abi.voxcl_box(start, size, ranges["t"].start)


class Job:
    """Loaded steps and the description of their input. Each thread makes its plans once, in the
    one context of its process."""

    def __init__(self, steps: list[Step], blank: tuple[Any, ...], device: int | str | None) -> None:
        self._steps, self._blank, self._device = steps, blank, device
        self._input_axes: str = blank[1]
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self._steps, self._blank, self._device)

    def _plans(self) -> list[Plan]:
        if not hasattr(self._local, "plans"):
            image, made = blank_image(*self._blank), []
            for step in self._steps:
                made.append(Plan(step, image, default_context(self._device)))
                image = made[-1].output
            self._local.plans = made
        plans: list[Plan] = self._local.plans
        return plans

    @property
    def output(self) -> Image:
        return self._plans()[-1].output

    def boxes(self, block: Slices) -> list[_abi.voxcl_box]:
        """Of the input, then of each step's result."""
        boxes = [_box(block, self.output.axes)]
        for plan in reversed(self._plans()):
            boxes.insert(0, plan.needs(boxes[0]))
        return boxes

    def needs(self, block: Slices) -> Slices:
        return _slices(self.boxes(block)[0], self._input_axes)

    def compute(self, block: Slices, pixels: Array) -> Array:
        part = Image(pixels, axes=self._input_axes)
        for plan, box in zip(self._plans(), self.boxes(block)[1:], strict=True):
            part = plan.run(box, part)
        # A copy, because Dask arrays can be written, and so that the device's memory is free.
        return np.array(part).reshape([each.stop - each.start for each in block])


class _Task:
    """Holds a task's constants, which Dask would search for keys and tasks."""

    def __init__(self, block: Slices) -> None:
        self.block = block


class _ReadAndCompute(_Task):
    def __call__(self, job: Job, source: Any) -> Array:
        return job.compute(self.block, np.asarray(source[job.needs(self.block)]))


class _Cut(_Task):
    def __call__(self, chunk: Array) -> Array:
        return np.array(chunk[self.block])


class _JoinAndCompute(_Task):
    def __call__(self, job: Job, parts: list[Any]) -> Array:
        return job.compute(self.block, np.block(parts))


def _overlaps(edges: Sequence[int], wanted: slice) -> list[tuple[int, slice]]:
    """Along one axis: each chunk that holds some of a range, and that part of the chunk."""
    start, stop, _ = wanted.indices(edges[-1])
    return [
        (n, slice(max(start, edges[n]) - edges[n], min(stop, edges[n + 1]) - edges[n]))
        for n in range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, stop))
    ]


def _edges(chunks: Sequence[Sequence[int]]) -> list[list[int]]:
    return [[0, *itertools.accumulate(lengths)] for lengths in chunks]


def _blocks(chunks: Sequence[Sequence[int]]) -> Iterator[tuple[tuple[int, ...], Slices]]:
    ranges = [list(itertools.starmap(slice, itertools.pairwise(each))) for each in _edges(chunks)]
    indices = itertools.product(*(range(len(each)) for each in ranges))
    return zip(indices, itertools.product(*ranges), strict=True)


def _tasks_on_chunks(job: Job, job_key: str, name: str, chunks: Any, source: Any) -> dict[Any, Any]:
    """Chunks are cut where they lie, so that only the box travels between workers."""
    tasks: dict[Any, Any] = {}
    edges = _edges(source.chunks)

    def cuts(axes: list[list[tuple[int, slice]]], chosen: tuple[tuple[int, slice], ...]) -> Any:
        if axes:
            return [cuts(axes[1:], (*chosen, each)) for each in axes[0]]
        chunk, part = zip(*chosen, strict=True)
        key = (f"cut-{name}", len(tasks))
        tasks[key] = (_Cut(part), (source.name, *chunk))
        return key

    for index, block in _blocks(chunks):
        parts = cuts(list(map(_overlaps, edges, job.needs(block))), ())
        tasks[(name, *index)] = (_JoinAndCompute(block), job_key, parts)
    return tasks


def _shape(job: Job, size: Sequence[int]) -> tuple[int, ...]:
    """Of a block with this (x, y, z) size."""
    lengths = dict(zip("xyz", size, strict=True), t=1, c=job.output.components)
    return tuple(lengths[axis] for axis in job.output.axes)


def _largest_box(job: Job, size: Sequence[int]) -> int:
    """The most voxels that any step holds for a block at the centre."""
    start = tuple((whole - n) // 2 for whole, n in zip(job.output.grid.size, size, strict=True))
    box = _slices(_abi.voxcl_box(start, tuple(size), 0), job.output.axes.rstrip("c"))
    block = (*box, slice(0, 1))[: job.output.ndim]
    return max(math.prod(each.size) for each in job.boxes(block))


def _default_size(job: Job) -> list[int]:
    """A cube, halved where the steps shrink the image so much that its input would be large."""
    whole = job.output.grid.size
    size = [min(n, _DEFAULT_BLOCK_VOXELS) for n in whole]
    while math.prod(size) > _DEFAULT_BLOCK_VOXELS:
        longest = size.index(max(size))
        size[longest] = 1 << (size[longest] - 1).bit_length() - 1
    while (voxels := _largest_box(job, size)) > _MOST_GROWTH * _DEFAULT_BLOCK_VOXELS:
        halves = [[-(-n // 2) if a == axis else n for a, n in enumerate(size)] for axis in range(3)]
        best = min(halves, key=lambda half: _largest_box(job, half))
        # What is left is the steps' margin, which smaller blocks would only read more often.
        if _largest_box(job, best) > 0.8 * voxels:
            break
        size = best
    return size


def _own(step: Step) -> Step:
    """The work is done later, so it must not see later changes of an image's array."""
    images = {name: each.copy() for name, each in step.keywords.items() if isinstance(each, Image)}
    return step._replace(keywords=step.keywords | images)


def run(
    volume: Volume,
    *steps: StepLike,
    chunks: "Counts | None" = None,
    device: int | str | None = None,
) -> Volume:
    """Checks the steps, and gives their result without computing it.

    The steps are those of `voxcl.run`, and so are the values. `chunks` is the size of the result's
    blocks: one number, or (x, y, z). `device` is chosen here and on each worker.
    """
    if not isinstance(volume, Volume):
        raise _values.wrong_type("volume", volume, "a voxcl.dask.Volume")
    loaded = [_own(step.load()) for step in parse_steps(steps)]
    job = Job(loaded, (bytes(volume._blank._store.desc), volume.axes, dict(volume.meta)), device)
    # This also refuses a step that needs all of its input.
    size = _default_size(job)
    if chunks is not None:
        given = [_values.integer("chunks", n, 1) for n in _values.per_axis("chunks", chunks)]
        size = [*given, 1][:3]
    layout = da.core.normalize_chunks(_shape(job, size), job.output.shape)
    name, source = f"voxcl-{uuid.uuid4().hex}", volume._source
    job_key, source_key = f"job-{name}", f"source-{name}"
    if on_chunks := isinstance(source, da.Array):
        tasks = _tasks_on_chunks(job, job_key, name, layout, source)
    else:
        tasks = {
            (name, *index): (_ReadAndCompute(block), job_key, source_key)
            for index, block in _blocks(layout)
        }
        tasks[source_key] = source
    graph = HighLevelGraph.from_collections(name, tasks | {job_key: job}, [source] * on_chunks)
    empty = np.empty((0,) * len(layout), job.output.dtype)
    return Volume._described(da.Array(graph, name, layout, meta=empty), job.output)
