"""ITK's text transforms, against SimpleITK's reading of the same files."""

import numpy as np
import pytest
from conftest import data_files
from samples import assert_like_simpleitk, load, nib, noise, save, sitk

KINDS_3D = [
    "Translation",
    "Scale",
    "Affine",
    "Euler3D",
    "Versor",
    "VersorRigid3D",
    "Similarity3D",
    "ScaleVersor3D",
    "ScaleSkewVersor3D",
    "ComposeScaleSkewVersor3D",
]
KINDS_2D = ["Translation", "Affine", "Euler2D", "Similarity2D"]
CLEAN = """#Insight Transform File V1.0
#Transform 0
Transform: Euler3DTransform_double_3_3
Parameters: 0.1 0.2 -0.15 1.5 0 2
FixedParameters: 3 4 5 1
"""


def random_transform(kind, dimensions, seed=0):
    rng = np.random.default_rng(seed)
    make = getattr(sitk, f"{kind}Transform")
    transform = make(dimensions) if kind in ("Translation", "Scale", "Affine") else make()
    parameters = np.array(transform.GetParameters())
    transform.SetParameters(parameters + rng.uniform(-0.15, 0.15, len(parameters)))
    if kind != "Translation":
        transform.SetCenter(rng.uniform(-5, 5, dimensions))
    return transform


@pytest.fixture
def source(tmp_path):
    return save(
        tmp_path / "in.nii", noise((21, 19, 17)), nib.affines.from_matvec(np.eye(3), [-10, -9, -8])
    )


@pytest.mark.parametrize("kind", KINDS_3D)
def test_3d_kinds(command, tmp_path, source, kind):
    transform = random_transform(kind, 3)
    sitk.WriteTransform(transform, tmp_path / "t.tfm")
    command("resample", source, "out.nii", "--transform", "t.tfm")
    assert_like_simpleitk(source, tmp_path / "out.nii", "linear", transform)


@pytest.mark.parametrize(
    ("kind", "parameters", "fixed"),
    [
        ("MatrixOffsetTransformBase_float_3_3", "1 .125 0 0 1 .25 0 0 1 1 2 3", "3 2 1"),
        ("FixedCenterOfRotationAffineTransform_double_3_3", "1 .1 0 0 1 .2 0 0 1 1 2 3", "3 2 1"),
        ("CenteredAffineTransform_double_3_3", "1 .1 0 0 1 .2 0 0 1 3 2 1 1 2 3", "3 2 1"),
        ("QuaternionRigidTransform_double_3_3", ".1 .1 .14 .98 1 2 3", "3 2 1"),
        ("Rigid2DTransform_double_2_2", ".2 1 2", "3 2"),
        ("CenteredRigid2DTransform_double_2_2", ".2 3 2 1 2", "3 2"),
    ],
)
def test_kinds_that_simpleitk_only_reads(command, tmp_path, source, kind, parameters, fixed):
    if kind.endswith("2"):
        source = save(tmp_path / "flat.nii", noise((21, 19)), np.eye(4))
    text = f"Transform: {kind}\nFixedParameters: {fixed}\nParameters: {parameters}\n"
    # Inside a composite, SimpleITK needs no class of its own for the kind.
    composite = f"Transform: CompositeTransform_{kind.partition('_')[2]}\n"
    (tmp_path / "t.tfm").write_text("#Insight Transform File V1.0\n" + composite + text)
    command("resample", source, "out.nii", "--transform", "t.tfm")
    assert_like_simpleitk(
        source, tmp_path / "out.nii", "linear", sitk.ReadTransform(tmp_path / "t.tfm")
    )


@pytest.mark.parametrize("kind", KINDS_2D)
def test_2d_kinds(command, tmp_path, source, kind):
    flat = save(tmp_path / "flat.nii", noise((21, 19)), np.eye(4))
    sitk.WriteTransform(random_transform(kind, 2), tmp_path / "t.txt")
    command("resample", flat, "out.nii", "--transform", "t.txt")
    assert_like_simpleitk(
        flat, tmp_path / "out.nii", "linear", sitk.ReadTransform(tmp_path / "t.txt")
    )
    assert "2D" in command("resample", source, "no.nii", "--transform", "t.txt", status=1).stderr


def test_the_first_listed_acts_first_and_a_composite_the_other_way(command, tmp_path, source):
    first, second = random_transform("Affine", 3, 1), random_transform("Euler3D", 3, 2)
    both = sitk.CompositeTransform([second, first])
    for name, transform in {"first": first, "back": second.GetInverse(), "both": both}.items():
        sitk.WriteTransform(transform, tmp_path / f"{name}.tfm")
    for flags in [
        ["--transform", "first.tfm", "--inverse", "back.tfm"],
        ["--transform", "both.tfm"],
    ]:
        command("resample", source, "out.nii", *flags)
        assert_like_simpleitk(source, tmp_path / "out.nii", "linear", both)


@pytest.mark.parametrize(
    "path",
    data_files(
        "transforms/itk/affine*.tfm", "transforms/itk/rotation.tfm", "transforms/itk/from-*.tfm"
    ),
)
def test_real_files(command, tmp_path, path):
    wide = save(
        tmp_path / "in.nii",
        noise((21, 19, 17)),
        nib.affines.from_matvec(np.eye(3) * 40, [-400, -360, -320]),
    )
    command("resample", wide, "out.nii", "--transform", path)
    # SimpleITK lacks Rigid3DTransform, whose parameters are those of an affine.
    (tmp_path / "t.tfm").write_text(path.read_text().replace(": Rigid3D", ": Affine"))
    assert_like_simpleitk(
        wide, tmp_path / "out.nii", "linear", sitk.ReadTransform(tmp_path / "t.tfm")
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", " \n\n  ").replace(" ", "\t"),
        CLEAN.strip(),
    ],
)
def test_files_as_editors_save_them(command, tmp_path, source, text):
    (tmp_path / "clean.tfm").write_text(CLEAN)
    (tmp_path / "t.TFM").write_bytes(text.encode())
    command("resample", source, "out.nii", "--transform", "t.TFM")
    assert_like_simpleitk(
        source, tmp_path / "out.nii", "linear", sitk.ReadTransform(tmp_path / "clean.tfm")
    )
    assert load(tmp_path / "out.nii").any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1.5", "1,5"), 't.tfm:4: "1,5" is not a number: write a decimal point'),
        (CLEAN.replace(" 0 2\n", "\n"), "t.tfm:3: a 3D Euler3DTransform has 6 parameters, but 4"),
        (CLEAN.replace("Euler3D", "ThinPlate"), "ThinPlateTransform is not supported"),
        (CLEAN.replace("0.2", "nan"), "singular or not finite"),
        ("Transform: AffineTransform_double_3_3\nParameters: 1 2 3 2 4 6 0 0 1 0 0 0", "singular"),
        ("point\n1\n", "t.tfm:1: not an ITK text transform"),
        ("1 0 0 0\n0 1 0 0\n", "name it .mat or .fsl"),
        ("", "holds no transform"),
    ],
)
def test_bad_files_are_refused_with_the_cause(command, tmp_path, source, text, cause):
    (tmp_path / "t.tfm").write_text(text)
    message = command("resample", source, "out.nii", "--transform", "t.tfm", status=1).stderr
    assert "t.tfm" in message and cause in message
    assert not (tmp_path / "out.nii").exists()
