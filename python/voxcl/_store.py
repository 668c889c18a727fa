"""Who holds an image's pixels and metadata, and how a call gets at them."""

import ctypes
import threading
import weakref
from collections.abc import Callable, Iterator, MutableMapping
from typing import TypeVar

import numpy as np

from . import _abi, _arrays, _values
from ._abi import lib
from ._calls import call
from ._errors import ArgumentError, StateError
from ._values import Array

Result = TypeVar("Result")


def _nothing() -> None:
    return None


class Store:
    """A C image, which may keep copies on a device because it sees every change.

    An array that Python can write changes unseen. While one exists, each call gets a new C image
    around it, which ends with the call; so no copy of such pixels outlives a call.
    """

    __slots__ = (
        "_borrowed",
        "_lock",
        "_normalised",
        "_readable",
        "_users",
        "_writable",
        "desc",
        "handle",
    )

    def __init__(self, handle: _abi.ImageHandle, borrowed: "Array | None" = None) -> None:
        """With `borrowed` pixels, `handle` holds only the description and the metadata."""
        self.handle = handle
        self.desc = _abi.voxcl_image_desc.from_buffer_copy(lib.voxcl_image_describe(handle)[0])
        self._borrowed = borrowed
        self._readable: Callable[[], Array | None] = _nothing
        self._writable: Callable[[], Array | None] = _nothing
        self._normalised = False
        self._lock = threading.RLock()
        self._users: set[object] = set()

    def exposed(self) -> "Array | None":
        return self._writable() if self._borrowed is None else self._borrowed

    def may_overlap(self, array: Array) -> bool:
        views = self.exposed(), self._readable()
        return any(view is not None and np.may_share_memory(array, view) for view in views)

    def normalise_textures(self) -> None:
        call(lib.voxcl_image_normalise_textures, self.handle)
        self._normalised = True

    def _refuse_if_used(self, what: str) -> None:
        if self._users:
            raise StateError(f"the image's {what} cannot change while another thread uses it")

    def readable(self) -> Array:
        with self._lock:
            full = self.exposed()
            full = self._readable() if full is None else full
            if full is None:
                full = np.asarray(_arrays.Map(self.handle, self.desc, writable=False))
                self._readable = weakref.ref(full)
            return full

    def writable(self) -> Array:
        with self._lock:
            full = self.exposed()
            if full is None:
                self._refuse_if_used("pixels")
                full = np.asarray(_arrays.Map(self.handle, self.desc, writable=True))
                self._writable = weakref.ref(full)
        if not full.flags.writeable:
            raise ArgumentError("the image wraps a read-only array: change image.copy() instead")
        return full

    def use(self, work: Callable[[_abi.ImageHandle], Result], writes: bool = False) -> Result:
        """Runs `work` on a C image. What it writes there reaches every open view."""
        user = object()
        try:
            with self._lock:
                full = self.exposed()
                if writes and (full is not None or self._readable() is not None):
                    full = self.writable()
                self._users.add(user)
            if full is None:
                return work(self.handle)
            handle = self._around(full, lib.voxcl_image_wrap, None, None)
            try:
                result = work(handle)
                if writes:
                    call(lib.voxcl_image_place, None, handle, _abi.HOST)
                return result
            finally:
                # A traceback may keep the handle for longer than the array.
                address, handle.value = handle.value, None
                lib.voxcl_image_release(address)
                if self._borrowed is None:  # A live field reads `self.handle`, and may upload it.
                    lib.voxcl_image_evict(self.handle, None)
        finally:
            self._users.discard(user)

    def copy(self) -> "Store":
        with self._lock:
            twin = Store(self._around(self.readable(), lib.voxcl_image_from_pixels))
        twin._normalised = self._normalised
        return twin

    def _around(self, full: Array, make: object, *more: None) -> _abi.ImageHandle:
        pixels = _arrays.pixels(full)
        handle: _abi.ImageHandle = call(make, ctypes.byref(self.desc), ctypes.byref(pixels), *more)
        for key in self.meta_keys():
            call(lib.voxcl_image_set_meta, handle, key, self.meta(key))
        if self._normalised:
            call(lib.voxcl_image_normalise_textures, handle)
        return handle

    def take_meta(self, source: _abi.ImageHandle) -> None:
        """Replaces all metadata with that of a C image."""
        keys = _abi.listed(lambda index: lib.voxcl_image_meta_key(source, index))
        with self._lock:
            for key in [*set(self.meta_keys()).difference(keys), *keys]:
                call(lib.voxcl_image_set_meta, self.handle, key, lib.voxcl_image_meta(source, key))

    def meta_keys(self) -> list[bytes]:
        with self._lock:
            return _abi.listed(lambda index: lib.voxcl_image_meta_key(self.handle, index))

    def meta(self, key: bytes) -> bytes | None:
        with self._lock:
            value: bytes | None = lib.voxcl_image_meta(self.handle, key)
            return value

    def set_meta(self, key: bytes, value: bytes | None) -> None:
        with self._lock:
            self._refuse_if_used("metadata")
            call(lib.voxcl_image_set_meta, self.handle, key, value)


def use_all(
    writes: dict[Store, bool], work: Callable[[dict[Store, _abi.ImageHandle]], Result]
) -> Result:
    """`Store.use` for several stores at once; `writes` says which of them `work` changes."""
    if not writes:
        return work({})
    first, *rest = writes
    others = {store: writes[store] for store in rest}
    return first.use(
        lambda handle: use_all(others, lambda handles: work({first: handle, **handles})),
        writes[first],
    )


class Metadata(MutableMapping[str, str]):
    """An image's metadata, as a dictionary of text."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __getitem__(self, key: str) -> str:
        value = self._store.meta(_values.text("a metadata key", key))
        if value is None:
            raise KeyError(key)
        return value.decode(errors="surrogateescape")

    def __setitem__(self, key: str, value: str) -> None:
        self._store.set_meta(
            _values.text("a metadata key", key), _values.text(f"meta[{key!r}]", value)
        )

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._store.set_meta(_values.text("a metadata key", key), None)

    def __iter__(self) -> Iterator[str]:
        return (key.decode(errors="surrogateescape") for key in self._store.meta_keys())

    def __len__(self) -> int:
        return len(self._store.meta_keys())

    def __repr__(self) -> str:
        return repr(dict(self))
