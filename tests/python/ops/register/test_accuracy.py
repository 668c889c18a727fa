"""The default registration of public pairs, against their landmarks and labels."""

import json

import numpy as np
import pytest
import voxcl
from registration_cases import Head, read_pair
from scipy.spatial.transform import Rotation


def registered(folder):
    """The result as SimpleITK sees it, once its field is found free of folds."""
    sitk = pytest.importorskip("SimpleITK")
    fixed, moving = read_pair(folder)
    vectors = np.asarray(voxcl.displacement(fixed, transform=voxcl.register(fixed, moving)), float)
    axes = fixed.grid.affine[:3, :3]
    by_index = np.stack(np.gradient(vectors.astype(np.float32), axis=(2, 1, 0)), axis=-1)
    assert (np.linalg.det(by_index + axes.astype(np.float32)) / np.linalg.det(axes)).min() > 0
    field = sitk.GetImageFromArray(vectors, isVector=True)
    field.CopyInformation(sitk.ReadImage(folder / "fixed.nii.gz"))
    return sitk, sitk.DisplacementFieldTransform(field)


def test_the_landmarks_of_a_breathing_lung_meet(data):
    folder = data / "registration/lung"
    _, warp = registered(folder)
    mapped = [warp.TransformPoint(p) for p in np.loadtxt(folder / "fixed_points.txt").tolist()]
    assert np.linalg.norm(mapped - np.loadtxt(folder / "moving_points.txt"), axis=1).mean() < 1.35


@pytest.mark.parametrize(("case", "least"), [("heads_t1_t2", 0.71), ("abdomen_mr_ct", 0.6)])
def test_labels_overlap_across_contrasts(data, case, least):
    folder = data / "registration" / case
    sitk, warp = registered(folder)
    fixed, moving = (sitk.ReadImage(folder / f"{s}_labels.nii.gz") for s in ("fixed", "moving"))
    carried = sitk.Resample(moving, fixed, warp, sitk.sitkNearestNeighbor)
    a, b = sitk.GetArrayFromImage(fixed), sitk.GetArrayFromImage(carried)
    labels = json.loads((folder / "case.json").read_text())["labels"]
    dice = [2 * np.sum((a == n) & (b == n)) / (np.sum(a == n) + np.sum(b == n)) for n in labels]
    assert np.mean(dice) > least


@pytest.mark.parametrize("seed", [None, *range(20)])
def test_a_head_is_found_in_any_pose(data, seed):
    head = Head(data)
    if seed is not None:
        random = np.random.default_rng(seed)
        head.move(Rotation.random(random_state=random).as_matrix(), random.uniform(-400, 400, 3))
    assert head.error(model="rigid") < 0.1
