"""Orbits, views and matrices, against closed forms."""

import json
import pickle

import numpy as np
import pytest
import voxcl
from scipy.spatial.transform import Rotation
from voxcl import Scan


def assert_same_views(scan, other, atol=1e-8, but=()):
    assert (scan.beam, scan.detector) == (other.beam, other.detector)
    for name in scan.views.keys() - set(but):
        np.testing.assert_allclose(scan.views[name], other.views[name], rtol=0, atol=atol)


def pixel_centres(scan, i, j):
    views, (nu, nv) = scan.views, scan.detector
    return views["center"] + (i - (nu - 1) / 2) * views["u"] + (j - (nv - 1) / 2) * views["v"]


def tilted(seed, beam="cone"):
    """An orbit about any axis, far from the origin, with sheared pixels."""
    random = np.random.default_rng(seed)
    views = Scan.orbit(7, arc=200, beam=beam, pixel=(0.7, 1.3), offset=(40, -9)).views
    views["v"] = views["v"] * random.choice([-1, 1]) + 0.1 * views["u"]
    turn, shift = Rotation.random(random_state=seed), random.uniform(-3000, 3000, 3)
    for name in views.keys() - {"time"}:
        views[name] = turn.apply(views[name]) + (name in ("source", "center")) * shift
    return Scan((33, 20), **views)


def test_the_first_view_and_the_sense_of_turn(command, tmp_path):
    command("scan", "a.json", "--views", 4, "--detector", "640,480")
    written = json.loads((tmp_path / "a.json").read_text())
    first, second, *_ = written.pop("views")
    assert written == {"voxcl_scan": 1, "beam": "cone", "detector": [640, 480]}
    vectors = {"source": [0, 1000, 0], "center": [0, -500, 0], "u": [1, 0, 0], "v": [0, 0, -1]}
    assert first == {**vectors, "time": 0}
    assert (second["source"], second["time"]) == ([-1000, 0, 0], 0.25)
    assert Scan.orbit(4, arc=-360).views["source"][1].tolist() == [1000, 0, 0]


def test_the_command_and_python_share_their_defaults(command, tmp_path):
    command("scan", "a.json")
    assert_same_views(voxcl.read_scan(tmp_path / "a.json"), Scan.orbit(), atol=0)


@pytest.mark.parametrize("beam", ["cone", "parallel"])
def test_every_flag_of_an_orbit(command, tmp_path, beam):
    flags = {"views": 9, "arc": -500, "start": 33, "sad": 600, "sdd": 900, "detector": (7, 5)}
    flags |= {"pixel": (0.5, 2), "offset": (30, -4), "isocenter": (1, -2, 300), "feed": 72}
    flags |= {"time": (0.1, 0.55), "beam": beam}
    command("scan", "a.json", *(f"--{k}={str(v).strip('()')}" for k, v in flags.items()))
    scan = voxcl.read_scan(tmp_path / "a.json")
    assert_same_views(scan, Scan.orbit(**flags), atol=0)
    k = np.arange(9)
    turn = Rotation.from_euler("z", (33 - 500 * k / 9)[:, None], degrees=True)
    pivot = np.array([1, -2, 300]) + np.outer((k - 4) * 500 / 9 / 360 * 72, [0, 0, 1])
    wanted = {"u": turn.apply([0.5, 0, 0]), "v": [0, 0, -2], "time": 0.1 + 0.05 * k}
    if beam == "cone":
        wanted |= {"source": pivot + turn.apply([0, 600, 0])}
        wanted |= {"center": pivot + turn.apply([30, -300, 4])}
    else:
        wanted |= {"direction": turn.apply([0, -1, 0]), "center": pivot + turn.apply([30, 0, 4])}
    assert_same_views(scan, Scan((7, 5), **wanted))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_short_scan_spans_half_a_turn_and_the_fan(command, tmp_path, sign):
    command("scan", "a.json", "--short", "--views", 50, "--arc", sign, "--detector", "600,4")
    x, y, _ = voxcl.read_scan(tmp_path / "a.json").views["source"].T
    span = np.diff(np.unwrap(np.arctan2(y, x))).sum()
    assert span == pytest.approx(sign * (np.pi + 2 * np.arctan(300 / 1500)))


@pytest.mark.parametrize("beam", ["cone", "parallel"])
@pytest.mark.parametrize("seed", range(4))
def test_a_matrix_takes_each_point_of_a_ray_to_its_pixel(beam, seed):
    scan = tilted(seed, beam)
    views, target = scan.views, pixel_centres(scan, 30, 2.5)
    normal = np.cross(views["u"], views["v"])
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    if beam == "cone":
        point = views["source"] + 0.6 * (target - views["source"])
        depth = abs(np.sum((point - views["source"]) * normal, axis=1))
    else:
        point, depth = target - 77 * views["direction"], np.ones(7)
    found = np.einsum("krc,kc->kr", scan.matrices, np.c_[point, np.ones(7)])
    np.testing.assert_allclose(found, np.outer(depth, [30, 2.5, 1]), rtol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_matrices_of_any_scale_and_sign_give_the_views_back(seed):
    scan, random = tilted(seed), np.random.default_rng(seed)
    factors = random.choice([-1, 1], 7) * 10 ** random.uniform(-8, 8, 7)
    matrices = scan.matrices * factors[:, None, None]
    assert_same_views(Scan.from_matrices(matrices, (33, 20), 0.7), scan, atol=1e-7)
    np.testing.assert_allclose(Scan.from_matrices(matrices).matrices, scan.matrices, 1e-9, 1e-6)


@pytest.mark.parametrize("factor", [2, -0.1])
def test_one_matrix_faces_the_origin_and_a_parallel_one_keeps_its_rays(factor):
    single = Scan.orbit(1, start=40, offset=(100, 0))
    assert_same_views(Scan.from_matrices(factor * single.matrices[0], 512, 1), single)
    parallel = Scan.orbit(5, beam="parallel", pixel=(2, 3), offset=(5, 6))
    assert_same_views(Scan.from_matrices(factor * parallel.matrices, 512), parallel)
    camera = Scan.from_matrices(factor * np.diag([500, 500, 1, 0])[:3], 1, 1)
    assert camera.views["center"][0] == pytest.approx([0, 0, 500])


@pytest.mark.parametrize("beam", ["cone", "parallel"])
def test_pickles_and_files_are_exact(tmp_path, beam):
    scan = tilted(1, beam)
    scan.write(tmp_path / "a.json")
    assert_same_views(voxcl.read_scan(tmp_path / "a.json"), scan, atol=0)
    assert_same_views(pickle.loads(pickle.dumps(scan)), scan, atol=0)
    bare = Scan.from_matrices(scan.matrices)
    assert bare.detector is None
    assert (pickle.loads(pickle.dumps(bare)).matrices == bare.matrices).all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--views 0", "a whole number"),
        ("--views 1e9", "1000000 views"),
        ("--detector 10.5", "a whole number"),
        ("--detector 1e12", "`detector`"),
        ("--pixel 1,0", "`pixel`"),
        ("--sad 1000 --sdd 500", "both are measured from the source"),
        ("--arc nan", "finite"),
        ("--offset inf,0", "not finite"),
        ("--isocenter 1,2", "three numbers"),
        ("--time 2", "from 0 to 1"),
        ("--short --views 1", "at least 2"),
        ("--beam fan", "cone, parallel"),
        ("--from b.json --views 3", "--views makes an orbit"),
    ],
)
def test_wrong_usage(command, tmp_path, flags, cause):
    assert cause in command("scan", "a.json", *flags.split(), status=2).stderr
    assert not list(tmp_path.glob("a.*"))


def test_wrong_arguments():
    view = {"center": [0, 0, 0], "u": [1, 0, 0], "v": [0, 1, 0]}
    good = Scan.orbit(1).matrices[0]
    for make, cause in [
        (lambda: Scan(4, **view), "give source"),
        (lambda: Scan(4, source=[5, 5, 0], **view), "view 0: .* must cross"),
        (lambda: Scan(4, direction=[0, 0, 0], **view), "must cross"),
        (lambda: Scan(4, source=np.ones((2, 3)), time=[0, 0, 1], **view), "numbers of views"),
        (lambda: Scan(4, source=np.ones((0, 3)), **view), "not 0"),
        (lambda: Scan.from_matrices(np.eye(4)), "shape"),
        (lambda: Scan.from_matrices([good, good * 0]), "view 1 is singular"),
        (lambda: Scan.from_matrices([good, np.eye(4)[[0, 1, 3]]]), "not of a cone beam"),
        (lambda: Scan.from_matrices(good).views, "--detector"),
        (lambda: Scan.orbit(1).write("a.xml"), r"\.json"),
    ]:
        with pytest.raises(voxcl.ArgumentError, match=cause):
            make()
