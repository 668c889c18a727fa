"""Volumes of phantoms, against a test of each point."""

import numpy as np
import pytest
import render_reference as ref
import voxcl


def scene(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(list(ref.SOLIDS))
    shapes = [ref.solid(str(k), rng, n % 3, 16, density=n + 0.5) for n, k in enumerate(kinds)]
    given = [ref.as_mesh(s) if s["shape"] in ("box", "pyramid") else s for s in shapes]
    axes = ref.Rotation.random(random_state=rng).as_matrix()
    size, spacing = np.array([29, 23, 19]), np.array([2.3, 2.9, 3.4])
    grid = voxcl.Grid(size, spacing=spacing, origin=-axes @ (size * spacing / 2), direction=axes)
    return shapes, {"shapes": given}, grid


def tops(shapes, grid, shift=(0, 0, 0)):
    index = np.indices(grid.size[::-1])[::-1].transpose(1, 2, 3, 0) + np.array(shift)
    return ref.top_shape(shapes, grid.origin + index * grid.spacing @ np.array(grid.direction).T)


@pytest.mark.parametrize("seed", range(3))
def test_centres(seed):
    shapes, given, grid = scene(seed)
    top = tops(shapes, grid)
    assert len(np.unique(top)) > 6
    labels = voxcl.voxelize(given, like=grid, labels=True)
    assert labels.dtype == "uint16"
    np.testing.assert_array_equal(labels, top + 1)
    np.testing.assert_array_equal(voxcl.voxelize(given, like=grid), ref.densities(shapes)[top])


def test_supersampling_gives_the_mean_or_the_commonest():
    shapes, given, grid = scene(4)
    corners = ref.corners({"shape": "box", "size": [0.5] * 3})
    top = np.array([tops(shapes, grid, shift) for shift in corners])
    means = voxcl.voxelize(given, like=grid, supersample=2)
    np.testing.assert_allclose(means, ref.densities(shapes)[top].mean(0), atol=1e-6)
    votes = [(top + 1 == label).sum(0) for label in range(len(shapes) + 1)]
    labels = voxcl.voxelize(given, like=grid, supersample=2, labels=True)
    np.testing.assert_array_equal(labels, np.argmax(votes, 0))


@pytest.mark.parametrize("keywords", [{}, {"supersample": 3}, {"labels": True}])
def test_the_cut_changes_nothing(keywords):
    given = scene(1)[1]
    keywords = {"size": (67, 45, 39), "spacing": 1.3, **keywords}
    cut = voxcl.voxelize(given, context=voxcl.Context(memory="64K"), **keywords)
    np.testing.assert_array_equal(cut, voxcl.voxelize(given, **keywords))


@pytest.mark.parametrize("mesh", [False, True])
def test_faces_through_voxel_centres_keep_the_volume(mesh):
    box = {"shape": "box", "size": [10, 14, 6]}
    volume = np.asarray(
        voxcl.voxelize({"shapes": [ref.as_mesh(box) if mesh else box]}, size=21, spacing=1)
    )
    assert volume.sum() == volume[7:13, 3:17, 5:15].sum() == 10 * 14 * 6


def test_time_moves_a_surface():
    points = [ref.barrel([radius] * 2, [-10, 10]) for radius in (10, 20)]
    phantom = {"shapes": [{"shape": "surface", "points": points, "periodic": ["u"]}]}
    volume = voxcl.voxelize(phantom, size=41, spacing=1, time=0.75, supersample=4)
    assert np.asarray(volume).sum() == pytest.approx(np.pi * 17.5**2 * 20, rel=2e-3)


def test_the_grid_holds_the_phantom():
    phantom = {"shapes": [{"shape": "box", "size": [20, 8, 2], "center": [6, 0, 0]}]}
    assert voxcl.voxelize(phantom).grid.size == (256, 64, 16)
    assert voxcl.voxelize(phantom, spacing=0.5).grid.size == (64, 16, 4)
    grid = voxcl.voxelize(phantom, size=16).grid
    assert (grid.spacing, grid.origin) == ((2, 2, 2), (-15, -15, -15))


def test_the_command(command, tmp_path):
    command("voxelize", "shepp-logan", "head.nii", "--size", 32, "--spacing", 8, "--labels")
    expected = voxcl.voxelize("shepp-logan", size=32, spacing=8, labels=True)
    np.testing.assert_array_equal(voxcl.read(tmp_path / "head.nii"), expected)
    assert np.asarray(expected).max() > 2
