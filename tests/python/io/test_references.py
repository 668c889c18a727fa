"""A file cannot pull in one from outside its own folder, nor have errors show its text."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import voxcl

SECRET = b"hunter22"
MHD = "NDims = 2\nDimSize = 8 1\nElementType = MET_UCHAR\n{}ElementDataFile = {}\n"
NHDR = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 8 1\nencoding: {}\ndata file: {}\n"
BALL = "{ [Sphere: r=2] rho=1 }\n"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("set/below")
    os.mkdir("set2")
    for name in "secret1", "set2/secret1", "set/below/own1":
        Path(name).write_bytes(SECRET)
    os.symlink("../secret1", "set/link1")
    os.symlink("..", "set/up")


def header(ending, name, path="set/a"):
    Path(path + ending).write_text(
        MHD.format("", name) if ending == ".mhd" else NHDR.format("raw", name)
    )
    return path + ending


def values(path, **keywords):
    return np.asarray(voxcl.read(path, **keywords)).tobytes()


@pytest.mark.parametrize("form", ["{}1", "LIST\n{}1", "{}%d 1 1 1"])
@pytest.mark.parametrize("ending", [".mhd", ".nhdr"])
def test_a_header_stays_in_its_folder(tmp_path, ending, form):
    for name in "../secret", tmp_path / "secret", "link", "up/secret", "../set2/secret":
        path = header(ending, form.format(name))
        with pytest.raises(voxcl.FileError, match="outside its own folder"):
            voxcl.read(path)
        assert values(path, allow_outside=True) == SECRET
    for name in "below/own", "../set/below/own", tmp_path / "set/below/own":
        assert values(header(ending, form.format(name))) == SECRET


def test_the_img_of_a_pair_stays_in_its_folder():
    voxcl.write(voxcl.Image(np.zeros((1, 8), np.uint8)), "set/a.hdr")
    os.replace("set/link1", "set/a.img")
    with pytest.raises(voxcl.FileError, match="outside its own folder"):
        voxcl.read("set/a.hdr")
    assert values("set/a.hdr", allow_outside=True) == SECRET


@pytest.mark.parametrize(
    ("header_at", "data_at", "opens"),
    [
        ("set/.git/annex/objects/1/h/h", "set/.git/annex/objects/2/d/d", True),
        (None, "set/.git/annex/objects/2/d/d", True),
        ("cache/1/h", "cache/2/d", True),
        ("elsewhere/a", "elsewhere/a.raw", True),
        (None, "set2/.git/annex/objects/2/d/d", False),
        ("set/.git/annex/objects/1/h/h", "set2/d", False),
        ("set/h", "set2/d", False),
    ],
)
def test_data_sets_of_links(header_at, data_at, opens):
    for path in filter(None, (header_at, data_at)):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(data_at).write_bytes(SECRET)
    os.symlink(f"../../{data_at}", "set/below/a.raw")
    header(".mhd", "a.raw", header_at or "set/below/a")
    if header_at:
        os.symlink(f"../../{header_at}.mhd", "set/below/a.mhd")
    if opens:
        assert values("set/below/a.mhd") == SECRET
    else:
        with pytest.raises(voxcl.FileError, match="outside its own folder"):
            voxcl.read("set/below/a.mhd")


def test_the_flag_reaches_images_fields_and_phantoms(command):
    voxcl.write(voxcl.Image(np.ones((2, 2, 2, 3), np.float32), axes="zyxc"), "f.mhd")
    Path("set/f.mhd").write_text(Path("f.mhd").read_text().replace("f.raw", "../f.raw"))
    Path("p.csv").write_text("0,0,0\n")
    Path("ball").write_text(BALL)
    Path("set/a.pha").write_text('#include "../ball"\n')
    for line in (
        "convert set/f.mhd o.nii",
        "points p.csv q.csv --transform set/f.mhd",
        "phantom set/a.pha",
    ):
        assert "--allow-outside" in command(*line.split(), status=1).stderr
        command(*line.split(), "--allow-outside")
    assert Path("q.csv").read_text() == "1,1,1\n"
    assert voxcl.read_transform("set/f.mhd", allow_outside=True)


@pytest.mark.parametrize(
    "text",
    [
        '#include "../ball"',
        '#define F "up/ball"\n#include F',
        '#include "below/nested"',
        '#include "../secret1"',
        '#include "../broken"',
        '#include "../macros"\n#if KEY > 5\n#error large\n#endif',
        '#define A\n# /**/ em\\\nbed "../secret1"',
    ],
)
def test_an_include_stays_in_its_folder(text):
    Path("ball").write_text(BALL)
    Path("broken").write_text("#hunter22\n")
    Path("macros").write_text("#define KEY 7\n")
    Path("set/below/nested").write_text('#include "../../ball"\n')
    Path("set/a.pha").write_text(text + "\n")
    with pytest.raises(voxcl.Error, match="--allow-outside") as raised:
        voxcl.Phantom("set/a.pha")
    assert "hunter22" not in str(raised.value)


def scene(name):
    return json.dumps({"voxcl_scene": 1, "shapes": [{"shape": "mesh", "file": name}]})


def test_a_scenes_mesh_stays_in_its_folder(command):
    Path("ball.pha").write_text(BALL)
    command("mesh", "ball.pha", "ball.stl", "--segments", 4)
    Path("set/a.json").write_text(scene("../ball.stl"))
    with pytest.raises(voxcl.FileError, match="outside its own folder"):
        voxcl.Phantom("set/a.json")
    assert voxcl.Phantom("set/a.json", allow_outside=True).shapes[0].kind == "mesh"


@pytest.mark.parametrize(
    ("name", "text", "foreign"),
    [
        ("a.mhd", MHD.format("BinaryData = False\n", "foreign"), "hunter22 " * 9),
        ("a.nhdr", NHDR.format("text", "foreign"), "hunter22 " * 9),
        ("a.pha", '#include "foreign"\n', "hunter22\n"),
        ("a.pha", '#include "foreign"\n', "#hunter22\n"),
        ("a.pha", '#include "foreign"\n', "#error hunter22\n"),
        ("a.json", scene("foreign"), "solid a\nhunter22\n"),
    ],
)
def test_errors_do_not_show_another_files_text(command, name, text, foreign):
    Path(name).write_text(text)
    Path("foreign").write_text(foreign)
    words = ("convert", name, "o.nii") if name.endswith(("mhd", "nhdr")) else ("phantom", name)
    said = command(*words, status=1).stderr
    assert "foreign" in said and "hunter22" not in said
