"""What the tests of filters share."""

import numpy as np
import voxcl
from python_support import OBLIQUE

SPACING = np.array(OBLIQUE["spacing"])

# z, y, x: odd sizes, wider than a tile, and thinner than any radius.
SHAPES = [(19, 37, 45), (3, 2, 531), (2, 270, 3), (1, 21, 18), (1, 1, 40), (35, 1, 2)]


def oblique(values):
    return voxcl.Image(values, **OBLIQUE)


def assert_same_in_pieces(function, image, memory, **keywords):
    whole = np.asarray(function(image, **keywords))
    with voxcl.Context(memory=memory) as context:
        cut = np.asarray(function(image, context=context, **keywords))
        assert context.counters["pieces"] > 3
    assert cut.tobytes() == whole.tobytes()
