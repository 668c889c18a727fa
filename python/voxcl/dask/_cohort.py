"""Runs a pipeline on each of many files, a whole file to a worker."""

import ctypes
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .. import _abi, _io, _values
from .._abi import lib
from .._calls import call
from .._context import default_context
from .._errors import ArgumentError, Error
from .._pipeline import Pipeline, Step, named, parse_steps
from ._cluster import Scheduler, connect

_MOST_NAMED_FAILURES = 20


class BatchError(Error):
    """Some files of a batch failed, and all the others are done."""

    failures: dict[str, BaseException]
    """The error of each output that was not written."""


class _Job(NamedTuple):
    source: str
    target: str
    steps: list[Step]
    reads: list[str]


class _Task:
    """Holds a job, in which Dask would search for keys and tasks."""

    def __init__(self, job: _Job, device: int | str | None, allow_outside: bool) -> None:
        self.job, self.device, self.allow_outside = job, device, allow_outside

    def __call__(self) -> None:
        source, target, steps, _ = self.job
        image = _io.read(source, allow_outside=self.allow_outside)
        result = Pipeline(steps, image).run(image, default_context(self.device))
        _io.write(result, target)


def _job(given: object) -> _Job:
    if not isinstance(given, (tuple, list)) or len(given) < 2:
        raise _values.wrong_type("a job", given, "a tuple (input, output, step, ...)")
    source, target = (
        os.path.abspath(os.fsdecode(_values.path(name, path)))
        for name, path in zip(("input", "output"), given[:2], strict=True)
    )
    reads = [source]
    return _Job(source, target, [step.anchored(reads) for step in parse_steps(given[2:])], reads)


def _refuse_clashes(jobs: list[_Job]) -> None:
    uses = [(job, job.target, True) for job in jobs]
    uses += [(job, path, False) for job in jobs for path in job.reads]
    files = [_abi.voxcl_file_use(os.fsencode(path), writes) for _, path, writes in uses]
    listed = (_abi.voxcl_file_use * len(files))(*files)
    clash = (ctypes.c_size_t * 2)()
    if call(lib.voxcl_find_clash, listed, len(uses), clash):
        (writer, target, _), (other, path, writes) = (uses[each] for each in clash)
        if writes:
            raise ArgumentError(f"{writer.source} and {other.source} would both write {path}")
        raise ArgumentError(f"{target} would be written over the input {path}")


def batch(
    jobs: Iterable[Sequence[Any]],
    *,
    skip_existing: bool = False,
    allow_outside: bool = False,
    device: int | str | None = None,
    scheduler: Scheduler = None,
) -> list[str]:
    """Runs each job, a tuple `(input, output, step, ...)`, and gives the outputs that it wrote.

    The steps are those of `voxcl.run`; workers read the files that they name. All jobs are checked
    first. A file that fails does not stop the others, and BatchError is raised at the end.
    `allow_outside` is that of `voxcl.read`, for the inputs.
    `scheduler` is an address or a client; the default is the open client, else a local cluster.
    """
    checked = []
    for number, given in enumerate(jobs, start=1):
        with named(f"job {number}"):
            checked.append(_job(given))
    _refuse_clashes(checked)
    skips = _values.switch("skip_existing", skip_existing)
    outside = _values.switch("allow_outside", allow_outside)
    pending = [job for job in checked if not (skips and os.path.isfile(job.target))]
    if not pending:
        return []
    for job in pending:
        os.makedirs(os.path.dirname(job.target), exist_ok=True)
    with connect(scheduler) as client:
        futures = [client.submit(_Task(job, device, outside), pure=False) for job in pending]
        errors = {job.target: each.exception() for job, each in zip(pending, futures, strict=True)}
    failures = {target: error for target, error in errors.items() if error is not None}
    if not failures:
        return list(errors)
    lines = [f"{target}: {error}" for target, error in failures.items()][:_MOST_NAMED_FAILURES]
    failure = BatchError("\n".join([f"{len(failures)} of {len(pending)} files failed:", *lines]))
    failure.failures = failures
    raise failure
