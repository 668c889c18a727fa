"""What the values mean goes to SimpleITK and nibabel, and comes back."""

import nibabel as nib
import numpy as np
import pytest
import voxcl
from direction_samples import (
    FIELDS,
    FRAME,
    LOWER,
    SIZE,
    TENSOR_FILES,
    TENSORS,
    UPPER,
    VECTORS,
    assert_table,
    by_xyz,
    dwmri_keys,
    noise,
    save_nrrd,
    table_in,
)
from numpy.testing import assert_allclose, assert_array_equal
from samples import sitk

TRIPS = {
    "simpleitk": lambda image: voxcl.from_simpleitk(voxcl.to_simpleitk(image)),
    "nibabel": lambda image: voxcl.from_nibabel(voxcl.to_nibabel(image)),
}
trips = pytest.mark.parametrize("trip", TRIPS.values(), ids=TRIPS)


@trips
def test_metadata_space_and_colour_come_back(trip):
    meta = {
        "frame_step": "2.5",
        "frame_start": "7",
        "frame_unit": "s",
        "description": "at rest",
        "nifti.intent_code": "1002",
        "Segment0_Name": "liver",
        "grid.Segment0_Extent": "0 1 0 1 0 1",
    }
    grid = voxcl.Grid((5, 4, 3), space="mni")
    copy = trip(voxcl.Image(np.ones((2, 3, 4, 5), np.uint8), like=grid, meta=meta))
    assert (dict(copy.meta), copy.grid.space) == (meta, "mni")
    assert trip(voxcl.Image(noise(3, 4, 5, 3), colour="hsv")).colour == "hsv"


def test_time_is_what_each_library_reads_from_a_file(tmp_path):
    meta = {"frame_step": "2000", "frame_unit": "ms"}
    image, path = voxcl.Image(noise(2, 3, 4, 5), meta=meta), tmp_path / "a.nii"
    voxcl.write(image, path)
    assert voxcl.to_simpleitk(image).GetSpacing() == sitk.ReadImage(path).GetSpacing()
    header = voxcl.to_nibabel(image).header
    assert (header.get_zooms()[3], header.get_xyzt_units()) == (2000, ("mm", "msec"))
    assert dict(voxcl.from_nibabel(nib.load(path)).meta) == meta
    seen = voxcl.from_simpleitk(sitk.ReadImage(path))
    assert dict(seen.meta) == {"frame_step": "2", "frame_unit": "s"}


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_keeps_its_meaning(tmp_path, name):
    image, path = voxcl.read(FIELDS[name](tmp_path)), tmp_path / "a.nii"
    assert_allclose(by_xyz(sitk.GetArrayFromImage(voxcl.to_simpleitk(image))), VECTORS, atol=1e-6)
    nib.save(voxcl.to_nibabel(image), path)
    for copy in (voxcl.from_nibabel(nib.load(path)), voxcl.from_simpleitk(sitk.ReadImage(path))):
        voxcl.write(copy, tmp_path / "b.mha")
        seen = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "b.mha"))
        assert_allclose(by_xyz(seen), VECTORS, atol=1e-6)


@trips
@pytest.mark.parametrize("name", ["1005", "masked"])
def test_tensors_take_each_librarys_order(tmp_path, name, trip):
    image = trip(voxcl.read(TENSOR_FILES[name](tmp_path)))
    seen = sitk.GetArrayFromImage(voxcl.to_simpleitk(image))
    assert_allclose(by_xyz(seen), TENSORS[UPPER], atol=1e-5)
    nifti = voxcl.to_nibabel(image)
    assert nifti.header.get_intent()[:2] == ("symmetric matrix", (3,))
    assert_allclose(nifti.dataobj[:, :, :, 0], TENSORS[LOWER], atol=1e-5)


@trips
def test_a_diffusion_table_comes_back(tmp_path, trip):
    values = noise(*SIZE, 5)
    source = save_nrrd(tmp_path / "in.nrrd", values, "list", frame=FRAME, keys=dwmri_keys(FRAME.T))
    voxcl.write(trip(voxcl.read(source)), tmp_path / "a.nii")
    assert_table(table_in(tmp_path / "a.nii"))
    assert_array_equal(nib.load(tmp_path / "a.nii").dataobj, values)
    with pytest.warns(voxcl.VoxclWarning, match="hides the file's measurement frame"):
        voxcl.from_simpleitk(sitk.ReadImage(source))


@trips
def test_channels_stay_channels(trip):
    assert not trip(voxcl.Image(noise(3, 4, 5, 3), axes="zyxc")).meta


def test_segments_are_labels_in_nifti_and_after_it(data, tmp_path):
    image = voxcl.read(data / "nrrd/Segmentation.seg.nrrd")
    assert voxcl.to_nibabel(image).header["intent_code"] == 1002
    for name in ("a.nii", "b.nrrd", "c.mha", "d.nii"):
        voxcl.write(image, tmp_path / name)
        image = voxcl.read(tmp_path / name)
    assert nib.load(tmp_path / "d.nii").header["intent_code"] == 1002


def test_dicom_tags_stay_behind():
    image = sitk.Image(2, 2, sitk.sitkUInt8)
    for key in ("0010|0010", "PatientName", "coil"):
        image.SetMetaData(key, "x")
    assert dict(voxcl.from_simpleitk(image).meta) == {"coil": "x"}


def test_units_and_extensions_pass_through_nibabels_files(tmp_path):
    meta = {"values.unit": "Gy", "nifti.extension.0": "6:" + b"8 bytes!".hex()}
    image = voxcl.Image(noise(3, 4, 5), meta=meta)
    nib.save(voxcl.to_nibabel(image), tmp_path / "a.nii")
    voxcl.write(image, tmp_path / "b.nii")
    assert dict(voxcl.read(tmp_path / "a.nii").meta) == meta
    assert dict(voxcl.from_nibabel(nib.load(tmp_path / "b.nii")).meta) == meta
