"""elastix's parameter files, against transformix and closed forms."""

import ctypes
import re

import numpy as np
import pytest
import voxcl
from conftest import data_files
from samples import sitk
from transform_samples import (
    assert_points,
    copy_for_transformix,
    elastix_keys,
    elastix_text,
    elastix_toml,
    mapped,
    oblique_bspline,
    oblique_field,
    refusal,
    scatter,
    simpleitk_points,
    transformix_points,
    write_elastix,
)
from voxcl import _abi

INITIAL = "InitialTransformParametersFileName"
EULER = elastix_keys("Euler", 3)
TEXT, TOML = elastix_text(EULER), elastix_toml(EULER)


def shift(x, initial="NoInitialTransform"):
    return {"Transform": "TranslationTransform", "TransformParameters": [x, 0], INITIAL: initial}


def assert_like_transformix(command, folder, keys, points):
    expected = transformix_points(folder, write_elastix(folder / "t.txt", keys), points)
    assert np.abs(expected - points).max() > 0.05
    for path in folder / "t.txt", write_elastix(folder / "t.toml", keys):
        assert_points(mapped(command, folder, path, points), expected)


@pytest.mark.parametrize(
    "path",
    data_files("transforms/elastix_head2d/*/Trans*.txt", "transforms/elastix_lung3d/[Tt]rans*.txt"),
)
def test_real_registrations(command, tmp_path, path):
    lung = "lung" in path.name
    points = scatter(3, [-190, -190, -1450], [30, 90, -1050]) if lung else scatter(2, -30, 290)
    expected = transformix_points(tmp_path, copy_for_transformix(path, tmp_path), points)
    assert_points(mapped(command, tmp_path, path, points), expected)


@pytest.mark.parametrize("path", data_files("transforms/elastix_translation/*.txt"))
def test_real_files_that_only_newer_versions_read(command, tmp_path, path):
    points = scatter(2)
    step = [1, 0] if path.name.startswith("Initial") else [1, -2]
    assert_points(mapped(command, tmp_path, path, points), points + step)


@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize(
    ("kind", "order"),
    [
        ("Translation", 0),
        ("Euler", 0),
        ("Affine", 0),
        ("BSpline", 1),
        ("BSpline", 2),
        ("RecursiveBSpline", 3),
    ],
)
def test_kinds(command, tmp_path, kind, order, n):
    assert_like_transformix(command, tmp_path, elastix_keys(kind, n, order), scatter(n))


@pytest.mark.parametrize("n", [2, 3])
def test_similarity_which_debians_transformix_lacks(command, tmp_path, n):
    keys, points = elastix_keys("Similarity", n), scatter(n)
    transform = getattr(sitk, f"Similarity{n}DTransform")()
    transform.SetParameters(keys["TransformParameters"])
    transform.SetCenter(keys["CenterOfRotationPoint"])
    actual = mapped(command, tmp_path, write_elastix(tmp_path / "t.txt", keys), points)
    assert_points(actual, simpleitk_points(transform, points))


def test_the_other_order_of_angles(command, tmp_path):
    assert_like_transformix(command, tmp_path, EULER | {"ComputeZYX": "true"}, scatter(3))


def test_a_grid_that_starts_at_another_index(command, tmp_path):
    keys, points = elastix_keys("BSpline", 2), scatter(2)
    step = np.reshape(keys["GridDirection"], (2, 2)).T @ np.multiply(keys["GridSpacing"], [2, -1])
    expected = transformix_points(tmp_path, write_elastix(tmp_path / "t.txt", keys), points)
    moved = keys | {"GridIndex": [2, -1], "GridOrigin": (keys["GridOrigin"] - step).tolist()}
    assert_points(
        mapped(command, tmp_path, write_elastix(tmp_path / "t.txt", moved), points), expected
    )


def test_a_spline_ends_before_its_upper_edge(command, tmp_path):
    keys = elastix_keys("BSpline", 2) | {"GridDirection": [1, 0, 0, 1], "GridSpacing": [8, 8]}
    edges = np.array([[1, 2], [4, 2], [2, 1], [2, 5], [2, 2]]) * 8.0 + keys["GridOrigin"]
    assert_like_transformix(command, tmp_path, keys, edges)


@pytest.mark.parametrize("how", ["Compose", "Add"])
def test_chains(command, tmp_path, how):
    write_elastix(tmp_path / "0.txt", elastix_keys("Affine", 3))
    write_elastix(tmp_path / "1.txt", elastix_keys("BSpline", 3) | {INITIAL: "0.txt"})
    keys = EULER | {INITIAL: "1.txt", "HowToCombineTransforms": how}
    assert_like_transformix(command, tmp_path, keys, scatter(3))


def test_binary_parameters(command, tmp_path):
    keys = elastix_keys("BSpline", 2)
    np.array(keys["TransformParameters"]).tofile(tmp_path / "t.dat")
    keys |= {"TransformParameters": "t.dat", "UseBinaryFormatForTransformationParameters": "true"}
    assert_like_transformix(command, tmp_path, keys, scatter(2))


def test_deformation_fields(command, tmp_path):
    field = oblique_field(3)
    sitk.WriteImage(sitk.Cast(field, sitk.sitkVectorFloat32), tmp_path / "field.mhd")
    keys = EULER | {
        "Transform": "DeformationFieldTransform",
        "NumberOfParameters": 0,
        "DeformationFieldFileName": "field.mhd",
    }
    del keys["TransformParameters"]
    assert_like_transformix(
        command, tmp_path, keys | {"DeformationFieldInterpolationOrder": 1}, scatter(3)
    )
    assert_like_transformix(command, tmp_path, keys, scatter(3))


@pytest.mark.parametrize(
    ("kind", "transform"),
    [
        ("Euler", sitk.Euler3DTransform((1, 2, 3), 0.1, 0.2, 0.3, (4, 5, 6))),
        ("BSpline", oblique_bspline(3, 3)),
    ],
)
def test_itk_parameters(command, tmp_path, kind, transform):
    keys = {
        "Transform": f"{kind}Transform",
        "ITKTransformParameters": transform.GetParameters(),
        "ITKTransformFixedParameters": transform.GetFixedParameters(),
    }
    points = scatter(3)
    actual = mapped(command, tmp_path, write_elastix(tmp_path / "t.txt", keys), points)
    assert_points(actual, simpleitk_points(transform, points))


@pytest.mark.parametrize(
    ("link", "step"),
    [("a.txt", 1), ("b.txt", 3), ("/gone/b.txt", 3), ("C:\\gone\\b.txt", 3)],
)
def test_where_links_are_looked_for(command, tmp_path, link, step):
    for name, x in {"a.txt": 1, "run/a.txt": 2, "run/b.txt": 3}.items():
        write_elastix(tmp_path / name, shift(x))
    path = write_elastix(tmp_path / "run/t.toml", shift(0, link))
    assert_points(mapped(command, tmp_path, path, np.zeros((1, 2))), np.array([[step, 0]]))
    warnings = command("points", "in.csv", "out.csv", "--transform", path).stderr
    assert ("is not found; using" in warnings) == ("gone" in link)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, (3, 0, "int16", b"mhd", False)),
        (
            {"FinalBSplineInterpolationOrder": 5, "DefaultPixelValue": -7.5},
            (5, -7.5, "int16", b"mhd", False),
        ),
        (
            {
                "ResampleInterpolator": "FinalLinearInterpolator",
                "ResultImagePixelType": "unsigned char",
            },
            (-1, 0, "uint8", b"mhd", False),
        ),
        (
            {
                "ResampleInterpolator": "FinalNearestNeighborInterpolator",
                "ResultImageFormat": "nii.gz",
                "CompressResultImage": "true",
            },
            (0, 0, "int16", b"nii.gz", True),
        ),
    ],
)
def test_the_outermost_file_describes_the_result(tmp_path, keys, expected):
    inner = write_elastix(tmp_path / "inner.txt", elastix_keys("Affine", 2))
    grid = {
        "Size": [5, 6],
        "Index": [1, 2],
        "Spacing": [2, 3],
        "Origin": [10, 20],
        "Direction": [0, 1, -1, 0],
    }
    transform = voxcl.read_transform(
        write_elastix(tmp_path / "t.txt", shift(1, str(inner)) | grid | keys)
    )
    hints = _abi.voxcl_result_hints()
    assert _abi.lib.voxcl_transform_hints(transform._handle, ctypes.byref(hints))
    type_name = _abi.lib.voxcl_type_name(hints.type).decode()
    assert (hints.order, hints.fill, type_name, hints.format, hints.compress) == expected
    assert list(hints.grid.size) == [5, 6, 1]
    assert list(hints.grid.index_to_world)[:8] == [0, -3, 0, 4, 2, 0, 0, 22]


def test_the_longest_chain(command, tmp_path):
    for n in range(65):
        write_elastix(tmp_path / f"{n}.txt", shift(1, f"{n - 1}.txt") if n else shift(1))
    assert_points(mapped(command, tmp_path, "63.txt", np.zeros((1, 2))), np.array([[64, 0]]))
    assert "limit of 64 files" in refusal(command, tmp_path, "64.txt")


def test_doubtful_keys_are_warnings(command, tmp_path):
    write_elastix(tmp_path / "t.txt", shift(1) | {"UseDirectionCosines": "false", "Size": [2, 2]})
    (tmp_path / "in.csv").write_text("1,2\n")
    warning = command("points", "in.csv", "out.csv", "--transform", "t.txt").stderr
    assert "UseDirectionCosines false, so" in warning
    assert "t.txt: Spacing is missing; using 1" in warning


@pytest.mark.parametrize(
    ("other", "link", "cause"),
    [
        (shift(1), "gone.txt", 't.txt:3: the linked file "gone.txt" is neither'),
        (shift(1), "earlier/t.txt", 't.txt:3: the linked file "earlier/t.txt" is neither'),
        (shift(1), "t.txt", "t.txt:3: the link to t.txt closes a cycle"),
        (shift(1, "./t.txt"), "other.txt", "other.txt:3: the link to ./t.txt closes a cycle"),
        (EULER, "other.txt", "t.txt:3: this transform is 2D, but other.txt is 3D"),
        (shift("x"), "other.txt", 'other.txt:2: "x" is not a number'),
    ],
)
def test_bad_links(command, tmp_path, other, link, cause):
    write_elastix(tmp_path / "other.txt", other)
    write_elastix(tmp_path / "t.txt", shift(1, link))
    assert cause in refusal(command, tmp_path, "t.txt")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text, comment: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text, comment: text.replace("\n", "\r").strip(),
        lambda text, comment: text.replace(" ", " \t ").replace("\n", " \n\n\t"),
        lambda text, comment: f"{comment} a: (b\n" + text.replace("\n", f' {comment} "c) = [\n'),
        lambda text, comment: text.upper(),
        lambda text, comment: text.replace(" ", "\xa0"),
        lambda text, comment: re.sub(r"(\d,?) ", r"\1\n  ", text),
    ],
    ids=["windows", "mac", "blanks", "comments", "capitals", "pasted", "wrapped"],
)
def test_files_as_people_edit_them(command, tmp_path, edit):
    points = scatter(3)
    expected = mapped(command, tmp_path, write_elastix(tmp_path / "clean.txt", EULER), points)
    for name, text, comment in ("t.txt", TEXT, "//"), ("t.toml", TOML, "#"):
        (tmp_path / name).write_bytes(edit(text, comment).encode())
        assert np.array_equal(mapped(command, tmp_path, name, points), expected)


def changed(**keys):
    return elastix_text({k: v for k, v in (EULER | keys).items() if v is not None})


BAD = {
    "t:1: the transform kind SplineKernelTransform is not": changed(
        Transform="SplineKernelTransform"
    ),
    "t:13: NumberOfParameters is 7, but 6 are given": changed(NumberOfParameters=7),
    "t:12: a 3D Euler3DTransform has 6 parameters, but 2": changed(
        NumberOfParameters=None, TransformParameters=[1, 2]
    ),
    "t: CenterOfRotationPoint is missing": changed(CenterOfRotationPoint=None),
    "t: TransformParameters is missing": changed(TransformParameters=None),
    "t: Transform is missing": changed(Transform=None),
    "t:2: FixedImageDimension 4 is not supported": changed(FixedImageDimension=4),
    "t:3: a transform between 2D and 3D": changed(MovingImageDimension=2),
    "t:4: Size must be 3 number(s)": changed(Size=[1, 2]),
    "t:4: Index must be whole numbers": changed(Index=[0, 0.5, 0]),
    't:10: the pixel type "half"': changed(ResultImagePixelType="half"),
    "t:14: ResultImageFormat must be an ending": changed(ResultImageFormat="a/b.nii"),
    "t:14: the interpolator RayCast": changed(ResampleInterpolator="RayCast"),
    "t:14: FinalBSplineInterpolationOrder 6": changed(FinalBSplineInterpolationOrder=6),
    "t:14: ComputeZYX must be true or false": changed(ComputeZYX="yes"),
    "must be Compose or Add": changed(HowToCombineTransforms="Composed", **{INITIAL: "a"}),
    "cyclic": elastix_text(elastix_keys("BSpline", 2) | {"UseCyclicTransform": "true"}),
    "but 84 are given": elastix_text(elastix_keys("BSpline", 2) | {"GridSize": [1e9, 1e9]}),
    "t:14: a parameter's name": TEXT + "(DefaultPixelValue:5)",
    "t:14: size is given twice, first in line 4": TEXT + "(size 1 1 1)",
    't:4: the closing ")" is missing': TEXT.replace("11 9)", "11 9"),
    "t:1: the closing quotation mark": TEXT.replace('m")', "m)"),
    "t:6: Spacing must be 3 number(s) with decimal points": TEXT.replace("1.5", "1,5"),
    "t:6: Spacing must be 3": TOML.replace("1.5", "1,5"),
    't:4: "," or "]" is expected': TOML.replace("13,", "13"),
    "t:14: elastix's TOML files have no tables": TOML + "[table]",
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_files(command, tmp_path, cause):
    (tmp_path / "t").write_text(BAD[cause])
    assert cause in refusal(command, tmp_path, "t")


def test_numbers_of_any_length_are_rounded_correctly(tmp_path):
    rng = np.random.default_rng(0)
    words = ["5.", ".5", "-.5", "+7", "007", "1e-3", "123456789012345", "1234567890123456"]
    words += [f"{rng.normal() * 10.0 ** rng.integers(-3, 9):.{n % 18}f}" for n in range(200)]
    for word in words:
        path = tmp_path / "t.txt"
        path.write_text(f'(Transform "TranslationTransform")\n(TransformParameters {word} 0)')
        assert voxcl.read_transform(path).matrix[0, 3] == float(word)
