"""NIfTI and Analyze, against nibabel and SimpleITK."""

import gzip
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import data_files
from samples import load, nib, noise, oblique_affine, save, sitk

REFUSED = {
    "nifti1.hdr": ".img",
    "nifti2.hdr": ".img",
    "analyze.hdr": ".img",
    "complex32.nii": "complex",
}
ATLAS = Path("/usr/share/mricron/templates/HarvardOxford-cort-maxprob-thr0-1mm.nii.gz")
TO_RAS = np.diag([-1, -1, 1])


def affine_of(command, *args):
    return TO_RAS @ json.loads(command("info", *args, "--json").stdout)["index_to_world"]


def patched(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("path", data_files("*/*.nii*", "nifti/*.hdr", "transforms/ants/*.nii.gz"))
def test_real_files_have_nibabels_values_and_place(command, tmp_path, path):
    if path.name in REFUSED:
        message = command("convert", path, "out.nii.gz", status=1).stderr
        assert path.name in message and REFUSED[path.name] in message
        assert not list(tmp_path.iterdir())
        return
    command("convert", path, "out.nii.gz")
    original, copy = nib.load(path), nib.load(tmp_path / "out.nii.gz")
    assert np.allclose(affine_of(command, path), original.affine[:3], rtol=0, atol=1e-5)
    assert np.allclose(copy.affine, original.affine, rtol=0, atol=1e-4)
    values, expected = load(tmp_path / "out.nii.gz").squeeze(), load(path).squeeze()
    if (original.dataobj.slope, original.dataobj.inter) != (1, 0):
        expected = expected.astype(np.float32)
    assert values.dtype.newbyteorder("<") == expected.dtype.newbyteorder("<")
    assert values.tobytes() == expected.astype(values.dtype).tobytes()
    assert copy.header["intent_code"] == original.header["intent_code"]
    assert copy.header.get_xyzt_units()[1] == original.header.get_xyzt_units()[1]
    assert [e.content for e in copy.header.extensions] == [
        e.content for e in original.header.extensions
    ]
    if len(original.shape) == 4:
        assert copy.header["pixdim"][4] == original.header["pixdim"][4]

    itk = sitk.ReadImage(tmp_path / "out.nii.gz")
    last = [n - 1 for n in itk.GetSize()]
    for index in ([0] * len(last), last):
        expected_point = TO_RAS @ original.affine[:3] @ [*[*index, 0][:3], 1]
        point = itk.TransformIndexToPhysicalPoint(index)[:3]
        assert np.allclose(point, expected_point[: len(point)], rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["a.nii", "A.NII.GZ", "a.hdr", "a.img.gz", "Ö b.IMG"])
def test_every_container_round_trips(command, tmp_path, name):
    values = noise((5, 4, 3, 2, 3), np.int16)
    command("convert", save(tmp_path / "in.nii", values), name)
    command("convert", name, "back.nii")
    for path in (tmp_path / name, tmp_path / "back.nii"):
        assert np.array_equal(load(path), values)
        assert np.array_equal(nib.load(path).affine, oblique_affine())


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image, nib.Nifti2Pair])
@pytest.mark.parametrize("order", "<>")
def test_versions_and_byte_orders(command, tmp_path, kind, order):
    values = noise((7, 5, 3), np.float64)
    values[0, 0] = [np.nan, np.inf, -np.inf]
    image = kind(values, oblique_affine(), kind.header_class(endianness=order), dtype=np.float64)
    name = "in.hdr" if kind is nib.Nifti2Pair else "in.nii.gz"
    nib.save(image, tmp_path / name)
    command("convert", name, "out.nii")
    assert np.array_equal(load(tmp_path / "out.nii"), values, equal_nan=True)
    assert np.array_equal(nib.load(tmp_path / "out.nii").affine, oblique_affine())


@pytest.mark.parametrize("origin", [(0, 0, 0), (3, 2, 1)])
def test_analyze_is_placed_as_nibabel_places_it(command, tmp_path, origin):
    image = nib.Spm2AnalyzeImage(noise((7, 5, 3), np.int16), None)
    image.header.set_zooms((2, 3, 4))
    image.header["origin"][:3] = origin
    nib.save(image, tmp_path / "in.hdr")
    assert "which side is left" in command("convert", "in.img", "out.nii").stderr
    assert np.array_equal(
        nib.load(tmp_path / "out.nii").affine, nib.load(tmp_path / "in.hdr").affine
    )
    assert np.array_equal(load(tmp_path / "out.nii"), load(tmp_path / "in.hdr"))


def test_a_long_axis_is_written_as_nifti_2(command, tmp_path):
    values = noise((40001, 2, 1), np.uint8)
    nib.save(nib.Nifti2Image(values, np.eye(4)), tmp_path / "in.nii")
    command("convert", "in.nii", "out.nii")
    assert np.array_equal(load(tmp_path / "out.nii"), values)


@pytest.mark.parametrize(
    ("slope", "intercept", "applied"), [(0.5, -1024, True), (0, 9, False), (np.nan, np.nan, False)]
)
def test_scaling(command, tmp_path, slope, intercept, applied):
    values = noise((5, 4, 3), np.int16)
    command(
        "convert",
        patched(save(tmp_path / "in.nii", values), 112, "<2f", slope, intercept),
        "out.nii",
    )
    assert np.array_equal(
        load(tmp_path / "out.nii"), values * slope + intercept if applied else values
    )


@pytest.mark.parametrize(("unit", "millimetres"), [(1, 1000), (3, 0.001)])
def test_metres_and_microns(command, tmp_path, unit, millimetres):
    path = patched(save(tmp_path / "in.nii", noise((3, 3, 3))), 123, "B", unit)
    assert np.allclose(affine_of(command, path), oblique_affine()[:3] * millimetres, atol=0)


def test_shear_is_kept_with_a_warning(command, tmp_path):
    affine = np.array([[1, 0, 0, 5], [0, 1, 0.5, 6], [0, 0, 2, 7], [0, 0, 0, 1]])
    assert (
        "sheared"
        in command("convert", save(tmp_path / "in.nii", noise((3, 3, 3)), affine), "out.nii").stderr
    )
    assert np.array_equal(nib.load(tmp_path / "out.nii").affine, affine)
    assert nib.load(tmp_path / "out.nii").header["qform_code"] == 0


@pytest.mark.public_files
@pytest.mark.skipif(not ATLAS.exists(), reason="mricron-data is not installed")
def test_forms_that_disagree(command):
    header = nib.load(ATLAS).header
    assert "disagree" in command("info", ATLAS).stderr
    assert command("info", ATLAS, "--nifti-form", "sform").stderr == ""
    assert np.allclose(affine_of(command, ATLAS), header.get_sform()[:3])
    assert np.allclose(affine_of(command, ATLAS, "--nifti-form", "qform"), header.get_qform()[:3])


def test_gzip_is_written_as_one_member_and_read_as_many(command, tmp_path):
    values = noise((201, 203, 41), np.int32)
    values[:, :, 20:] = 0
    plain = save(tmp_path / "in.nii", values).read_bytes()
    cuts = [0, 100, 100, 1 << 20, len(plain)]
    members = [gzip.compress(plain[cuts[n] : cuts[n + 1]], 1) for n in range(4)]
    (tmp_path / "many.nii.gz").write_bytes(b"".join(members) + bytes(512))
    command("convert", "many.nii.gz", "out.nii.gz")
    inflater = zlib.decompressobj(31)
    assert inflater.decompress((tmp_path / "out.nii.gz").read_bytes())[352:] == plain[352:]
    assert inflater.eof and not inflater.unused_data


def flip(content, at):
    changed = bytearray(content)
    changed[at] ^= 1
    return bytes(changed)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("bad.nii", lambda c: c[:-1], "truncated"),
        ("bad.nii", lambda c: c[:200], "truncated"),
        ("bad.nii", lambda c: b"", "truncated"),
        ("bad.nii", lambda c: b"<html>" + c, "not a NIfTI"),
        ("bad.nii.gz", lambda c: c[: len(c) // 2], "truncated"),
        ("bad.nii.gz", lambda c: c[:-3], "truncated"),
        ("bad.nii.gz", lambda c: flip(c, -6), "checksum"),
        ("bad.nii.gz", lambda c: flip(c, -2), "checksum"),
    ],
)
def test_damaged_files(command, tmp_path, name, damage, cause):
    path = save(tmp_path / name, noise((30, 20, 10)))
    path.write_bytes(damage(path.read_bytes()))
    for verb in ("convert", "resample"):
        message = command(verb, name, "out.nii", status=1).stderr
        assert name in message and cause in message
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ((42, "<3h", 3000, 3000, 3000), "too large"),
        ((40, "<6h", 5, 32767, 32767, 32767, 32767, 32767), "too large"),
        ((42, "<h", -4), "size -4"),
        ((40, "<h", 9), "9 dimensions"),
        ((70, "<h", 1536), "FLOAT128"),
        ((108, "<f", 1e12), "too large"),
        ((108, "<f", np.nan), "vox_offset"),
        ((280, "<4f", 0, 0, 0, 0), "singular"),
        ((292, "<f", np.inf), "not finite"),
    ],
)
def test_absurd_headers(command, tmp_path, patch, cause):
    path = patched(save(tmp_path / "bad.nii", noise((4, 4, 4))), *patch)
    (tmp_path / "bad.nii.gz").write_bytes(gzip.compress(path.read_bytes()))
    for name in ("bad.nii", "bad.nii.gz"):
        message = command("info", name, status=1).stderr
        assert name in message and cause in message


def test_noise_and_repeats_both_compress(command, tmp_path):
    rng = np.random.default_rng(0)
    noisy = rng.normal(1000, 20, (256, 256, 33)).astype(np.int16)
    for values, most in (noisy, 0.7), (np.tile(noisy[:, :1, :1], (1, 256, 33)), 0.05):
        command("convert", save(tmp_path / "in.nii", values), "out.nii.gz")
        assert np.array_equal(load(tmp_path / "out.nii.gz"), values)
        assert (tmp_path / "out.nii.gz").stat().st_size < most * values.nbytes
