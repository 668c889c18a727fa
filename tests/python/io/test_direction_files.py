"""Vectors and tensors mean the same in every format, to ITK and to voxcl."""

import itertools

import nibabel as nib
import nrrd
import numpy as np
import pytest
import voxcl
from direction_samples import (
    CONFIDENT,
    FIELDS,
    FRAME,
    LOWER,
    SIZE,
    TENSOR_FILES,
    TENSORS,
    UPPER,
    VECTORS,
    by_xyz,
    noise,
    save_nrrd,
)
from numpy.testing import assert_allclose, assert_array_equal
from samples import sitk

pytestmark = pytest.mark.filterwarnings("error::voxcl.VoxclWarning")

ENDINGS = (".nii", ".nrrd", ".mha")


def through(source, *endings):
    for n, ending in enumerate(endings):
        image, source = voxcl.read(source), source.with_name(f"step{n}{ending}")
        voxcl.write(image, source)
    return source


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_moves_points_the_same_after_any_two_conversions(tmp_path, name):
    source = FIELDS[name](tmp_path)
    point = (voxcl.read_grid(source).affine @ [2, 3, 4, 1])[:3]
    for endings in itertools.product(ENDINGS, repeat=2):
        path = through(source, *endings)
        assert_allclose(by_xyz(sitk.GetArrayFromImage(sitk.ReadImage(path))), VECTORS, atol=1e-6)
        assert_allclose(
            voxcl.read_transform(path).points(point) - point, VECTORS[2, 3, 4], atol=1e-4
        )
    field = voxcl.Transform.field(voxcl.read(source))
    assert_allclose(field.points(point) - point, VECTORS[2, 3, 4], atol=1e-4)


def test_nifti_keeps_a_ras_field_as_it_is(tmp_path):
    source = FIELDS["1006"](tmp_path)
    copy = nib.load(through(source, ".nii"))
    assert copy.header["intent_code"] == 1006
    assert_array_equal(copy.dataobj, nib.load(source).dataobj)


def test_whole_numbers_along_oblique_axes_become_floats(tmp_path):
    whole = (VECTORS * 9).astype(np.int16)
    path = through(save_nrrd(tmp_path / "in.nrrd", whole, "vector", frame=FRAME), ".mha")
    assert_allclose(by_xyz(voxcl.read(path)), whole @ FRAME.T, atol=1e-5)


@pytest.mark.parametrize("name", TENSOR_FILES)
def test_tensors_reach_nifti_and_nrrd_by_any_way(tmp_path, name):
    source = TENSOR_FILES[name](tmp_path)
    for ending in ENDINGS:
        image = nib.load(through(source, ending, ".nii"))
        assert image.header.get_intent()[:2] == ("symmetric matrix", (3,))
        assert_allclose(image.dataobj[:, :, :, 0], TENSORS[LOWER], atol=1e-5)
        values, header = nrrd.read(str(through(source, ending, ".nrrd")))
        assert_array_equal(header["measurement frame"], np.eye(3))
        expected = {
            "3D-matrix": TENSORS.reshape(*SIZE, 9),
            "3D-symmetric-matrix": TENSORS[UPPER],
            "3D-masked-symmetric-matrix": np.concatenate([CONFIDENT, TENSORS[UPPER]], -1),
        }[header["kinds"][0]]
        assert_allclose(np.moveaxis(values, 0, -1), expected, atol=1e-5)


@pytest.mark.xdist_group("rtk")
@pytest.mark.parametrize("name", ["1005", "masked"])
def test_itk_reads_the_same_tensors_from_every_format(itk, tmp_path, name):
    source = TENSOR_FILES[name](tmp_path)
    for ending in ENDINGS:
        reader = itk.ImageFileReader[itk.VectorImage[itk.F, 3]].New()
        reader.SetFileName(str(through(source, ending)))
        reader.Update()
        seen = itk.array_from_image(reader.GetOutput())
        assert_allclose(by_xyz(seen), TENSORS[UPPER], atol=1e-5)


def test_a_matrix_that_is_not_symmetric_stays_whole(tmp_path):
    matrices = noise(*SIZE, 9)
    source = save_nrrd(tmp_path / "in.nrrd", matrices, "3D-matrix")
    values, header = nrrd.read(str(through(source, ".nii", ".mha", ".nrrd")))
    assert header["kinds"][0] == "3D-matrix"
    assert_array_equal(np.moveaxis(values, 0, -1), matrices)


def test_a_lost_confidence_is_a_warning(tmp_path):
    source = save_nrrd(tmp_path / "in.nrrd", noise(*SIZE, 7), "3D-masked-symmetric-matrix")
    with pytest.warns(voxcl.VoxclWarning, match="only NRRD can hold the tensors' confidence"):
        through(source, ".nii")


@pytest.mark.parametrize("kind", ["covariant-vector", "3-normal"])
def test_the_kind_of_a_vector_survives_every_format(tmp_path, kind):
    path = through(save_nrrd(tmp_path / "in.nrrd", VECTORS, kind), ".nii", ".mha", ".nrrd")
    assert nrrd.read_header(str(path))["kinds"][0] == kind


@pytest.mark.parametrize(("colour", "shape"), [("rgb", (3,)), ("hsv", (3,)), ("depth", ())])
def test_nifti_keeps_any_colour_model(tmp_path, colour, shape):
    image = voxcl.Image(noise(3, 4, 5, *shape), colour=colour)
    voxcl.write(image, tmp_path / "a.nii")
    copy = voxcl.read(tmp_path / "a.nii")
    assert copy.colour == colour
    assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "a.nii")), image)


def test_reading_as_stored_converts_nothing(command, tmp_path):
    source = FIELDS["1006"](tmp_path)
    command("convert", source, "a.mha", "--reading", "stored")
    seen = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "a.mha"))
    assert_array_equal(by_xyz(seen), nib.load(source).dataobj[:, :, :, 0])
    command("convert", source, "b.nii", "--reading", "stored")
    assert voxcl.read(tmp_path / "b.nii").meta["nifti.intent_code"] == "1006"


def test_metaimage_applies_its_intensity_function(tmp_path):
    path = tmp_path / "a.mha"
    path.write_bytes(
        b"NDims = 2\nDimSize = 2 1\nElementType = MET_UCHAR\n"
        b"ElementToIntensityFunctionSlope = 2.5\n"
        b"ElementToIntensityFunctionOffset = -1024\nElementDataFile = LOCAL\n\x01\xff"
    )
    assert_array_equal(voxcl.read(path), [[-1021.5, -386.5]])
    assert_array_equal(
        voxcl.read(path, reading="itk"), sitk.GetArrayFromImage(sitk.ReadImage(path))
    )
