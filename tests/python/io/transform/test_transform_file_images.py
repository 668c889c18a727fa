"""Images resampled through the public transform files, against SimpleITK and transformix."""

import re

import numpy as np
import pytest
from conftest import data_files
from samples import noise, sitk
from transform_samples import copy_for_transformix, run_transformix


def moving_image(path, low, high):
    """Zero at its border, so that it does not matter on which side of an edge a point falls."""
    size = np.array([23, 21, 19][: len(low)])
    image = sitk.GetImageFromArray(np.pad(noise(size[::-1] - 4), 2))
    image.SetOrigin(np.array(low, float))
    image.SetSpacing(np.subtract(high, low) / size)
    sitk.WriteImage(image, path)
    return image


def assert_resampled_like(command, folder, path, expected):
    sitk.WriteImage(expected, folder / "like.mha")
    command(
        "resample",
        "in.mha",
        "out.mha",
        "--transform",
        path,
        "--like",
        "like.mha",
        "--interp",
        "linear",
    )
    wanted = sitk.GetArrayFromImage(expected)
    actual, given = (
        sitk.GetArrayFromImage(sitk.ReadImage(folder / n)) for n in ("out.mha", "in.mha")
    )
    assert (wanted != 0).mean() > 0.05
    assert np.abs(actual - wanted).max() <= 1e-4 * np.ptp(given)


@pytest.mark.parametrize(
    "path",
    data_files(
        "transforms/**/*[Cc]omposite*.h5",
        "transforms/ants/*.mat",
        "transforms/elastix_translation/ITK*",
    ),
)
def test_itk_files(command, tmp_path, path):
    transform = sitk.ReadTransform(path)
    n = transform.GetDimension()
    image = moving_image(tmp_path / "in.mha", [-101.3] * n, [240] * n)
    assert_resampled_like(command, tmp_path, path, sitk.Resample(image, transform))


@pytest.mark.parametrize("path", data_files("transforms/ants/warp*.nii.gz"))
def test_ants_warps_with_points_marked_as_outside(command, tmp_path, path):
    field = sitk.ReadImage(path, sitk.sitkVectorFloat64)
    centre = np.array(field.TransformIndexToPhysicalPoint([20, 20, 2]))
    reach = np.array([25, 25, 50])
    image = moving_image(tmp_path / "in.mha", centre - reach, centre + reach)
    expected = sitk.Resample(image, sitk.DisplacementFieldTransform(field))
    assert_resampled_like(command, tmp_path, path, expected)


@pytest.mark.parametrize(
    "path",
    data_files("transforms/elastix_head2d/*/Trans*.txt", "transforms/elastix_lung3d/[Tt]rans*.txt"),
)
def test_elastix_files(command, tmp_path, path):
    lung = "lung" in path.name
    bounds = ([-170, -170, -1440], [10, 70, -1070]) if lung else ([-5, -5], [260, 260])
    moving_image(tmp_path / "in.mha", *bounds)
    copy = copy_for_transformix(path, tmp_path)
    text = copy.read_text()
    for key, values in {
        "Size": "21 27 23" if lung else "45 43",
        "Spacing": "7.3 7.7 13.9" if lung else "5.7 5.9",
        "FinalBSplineInterpolationOrder": "1",
        "ResultImagePixelType": '"float"',
        "ResultImageFormat": '"mha"',
    }.items():
        text = re.sub(rf"\({key} .*\)", f"({key} {values})", text)
    copy.write_text(text)
    expected = sitk.ReadImage(run_transformix(tmp_path, copy, "-in", "in.mha") / "result.mha")
    assert_resampled_like(command, tmp_path, path, expected)
