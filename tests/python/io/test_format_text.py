"""NRRD and MetaImage, against pynrrd and SimpleITK."""

import bz2
import gzip
import os
import re
import subprocess
import sys
import zlib

import format_support
import numpy as np
import pytest
from conftest import BUILD, data_files
from format_support import (
    OBLIQUE,
    TYPES,
    assert_as_itk_reads,
    assert_values,
    needs,
    noise,
    save_metaimage,
)

nrrd = pytest.importorskip("nrrd")
itk = pytest.importorskip("SimpleITK")
read, refusal = format_support.read, format_support.refusal
pytestmark = needs("NRRD")

VALUES = noise((3, 4, 5))
RAW = VALUES.tobytes()
NRRD = (
    "NRRD0004\ntype: short\ndimension: 3\nspace: left-posterior-superior\nsizes: 5 4 3\n"
    "endian: little\nencoding: raw\nspace directions: (0,1.5,0) (-0.5,0,0) (0,0.25,2.5)\n"
    "space origin: (1.5,-2.25,3)\nnote:=Kept As Is\n"
)
META = (
    "ObjectType = Image\nNDims = 3\nDimSize = 5 4 3\nElementType = MET_SHORT\n"
    "ElementSpacing = 1.5 0.5 2.5\nTransformMatrix = 0 1 0 -1 0 0 0 0.1 1\n"
    "Offset = 1.5 -2.25 3\nnote = Kept As Is\n"
)
LOCAL = "ElementDataFile = LOCAL\n"
MATRIX = [[0, -0.5, 0, 1.5], [1.5, 0, 0.25, -2.25], [0, 0, 2.5, 3]]
MUST_REFUSE = ("BallBinary30x30x30_byteskip_minus_five.nhdr", "BallBinary30x30x30_nifti.nhdr")


@pytest.fixture
def save(tmp_path):
    def run(name, header, data=b""):
        (tmp_path / name).write_bytes(header.encode() + data)
        return tmp_path / name

    return run


def assert_sample(ours):
    assert_values(ours.values, VALUES)
    np.testing.assert_allclose(ours.matrix, MATRIX, atol=1e-12)
    assert ours.warnings == ""


@pytest.mark.parametrize("path", data_files("**/*.nrrd", "**/*.nhdr"))
def test_public_nrrd(path, read, refusal):
    if path.name in MUST_REFUSE:
        assert re.search("byte skip|more data", refusal(path))
        return
    ours = read(path)
    values, header = nrrd.read(str(path), index_order="C")
    assert ours.values.dtype == values.dtype
    assert_values(ours.values, values)
    if "space directions" in header:
        axes = np.array([v for v in header["space directions"] if np.isfinite(v).all()]).T
        n = len(axes)
        flip = np.array([-1, -1, 1] if header.get("space", "").startswith("right") else [1] * n)
        np.testing.assert_allclose(ours.matrix[:n, :n], axes * flip[:, None], atol=1e-9)
        np.testing.assert_allclose(ours.matrix[:n, 3], header.get("space origin", 0) * flip)
    else:
        np.testing.assert_allclose(ours.info["spacing"][: values.ndim], header["spacings"])


@pytest.mark.parametrize("path", data_files("**/*.mha", "**/*.mhd"))
def test_public_metaimage(path, read):
    assert_as_itk_reads(read(path), path)


@pytest.mark.parametrize("compress", ["on", "off"])
@pytest.mark.parametrize("ending", ["nrrd", "nhdr", "mha", "mhd"])
@pytest.mark.parametrize(
    "shape", [(1, 3, 4, 5, 1), (1, 1, 4, 5, 1), (1, 3, 4, 5, 3), (2, 3, 4, 5, 1), (2, 3, 4, 5, 3)]
)
def test_written_files_open_elsewhere(shape, ending, compress, command, read, tmp_path):
    values = noise(shape, "float32")
    sheared = OBLIQUE + [[0, 0, 0.4, 0]] * np.ones((3, 1))
    path = tmp_path / f"résultat 1.{ending}"
    source = save_metaimage(tmp_path / "in.mha", values, sheared)
    assert command("convert", source, path, "--compress", compress).stderr == ""
    ours = read(path)
    np.testing.assert_array_equal(ours.values, values)
    np.testing.assert_allclose(ours.matrix, sheared, atol=1e-12)
    if shape[0] > 1:
        assert float(ours.info["meta"]["frame_step"]) == 2.5
    if ending[0] == "n" and shape[0] > 1 and shape[4] == 1:
        ours.values = np.moveaxis(values, 0, -1)  # ITK reads a list of frames as vectors
    assert_as_itk_reads(ours, path)
    if ending == "nrrd":
        theirs, header = nrrd.read(str(path), index_order="C")
        assert_values(theirs, values)
        assert header["encoding"] == {"on": "gzip", "off": "raw"}[compress]


@pytest.mark.parametrize("ending", ["nrrd", "mha"])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_both_ways(dtype, ending, command, read, tmp_path):
    values = noise((3, 4, 5), dtype)
    itk.WriteImage(itk.GetImageFromArray(values), tmp_path / f"in.{ending}", True)
    command("convert", f"in.{ending}", f"out.{ending}")
    theirs = itk.GetArrayFromImage(itk.ReadImage(tmp_path / f"out.{ending}"))
    assert theirs.dtype == dtype
    assert_values(theirs, values)


@pytest.mark.parametrize("ending", ["nrrd", "nhdr", "mha", "mhd"])
def test_many_chunks_join_into_one_stream(ending, command, tmp_path):
    values = noise((1, 41, 255, 257, 1)) // 64
    source = save_metaimage(tmp_path / "in.mha", values)
    command("convert", source, f"out.{ending}", "--compress", "on")
    assert_values(itk.GetArrayFromImage(itk.ReadImage(tmp_path / f"out.{ending}")), values)
    if ending == "mhd":
        assert zlib.decompress((tmp_path / "out.zraw").read_bytes()) == values.tobytes()


@pytest.mark.parametrize("ending", ["nrrd", "mha"])
@pytest.mark.parametrize(("shape", "vector"), [((4, 5), 0), ((4, 5, 2), 1), ((2, 3, 4, 5), 0)])
def test_other_ranks_from_itk(shape, vector, ending, command, read, tmp_path):
    image = itk.GetImageFromArray(noise(shape, "float32"), isVector=bool(vector))
    n = image.GetDimension()
    image.SetSpacing([0.5, 2, 3, 4][:n])
    image.SetOrigin([1, -2, 3, 0][:n])
    itk.WriteImage(image, tmp_path / f"in.{ending}")
    ours = read(f"in.{ending}")
    assert_as_itk_reads(ours, tmp_path / f"in.{ending}")
    command("convert", f"in.{ending}", "out.mha")
    assert_as_itk_reads(ours, tmp_path / "out.mha")
    assert itk.ReadImage(tmp_path / "out.mha").GetSpacing() == image.GetSpacing()


@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "hex", "text"])
@pytest.mark.parametrize("place", ["attached", "detached", "list", "pattern"])
def test_nrrd_encodings(place, encoding, endian, save, read):
    def encode(values):
        stored = values.astype(">i2" if endian == "big" else "<i2").tobytes()
        text = ",\r\n".join(map(str, values.flat)).encode()
        coded = {"gzip": gzip.compress(stored), "bzip2": bz2.compress(stored), "text": text}
        return {**coded, "raw": stored, "hex": stored.hex(" ").encode()}[encoding]

    header = NRRD.replace("raw", encoding).replace("little", endian)
    save("all é.dat", "", encode(VALUES))
    for z, plane in enumerate(VALUES):
        save(f"s{10 - z:02}.dat", "", encode(plane))
    header += {
        "attached": "\n",
        "detached": "data file: all é.dat\n",
        "list": "data file: LIST 2\ns10.dat\ns09.dat\ns08.dat\n",
        "pattern": "data file: s%02d.dat 10 8 -1\n",
    }[place]
    assert_sample(read(save("in.nrrd", header, encode(VALUES) * (place == "attached"))))


@pytest.mark.parametrize(
    ("fields", "data"),
    [
        ("ElementByteOrderMSB = True\n" + LOCAL, VALUES.byteswap().tobytes()),
        ("CompressedData = True\n" + LOCAL, gzip.compress(RAW)),
        ("BinaryData = False\n" + LOCAL, " ".join(map(str, VALUES.flat)).encode()),
        ("HeaderSize = 3\nElementDataFile = padded\n", b""),
        ("HeaderSize = -1\nElementDataFile = padded\n", b""),
        ("ElementDataFile = LIST\ns1\ns2\ns3\n", b""),
        ("ElementDataFile = s%d 1 3 1\n", b""),
        ("Position = 1.50 -2.25 3.0\n" + LOCAL, RAW),
    ],
    ids=["big", "gzip", "text", "skip", "tail", "list", "pattern", "synonym"],
)
def test_metaimage_encodings(fields, data, save, read):
    save("padded", "abc", RAW)
    for z, plane in enumerate(VALUES):
        save(f"s{z + 1}", "", plane.tobytes())
    assert_sample(read(save("in.mhd", META + fields, data)))


@pytest.mark.parametrize("at", range(4))
@pytest.mark.parametrize("kind", ["vector", "time"])
def test_nrrd_extra_axis_anywhere(kind, at, read, tmp_path):
    values = noise((5, 4, 3, 2))
    directions = np.insert(OBLIQUE[:, :3].T, at, np.nan, 0)
    header = {"space": "left-anterior-superior", "space directions": directions}
    header["kinds"] = [kind if axis == at else "space" for axis in range(4)]
    nrrd.write(str(tmp_path / "in.nrrd"), np.moveaxis(values, 3, at), header)
    ours = read("in.nrrd")
    assert_values(ours.values, values.T if kind == "time" else values.transpose(2, 1, 0, 3))
    np.testing.assert_allclose(ours.matrix[:, :3], OBLIQUE[:, :3] * [[1], [-1], [1]])


def test_nrrd_units_and_axis_mins(save, read):
    scaled = read(save("a.nrrd", NRRD + 'space units: "microns" "um" "cm"\n\n', RAW))
    np.testing.assert_allclose(scaled.matrix, np.multiply(MATRIX, [[1e-3], [1e-3], [10]]))
    header = "NRRD0001\ntype: short\ndimension: 3\nsizes: 5 4 3\nencoding: raw\nendian: little\n"
    path = save("b.nrrd", header + "spacings: 2 3 4\naxis mins: 10 20 30\n\n", RAW)
    assert_as_itk_reads(read(path), path)


def test_segment_names_survive_a_resample(command, data, tmp_path):
    source = data / "nrrd/Segmentation.seg.nrrd"
    command("convert", source, "same.seg.nrrd")
    command("resample", source, "new.seg.nrrd", "--spacing", 8, "--interp", "nearest")
    before, same, new = (
        {key: value for key, value in nrrd.read_header(str(path)).items() if "Segment" in key}
        for path in (source, tmp_path / "same.seg.nrrd", tmp_path / "new.seg.nrrd")
    )
    assert same == before
    assert new == {key: value for key, value in before.items() if not re.search("Extent", key)}
    assert new["Segment0_Name"] == "ribs"


def test_space_and_colour_survive(command, read, tmp_path):
    extra = "voxcl_space = mni\nvoxcl_colour = rgb\n"
    save_metaimage(tmp_path / "a.mha", noise((1, 2, 3, 4, 3), "uint8"), extra=extra)
    for source, target in ("a.mha", "b.nii"), ("b.nii", "c.nrrd"), ("c.nrrd", "d.mhd"):
        command("convert", source, target)
    assert (read("d.mhd").info["space"], read("d.mhd").info["colour"]) == ("mni", "rgb")


UNTIDY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "spaces": lambda text: re.sub("([ ,])(?!As|Is)", r"\1 \t", text).replace("\n", "  \n"),
    "indented": lambda text: re.sub("(?m)^(?=.)", "  ", text),
    "upper": lambda text: text.upper().replace("NOTE", "note").replace("KEPT AS IS", "Kept As Is"),
    "lower": lambda text: text.lower().replace("kept as is", "Kept As Is"),
    "mark": lambda text: "\ufeff" + text,
}


@pytest.mark.parametrize("change", UNTIDY)
@pytest.mark.parametrize(
    ("name", "header"), [("IN.NRRD", NRRD + "\n"), ("IN.Mha", META + LOCAL)], ids=["nrrd", "mha"]
)
def test_untidy_headers(name, header, change, save, read):
    ours = read(save(name, UNTIDY[change](header), RAW))
    assert_sample(ours)
    assert ours.info["meta"] == {"note": "Kept As Is"}


def test_voxels_that_look_like_line_breaks(save, read):
    header = "NDims = 1\nDimSize = 3\nElementType = MET_UCHAR\n" + LOCAL
    assert_values(read(save("a.mha", header, b"\n\r\x07")).values, [10, 13, 7])
    ambiguous = read(save("b.mha", header, b"\n\r\x07\n"))
    assert_values(ambiguous.values, [10, 13, 7])
    assert "not used" in ambiguous.warnings


def test_host_with_a_decimal_comma(command, save, read, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    names = ["in.nrrd", "a.mha", "b.nhdr", "c.tif"]
    save(names[0], NRRD + "\n", RAW)
    host = f"""
import ctypes, locale
locale.setlocale(locale.LC_ALL, "de")
assert locale.str(1.5) == "1,5"
voxcl = ctypes.CDLL("{BUILD}/libvoxcl.so")
voxcl.voxcl_image_read.restype = ctypes.c_void_p
for source, target in zip({names}, {names[1:]} + ["d.mha"]):
    image = ctypes.c_void_p(voxcl.voxcl_image_read(source.encode(), None, None))
    assert voxcl.voxcl_image_write(image, target.encode(), None, None) & 1, target
"""
    subprocess.run(
        [sys.executable, "-c", host],
        cwd=tmp_path,
        env={**os.environ, "LOCPATH": str(tmp_path)},
        check=True,
    )
    assert_sample(read("b.nhdr"))
    np.testing.assert_allclose(read("d.mha").info["spacing"], read("a.mha").info["spacing"], 1e-6)


@pytest.mark.parametrize("ending", ["nrrd", "mha"])
def test_metadata_cannot_add_keys(ending, command, save, read, tmp_path):
    attack = r"a\nencoding: hex\nElementDataFile = x\n\nb\\n"
    pairs = f"text:={attack}\nkey\\nOffset:=9 9 9\nOffset:=9 9 9\nsizes:=1\nempty:=\ncr:=a\rb: c\n"
    result = command("convert", save("in.nrrd", NRRD + pairs + "\n", RAW), f"out.{ending}")
    assert "cannot hold 2 metadata" in result.stderr
    ours = read(f"out.{ending}")
    assert_sample(ours)
    assert_as_itk_reads(ours, tmp_path / f"out.{ending}")
    text = "a\nencoding: hex\nElementDataFile = x\n\nb\\n"
    assert ours.info["meta"]["text"] == (text if ending == "nrrd" else text.replace("\n", " "))
    assert set(ours.info["meta"]) <= {"note", "text", "Offset", "sizes", "empty", "cr"}


@pytest.mark.parametrize("name", ["list.mhd", "LIST 1.nhdr", "local.mhd", " x.nhdr"])
def test_names_that_look_like_keywords(name, command, save, read, tmp_path):
    command("convert", save("in.mha", META + LOCAL, RAW), name)
    assert_sample(read(name))
    assert_values(itk.GetArrayFromImage(itk.ReadImage(tmp_path / name)), VALUES)


def test_dicom_tags_in_a_header_are_dropped(save, read):
    ours = read(save("in.nrrd", NRRD + "0010|0010:=Doe^Jane\nPatientID:=7\n\n", RAW))
    assert ours.info["meta"] == {"note": "Kept As Is"}


GZIP = NRRD.replace("raw", "gzip") + "\n"
ZLIB = META + "CompressedData = True\n" + LOCAL
BAD = {
    "cut.nrrd": (NRRD + "\n", RAW[:-1], "truncated"),
    "cut-gzip.nrrd": (GZIP, gzip.compress(RAW)[:-6], "truncated"),
    "cut-bzip2.nrrd": (NRRD.replace("raw", "bz2") + "\n", bz2.compress(RAW)[:-6], "truncated"),
    "cut-header.nrrd": (NRRD[:66], b"", "truncated"),
    "bomb.nrrd": (GZIP, gzip.compress(bytes(80 << 20), 1), "64 MiB more"),
    "huge.nrrd": (GZIP.replace("5 4 3", "2000 2000 2000"), gzip.compress(RAW), "too large"),
    "overflow.nrrd": (GZIP.replace("5 4 3", "4294967296 4294967296 1"), b"", "too large"),
    "missing.nhdr": (NRRD + "data file: gone.raw\n", b"", "gone.raw is missing"),
    "printf.nhdr": (NRRD + "data file: %s%n%d 1 3 1\n", b"", "missing"),
    "comma.nrrd": (NRRD.replace("1.5,-2", "1,5,-2") + "\n", RAW, "space origin"),
    "comma-spacing.nrrd": (NRRD + "spacings: 1,5 1,5 2\n\n", RAW, "decimal points"),
    "comma-text.nrrd": (NRRD.replace("raw", "text") + "\n", b"1,5 " * 60, "decimal points"),
    "flat.nrrd": (NRRD.replace("(0,0.25,2.5)", "(0,0,0)") + "\n", RAW, "singular"),
    "endian.nrrd": (NRRD.replace("endian: little\n", "") + "\n", RAW, "endian"),
    "long.nrrd": (NRRD + "a:=" + "b" * (17 << 20), b"", "16 MiB"),
    "keys.nrrd": (NRRD + "".join(f"k{n}:=v\n" for n in range(10001)), b"", "10000 keys"),
    "empty.nrrd": ("", b"", "not a NRRD"),
    "cut.mha": (META + LOCAL, RAW[:-1], "truncated"),
    "checksum.mha": (ZLIB, zlib.compress(RAW)[:-1] + b"x", "checksum"),
    "short.mha": (ZLIB, zlib.compress(RAW[:-2]), "truncated"),
    "huge.mha": (META.replace("5 4 3", "9000 9000 9000") + LOCAL, RAW, "too large"),
    "negative.mha": (META.replace("5 4 3", "5 -4 3") + LOCAL, RAW, "DimSize"),
    "comma.mha": (META.replace("0.5", "0,5") + LOCAL, RAW, "decimal points"),
    "twice.mha": (META + "Origin = 0 0 0\n" + LOCAL, RAW, "twice"),
    "missing.mhd": (META + "ElementDataFile = gone.raw\n", b"", "gone.raw is missing"),
    "binary.mha": ("", b"\x89PNG\0\0", "another format"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files(name, save, refusal):
    header, data, cause = BAD[name]
    assert cause in refusal(save(name, header, data))
