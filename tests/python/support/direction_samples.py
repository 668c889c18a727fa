"""Diffusion scans, vectors and tensors on awkward grids, and other programs' view of them."""

import nibabel as nib
import nrrd
import numpy as np
from scipy.linalg import polar
from scipy.spatial.transform import Rotation

RAS = np.diag([-1.0, -1, 1])
SIZE = (5, 6, 7)
OBLIQUE = Rotation.from_rotvec([0.3, -0.2, 0.4]).as_matrix() * [1.5, 2, 2.5]
AXES = {
    "oblique": OBLIQUE,
    "left-handed": OBLIQUE * [1, -1, 1],
    "sagittal": OBLIQUE[:, [1, 2, 0]],
    "sheared": OBLIQUE @ [[1, 0, 0], [0, 1, 0.4], [0, 0, 1]],
}
FRAME = Rotation.from_rotvec([-0.7, 0.1, 0.5]).as_matrix()
SPACES = {"LPS": np.eye(3), "RAS": RAS, "LAS": np.diag([1.0, -1, 1])}
UPPER, LOWER = (..., *np.triu_indices(3)), (..., *np.tril_indices(3))

B_VALUES = np.array([0, 1000, 1000, 250, 3000.0])
GRADIENTS = np.random.default_rng(3).normal(size=(5, 3))
GRADIENTS *= (B_VALUES > 0)[:, None] / np.linalg.norm(GRADIENTS, axis=1, keepdims=True)


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def tensors():
    root = noise(*SIZE, 3, 3)
    return root @ root.swapaxes(-1, -2)


def save_nifti(path, values, axes=OBLIQUE, intent=0):
    """`values` are (x, y, z, frames), or with an intent (x, y, z, components)."""
    affine = np.eye(4)
    affine[:3, :3] = RAS @ axes
    image = nib.Nifti1Image(values[:, :, :, None] if intent else values, affine)
    image.header.set_intent(intent, (3,) if intent == 1005 else ())
    nib.save(image, path)
    return path


def save_nrrd(path, values, kind, space="LPS", frame=None, first=True, keys=()):
    """`values` are (x, y, z, list); the columns of `frame` are its axes in the file's space."""
    axes, none = list((SPACES[space] @ OBLIQUE).T), [np.full(3, np.nan)]
    header = {
        "space": space,
        "space directions": none + axes if first else axes + none,
        "kinds": [kind] + ["domain"] * 3 if first else ["domain"] * 3 + [kind],
        **dict(keys),
    }
    if frame is not None:
        header["measurement frame"] = frame.T
    nrrd.write(str(path), np.moveaxis(values, -1, 0) if first else values, header)
    return path


def words(numbers):
    return " ".join(f"{number:.17g}" for number in numbers)


def dwmri_keys(to_file=SPACES["LPS"]):
    scaled = GRADIENTS @ to_file.T * np.sqrt(B_VALUES / 3000)[:, None]
    keys = {f"DWMRI_gradient_{n:04}": words(row) for n, row in enumerate(scaled)}
    return {"modality": "DWMRI", "DWMRI_b-value": "3000", **keys}


def fsl_axes(axes):
    """From FSL's voxel axes to LPS, given the matrix from index to LPS."""
    unit = axes / np.linalg.norm(axes, axis=0)
    return polar(unit * [-1 if np.linalg.det(axes) > 0 else 1, 1, 1])[0]


def save_fsl(folder, name="dwi", axes=OBLIQUE, ending=".nii"):
    np.savetxt(folder / f"{name}.bval", [B_VALUES])
    np.savetxt(folder / f"{name}.bvec", fsl_axes(axes).T @ GRADIENTS.T)
    return save_nifti(folder / (name + ending), noise(*SIZE, 5), axes)


def table_of_keys(keys, frame=SPACES["LPS"]):
    """The b-values and LPS directions, as Slicer takes them."""
    names = sorted(key for key in keys if key.startswith("DWMRI_gradient_"))
    vectors = np.array([keys[name].split() for name in names], float) @ frame.T
    lengths = np.linalg.norm(vectors, axis=1)
    b_values = float(keys["DWMRI_b-value"]) * (lengths / lengths.max()) ** 2
    return b_values, vectors / np.maximum(lengths, 1e-30)[:, None]


def table_in(path):
    if path.suffix == ".nrrd":
        header = nrrd.read_header(str(path))
        assert (header["modality"], header["space"]) == ("DWMRI", "left-posterior-superior")
        return table_of_keys(header, header["measurement frame"].T)
    stem = str(path).removesuffix(".gz")[:-4]
    axes = fsl_axes(RAS @ nib.load(path).affine[:3, :3])
    return np.loadtxt(stem + ".bval"), (axes @ np.loadtxt(stem + ".bvec")).T


def assert_table(table, gradients=GRADIENTS, tolerance=2e-6):
    np.testing.assert_allclose(table[0], B_VALUES, rtol=1e-6)
    np.testing.assert_allclose(table[1], gradients, atol=tolerance)


def by_xyz(array):
    return np.asarray(array).transpose(2, 1, 0, 3)


VECTORS, TENSORS = noise(*SIZE, 3), tensors()
IN_FRAME = (FRAME.T @ RAS @ TENSORS @ RAS @ FRAME).astype(np.float32)
CONFIDENT = np.ones((*SIZE, 1), np.float32)

FIELDS = {
    "1006": lambda to: save_nifti(to / "in.nii", VECTORS * np.float32([-1, -1, 1]), intent=1006),
    "1007": lambda to: save_nifti(to / "in.nii", VECTORS, intent=1007),
    "LAS": lambda to: save_nrrd(to / "in.nrrd", VECTORS @ SPACES["LAS"], "vector", "LAS"),
    "frame": lambda to: save_nrrd(
        to / "in.nrrd", VECTORS @ RAS @ FRAME, "3-vector", "RAS", FRAME, first=False
    ),
}
TENSOR_FILES = {
    "1005": lambda to: save_nifti(to / "in.nii", TENSORS[LOWER], intent=1005),
    "symmetric": lambda to: save_nrrd(to / "in.nrrd", TENSORS[UPPER], "3D-symmetric-matrix"),
    "masked": lambda to: save_nrrd(
        to / "in.nrrd",
        np.concatenate([CONFIDENT, IN_FRAME[UPPER]], -1),
        "3D-masked-symmetric-matrix",
        "RAS",
        FRAME,
    ),
    "whole": lambda to: save_nrrd(
        to / "in.nrrd", IN_FRAME.reshape(*SIZE, 9), "3D-matrix", "RAS", FRAME
    ),
}
