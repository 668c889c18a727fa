"""The points of shapes, against SciPy's splines and closed forms."""

import numpy as np
import pytest
import render_reference as ref
import voxcl


def points_of(shape, nu, nv, **keywords):
    grid = voxcl.sampling_grid(nu, nv)
    return np.asarray(voxcl.shape_points({"shapes": [shape]}, 0, grid, **keywords))


def test_the_sampling_grid():
    expected = np.stack(np.meshgrid(np.linspace(0, 1, 67), np.linspace(0, 1, 5)), -1)
    np.testing.assert_allclose(voxcl.sampling_grid(67, 5), expected, atol=2e-7)
    assert np.asarray(voxcl.sampling_grid(3)).tolist() == [[[0, 0], [0.5, 0], [1, 0]]]


@pytest.mark.parametrize("periodic", [[], ["u"], ["v", "time"], ["u", "v", "time"]])
@pytest.mark.parametrize("counts", [(3, 3, 3), (5, 4, 9), (1, 7, 6), (2, 2, 4)])
def test_surfaces_match_scipy(counts, periodic):
    rng = np.random.default_rng(sum(counts))
    axes = dict(zip(["time", "v", "u"], counts, strict=True))
    periodic = [name for name in periodic if axes[name] >= 3]
    control, matrix = rng.uniform(-50, 50, (*counts, 3)), ref.placement(rng)
    shape = {"shape": "surface", "points": control, "periodic": periodic, "matrix": matrix}
    for time in (0, 0.43, 1):
        places = {"time": time, "v": np.linspace(0, 1, 13), "u": np.linspace(0, 1, 19)}
        weights = [ref.basis(axes[name], name in periodic, places[name]) for name in axes]
        expected = (
            np.einsum("t,jv,iu,tvua->jia", *weights, control) @ matrix[:, :3].T + matrix[:, 3]
        )
        np.testing.assert_allclose(points_of(shape, 19, 13, time=time), expected, atol=1e-4)


@pytest.mark.parametrize("periodic", [[], ["u"]])
def test_a_curve_and_its_tube(periodic):
    control = np.random.default_rng(1).uniform(-50, 50, (7, 3))
    curve = {"shape": "curve", "points": control, "periodic": periodic}
    expected = ref.basis(7, bool(periodic), np.linspace(0, 1, 41)) @ control
    np.testing.assert_allclose(points_of(curve, 41, 1)[0], expected, atol=1e-4)
    spokes = points_of({**curve, "radius": 3}, 41, 9) - expected
    np.testing.assert_allclose(np.linalg.norm(spokes, axis=-1), 3, atol=1e-4)
    np.testing.assert_allclose(spokes[:-1].mean(0), 0, atol=1e-4)


@pytest.mark.parametrize("kind", [*ref.SOLIDS, "mesh"])
def test_points_lie_on_a_solid_and_span_it(kind):
    solid = ref.solid("box" if kind == "mesh" else kind, np.random.default_rng(2))
    points = points_of(ref.as_mesh(solid) if kind == "mesh" else solid, 97, 31).reshape(-1, 3)
    centre = points.mean(0, dtype=float)
    assert (ref.top_shape([solid], centre + (points - centre) * 0.9999) == 0).all()
    assert (ref.top_shape([solid], centre + (points - centre) * 1.0001) == -1).all()
    volume = np.asarray(voxcl.voxelize({"shapes": [solid]}, spacing=1, supersample=2)).sum()
    assert ref.ConvexHull(points).volume == pytest.approx(volume, rel=0.01)


def test_matrices_act_on_the_device():
    rng = np.random.default_rng(3)
    context = voxcl.Context()
    points = rng.uniform(-50, 50, (5, 71, 3))
    matrix = np.r_[ref.placement(rng), [[0.001, 0, -0.002, 1]]]
    camera = voxcl.Scan.orbit(7).matrices[2]
    moved = voxcl.apply_matrix(points, matrix, context=context)
    pixels = np.asarray(voxcl.project_points(moved, camera, context=context))
    assert (context.counters["uploads"], context.counters["downloads"]) == (1, 1)
    expected = points @ matrix[:, :3].T + matrix[:, 3]
    np.testing.assert_allclose(moved, expected[..., :3] / expected[..., 3:], atol=1e-4)
    expected = expected @ camera.T
    np.testing.assert_allclose(pixels, expected[..., :2] / expected[..., 2:], atol=2e-4)


def test_the_cut_changes_nothing():
    def points(**where):
        return voxcl.shape_points("shepp-logan", 2, voxcl.sampling_grid(150, 90, **where), **where)

    np.testing.assert_array_equal(points(context=voxcl.Context(memory="32K")), points())


def test_refusals():
    grid = voxcl.sampling_grid(2, 2)
    for work, message in [
        (lambda: voxcl.shape_points("shepp-logan", 10, grid), "no shape 10"),
        (lambda: voxcl.shape_points("shepp-logan", "nose", grid), "0 shapes are named"),
        (lambda: voxcl.shape_points("shepp-logan", 0, grid, time=2), "from 0 to 1"),
        (lambda: voxcl.apply_matrix(grid, np.eye(4)), "float32 with 3 components"),
        (lambda: voxcl.project_points(np.zeros((1, 3)), np.eye(4)), r"\(3, 4\)"),
    ]:
        with pytest.raises(voxcl.ArgumentError, match=message):
            work()
