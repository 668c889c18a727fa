"""Crop, pad and reorient against NumPy and SimpleITK."""

import itertools

import numpy as np
import pytest
import voxcl
from conftest import data_files
from numpy.testing import assert_allclose, assert_array_equal
from python_support import OBLIQUE
from samples import load, nib, noise, save, sitk

CODES = [
    "".join(letters)
    for order in itertools.permutations(("LR", "PA", "SI"))
    for letters in itertools.product(*order)
]


def assert_same_image(ours, theirs):
    assert_array_equal(ours, sitk.GetArrayFromImage(theirs))
    assert_allclose(ours.origin, theirs.GetOrigin(), atol=1e-9)
    assert_allclose(ours.spacing, theirs.GetSpacing())
    assert_allclose(ours.direction.ravel(), theirs.GetDirection(), atol=1e-12)


@pytest.mark.parametrize("code", CODES)
def test_reorient_equals_simpleitk(code):
    image = voxcl.Image(noise((5, 37, 19)), **OBLIQUE)
    result = voxcl.reorient(image, to=code[:2].lower() + code[2])
    assert_same_image(result, sitk.DICOMOrient(voxcl.to_simpleitk(image), code))


@pytest.mark.parametrize("seed", range(10))
def test_crop_and_pad_equal_simpleitk(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 9, 3)
    image = voxcl.Image(noise(size[::-1], np.int64, seed), **OBLIQUE)
    source = voxcl.to_simpleitk(image)
    before, after = rng.integers(0, 12, (2, 3)).tolist()
    padded = voxcl.pad(image, before=before, after=after, fill=-5)
    assert_same_image(padded, sitk.ConstantPad(source, before, after, -5))
    held = voxcl.pad(image, before=before, after=after, mode="edge")
    assert_same_image(held, sitk.ZeroFluxNeumannPad(source, before, after))
    assert_same_image(voxcl.crop(padded, start=before, size=size), source)


def test_frames_and_components_move_together():
    values = noise((2, 3, 4, 5, 3))
    image = voxcl.Image(values, axes="tzyxc")
    assert_array_equal(voxcl.crop(image, start=(2, 1, 0)), values[:, :, 1:, 2:])
    assert_array_equal(voxcl.reorient(image, to="ILP"), values[:, ::-1].transpose(0, 2, 3, 1, 4))
    margins = [(0, 0), (1, 0), (1, 0), (1, 0), (0, 0)]
    assert_array_equal(voxcl.pad(image, before=1, mode="edge"), np.pad(values, margins, "edge"))


def test_one_number_leaves_a_picture_flat():
    values = noise((6, 9000))
    image = voxcl.Image(values)
    assert_array_equal(voxcl.pad(image, before=2, after=2), np.pad(values, 2))
    assert_array_equal(voxcl.crop(image, start=1, size=4), values[1:5, 1:5])
    assert_array_equal(voxcl.reorient(image, to="RAS"), values[::-1, ::-1])
    assert voxcl.pad(image, after=(0, 0, 2)).shape == (3, 6, 9000)


@pytest.mark.parametrize("path", data_files("nifti/anatomical.nii"))
def test_the_command_reorients_a_scan_as_nibabel_does(command, tmp_path, path):
    scan = nib.load(path)
    save(tmp_path / "in.nii", scan.get_fdata(dtype=np.float32), scan.affine)
    command("reorient", "in.nii", "out.nii", "--to", "ras")
    expected = nib.as_closest_canonical(scan)
    assert_array_equal(load(tmp_path / "out.nii"), expected.get_fdata())
    assert_allclose(nib.load(tmp_path / "out.nii").affine, expected.affine, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        *(("reorient", {"to": code}, "no axis code") for code in ("", "RA", "RAL", "RASI", "xyz")),
        ("crop", {"start": (0, 4, 0)}, "voxel 4 along y, where the last is 3"),
        ("crop", {"start": 1, "size": 3}, "voxel 3 along z"),
        ("pad", {"before": -1}, "must be from 0"),
        ("pad", {"before": 2**30}, "size along x"),
        ("pad", {"mode": "edge", "fill": 3}, "takes no `fill`"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(voxcl.ArgumentError, match=message):
        getattr(voxcl, name)(voxcl.Image(noise((3, 4, 5))), **options)


def test_a_mosaic_is_refused():
    with pytest.raises(voxcl.ArgumentError, match="convert them to rgb"):
        voxcl.crop(voxcl.Image(noise((4, 4), np.uint8), colour="bayer_rggb"), start=1)
