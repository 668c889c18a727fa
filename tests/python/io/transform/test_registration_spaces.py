"""The coordinates of FSL, ITK and elastix, against fslpy, SimpleITK and transformix."""

import pickle
import shutil

import format_support
import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
import voxcl
from format_support import assert_as_itk_reads, needs
from fsl.data.image import Image as FslImage
from fsl.transform.flirt import fromFlirt
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from transform_samples import (
    elastix_keys,
    mapped,
    oblique_field,
    run_transformix,
    scatter,
    transformix_points,
    write_elastix,
)

read = format_support.read
RAS = np.diag([-1.0, -1, 1, 1])
VALUES = np.random.default_rng(0).uniform(-50, 50, (9, 8, 7)).astype(np.float32)


def turned(seed, steps=(2, 3, 4)):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(np.array([0.05, 0.1, 0.15]) * seed).as_matrix() * steps
    matrix[:3, 3] = seed, -3, 2
    return matrix


def save(path, sform=(None, 0), qform=(None, 0), pixdim=(2, 3, 4), unit="mm", values=VALUES):
    """nibabel's images would mend these headers."""
    header = nib.Nifti1Header()
    header.set_data_shape(values.shape)
    header.set_qform(*qform)
    header.set_sform(*sform)
    header.set_xyzt_units(unit)
    header["pixdim"][1:4], header["vox_offset"] = pixdim, 352
    path.write_bytes(header.binaryblock + bytes(4) + values.T.tobytes())
    return path


def flirt_file(path, seed):
    np.savetxt(path, turned(seed, (1.05, 0.9, 1)))
    return path


def fslpy_matrix(flirt, fixed, moving):
    """From the fixed image to the moving one, in LPS."""
    forward = fromFlirt(flirt, FslImage(moving), FslImage(fixed), "world", "world")
    return RAS @ np.linalg.inv(forward) @ RAS


@pytest.mark.filterwarnings("ignore::voxcl.VoxclWarning")
@pytest.mark.parametrize("hands", [(1, 1), (1, -1), (-1, 1)])
def test_flirt_measures_in_pixdim(command, tmp_path, hands):
    fixed = save(tmp_path / "f.nii", (turned(1, (2.2 * hands[0], 2.7, 4.4)), 4), (turned(3), 1))
    moving = save(tmp_path / "m.nii", (turned(2, (1.7 * hands[1], 3.3, 3.8)), 2))
    flirt = flirt_file(tmp_path / "t.fsl", 1)
    matrix, points = fslpy_matrix(np.loadtxt(flirt), fixed, moving), scatter(3)
    moved = nib.affines.apply_affine(matrix, points)
    command("convert", fixed, "f2.nii.gz")
    command("gaussian", moving, "m2.nii", "--sigma", 1)
    copies = tmp_path / "f2.nii.gz", tmp_path / "m2.nii"
    assert_allclose(fslpy_matrix(np.loadtxt(flirt), *copies), matrix, atol=1e-5)
    assert_allclose(nib.load(copies[0]).get_qform(), nib.load(fixed).get_qform())
    for one, other in (fixed, moving), copies:
        found = mapped(command, tmp_path, flirt, points, "--fixed", one, "--moving", other)
        assert_allclose(found, moved, atol=1e-4)
    transform, image = voxcl.read_transform(flirt), voxcl.read(moving)
    assert_allclose(transform.points(points, fixed=fixed, moving=image), moved, atol=1e-4)
    assert_allclose(transform.inverse().points(moved, fixed=image, moving=fixed), points, atol=1e-4)

    for grid in {}, {"spacing": 1.7}:
        expected = voxcl.resample(image, like=fixed, transform=voxcl.Transform(matrix), **grid)
        assert np.mean(np.asarray(expected) != 0) > 0.05
        flags = ["--like", fixed, "--transform", flirt, *["--spacing", 1.7] * len(grid)]
        command("resample", moving, "a.nii", *flags)
        step = " ".join(map(str, ["resample", *flags]))
        command("run", moving, "b.nii", step)
        like = pickle.loads(pickle.dumps(voxcl.read(fixed).grid))
        for result in (
            voxcl.read(tmp_path / "a.nii"),
            voxcl.read(tmp_path / "b.nii"),
            voxcl.resample(image, like=like, transform=transform, **grid),
            voxcl.run(image, step),
        ):
            assert_allclose(result, expected, atol=0.01)
            voxcl.write(result, tmp_path / "c.nii")
            zooms = nib.load(tmp_path / "c.nii").header.get_zooms()
            assert_allclose(zooms, result.spacing, rtol=1e-6)


@pytest.mark.filterwarnings("ignore::voxcl.VoxclWarning")
def test_flirt_between_images_that_differ_in_pixdim_alone(tmp_path):
    fixed = save(tmp_path / "f.nii", (turned(1), 2))
    moving = save(tmp_path / "m.nii", (turned(1), 2), pixdim=(2.2, 2.8, 4.1))
    flirt, image = flirt_file(tmp_path / "t.fsl", 1), voxcl.read(moving)
    for like, reference in (fixed, fixed), (None, moving):
        matrix = voxcl.Transform(fslpy_matrix(np.loadtxt(flirt), reference, moving))
        result = voxcl.resample(image, like=like, transform=flirt)
        assert_allclose(result, voxcl.resample(image, transform=matrix), atol=0.01)


def test_flirt_matrices_in_a_row_meet_in_fsl_space(tmp_path):
    fixed = save(tmp_path / "f.nii", (turned(1), 1))
    moving = save(tmp_path / "m.nii", (turned(2, (-1, 2, 5)), 1), pixdim=(1, 2, 5))
    first, second = flirt_file(tmp_path / "a.fsl", 1), flirt_file(tmp_path / "b.fsl", -2)
    matrix = fslpy_matrix(np.loadtxt(first) @ np.loadtxt(second), fixed, moving)
    found = voxcl.read_transform(first).chain(second).points(scatter(3), fixed=fixed, moving=moving)
    assert_allclose(found, nib.affines.apply_affine(matrix, scatter(3)), atol=1e-4)


SHEARED = turned(2) + np.eye(4, k=1) * [[1], [0], [0], [0]]
HEADERS = {
    "no form": {},
    "no form, negative": {"pixdim": (-2, 3, 0)},
    "no form, metres": {"unit": "meter"},
    "scanner sform": {"sform": (turned(2), 1), "qform": (turned(1), 1)},
    "aligned sform": {"sform": (turned(2), 2), "qform": (turned(1), 1)},
    "sheared sform": {"sform": (SHEARED, 1), "qform": (turned(1), 1)},
    "other pixdim": {"sform": (turned(2), 2), "pixdim": (5, 6, 7)},
    "negative": {"qform": (turned(1), 1), "pixdim": (-2, 3, 4)},
    "microns": {"sform": (turned(1), 1), "unit": "micron"},
    "2D": {"sform": (turned(3), 1), "values": VALUES[..., 0]},
}


@pytest.mark.parametrize("name", HEADERS)
def test_nifti_as_itk_reads_it(read, tmp_path, name):
    path = save(tmp_path / "in.nii", **HEADERS[name])
    assert_as_itk_reads(read(path, "--reading", "itk"), path)
    assert ("ITK" in read(path).warnings) == (name not in ("negative", "microns", "2D"))


@needs("NRRD")
@pytest.mark.parametrize(
    "lines",
    [
        "space: RAS\nspace directions: (0,2,0) (3,0,0) (0,0,4)\n"
        'space origin: (1,2,3)\nspace units: "um" "um" "um"',
        'spacings: 2 -3 4\nunits: "cm" "cm" "cm"',
        "axis mins: 100 200 300\naxis maxs: 114 224 336",
    ],
)
def test_nrrd_as_itk_reads_it(read, tmp_path, lines):
    head = "NRRD0004\ntype: float\nendian: little\ndimension: 3\nsizes: 7 8 9\nencoding: raw\n"
    (tmp_path / "in.nrrd").write_bytes(f"{head}{lines}\n\n".encode() + VALUES.tobytes())
    assert_as_itk_reads(read("in.nrrd", "--reading", "itk"), tmp_path / "in.nrrd")


def test_analyze_has_spms_matrix_beside_it(read, tmp_path):
    path = tmp_path / "in.hdr"
    nib.save(nib.Spm2AnalyzeImage(VALUES, turned(2)), path)
    ours = read(path)
    assert_allclose(ours.matrix, (RAS @ turned(2))[:3], atol=1e-9)
    assert ours.warnings == ""
    assert_as_itk_reads(read(path, "--reading", "itk"), path)
    flirt_file(tmp_path / "in.mat", 1)
    assert "which side is left" in read(path).warnings


def write_input(folder, kind):
    if kind == "analyze":
        nib.save(nib.AnalyzeImage(VALUES, np.diag([2, 3, 4, 1])), folder / "in.hdr")
        return "in.hdr"
    if kind == "imagej":
        metadata = {"unit": "micron", "spacing": 2, "axes": "TYX"}
        tifffile.imwrite(
            folder / "in.tif", VALUES, imagej=True, resolution=(0.5, 0.5), metadata=metadata
        )
        return "in.tif"
    if kind == "units":
        format_support.save_metaimage(
            folder / "in.mha", VALUES[None, ..., None], turned(1)[:3], "DistanceUnits = um\n"
        )
        return "in.mha"
    if kind == "one slice":
        format_support.save_metaimage(folder / "in.mha", VALUES[None, :1, ..., None], turned(1)[:3])
        return "in.mha"
    return save(folder / "in.nii", **HEADERS[kind]).name


def assert_as_transformix(command, folder, keys, flags, names):
    flags = ["-tp", write_elastix(folder / "t.txt", keys), *flags]
    theirs = run_transformix(folder, *flags[1:])
    command("transformix", "-out", "ours", *flags)
    for name in names:
        if name.endswith(".txt"):
            assert (folder / "ours" / name).read_text() == (theirs / name).read_text()
            continue
        found, expected = (sitk.ReadImage(each / name) for each in (folder / "ours", theirs))
        assert_allclose(*map(format_support.itk_matrix, (found, expected)), atol=1e-5)
        found, expected = map(sitk.GetArrayFromImage, (found, expected))
        assert np.mean(expected != 0) > 0.02
        assert np.mean(np.abs(found - expected) > 0.01) < 0.002  # A sample may truncate either way.


@pytest.mark.parametrize(
    "kind",
    [
        "no form",
        "aligned sform",
        "2D",
        "analyze",
        pytest.param("imagej", marks=needs("TIFF")),
        "units",
        "one slice",
    ],
)
def test_transformix_places_its_input_as_itk(command, tmp_path, kind):
    keys = elastix_keys("Euler", 2 if kind in ("2D", "one slice") else 3)
    keys["Origin"] = [-8, -8, 1][: len(keys["Size"])]
    assert_as_transformix(
        command, tmp_path, keys, ["-in", write_input(tmp_path, kind)], ["result.mhd"]
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"Index": [2, -3, 1]},
        {"UseDirectionCosines": "false", "Index": [1, 0, -2]},
        {"MovingInternalImagePixelType": "short", "FixedInternalImagePixelType": "short"},
    ],
    ids=["Index", "UseDirectionCosines", "InternalImagePixelType"],
)
def test_keys_of_transformix(command, tmp_path, changes):
    keys = elastix_keys("Affine", 3) | changes
    image = write_input(tmp_path, "units")
    (tmp_path / "p.txt").write_text("index\n2\n1 2 3\n-4 0 7\n")
    names = ["result.mhd", "outputpoints.txt", "fullSpatialJacobian.mhd"]
    assert_as_transformix(
        command, tmp_path, keys, ["-in", image, "-def", "p.txt", "-jacmat", "all"], names
    )
    assert_as_transformix(command, tmp_path, keys, ["-def", "all"], ["deformationField.mhd"])
    if "Index" in changes:
        flags = "--transform", "t.txt", "--order", 3, "--reading", "itk"
        assert command("resample", image, "out.mha", *flags).stderr == ""
        found, expected = (sitk.ReadImage(tmp_path / n) for n in ("out.mha", "theirs/result.mhd"))
        assert_allclose(*map(sitk.GetArrayFromImage, (found, expected)), atol=0.01)


def test_transformix_guesses_nothing(command, tmp_path):
    """resample would keep these labels, and fill around this CT with air."""
    labels = np.kron(VALUES[:3, :3, :3] > 0, np.ones((4, 4, 4), "int16")) * 7
    for values, meta in (
        (labels, {"nifti.intent_code": "1002"}),
        (labels * 150 - 1000, {"values.unit": "HU"}),
    ):
        voxcl.write(voxcl.Image(values, meta=meta), tmp_path / "in.mha")
        assert_as_transformix(
            command, tmp_path, elastix_keys("Euler", 3), ["-in", "in.mha"], ["result.mhd"]
        )


def test_elastix_takes_a_fields_nearest_vector(command, tmp_path):
    sitk.WriteImage(sitk.Cast(oblique_field(3), sitk.sitkVectorFloat32), tmp_path / "field.mha")
    keys = elastix_keys("Euler", 3) | {
        "Transform": "DeformationFieldTransform",
        "NumberOfParameters": 0,
    }
    del keys["TransformParameters"]
    for cosines in "true", "false":
        keys |= {"DeformationFieldFileName": "field.mha", "UseDirectionCosines": cosines}
        assert_as_transformix(command, tmp_path, keys, ["-def", "all"], ["deformationField.mhd"])


@pytest.mark.filterwarnings("ignore:.*outside a displacement field or B-spline")
def test_a_linked_file_acts_once(command, tmp_path):
    files = []
    for n, kind in enumerate(["Euler", "Affine", "BSpline"]):
        link = {"InitialTransformParametersFileName": str(files[-1])} if files else {}
        files.append(write_elastix(tmp_path / f"run/{n}.txt", elastix_keys(kind, 3) | link))
    shutil.copytree(tmp_path / "run", tmp_path / "copy")
    points = scatter(3, 0, 10)
    expected = transformix_points(tmp_path, files[2], points)
    for order in [0, 2], [0, 1, 2], [2, 1, 0], [1, 0, 2]:
        first, *rest = (tmp_path / f"copy/{n}.txt" for n in order)
        flags = [word for each in rest for word in ("--transform", each)]
        assert_allclose(mapped(command, tmp_path, first, points, *flags), expected, atol=1e-4)
    zero, one, two = map(voxcl.read_transform, files)
    shift = voxcl.Transform.translation((1, 0, 0))
    assert_allclose(
        shift.chain(zero).chain(one).chain(two).points(points - [1, 0, 0]), expected, atol=1e-4
    )
    assert_array_equal(one.inverse().chain(zero.inverse()).matrix, one.inverse().matrix)
    assert_allclose(zero.chain(zero).matrix, zero.matrix @ zero.matrix)
    assert_allclose(zero.inverse().chain(one).matrix, one.matrix @ zero.inverse().matrix)
