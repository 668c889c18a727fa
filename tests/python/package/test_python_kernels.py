"""Users' kernels, regions and textures."""

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from python_support import OBLIQUE, noise, python
from scipy import ndimage

SOURCE = """
#define VOXEL (int3)(get_global_id(0), get_global_id(1), get_global_id(2))

kernel void add_distance(global const float *in, global float *out, voxcl_geometry g, float3 from) {
    if (voxcl_contains(g, VOXEL))
        out[voxcl_offset(g, VOXEL)] =
            GAIN * in[voxcl_offset(g, VOXEL)] + distance(voxcl_to_world(g, VOXEL), from);
}

typedef struct { int step; int start; } line;

kernel void reverse(global int *values, local int *shared, constant int *table, line l, uchar n) {
    const int i = get_local_id(0);
    shared[i] = values[i] + table[i] + l.start + l.step * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    values[i] = shared[n - 1 - i];
}

kernel void sample(read_only image3d_t in, global float *out, voxcl_geometry g) {
    if (voxcl_contains(g, VOXEL))
        out[voxcl_offset(g, VOXEL)] = read_imagef(in, (int4)(VOXEL, 0)).x;
}
"""
LINE = np.array((10, 100), [("step", "i4"), ("start", "i4")])


@pytest.fixture(scope="module")
def program():
    return voxcl.Program(SOURCE, {"GAIN": 2})


def test_a_kernel_sees_the_geometry(program):
    assert set(program.kernel_names) == {"add_distance", "reverse", "sample"}
    image = voxcl.Image(noise(5, 7, 9), **OBLIQUE)
    result = voxcl.zeros(image)
    program["add_distance"](image, result, image, (1, 2, 3))
    world = np.indices((9, 7, 5)).T @ image.affine[:3, :3].T + image.origin
    expected = 2 * noise(5, 7, 9) + np.linalg.norm(world - (1, 2, 3), axis=-1)
    assert_allclose(result, expected, rtol=1e-5)


@pytest.mark.parametrize("disabled", ["", "zero-copy"])
def test_what_a_kernel_writes_reaches_arrays_and_open_views(disabled):
    source = f"""
    double = voxcl.Program({SOURCE!r}, dict(GAIN=2))["add_distance"]
    array = np.ones((5, 7, 9), np.float32)
    wrapped, owned = voxcl.Image(array), voxcl.Image(array, copy=True).to_device()
    view = np.asarray(owned)
    for image in wrapped, wrapped, owned, owned:
        double(image, image, image, (0, 0, 0))
    print(array[0, 0, 0], view[0, 0, 0])
    del view
    double(owned, owned, owned, (0, 0, 0))
    print(np.asarray(owned)[0, 0, 0])
    """
    assert python(source, VOXCL_DISABLE=disabled).split() == ["4.0", "4.0", "8.0"]


def test_arrays_structs_and_local_memory(program):
    values = np.int32([1, 2, 3, 4])
    program["reverse"](values, 4, [0, 0, 0, 1000], LINE, 4, size=4, group=4)
    assert_array_equal(values, (1134, 123, 112, 101))


@pytest.mark.parametrize(
    ("position", "value", "error", "named"),
    [
        (0, [1, 2, 3, 4], TypeError, "values"),
        (0, np.zeros(4), TypeError, "values .* float64"),
        (0, np.zeros(8, np.int32)[::2], ValueError, "values"),
        (0, voxcl.Image(np.zeros(4, np.float32)), ValueError, "values"),
        (0, voxcl.Image(np.frombuffer(bytes(16), np.int32)), ValueError, "read-only"),
        (1, -1, ValueError, "shared"),
        (2, [0.5] * 4, ValueError, "table"),
        (3, b"short", ValueError, "line l"),
        (3, 5, TypeError, "line"),
        (4, 256, ValueError, "uchar"),
        (4, "4", TypeError, "uchar"),
    ],
)
def test_a_wrong_argument_is_named(program, position, value, error, named):
    arguments = [np.zeros(4, np.int32), 4, [0] * 4, LINE, 4]
    arguments[position] = value
    with pytest.raises(error, match=named):
        program["reverse"](*arguments, size=4, group=4)


def test_wrong_programs_and_calls(program, tmp_path):
    with pytest.raises(TypeError, match="5 arguments, not 1"):
        program["reverse"](1)
    with pytest.raises(ValueError, match="absent"):
        program["absent"]
    with pytest.raises(FileNotFoundError, match=r"a\.cl"):
        voxcl.read_program(tmp_path / "a.cl")
    (tmp_path / "a.cl").write_text("\nkernel void k(global int *a) { *a = unheard_of; }")
    with pytest.raises(voxcl.BuildError, match="unheard_of"):
        voxcl.read_program(tmp_path / "a.cl")


@pytest.mark.parametrize("copy", [False, True])
def test_normalised_textures(program, copy):
    array = noise(5, 7, 9, dtype=np.uint8)
    image = voxcl.Image(array, copy=copy)
    voxcl.normalise_textures(image)
    storage = voxcl.storage(image)
    assert storage.normalised and storage.format.type == "CL_UNORM_INT8"
    assert storage.format in voxcl.texture_formats()
    result = voxcl.zeros(image.grid)
    program["sample"](image.to_device(), result, image)
    assert_allclose(result, array / 255, rtol=1e-6)
    assert voxcl.storage(voxcl.Image(noise(3, 4, 7), axes="yxc")).reason


def test_spline_coefficients():
    array = noise(5, 7, 9)
    expected = ndimage.spline_filter(array, mode="mirror")
    assert_allclose(voxcl.coefficients(voxcl.Image(array)), expected, atol=2e-3)


@pytest.mark.parametrize("resident", [False, True])
def test_regions(resident):
    expected = noise(2, 5, 7, 9, 2, dtype=np.int16)
    image = voxcl.Image(expected.copy())
    image = image.to_device() if resident else image
    patch = -noise(2, 3, 4, 2, dtype=np.int16)
    voxcl.write_region(image, (5, 1, 2), patch, frame=1)
    expected[1, 2:4, 1:4, 5:9] = patch
    voxcl.fill_region(image, (7, 8), (1, 2, 3), 2)
    expected[0, 3:5, 2:4, 1:3] = (7, 8)
    voxcl.copy_region(image, 0, image, (4, 1, 1), source_frame=1)
    expected[0, :4, :6, :5] = expected[1, 1:, 1:, 4:]
    assert_array_equal(voxcl.read_region(image, 1, (4, 3, 2)), expected[0, 1:3, 1:4, 1:5])
    voxcl.write_region(image, (0, 1, 0), np.asarray(image)[0, :, :-1])
    expected[0, :, 1:] = expected[0, :, :-1].copy()
    assert_array_equal(image, expected)
    with pytest.raises(ValueError, match="size"):
        voxcl.read_region(image, 1, 10**9)
    with pytest.raises(TypeError, match="float32"):
        voxcl.write_region(image, 0, noise(1, 1, 1, 2))


def test_colour_conversion_comes_from_the_table():
    image = voxcl.Image(noise(7, 9, 3, dtype=np.uint8), colour="rgb")
    grey = voxcl.colour(image, to="grey")
    assert (grey.shape, grey.colour) == ((7, 9), "grey")
    assert_allclose(grey, np.asarray(image) @ (0.299, 0.587, 0.114), atol=0.501)
