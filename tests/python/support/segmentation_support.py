"""Sound DICOM series to draw on, and the validator."""

import subprocess

import numpy as np
import pydicom
from format_support import OBLIQUE
from pydicom.uid import generate_uid

AXIAL = np.array([[0.75, 0, 0, -12.5], [0, 1.25, 0, 30.25], [0, 0, 2.5, 7]])
TILTED = OBLIQUE + np.outer(OBLIQUE[:, 1], [0, 0, 0.4, 0])
SHAPE = (7, 13, 11)  # a frame's bits end inside a byte

CLASSES = {"CT": "2", "MR": "4", "PT": "128"}


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def decimals(values):
    return [f"{value:.10g}" for value in np.ravel(values)]


def save_series(folder, matrix=OBLIQUE, shape=SHAPE, positions=None, modality="CT", **tags):
    """Returns the slices, in the order of `positions`, which are z indices."""
    folder.mkdir(parents=True, exist_ok=True)
    spacing = np.linalg.norm(matrix[:, :3], axis=0)
    common = {
        "SOPClassUID": "1.2.840.10008.5.1.4.1.1." + CLASSES[modality],
        "Modality": modality,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientName": "Doe^Jane",
        "PatientID": "P17",
        "PatientBirthDate": "19700101",
        "PatientSex": "F",
        "StudyInstanceUID": generate_uid(),
        "StudyID": "4",
        "StudyDate": "20240301",
        "StudyTime": "101500",
        "AccessionNumber": "A9",
        "SeriesInstanceUID": generate_uid(),
        "SeriesNumber": 3,
        "FrameOfReferenceUID": generate_uid(),
        "PatientPosition": "HFS",
        "SliceThickness": f"{spacing[2]:.6g}",
        "PixelSpacing": decimals(spacing[1::-1]),
        "ImageOrientationPatient": decimals((matrix[:, :2] / spacing[:2]).T),
    }
    slices = []
    for n, z in enumerate(range(shape[0]) if positions is None else positions):
        dataset = item(**common | tags, InstanceNumber=n + 1)
        dataset.ImagePositionPatient = decimals(matrix @ [0, 0, z, 1])
        dataset.set_pixel_data(np.full(shape[1:], 100 * n, "i2"), "MONOCHROME2", 16)
        dataset.save_as(folder / f"{n * 37 % 101}.dcm", enforce_file_format=True)
        slices.append(dataset)
    return slices


def blots(shape=SHAPE, labels=(1, 2, 3), seed=0):
    """Noise, which has holes, islands in them, single voxels and diagonal contacts. The first, the
    last and one other slice are empty."""
    random = np.random.default_rng(seed)
    choices = np.array([0, *labels, *[labels[0]] * 4])
    values = random.choice(choices, shape).astype(np.min_scalar_type(max(labels)))
    values[[0, 3, -1]] = 0
    return values


def assert_valid(*paths):
    for path in paths:
        result = subprocess.run(["dciodvfy", path], capture_output=True, check=False)
        report = result.stderr.decode(errors="replace")
        assert "Error" not in report and "Abort" not in report, report


def segments_of(image):
    """Each segment's label, layer, name and 8-bit colour."""
    meta, found = dict(image.meta), []
    while f"Segment{len(found)}_Name" in meta:
        label, layer, name, colour = (
            meta[f"Segment{len(found)}_{key}"] for key in ("LabelValue", "Layer", "Name", "Color")
        )
        rgb = tuple(round(255 * float(each)) for each in colour.split())
        found.append((int(label), int(layer), name, rgb))
    return found
