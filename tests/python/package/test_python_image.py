"""Arrays in and out: layouts, views, lifetimes and stale copies."""

import copy
import gc
import pickle

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from python_support import OBLIQUE, noise, python


def through_device(image, **where):
    return np.asarray(voxcl.resample(image, **where))


def test_geometry_is_xyz_and_lps():
    image = voxcl.Image(noise(5, 7, 9), **OBLIQUE)
    assert (image.shape, image.axes, image.dtype) == ((5, 7, 9), "zyx", np.float32)
    assert image.grid.size == (9, 7, 5)
    for name, value in OBLIQUE.items():
        assert_allclose(getattr(image, name), value, atol=1e-14)
    corner = OBLIQUE["origin"] + OBLIQUE["direction"] @ np.multiply(OBLIQUE["spacing"], (8, 6, 4))
    assert_allclose(image.affine @ (8, 6, 4, 1), (*corner, 1))
    assert voxcl.Image(noise(5, 7, 9), affine=image.affine).grid == image.grid
    with pytest.raises(ValueError, match="read-only"):
        image.affine[0, 3] = 1


@pytest.mark.parametrize(
    ("shape", "options", "axes", "frames", "components"),
    [
        ((9,), {}, "x", 1, 1),
        ((7, 9), {"spacing": (2, 3), "direction": (0, 1, 1, 0)}, "yx", 1, 1),
        ((1, 7, 9), {}, "zyx", 1, 1),
        ((2, 5, 7, 9), {}, "tzyx", 2, 1),
        ((1, 5, 7, 9, 1), {}, "tzyxc", 1, 1),
        ((2, 5, 7, 9, 3), {}, "tzyxc", 2, 3),
        ((7, 9, 3), {"colour": "rgb"}, "yxc", 1, 3),
        ((2, 7, 9), {"axes": "tyx"}, "tyx", 2, 1),
    ],
)
def test_shapes_survive(shape, options, axes, frames, components):
    array = noise(*shape)
    image = voxcl.Image(array, **options)
    assert (image.axes, image.frames, image.components) == (axes, frames, components)
    for same in image, image.copy(), voxcl.resample(image), pickle.loads(pickle.dumps(image)):
        assert same.shape == shape
        assert_array_equal(same, array, strict=True)


def test_other_axis_orders():
    array = np.asfortranarray(noise(9, 7, 5))
    image = voxcl.Image(array, axes="xyz")
    assert np.shares_memory(image, array)
    assert_array_equal(image, array.T)
    planes = noise(3, 7, 9)
    assert_array_equal(voxcl.Image(planes, axes="cyx"), np.moveaxis(planes, 0, -1))


@pytest.mark.parametrize(
    ("select", "shared"),
    [
        (lambda a: a, True),
        (lambda a: a[1:, 2:-1, 3:], True),
        (lambda a: a[::2, ::3], True),
        (lambda a: a[:, 3], True),
        (lambda a: a[..., ::2], False),
        (lambda a: a[::-1], False),
        (lambda a: a.T, False),
        (lambda a: a.transpose(1, 0, 2), False),
        (lambda a: np.broadcast_to(a[0], a.shape), False),
        (lambda a: a.astype(">f4"), False),
        (lambda a: np.frombuffer(b"-" + a.tobytes(), a.dtype, offset=1), False),
    ],
)
def test_memory_is_shared_where_the_layout_allows(select, shared):
    array = select(noise(5, 7, 9))
    image = voxcl.Image(array)
    assert np.shares_memory(image, array) == shared
    assert_array_equal(through_device(image), array)


def test_random_layouts():
    random = np.random.default_rng(1)
    for _ in range(200):
        array = noise(*random.integers(1, 6, random.integers(1, 6)))
        array = array.transpose(random.permutation(array.ndim)) if random.random() < 0.3 else array
        array = array[tuple(slice(None, None, random.choice([1, 1, 2, -1])) for _ in array.shape)]
        assert_array_equal(voxcl.Image(array).copy(), array, strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "q", "f4", "f8"])
def test_pixel_types(dtype):
    array = noise(3, 4, dtype=dtype)
    assert_array_equal(voxcl.Image(array, copy=True), array, strict=True)


def test_types_without_a_pixel_type():
    assert_array_equal(voxcl.Image([True, False]), np.uint8([1, 0]), strict=True)
    assert_array_equal(voxcl.Image(np.float16([1.5])), np.float32([1.5]), strict=True)
    assert_array_equal(voxcl.Image(np.array([1 + 2j, 0, 3j])[::2]), [[1, 2], [0, 3]])


def test_read_only_memory_is_never_written(tmp_path):
    array = noise(16, 32, 32)
    array.tofile(tmp_path / "mapped")
    image = voxcl.Image(np.memmap(tmp_path / "mapped", array.dtype, "r", shape=array.shape))
    assert_array_equal(through_device(image), array)
    with pytest.raises(ValueError, match="read-only"), image.edit():
        pass


def test_a_view_is_read_only_and_keeps_its_pixels():
    array = noise(64, 64, 64)
    view = through_device(voxcl.Image(array))[3:]
    gc.collect()
    through_device(voxcl.Image(array + 1))
    assert_array_equal(view, array[3:])
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    assert not np.asarray(voxcl.Image(array)).flags.writeable
    assert array.flags.writeable
    assert np.array(voxcl.Image(array)).flags.owndata


@pytest.mark.parametrize("disabled", ["", "zero-copy"])
def test_no_copy_goes_stale(disabled):
    source = """
    def seen(image):
        return float(np.asarray(voxcl.resample(image))[0, 0, 0])

    array = np.ones((9, 8, 7), np.float32)
    wrapped = voxcl.Image(array)
    early, resident = voxcl.resample(wrapped), wrapped.to_device()
    array[...] = 2
    print(seen(wrapped), seen(early), seen(resident))

    view = np.asarray(resident)
    with resident.edit() as pixels:
        pixels[...] = 3
        print(seen(resident))
        pixels[...] = 4
        escaped = pixels[0]
    print(seen(resident), view[0, 0, 0], pixels.flags.writeable)
    escaped[...] = 5
    print(seen(resident))
    escaped[...] = 6
    del escaped, pixels
    print(seen(resident))
    """
    expected = "2.0 1.0 1.0 3.0 4.0 4.0 False 5.0 6.0"
    assert python(source, VOXCL_DISABLE=disabled).split() == expected.split()


def test_a_chain_moves_pixels_once_each_way():
    context = voxcl.Context()
    image = voxcl.Image(noise(5, 7, 9)).to_device(context)
    assert image.to_device(context) is image
    for _ in range(3):
        result = voxcl.resample(voxcl.resample(image, context=context), context=context)
    np.asarray(result), np.asarray(result)
    assert (context.counters["uploads"], context.counters["downloads"]) == (1, 1)


def test_images_give_back_memory_without_the_garbage_collector():
    context, array = voxcl.Context(), noise(5, 7, 9)
    gc.disable()
    try:
        held = []
        for _ in range(20):
            through_device(voxcl.Image(array), context=context)
            held.append(context.counters["bytes_held"])
    finally:
        gc.enable()
    assert held[-1] == held[2]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_pickles_and_copies(clone):
    array = noise(5, 7, 9, 3, dtype=np.uint8)
    grid = voxcl.Grid((9, 7, 5), **OBLIQUE, space="mni")
    image = voxcl.Image(array, like=grid, colour="rgb", meta={"who": "Zoë"})
    twin = clone(image)
    assert (twin.grid, twin.grid.space, twin.colour) == (grid, "mni", "rgb")
    assert twin.meta == {"who": "Zoë"}
    assert_array_equal(twin, array, strict=True)
    assert not np.shares_memory(twin, array)
    transform = voxcl.Transform(image.affine)
    assert_array_equal(clone(transform).matrix, image.affine)


def test_metadata_is_a_dictionary_that_results_inherit():
    image = voxcl.Image(noise(3, 4), meta={"a": "1", "b": "2"})
    image.meta["c"] = "3"
    del image.meta["a"]
    assert list(voxcl.resample(image).meta.items()) == [("b", "2"), ("c", "3")]
    with pytest.raises(KeyError):
        del image.meta["a"]


def test_astype_rounds_and_warns():
    with pytest.warns(voxcl.VoxclWarning, match="2 value") as heard:
        converted = voxcl.Image([-5, 1.6, 300]).astype(np.uint8)
    assert heard[0].filename == __file__
    assert_array_equal(converted, np.uint8([0, 2, 255]), strict=True)
