"""What the tests of file formats share."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import BUILD
from scipy.spatial.transform import Rotation

TYPES = [f"{kind}{bits}" for kind in ("uint", "int") for bits in (8, 16, 32, 64)]
TYPES += ["float32", "float64"]

OBLIQUE = np.column_stack(
    [Rotation.from_rotvec([0.3, -0.2, 0.5]).as_matrix() * [0.7, 1.3, 2.5], [-12.5, 30.25, 7]]
)


@dataclass
class Read:
    values: np.ndarray  # frames, z, y, x, components
    matrix: np.ndarray
    info: dict
    warnings: str


@pytest.fixture
def read(command, tmp_path):
    """What voxcl makes of a file."""

    def run(path, *flags):
        result = command("info", "--json", path, *flags)
        info = json.loads(result.stdout)
        command("convert", path, "values-read.raw", *flags)
        values = np.fromfile(tmp_path / "values-read.raw", info["type"])
        shape = (info["frames"], *info["size"][::-1], info["components"])
        return Read(values.reshape(shape), np.array(info["index_to_world"]), info, result.stderr)

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """The message with which a file is refused. It must name the file, and nothing is written."""

    def run(path, *flags):
        message = command("convert", path, "refused.mha", *flags, status=1).stderr
        assert str(path).rsplit("/", 1)[-1] in message
        assert not (tmp_path / "refused.mha").exists()
        return message

    return run


def noise(shape, dtype="int16", seed=0):
    """Values over the whole range of the type."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (random.standard_normal(shape) * 1000).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_values(ours, expected):
    """Axes of size 1 do not count."""
    np.testing.assert_array_equal(np.squeeze(ours), np.squeeze(expected))


def itk_matrix(image):
    n = image.GetDimension()
    axes = np.reshape(image.GetDirection(), (n, n)) * image.GetSpacing()
    matrix, n = np.eye(3, 4), min(n, 3)
    matrix[:n, :n], matrix[:n, 3] = axes[:n, :n], image.GetOrigin()[:n]
    return matrix


def assert_as_itk_reads(ours, path):
    itk = pytest.importorskip("SimpleITK")
    image = itk.ReadImage(str(path))
    assert_values(ours.values, itk.GetArrayFromImage(image))
    np.testing.assert_allclose(ours.matrix, itk_matrix(image), atol=1e-6)


def save_metaimage(path, values, matrix=OBLIQUE, extra=""):
    """`values` has the axes of Read.values. Returns the path."""
    frames, depth, height, width, components = values.shape
    names = [
        "UCHAR",
        "USHORT",
        "UINT",
        "ULONG_LONG",
        "CHAR",
        "SHORT",
        "INT",
        "LONG_LONG",
        "FLOAT",
        "DOUBLE",
    ]
    n = 4 if frames > 1 else 3
    spacing = np.linalg.norm(matrix[:, :3], axis=0)
    direction = np.eye(n)
    direction[:3, :3] = matrix[:, :3] / spacing

    def numbers(items):
        return " ".join(map(str, items))

    path.write_bytes(
        f"NDims = {n}\nDimSize = {numbers([width, height, depth, frames][:n])}\n"
        f"ElementSpacing = {numbers([*spacing, 2.5][:n])}\n"
        f"Offset = {numbers([*matrix[:, 3], 0][:n])}\n"
        f"TransformMatrix = {numbers(direction.T.flat)}\n"
        f"ElementNumberOfChannels = {components}\n{extra}"
        f"ElementType = MET_{names[TYPES.index(values.dtype.name)]}\n"
        "ElementDataFile = LOCAL\n".encode()
        + values.tobytes()
    )
    return path


def needs(name):
    """A mark that skips where the build has the option VOXCL_<name> off."""
    off = f"VOXCL_{name}:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text()
    return pytest.mark.skipif(off, reason=f"built with VOXCL_{name} off")
