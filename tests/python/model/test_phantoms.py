"""Scenes, the Phantom class, the built-in phantoms and the command. None needs a device."""

import json
import pickle
import re

import numpy as np
import pytest
import voxcl
from conftest import ROOT
from scipy.spatial.transform import Rotation

CORNERS = np.array([[0, 0, 0], [4, 0, 1], [0, 5, 0], [1, 1, 6.0]])
FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
BALL = {"shape": "sphere", "radius": 1}
TURN = np.linspace(0, 2 * np.pi, 2000)
SIGNS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def ring(rx, ry, z):
    return np.stack([rx * np.cos(TURN), ry * np.sin(TURN), np.full_like(TURN, z)], 1)


def ball(*radii):
    rings = [ring(np.sin(a), np.sin(a), np.cos(a))[::5] for a in np.linspace(0, np.pi, 200)]
    return np.concatenate(rings) * radii


# Each shape, and points whose hull it is.
SHAPES = {
    "sphere": ({"radius": 3}, ball(3, 3, 3)),
    "ellipsoid": ({"radii": [2, 3, 5]}, ball(2, 3, 5)),
    "box": ({"size": [2, 4, 10]}, SIGNS * [1, 2, 5]),
    "cylinder": ({"radius": [2, 3], "length": 8}, [*ring(2, 3, -4), *ring(2, 3, 4)]),
    "cone": ({"radius": 3, "length": 8}, [*ring(3, 3, -4), [0, 0, 4]]),
    "frustum": ({"radii": [1, 3], "length": 8}, [*ring(1, 1, -4), *ring(3, 3, 4)]),
    "pyramid": ({"size": [2, 4, 10]}, [*SIGNS[::2] * [1, 2, 5], [0, 0, 5]]),
    "tetrahedron": ({"vertices": CORNERS}, CORNERS),
    "curve": ({"points": CORNERS, "radius": 2}, np.concatenate(ball(2, 2, 2) + CORNERS[:, None])),
    "surface": (
        {"points": [[CORNERS, CORNERS + 1], [CORNERS, CORNERS * 2]], "periodic": ["u"]},
        [*CORNERS, *CORNERS + 1, *CORNERS * 2],
    ),
    "mesh": ({"vertices": CORNERS, "triangles": FACES}, CORNERS),
}


def phantom(*shapes):
    return voxcl.Phantom({"shapes": shapes})


def written(*shapes):
    return json.loads(phantom(*shapes).to_json())["shapes"]


def needs_materials():
    try:
        voxcl.attenuation("water", 60)
    except voxcl.UnsupportedError:
        pytest.skip("built without xraylib")


@pytest.mark.parametrize("kind", SHAPES)
def test_a_shape_is_placed_by_its_keys_and_its_compounds(kind):
    keys, hull = SHAPES[kind]
    rng = np.random.default_rng(len(kind))
    for _ in range(3):
        scale, centre, shift = rng.uniform(0.5, 2, 3), *rng.uniform(-50, 50, (2, 3))
        degrees, matrix = rng.uniform(-180, 180, 3), np.eye(3, 4) + rng.uniform(-0.3, 0.3, (3, 4))
        placement = {"scale": scale, "rotate": degrees, "center": centre, "matrix": matrix}
        member = {"shape": kind, **keys, **placement}
        made = phantom({"shape": "compound", "center": shift, "scale": 2, "shapes": [member]})
        turn = Rotation.from_euler("ZXY", degrees[[2, 0, 1]], degrees=True)
        points = (turn.apply(np.array(hull) * scale) + centre) @ matrix[:, :3].T + matrix[:, 3]
        points = 2 * points + shift
        np.testing.assert_allclose(made.bounds, [points.min(0), points.max(0)], atol=2e-3)
        copy = pickle.loads(pickle.dumps(made))
        assert copy.to_json() == made.to_json()
        assert (copy.bounds == made.bounds).all()


@pytest.mark.parametrize("kind", SHAPES)
def test_an_upright_shape_is_written_without_a_matrix(kind):
    made = phantom({"shape": kind, **SHAPES[kind][0], "center": [1, 2, 3], "scale": [1, 2, 3]})
    assert ("matrix" in made.to_json()) == (kind == "tetrahedron")
    assert (voxcl.Phantom(made.to_json()).bounds == made.bounds).all()


def test_clips_are_in_the_space_that_holds_the_shape():
    member = {**BALL, "center": [7, 0, 0], "clips": [[2, 0, 0, 6]]}
    group = {"shape": "compound", "rotate": [0, 0, 90], "center": [0, 10, 0], "scale": 2}
    (shape,) = written({**group, "clips": [[0, 0, -1, 5]], "shapes": [member]})
    assert shape["clips"] == [[0, 0, -1, 5], [0, 1, 0, 16]]


def test_priorities_sort_and_members_inherit():
    members = [BALL, {**BALL, "density": 3, "label": 2, "priority": -1, "name": "own"}]
    group = {"shape": "compound", "name": "g", "material": "Al", "density": 2, "label": 9}
    made = phantom({**BALL, "priority": 1}, {**group, "shapes": members}, BALL)
    assert made.shapes == [
        ("own", "ellipsoid", "Al", 3, 2),
        ("g/1", "ellipsoid", "Al", 2, 9),
        ("3", "ellipsoid", "water", 1, 4),
        ("1", "ellipsoid", "water", 1, 1),
    ]
    assert made.materials == ["Al", "water"]


def test_materials_are_checked_and_bring_their_density():
    needs_materials()
    group = {"shape": "compound", "density": 5, "shapes": [{**BALL, "material": "aluminium"}]}
    assert phantom(group).shapes[0].density == pytest.approx(2.7, abs=0.01)
    with pytest.raises(voxcl.FormatError, match='shape "2": unknown material "cheese"'):
        phantom(BALL, {**BALL, "material": "cheese", "density": 1})


def nested(depth):
    return {"shape": "compound", "shapes": [nested(depth - 1)]} if depth else BALL


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"shape": "torus"}, 'unknown shape "torus"; the shapes are sphere'),
        ({"radius": 1}, '"shape" is missing'),
        ({**BALL, "centre": [0, 0, 0]}, 'unknown key "centre"; .* center'),
        ({"shape": "compound", "shapes": [], "radius": 1}, 'unknown key "radius"'),
        ({"shape": "compound"}, '"shapes" must be a list'),
        ({"shape": "box"}, '"size" is missing'),
        ({**BALL, "radius": "1"}, '"radius" must be a number'),
        ({**BALL, "radius": -1}, "above 0"),
        ({**BALL, "radius": 1e10}, "limit"),
        ({**BALL, "center": [1, 2]}, "a list of 3 numbers"),
        ({**BALL, "density": -0.02}, "densities are absolute"),
        ({**BALL, "material": "CaCO3"}, "give its density"),
        ({**BALL, "label": 1.5}, "whole"),
        ({**BALL, "clips": [[0, 0, 0, 1]]}, "normal"),
        ({**BALL, "clips": [1, 0, 0, 1]}, "a list of planes"),
        ({**BALL, "clips": [[1, 0, 0, 1]] * 65}, "limit of 64"),
        ({**BALL, "matrix": np.ones((3, 4))}, "flat"),
        ({**BALL, "matrix": np.eye(4) + np.eye(4, k=-3)}, "transposed"),
        ({"shape": "frustum", "radii": [0, 0], "length": 1}, "radii"),
        ({"shape": "curve", "points": CORNERS[:1]}, "at least 2 points along u"),
        ({"shape": "curve", "points": CORNERS, "periodic": ["time"]}, "3 points along time"),
        ({"shape": "curve", "points": CORNERS, "periodic": True}, '"periodic" must be a list'),
        ({"shape": "surface", "points": [CORNERS, CORNERS[:3]]}, "equal rows"),
        ({"shape": "surface", "points": [CORNERS] * 2, "samples": 5000}, "2 to 4096"),
        ({"shape": "mesh", "vertices": CORNERS, "triangles": FACES[:3]}, "not closed"),
        ({"shape": "mesh", "vertices": CORNERS, "triangles": [[1, 2, 4]]}, "numbered from 0"),
        ({"shape": "mesh", "file": "absent.stl"}, "absent.stl: cannot open"),
        (nested(17), "limit of 16"),
    ],
)
def test_a_wrong_shape_is_named(shape, message, tmp_path):
    path = tmp_path / "scene.json"
    scene = {"voxcl_scene": 1, "shapes": [BALL, {**shape, "name": "rod"}]}
    path.write_text(json.dumps(scene, default=np.ndarray.tolist))
    with pytest.raises(voxcl.Error, match=f'scene.json: shape "rod[/1]*": .*{message}'):
        voxcl.Phantom(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"voxcl_scene": 1,\n"shapes": [\n{},]}', "line 3"),
        (b'{"voxcl_scene": 1, "shapes": [], "shapes": []}', "duplicate"),
        (b'{"voxcl_scene": 2, "shapes": []}', "version 2"),
        (b'{"voxcl_scan": 1}', "not a scene"),
        (b'{"voxcl_scene": 1, "shapes": []}', "no shapes"),
        (b'{"voxcl_scene": 1, "shapes": [3]}', 'shape "1"'),
        ('{"voxcl_scene": 1}'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_file_is_named(content, message, tmp_path):
    (tmp_path / "scene.json").write_bytes(content)
    with pytest.raises(voxcl.Error, match=f"scene.json: .*{message}"):
        voxcl.Phantom(tmp_path / "scene.json")


def test_the_limits_of_a_whole_phantom():
    with pytest.raises(voxcl.UnsupportedError, match="65535 shapes"):
        phantom(*[BALL] * 65536)
    with pytest.raises(voxcl.UnsupportedError, match="fewer samples"):
        phantom(*[{"shape": "surface", "points": [CORNERS] * 2, "samples": 4096}] * 2)


def test_every_source_gives_the_same_phantom(tmp_path):
    scene = {"voxcl_scene": 1, "shapes": [{"shape": "Sphere", "radius": 1, "name": 'é "\\%s'}]}
    text = json.dumps(scene, indent=1)
    (tmp_path / "notepad.txt").write_text("\n" + text, encoding="utf-8-sig", newline="\r\n")
    voxcl.Phantom(scene).write(tmp_path / "written.json")
    for source in scene, text, tmp_path / "notepad.txt", str(tmp_path / "written.json"):
        assert voxcl.Phantom(source).shapes == [('é "\\%s', "ellipsoid", "water", 1, 1)]
    with pytest.raises(FileNotFoundError, match="shepp-logan, torso"):
        voxcl.Phantom("shep")
    with pytest.raises(TypeError, match="source must be"):
        voxcl.Phantom(3)
    with pytest.raises(voxcl.ArgumentError, match="JSON"):
        phantom({**BALL, "radius": np.nan})


@pytest.mark.parametrize("name", voxcl.Phantom.builtins())
def test_the_command_describes_and_writes_a_built_in_phantom(name, command, tmp_path):
    assert name in command("phantom", "list").stdout.split()
    made = voxcl.Phantom(name.upper())
    command("phantom", name, "--scene", "scene.json")
    assert voxcl.Phantom(tmp_path / "scene.json").to_json() == made.to_json()
    described = json.loads(command("phantom", "scene.json", "--json").stdout)
    assert described["shapes"] == [shape._asdict() for shape in made.shapes]
    assert described["materials"] == made.materials
    np.testing.assert_allclose(described["bounds"], made.bounds)
    assert command("phantom", name).stdout.endswith(f"{made.shapes[-1].name}\n")
    assert "voxcl mesh" in command("phantom", name, "--scene", "a.stl", status=1).stderr


def test_the_manuals_scenes_are_valid():
    needs_materials()
    scenes = re.findall(r"```json\n(.*?)```", (ROOT / "docs/phantoms.md").read_text(), re.DOTALL)
    assert scenes
    assert all(voxcl.Phantom(scene).shapes for scene in scenes)
