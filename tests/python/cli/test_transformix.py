"""`voxcl transformix` against transformix itself."""

import re
import shutil
import subprocess

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose

pytestmark = pytest.mark.skipif(not shutil.which("transformix"), reason="elastix is not installed")

EVERYTHING = ("-def", "all", "-jac", "all", "-jacmat", "all")
NUMBER = r"-?\d+(?:\.\d+)?"
REGISTRATION = """
(Registration "MultiResolutionRegistration") (NumberOfResolutions 1)
(FixedImagePyramid "FixedSmoothingImagePyramid") (MovingImagePyramid "MovingSmoothingImagePyramid")
(Metric "AdvancedMeanSquares") (Optimizer "AdaptiveStochasticGradientDescent")
(MaximumNumberOfIterations 30) (ImageSampler "Random") (NumberOfSpatialSamples 300)
(NewSamplesEveryIteration "true") (Interpolator "LinearInterpolator") (Resampler "DefaultResampler")
(ResampleInterpolator "FinalBSplineInterpolator") (AutomaticScalesEstimation "true")
(FinalGridSpacingInPhysicalUnits 12) (HowToCombineTransforms "Compose") (UseDirectionCosines "true")
(WriteResultImage "false") (ResultImagePixelType "float") (DefaultPixelValue -7)
(NumberOfSamplesForExactGradient 2000) (NumberOfGradientMeasurements 3)
""".replace(") (", ")\n(")


def write_blob(path, rank, shift):
    size = (25, 21, 17)[:rank]
    axes = np.meshgrid(*(np.linspace(-1, 1, n) for n in size[::-1]), indexing="ij")
    radius = sum(
        ((2 + a / 2) * (axis - shift * (1 + axes[a - 1]))) ** 2 for a, axis in enumerate(axes)
    )
    image = sitk.GetImageFromArray((1000 * np.exp(-radius)).astype(np.float32))
    turn = (
        sitk.Euler3DTransform((0, 0, 0), 0.2, 0.1, 0.3)
        if rank == 3
        else sitk.Euler2DTransform((0, 0), 0.3)
    )
    image.SetDirection(turn.GetMatrix())
    image.SetSpacing((1.5, 2.0, 2.5)[:rank])
    image.SetOrigin((-30.0, 11.0, 200.0)[:rank])
    sitk.WriteImage(image, path)


@pytest.fixture(scope="module", params=[2, 3])
def registration(request, tmp_path_factory):
    """The folder of an affine and then a B-spline registration that elastix has run."""
    folder = tmp_path_factory.mktemp("elastix")
    write_blob(folder / "fixed.mha", request.param, 0)
    write_blob(folder / "moving.mha", request.param, 0.15)
    flags = ["-f", "fixed.mha", "-m", "moving.mha", "-out", folder, "-threads", "1"]
    for kind in ("Affine", "BSpline"):
        (folder / f"{kind}.txt").write_text(f'(Transform "{kind}Transform"){REGISTRATION}')
        flags += ["-p", f"{kind}.txt"]
    subprocess.run(["elastix", *flags], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def both(command, tmp_path):
    """Runs both programs, checks that they write the same names, and returns their folders."""

    def run(*flags):
        ours, theirs = tmp_path / "ours", tmp_path / "theirs"
        ours.mkdir(exist_ok=True)
        theirs.mkdir(exist_ok=True)
        command("transformix", *flags, "-out", ours)
        arguments = ["transformix", *flags, "-out", theirs]
        subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
        assert {path.name for path in ours.iterdir()} == {path.name for path in theirs.iterdir()}
        return ours, theirs

    return run


def edited(source, target, **values):
    """A parameter file with other values for some keys."""
    text = source.read_text().replace("ParameterFileName", "ParametersFileName")
    for key, value in values.items():
        text = re.sub(rf"\({key} .*\)", "", text) + f"\n({key} {value})\n"
    target.write_text(text)
    return target


def assert_same_image(folders, name, tolerance=None):
    """By default within 1e-4 of the value range."""
    ours, theirs = (sitk.ReadImage(folder / name) for folder in folders)
    assert (ours.GetSize(), ours.GetPixelID()) == (theirs.GetSize(), theirs.GetPixelID())
    for part in (sitk.Image.GetOrigin, sitk.Image.GetSpacing, sitk.Image.GetDirection):
        assert_allclose(part(ours), part(theirs), rtol=1e-6, atol=1e-6)
    found, expected = (sitk.GetArrayFromImage(image).astype(float) for image in (ours, theirs))
    assert np.ptp(expected) > 0
    assert_allclose(found, expected, rtol=0, atol=tolerance or 1e-4 * np.ptp(expected))


def assert_same_points(folders):
    ours, theirs = ((folder / "outputpoints.txt").read_text() for folder in folders)
    assert re.sub(r"-?\d+", "0", ours) == re.sub(r"-?\d+", "0", theirs)
    found, expected = (np.array(re.findall(NUMBER, text), float) for text in (ours, theirs))
    assert_allclose(found, expected, rtol=0, atol=1e-4)


def test_every_image_of_a_registration(both, registration):
    parameters = registration / "TransformParameters.1.txt"
    folders = both(
        "-in", registration / "moving.mha", "-tp", parameters, *EVERYTHING, "-threads", "2"
    )
    for stem in ("result", "deformationField", "spatialJacobian", "fullSpatialJacobian"):
        assert_same_image(folders, f"{stem}.mhd")


def test_nifti_files_have_transformix_layout(both, registration, tmp_path):
    source = registration / "TransformParameters.1.txt"
    parameters = edited(source, tmp_path / "nifti.txt", ResultImageFormat='"nii.gz"')
    folders = both("-tp", parameters, *EVERYTHING)
    for stem in ("deformationField", "spatialJacobian", "fullSpatialJacobian"):
        ours, theirs = (nib.load(folder / f"{stem}.nii.gz") for folder in folders)
        assert (ours.shape, ours.header["intent_code"]) == (
            theirs.shape,
            theirs.header["intent_code"],
        )
        assert_same_image(folders, f"{stem}.nii.gz")


def test_pixel_type_order_and_compression(both, registration, tmp_path):
    parameters = edited(
        registration / "TransformParameters.1.txt",
        tmp_path / "short.txt",
        ResultImagePixelType='"short"',
        FinalBSplineInterpolationOrder=1,
        CompressResultImage='"true"',
    )
    folders = both("-in", registration / "moving.mha", "-tp", parameters)
    assert (folders[0] / "result.zraw").exists()
    assert_same_image(folders, "result.mhd", tolerance=1)


def test_labels_go_to_a_new_folder(command, registration, tmp_path):
    parameters = registration / "TransformParameters.1.txt"
    moving = sitk.ReadImage(registration / "moving.mha")
    middle = float(np.median(sitk.GetArrayViewFromImage(moving)))
    sitk.WriteImage((moving > middle) * 7, tmp_path / "labels.mha")
    command("transformix", "-in", "labels.mha", "-tp", parameters, "-out", "a/b", "--interp=label")
    result = sitk.GetArrayFromImage(sitk.ReadImage(next(tmp_path.glob("a/b/result.mh?"))))
    assert set(result.flat) == {-7, 0, 7}  # The file fills with -7.


def test_the_linear_interpolator_is_no_spline(command, registration, tmp_path):
    """Debian's transformix lacks it, so the reference is resample, which SimpleITK checks."""
    parameters = edited(
        registration / "TransformParameters.1.txt",
        tmp_path / "linear.txt",
        ResampleInterpolator='"FinalLinearInterpolator"',
    )
    moving = registration / "moving.mha"
    command("transformix", "-in", moving, "-tp", parameters, "-out", ".")
    flags = ["--transform", parameters, "--interp", "linear", "--fill", "nan"]
    command("resample", moving, "linear.mha", *flags)
    result, linear = (
        sitk.GetArrayFromImage(sitk.ReadImage(next(tmp_path.glob(f"{name}.mh?"))))
        for name in ("result", "linear")
    )
    inside = ~np.isnan(linear)
    assert inside.any() and np.array_equal(result[inside], linear[inside])


@pytest.mark.parametrize("kind", ["point", "index"])
def test_points_of_a_registration(both, registration, tmp_path, kind):
    fixed = sitk.ReadImage(registration / "fixed.mha")
    points = np.random.default_rng(0).uniform(-5, 25, (50, fixed.GetDimension()))
    if kind == "point":
        points = [fixed.TransformContinuousIndexToPhysicalPoint(index) for index in points]
    np.savetxt(tmp_path / "points.txt", points, header=f"{kind}\n50", comments="")
    flags = ("-tp", registration / "TransformParameters.1.txt", "-def", "points.txt")
    assert_same_points(both(*flags))
    assert_same_points(both(*flags, "-in", registration / "moving.mha"))


def test_the_lung_chain(both, data, tmp_path):
    lung = data / "transforms/elastix_lung3d"
    affine = edited(lung / "transformparameters.3DCT_lung.affine.txt", tmp_path / "affine.txt")
    parameters = edited(
        lung / "TransformParameters_3DCT_lung.MI.bspline.ASGD.001.txt",
        tmp_path / "bspline.txt",
        InitialTransformParametersFileName=f'"{affine}"',
        ResultImagePixelType='"float"',
    )
    points, image = lung / "3DCT_lung_baseline_landmarks.txt", lung / "3DCT_lung_followup_mask.mha"
    folders = both("-tp", parameters, "-in", image, "-def", points)
    assert_same_points(folders)
    assert_same_image(folders, "result.mhd")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("-out . -def all", 2, "needs -tp"),
        ("-tp t.txt -out .", 2, "at least one of"),
        ("-tp t.txt -out . -jac some", 2, "choose from all"),
        ("-tp t.txt -out . -jac all -threads 0", 2, "-threads 0: it must be"),
        ("-tp t.txt -out . -ipp p.txt", 2, "unknown flag -ipp"),
        ("-tp absent.txt -out . -jac all", 1, "absent.txt"),
        ("-tp t.txt -out t.txt/folder -jac all", 1, "t.txt/folder/"),
        ("-tp t.txt -out . -jac all", 1, "t.txt: gives no Size"),
    ],
)
def test_wrong_use(command, tmp_path, flags, status, message):
    (tmp_path / "t.txt").write_text(
        '(Transform "TranslationTransform")\n(TransformParameters 1 2)\n'
    )
    assert message in command("transformix", *flags.split(), status=status).stderr
