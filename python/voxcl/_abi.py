"""The C library's structs and functions, as include/voxcl declares them."""

import ctypes
import functools
import itertools
import os
import types
from collections.abc import Callable
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

# CDLL releases the GIL for each call.
lib = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libvoxcl.so"))

READ_WRITE, READ, WRITE = range(3)
HOST, BUFFER, TEXTURE = range(3)
NUMBER, NUMBERS, COUNTS, CHOICE, GRID, TRANSFORM, WHOLE, SWITCH = range(8)
TEXT, IMAGE, SCAN, SPECTRUM, PHANTOM, LIST = range(8, 14)
ARG_VALUE, ARG_IMAGE, ARG_ARRAY, ARG_GEOMETRY, ARG_LOCAL = range(5)


def fields(**kinds: Any) -> list[tuple[str, Any]]:
    return list(kinds.items())


class voxcl_error(Structure):
    _fields_ = fields(code=c_int, message=c_char * 4092)


class voxcl_listener(Structure):
    _fields_ = fields(warning=c_void_p, progress=c_void_p, timing=c_void_p, user=c_void_p)


class voxcl_device_info(Structure):
    _fields_ = fields(
        name=c_char * 256,
        platform=c_char * 256,
        driver=c_char * 256,
        kind=c_int,
        compute_units=c_uint32,
        clock_mhz=c_uint32,
        shares_host_memory=c_bool,
        has_float64=c_bool,
        memory=c_uint64,
        largest_allocation=c_uint64,
    )


class voxcl_context_options(Structure):
    _fields_ = fields(
        struct_size=c_size_t,
        device=c_char_p,
        memory=c_uint64,
        listener=voxcl_listener,
        note=c_void_p,
    )


class voxcl_grid(Structure):
    _fields_ = fields(
        size=c_int64 * 3, index_to_world=c_double * 12, dimensions=c_int32, space=c_int
    )


class voxcl_image_desc(Structure):
    _fields_ = fields(
        grid=voxcl_grid,
        type=c_int,
        components=c_int32,
        frames=c_int64,
        colour=c_int,
        access=c_int,
        reserved=c_int64 * 4,
    )


class voxcl_pixels(Structure):
    _fields_ = fields(
        data=c_void_p, row_stride=c_size_t, slice_stride=c_size_t, frame_stride=c_size_t
    )


class voxcl_read_options(Structure):
    _fields_ = fields(
        struct_size=c_size_t,
        listener=voxcl_listener,
        nifti_form=c_int,
        reserved=c_int32,
        series=c_char_p,
        raw_size=c_int64 * 4,
        raw_spacing=c_double * 3,
        raw_offset=c_int64,
        raw_type=c_int,
        raw_endian=c_int,
        allow_outside=c_int32,
        reading=c_int,
        like_grid=POINTER(voxcl_grid),
        like=c_char_p,
        segments=c_char_p,
        suv=c_int32,
        reserved2=c_int32,
    )


class voxcl_write_options(Structure):
    _fields_ = fields(
        struct_size=c_size_t,
        listener=voxcl_listener,
        compress=c_int,
        reserved=c_int32,
        dicom_like=c_char_p,
        dicom_series=c_char_p,
        dicom_names=c_char_p,
        dicom_as=c_int,
        reserved2=c_int32,
    )


class voxcl_series(Structure):
    _fields_ = fields(
        id=c_char_p,
        uid=c_char_p,
        modality=c_char_p,
        description=c_char_p,
        size=c_int64 * 2,
        slices=c_int64,
        files=c_int64,
        segments=POINTER(c_char_p),
    )


class voxcl_preview_options(Structure):
    _fields_ = fields(
        struct_size=c_size_t,
        listener=voxcl_listener,
        window=POINTER(c_double),
        at=POINTER(c_double),
        labels=c_void_p,
        frame=c_int64,
        size=c_int64,
    )


class voxcl_kernel_param(Structure):
    _fields_ = fields(
        name=c_char_p,
        type_name=c_char_p,
        kind=c_int,
        access=c_int,
        type=c_int,
        components=c_int32,
        size=c_size_t,
    )


class voxcl_arg(Structure):
    _fields_ = fields(
        kind=c_int,
        access=c_int,
        type=c_int,
        reserved=c_int32,
        image=c_void_p,
        data=c_void_p,
        count=c_size_t,
    )


class voxcl_launch(Structure):
    _fields_ = fields(
        struct_size=c_size_t, size=c_int64 * 3, group=c_int32 * 3, reserved=c_int32, chunk=c_int64
    )


class voxcl_box(Structure):
    _fields_ = fields(start=c_int64 * 3, size=c_int64 * 3, frame=c_int64)


class voxcl_texture_format(Structure):
    _fields_ = fields(kind=c_int, access=c_int, order=c_uint32, type=c_uint32)


class voxcl_capabilities(Structure):
    _fields_ = fields(
        formats=POINTER(voxcl_texture_format),
        format_count=c_size_t,
        largest=c_int64 * 12,
        largest_allocation=c_uint64,
        writes_3d=c_bool,
        reserved=c_int64 * 4,
    )


class voxcl_storage(Structure):
    _fields_ = fields(
        place=c_int,
        type=c_int,
        channels=c_int32,
        format=voxcl_texture_format,
        normalised=c_bool,
        reason=c_char_p,
        reserved=c_int64 * 2,
    )


class voxcl_result_hints(Structure):
    _fields_ = fields(
        grid=voxcl_grid,
        fill=c_double,
        order=c_int32,
        type=c_int,
        format=c_char * 16,
        compress=c_bool,
        ignores_directions=c_bool,
        index=c_int32 * 3,
        internal_type=c_int,
        reserved=c_int64 * 2,
    )


class voxcl_points_options(Structure):
    _fields_ = fields(
        struct_size=c_size_t,
        listener=voxcl_listener,
        fixed=POINTER(voxcl_grid),
        moving=POINTER(voxcl_grid),
        layout=c_int,
        reserved=c_int32,
    )


class voxcl_param_info(Structure):
    _fields_ = fields(
        name=c_char_p,
        help=c_char_p,
        unit=c_char_p,
        kind=c_int,
        offset=c_size_t,
        minimum=c_double,
        maximum=c_double,
        choices=POINTER(c_char_p),
        required=c_bool,
        reach=c_int,
        role=c_int,
        placeholder=c_char_p,
    )


class voxcl_port(Structure):
    _fields_ = fields(name=c_char_p, kind=c_int, reach=c_int)


class voxcl_operation(Structure):
    _fields_ = fields(
        name=c_char_p,
        summary=c_char_p,
        help=c_char_p,
        params_size=c_size_t,
        group=c_char_p,
        input=voxcl_port,
        output=voxcl_port,
    )


def _releasing(release: Any) -> Any:
    """A __del__ that runs no Python code, in which a Ctrl-C would be dropped."""
    return property(functools.partial(types.MethodType, release))


class Handle(c_void_p):
    """Owns a C object from the moment a call returns it, so that no exception can leak it, and
    nothing can free it while another thread's call still holds it."""


class ContextHandle(Handle):
    __del__ = _releasing(lib.voxcl_context_release)


class DeviceListHandle(Handle):
    __del__ = _releasing(lib.voxcl_device_list_release)


class ImageHandle(Handle):
    __del__ = _releasing(lib.voxcl_image_release)


class ProgramHandle(Handle):
    __del__ = _releasing(lib.voxcl_program_release)


class SeriesListHandle(Handle):
    __del__ = _releasing(lib.voxcl_series_list_release)


class TransformHandle(Handle):
    __del__ = _releasing(lib.voxcl_transform_release)


# A pointer to anything. Arguments that fail to be one raise an exception in ctypes.
P = c_void_p

# The result's type, then the arguments'.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "type_name": (c_char_p, c_int),
    "colour_name": (c_char_p, c_int),
    "space_name": (c_char_p, c_int),
    "counter_name": (c_char_p, c_int),
    "device_list_open": (DeviceListHandle, P),
    "device_list_release": (None, P),
    "device_count": (c_size_t, P),
    "device_at": (POINTER(voxcl_device_info), P, c_size_t),
    "context_open": (ContextHandle, P, P),
    "context_release": (None, P),
    "context_device": (POINTER(voxcl_device_info), P),
    "context_finish": (c_bool, P, P),
    "context_count": (c_uint64, P, c_int),
    "grid_split": (None, P, P, P, P),
    "grid_orientation": (None, P, P),
    "grid_read": (c_bool, c_char_p, P, P, P),
    "image_create": (ImageHandle, P, P),
    "image_from_pixels": (ImageHandle, P, P, P),
    "image_wrap": (ImageHandle, P, P, P, P, P),
    "image_convert": (ImageHandle, P, c_int, c_int, P, P),
    "image_release": (None, P),
    "image_describe": (POINTER(voxcl_image_desc), P),
    "image_place": (c_bool, P, P, c_int, P),
    "image_map": (c_bool, P, P, c_int, P, P),
    "image_unmap": (c_bool, P, c_int, P),
    "image_set_meta": (c_bool, P, c_char_p, c_char_p, P),
    "image_meta": (c_char_p, P, c_char_p),
    "image_meta_key": (c_char_p, P, c_size_t),
    "image_read": (ImageHandle, c_char_p, P, P),
    "image_write": (c_bool, P, c_char_p, P, P),
    "series_list_read": (SeriesListHandle, c_char_p, P, P),
    "series_at": (POINTER(voxcl_series), P, c_size_t),
    "series_list_release": (None, P),
    "preview": (ImageHandle, P, P, P),
    "image_read_region": (c_bool, P, P, P, P, P),
    "image_write_region": (c_bool, P, P, P, P, P),
    "image_fill_region": (c_bool, P, P, P, P),
    "image_copy_region": (c_bool, P, P, P, P, P),
    "context_capabilities": (POINTER(voxcl_capabilities), P, P),
    "channel_order_name": (c_char_p, c_uint32),
    "channel_type_name": (c_char_p, c_uint32),
    "texture_kind_name": (c_char_p, c_int),
    "image_storage": (c_bool, P, P, P, P),
    "image_normalise_textures": (c_bool, P, P),
    "program_build": (ProgramHandle, P, c_char_p, P, P),
    "program_read": (ProgramHandle, P, c_char_p, P, P),
    "program_release": (None, P),
    "program_kernel_name": (c_char_p, P, c_size_t),
    "program_kernel": (P, P, c_char_p, P),
    "kernel_param_at": (POINTER(voxcl_kernel_param), P, c_size_t),
    "kernel_run": (c_bool, P, P, c_size_t, P, P),
    "transform_affine": (TransformHandle, P, P),
    "transform_read_with": (TransformHandle, c_char_p, P, P),
    "transform_itk": (TransformHandle, c_char_p, c_int, P, c_size_t, P, c_size_t, P),
    "transform_per_frame": (TransformHandle, P, c_size_t, P),
    "transform_bspline": (TransformHandle, P, c_int, P, P),
    "transform_field": (TransformHandle, P, P, P),
    "transform_add": (TransformHandle, P, P, P),
    "transform_hints": (c_bool, P, P),
    "transform_pack": (c_size_t, P, P, c_size_t),
    "transform_unpack": (TransformHandle, P, c_size_t, P),
    "transform_points": (c_bool, P, P, c_size_t, c_int, P, P, P),
    "transform_chain": (TransformHandle, P, P, P),
    "transform_between": (TransformHandle, P, P, P, P),
    "header_read": (ImageHandle, c_char_p, P, P),
    "transform_inverse": (TransformHandle, P, P),
    "transform_matrix": (c_bool, P, P),
    "transform_release": (None, P),
    "operation_at": (POINTER(voxcl_operation), c_size_t),
    "operation_param_at": (POINTER(voxcl_param_info), P, c_size_t),
    "operation_defaults": (None, P, P, c_size_t),
    "operation_check": (c_bool, P, P, P),
    "operation_run": (ImageHandle, P, P, P, P, P),
}


def declare(prototypes: dict[str, tuple[Any, ...]]) -> None:
    """Each entry is a C function's name without voxcl_, then its result and its arguments."""
    PROTOTYPES.update(prototypes)
    for name, (result, *arguments) in prototypes.items():
        function = getattr(lib, "voxcl_" + name)
        function.restype, function.argtypes = result, arguments


declare(PROTOTYPES)


def listed(item_at: Callable[[int], Any]) -> list[Any]:
    """The items of a C list that gives NULL past the last."""
    return list(itertools.takewhile(bool, map(item_at, itertools.count())))


def names(name_at: Callable[[int], bytes | None]) -> tuple[str, ...]:
    return tuple(name.decode() for name in listed(name_at))


TYPES = names(lib.voxcl_type_name)
COLOURS = names(lib.voxcl_colour_name)
SPACES = names(lib.voxcl_space_name)
COUNTERS = names(lib.voxcl_counter_name)
ROUNDINGS = ("nearest", "truncate")
DEVICE_KINDS = ("cpu", "gpu", "other")
BYTE_ORDERS = ("little", "big")
NIFTI_FORMS = ("auto", "sform", "qform")
