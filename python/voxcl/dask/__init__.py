"""Images larger than memory, and cohorts, on a Dask cluster. It needs Dask and Zarr.

import voxcl.dask

volume = voxcl.dask.read_zarr("brain.zarr", spacing=0.005)
smaller = voxcl.dask.run(volume, "gaussian --sigma 0.005", "resample --spacing 0.01")
voxcl.dask.write_zarr(smaller, "smaller.zarr")
"""

try:
    from ._blocks import run
    from ._cluster import cluster
    from ._cohort import BatchError, batch
    from ._volume import Volume
    from ._zarr import read_zarr, write_zarr
except ModuleNotFoundError as error:
    error.msg += "; voxcl.dask needs `pip install 'voxcl[dask]'`"
    raise

__all__ = ["BatchError", "Volume", "batch", "cluster", "read_zarr", "run", "write_zarr"]
