"""What a volume holds, from as few of its blocks as the library's survey asks for."""

import contextlib
import ctypes
import functools
import uuid
from typing import Any

import distributed
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from .. import _abi
from .._abi import lib
from .._calls import call
from .._image import Image
from ._boxes import BlockTask, Cutter, Slices, blocks_of, box_of
from ._volume import Volume, da

_NEIGHBOURS = 2  # that a part holds beyond its box
# Large blocks are quicker to schedule, but small ones let a sample skip most of a huge volume.
_BLOCK_VOXELS, _HUGE_VOXELS, _BLOCK_VOXELS_IF_HUGE = 2**24, 2**33, 2**21
_MERGED_AT_ONCE = 16
_delayed: Any = Delayed
_distributed: Any = distributed


def _empty() -> Any:
    return (ctypes.c_double * (lib.voxcl_survey_size() // 8 + 1))()


def _merged(surveys: list[bytes]) -> bytes:
    total = _empty()
    for each in surveys:
        lib.voxcl_survey_merge(total, type(total).from_buffer_copy(each))
    return bytes(total)


class _Read(BlockTask):
    def __call__(self, source: Any) -> Any:
        return np.asarray(source[self.block])


class _Tally(BlockTask):
    def __init__(self, block: Slices, whole: bytes, axes: str) -> None:
        super().__init__(block)
        self._whole, self._axes = whole, axes

    def __call__(self, before: bytes, parts: Any) -> bytes:
        survey = type(_empty()).from_buffer_copy(before)
        whole = _abi.voxcl_image_desc.from_buffer_copy(self._whole)
        place = ctypes.byref(whole), ctypes.byref(box_of(self.block, self._axes))
        image = Image(np.block(parts) if isinstance(parts, list) else parts, axes=self._axes)
        image._store.use(lambda part: call(lib.voxcl_survey_add, survey, *place, part))
        return bytes(survey)


def _layout(volume: Volume) -> list[tuple[int, ...]]:
    """Blocks of one frame, each a whole number of the array's chunks."""
    array, axes = volume.array, volume.axes
    size = dict(zip(axes, array.chunksize, strict=True)) | {"t": 1, "c": volume._blank.components}
    lengths = dict(zip(axes, array.shape, strict=True))
    spatial = [axis for axis in axes if axis in "xyz"]
    wanted = _BLOCK_VOXELS if array.size < _HUGE_VOXELS else _BLOCK_VOXELS_IF_HUGE
    while np.prod([size[axis] for axis in spatial]) < wanted:
        short = [axis for axis in spatial if size[axis] < lengths[axis]]
        if not short:
            break
        size[min(short, key=size.__getitem__)] *= 2
    layout = da.core.normalize_chunks(tuple(size[axis] for axis in axes), array.shape)
    return list(layout)


def _scheduler() -> Any:
    """A survey runs inside a task, and decides as it goes which blocks it needs."""
    try:
        _distributed.get_worker()
    except ValueError:
        return contextlib.nullcontext("threads")
    return _distributed.worker_client()


def _tally(volume: Volume, before: bytes, blocks: list[Slices]) -> bytes:
    axes, whole = volume.axes, bytes(volume._blank._store.desc)
    name = f"survey-{uuid.uuid4().hex}"
    tasks: dict[Any, Any] = {}

    def add(*task: Any) -> tuple[str, int]:
        tasks[key := (name, len(tasks))] = task
        return key

    def with_neighbours(block: Slices) -> Slices:
        reach = (_NEIGHBOURS * (axis in "xyz") for axis in axes)
        return tuple(slice(s.start, s.stop + n) for s, n in zip(block, reach, strict=True))

    source, start = volume._source, add(functools.partial(bytes, before))
    on_chunks = isinstance(source, da.Array)
    cutter = Cutter(source, name, tasks) if on_chunks else None
    tasks[source_key := f"source-{name}"] = None if on_chunks else source

    def pixels(box: Slices) -> Any:
        return cutter.parts(box) if cutter else (_Read(box), source_key)

    keys = [add(_Tally(each, whole, axes), start, pixels(with_neighbours(each))) for each in blocks]
    while len(keys) > 1:
        starts = range(0, len(keys), _MERGED_AT_ONCE)
        keys = [add(_merged, keys[at : at + _MERGED_AT_ONCE]) for at in starts]
    graph = HighLevelGraph.from_collections(name, tasks, [source] * on_chunks)
    with _scheduler() as scheduler:
        tallied: bytes = _delayed(keys[0], graph, layer=name).compute(scheduler=scheduler)
    return tallied


def survey(volume: Volume) -> int:
    """The voxcl_content of its values."""
    whole = ctypes.byref(volume._blank._store.desc)
    total, blocks = _empty(), [block for _, block in blocks_of(_layout(volume))]
    while needed := [
        block
        for block in blocks
        if lib.voxcl_survey_needs(total, whole, ctypes.byref(box_of(block, volume.axes)))
    ]:
        tallied = _tally(volume, bytes(total), needed)
        lib.voxcl_survey_merge(total, type(total).from_buffer_copy(tallied))
    return int(lib.voxcl_survey_content(total, whole))
