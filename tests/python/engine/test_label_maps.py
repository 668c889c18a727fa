"""A label map keeps its mark for as long as its values are labels."""

import numpy as np
import pytest
import voxcl

MARKS = {
    "nifti": {"nifti.intent_code": "1002", "nifti.intent_name": "organs"},
    "slicer": {"Segment0_ID": "a", "Segment0_Name": "ribs", "Segmentation_Anything": "x"},
}
BLOCKS = np.kron(np.arange(27, dtype=np.float32).reshape(3, 3, 3), np.ones((4, 4, 4), np.float32))
PLAIN = voxcl.Image(BLOCKS)


@pytest.mark.filterwarnings("ignore:.*blends its values")
@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize(
    ("name", "keywords", "stays"),
    [
        ("resample", {"spacing": 0.7}, True),
        ("resample", {"interp": "linear"}, True),
        ("resample", {"spacing": 0.7, "interp": "linear"}, False),
        ("shrink", {"factor": 2}, True),
        ("shrink", {"factor": 2, "sigma": 1}, False),
        ("crop", {"start": 1}, True),
        ("dilate", {}, True),
        ("mask", {"mask": PLAIN}, True),
        ("clamp", {"upper": 5}, True),
        ("maximum", {"other": PLAIN}, False),
        ("multiply", {"value": 0.5}, False),
        ("gaussian", {"sigma": 1}, False),
    ],
)
def test_only_copies_stay_marked(mark, name, keywords, stays):
    labels = voxcl.Image(BLOCKS, meta={"before": "1", **MARKS[mark], "after": "2"})
    expected = dict(labels.meta) if stays else {"before": "1", "after": "2"}
    assert dict(getattr(voxcl, name)(labels, **keywords).meta) == expected


def test_a_plan_sees_that_the_mark_is_gone():
    """Antialiasing is refused for a label map, when the steps are checked and when they run."""
    labels = voxcl.Image(BLOCKS, meta=MARKS["nifti"])
    with pytest.raises(voxcl.ArgumentError, match="label map"):
        voxcl.run(labels, "crop --start 1", "resample --spacing 2 --antialias")
    assert not voxcl.run(labels, "gaussian --sigma 1", "resample --spacing 2 --antialias").meta


@pytest.mark.parametrize("suffix", ["nii", "nrrd", "mha"])
def test_the_labels_of_a_phantom_are_not_blended(suffix, tmp_path):
    scene = {"shapes": [{"shape": "sphere", "radius": 9, "label": 70}]}
    voxcl.write(voxcl.voxelize(scene, size=12, labels=True), tmp_path / f"labels.{suffix}")
    labels = voxcl.read(tmp_path / f"labels.{suffix}")
    assert set(np.unique(voxcl.shrink(labels, factor=2))) == {0, 70}
    assert voxcl.voxelize(scene, size=12).content == "other"


def test_shrinking_picks_from_a_label_map_with_no_mark():
    assert np.array_equal(voxcl.shrink(PLAIN, factor=3), BLOCKS[1::3, 1::3, 1::3])
    with pytest.warns(voxcl.VoxclWarning, match="looks like a label map.* pick keeps them"):
        voxcl.shrink(PLAIN, factor=2, sigma=1)


@pytest.mark.parametrize("corner", [4, 2])
def test_a_segments_extent_is_written_only_if_it_holds(tmp_path, corner):
    layers = np.zeros((9, 10, 11, 2), np.uint8)
    layers[..., 0], layers[3:6, 3:7, corner:8, 1] = 5, 5
    keys = {"Segment0_ID": "a", "Segment0_LabelValue": "5", "Segment0_Layer": "1"}
    image = voxcl.Image(layers, axes="zyxc", meta=keys | {"grid.Segment0_Extent": "3 7 3 6 3 5"})
    voxcl.write(image, tmp_path / "a.seg.nrrd")
    assert (b"_Extent:=3 7 3 6 3 5" in (tmp_path / "a.seg.nrrd").read_bytes()) == (corner == 4)
    assert dict(voxcl.dilate(image).meta) == keys
