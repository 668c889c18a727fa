"""Dose-volume histograms."""

import ctypes
import functools
from typing import Any

import numpy as np

from . import _abi, _preview, _values
from ._abi import lib
from ._calls import call
from ._image import Image
from ._store import Store
from ._values import Array, Path


def _records(table: int) -> Array:
    """A column of names becomes text."""
    rows = range(lib.voxcl_table_row_count(table))
    fields: dict[str, Array] = {}
    for index, each in enumerate(_abi.listed(functools.partial(lib.voxcl_table_column_at, table))):
        column, kind = each[0], np.dtype(_abi.TYPES[each[0].type])
        cells = (lib.voxcl_table_cell(table, row, index) for row in rows)
        values = np.frombuffer(b"".join(ctypes.string_at(at, kind.itemsize) for at in cells), kind)
        if column.names:
            names = _abi.listed(column.names.__getitem__)
            values = np.array([name.decode(errors="replace") for name in names])[values]
        fields[column.name.decode()] = values
    records = np.empty(len(rows), [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        records[name] = values
    return records


class Dvh:
    """Cumulative dose-volume histograms. `dvh["PTV"]["D95"]` is a metric of one structure, which is
    chosen by its name or its label.

    `metrics` is a structured array with a row for each structure: `label`, `name`, `volume_ml`,
    `missing_ml`, `minimum`, `mean`, `maximum`, and each metric under its name. `plot` is a picture.
    """

    def __init__(self, result: _abi.voxcl_result) -> None:
        self._result = result
        self._curves: Array | None = None
        self.metrics = _records(result.metrics)
        picture = ctypes.cast(result.images, ctypes.POINTER(_abi.P))[0]
        self.plot = Image._adopt(Store(lib.voxcl_image_retain(picture)))

    @property
    def curves(self) -> Array:
        """A structured array of `label`, `name`, `dose`, `volume_ml` and `volume_percent`."""
        if self._curves is None:
            self._curves = _records(self._result.table)
        return self._curves

    def __getitem__(self, structure: str | int) -> Any:
        rows = self.metrics[
            self.metrics["name" if isinstance(structure, str) else "label"] == structure
        ]
        if len(rows) != 1:
            raise KeyError(f"{len(rows)} structures are called {structure!r}")
        return rows[0]

    def write(self, path: Path) -> None:
        """Saves the curves as .csv or .json."""
        call(lib.voxcl_result_write, self._result.handle, _values.path("path", path))

    def _repr_png_(self) -> bytes:
        return _preview.png(self.plot)

    def __repr__(self) -> str:
        return str(self._result.summary.decode(errors="replace").rstrip())


def read(result: _abi.voxcl_result, *_: object) -> Dvh:
    return Dvh(result)
