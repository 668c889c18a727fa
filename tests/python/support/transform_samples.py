"""Transform files that the tests make up, and the programs that map points through them."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from samples import sitk
from scipy.spatial.transform import Rotation


def direction(dimensions):
    turn = [0.3, -0.2, 0.4] if dimensions == 3 else [0, 0, 0.4]
    return Rotation.from_rotvec(turn).as_matrix()[:dimensions, :dimensions]


def scatter(dimensions, low=-25, high=45, count=200):
    return np.random.default_rng(1).uniform(low, high, (count, dimensions))


def oblique_field(dimensions, seed=0):
    shape = (5, 6, 7)[-dimensions:]
    vectors = np.random.default_rng(seed).uniform(-2, 2, (*shape, dimensions))
    field = sitk.GetImageFromArray(vectors, isVector=True)
    field.SetOrigin((-9, -12.5, -14)[:dimensions])
    field.SetSpacing((6, 7.5, 11)[:dimensions])
    field.SetDirection(direction(dimensions).ravel())
    return field


def oblique_bspline(dimensions, order):
    spline = sitk.BSplineTransform(dimensions, order)
    spline.SetTransformDomainOrigin((-9, -12.5, -14)[:dimensions])
    spline.SetTransformDomainPhysicalDimensions((41, 47, 53)[:dimensions])
    spline.SetTransformDomainMeshSize((2, 3, 4)[:dimensions])
    spline.SetTransformDomainDirection(direction(dimensions).ravel())
    spline.SetParameters(np.random.default_rng(order).uniform(-2, 2, len(spline.GetParameters())))
    return spline


def elastix_keys(kind, dimensions, order=3):
    """A whole file, with an oblique output grid."""
    n, rng = dimensions, np.random.default_rng(2)
    keys = {
        "Transform": f"{kind}Transform",
        "FixedImageDimension": n,
        "MovingImageDimension": n,
        "Size": [13, 11, 9][:n],
        "Index": [0] * n,
        "Spacing": [1.5, 2, 2.5][:n],
        "Origin": [1, -2, 3][:n],
        "Direction": direction(n).ravel().tolist(),
        "UseDirectionCosines": "true",
        "ResultImagePixelType": "float",
    }
    if "BSpline" in kind:
        keys |= {
            "GridSize": [6, 7, 8][:n],
            "GridIndex": [0] * n,
            "GridSpacing": [12, 11, 10][:n],
            "GridOrigin": [-20, -25, -22][:n],
            "GridDirection": direction(n).T.ravel().tolist(),
            "BSplineTransformSplineOrder": order,
        }
        values = rng.uniform(-2, 2, n * np.prod(keys["GridSize"]))
    else:
        neutral = {
            "Translation": [0] * n,
            "Euler": [0] * (3 * n - 3),
            "Similarity": [1, 0, 0, 0] if n == 2 else [0] * 6 + [1],
            "Affine": np.eye(n + 1, n).ravel(),
        }[kind]
        values = neutral + rng.uniform(-0.2, 0.2, len(neutral))
        keys["CenterOfRotationPoint"] = [7, -8, 9][:n]
    return keys | {"NumberOfParameters": len(values), "TransformParameters": values.tolist()}


def elastix_text(keys):
    spaced = json.JSONEncoder(separators=(" ", "")).encode
    return "".join(f"({key} {spaced(value).strip('[]')})\n" for key, value in keys.items())


def elastix_toml(keys):
    text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    return re.sub('"(true|false)"', r"\1", text)


def write_elastix(path, keys):
    path.parent.mkdir(exist_ok=True)
    path.write_text((elastix_toml if path.suffix == ".toml" else elastix_text)(keys))
    return path


def simpleitk_points(transform, points):
    return np.array([transform.TransformPoint(point) for point in points])


def run_transformix(folder, path, *flags):
    """Its results are in folder/theirs."""
    if not shutil.which("transformix"):
        pytest.skip("transformix is not installed")
    (folder / "theirs").mkdir(exist_ok=True)
    arguments = ["transformix", "-out", "theirs", "-tp", path, *flags]
    result = subprocess.run(
        arguments, cwd=folder, capture_output=True, text=True, timeout=120, check=False
    )
    assert result.returncode == 0, result.stdout[-2000:]
    return folder / "theirs"


def transformix_points(folder, path, points):
    np.savetxt(folder / "points.txt", points, header=f"point\n{len(points)}", comments="")
    text = (run_transformix(folder, path, "-def", "points.txt") / "outputpoints.txt").read_text()
    return np.loadtxt(re.findall(r"OutputPoint = \[(.*?)\]", text))


def copy_for_transformix(path, folder):
    """The chain with the key that transformix 5.0 knows, and links that it can follow."""

    def relink(match):
        linked = path.parent / match[1].rpartition("/")[2]
        name = copy_for_transformix(linked, folder) if linked.exists() else match[1]
        return f'InitialTransformParametersFileName "{name}"'

    copy = folder / f"copy-{path.name}"
    copy.write_text(re.sub(r'InitialTransformParameters?FileName "(.*)"', relink, path.read_text()))
    return copy


def mapped(command, folder, path, points, *flags):
    np.savetxt(folder / "in.csv", points, delimiter=",")
    command("points", "in.csv", "out.csv", "--transform", path, *flags)
    return np.loadtxt(folder / "out.csv", delimiter=",", ndmin=2)


def assert_points(actual, expected):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected, axis=1).max() < 1e-3


def refusal(command, folder, path):
    (folder / "in.csv").write_text("1,2\n")
    message = command("points", "in.csv", "no.csv", "--transform", path, status=1).stderr
    assert not (folder / "no.csv").exists()
    return message
