"""Images that the tests make up."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

nib = pytest.importorskip("nibabel")
sitk = pytest.importorskip("SimpleITK")


def oblique_affine(seed=0):
    """Anisotropic and far from the origin, with entries that a NIfTI-1 header holds exactly."""
    rng = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_rotvec(rng.uniform(-0.6, 0.6, 3)).as_matrix() * [0.7, 1.1, 2.3]
    affine[:3, 3] = [912.5, -1040.25, 777.75]
    return affine.astype(np.float32).astype(float)


def noise(shape, dtype=np.float32, seed=0):
    """Over the whole range of an integer type."""
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return rng.uniform(-1000, 3000, shape).astype(dtype)


def save(path, values, affine=None):
    """`values` are indexed x, y, z, as in nibabel."""
    affine = oblique_affine() if affine is None else affine
    image = nib.Nifti1Image(values, affine, dtype=values.dtype)
    image.set_sform(affine, "scanner")
    nib.save(image, path)
    return path


def load(path):
    return np.asanyarray(nib.load(path).dataobj)


def centre(path):
    """In RAS."""
    image = nib.load(path)
    return image.affine @ [*((np.array(image.shape[:3]) - 1) / 2), 1]


def assert_like_simpleitk(source, result, interp, transform=None, fill=0.0):
    """Floats within 1e-4 of the value range and integers within 1, ties and the border aside."""
    image, ours = sitk.ReadImage(source, sitk.sitkFloat64), sitk.ReadImage(result)
    transform = transform or sitk.Transform(image.GetDimension(), sitk.sitkIdentity)
    methods = {
        "nearest": sitk.sitkNearestNeighbor,
        "linear": sitk.sitkLinear,
        "cubic": sitk.sitkBSpline,
    }
    expected = sitk.GetArrayFromImage(sitk.Resample(image, ours, transform, methods[interp], fill))
    actual = sitk.GetArrayFromImage(ours)

    def source_index(index):
        point = ours.TransformContinuousIndexToPhysicalPoint(list(index))
        return image.TransformPhysicalPointToContinuousIndex(transform.TransformPoint(point))

    start = np.array(source_index(np.zeros(actual.ndim)))
    steps = np.array([source_index(axis) for axis in np.eye(actual.ndim)]) - start
    at = np.moveaxis(np.indices(actual.shape)[::-1], 0, -1) @ steps + start + 0.5
    size = np.array(image.GetSize())
    if interp == "nearest":
        doubtful = np.abs(at - np.rint(at)) < 1e-3
    else:
        doubtful = (np.abs(at) < 1e-3) | (np.abs(at - size) < 1e-3)
    compared = ~doubtful.any(axis=-1)
    assert (compared & ((at > 0) & (at < size)).all(axis=-1)).mean() > 0.05

    tolerance = 1e-4 * np.ptp(sitk.GetArrayViewFromImage(image))
    if np.issubdtype(actual.dtype, np.integer):
        expected = np.clip(expected, np.iinfo(actual.dtype).min, np.iinfo(actual.dtype).max)
        tolerance = 1
    assert np.abs(actual - expected)[compared].max() <= tolerance
