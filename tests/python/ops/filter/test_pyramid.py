"""Shrinking and pyramids, against ITK and elastix."""

import shutil
import subprocess

import numpy as np
import pytest
import voxcl
from filter_support import SHAPES, SPACING, oblique
from numpy.testing import assert_allclose, assert_array_equal
from python_support import noise
from samples import nib, sitk
from scipy import ndimage


def centre(image):
    return image.affine @ [*((np.array(image.shape[::-1]) - 1) / 2), 1]


def smoothed_at(image, result, sigma):
    smooth = ndimage.gaussian_filter(
        np.asarray(image, float), (sigma / SPACING)[::-1], mode="nearest"
    )
    to_input = np.linalg.inv(image.affine) @ result.affine
    zyx = to_input[[2, 1, 0]][:, [2, 1, 0, 3]]
    return ndimage.affine_transform(smooth, zyx, output_shape=result.shape, order=1, mode="nearest")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("factor", [(2, 2, 2), (3, 4, 1), (1, 1, 5), (40, 33, 8)])
@pytest.mark.parametrize("sigma", [None, 0, 1.5])
def test_shrink(shape, factor, sigma):
    image = oblique(noise(*shape))
    result = voxcl.shrink(image, factor=factor, sigma=sigma)
    assert result.shape == tuple(np.maximum(np.array(shape) // factor[::-1], 1))
    assert_allclose(centre(result), centre(image), atol=1e-9)
    if sigma is None:
        sigma = np.where(np.array(factor) > 1, factor * SPACING / 2, 0)
    assert_allclose(result, smoothed_at(image, result, sigma), atol=0.01)


@pytest.mark.parametrize("factor", [(2, 2, 2), (3, 4, 1), (5, 7, 3)])
def test_picking_is_itks_shrinking(factor):
    image = voxcl.Image(noise(19, 36, 45), spacing=(0.5, 1, 2), origin=(3, -4, 8))
    theirs = voxcl.from_simpleitk(sitk.Shrink(voxcl.to_simpleitk(image), factor))
    ours = voxcl.shrink(image, factor=factor, pick=True)
    assert_allclose(ours.affine, theirs.affine, atol=1e-9)
    assert_array_equal(ours, theirs)


def test_a_label_map_is_picked_from(tmp_path):
    labels = nib.Nifti1Image(noise(8, 9, 10).round(), np.eye(4))
    labels.header.set_intent("label")
    nib.save(labels, tmp_path / "labels.nii")
    image = voxcl.read(tmp_path / "labels.nii")
    coarse, _ = voxcl.pyramid(image, factors=[(2, 2, 1), 1])
    assert_array_equal(coarse, np.asarray(image)[:, 1::2, 1::2])


def test_levels():
    image = oblique(noise(19, 37, 45))
    levels = voxcl.pyramid(image)
    assert [level.shape for level in levels] == [(4, 9, 11), (9, 18, 22), (19, 37, 45)]
    assert_array_equal(levels[0], voxcl.shrink(image, factor=4))
    assert_array_equal(levels[2], image)
    first, _ = voxcl.pyramid(image, factors=[(2, 2, 1), 1])
    assert_allclose(first, smoothed_at(image, first, SPACING * (1, 1, 0.5)), atol=1e-3)
    _, last = voxcl.pyramid(image, sigmas=[0, 2])
    assert_array_equal(last, voxcl.gaussian(image, sigma=2))
    with pytest.raises(voxcl.ArgumentError, match="agree on the number of levels"):
        voxcl.pyramid(image, levels=3, factors=[2, 1])
    with pytest.raises(voxcl.ArgumentError, match="sigma is -1"):
        voxcl.pyramid(image, sigmas=[1, -1])


def test_the_command_writes_each_level(command, tmp_path):
    image = oblique(noise(9, 12, 14))
    voxcl.write(image, tmp_path / "in.nii")
    command("pyramid", "in.nii", "a.b.nii.gz", "--factor", "4,4,1", "--factor", 2)
    for n, level in enumerate(voxcl.pyramid(image, factors=[(4, 4, 1), 2])):
        assert_allclose(voxcl.read(tmp_path / f"a.b_{n}.nii.gz"), level, atol=1e-4)
    refused = command("pyramid", "none.nii", "x.nii", "--levels", 3, "--sigma", 1, status=2)
    assert "once for each of the 3 levels" in refused.stderr
    uneven = ("--factor", 2, "--factor", 1, "--sigma", 1)
    assert (
        "each of the 2 levels" in command("pyramid", "none.nii", "x.nii", *uneven, status=2).stderr
    )
    assert (
        "from 1 to 20"
        in command("pyramid", "none.nii", "x.nii", *["--factor", 1] * 21, status=2).stderr
    )
    assert "no step" in command("run", "in.nii", "x.nii", "pyramid", status=2).stderr


ELASTIX_PARAMETERS = """
(Registration "MultiResolutionRegistration") (NumberOfResolutions 3)
(FixedImagePyramid "FixedGenericImagePyramid") (MovingImagePyramid "MovingGenericImagePyramid")
(ImagePyramidUseShrinkImageFilter "true") (ImagePyramidRescaleSchedule 5 5 3 3 3 1 1 1 1)
(WritePyramidImagesAfterEachResolution "true") (ResultImageFormat "mha")
(ResultImagePixelType "float") (WriteResultImage "false") (MaximumNumberOfIterations 1)
(Metric "AdvancedMeanSquares") (Optimizer "StandardGradientDescent") (ImageSampler "Full")
(Transform "TranslationTransform") (Interpolator "LinearInterpolator") (SP_a 0)
(Resampler "DefaultResampler") (ResampleInterpolator "FinalBSplineInterpolator")
"""


@pytest.mark.skipif(not shutil.which("elastix"), reason="elastix is not installed")
def test_the_levels_are_elastixs(tmp_path):
    # Whole voxels are left over on both sides, so that elastix's nearest voxel is the centre.
    values = ndimage.gaussian_filter(noise(17, 47, 47), 1.5)
    image = voxcl.Image(values, spacing=SPACING, origin=(3, -4, 8))
    voxcl.write(image, tmp_path / "in.mha")
    (tmp_path / "p.txt").write_text(ELASTIX_PARAMETERS.replace(") (", ")\n("))
    arguments = ["elastix", "-f", "in.mha", "-m", "in.mha", "-p", "p.txt", "-out", "."]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    for n, ours in enumerate(voxcl.pyramid(image, factors=[(5, 5, 3), (3, 3, 1), 1])):
        theirs = voxcl.read(next(tmp_path.glob(f"Fixed*R{n}.mha")))
        assert_allclose(ours.affine, theirs.affine, atol=1e-5)
        assert_allclose(ours, theirs, atol=0.01 * np.ptp(values))


def test_the_levels_share_one_warning(command, tmp_path):
    labels = voxcl.Image(np.ones((8, 8, 8), np.float32), meta={"nifti.intent_code": "1002"})
    with pytest.warns(voxcl.VoxclWarning, match="label") as heard:
        voxcl.pyramid(labels, sigmas=[2, 1])
    assert len(heard) == 1
    voxcl.write(labels, tmp_path / "in.nii")
    result = command("pyramid", "in.nii", "out.nii", "--sigma", 2, "--sigma", 1)
    assert result.stderr.count("warning") == 1
