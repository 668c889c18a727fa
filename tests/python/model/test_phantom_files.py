"""STL meshes and FORBILD files."""

import json
import pickle
import struct

import numpy as np
import pytest
import voxcl
from conftest import ROOT, data_files
from test_phantoms import CORNERS, FACES, needs_materials

TRIANGLES = CORNERS[FACES]


def ascii_stl(triangles=TRIANGLES):
    loops = ("".join(f"  vertex {x:e} {y:e} {z:e}\n" for x, y, z in face) for face in triangles)
    facets = "".join(f"facet normal 0 0 0\n outer loop\n{v} endloop\nendfacet\n" for v in loops)
    return f"solid a part\n{facets}endsolid a part\n"


def binary_stl(triangles=TRIANGLES, title=b"solid"):
    facets = b"".join(struct.pack("<12x9f2x", *face.flat) for face in triangles)
    return title.ljust(80) + struct.pack("<I", len(triangles)) + facets


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return voxcl.Phantom(tmp_path / name)

    return save_and_read


def shapes_of(phantom):
    return json.loads(phantom.to_json())["shapes"]


def triangles_of(phantom):
    (mesh,) = shapes_of(phantom)
    return np.array(mesh["vertices"])[mesh["triangles"]]


@pytest.mark.parametrize("name", ["part.STL", "part"])
@pytest.mark.parametrize(
    "content",
    [
        ascii_stl(),
        "\ufeff\r\n" + ascii_stl().upper().replace("\n", "\r\n\r\n"),
        ascii_stl().replace("\n", "\r").replace("normal 0 0 0", "normal nan -1.#IND 0"),
        ascii_stl(TRIANGLES[:1]) + ascii_stl(TRIANGLES[1:]),
        ascii_stl().replace("0.000000e+00", "-1e-17", 4),
        binary_stl(),
        binary_stl(title=bytes(80)),
        binary_stl([*TRIANGLES, CORNERS[[0, 0, 1]]]),
        binary_stl(TRIANGLES * [-1, -1, 1], b"3D Slicer output. SPACE=RAS"),
        ascii_stl(TRIANGLES * [-1, -1, 1]).replace("a part", "3D Slicer output. SPACE=RAS"),
    ],
    ids=range(10),
)
def test_an_stl_file_as_programs_save_it(read, name, content):
    phantom = read(name, content)
    assert phantom.shapes == [(name, "mesh", "water", 1, 1)]
    assert len(shapes_of(phantom)[0]["vertices"]) == 4
    np.testing.assert_allclose(triangles_of(phantom), TRIANGLES, atol=1e-16)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ascii_stl(TRIANGLES[1:]), "not closed.* 3 edges"),
        (binary_stl([*TRIANGLES, TRIANGLES[0]]), "not closed"),
        (binary_stl([TRIANGLES[0][::-1], *TRIANGLES[1:]]), "3 edges join .* opposite ways"),
        (ascii_stl().replace(".", ","), "line 4: expected a number with a decimal point"),
        (ascii_stl().replace("endloop", "vertex 1 1 1"), "line 7: expected endloop"),
        (ascii_stl()[:-16], "line 30: truncated"),
        (binary_stl()[:-1], "states 4 triangles, and holds 3"),
        (binary_stl(TRIANGLES + np.nan), "triangle 1 is not finite"),
        (binary_stl([]), "no triangles"),
        (b"", "0 bytes"),
    ],
    ids=range(10),
)
def test_a_wrong_stl_file_is_refused(read, content, message):
    with pytest.raises(voxcl.FormatError, match=f"part.stl: .*{message}"):
        read("part.stl", content)


def test_a_scene_finds_its_mesh_beside_it_and_keeps_it(read, tmp_path):
    read("part.stl", binary_stl())
    scene = {"voxcl_scene": 1, "shapes": [{"shape": "mesh", "file": "part.stl"}]}
    packed = pickle.dumps(read("scene.json", json.dumps(scene)))
    (tmp_path / "part.stl").unlink()
    assert (triangles_of(pickle.loads(packed)) == TRIANGLES).all()


@pytest.mark.parametrize("path", data_files("phantoms/stl/*"))
def test_public_meshes(path):
    if path.stem in ("teapot", "multibody"):
        with pytest.raises(voxcl.FormatError, match=rf"{path.name}: the mesh is not closed"):
            voxcl.Phantom(path)
        return
    triangles = triangles_of(voxcl.Phantom(path))
    volumes = {"unit_cube": 1, "unit_sphere": 4.15274, "angle_block": 1.14552}
    if path.stem in volumes:
        assert np.linalg.det(triangles).sum() / 6 == pytest.approx(volumes[path.stem], rel=1e-5)
    else:
        assert len(triangles) == path.read_text().lower().count("endfacet")


@pytest.mark.parametrize(
    ("shape", "half_extent"),
    [
        ("Sphere: r=2", [2, 2, 2]),
        ("Box: dx=2 dy=4 dz=6", [1, 2, 3]),
        ("Ellipsoid: dx=2 dy=4 dz=6", [2, 4, 6]),
        ("Ellipsoid_free: dx=2 dy=4 dz=6 a_x(0,3,0) a_y(0,0,1)", [6, 2, 4]),
        ("Ellipsoid_free: dx=5 dy=1 dz=10 a_x(3,0,4) a_z(-4,0,3)", [73**0.5, 1, 52**0.5]),
        ("Cylinder_x: r=1 l=6", [3, 1, 1]),
        ("Cylinder_y: r=1 l=6", [1, 3, 1]),
        ("Cylinder_z: r=1 l=6", [1, 1, 3]),
        ("Cylinder: r=1 l=10 axis (3,4,0)", [3.8, 4.6, 1]),
        ("Cylinder: r=1 l=10 axis(0,0,-2)", [1, 1, 5]),
        ("Ellipt_Cyl_x: dy=1 dz=2 l=6", [3, 1, 2]),
        ("Ellipt_Cyl_y: dx=1 dz=2 l=6", [1, 3, 2]),
        ("Ellipt_Cyl_z: dx=1 dy=2 l=6", [1, 2, 3]),
        ("Ellipt_Cyl: dx=1 dy=2 l=6 achse(1,0,0) a_y(0,sin(90),cos(90))", [3, 2, 1]),
        ("Ellipt_Cyl: dx=1 dy=2 l=6 a_x(0,1,0) a_y(0,0,1)", [3, 1, 2]),
        ("Cone_x: r1=2 r2=1 l=6", [3, 2, 2]),
        ("Cone_z: r2=1 l=6", [1, 1, 3]),
        ("sphere: R = 2*(1 - -3)/sqrt(16) - cos(60)*2 + 1.", [2, 2, 2]),
    ],
)
def test_forbild_shapes_are_in_centimetres(read, shape, half_extent):
    phantom = read("a.pha", f"{{ [{shape} x=- 1 z=.5] rho=1 }}")
    centre, half = np.array([-10, 0, 5]), 10 * np.array(half_extent)
    np.testing.assert_allclose(phantom.bounds, [centre - half, centre + half], atol=1e-9)


@pytest.mark.parametrize(
    ("shape", "end"), [("Cone_y:", [0, 1, 0]), ("Cone: axis(0,0,-5)", [0, 0, -1])]
)
def test_a_forbild_cone_has_r1_at_its_negative_end(read, shape, end):
    (cone,) = shapes_of(read("a.pha", f"{{ [{shape} r1=2 r2=1 l=6] rho=1 }}"))
    assert cone["radii"] == [1, 0.5]
    np.testing.assert_allclose(np.array(cone["matrix"])[:, 2], 30 * np.array(end))


FORBILD = """/* Two blocks */ Text "a // test"
Phantom
{ "tip" [ Tetrahedron: p1(1,1,1) p2(2,1,1)
          p3(1,3,1) p4(1,1,4) x<1.5 r(0,3,4) > 2 ] formel=CaCO3 dichte=2.5 } // chalk
{ [Sphere: r=1] formula=H2O rho=0}
"""


def test_a_forbild_file_without_directives_needs_no_preprocessor(read, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for text in FORBILD, "\ufeff" + FORBILD.replace("\n", "\r\n"), '# 1 "x"\n' + FORBILD:
        phantom = read("a", text)
        assert phantom.shapes == [
            ("tip", "tetrahedron", "CaCO3", 2.5, 1),
            ("2", "ellipsoid", "water", 0, 2),
        ]
        assert phantom.bounds[1].tolist() == [20, 30, 40]
        np.testing.assert_allclose(
            shapes_of(phantom)[0]["clips"], [[1, 0, 0, 15], [0, -0.6, -0.8, -20]]
        )
    with pytest.raises(voxcl.Error, match=r"a\.pha: .*C preprocessor"):
        read("a.pha", "#define R 1\n" + FORBILD)


def test_the_preprocessor_runs_and_errors_point_into_the_users_files(read, tmp_path, monkeypatch):
    macros = "\ufeff#define BALL(R) \\\r\n { [Sphere: r=R] rho=unix }\r\n#define unix 2\r\n"
    (tmp_path / "my macros").write_text(macros, newline="")
    start = '#include "my macros"\n' + "\n" * 20 + "BALL(1+\n2)\n"
    name = "-o $(a); b.pha"
    read(name, start)
    monkeypatch.chdir(tmp_path)
    assert voxcl.Phantom(name).bounds[1].tolist() == [30, 30, 30]
    assert voxcl.Phantom(name).shapes[0].density == 2
    for text, message in [
        (start + "BALL(big)", r'a\.pha: line 24: "big" is not a number'),
        (start + "BALL(1, 2)", r"a\.pha:24.*BALL"),
        ('#include "absent"', r"a\.pha:1.*absent"),
        ('#include "wrong"', r"a\.pha: .*wrong: line 3: not valid FORBILD"),
    ]:
        (tmp_path / "wrong").write_text("\n\n{ [Torus: r=1] rho=1 }")
        with pytest.raises(voxcl.FormatError, match=message):
            read("a.pha", text)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("[Sphere: r=1 dx=2] rho=1 }", 'unknown key "dx"; Sphere has x y z r'),
        ("[Sphere: r=1] rh=1 }", 'unknown key "rh"'),
        ("[Sphere: r=1] }", "lacks its density"),
        ("[Sphere: r=1] rho=1 union=-1 }", "edited for RTK"),
        ("[Sphere: r=1 union=-1] rho=1 }", "edited for RTK"),
        ("[Sphere: r=1,5] rho=1 }", "decimal point"),
        ("[Sphere: r=1 r=2] rho=1 }", "twice"),
        ("[Sphere: r=1/0] rho=1 }", "finite"),
        ("[Sphere: r=-1] rho=1 }", "negative"),
        ("[Sphere: r=1] rho=1", "the file ends"),
        ("[Sphere: r=" + "(" * 200, "limit"),
        ("[Box: dx=1 dz=1] rho=1 }", "needs dy"),
        ("[Cylinder: r=1 l=1] rho=1 }", "needs an axis"),
        ("[Ellipsoid_free: dx=1 dy=1 dz=1 a_x(1,0,0)] rho=1 }", "two of"),
        ("[Ellipsoid_free: dx=1 dy=1 dz=1 a_x(1,0,0) a_y(1,1,0)] rho=1 }", "right angles"),
    ],
)
def test_a_wrong_forbild_block_is_found_by_its_line(read, block, message):
    with pytest.raises(voxcl.Error, match=f"a.pha: line 6: .*{message}"):
        read("a.pha", FORBILD + "{ " + block)


def test_an_unknown_formula_is_found_by_its_line(read):
    needs_materials()
    with pytest.raises(voxcl.FormatError, match=r'a\.pha: line 4: unknown material "Chalk"'):
        read("a.pha", FORBILD.replace("CaCO3", "Chalk"))


def test_the_manuals_forbild_file_is_valid(read):
    text = (ROOT / "docs/phantoms.md").read_text().split("```text\n")[1].split("```")[0]
    assert [shape.density for shape in read("a.pha", text).shapes] == [1.8, 1.05]


def test_macros_that_grow_without_end_are_stopped(read):
    levels = [f"#define A{n + 1} {f'A{n} ' * 10}" for n in range(12)]
    with pytest.raises(voxcl.UnsupportedError, match=r"a\.pha: .* the limit"):
        read("a.pha", "\n".join(["#define A0 " + "x" * 100000, *levels, "A12"]))
