"""What the tests of components, distances and comparisons share."""

import numpy as np
import pytest
import voxcl
from python_support import OBLIQUE
from sampling_support import context_without
from scipy import ndimage

# Along the array's axes.
SAMPLING = OBLIQUE["spacing"][::-1]

# z, y, x: rows of one word, of several and of just over some, and images without an axis.
SHAPES = [(19, 23, 45), (7, 9, 64), (5, 4, 161), (23, 21, 3), (1, 57, 97), (31, 1, 33), (1, 1, 150)]


@pytest.fixture(scope="module", params=["", "cpu-kernels,zero-copy,float64"], ids=["usual", "gpu"])
def disabled(request):
    """Each shape of the kernels."""
    return request.param


@pytest.fixture(scope="module")
def context(disabled):
    with context_without(disabled) as opened:
        yield opened


def oblique(values, **keywords):
    return voxcl.Image(values, **OBLIQUE, **keywords)


def random_labels(shape, seed, labels=3, dtype=np.uint8):
    """From speckle to blobs, and from sparse to dense."""
    rng = np.random.default_rng(seed)
    sigma, share = rng.choice([0, 0.7, 1.5]), rng.uniform(0.15, 0.9)
    field = ndimage.gaussian_filter(rng.random(shape), sigma)
    which = ndimage.gaussian_filter(rng.random((labels, *shape)), (0, *[3 * sigma] * len(shape)))
    return ((field < np.quantile(field, share)) * (which.argmax(axis=0) + 1)).astype(dtype)


def labels_of(values):
    return np.setdiff1d(values, [0])
