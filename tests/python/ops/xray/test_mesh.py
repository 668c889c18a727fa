"""Meshes of phantoms are watertight, face outwards, and hold what the shapes hold."""

import numpy as np
import pytest
import render_reference as ref
import voxcl


def assert_watertight(triangles):
    """Each edge runs once in each direction."""
    edges = ref.directed_edges(triangles).reshape(-1, 2)
    forwards, backwards = np.sort(edges @ [1 << 32, 1]), np.sort(edges @ [1, 1 << 32])
    assert np.diff(forwards).all()
    np.testing.assert_array_equal(forwards, backwards)


def area_vectors(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


@pytest.fixture
def mesh_of(tmp_path):
    def write(*shapes, **keywords):
        voxcl.write_mesh({"shapes": shapes}, tmp_path / "mesh.stl", **keywords)
        triangles = ref.read_stl(tmp_path / "mesh.stl")
        assert_watertight(triangles)
        return triangles

    return write


@pytest.mark.parametrize("clips", [0, 1, 3])
@pytest.mark.parametrize("kind", ref.SOLIDS)
def test_solids(kind, clips, mesh_of, tmp_path):
    rng = np.random.default_rng(clips)
    solid = ref.solid(kind, rng, clips)
    triangles = mesh_of(solid, segments=128 if kind in ("sphere", "ellipsoid") else 256)
    hull = ref.ConvexHull(triangles.reshape(-1, 3))
    assert ref.signed_volumes(triangles).sum() == pytest.approx(hull.volume, rel=1e-3)
    assert np.linalg.norm(area_vectors(triangles), axis=1).sum() == pytest.approx(
        hull.area, rel=1e-3
    )
    scan = ref.oblique_scan(rng, views=1)
    expected = ref.integrals([solid], scan)
    error = np.abs(voxcl.render(tmp_path / "mesh.stl", scan=scan) - expected)
    assert error.sum() < 2e-3 * expected.sum()


@pytest.mark.parametrize(
    ("clip", "volume"),
    [([1, 1, 0, 0], 4), ([1, 1, 1, -1], 4 / 3), ([0, 0, 1, 1], 8), ([1, 1, 1, 0], 4)],
)
def test_planes_through_corners_edges_and_faces(clip, volume, mesh_of):
    triangles = mesh_of({"shape": "box", "size": [2, 2, 2], "clips": [clip]})
    assert ref.signed_volumes(triangles).sum() == pytest.approx(volume, rel=1e-5)
    assert np.linalg.norm(area_vectors(triangles), axis=1).min() > 1e-3


@pytest.mark.parametrize("seed", range(8))
def test_caps_leave_holes_open_and_do_not_fold(seed, mesh_of):
    rng = np.random.default_rng(seed)
    ring = ref.barrel([20], [0], 12)[0] * rng.uniform(0.85, 1.15, (12, 1))
    normal = np.array([*rng.uniform(-0.1, 0.1, 2) * seed, 1])
    torus = {"shape": "curve", "points": ring, "periodic": ["u"], "radius": 3, "samples": [90, 12]}
    halves = [mesh_of({**torus, "clips": [[*side * normal, 0]]}) for side in (1, -1)]
    whole = ref.signed_volumes(mesh_of(torus)).sum()
    assert sum(ref.signed_volumes(half).sum() for half in halves) == pytest.approx(whole, rel=1e-5)
    cap = halves[0][np.abs(halves[0] @ normal).max(1) < 1e-4]
    assert len(cap) > 20
    assert (area_vectors(cap) @ normal).min() > -1e-6


def cubes(*layout):
    """One mesh of cubes (side, x, y); one with a negative side is inside out."""
    unit = ref.as_mesh({"shape": "box", "size": [1, 1, 1]})
    vertices = [side * unit["vertices"] + [x, y, 0] for side, x, y in layout]
    triangles = [unit["triangles"] + 8 * n for n in range(len(layout))]
    return {"shape": "mesh", "vertices": np.vstack(vertices), "triangles": np.vstack(triangles)}


def test_shells_that_face_the_wrong_way_are_closed_too(mesh_of, tmp_path):
    mesh_of({**cubes((20, 0, 0), (4, 0, 0), (-6, 30, 0)), "clips": [[0, 0, 1, 0]]})
    volume = np.asarray(voxcl.voxelize(tmp_path / "mesh.stl", size=80, spacing=1)).sum()
    assert volume == (20**3 - 4**3 + 6**3) / 2


def test_a_cap_with_several_holes_and_an_island(mesh_of):
    holes = [(-4, x, y) for x, y in [(-5, 0), (0, 0), (5, 0), (5, 5), (-5, -6)]]
    triangles = mesh_of({**cubes((20, 0, 0), *holes, (2, 0, 0)), "clips": [[0, 0, 1, 0]]})
    areas = area_vectors(triangles[np.abs(triangles[..., 2]).max(1) < 1e-5])[:, 2]
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(400 - 5 * 16 + 4, rel=1e-5)


def test_a_moving_surface_is_the_one_that_is_rendered(mesh_of, tmp_path):
    points = [ref.barrel([0, r, 1.3 * r, 0], [-20, -20, 20, 20], 7) for r in (10, 20)]
    surface = {"shape": "surface", "points": points, "periodic": ["u"], "samples": [23, 17]}
    assert len(mesh_of(surface, time=0.6)) == 2 * 23 * 15
    scan = ref.oblique_scan(np.random.default_rng(1), time=0.6)
    expected = voxcl.render({"shapes": [surface]}, scan=scan)
    np.testing.assert_allclose(voxcl.render(tmp_path / "mesh.stl", scan=scan), expected, atol=2e-3)


def test_the_tube_of_a_helix_keeps_its_width(mesh_of):
    turn = 0.7 * np.arange(40)
    control = np.c_[30 * np.cos(turn), 30 * np.sin(turn), 2.5 * turn]
    steps = np.diff(ref.basis(40, False, np.linspace(0, 1, 5001)) @ control, axis=0)
    triangles = mesh_of({"shape": "curve", "points": control, "radius": 2, "samples": [600, 64]})
    expected = 4 * np.pi * np.linalg.norm(steps, axis=1).sum()
    assert ref.signed_volumes(triangles).sum() == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("name", voxcl.Phantom.builtins())
def test_the_command(name, command, tmp_path):
    command("mesh", name, "all.stl", "--time", 0.3, "--segments", 12)
    assert_watertight(ref.read_stl(tmp_path / "all.stl"))
    command("mesh", name, "one.stl", "--label", 2, "--segments", 12)
    assert 0 < len(ref.read_stl(tmp_path / "one.stl")) < len(ref.read_stl(tmp_path / "all.stl"))


def test_refusals(command, tmp_path):
    assert "0 to 1" in command("mesh", "shepp-logan", "a.stl", "--time", 2, status=2).stderr
    assert ".stl" in command("mesh", "shepp-logan", "a.nii", status=1).stderr
    assert "nothing" in command("mesh", "shepp-logan", "a.stl", "--label", 99, status=1).stderr
    assert "fewer" in command("mesh", "shepp-logan", "a.stl", "--segments", 4096, status=1).stderr
    assert not list(tmp_path.glob("a.*"))


def test_the_triangles_of_an_inline_mesh_may_face_either_way(mesh_of):
    points = np.random.default_rng(0).normal(0, 9, (2, 60, 3))
    points[1, :, 0] += 100
    hulls = [ref.ConvexHull(each) for each in points]
    triangles = np.concatenate([hulls[0].simplices, hulls[1].simplices + 60])
    shape = {"shape": "mesh", "vertices": points.reshape(-1, 3), "triangles": triangles}
    volume = sum(hull.volume for hull in hulls)
    scan = voxcl.Scan.orbit(1, beam="parallel", detector=(600, 200), pixel=0.5)
    view = voxcl.render({"shapes": [shape]}, scan=scan)
    assert np.sum(view) / 4 == pytest.approx(volume, rel=1e-3)
    assert ref.signed_volumes(mesh_of(shape)).sum() == pytest.approx(volume, rel=1e-5)
