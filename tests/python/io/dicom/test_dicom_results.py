"""Writing DICOM, against dciodvfy, highdicom, SimpleITK, plastimatch and pydicom."""

import itertools
import resource
import subprocess
import warnings

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK
import voxcl
from format_support import OBLIQUE, itk_matrix, needs, noise
from segmentation_support import (
    AXIAL,
    SHAPE,
    TILTED,
    assert_valid,
    blots,
    item,
    save_series,
    segments_of,
)

pytestmark = [needs("DICOM"), pytest.mark.filterwarnings("error::voxcl.VoxclWarning")]
KINDS = pytest.mark.parametrize("kind", ["seg", "rtstruct"])


def image_of(values, matrix=OBLIQUE, **options):
    return voxcl.Image(values, affine=np.vstack([matrix, [0, 0, 0, 1]]), **options)


def turned(values, matrix, order, flips):
    """The same voxels in the same places, with other axes."""
    matrix = matrix.copy()
    for axis in np.flatnonzero(flips):
        matrix[:, 3] += matrix[:, axis] * (values.shape[2 - axis] - 1)
        matrix[:, axis] *= -1
        values = np.flip(values, 2 - axis)
    return np.ascontiguousarray(values.T.transpose(order).T), matrix[:, [*order, 3]]


def real_values(dataset):
    return dataset.pixel_array * float(dataset.get("RescaleSlope", 1)) + float(
        dataset.get("RescaleIntercept", 0)
    )


def slices_in(folder):
    return [pydicom.dcmread(path) for path in sorted(folder.iterdir())]


@pytest.fixture
def write(tmp_path):
    """Writes beside the series in the folder ct."""

    def run(image, kind, name=None, **options):
        path = tmp_path / (name or ("out" if kind == "series" else "out.dcm"))
        voxcl.write(image, path, dicom_like=tmp_path / "ct", dicom_as=kind, **options)
        return path

    return run


@pytest.mark.parametrize("kind", ["series", "seg", "rtstruct"])
def test_a_result_joins_the_study_with_new_uids(tmp_path, write, kind):
    source = save_series(tmp_path / "ct", InstitutionName="Clinic", PatientWeight=61)
    results = []
    for name in "ab":
        path = write(image_of(blots()), kind, name)
        results += slices_in(path) if kind == "series" else [pydicom.dcmread(path)]
    assert_valid(results[0].filename)
    for keyword in ["PatientName", "PatientID", "PatientWeight", "StudyInstanceUID", "StudyDate"]:
        assert all(result[keyword].value == source[0][keyword].value for result in results)
    assert {result.FrameOfReferenceUID for result in results} == {source[0].FrameOfReferenceUID}
    assert len({each.SOPInstanceUID for each in results + source}) == len(results + source)
    assert len({each.SeriesInstanceUID for each in results + source}) == 3
    assert kind == "rtstruct" or results[0].ImageType[0] == "DERIVED"
    assert "InstitutionName" not in results[0]
    back = voxcl.read(path)
    assert not any("Doe" in text or "1.2." in text for text in back.meta.values())


@pytest.mark.parametrize("matrix", [AXIAL, OBLIQUE, TILTED], ids=["axial", "oblique", "tilted"])
def test_highdicom_reads_a_seg(tmp_path, write, matrix):
    source, labels = save_series(tmp_path / "ct", matrix), blots()
    path = write(image_of(labels, matrix), "seg", dicom_names={2: "liver"})
    assert_valid(path)
    seg = highdicom.seg.segread(path)
    theirs = seg.get_pixels_by_source_instance(
        [each.SOPInstanceUID for each in source],
        combine_segments=True,
        assert_missing_frames_are_empty=True,
    )
    np.testing.assert_array_equal(theirs, labels)
    assert [each.SegmentLabel for each in seg.SegmentSequence] == ["Label 1", "liver", "Label 3"]
    for segment, (*_, rgb) in zip(seg.SegmentSequence, segments_of(voxcl.read(path)), strict=True):
        colour = highdicom.color.CIELabColor.from_dicom_value(segment.RecommendedDisplayCIELabValue)
        np.testing.assert_allclose(colour.to_rgb(), rgb, atol=1)
    if matrix is not TILTED:
        volume = seg.get_volume(combine_segments=True)
        assert np.count_nonzero(volume.array) == np.count_nonzero(labels)


def test_simpleitk_reads_a_seg(tmp_path, write):
    save_series(tmp_path / "ct", shape=(5, 12, 16))
    mask = (noise((5, 12, 16)) > 0).astype("u1")
    theirs = SimpleITK.ReadImage(write(image_of(mask), "seg"))
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(theirs) > 0, mask)
    np.testing.assert_allclose(itk_matrix(theirs), OBLIQUE, atol=1e-5)


@pytest.mark.parametrize("flags", [[], ["--xor-contours"]])
def test_plastimatch_reads_a_structure_set(tmp_path, write, flags):
    shape = (7, 33, 29)
    save_series(tmp_path / "ct", AXIAL, shape)
    labels = blots(shape, (1, 2, 7))
    path = write(image_of(labels, AXIAL), "rtstruct", dicom_names={1: "a", 2: "b", 7: "c"})
    assert_valid(path)
    arguments = ["--input", path, "--referenced-ct", "ct", "--output-prefix", "masks", *flags]
    subprocess.run(["plastimatch", "convert", *arguments], cwd=tmp_path, check=True)
    for label, name in (1, "a"), (2, "b"), (7, "c"):
        theirs = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(tmp_path / f"masks/{name}.mha"))
        np.testing.assert_array_equal(theirs > 0, labels == label)


@KINDS
@pytest.mark.parametrize("matrix", [OBLIQUE, TILTED], ids=["oblique", "tilted"])
def test_labels_survive_in_any_order_of_axes(tmp_path, write, kind, matrix):
    save_series(tmp_path / "ct", matrix)
    for seed, order in enumerate(itertools.permutations(range(3))):
        labels = blots(labels=(2, 5, 70000), seed=seed)
        flips = [seed & 1, seed & 2, seed % 3]
        values, own = turned(labels, matrix, order, flips)
        back = voxcl.read(write(image_of(values, own.astype("f4")), kind))
        np.testing.assert_array_equal(back, labels)
        np.testing.assert_allclose(back.affine[:3], matrix, atol=1e-6)


@KINDS
def test_a_cropped_map_fills_the_series_grid(tmp_path, write, kind):
    save_series(tmp_path / "ct")
    part = blots()[1:5, 2:9, 3:]
    matrix = np.column_stack([OBLIQUE[:, :3], OBLIQUE @ [3, 2, 1, 1]])
    path = write(image_of(part, matrix), kind)
    np.testing.assert_array_equal(voxcl.read(path), np.pad(part, [(1, 2), (2, 4), (3, 0)]))
    assert kind != "seg" or pydicom.dcmread(path).Rows == SHAPE[1]


@KINDS
def test_labels_survive_on_another_grid_and_away_from_their_series(tmp_path, write, kind):
    save_series(tmp_path / "ct", AXIAL)
    labels = blots((9, 8, 15))
    with warnings.catch_warnings(record=True, action="always") as heard:
        path = write(image_of(labels), kind)
    assert ["off the series' slices" in str(each.message) for each in heard] == [True] * (
        kind == "rtstruct"
    )
    assert_valid(path)
    np.testing.assert_array_equal(voxcl.read(path, like=image_of(labels)), labels)
    for file in (tmp_path / "ct").iterdir():
        file.unlink()
    np.testing.assert_array_equal(voxcl.read(path), labels)


@KINDS
def test_labels_survive_on_an_uneven_series(tmp_path, write, kind):
    save_series(tmp_path / "ct", TILTED, positions=[0, 1, 2, 4, 6])
    labels = blots()
    with warnings.catch_warnings(action="ignore"):
        path = write(image_of(labels, TILTED), kind)
    assert_valid(path)
    np.testing.assert_array_equal(voxcl.read(path), labels)


@KINDS
def test_an_empty_map(tmp_path, write, kind):
    save_series(tmp_path / "ct")
    path = write(image_of(np.zeros(SHAPE, "u1")), kind)
    assert_valid(path)
    np.testing.assert_array_equal(voxcl.read(path), np.zeros(SHAPE))


def test_a_contour_of_over_64_kib(tmp_path, write):
    save_series(tmp_path / "ct", shape=(2, 101, 99))
    sieve = np.ones((2, 101, 99), "u1")
    sieve[:, 1::2, 1::2] = 0
    path = write(image_of(sieve), "rtstruct")
    contours = pydicom.dcmread(path).ROIContourSequence[0].ContourSequence
    assert len(contours) == 2 and contours[0].NumberOfContourPoints > 9000
    np.testing.assert_array_equal(voxcl.read(path), sieve)


@KINDS
def test_slicers_layers_names_colours_and_codes_survive(tmp_path, write, kind):
    save_series(tmp_path / "ct")
    layers = np.stack([blots(labels=(1, 2)), blots(labels=(1,), seed=1)], -1)
    image = image_of(layers, axes="zyxc")
    code = "~SCT^123037004^Anatomical Structure~SCT^64033007^Kidney~SCT^7771000^Left~"
    segments = [(1, 0, "a", (255, 0, 9)), (1, 1, "b", (1, 2, 3)), (2, 0, "c", (90, 255, 200))]
    segments.append((9, 0, "empty", (0, 0, 0)))
    for n, (label, layer, name, rgb) in enumerate(segments):
        colour = " ".join(str(each / 255) for each in rgb)
        keys = {"ID": name, "Name": name, "LabelValue": label, "Layer": layer, "Color": colour}
        image.meta.update({f"Segment{n}_{key}": str(value) for key, value in keys.items()})
    image.meta["Segment1_Tags"] = f"Status:done|TerminologyEntry:List{code}List~^^~^^|"
    path = write(image, kind)
    assert_valid(path)
    back = voxcl.read(path)
    np.testing.assert_array_equal(back, layers)
    assert segments_of(back) == segments
    assert code in back.meta["Segment1_Tags"]


@pytest.mark.parametrize(
    ("character_set", "patient"),
    [
        ("ISO_IR 100", "Müller^Jörg"),
        ("ISO_IR 144", "Иванов^Пётр"),
        ("GB18030", "王^小东"),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎"),
        (["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동"),
    ],
)
def test_the_patients_name_keeps_its_letters(tmp_path, write, character_set, patient):
    save_series(tmp_path / "ct", PatientName=patient, SpecificCharacterSet=character_set)
    for name, written_in in ("liver", character_set), ("Leber ß 肝", "ISO_IR 192"):
        result = pydicom.dcmread(write(image_of(blots()), "seg", dicom_names={1: name}))
        assert (result.PatientName, result.SpecificCharacterSet) == (patient, written_in)
        assert result.SegmentSequence[0].SegmentLabel == name


def test_text_in_no_declared_character_set_is_latin_1(tmp_path, write):
    save_series(tmp_path / "ct", PatientName="Müller^Jörg")
    path = write(image_of(blots()), "seg", dicom_names={1: "Läsion"})
    result = pydicom.dcmread(path)
    assert result.PatientName == "Müller^Jörg"
    result.decode()
    del result.SpecificCharacterSet
    result.save_as(path)
    assert b"L\xe4sion" in path.read_bytes()
    assert segments_of(voxcl.read(path))[0][2] == "Läsion"


@KINDS
def test_names_stay_text(tmp_path, write, kind):
    save_series(tmp_path / "ct")
    names = {1: 'left\\right, "or"; not', 2: "x" + "é" * 60, 3: "12"}
    with pytest.warns(voxcl.VoxclWarning, match="name of label [12]"):
        path = write(image_of(blots()), kind, dicom_names=names)
    assert_valid(path)
    assert [each[2] for each in segments_of(voxcl.read(path))] == list(names.values())
    result = pydicom.dcmread(path)
    items = result.SegmentSequence if kind == "seg" else result.StructureSetROISequence
    shown = [each.get("SegmentLabel") or each.ROIName for each in items]
    assert shown == ['left/right, "or"; not', "x" + "é" * 31, "12"]


@pytest.mark.parametrize(
    "table",
    [
        "1,left lung,#ff8000\n2,rib 3\n",
        "\ufeffCase 12;;\r\n\r\nName;Label Value;Colour\r\n"
        "left lung;1;255,128,0\r\n;;\r\nrib 3;2;\r\n",
        "ID\tLabel\tR\tG\tB\n1.0\tleft lung\t1\t0.502\t0\n2\trib 3\t\t\t\n",
        'Organs of case 12\n"left lung",1,255,128,0\nrib 3,2',
        "# Color table\n0 Background 0 0 0 0\n"
        "1 left lung 255 128 0 255\n2 rib 3\n900 other 1 1 1 0",
        '# ITK-SnAP\n    1   255  128    0     1  1  1    "left lung"\n  2 9 9 9 1 1 1 "rib 3"\n',
        "LabelValue,Name,Color_R,Color_G,Color_B,Color_A\n"
        "1,left lung,255,128,0,255\n2,rib 3,1,2,3,4",
        "1 = left lung 255.0 127.6 0.0\n2 = rib 3\n",
        "index\tname\tabbreviation\tcolor\n1\tleft lung\tL\t#ff8000\n2\trib 3\tR\tn/a\n",
        ",id,organ_name\n0,1,left lung,#ff8000\n1,2,rib 3\n",
    ],
)
def test_tables_of_names(tmp_path, write, table):
    save_series(tmp_path / "ct")
    (tmp_path / "names").write_bytes(table.encode())
    back = segments_of(voxcl.read(write(image_of(blots()), "seg", dicom_names=tmp_path / "names")))
    assert [each[2] for each in back] == ["left lung", "rib 3", "Label 3"]
    assert back[0][3] == (255, 128, 0)


@pytest.mark.parametrize(
    "table", ["label,name,r,g,b\n1,12,1.0,0.0,0.0", "1;12;1,0;0;0", '1 255 0 0 1 1 1 "12"']
)
def test_a_pure_colour_and_a_number_as_a_name(tmp_path, write, table):
    save_series(tmp_path / "ct")
    (tmp_path / "names").write_text(table)
    back = segments_of(voxcl.read(write(image_of(blots()), "seg", dicom_names=tmp_path / "names")))
    assert back[0] == (1, 0, "12", (255, 0, 0))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"1,a\n1,b\n", "line 2: label 1 has another name on line 1"),
        (b"1,a\n2.5,b\n", "line 2: a row needs a label's whole number"),
        (b"1,a,reddish\n", "no colour"),
        (b"label,name\n1,Kidney, left\n", "line 2.*quote a name"),
        (b"1,Gef\xe4\xdf\n", "not UTF-8"),
        (b"1," + b"x" * 300, "limit of 255"),
        (b"17,a\n", "no row"),
    ],
)
def test_bad_tables(tmp_path, write, table, message):
    save_series(tmp_path / "ct")
    (tmp_path / "names.csv").write_bytes(table)
    with pytest.raises(voxcl.Error, match=f"names.csv.*{message}"):
        write(image_of(blots()), "seg", dicom_names=tmp_path / "names.csv")
    assert not (tmp_path / "out.dcm").exists()


@pytest.mark.parametrize("modality", ["CT", "MR", "PT"])
@pytest.mark.parametrize(
    "values",
    [
        noise(SHAPE, "int16"),
        noise(SHAPE, "uint16"),
        noise(SHAPE, "int8"),
        noise(SHAPE, "uint16").astype("i8") - 1024,
        noise(SHAPE, "int32"),
        noise(SHAPE, "float32"),
        np.abs(noise(SHAPE, "float64")) * 1e-20,
        noise(SHAPE, "float64") / 1e4 + 1e3,
        np.full(SHAPE, 0.25),
    ],
    ids=lambda values: f"{values.dtype}_to_{values.max():.3g}",
)
def test_values_in_a_series(tmp_path, write, modality, values):
    save_series(tmp_path / "ct", modality=modality)
    with warnings.catch_warnings(record=True, action="always") as heard:
        path = write(image_of(*turned(values, OBLIQUE, (2, 0, 1), (1, 0, 1))), "series")
    slices = slices_in(path)
    assert_valid(slices[0].filename)
    assert slices[0].Modality == modality
    assert ("Secondary" in slices[0].SOPClassUID.name) == bool(heard)
    assert modality == "PT" or bool(heard) == (values.dtype == "int32")
    allowed = 0 if values.dtype.kind != "f" else max(1e-4 * np.ptp(values), 1e-10 * values.max())
    reader = SimpleITK.ImageSeriesReader()
    theirs = SimpleITK.ReadImage(reader.GetGDCMSeriesFileNames(path), SimpleITK.sitkFloat64)
    for read in np.stack(list(map(real_values, slices))), SimpleITK.GetArrayFromImage(theirs):
        np.testing.assert_allclose(read, values, rtol=0, atol=allowed)
    np.testing.assert_allclose(voxcl.read(path), values, rtol=1e-7 * (allowed > 0), atol=allowed)
    np.testing.assert_allclose(itk_matrix(theirs), OBLIQUE, atol=1e-5)


def test_plastimatch_reads_a_series(tmp_path, write):
    save_series(tmp_path / "ct", AXIAL)
    values = noise(SHAPE) // 16
    arguments = ["--input", write(image_of(values, AXIAL), "series"), "--output-img", "o.mha"]
    subprocess.run(["plastimatch", "convert", *arguments], cwd=tmp_path, check=True)
    theirs = SimpleITK.ReadImage(tmp_path / "o.mha")
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(theirs), values)
    np.testing.assert_allclose(itk_matrix(theirs), AXIAL, atol=1e-5)


def test_what_is_not_finite_becomes_an_end_of_the_range(tmp_path, write):
    save_series(tmp_path / "ct")
    values = np.clip(noise(SHAPE, "float32"), -100.5, 200.5)
    values[0, 0, :3] = np.nan, -np.inf, np.inf
    with pytest.warns(voxcl.VoxclWarning, match="3 NaN or infinite"):
        path = write(image_of(values), "series")
    values[0, 0, :3] = -100.5, -100.5, 200.5
    np.testing.assert_allclose(voxcl.read(path), values, atol=0.03)


@pytest.mark.parametrize("modality", ["CT", "MR", "PT"])
def test_frames_on_a_sheared_grid(tmp_path, write, modality):
    save_series(tmp_path / "ct", modality=modality, AcquisitionTime="235958")
    values = noise((3, *SHAPE))
    image = image_of(values, TILTED, axes="tzyx")
    image.meta.update(frame_step="1500", frame_unit="ms")
    path = write(image, "series")
    assert_valid(max(path.iterdir()))
    back = voxcl.read(path)
    np.testing.assert_array_equal(back, values)
    np.testing.assert_allclose(back.affine[:3], TILTED, atol=1e-6)
    assert float(back.meta["frame_step"]) == pytest.approx(1.5)


@pytest.mark.parametrize("modality", ["MR", "PT"])
def test_uneven_times_and_the_unit_are_kept(tmp_path, write, modality):
    save_series(tmp_path / "ct", modality=modality)
    meta = {"frame_times": "0 10 70.5", "values.unit": "SUVbw"}
    path = write(image_of(noise((3, *SHAPE)), axes="tzyx", meta=meta), "series")
    assert_valid(max(path.iterdir()))
    assert meta.items() <= dict(voxcl.read(path).meta).items()


def test_colour(tmp_path, write):
    save_series(tmp_path / "ct")
    values = noise((*SHAPE, 3), "uint8")
    slices = slices_in(write(image_of(values[..., ::-1].copy(), colour="bgr"), "series"))
    assert_valid(slices[0].filename)
    np.testing.assert_array_equal([each.pixel_array for each in slices], values)


def test_a_pet_keeps_what_its_suv_needs_and_a_registered_mr_its_modality(tmp_path, write):
    dose = item(RadionuclideTotalDose=3e8, RadionuclideHalfLife=6586, RadionuclideCodeSequence=[])
    dose.RadiopharmaceuticalStartTime = "090000"
    tags = {"Units": "BQML", "DecayCorrection": "START", "PatientWeight": 70, "DecayFactor": 1.2}
    tags |= {"SeriesDate": "20240301", "SeriesTime": "100000", "AcquisitionTime": "100000"}
    save_series(
        tmp_path / "ct", modality="PT", RadiopharmaceuticalInformationSequence=[dose], **tags
    )
    image = voxcl.read(tmp_path / "ct")
    result = slices_in(write(image, "series"))[0]
    assert_valid(result.filename)
    assert {keyword: result[keyword].value for keyword in tags} == tags
    assert result.RadiopharmaceuticalInformationSequence[0] == dose
    image.meta["dicom.modality"] = "MR"
    result = slices_in(write(image, "series", "mr"))[0]
    assert_valid(result.filename)
    assert (result.Modality, result.SOPClassUID.name) == ("MR", "MR Image Storage")


@pytest.mark.parametrize(
    "name", ["ct_abdomen_j2k", "ct_phantom_philips_tilt", "enhanced/eCT_Supplemental.dcm"]
)
def test_public_series(tmp_path, data, name):
    source = data / "dicom" / name
    image = voxcl.read(source)
    mask = voxcl.Image((np.asarray(image) > 200).astype("u1"), affine=image.affine)
    for kind, written in ("series", image), ("seg", mask), ("rtstruct", mask):
        voxcl.write(written, tmp_path / kind, dicom_like=source, dicom_as=kind)
        assert_valid(min((tmp_path / kind).iterdir()) if kind == "series" else tmp_path / kind)
        np.testing.assert_array_equal(voxcl.read(tmp_path / kind, like=source), written)


def test_the_command_chooses_the_kind(tmp_path, command):
    shape = (7, 40, 40)
    save_series(tmp_path / "ct", shape=shape)
    labels = np.zeros(shape, "u1")
    labels[1:5, 5:30, 9:22], labels[2:6, 20:35, 15:33] = 1, 2
    voxcl.write(image_of(labels), tmp_path / "labels.nii.gz")
    voxcl.write(image_of(noise(shape)), tmp_path / "image.nii")
    command("convert", "labels.nii.gz", "labels.dcm", "--dicom-like", "ct/0.dcm")
    command("convert", "image.nii", "image", "--dicom-like", "ct")
    seg = pydicom.dcmread(tmp_path / "labels.dcm")
    assert len(seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence) == 7
    np.testing.assert_array_equal(voxcl.read(tmp_path / "labels.dcm"), labels)
    np.testing.assert_array_equal(voxcl.read(tmp_path / "image"), noise(shape))


@pytest.mark.parametrize(
    ("values", "arguments", "message"),
    [
        (noise(SHAPE), "ct", "holds other files"),
        (noise(SHAPE), "in.nrrd/x", "cannot write"),
        (noise(SHAPE), "o.dcm", "a file for each slice"),
        (noise(SHAPE), "o.nii", "needs a folder's name"),
        (noise(SHAPE, "int64"), "o", "up to 32 bits"),
        (-blots().astype("i2"), "o --dicom-as seg", "labels are whole numbers"),
        (blots() / 2, "o --dicom-as rtstruct", "labels are whole numbers"),
        (np.stack([blots()] * 2), "o --dicom-as seg", "several frames"),
        (np.arange(5000, dtype="u2").reshape(2, 50, 50), "o --dicom-as seg", "limit of 4096"),
        (np.zeros((1, 1, 65536), "u1"), "o", "limit of 65535"),
        (noise(SHAPE), "o --dicom-like in.nrrd", "holds no DICOM images"),
    ],
)
def test_refusals_leave_everything_as_it_was(tmp_path, command, values, arguments, message):
    save_series(tmp_path / "ct")
    voxcl.write(image_of(values, axes="tzyx"[-values.ndim :]), tmp_path / "in.nrrd")
    before = set(tmp_path.rglob("*"))
    result = command("convert", "--dicom-like", "ct", "in.nrrd", *arguments.split(), status=1)
    assert message in result.stderr
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("like", ["ct", "ct/37.dcm"])
def test_a_result_does_not_replace_a_slice_of_its_series(tmp_path, like):
    save_series(tmp_path / "ct")
    path = tmp_path / "ct/0.dcm"
    before = path.read_bytes()
    with pytest.raises(voxcl.Error, match="would replace a file of the series"):
        voxcl.write(image_of(blots()), path, dicom_like=tmp_path / like, dicom_as="seg")
    assert path.read_bytes() == before


@pytest.mark.parametrize("output", ["new", "empty", "old.dcm --dicom-as seg"])
def test_a_failed_write_leaves_nothing(tmp_path, command, output):
    save_series(tmp_path / "ct")
    (tmp_path / "empty").mkdir()
    (tmp_path / "old.dcm").write_text("kept")
    voxcl.write(image_of(noise(SHAPE, "uint8") // 2), tmp_path / "in.nrrd")
    before = set(tmp_path.rglob("*"))
    result = command(
        *f"convert in.nrrd {output} --dicom-like ct".split(),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert "too large" in result.stderr
    assert set(tmp_path.rglob("*")) == before and (tmp_path / "old.dcm").read_text() == "kept"
