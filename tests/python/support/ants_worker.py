"""Applies transform files with ANTsPy, in an environment of its own: a request a line, as JSON."""

import json
import os
import sys

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # ANTs prints.

import ants  # noqa: E402
import pandas  # noqa: E402

for line in sys.stdin:
    asked = json.loads(line)
    files, invert = [asked["transform"]], [asked["invert"]]
    fixed, moving = ants.image_read(asked["fixed"]), ants.image_read(asked["moving"])
    image = ants.apply_transforms(fixed, moving, files, whichtoinvert=invert)
    table = pandas.DataFrame(asked["points"], columns=list("xyz"[: fixed.dimension]))
    points = ants.apply_transforms_to_points(fixed.dimension, table, files, invert)
    print(json.dumps([image.numpy().T.tolist(), points.to_numpy().tolist()]), file=answers)
    answers.flush()
