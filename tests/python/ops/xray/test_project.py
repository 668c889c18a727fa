"""`project` against closed forms, from Python and as a command."""

import numpy as np
import pytest
import voxcl
from conftest import data_files
from scipy.spatial.transform import Rotation

SIGMA = 6.0


def oblique_blob(seed, centre):
    """A Gaussian about `centre`, on a mirrored, turned, anisotropic grid."""
    rng = np.random.default_rng(seed)
    spacing, size = np.array([0.7, 0.9, 0.8]), np.array([83, 65, 71])
    axes = Rotation.from_quat(rng.normal(size=4)).as_matrix() * [-1, 1, 1]
    origin = centre - axes @ (spacing * (size - 1) / 2) + rng.uniform(-1, 1, 3)
    indices = np.indices(size[::-1])[::-1].transpose(1, 2, 3, 0)
    distance = np.linalg.norm(origin + (indices * spacing) @ axes.T - centre, axis=-1)
    values = np.exp(-((distance / SIGMA) ** 2) / 2).astype(np.float32)
    return voxcl.Image(values, spacing=spacing, origin=origin, direction=axes)


def blob_integrals(scan, centre):
    views = {name: value[:, None, None] for name, value in scan.views.items()}
    i, j = (np.arange(n) - (n - 1) / 2 for n in scan.detector)
    pixels = views["center"] + i[:, None] * views["u"] + j[:, None, None] * views["v"]
    rays = pixels - views["source"] if scan.beam == "cone" else views["direction"]
    miss = np.linalg.norm(np.cross(centre - pixels, rays), axis=-1) / np.linalg.norm(rays, axis=-1)
    return SIGMA * np.sqrt(2 * np.pi) * np.exp(-((miss / SIGMA) ** 2) / 2)


def assert_within_a_hundredth(found, expected):
    assert np.abs(np.asarray(found) - expected).max() < 0.01 * expected.max()


@pytest.mark.parametrize("step", [0, 0.3, 1.2])
@pytest.mark.parametrize("precision", ["fast", "exact"])
@pytest.mark.parametrize("beam", ["cone", "parallel"])
def test_a_blob_matches_its_closed_form(beam, precision, step):
    centre = np.array([812.0, -655.0, -1430.0])
    scan = voxcl.Scan.orbit(
        7, beam=beam, detector=(37, 29), pixel=(1.3, 1.6), offset=(4, -3), isocenter=centre + 3
    )
    found = voxcl.project(oblique_blob(1, centre), scan=scan, precision=precision, step=step)
    assert_within_a_hundredth(found, blob_integrals(scan, centre))


def test_a_pose_maps_the_scan_into_the_volume():
    centre = np.array([100.0, 50.0, -300.0])
    volume, scan = oblique_blob(2, centre), voxcl.Scan.orbit(2, arc=140, detector=31, pixel=2)
    poses = [voxcl.Transform.euler((20 * n, -35, 70), centre + 4 * n).matrix for n in range(3)]
    found = np.asarray(voxcl.project(volume, scan=scan, transform=voxcl.Transform.per_frame(poses)))
    assert found.shape == (3, 2, 31, 31)
    for views, pose in zip(found, poses, strict=True):
        assert_within_a_hundredth(
            views, blob_integrals(scan, np.linalg.solve(pose, [*centre, 1])[:3])
        )


def along_axis(axis, shape):
    """Parallel rays through the voxel centres of a plain grid."""
    u, v = (a for a in range(3) if a != axis)
    size, unit = np.array(shape[::-1]), np.eye(3)
    return voxcl.Scan(
        (size[u], size[v]), direction=unit[axis], center=(size - 1) / 2, u=unit[u], v=unit[v]
    )


@pytest.mark.parametrize("step", [0, 0.25, 2.7, 1000])
@pytest.mark.parametrize("axis", range(3))
def test_no_step_skips_a_voxel(axis, step):
    values = np.random.default_rng(3).random((37, 41, 43), np.float32) ** 20
    found = voxcl.project(voxcl.Image(values), scan=along_axis(axis, values.shape), step=step)
    np.testing.assert_allclose(np.squeeze(found), values.sum(2 - axis, dtype=float), rtol=2e-5)


def test_hounsfield_units_below_air_attenuate_nothing():
    values = np.random.default_rng(4).integers(-3024, 2000, (5, 6, 7), np.int16)
    scan = along_axis(1, values.shape)
    found = voxcl.project(voxcl.Image(values), scan=scan, hu=True, mu_water=0.017)
    expected = 0.017 * np.maximum(1 + values / 1000, 0).sum(1)
    np.testing.assert_allclose(np.squeeze(found), expected, rtol=1e-5)


def test_unsigned_hounsfield_units_are_a_warning():
    stored = voxcl.Image(np.zeros((5, 6, 7), np.uint16))
    with pytest.warns(voxcl.VoxclWarning, match="uint16 cannot hold Hounsfield"):
        voxcl.project(stored, scan=along_axis(1, (5, 6, 7)), hu=True)


def test_frames_and_components_are_projected_each_on_its_own():
    values = np.random.default_rng(5).random((2, 5, 6, 11, 2), np.float32)
    found = voxcl.project(voxcl.Image(values, axes="tzyxc"), scan=along_axis(1, (5, 6, 11)))
    np.testing.assert_allclose(np.squeeze(found), values.sum(2), rtol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_any_budget_gives_the_same_bits(seed):
    rng = np.random.default_rng(seed)
    values = rng.random(rng.integers(30, 50, 3), np.float32)
    volume = voxcl.Image(values, spacing=rng.uniform(0.6, 1.5, 3), origin=(-20, -20, -20))
    poses = [voxcl.Transform.euler(rng.uniform(-90, 90, 3)).matrix for _ in range(2)]
    options = {
        "scan": voxcl.Scan.orbit(5, sad=90, sdd=140, detector=(131, 77), pixel=0.7),
        "transform": voxcl.Transform.per_frame(poses),
        "step": [0, 0.4, 1.7][seed % 3],
        "picture": seed == 5,
    }
    with voxcl.Context(memory="150K") as small:
        cut = np.asarray(voxcl.project(volume, context=small, **options))
        assert small.counters["pieces"] > 2
        assert small.counters["bytes_peak"] <= 150 * 1024
    assert cut.any()
    np.testing.assert_array_equal(cut, voxcl.project(volume, **options))


def test_a_volume_with_more_slices_than_a_texture_has_layers():
    values = np.random.default_rng(6).random((4500, 3, 2), np.float32)
    found = voxcl.project(voxcl.Image(values), scan=along_axis(2, values.shape))
    np.testing.assert_allclose(np.squeeze(found), values.sum(0, dtype=float), rtol=1e-5)


def test_a_volume_wider_than_a_texture():
    values = np.random.default_rng(7).random((2, 3, 40000), np.float32)
    found = voxcl.project(voxcl.Image(values), scan=along_axis(1, values.shape))
    np.testing.assert_allclose(np.squeeze(found), values.sum(1), rtol=1e-5)


def test_voxels_past_2_to_the_32_are_found():
    values = np.zeros((4100, 1024, 1024), np.uint8)  # untouched pages take no memory
    values[4099, 1000, 7], values[3, 1000, 7], values[4097, 2, 1023] = 200, 50, 9
    found = voxcl.project(voxcl.Image(values), scan=along_axis(2, values.shape), step=20)
    expected = np.zeros((1024, 1024))
    expected[1000, 7], expected[2, 1023] = 250, 9
    np.testing.assert_allclose(np.squeeze(found), expected, rtol=1e-5)


@pytest.mark.parametrize("flips", [(1, 1, 1), (-1, -1, 1), (1, -1, -1)])
def test_the_default_view_is_frontal_whatever_the_storage_order(flips):
    values = np.zeros((16, 6, 8), np.float32)
    values[12:, :, 6:] = 1  # the left shoulder, in LPS
    stored = values[:: flips[2], :: flips[1], :: flips[0]].copy()
    volume = voxcl.Image(
        stored, spacing=(2, 3, 2), origin=(900, -700, 50), direction=np.diag(flips)
    )
    found = np.squeeze(voxcl.project(volume))
    assert found.shape == (512, 256)
    np.testing.assert_allclose(found[:100, 220:], 18, rtol=1e-5)
    assert not found[150:].any()
    assert not found[:, :170].any()


@pytest.mark.parametrize("path", data_files("ct/CTChest4.nrrd"))
def test_a_png_of_a_chest_has_dark_lungs_above_a_bright_abdomen(command, tmp_path, path):
    assert not command("project", path, "out.png").stderr
    picture = np.asarray(voxcl.read(tmp_path / "out.png"))
    assert picture.dtype == np.uint8
    air, lung, abdomen = picture[300, 4], picture[150, 170], picture[380, 170]
    assert air < 10 < lung < 128 < abdomen


@pytest.mark.parametrize("path", data_files("ct/CTChest4.nrrd"))
def test_a_ct_gives_attenuation_with_no_flag(command, tmp_path, path):
    ct, scan = voxcl.read(path), voxcl.Scan.orbit(2, detector=9, pixel=9, isocenter=(0, 23, -175))
    scan.write(tmp_path / "scan.json")
    assert "looks like a CT" in command("project", path, "out.nii", "--scan", "scan.json").stderr
    views, values = voxcl.read(tmp_path / "out.nii"), np.float32(ct)
    attenuation = voxcl.Image(0.02 * np.maximum(1 + values / 1000, 0), like=ct.grid)
    np.testing.assert_allclose(views, voxcl.project(attenuation, scan=scan), rtol=1e-3)
    assert (views.meta["values.unit"], views.meta["values.mu_water"]) == ("attenuation", "0.02")
    np.testing.assert_allclose(
        voxcl.project(ct, scan=scan, mu_water=1), np.float32(views) * 50, 1e-3
    )
    scaled = voxcl.project(voxcl.Image(values / 1024, like=ct.grid), scan=scan)
    np.testing.assert_allclose(
        voxcl.project(ct, scan=scan, sums=True), np.float32(scaled) * 1024, 1e-3
    )


def marked_body():
    """Water, with a bone at the patient's left, towards the head and the front."""
    body = np.zeros((21, 21, 21), np.float32)
    body[15:19, 2:6, 15:19] = 9
    return voxcl.Image(body + 1, origin=-10)


def corner_of_bone(picture):
    row, column = (
        np.argwhere(picture > 0.9 * picture.max()).mean(axis=0) - (np.array(picture.shape) - 1) / 2
    )
    return ("top" if row < 0 else "bottom", "left" if column < 0 else "right")


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_pictures_follow_convention_from_every_side(quarter_turns, mirrored):
    around = np.array([(0, 1, 0), (0, -1, 0), (0.3, 1, 0), (0.3, -1, 0), (1, 0, 0), (-1, 0, 0)])
    along = np.array([(0, 0, 1), (0, 0, -1)])
    for rays, down, sides in (around, (0, 0, -1), "RRRRLL"), (along, (0, 1, 0), "RR"):
        u, v = np.cross(rays, down) * (-1 if mirrored else 1), 0 * rays + down
        for _ in range(quarter_turns):
            u, v = v, -u
        scan = voxcl.Scan((27, 25), direction=rays, center=0 * rays, u=u, v=v)
        pictures = np.asarray(voxcl.project(marked_body(), scan=scan, picture=True))
        expected = [("top", {"R": "right", "L": "left"}[side]) for side in sides]
        assert [corner_of_bone(picture) for picture in pictures] == expected


def test_a_picture_from_the_back_can_stay_unmirrored():
    scan = voxcl.Scan((27, 25), direction=(0, -1, 0), center=(0, 0, 0), u=(-1, 0, 0), v=(0, 0, -1))
    picture = voxcl.project(marked_body(), scan=scan, picture=True, unmirrored=True)
    assert corner_of_bone(np.squeeze(picture)) == ("top", "left")


def test_the_command_warns_when_the_scan_is_aimed_elsewhere(command, tmp_path):
    volume = voxcl.Image(np.ones((3, 3, 3), np.float32), origin=(9, 19, -1001))
    voxcl.write(volume, tmp_path / "in.mha")
    voxcl.Scan.orbit(3, detector=8).write(tmp_path / "scan.json")
    message = command("project", "in.mha", "out.mha", "--scan", "scan.json").stderr
    assert "every ray misses" in message
    assert "(10, 20, -1000)" in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mu_water": 0.03}, "needs `hu`"),
        ({"step": 0.001}, "at least 0.0625"),
        ({"transform": voxcl.Transform.translation((1, 2))}, "2D"),
        ({"transform": voxcl.Transform.per_frame([np.eye(4)] * 3)}, "3 poses and the volume 2"),
        (
            {"transform": voxcl.Transform.field(voxcl.Image(np.ones((2, 2, 2, 3)), axes="zyxc"))},
            "bends rays",
        ),
    ],
)
def test_what_cannot_be_projected_is_named(options, message):
    with pytest.raises(voxcl.Error, match=message):
        voxcl.project(voxcl.Image(np.ones((2, 3, 3, 3), np.float32), axes="tzyx"), **options)
