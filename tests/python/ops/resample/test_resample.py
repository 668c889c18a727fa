"""`voxcl resample` against SimpleITK and closed forms."""

import numpy as np
import pytest
from conftest import data_files
from samples import assert_like_simpleitk, centre, load, nib, noise, oblique_affine, save, sitk

INTERPS = ["nearest", "linear", "cubic"]
SHAPE = (37, 29, 23)


def turn_about_centre(path, file):
    transform = sitk.Euler3DTransform(
        centre(path)[:3] * [-1, -1, 1], 0.2, -0.1, 0.3, (1.5, -2, 0.7)
    )
    sitk.WriteTransform(transform, file)
    return transform


@pytest.mark.parametrize("interp", INTERPS)
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_turned_noise_matches_simpleitk(command, tmp_path, interp, dtype):
    source = save(tmp_path / "in.nii.gz", noise(SHAPE, dtype))
    transform = turn_about_centre(source, tmp_path / "t.tfm")
    command(
        "resample", source, "out.nii.gz", "--transform", "t.tfm", "--interp", interp, "--fill", -5
    )
    assert load(tmp_path / "out.nii.gz").dtype == dtype
    assert_like_simpleitk(source, tmp_path / "out.nii.gz", interp, transform, -5)


@pytest.mark.parametrize("interp", INTERPS)
def test_like_takes_the_grid_and_space_of_the_reference(command, tmp_path, interp):
    source = save(tmp_path / "in.nii", noise(SHAPE))
    reference = nib.Nifti1Image(noise((31, 33, 17), np.uint8), None)
    reference.set_sform(oblique_affine(1) * [0.5, 0.5, 0.5, 1], "mni")
    nib.save(reference, tmp_path / "like.nii")
    command("resample", source, "out.nii", "--like", "like.nii", "--interp", interp)
    result = nib.load(tmp_path / "out.nii")
    assert result.shape == reference.shape and result.header["sform_code"] == 4
    assert np.array_equal(result.affine, reference.affine)
    assert_like_simpleitk(source, tmp_path / "out.nii", interp)


@pytest.mark.parametrize("path", data_files("ct/example_ct*.nii.gz", "mr/t2.nii.gz"))
def test_real_scans_match_simpleitk(command, tmp_path, path):
    command("resample", path, "out.nii.gz", "--spacing", 2.5, "--interp", "cubic")
    assert_like_simpleitk(path, tmp_path / "out.nii.gz", "cubic")


@pytest.mark.parametrize(
    ("flags", "shape", "spacing"),
    [
        (["--spacing", "1"], (26, 32, 53), (1, 1, 1)),
        (["--spacing", "2, 0.5,900"], (13, 64, 1), (2, 0.5, 900)),
        (["--size", "10"], (10, 10, 10), (2.59, 3.19, 5.29)),
        (["--size", "5,6,7", "--spacing", "3"], (5, 6, 7), (3, 3, 3)),
    ],
)
def test_a_new_grid_keeps_the_centre(command, tmp_path, flags, shape, spacing):
    source = save(tmp_path / "in.nii", noise(SHAPE))
    command("resample", source, "out.nii", *flags)
    result = nib.load(tmp_path / "out.nii")
    assert result.shape == shape
    assert np.allclose(
        result.affine[:3, :3] / spacing, oblique_affine()[:3, :3] / [0.7, 1.1, 2.3], atol=1e-6
    )
    assert np.allclose(centre(tmp_path / "out.nii"), centre(source), atol=1e-3)


@pytest.mark.parametrize("dtype", [np.int16, np.uint32, np.int64, np.float64])
def test_identity_returns_the_same_values(command, tmp_path, dtype):
    values = noise(SHAPE, dtype)
    source = save(tmp_path / "in.nii", values)
    for interp in INTERPS:
        command("resample", source, "out.nii", "--interp", interp, "--like", source)
        assert np.array_equal(load(tmp_path / "out.nii"), values)


def test_overshoot_is_clamped(command, tmp_path):
    source = save(tmp_path / "in.nii", np.where(noise(SHAPE) > 1000, 255, 0).astype(np.uint8))
    flags = ["--spacing", 0.6, "--interp", "cubic"]
    command("resample", source, "real.nii", *flags, "--type", "float32")
    command("resample", source, "out.nii", *flags)
    real = load(tmp_path / "real.nii")
    assert real.min() < -20 and real.max() > 275
    assert np.array_equal(load(tmp_path / "out.nii"), np.clip(np.rint(real), 0, 255))


@pytest.mark.parametrize(
    ("name", "rounding"),
    [("int8", "nearest"), ("int16", "truncate"), ("int32", "nearest"), ("uint64", "truncate")],
)
def test_the_device_converts_as_the_host_does(command, tmp_path, name, rounding):
    values = np.array(
        [-1e30, -129, -2.5, -0.7, 0.5, 1.5, 126.6, 2.0**31, 2.0**63, np.inf, np.nan], np.float32
    )
    source = save(tmp_path / "in.nii", values)
    flags = ["--type", name, "--rounding", rounding]
    command("resample", source, "device.nii", *flags)
    assert "clamped" in command("convert", source, "host.nii", *flags).stderr
    whole = (np.rint if rounding == "nearest" else np.trunc)(np.nan_to_num(values))
    expected = [min(max(int(v), np.iinfo(name).min), np.iinfo(name).max) for v in whole]
    assert load(tmp_path / "device.nii").ravel().tolist() == expected
    assert load(tmp_path / "host.nii").ravel().tolist() == expected


@pytest.mark.parametrize("interp", INTERPS)
def test_pieces_equal_the_uncut_result(command, tmp_path, interp):
    source = save(tmp_path / "in.nii", noise((90, 80, 70), np.int16))
    turn_about_centre(source, tmp_path / "t.tfm")
    flags = ["--transform", "t.tfm", "--interp", interp]
    command("resample", source, "whole.nii", *flags)
    command("resample", source, "cut.nii", *flags, "--memory", "1.5M")
    assert (tmp_path / "cut.nii").read_bytes() == (tmp_path / "whole.nii").read_bytes()


def test_ties_do_not_flip_with_the_rounding_of_a_spacing(command, tmp_path):
    values = noise((400, 6, 4), np.int16)
    source = save(tmp_path / "in.nii", values, np.diag([0.5, 0.5, 0.5, 1]))
    for spacing in ["0.999999999", "1", "1.000000001"]:
        command("resample", source, "out.nii", "--spacing", spacing, "--interp", "nearest")
        assert np.array_equal(load(tmp_path / "out.nii"), values[1::2, 1::2, 1::2])


def test_each_frame_and_component_is_resampled_alone(command, tmp_path):
    values = noise((11, 9, 7, 2, 3))
    command("resample", save(tmp_path / "all.nii", values), "all_out.nii", "--spacing", 0.9)
    command(
        "resample", save(tmp_path / "one.nii", values[..., 1, 2]), "one_out.nii", "--spacing", 0.9
    )
    assert np.array_equal(load(tmp_path / "all_out.nii")[..., 1, 2], load(tmp_path / "one_out.nii"))


@pytest.mark.parametrize("interp", ["linear", "cubic"])
def test_a_2d_image_stays_2d(command, tmp_path, interp):
    source = save(tmp_path / "in.nii", noise((41, 23)), np.diag([0.75, 1.25, 5, 1]))
    command("resample", source, "out.nii", "--spacing", 0.5, "--interp", interp)
    assert load(tmp_path / "out.nii").shape == (62, 58)
    assert_like_simpleitk(source, tmp_path / "out.nii", interp)


def test_a_sheared_grid_keeps_a_linear_field(command, tmp_path):
    affine = np.array([[1, 0, 0, 0], [0, 1, 0.5, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    field = np.array([3, -2, 0.5])
    values = np.moveaxis(np.indices((20, 30, 12)), 0, -1) @ affine[:3, :3].T @ field
    source = save(tmp_path / "in.nii", values.astype(np.float32), affine)
    like = save(
        tmp_path / "like.nii", noise((8, 8, 8)), nib.affines.from_matvec(np.eye(3), [4.25, 9.5, 3])
    )
    command("resample", source, "out.nii", "--like", like)
    expected = (np.moveaxis(np.indices((8, 8, 8)), 0, -1) + np.array([4.25, 9.5, 3])) @ field
    assert np.allclose(load(tmp_path / "out.nii"), expected, atol=1e-4)


def test_missing_the_input_is_a_warning(command, tmp_path):
    source = save(tmp_path / "in.nii", noise(SHAPE))
    for distance in [100, 1e13]:
        sitk.WriteTransform(sitk.TranslationTransform(3, (distance, 0, 0)), tmp_path / "far.tfm")
        flags = ["--transform", "far.tfm", "--fill", "nan"]
        assert "entirely outside" in command("resample", source, "out.nii", *flags).stderr
        assert np.isnan(load(tmp_path / "out.nii")).all()
    assert command("resample", source, "out.nii", *flags, "--quiet").stderr == ""
    assert command("resample", source, "out.nii", "--spacing", 2).stderr == ""
