"""X-ray spectra and attenuation. Energies are keV."""

import ctypes
from collections.abc import Mapping
from ctypes import c_double
from typing import Any

import numpy as np

from . import _abi, _values
from ._abi import lib
from ._calls import call, call_on_file
from ._errors import ArgumentError
from ._values import Array, Numbers, Path


class Spectrum:
    """The relative number of photons at each energy. It never changes."""

    __slots__ = ("_handle",)

    def __init__(self, energies: Numbers, photons: Numbers = 1) -> None:
        first = np.atleast_1d(_values.finite_array("energies", energies))
        second = _values.finite_array("photons", photons)
        if first.ndim != 1 or second.shape not in ((), first.shape):
            shapes = f"{first.shape} and {second.shape}"
            raise ArgumentError(f"energies and photons must be lists of one length, not {shapes}")
        columns = (first.tobytes(), np.broadcast_to(second, first.shape).tobytes())
        self._handle: _abi.SpectrumHandle = call(lib.voxcl_spectrum_create, *columns, len(first))

    @classmethod
    def _adopt(cls, handle: _abi.SpectrumHandle) -> "Spectrum":
        spectrum = cls.__new__(cls)
        spectrum._handle = handle
        return spectrum

    @classmethod
    def tube(cls, kvp: float = 120, filters: Mapping[str, float] | None = None) -> "Spectrum":
        """A tube by Kramers' law, without characteristic lines. `filters` gives the millimetres
        of each material; the default is {"Al": 2.5}."""
        filters = {"Al": 2.5} if filters is None else filters
        if not isinstance(filters, Mapping):
            raise _values.wrong_type("filters", filters, 'a dict such as {"Al": 2.5}')
        layers = [
            (_values.text("a filter's material", name), _values.number("a filter's thickness", mm))
            for name, mm in filters.items()
        ]
        array = (_abi.voxcl_tube_filter * len(layers))(
            *(_abi.voxcl_tube_filter(*each) for each in layers)
        )
        voltage = _values.number("kvp", kvp)
        return cls._adopt(call(lib.voxcl_spectrum_tube, voltage, array, len(layers)))

    def _column(self, index: int) -> Array:
        columns = [ctypes.POINTER(c_double)() for _ in range(2)]
        count = lib.voxcl_spectrum_values(self._handle, *map(ctypes.byref, columns))
        return np.array(columns[index][:count])

    @property
    def energies(self) -> Array:
        return self._column(0)

    @property
    def photons(self) -> Array:
        return self._column(1)

    @property
    def mean_energy(self) -> float:
        return float(np.average(self.energies, weights=self.photons))

    def write(self, path: Path) -> None:
        """As CSV."""
        call(lib.voxcl_spectrum_write, self._handle, _values.path("path", path))

    def __reduce__(self) -> tuple[Any, ...]:
        return Spectrum, (self.energies, self.photons)

    def __repr__(self) -> str:
        return f"<voxcl.Spectrum: {len(self.energies)} energies, mean {self.mean_energy:.4g} keV>"


def read_spectrum(path: Path) -> Spectrum:
    """Reads text with an energy and a number of photons on each line."""
    return Spectrum._adopt(call_on_file(lib.voxcl_spectrum_read, _values.path("path", path)))


def as_spectrum(name: str, value: object) -> Spectrum:
    """From a spectrum or a file name."""
    if isinstance(value, _values.PATH_TYPES):
        return read_spectrum(value)
    if not isinstance(value, Spectrum):
        raise _values.wrong_type(name, value, "a voxcl.Spectrum or a file name")
    return value


def attenuation(material: str, energy: Numbers, density: float | None = None) -> Any:
    """The linear attenuation coefficient per mm, at one energy or an array of them. `density` is
    g/cm3; an element or a named material has a usual one."""
    energies = _values.finite_array("energy", energy)
    if density is not None and not _values.number("density", density) > 0:
        raise ArgumentError(f"density is {density}; it must be above 0")
    per_mm = np.empty(energies.shape)
    arguments = (float(density or 0), energies.tobytes(), energies.size, per_mm.ctypes)
    call(lib.voxcl_attenuation, _values.text("material", material), *arguments)
    return per_mm if per_mm.ndim else float(per_mm)
