"""The preview, on shapes whose pictures are known."""

import io

import numpy as np
import pytest
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from python_support import OBLIQUE, noise
from scipy import ndimage

RADIUS = 9
FLIPPED = {"spacing": (0.7, 1.1, 2.3), "direction": [[0, 0, -1], [-1, 0, 0], [0, 1, 0]]}


def ball(geometry, offset=(0, 0, 0)):
    """An image whose value passes 0.5 on a sphere, and the sphere's centre."""
    grid = voxcl.Grid((81, 53, 27), **geometry)
    centre = (grid.affine @ (40, 26, 13, 1))[:3] + offset
    world = np.indices(grid.size).T @ grid.affine[:3, :3].T + grid.origin
    inside = 0.5 + (RADIUS - np.linalg.norm(world - centre, axis=-1)) / 6
    return voxcl.Image(inside.clip(0, 1), like=grid), centre


def blobs(mask):
    """The centre and size of each, as (x, y), from left to right."""
    boxes = ndimage.find_objects(ndimage.label(mask, np.ones((3, 3)))[0])
    found = [[[(s.start + s.stop) / 2 for s in box[::-1]], mask[box].shape[::-1]] for box in boxes]
    return np.array(sorted(found)).transpose(1, 0, 2)


def white(picture):
    return np.asarray(picture).min(axis=-1) > 127


@pytest.mark.parametrize("geometry", [OBLIQUE, FLIPPED], ids=["oblique", "flipped"])
def test_a_ball_is_round_and_on_its_own_side(geometry):
    centred, _ = blobs(white(voxcl.preview(ball(geometry)[0])))
    image, centre = ball(geometry, offset=(12, 8, 4))
    centres, sizes = blobs(white(voxcl.preview(image, at=centre)))
    assert_allclose(sizes, np.full((3, 2), sizes.mean()), rtol=0.04)
    millimetres = (centres - centred) * 2 * RADIUS / sizes.mean()
    # Left is to the right, posterior is down or to the right, and superior is up.
    assert_allclose(millimetres, [(12, 8), (12, -4), (8, -4)], atol=0.5)


@pytest.mark.parametrize("ending", ["nii", "mha"])
def test_projections_show_views_with_no_letters(tmp_path, ending):
    views = np.broadcast_to(np.arange(40, dtype=np.float32)[:, None, None] + 100, (40, 6, 9))
    stack = voxcl.Image(views, spacing=(0.7, 1.3, 1), origin=(-2.8, -3.25, 0))
    voxcl.write(stack, tmp_path / f"stack.{ending}")
    stack = voxcl.read(tmp_path / f"stack.{ending}")
    assert set(np.unique(voxcl.preview(stack, window=(0, 255)))) == {0, 100, 110, 120}
    assert set(np.unique(voxcl.preview(stack, window=(0, 255), at=(0, 0, 33)))) == {133}


def test_letters_name_the_sides():
    picture = np.asarray(voxcl.preview(voxcl.Image(np.zeros((9, 9, 9))))).any(axis=-1)
    centres, sizes = blobs(picture)
    glyphs = [picture[int(y) - 7 : int(y) + 7, int(x) - 5 : int(x) + 5] for x, y in centres]
    seen = {}
    for letter, glyph in zip("RAPLRSILASIP", glyphs, strict=True):
        assert seen.setdefault(letter, glyph.tobytes()) == glyph.tobytes()
    assert len(set(seen.values())) == 6
    assert glyphs[3][:, 0].all() and glyphs[3][-1].all() and not glyphs[3][0, -1]  # an L
    assert (sizes[:, 1] == 14).all()


def test_a_2d_picture_is_shown_as_stored():
    array = noise(7, 9, 3, dtype=np.uint8)
    assert_array_equal(voxcl.preview(voxcl.Image(array, colour="rgb"), size=9), array)
    assert_array_equal(voxcl.preview(voxcl.Image(array, colour="bgr"), size=9), array[..., ::-1])
    assert voxcl.preview(voxcl.Image(array[..., 0], (1, 3)), size=21).shape == (21, 9, 3)


def test_window_frames_vectors_and_nan():
    frames = voxcl.Image([[[9, 9, 9, 9, 9]], [[-7, 10, 30, np.nan, 99]]], axes="tyx")
    picture = voxcl.preview(frames, window=(0, 50), frame=1, size=5)
    assert_array_equal(np.asarray(picture)[0, :, 0], (0, 51, 153, 0, 255))
    vector = voxcl.Image([[[3, -4]]], axes="yxc")
    assert_array_equal(voxcl.preview(vector, window=(0, 25), size=1), [[[51] * 3]])


@pytest.mark.parametrize(("value", "grey"), [(0, 0), (7, 255), (np.nan, 0), (np.inf, 255)])
def test_a_constant_image(value, grey):
    assert (np.asarray(voxcl.preview(voxcl.Image(np.full((3, 4), value)))) == grey).all()


@pytest.mark.parametrize("code", ["RAI", "SAL"])
def test_flipped_labels_are_drawn_alike_between_two_slices(code):
    image = voxcl.Image(np.arange(480.0).reshape(6, 8, 10), spacing=(0.7, 1.1, 2.3))
    labels = voxcl.Image(np.random.default_rng(0).integers(0, 4, image.shape), like=image)
    flipped = voxcl.reorient(labels, to=code)
    assert_array_equal(voxcl.preview(image, labels=flipped), voxcl.preview(image, labels=labels))


def test_labels_on_another_grid_land_on_the_ball():
    image, centre = ball(OBLIQUE, offset=(3, 2, 1))
    labels = np.linalg.norm(np.indices((41, 41, 41)) - 20, axis=0) < 2 * RADIUS
    plain = voxcl.preview(image)
    marked = voxcl.preview(image, labels=voxcl.Image(labels, 0.5, centre - 10))
    changed = (np.asarray(plain) != np.asarray(marked)).any(axis=-1)
    assert (changed & white(plain)).sum() > 0.9 * (changed | white(plain)).sum()
    with pytest.warns(voxcl.VoxclWarning, match="no label"):
        voxcl.preview(image, labels=voxcl.Image(labels, origin=1e3))


def test_command_and_notebook_draw_the_same(command, tmp_path):
    pillow = pytest.importorskip("PIL.Image")
    voxcl.write(ball(OBLIQUE)[0], tmp_path / "a.nii")
    image = voxcl.read(tmp_path / "a.nii")
    command("preview", "a.nii", "a.png", env={"OCL_ICD_VENDORS": tmp_path / "none"})
    assert image._repr_png_() == (tmp_path / "a.png").read_bytes()
    voxcl.write(voxcl.Image(np.asarray(image) > 0.5, like=image), tmp_path / "mask.nii")
    command("preview", "a.nii", "b.png", "--window", "-1,2", "--labels", "mask.nii", "--size", 99)
    expected = voxcl.preview(
        image, window=(-1, 2), labels=voxcl.read(tmp_path / "mask.nii"), size=99
    )
    assert_array_equal(pillow.open(tmp_path / "b.png"), expected)
    assert_array_equal(pillow.open(io.BytesIO(expected._repr_png_())), expected)


@pytest.mark.parametrize(
    ("flag", "value", "status"),
    [
        ("window", "400,40", 2),
        ("window", "400", 2),
        ("at", "1,2", 2),
        ("at", "0,0,500", 1),
        ("frame", "1", 1),
        ("frame", "0.5", 2),
        ("size", "100000", 1),
    ],
)
def test_wrong_flags(command, tmp_path, flag, value, status):
    voxcl.write(voxcl.Image(noise(3, 4, 5)), tmp_path / "a.nii")
    assert flag in command("preview", "a.nii", "a.png", f"--{flag}", value, status=status).stderr
    assert not (tmp_path / "a.png").exists()


def test_labels_may_be_a_file_name(tmp_path):
    image = ball(OBLIQUE)[0].astype("float32")
    labels = image.astype("uint8")
    path = tmp_path / "labels.nrrd"
    voxcl.write(labels, path)
    assert_array_equal(voxcl.preview(image, labels=path), voxcl.preview(image, labels=labels))
    assert voxcl.stats(image, labels=path).row(1).voxels == np.asarray(labels).sum()
