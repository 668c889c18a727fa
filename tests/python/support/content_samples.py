"""Made-up images of each kind that users have, with what each holds."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

SHAPE = (37, 61, 67)
Z, Y, X = (axis - n // 2 for axis, n in zip(np.indices(SHAPE), SHAPE, strict=True))
RADIUS = np.sqrt((1.6 * Z) ** 2 + Y**2 + X**2)


def normal(sigma, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, SHAPE)


def smooth(seed=0, width=4):
    field = ndimage.gaussian_filter(normal(1, seed), width)
    return field / field.std()


def parcels(count=150):
    rng = np.random.default_rng(1)
    _, nearest = cKDTree(rng.uniform(-30, 30, (count, 3))).query(np.stack([Z, Y, X], axis=-1))
    return np.where(RADIUS < 28, nearest + 1, 0)


def lesion():
    mask = np.zeros(SHAPE, np.uint8)
    mask[3, 57, 5:7] = 52
    return mask


def vessels(count):
    """Diagonal lines of one voxel, so that none has a face neighbour of its own label."""
    rng, lines = np.random.default_rng(2), np.zeros(SHAPE, np.int16)
    for number in range(60):
        points = rng.integers(0, SHAPE) + np.outer(np.arange(30), rng.choice([-1, 1], 3))
        lines[tuple((points % SHAPE).T)] = 1 + number % count
    return lines


def ct():
    body = np.where(RADIUS < 26, 40, -1000) + 700 * (np.hypot(Y - 9, X) < 4) * (RADIUS < 26)
    return ndimage.gaussian_filter(body * 1.0, 0.7) + normal(15)


def mri():
    return np.clip(120 + 35 * smooth() + normal(7), 1, 255)


def wrapped(limit):
    return np.angle(np.exp(1j * (3 * smooth() + normal(2) * (RADIUS > 22)))) * limit / np.pi


def dose(peak):
    return np.rint(peak * np.exp(-(RADIUS**2) / 300))


LABELS = {
    "a lesion of two voxels": lesion,
    "a mask of 255": lambda: (255 * (smooth() > 0.5)).astype(np.uint8),
    "a speckled mask": lambda: (normal(1) > 0.3).astype(np.uint8),
    "arteries and veins": lambda: vessels(2),
    "sixty branches": lambda: vessels(60),
    "a lumen in its wall": lambda: np.digitize(-np.hypot(Y, X), [-3, -2]).astype(np.int8),
    "nested tissues": lambda: np.digitize(smooth(), [-1, 0, 1]).astype(np.uint8),
    "a hundred labels in random blocks": lambda: np.kron(
        np.random.default_rng(4).integers(0, 100, (12, 15, 17), np.uint8),
        np.ones((4, 4, 4), np.uint8),
    ),
    "parcels": lambda: parcels().astype(np.uint16),
    "parcels as float32": lambda: parcels().astype(np.float32),
    "parcels as float64, in NaN": lambda: np.where(parcels(), parcels(), np.nan),
    "parcels saved with a scale": lambda: np.rint(parcels() * 436.9) / 436.9,
    "parcels with a label to ignore": lambda: (parcels() - 1).astype(np.int16),
    "parcels in a code for no data": lambda: np.where(parcels(), parcels(), -999).astype(np.int16),
    "parcels with 64-bit numbers": lambda: parcels().astype(np.uint64) * np.uint64(2**52 + 1),
}
CTS = {
    "noisy": lambda: ct().astype(np.int16),
    "float": lambda: ct().astype(np.float32),
    "clamped": lambda: np.maximum(ct(), -1024).astype(np.int16),
    "padded": lambda: np.where(np.hypot(Y, X) < 30, ct(), -3024).astype(np.int32),
    "padded, then clamped": lambda: np.where(np.hypot(Y, X) < 30, ct(), -1200).astype(np.int16),
    "turned, with corners of 0": lambda: ndimage.rotate(ct(), 30, (1, 2), order=1).astype(np.int16),
    "a water phantom": lambda: np.where(RADIUS < 26, 0, -1000).astype(np.int16),
    "an organ in air": lambda: np.where(RADIUS < 6, ct(), -1024).astype(np.int16),
}
OTHERS = {
    "an 8-bit scan": lambda: mri().astype(np.uint8),
    "a masked scan": lambda: (mri() * (RADIUS < 20)).astype(np.uint8),
    "a scan of one small organ": lambda: (mri() * (RADIUS < 3)).astype(np.uint8),
    "a scan enlarged by repetition": lambda: (
        np.kron(4 * mri()[:19, :31, :34], np.ones((2, 2, 2))).astype(np.int16) // 4
    ),
    "masked lungs": lambda: ((normal(60) - 850) * (RADIUS < 22)).astype(np.int16),
    "a scan masked to a thin sheet": lambda: (mri() * (abs(RADIUS - 20) < 0.5)).astype(np.uint8),
    "a scan masked to thin vessels": lambda: (8 * mri() * (Y % 7 == 0) * (Z % 5 == 0)).astype("i2"),
    "a masked bowel": lambda: (np.where(Y < 0, ct(), normal(15) - 1000) * (RADIUS < 12)).astype(
        "i2"
    ),
    "a masked liver": lambda: (ct() * (RADIUS < 15)).astype(np.int16),
    "a dose in Gy": lambda: dose(40).astype(np.uint8),
    "a dose in cGy": lambda: dose(6000).astype(np.uint16),
    "a dose in a body": lambda: (dose(70) * (RADIUS < 20)).astype(np.float32),
    "a dose in 32 bits": lambda: dose(4e9).astype(np.uint32),
    "a probability in percent": lambda: np.rint(100 / (1 + np.exp(RADIUS - 15))).astype(np.uint8),
    "a phase of 12 bits": lambda: wrapped(4095).astype(np.int16),
    "a phase of 10 bits": lambda: wrapped(1024).astype(np.int16),
    "a phase in milliradians, masked": lambda: (wrapped(3141) * (RADIUS < 22)).astype(np.int16),
    "a phase in radians": lambda: wrapped(np.pi).astype(np.float32),
    "a velocity at its limits": lambda: np.clip(600 * smooth(), -1000, 1000).astype(np.int16),
    "a z map": lambda: (3 * smooth() * (RADIUS < 22)).astype(np.float32),
    "a z map in a code for no data": lambda: np.where(RADIUS < 22, smooth(), -999),
    "a thresholded z map": lambda: np.where(smooth() > 2, smooth(), 0).astype(np.float32),
    "a z map in hundredths": lambda: (400 * smooth() * (RADIUS < 22)).astype(np.int16),
    "counts": lambda: np.random.default_rng(3).poisson(2, SHAPE).astype(np.uint16),
    "a difference of CTs": lambda: (ct() - np.roll(ct(), 3, 2)).astype(np.int16),
    "attenuation": lambda: np.where(RADIUS < 26, 0.02, 0).astype(np.float32),
    "nothing": lambda: np.zeros(SHAPE, np.uint8),
}
SAMPLES = {
    name: (make, content)
    for group, content in ((LABELS, "label map"), (CTS, "CT"), (OTHERS, "other"))
    for name, make in group.items()
}
