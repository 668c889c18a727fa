"""Image files."""

import ctypes

from . import _abi, _image, _values
from ._abi import lib
from ._calls import LISTENER, call, call_on_file
from ._grid import Grid
from ._image import Image
from ._store import Store
from ._values import Path


def _read_options(nifti_form: str) -> _abi.voxcl_read_options:
    return _abi.voxcl_read_options(
        ctypes.sizeof(_abi.voxcl_read_options),
        LISTENER,
        _values.choice("nifti_form", nifti_form, _abi.NIFTI_FORMS),
    )


def read(path: Path, *, nifti_form: str = "auto") -> Image:
    """Reads an image; the name gives the format. It needs no device.

    `nifti_form` is the matrix that places a NIfTI file: "auto", "sform" or "qform".
    """
    options = ctypes.byref(_read_options(nifti_form))
    handle = call_on_file(lib.voxcl_image_read, _values.path("path", path), options)
    return Image._adopt(Store(handle))


def read_grid(path: Path, *, nifti_form: str = "auto") -> Grid:
    """Reads an image's grid without decoding its pixels."""
    grid, options = _abi.voxcl_grid(), ctypes.byref(_read_options(nifti_form))
    call_on_file(lib.voxcl_grid_read, _values.path("path", path), options, ctypes.byref(grid))
    return Grid._from_struct(grid)


def write(image: Image, path: Path) -> None:
    """Writes an image; the name gives the format. A failure leaves `path` as it was."""
    store, name = _image.checked("image", image)._store, _values.path("path", path)
    options = _abi.voxcl_write_options(ctypes.sizeof(_abi.voxcl_write_options), LISTENER)
    store.use(lambda handle: call(lib.voxcl_image_write, handle, name, ctypes.byref(options)))
