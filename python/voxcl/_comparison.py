"""How well two label maps agree."""

import ctypes
from typing import Any, NamedTuple

from . import _abi
from ._abi import lib


class Agreement(NamedTuple):
    """Of one label in one frame. Distances are in mm, and infinite if one map lacks the label."""

    frame: int
    label: int
    dice: float
    hausdorff: float
    hausdorff95: float
    mean_distance: float
    surface_dice: float
    volume_a_ml: float
    volume_b_ml: float


class Comparison(tuple[Agreement, ...]):
    """For each frame, the labels of either map in rising order."""

    __slots__ = ()

    def row(self, label: int, *, frame: int = 0) -> Agreement:
        """The row of a label."""
        for row in self:
            if (row.label, row.frame) == (label, frame):
                return row
        raise KeyError(f"neither map has label {label} in frame {frame}")


_CELLS: tuple[Any, ...] = (ctypes.c_int64, ctypes.c_int32, *[ctypes.c_double] * 7)


def read(result: _abi.voxcl_result, *_: object) -> Comparison:
    table = result.table
    return Comparison(
        Agreement._make(
            kind.from_address(lib.voxcl_table_cell(table, row, column)).value
            for column, kind in enumerate(_CELLS)
        )
        for row in range(lib.voxcl_table_row_count(table))
    )
