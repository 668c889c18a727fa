"""Transforms between output and input points."""

import ctypes
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _abi, _values
from ._abi import lib
from ._calls import call, call_on_file
from ._errors import UnsupportedError
from ._values import Array, Matrix, Path


class Transform:
    """Maps points of the output to points of the input, in LPS millimetres. It never changes.

    `matrix` is 4x4 or 3x4: input = matrix @ (x, y, z, 1).
    """

    __slots__ = ("_handle",)

    def __init__(self, matrix: Matrix) -> None:
        rows = (ctypes.c_double * 12)(*_values.affine("matrix", matrix)[:3].flat)
        self._handle: _abi.TransformHandle = call(lib.voxcl_transform_affine, rows)

    @classmethod
    def _adopt(cls, handle: _abi.TransformHandle) -> "Transform":
        transform = cls.__new__(cls)
        transform._handle = handle
        return transform

    @property
    def matrix(self) -> Array:
        """A copy of the 4x4 matrix."""
        rows = (ctypes.c_double * 12)()
        if not lib.voxcl_transform_matrix(self._handle, rows):
            raise UnsupportedError("the transform is not one matrix")
        return np.array([*rows, 0, 0, 0, 1]).reshape(4, 4)

    def inverse(self) -> "Transform":
        return self._adopt(call(lib.voxcl_transform_invert, self._handle))

    def then(self, second: "Transforms") -> "Transform":
        """The transform in which this one acts first on the output point."""
        other = as_transform("second", second)
        return self._adopt(call(lib.voxcl_transform_chain, self._handle, other._handle))

    def __reduce__(self) -> tuple[Any, ...]:
        return Transform, (self.matrix,)

    def __repr__(self) -> str:
        return f"voxcl.Transform({self.matrix.tolist()})"


Transforms: TypeAlias = "Transform | Path | Sequence[Transform | Path]"


def read_transform(path: Path) -> Transform:
    """Reads an ITK text transform (.tfm, .txt)."""
    return Transform._adopt(call_on_file(lib.voxcl_transform_read, _values.path("path", path)))


def as_transform(name: str, value: object) -> Transform:
    """From a transform, a file name, or a list of them whose first acts first."""
    chain = None
    for stage in value if isinstance(value, (list, tuple)) and value else [value]:
        if isinstance(stage, _values.PATH_TYPES):
            stage = read_transform(stage)
        if not isinstance(stage, Transform):
            wanted = "a voxcl.Transform(matrix), a file name or a list of them"
            raise _values.wrong_type(name, stage, wanted)
        chain = stage if chain is None else chain.then(stage)
    assert chain is not None
    return chain
