"""FreeSurfer's .mgh and .mgz, against nibabel."""

import gzip
import struct
from pathlib import Path

import format_support
import nibabel as nib
import numpy as np
import pytest
import voxcl
from format_support import OBLIQUE, TYPES, assert_values, noise, save_metaimage
from numpy.testing import assert_allclose, assert_array_equal

read, refusal = format_support.read, format_support.refusal
TO_RAS = np.diag([-1.0, -1, 1, 1])
AFFINE = TO_RAS @ np.vstack([OBLIQUE, [0, 0, 0, 1]])
OWN_TYPES = ["uint8", "int16", "uint16", "int32", "float32"]
LABELS = np.array([0, 2, 17, 1035], "int32")[noise((5, 7, 3), "uint8") % 4]


def content(values=LABELS):
    return nib.MGHImage(values, AFFINE).to_bytes()


def assert_as_nibabel_reads(ours, path):
    theirs = nib.load(path)
    assert_values(ours.values, np.asarray(theirs.dataobj).T)
    assert_allclose(ours.matrix, (TO_RAS @ theirs.affine)[:3], atol=1e-4)


@pytest.mark.parametrize("name", ["a.mgh", "a.mgz"])
@pytest.mark.parametrize("dtype", OWN_TYPES)
def test_both_ways(dtype, name, command, read, tmp_path):
    image = nib.MGHImage(noise((5, 7, 3, 2), dtype), AFFINE)
    parameters = {"tr": 2300, "te": 2.5, "ti": 900, "flip_angle": 0.125, "dof": 12}
    for key, value in parameters.items():
        image.header[key] = value
    nib.save(image, tmp_path / name)
    ours = read(name)
    assert_as_nibabel_reads(ours, tmp_path / name)
    assert (ours.info["type"], ours.warnings) == (dtype, "")
    assert (ours.info["meta"]["frame_step"], ours.info["meta"]["frame_unit"]) == ("2300", "ms")
    command("convert", name, f"b{name}")
    assert_as_nibabel_reads(ours, tmp_path / f"b{name}")
    header = nib.load(tmp_path / f"b{name}").header
    assert {key: header[key] for key in parameters} == parameters
    assert header.get_data_dtype().name == dtype


def test_a_file_of_freesurfer_itself(read):
    path = Path(nib.__file__).parent / "tests/data/test.mgz"
    assert_as_nibabel_reads(read(path), path)


def test_many_chunks_shear_and_seconds(tmp_path):
    sheared = OBLIQUE + np.eye(3, 4, 1) * 0.25
    meta = {"frame_step": "1.5", "frame_unit": "s"}
    for dtype in "uint8", "float32":
        image = voxcl.Image(noise((2, 65, 201, 203), dtype), affine=sheared, meta=meta)
        voxcl.write(image, tmp_path / "a.MGZ")
        theirs = nib.MGHImage.from_bytes(gzip.decompress((tmp_path / "a.MGZ").read_bytes()))
        assert_array_equal(np.asarray(theirs.dataobj).T, image)
        assert_allclose((TO_RAS @ theirs.affine)[:3], sheared, atol=1e-4)
        ours = voxcl.read(tmp_path / "a.MGZ")
        assert_array_equal(ours, image)
        assert theirs.header["tr"] == float(ours.meta["frame_step"]) == 1500


@pytest.mark.parametrize("dtype", sorted(set(TYPES) - set(OWN_TYPES)))
def test_other_types_are_exact_or_refused(dtype, command, tmp_path):
    values = (noise((1, 3, 7, 5, 1), "uint8") // 2).astype(dtype)
    values.flat[1] = {"f": np.nan, "i": -128, "u": 2**31 - 1}[values.dtype.kind]
    command("convert", save_metaimage(tmp_path / "in.mha", values), "out.mgz")
    assert_values(np.asarray(nib.load(tmp_path / "out.mgz").dataobj).T, values)
    if dtype != "int8":
        values.flat[-1] = 2**31 + 1
        save_metaimage(tmp_path / "in.mha", values)
        assert "would change" in command("convert", "in.mha", "no.mgz", status=1).stderr
        assert not (tmp_path / "no.mgz").exists()


def test_components_become_frames(command, tmp_path):
    values = noise((1, 3, 7, 5, 4))
    warning = command("convert", save_metaimage(tmp_path / "in.mha", values), "out.mgh").stderr
    assert "written as frames" in warning
    assert_array_equal(nib.load(tmp_path / "out.mgh").dataobj, values[0].transpose(2, 1, 0, 3))
    save_metaimage(tmp_path / "in.mha", noise((2, 3, 7, 5, 4)))
    assert "not both" in command("convert", "in.mha", "no.mgh", status=1).stderr


def test_no_geometry_and_no_footer(read, tmp_path):
    bare = bytearray(content()[:-20])
    bare[28:30] = bytes(2)
    (tmp_path / "a.mgh").write_bytes(bare)
    (tmp_path / "a.mgz").write_bytes(gzip.compress(bare))
    for name in "a.mgh", "a.mgz":
        assert_as_nibabel_reads(read(name), tmp_path / name)
        assert "goodRASFlag" in read(name).warnings


def text(words):
    return struct.pack(">i", len(words) + 1) + words + b"\0"


def colour_table(entries):
    rows = (
        struct.pack(">i", n) + text(name) + struct.pack(">4i", *rgbt) for n, name, *rgbt in entries
    )
    head = struct.pack(">3i", 1, -2, entries[-1][0] + 1) + text(b"none")
    return head + struct.pack(">i", len(entries)) + b"".join(rows)


def test_a_colour_table_names_the_labels(command, read, tmp_path):
    used = [(0, b"Unknown", 0, 0, 0, 255), (17, b"Left-Hippocampus", 220, 216, 20, 0)]
    history = (
        struct.pack(">2i", 3, 0)
        + text(b"mri_convert /home/doe")
        + struct.pack(">i", 30)
        + text(b"a.xfm")
    )
    whole = content() + history + colour_table([*used, (18, b"absent", 1, 2, 3, 0)])
    (tmp_path / "a.mgz").write_bytes(gzip.compress(whole[:-50]) + gzip.compress(whole[-50:]))
    meta = read("a.mgz").info["meta"]
    assert (meta["Segment0_Name"], meta["Segment0_LabelValue"]) == ("Left-Hippocampus", "17")
    assert "Segment1_Name" not in meta and "doe" not in str(meta)
    command("resample", "a.mgz", "b.mgh", "--spacing", 0.9)
    assert set(np.asarray(nib.load(tmp_path / "b.mgh").dataobj).flat) == set(LABELS.flat)
    assert (tmp_path / "b.mgh").read_bytes().endswith(colour_table(used))
    for cut in range(len(content()), len(whole)):
        (tmp_path / "c.mgh").write_bytes(whole[:cut])
        assert_array_equal(voxcl.read(tmp_path / "c.mgh"), LABELS.T)


def test_the_label_mark_is_read_and_kept(tmp_path):
    (tmp_path / "a.mgh").write_bytes(struct.pack(">i", 257) + content()[4:])
    voxcl.write(voxcl.read(tmp_path / "a.mgh"), tmp_path / "b.mgz")
    assert_array_equal(nib.load(tmp_path / "b.mgz").dataobj, LABELS)
    assert voxcl.read(tmp_path / "b.mgz").meta["nifti.intent_code"] == "1002"


def patched(at, word):
    return content()[:at] + struct.pack(">i", word) + content()[at + 4 :]


DAMAGE = {
    "truncated": content()[:300],
    "ends after": gzip.compress(content())[:-6],
    "checksum": gzip.compress(content())[:-8] + bytes(8),
    "not one of": patched(0, 348),
    "type 6": patched(20, 6),
    "has size -1": patched(8, -1),
    "too large": patched(4, 1 << 29),
    "singular": patched(30, 0),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damaged_files(cause, refusal, tmp_path):
    (tmp_path / "a.mgz").write_bytes(DAMAGE[cause])
    assert cause in refusal("a.mgz")


def test_batch_knows_the_endings(command, tmp_path):
    nib.save(nib.MGHImage(LABELS, AFFINE), tmp_path / "aparc+aseg.mgz")
    command("batch", "-", "out/{name}.nii", "reorient --to RAS", input="aparc+aseg.mgz\n")
    assert (tmp_path / "out/aparc+aseg.nii").exists()
