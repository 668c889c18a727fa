"""Reading each format and writing compressed files, of a noisy 16-bit CT, from the page cache."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import voxcl
from ceilings import Limit
from harness import Bench, Row

COMPRESSED_WRITES = ("nrrd", "mha")
MEMORY_TARGET = "1.3x the image + a constant"


def noisy_ct(shape: tuple[int, int, int]) -> Any:
    """Soft tissue in air, as stored before the rescale to Hounsfield units."""
    y, x = np.linspace(-1, 1, shape[1])[:, None], np.linspace(-1, 1, shape[2])
    body = np.where(x * x + 1.5 * y * y < 0.8, 1040, 24).astype(np.uint16)
    return body + np.random.default_rng(0).integers(0, 40, shape, dtype=np.uint16)


def save_dicom(pydicom: Any, values: Any, folder: Path, syntax: str | None) -> None:
    folder.mkdir()
    for z, plane in enumerate(values):
        if z < 8 or not syntax:  # encoding takes long, so later files repeat the eighth
            dataset = pydicom.Dataset()
            dataset.set_pixel_data(plane, "MONOCHROME2", 12)
            if syntax:
                dataset.compress(syntax)
        dataset.update(
            {
                "SOPClassUID": pydicom.uid.CTImageStorage,
                "SOPInstanceUID": f"1.2.3.{z + 1}",
                "SeriesInstanceUID": "1.2.3",
                "ImagePositionPatient": [0, 0, z],
                "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
                "PixelSpacing": [0.7, 0.7],
                "RescaleSlope": 1,
                "RescaleIntercept": -1024,
            }
        )
        dataset.save_as(folder / f"{z}.dcm", enforce_file_format=True)


def save_samples(bench: Bench, sitk: Any, values: Any, folder: Path) -> dict[str, Path]:
    """Files as other programs write them."""
    image, samples = sitk.GetImageFromArray(values), {}
    for work, name, compress in [
        ("NIfTI", "a.nii", False),
        ("NIfTI, gzip", "b.nii.gz", True),  # for a.nii.gz, ITK would read the voxels of a.nii
        ("NRRD", "a.nrrd", False),
        ("NRRD, gzip", "b.nrrd", True),
        ("MetaImage", "a.mha", False),
        ("MetaImage, zlib", "b.mha", True),
        ("TIFF", "a.tif", False),
    ]:
        samples[work] = folder / name
        sitk.WriteImage(image, folder / name, compress, 1)
    samples["TIFF, deflate"] = folder / "b.tif"
    sitk.WriteImage(image, folder / "b.tif", True, compressor="Deflate")
    samples["PNG, one picture"] = folder / "a.png"
    sitk.WriteImage(sitk.GetImageFromArray(np.hstack(values[:32])), folder / "a.png", True)
    for work, ending in ("TIFF slices", "tif"), ("PNG slices", "png"):
        samples[work] = folder / ending
        samples[work].mkdir()
        sitk.WriteImage(image, [f"{folder}/{ending}/{z:04}.{ending}" for z in range(len(values))])
    if pydicom := bench.peer("pydicom"):
        samples["DICOM series"], samples["DICOM, JPEG 2000"] = folder / "dicom", folder / "j2k"
        save_dicom(pydicom, values, folder / "dicom", None)
        save_dicom(pydicom, values[:40], folder / "j2k", pydicom.uid.JPEG2000Lossless)
    return samples


def read_with_simpleitk(sitk: Any, path: Path) -> Any:
    if not path.is_dir():
        return sitk.ReadImage(path)
    if any(path.glob("*.dcm")):
        return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)))
    return sitk.ReadImage(sorted(map(str, path.iterdir())))


def record_peak(bench: Bench, work: str, path: Path, image_bytes: int) -> None:
    """Of the largest process; each DICOM decoder holds one file beside that."""
    target = bench.folder / "peak.mha"
    peak = bench.process([bench.command, "convert", "--quiet", path, target], 1).peak_megabytes
    bench.record(Row(f"peak memory, {work}", "MB", peak, "image", image_bytes / 1e6, MEMORY_TARGET))
    target.unlink()


def compare(bench: Bench, sitk: Any, values: Any, folder: Path) -> None:
    for work, path in save_samples(bench, sitk, values, folder).items():
        ours, theirs = partial(voxcl.read, path), partial(read_with_simpleitk, sitk, path)
        read = np.asarray(ours())
        bench.agree(work, read, sitk.GetArrayFromImage(theirs()), 0)
        seconds = [bench.time(reader, 5, 2) for reader in (ours, theirs)]
        row = Row(f"read {work}", "s", seconds[0], "SimpleITK", seconds[1], "1x")
        bench.record(row, Limit(bench.time(read.copy, 5), "memory"))
        record_peak(bench, work, path, read.nbytes)
    image, peer_image = voxcl.read(folder / "a.mha"), sitk.GetImageFromArray(values)
    for ending in COMPRESSED_WRITES:
        work, path = f"write compressed .{ending}", folder / f"out.{ending}"
        peer_seconds = bench.time(partial(sitk.WriteImage, peer_image, path, True), 3)
        peer_size = path.stat().st_size
        own_seconds = bench.time(partial(voxcl.write, image, path), 5)
        bench.agree(work, sitk.GetArrayFromImage(sitk.ReadImage(path)), values, 0)
        row = Row(work, "s", own_seconds, "SimpleITK", peer_seconds, "6x")
        bench.record(
            row, Limit(bench.time(partial(shutil.copyfile, path, folder / "copy"), 5), "disk")
        )
        bench.record(
            Row(f"{work}, size", "MB", path.stat().st_size / 1e6, "SimpleITK", peer_size / 1e6)
        )


def measure_large(bench: Bench, values: Any, folder: Path) -> None:
    raw = folder / "large.raw"
    with raw.open("wb") as file:
        for _ in range(10):
            values.tofile(file)
    depth, height, width = values.shape
    image = voxcl.read(raw, raw_size=(width, height, 10 * depth), raw_type="uint16")
    raw.unlink()
    for ending in (*COMPRESSED_WRITES, "tif"):
        path = folder / f"large.{ending}"
        try:
            voxcl.write(image, path)
        except voxcl.UnsupportedError:  # a build without that format
            continue
        record_peak(bench, f".{ending} of 10x the size", path, 10 * values.nbytes)
        path.unlink()


def run(bench: Bench) -> None:
    values = noisy_ct((4, 64, 64) if bench.quick else (200, 512, 512))
    folder = bench.folder / "formats"
    folder.mkdir()
    if sitk := bench.peer("SimpleITK"):
        compare(bench, sitk, values, folder)
    measure_large(bench, values, folder)
    shutil.rmtree(folder)
