"""DICOM frames: their order, their times, and the series that share a UID."""

import json

import format_support
import nibabel
import numpy as np
import pytest
from dicom_series_support import (
    ge,
    group,
    item,
    philips,
    plane_tags,
    save,
    save_enhanced,
    save_frames,
)
from format_support import OBLIQUE, assert_values, needs, noise

read, refusal = format_support.read, format_support.refusal
pytestmark = needs("DICOM")

EPI = {"ScanningSequence": ["EP", "GR"], "RepetitionTime": 2500}
FLASH = {"ScanningSequence": "GR", "RepetitionTime": 400}
UNEVEN = {"frame_times": "5 15 45 105"}


def each(name, *values):
    return [{name: value} for value in values]


def times_of(image):
    meta = image.info["meta"]
    return {key: meta[key] for key in meta if key.endswith(("_times", "_step", "_start"))}


@pytest.mark.parametrize(
    ("frames", "common", "times"),
    [
        (each("TemporalPositionIdentifier", 1, 2, 3), EPI, {"frame_step": "2.5"}),
        (each("TemporalPositionIdentifier", 1, 2, 3), FLASH, {}),
        (each("AcquisitionTime", "120000", "120002", "120005"), EPI, {"frame_step": "2.5"}),
        (each("AcquisitionTime", "120000.5", "120006.5", "120012.5"), EPI, {"frame_step": "6"}),
        (each("AcquisitionTime", "235950", "000000", "000010"), FLASH, {"frame_step": "10"}),
        (each("AcquisitionTime", "120000", "120010", "120100"), FLASH, {"frame_times": "0 10 60"}),
        (
            each("TriggerTime", 0, 33, 67, 100),
            {"CardiacNumberOfImages": 4},
            {"frame_step": "0.03333333"},
        ),
        (
            [{"AcquisitionNumber": n, "TriggerTime": t} for n, t in enumerate([250, 247, 252])],
            FLASH,
            {},
        ),
        (each("EchoTime", 2.3, 4.6, 9), FLASH, {"echo_times": "0.0023 0.0046 0.009"}),
        (each("InversionTime", 100, 900), FLASH, {"inversion_times": "0.1 0.9"}),
        (each("FrameReferenceTime", 5e3, 15e3, 45e3, 105e3), {"Modality": "PT"}, UNEVEN),
        (
            each("FrameReferenceTime", 30e3, 90e3, 150e3),
            {"Modality": "PT"},
            {"frame_start": "30", "frame_step": "60"},
        ),
        (each("ImageIndex", 1, 4, 7), {"Modality": "PT", "NumberOfSlices": 3}, {}),
        (each("NominalPercentageOfCardiacPhase", 0, 40, 75), {"Modality": "CT"}, {}),
        ([philips((0x20051429, "CS", label)) for label in ("CONTROL", "LABEL")], {}, {}),
    ],
)
def test_classic_frames(frames, common, times, read, tmp_path):
    values = save_frames(tmp_path / "s", frames, **common)
    ours = read("s")
    assert_values(ours.values, values)
    assert (times_of(ours), ours.warnings) == (times, "")


@pytest.mark.parametrize(
    ("sequence", "name", "keys", "times"),
    [
        ("FrameContent", "DimensionIndexValues", [[1, 1], [1, 2], [2, 1]], {}),
        (
            "FrameContent",
            "FrameAcquisitionDateTime",
            ["20191231235958.25", "20200101000000.5", "20200101000002.75"],
            {"frame_step": "2.25"},
        ),
        ("TemporalPosition", "TemporalPositionTimeOffset", [5, 15, 45, 105], UNEVEN),
        (
            "CardiacSynchronization",
            "NominalCardiacTriggerDelayTime",
            [0, 40, 80],
            {"frame_step": "0.04"},
        ),
        ("MREcho", "EffectiveEchoTime", [10, 80], {"echo_times": "0.01 0.08"}),
    ],
)
def test_enhanced_frames(sequence, name, keys, times, read, tmp_path):
    values = save_enhanced(tmp_path / "a", [group(sequence, **{name: key}) for key in keys])
    ours = read("a")
    assert_values(ours.values, values)
    assert times_of(ours) == times


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("TemporalPositionIdentifier", [1, 2, 3], "temporal position"),
        ("AcquisitionNumber", [1, 2, 3], "acquisition number"),
        ("EchoTime", [10, 20, 30], "echo time"),
        ("DiffusionBValue", [0, 500, 1000], "b-value"),
        ("FrameReferenceTime", [0, 1e4, 2e4], "frame reference time"),
    ],
)
def test_slices_that_disagree_are_refused(name, keys, words, refusal, tmp_path):
    modality = "PT" if name == "FrameReferenceTime" else "MR"
    save_frames(tmp_path / "s", each(name, *keys), Modality=modality)
    for missing in "f2z0", "f2z1", "f1z2":
        (tmp_path / "s" / missing).unlink()
    message = refusal("s")
    assert "z0 and f" in message
    assert f"differ in {words}" in message


def test_instance_numbers_alone_need_a_pattern(read, refusal, tmp_path):
    values = save_frames(tmp_path / "scrambled", [{}] * 4)
    assert "neither their tags nor a pattern" in refusal("scrambled")
    for name, number in ("by_frame", lambda f, z: 3 * f - z), ("by_plane", lambda f, z: f + 4 * z):
        for f, z in np.ndindex(4, 3):
            save(
                tmp_path / f"{name}/{f}{z}",
                values[f, z],
                InstanceNumber=number(f, z),
                **plane_tags(OBLIQUE, z),
            )
        assert_values(read(name).values, values)


@pytest.mark.parametrize("ending", ["nii.gz", "mha", pytest.param("nrrd", marks=needs("NRRD"))])
def test_uneven_times_survive(ending, command, read, tmp_path):
    seconds = np.arange(150) ** 2 / 8
    save(
        tmp_path / "film",
        noise((150, 4, 5)),
        FrameTimeVector=list(1000 * np.diff(seconds, prepend=0)),
    )
    assert not command("convert", "film", f"out.{ending}").stderr
    kept = read(f"out.{ending}").info["meta"]["frame_times"]
    np.testing.assert_array_equal(np.array(kept.split(), float), seconds)


def test_times_in_a_copied_header_are_dropped(command, read, tmp_path):
    save(tmp_path / "film", noise((3, 4, 5)), FrameTimeVector=[0, 10, 50])
    command("convert", "film", "all.nii")
    nibabel.load(tmp_path / "all.nii").slicer[..., 1:].to_filename(tmp_path / "two.nii")
    assert "frame_times" not in read("two.nii").info["meta"]


def test_gated_spect(read, tmp_path):
    values = noise((3, 4, 4, 5))
    slots, planes = np.divmod(np.random.default_rng(0).permutation(12), 4)
    save(
        tmp_path / "a",
        values[slots, planes],
        Modality="NM",
        SpacingBetweenSlices=2.5,
        FrameIncrementPointer=[0x00540070, 0x00540080],
        TimeSlotVector=(slots + 1).tolist(),
        SliceVector=(planes + 1).tolist(),
        GatedInformationSequence=[item(**group("DataInformation", FrameTime=110))],
        **group("DetectorInformation", **plane_tags(OBLIQUE, 0)),
    )
    ours = read("a")
    assert_values(ours.values, values)
    np.testing.assert_allclose(ours.matrix, OBLIQUE, atol=1e-6)
    assert times_of(ours) == {"frame_step": "0.11"}


def test_dynamic_scintigraphy(read, tmp_path):
    values = noise((4, 4, 5))
    save(
        tmp_path / "a",
        values,
        Modality="NM",
        FrameIncrementPointer=[0x00540030, 0x00540100],
        PhaseVector=[1, 1, 2, 2],
        TimeSliceVector=[1, 2, 1, 2],
        PhaseInformationSequence=[
            item(ActualFrameDuration=length, PhaseDelay=delay, NumberOfFramesInPhase=2)
            for length, delay in [(1000, 0), (30000, 500)]
        ],
    )
    ours = read("a")
    assert_values(ours.values, values)
    assert times_of(ours) == {"frame_times": "0 1 2.5 32.5"}


@pytest.mark.parametrize(
    "parts",
    [
        [{"ImageType": ["ORIGINAL", "PRIMARY", letter, "ND"]} for letter in "MIPR"],
        [
            philips((0x20051011, "CS", letter)) | {"ComplexImageComponent": "REAL"}
            for letter in "MIPR"
        ],
        [ge((0x0043102F, "SS", code)) for code in (0, 3, 1, 2)],
        [
            group("MRImageFrameType", ComplexImageComponent=word)
            for word in ("MAGNITUDE", "IMAGINARY", "PHASE", "REAL")
        ],
    ],
    ids=["Siemens", "Philips", "GE", "enhanced"],
)
def test_complex_parts_are_series(parts, command, read, refusal, tmp_path):
    (tmp_path / "s").mkdir()
    if "MRImageFrameTypeSequence" in parts[0]:
        frames = [
            part | group("FrameContent", TemporalPositionIndex=t) for part in parts for t in (1, 2)
        ]
        values = save_enhanced(tmp_path / "s/a", frames)
    else:
        values = save_frames(
            tmp_path / "s",
            [part | {"TemporalPositionIdentifier": t} for part in parts for t in (1, 2)],
        )
    listed = json.loads(command("info", "s", "--json").stdout)["series"]
    assert [one["description"] for one in listed] == [
        "(magnitude)",
        "(imaginary)",
        "(phase)",
        "(real)",
    ]
    assert "holds 4 series" in refusal("s")
    for n in range(4):
        assert_values(read("s", "--series", f"1.{n + 1}").values, values[2 * n : 2 * n + 2])


def test_reversed_polarity_is_turned_upright(read, tmp_path):
    mode = ge((0x0019109C, "LO", "epi_pepolar"), (0x001910B3, "DS", 2))
    frames = each("TemporalPositionIdentifier", 1, 2)
    values = save_frames(tmp_path / "s", frames, InPlanePhaseEncodingDirection="COL", **mode)
    assert_values(read("s").values[..., 0], [values[0, :, ::-1], values[1]])
    assert_values(read("s", "--reading", "stored").values, values)
