"""Reading SEG and RTSTRUCT: files by highdicom and plastimatch, and contours of known shapes."""

import json
import shutil
import subprocess
import warnings
import zlib
from pathlib import Path

import highdicom
import nrrd
import numpy as np
import pydicom
import pytest
import SimpleITK
import voxcl
from format_support import OBLIQUE, needs
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.sr.codedict import codes
from scipy.spatial.transform import Rotation
from segmentation_support import (
    AXIAL,
    SHAPE,
    TILTED,
    blots,
    decimals,
    item,
    save_series,
    segments_of,
)

pytestmark = [needs("DICOM"), pytest.mark.filterwarnings("error::voxcl.VoxclWarning")]
SAMPLES = Path(pydicom.__file__).parent / "data/test_files"


def save_seg(path, source, pixels, kind="BINARY", numbers=(1, 2, 3), **options):
    descriptions = [
        highdicom.seg.SegmentDescription(
            n,
            f"organ {n}",
            codes.SCT.Organ,
            codes.SCT.Liver,
            "MANUAL",
            display_color=highdicom.color.CIELabColor.from_rgb(n % 256, 100, 200),
        )
        for n in numbers
    ]
    uids = highdicom.UID(), 3, highdicom.UID(), 1
    with warnings.catch_warnings(action="ignore"):
        seg = highdicom.seg.Segmentation(
            source, pixels, kind, descriptions, *uids, *"mmvs", **options
        )
    path.parent.mkdir(exist_ok=True, parents=True)
    seg.save_as(path)
    return path


def save_contours(path, source, rois, matrix=OBLIQUE, kind="CLOSED_PLANAR", digits=6):
    """`rois` maps a number to a list of (z, corners), all in indices."""

    def contour(z, corners):
        points = np.round([matrix @ [x, y, z, 1] for x, y in corners], digits)
        return item(
            ContourGeometricType=kind,
            NumberOfContourPoints=len(points),
            ContourData=decimals(points),
        )

    series = item(SeriesInstanceUID=source[0].SeriesInstanceUID)
    frame = item(FrameOfReferenceUID=source[0].FrameOfReferenceUID)
    frame.RTReferencedStudySequence = [item(RTReferencedSeriesSequence=[series])]
    dataset = item(SOPClassUID=uid.RTStructureSetStorage, SOPInstanceUID="1.2", Modality="RTSTRUCT")
    dataset.update({"SeriesInstanceUID": "1.3", "SeriesNumber": 3})
    dataset.ReferencedFrameOfReferenceSequence = [frame]
    dataset.StructureSetROISequence = [item(ROINumber=n, ROIName=f"roi {n}") for n in rois]
    dataset.ROIContourSequence = [
        item(
            ReferencedROINumber=n,
            ROIDisplayColor=[n, 2, 3],
            ContourSequence=[contour(*each) for each in contours],
        )
        for n, contours in rois.items()
    ]
    path.parent.mkdir(exist_ok=True, parents=True)
    dataset.save_as(path, implicit_vr=True, enforce_file_format=True)
    return path


def box(x0, y0, x1, y1, margin=0.3):
    """Around the voxels from (x0, y0) to (x1, y1)."""
    xs, ys = (x0 - margin, x1 + margin), (y0 - margin, y1 + margin)
    return [(xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])]


def grid_of(matrix, shape):
    return voxcl.Image(np.zeros(shape, "u1"), affine=np.vstack([matrix, [0, 0, 0, 1]])).grid


def indices_in(matrix, grid):
    """The x, y and z indices under `matrix` of each voxel of the grid."""
    z, y, x = np.indices(grid.size[::-1])
    to_index = np.linalg.inv(np.vstack([matrix, [0, 0, 0, 1]])) @ grid.affine
    return np.tensordot(to_index[:3], [x, y, z, np.ones_like(x)], 1)


def random_grid(seed):
    """Turned any way, around the middle of the series."""
    random = np.random.default_rng(seed)
    axes = Rotation.random(random_state=seed).as_matrix() * random.uniform(0.5, 1.5, 3)
    return grid_of(np.column_stack([axes, OBLIQUE @ [5, 6, 3, 1] - axes @ [9, 8, 7]]), (15, 17, 19))


@pytest.mark.parametrize(
    ("kind", "syntax"),
    [
        ("BINARY", uid.ExplicitVRLittleEndian),
        ("BINARY", uid.ImplicitVRLittleEndian),
        ("BINARY", uid.DeflatedExplicitVRLittleEndian),
        ("BINARY", uid.JPEG2000Lossless),
        ("FRACTIONAL", uid.ExplicitVRLittleEndian),
        ("FRACTIONAL", uid.RLELossless),
        ("LABELMAP", uid.ExplicitVRLittleEndian),
        ("LABELMAP", uid.JPEG2000Lossless),
    ],
)
def test_each_kind_of_seg(tmp_path, kind, syntax):
    shape = (7, 35, 33)
    source = save_series(tmp_path / "ct", TILTED, shape)
    numbers = (1, 5, 300) if kind == "LABELMAP" else (1, 2, 3)
    labels, path = blots(shape, numbers), tmp_path / "seg.dcm"
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        seg = pydicom.dcmread(save_seg(path, source, labels))
        seg.file_meta.TransferSyntaxUID = syntax
        seg.save_as(path)
    else:
        save_seg(path, source, labels, kind, numbers, transfer_syntax_uid=syntax)
    image = voxcl.read(path)
    np.testing.assert_array_equal(image, labels)
    assert image.grid == voxcl.read_grid(tmp_path / "ct") == voxcl.read_grid(path)
    assert segments_of(image) == [(n, 0, f"organ {n}", (n % 256, 100, 200)) for n in numbers]
    assert "~SCT^10200004^Liver~" in image.meta["Segment2_Tags"]
    shutil.rmtree(tmp_path / "ct")
    alone = voxcl.read(path)
    np.testing.assert_array_equal(alone, labels[1:-1])
    np.testing.assert_allclose(alone.affine[:3] @ [3, 4, 4, 1], TILTED @ [3, 4, 5, 1], atol=1e-5)


def deflated(frame):
    return zlib.compress(np.packbits(frame, bitorder="little"), wbits=-15)


def run_length(values):
    encoder = pydicom.pixels.encoders.RLELosslessEncoder
    tags = {"bits_allocated": 8, "bits_stored": 8, "pixel_representation": 0, "number_of_frames": 1}
    tags |= {"samples_per_pixel": 1, "photometric_interpretation": "MONOCHROME2"}
    return encoder.encode(values.tobytes(), rows=1, columns=values.size, **tags)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (b"1.2.840.10008.1.2.8.1\0", deflated),
        (b"1.2.840.10008.1.2.5\0\0\0", run_length),
        (b"1.2.840.10008.1.2.5\0\0\0", lambda f: run_length(np.packbits(f, bitorder="little"))),
    ],
)
def test_bits_that_gdcm_cannot_decompress(tmp_path, syntax, encode):
    path = save_seg(tmp_path / "seg", save_series(tmp_path), blots())
    seg = pydicom.dcmread(path)
    fragments = [encode(frame) for frame in seg.pixel_array]
    seg.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless  # as long as the real one

    def read():
        seg.PixelData = encapsulate(fragments)
        seg.save_as(path)
        path.write_bytes(path.read_bytes().replace(uid.JPEG2000Lossless.encode(), syntax))
        return voxcl.read(path)

    np.testing.assert_array_equal(read(), blots())
    fragments[-1] = fragments[-1][:-6]
    with pytest.raises(voxcl.FormatError, match=r"organ 3.*does not decompress"):
        read()


def test_frames_that_start_at_whole_bytes(tmp_path):
    labels = blots((7, 9, 9))
    seg = pydicom.dcmread(
        save_seg(tmp_path / "seg", save_series(tmp_path, shape=(7, 9, 9)), labels)
    )
    seg.PixelData = b"".join(np.packbits(each, bitorder="little") for each in seg.pixel_array)
    seg.save_as(tmp_path / "seg")
    np.testing.assert_array_equal(voxcl.read(tmp_path / "seg"), labels)


def test_a_label_map_with_a_palette_and_another_background(tmp_path):
    labels = blots(labels=(1, 2))
    path = save_seg(tmp_path / "seg", save_series(tmp_path), labels, "LABELMAP", (1, 2))
    seg = pydicom.dcmread(path)
    seg.PhotometricInterpretation = "PALETTE COLOR"
    seg.add_new("PixelPaddingValue", "US", 2)
    for c, colour in enumerate(["Red", "Green", "Blue"]):
        seg.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [4, 0, 8])
        seg.add_new(f"{colour}PaletteColorLookupTableData", "OW", bytes([c, 10 + c, 0, 0]))
    for segment in seg.SegmentSequence:
        segment.pop("RecommendedDisplayCIELabValue", None)
    seg.save_as(path)
    image = voxcl.read(path)
    drawn = labels.any((1, 2), keepdims=True)
    np.testing.assert_array_equal(image, np.array([2, 1, 0])[labels] * drawn)
    assert [(each[0], each[3]) for each in segments_of(image)] == [
        (2, (0, 1, 2)),
        (1, (10, 11, 12)),
    ]


def test_fractions_count_from_a_half_or_are_kept(tmp_path):
    source = save_series(tmp_path / "ct")
    shares = np.random.default_rng(0).integers(0, 256, SHAPE) / 255
    both = np.stack([shares, 1 - shares], -1)
    path = save_seg(tmp_path / "seg.dcm", source, both, "FRACTIONAL", (1, 2))
    np.testing.assert_array_equal(voxcl.read(path), np.where(shares > 0.5, 1, 2))
    np.testing.assert_allclose(voxcl.read(path, reading="stored"), both, atol=1e-6)


def overlapping_masks():
    masks = np.zeros((*SHAPE, 3), "u1")
    masks[1:6, 1:12, 1:10, 0] = masks[2:4, 2:5, 3:6, 1] = masks[0, 5:, 4:, 2] = 1
    return masks


def test_segments_that_overlap_become_slicers_layers(tmp_path, command):
    masks = overlapping_masks()
    save_seg(tmp_path / "seg.dcm", save_series(tmp_path / "ct"), masks)
    command("convert", "seg.dcm", "o.seg.nrrd")
    values, header = nrrd.read(str(tmp_path / "o.seg.nrrd"))
    assert header["kinds"] == ["list", "domain", "domain", "domain"] and len(values) == 2
    for n in range(3):
        layer, label = (int(header[f"Segment{n}_{key}"]) for key in ("Layer", "LabelValue"))
        np.testing.assert_array_equal(label == values[layer].T, masks[..., n])
        assert header[f"Segment{n}_Extent"] == "0 10 0 12 0 6"
    assert header["Segmentation_MasterRepresentation"] == "Binary labelmap"


def test_layers_in_stats_preview_and_other_with_the_series_elsewhere(tmp_path, command):
    masks, far = overlapping_masks(), Path("a/b/c/d/seg.dcm")
    source = save_series(tmp_path / "ct")
    save_seg(tmp_path / far, source, masks)
    assert voxcl.read_grid(tmp_path / far).size == (11, 13, 6)
    ct = voxcl.read(tmp_path / "ct")
    values = np.asarray(ct)
    regions = [np.ones(SHAPE, bool), ~masks.any(-1), *np.moveaxis(masks, -1, 0).astype(bool)]
    rows = json.loads(command("stats", "ct", "--labels", far, "--json").stdout)
    assert [row["label"] for row in rows] == [None, 0, 1, 2, 3]
    assert [row["voxels"] for row in rows] == [each.sum() for each in regions]
    np.testing.assert_allclose([row["mean"] for row in rows], [values[r].mean() for r in regions])
    assert [row.voxels for row in voxcl.stats(ct, labels=tmp_path / far)] == [
        row["voxels"] for row in rows
    ]
    top = np.where(masks[..., 1], 2, masks[..., 0] + 3 * masks[..., 2]).astype("u1")
    np.testing.assert_array_equal(
        voxcl.preview(ct, labels=tmp_path / far),
        voxcl.preview(ct, labels=voxcl.Image(top, like=ct)),
    )
    command("multiply", "ct", "o.nii", "--other", far, "--segments", "Organ 2")
    np.testing.assert_array_equal(voxcl.read(tmp_path / "o.nii"), 2 * values * masks[..., 1])
    one = save_seg(tmp_path / far, source, masks[..., 1], numbers=[1])
    np.testing.assert_array_equal(voxcl.multiply(ct, other=one), values * masks[..., 1])
    np.testing.assert_array_equal(
        voxcl.run(ct, ("multiply", {"other": one})), values * masks[..., 1]
    )
    (tmp_path / "list.csv").write_text(f"input,mask,case\nct,{far},b\n")
    command("batch", "list.csv", "{case}.nii", "multiply --other {mask}")
    np.testing.assert_array_equal(voxcl.read(tmp_path / "b.nii"), values * masks[..., 1])


def test_choosing_segments(tmp_path):
    masks = overlapping_masks()
    path = save_seg(tmp_path / "seg.dcm", save_series(tmp_path / "ct"), masks)
    image = voxcl.read(path, segments=["organ 3", 2])
    np.testing.assert_array_equal(image, masks @ [0, 2, 3])
    assert [each[:3] for each in segments_of(image)] == [(2, 0, "organ 2"), (3, 0, "organ 3")]
    with pytest.raises(voxcl.ArgumentError, match=r'(?s)no segment is "lung".*3 +organ 3'):
        voxcl.read(path, segments="1,lung")


@pytest.mark.parametrize("place", ["ct/seg.dcm", "seg.dcm", "seg/1.dcm", "ct/seg/1.dcm"])
def test_the_series_is_found_among_others(tmp_path, place):
    save_series(tmp_path / "ct", AXIAL, (2, 4, 4), positions=[90, 91], SeriesNumber=1)
    source = save_series(tmp_path / "ct" / "thin" if "/" not in place else tmp_path / "ct")
    save_series(tmp_path / "other", AXIAL, FrameOfReferenceUID=source[0].FrameOfReferenceUID)
    np.testing.assert_array_equal(voxcl.read(save_seg(tmp_path / place, source, blots())), blots())


def test_a_folder_reads_as_its_image_and_lists_the_rest(tmp_path, command):
    source = save_series(tmp_path / "ct")
    alone = voxcl.read(tmp_path / "ct")
    save_contours(tmp_path / "ct/rs", source, {4: [(2, box(1, 1, 3, 3))]})
    np.testing.assert_array_equal(voxcl.read(tmp_path / "ct", series=3), alone)
    save_seg(tmp_path / "ct/seg", source, blots())
    np.testing.assert_array_equal(voxcl.read(tmp_path / "ct"), alone)
    listed = {each.modality: each for each in voxcl.read_series(tmp_path / "ct")}
    assert listed["SEG"].segments == ("organ 1", "organ 2", "organ 3")
    np.testing.assert_array_equal(voxcl.read(tmp_path / "ct", series=listed["SEG"]), blots())
    assert np.sum(voxcl.read(tmp_path / "ct", series=listed["RTSTRUCT"])) == 4 * 9
    shown = command("info", "ct").stdout
    assert "roi 4" in shown and "organ 3" in shown and "11 x 13 x 7" in shown
    assert "4        0        roi 4" in command("info", "ct/rs").stdout


def test_contours_without_their_series(tmp_path, command):
    path = tmp_path / "a/b/c/rs.dcm"
    save_contours(
        path, save_series(tmp_path / "ct"), {1: [(1, box(1, 1, 3, 3)), (5, box(0, 0, 0, 0))]}
    )
    assert "--like" in command("convert", path, "o.nii", status=1).stderr
    assert json.loads(command("info", "--json", path).stdout)["series"][0]["segments"] == ["roi 1"]
    command("convert", "ct", "ct.nii")
    for arguments in ["convert", "ct"], ["convert", "ct.nii"], ["resample", "ct.nii"]:
        command(arguments[0], path, "o.nii", "--like", arguments[1])
        assert np.sum(voxcl.read(tmp_path / "o.nii"), (1, 2)).tolist() == [0, 9, 0, 0, 0, 1, 0]
    assert "use resample" in command("convert", "ct", "o.nii", "--like", "ct", status=1).stderr
    save_series(tmp_path / "stranger")
    assert "frames of reference" in command("convert", path, "o.nii", "--like", "stranger").stderr


RING = [box(1, 1, 9, 11), box(3, 3, 7, 9)[::-1], box(5, 5, 5, 6), box(10, 0, 10, 0)]
KEYHOLE = [[*RING[0], RING[0][0], *RING[1][3:], *RING[1], RING[0][0]], *RING[2:]]


@pytest.mark.parametrize("matrix", [AXIAL, OBLIQUE, TILTED], ids=["axial", "oblique", "tilted"])
@pytest.mark.parametrize(
    ("kind", "contours"),
    [
        ("CLOSED_PLANAR", RING[::-1]),
        ("CLOSED_PLANAR", RING + RING),
        ("CLOSED_PLANAR", KEYHOLE),
        ("CLOSEDPLANAR_XOR", RING),
    ],
    ids=["nested", "repeated", "keyhole", "xor"],
)
def test_holes_and_islands(tmp_path, matrix, kind, contours):
    rois = {7: [(z, each) for z in (1, 2, 5) for each in contours]}
    path = save_contours(tmp_path / "rs", save_series(tmp_path, matrix), rois, matrix, kind, 1)
    expected = np.zeros(SHAPE)
    expected[:, 1:12, 1:10], expected[:, 3:10, 3:8] = 7, 0
    expected[:, 5:7, 5] = expected[:, 0, 10] = 7
    expected[[0, 3, 4, 6]] = 0
    image = voxcl.read(path)
    np.testing.assert_array_equal(image, expected)
    assert segments_of(image) == [(7, 0, "roi 7", (7, 2, 3))]


@pytest.mark.parametrize(("kind", "voxels"), [("CLOSED_PLANAR", 28), ("CLOSEDPLANAR_XOR", 24)])
def test_contours_that_cross_join_unless_they_say_xor(tmp_path, kind, voxels):
    rois = {1: [(1, box(1, 1, 4, 4)), (1, box(3, 3, 6, 6))]}
    path = save_contours(tmp_path / "rs", save_series(tmp_path), rois, kind=kind)
    assert np.sum(voxcl.read(path)) == voxels


def test_a_path_through_centres_is_inside(tmp_path):
    rois = {0: [(1, [(1, 1), (7, 1), (1, 7)]), (2, [(4, 4)]), (2, [(0, 9), (2, 11)])]}
    z, y, x = np.indices(SHAPE)
    expected = (z == 1) & (x >= 1) & (y >= 1) & (x + y <= 8)
    expected[2, [4, 9, 10, 11], [4, 0, 1, 2]] = True
    path = save_contours(tmp_path / "rs", save_series(tmp_path), rois)
    np.testing.assert_array_equal(voxcl.read(path), expected)


@pytest.mark.parametrize("beside", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_any_grid_takes_what_its_centres_lie_in(tmp_path, seed, beside):
    source, grid, labels = save_series(tmp_path / "ct"), random_grid(seed), blots(seed=seed)
    x, y, z = np.floor(indices_in(OBLIQUE, grid) + 0.5).astype(int) + 50
    seg = save_seg(tmp_path / "seg", source, labels)
    contours = save_contours(
        tmp_path / "rs", source, {1: [(k, [(1, 1), (9.5, 1), (1, 11)]) for k in (1, 2, 3, 5)]}
    )
    if not beside:
        shutil.rmtree(tmp_path / "ct")
    np.testing.assert_array_equal(voxcl.read(seg, like=grid), np.pad(labels, 50)[z, y, x])
    u, v, _ = indices_in(OBLIQUE, grid) - 1
    inside = (u > 0) & (v > 0) & (u / 8.5 + v / 10 < 1) & np.isin(z - 50, [1, 2, 3, 5])
    assert inside.sum() > 50
    np.testing.assert_array_equal(voxcl.read(contours, like=grid), inside)


def test_each_slice_of_an_uneven_series_reaches_halfway(tmp_path):
    source = save_series(tmp_path / "ct", TILTED, positions=[0, 1, 2, 5, 8, 11])
    masks = np.zeros((6, *SHAPE[1:]), "u1")
    masks[[1, 3, 4], 2:5, 1:4] = 1
    contours = {1: [(z, box(1, 2, 3, 4)) for z in (1, 5, 8)]}
    expected = masks[[0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5]]
    for path in (
        save_contours(tmp_path / "rs", source, contours, TILTED),
        save_seg(tmp_path / "seg", source, masks, numbers=[1]),
    ):
        np.testing.assert_array_equal(voxcl.read(path), expected)


def test_plastimatchs_structure_set(tmp_path):
    z, y, x = np.indices((9, 40, 36))
    radius = np.hypot(x - 17, y - 21) + z
    labels = ((radius < 17) & (radius > 9) & (z > 0) & (z < 8)).astype("u1")
    labels[2:4, 2:5, 2:7] = 1
    save_series(tmp_path / "ct", AXIAL, labels.shape)
    voxcl.write(voxcl.Image(labels, like=voxcl.read_grid(tmp_path / "ct")), tmp_path / "l.mha")
    arguments = [
        "convert",
        "--input-ss-img",
        "l.mha",
        "--referenced-ct",
        "ct",
        "--output-dicom",
        "rs",
    ]
    subprocess.run(["plastimatch", *arguments], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(voxcl.read(tmp_path / "rs"), labels)


@pytest.mark.parametrize("name", ["liver_1frame.dcm", "liver_expb_1frame.dcm"])
def test_public_segs(tmp_path, name):
    path = shutil.copy(SAMPLES / name, tmp_path)
    image, theirs = voxcl.read(path), SimpleITK.ReadImage(SAMPLES / "liver_1frame.dcm")
    np.testing.assert_array_equal(np.squeeze(image), pydicom.dcmread(path).pixel_array)
    np.testing.assert_allclose(image.origin, theirs.GetOrigin())
    assert segments_of(image)[0][2] == "Liver"


def damage_contour(**tags):
    return lambda dataset: dataset.ROIContourSequence[1].ContourSequence[0].update(tags)


def damage_frame(**tags):
    return lambda dataset: dataset.PerFrameFunctionalGroupsSequence[-1].update(tags)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (damage_contour(ContourData=[1.5] * 11), r"segment 5 \(roi 5\).*disagree"),
        (damage_contour(NumberOfContourPoints=9), r"segment 5 \(roi 5\).*disagree"),
        (damage_contour(ContourData=[1e30] * 12), r"segment 5 \(roi 5\).*absurd"),
        (damage_contour(ContourData=[0, 0, 0, 9, 0, 0, 0, 9, 0, 0, 0, 9]), r"roi 5.*not planar"),
        (lambda dataset: dataset.StructureSetROISequence.pop(), "segment 5, which"),
    ],
)
def test_damaged_contours_name_their_segment(tmp_path, damage, message):
    rois = {n: [(2, box(1, 1, 3, n))] for n in (2, 5)}
    dataset = pydicom.dcmread(save_contours(tmp_path / "rs", save_series(tmp_path), rois))
    damage(dataset)
    dataset.save_as(tmp_path / "rs")
    with pytest.raises(voxcl.FormatError, match=message):
        voxcl.read(tmp_path / "rs")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (damage_frame(PlanePositionSequence=[]), "organ 3.*no position"),
        (
            damage_frame(PlanePositionSequence=[item(ImagePositionPatient=[1e20, 0, 0])]),
            "organ 3.*absurd",
        ),
        (
            damage_frame(SegmentIdentificationSequence=[item(ReferencedSegmentNumber=1)]),
            "organ 1.*two frames",
        ),
        (lambda dataset: dataset.SegmentSequence.pop(), "segment 3, which"),
        (lambda dataset: dataset.update({"PixelData": dataset.PixelData[:-20]}), "organ 3.*trunc"),
        (None, "organ 3.*truncated"),
    ],
)
def test_a_damaged_seg_names_its_segment(tmp_path, damage, message):
    path = save_seg(tmp_path / "seg", save_series(tmp_path), blots())
    if damage:
        dataset = pydicom.dcmread(path)
        damage(dataset)
        dataset.save_as(path)
    else:
        path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(voxcl.FormatError, match=message):
        voxcl.read(path)
