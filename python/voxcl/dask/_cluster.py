"""Where the work runs."""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import dask
import dask.system
import distributed

from .. import _values

Scheduler: TypeAlias = "str | distributed.Client | None"

# An operation uses all cores by itself; more workers only overlap reading and writing with it.
_MOST_DEFAULT_WORKERS = 4
_NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_distributed: Any = distributed


@contextlib.contextmanager
def cluster(workers: int | None = None) -> Iterator[distributed.Client]:
    """Starts worker processes on this machine. The calls inside `with cluster():` share them.

    They listen on loopback alone, and have no dashboard.
    """
    if workers is None:
        workers = min(dask.system.CPU_COUNT, _MOST_DEFAULT_WORKERS)
    with (
        dask.config.set(_NO_PAGES),
        _distributed.LocalCluster(
            n_workers=_values.integer("workers", workers, minimum=1),
            threads_per_worker=2,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            # Dask opens a port for its pages even when there are none.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as local,
        _distributed.Client(local) as client,
    ):
        yield client


def connect(scheduler: Scheduler) -> contextlib.AbstractContextManager[Any]:
    """A client of the scheduler; without one, the client that is open, else a local cluster."""
    if isinstance(scheduler, distributed.Client):
        return contextlib.nullcontext(scheduler)
    if isinstance(scheduler, str):
        client: contextlib.AbstractContextManager[Any] = _distributed.Client(
            scheduler, set_as_default=False
        )
        return client
    if scheduler is not None:
        raise _values.wrong_type("scheduler", scheduler, "an address or a distributed.Client")
    try:
        return contextlib.nullcontext(_distributed.default_client())
    except ValueError:
        return cluster()
