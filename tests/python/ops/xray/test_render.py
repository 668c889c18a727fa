"""Projections of phantoms, against closed forms."""

import json

import numpy as np
import pytest
import render_reference as ref
import voxcl
from conftest import data_files

BEAMS = ["cone", "parallel"]
POLYHEDRA = ["box", "pyramid", "tetrahedron"]


def render(shapes, scan, **keywords):
    pixels = np.asarray(voxcl.render({"shapes": shapes}, scan=scan, **keywords))
    return pixels.reshape(len(scan), *scan.detector[::-1], *pixels.shape[3:])


def assert_exact(shapes, scan, given=None):
    """To 1e-4 of the longest path, or on a grazing ray to what a 1000th of a pixel changes."""
    expected = ref.integrals(shapes, scan)
    assert (expected != 0).sum() > 20
    error = np.abs(render(given or shapes, scan) - expected)
    wrong = error > 1e-4 * np.abs(expected).max()
    if wrong.any():
        assert wrong.sum() <= 2
        nudged = [
            ref.integrals(shapes, scan, 1e-3 * shift) for shift in np.r_[np.eye(2), -np.eye(2)]
        ]
        assert (error <= np.abs(nudged - expected).max(0))[wrong].all()


def frontal(detector, pixel, beam="parallel", **keys):
    return voxcl.Scan.orbit(1, detector=detector, pixel=pixel, beam=beam, **keys)


@pytest.mark.parametrize("beam", BEAMS)
@pytest.mark.parametrize("clips", [0, 2])
@pytest.mark.parametrize("kind", ref.SOLIDS)
def test_each_solid(kind, clips, beam):
    rng = np.random.default_rng(clips)
    assert_exact([ref.solid(kind, rng, clips, density=1.7)], ref.oblique_scan(rng, beam))


@pytest.mark.parametrize("kind", ["cylinder", "cone", "frustum", "pyramid", "box"])
@pytest.mark.parametrize("direction", [[0, 0, 1], [0, 0, -1], [0, 1, 0], [23, 0, -41], [13, 0, 37]])
def test_rays_along_axes_and_slopes(kind, direction):
    u = np.cross(direction, [0, 1, 0.3])
    u, v = (1.37 * x / np.linalg.norm(x) for x in (u, np.cross(direction, u)))
    scan = voxcl.Scan(41, direction=direction, center=[0, 0, 0], u=u, v=v)
    assert_exact([{"shape": kind, **ref.SOLIDS[kind]}], scan)


@pytest.mark.parametrize("seed", range(4))
def test_nested_solids_and_meshes(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.permutation([*ref.SOLIDS, *POLYHEDRA])
    shapes = [ref.solid(str(k), rng, n % 3, 16, density=n % 5 * 0.6) for n, k in enumerate(kinds)]
    scan = ref.oblique_scan(rng, BEAMS[seed % 2], views=1, detector=(31, 27), pixel=3.3)
    assert_exact(shapes, scan)
    assert_exact(shapes, scan, [ref.as_mesh(s) if s["shape"] in POLYHEDRA else s for s in shapes])


@pytest.mark.parametrize("kind", ["ellipsoid", "cone", "box"])
def test_a_small_shape_far_off_the_central_ray(kind):
    rng = np.random.default_rng(5)
    shape = ref.solid(kind, rng)
    shape["matrix"] = np.c_[shape["matrix"][:, :3] / 40, [900, 0, -700]]
    scan = voxcl.Scan(
        (37, 33), source=[0, 1000, 0], center=[1350, -500, -1050], u=[0.1, 0, 0], v=[0, 0, 0.1]
    )
    assert_exact([shape], scan)
    if kind == "box":
        assert_exact([shape], scan, [ref.as_mesh(shape)])


@pytest.mark.parametrize("sad", [2, 14, 25])
@pytest.mark.parametrize("clips", [0, 1])
def test_shapes_around_and_behind_the_source(sad, clips):
    rng = np.random.default_rng(sad)
    shapes = [
        ref.solid(kind, rng, clips, 20, density=n + 1)
        for n, kind in enumerate(["box", "sphere", "pyramid"])
    ]
    scan = ref.oblique_scan(rng, views=6, detector=(23, 19), pixel=sad / 5, sad=sad)
    assert_exact(shapes, scan)
    assert_exact(shapes, scan, [ref.as_mesh(shapes[0]), shapes[1], ref.as_mesh(shapes[2])])


@pytest.mark.parametrize("meshes", [False, True])
def test_rays_through_shared_edges_and_faces_count_once(meshes):
    """Eight cubes whose corners, edges and diagonals all lie on rays."""
    centres = ref.corners({"shape": "box", "size": [6, 6, 6]})
    cubes = [{"shape": "box", "size": [6, 6, 6], "center": centre} for centre in centres]
    cubes = [ref.as_mesh(cube) for cube in cubes] if meshes else cubes
    pixels = render(cubes, voxcl.Scan.orbit(4, detector=17, beam="parallel"))
    np.testing.assert_allclose(pixels[:, 3:14, 3:14], 12, rtol=1e-6)
    assert pixels[0].sum() == pytest.approx(12**3, rel=1e-6)
    scan = voxcl.Scan.orbit(8, detector=13)
    np.testing.assert_allclose(
        render(cubes, scan), ref.integrals([{"shape": "box", "size": [12] * 3}], scan), atol=1e-4
    )


@pytest.mark.parametrize("beam", BEAMS)
def test_a_row_in_the_face_between_unlike_shapes_finds_one(beam):
    rng = np.random.default_rng(6)
    scan = voxcl.Scan.orbit(7, detector=(15, 3), beam=beam)
    for trial in range(24):
        heights = rng.uniform(1, 300, 2)
        boxes = [
            {
                "shape": "box",
                "size": [40, 50, h],
                "center": [0, 0, side * h / 2],
                "density": 2 + side,
            }
            for side, h in zip((1, -1), heights, strict=True)
        ]
        boxes = [ref.as_mesh(box) if trial >> n & 1 else box for n, box in enumerate(boxes)]
        pixels = render(boxes, scan)
        np.testing.assert_allclose(pixels[:, 1], pixels[:, 2], rtol=1e-5)


@pytest.mark.parametrize("thickest", [4, 200])
@pytest.mark.parametrize("meshes", [False, True])
def test_hundreds_of_shapes_on_one_ray(meshes, thickest):
    rng = np.random.default_rng(3)
    count = 300
    middles, halves, values = (
        rng.uniform(-90, 90, count),
        np.sort(rng.uniform(0.1, thickest, count))[::-1],
        rng.random(count),
    )
    slabs = [
        {"shape": "box", "size": [30, 2 * half, 30], "center": [0, middle, 0], "density": value}
        for middle, half, value in zip(middles, halves, values, strict=True)
    ]
    cuts = np.sort(np.r_[middles - halves, middles + halves])
    points = np.outer((cuts[1:] + cuts[:-1]) / 2, [0, 1, 0])
    expected = np.diff(cuts) @ ref.densities(slabs)[ref.top_shape(slabs, points)]
    pixels = render([ref.as_mesh(s) for s in slabs] if meshes else slabs, frontal((11, 3), 1))
    np.testing.assert_allclose(pixels, expected, rtol=1e-5)


def test_a_foam():
    """Thousands of separate balls, of which neighbouring rays meet different ones."""
    rng = np.random.default_rng(7)
    cells = np.indices((3, 400, 3)).reshape(3, -1).T - [1, 200, 1]
    centres = rng.permutation(cells + rng.uniform(-0.1, 0.1, cells.shape))
    balls = [{"shape": "sphere", "radius": 0.4, "center": centre} for centre in centres]
    scan = frontal((19, 7), 0.13)
    pixels = ref.rays(scan)[0][..., None, ::2]
    halves = np.sqrt(np.maximum(0.16 - ((pixels - centres[:, ::2]) ** 2).sum(-1), 0))
    np.testing.assert_allclose(render(balls, scan), 2 * halves.sum(-1), atol=1e-4 * 320)


def test_a_tessellated_sphere_converges():
    scan = ref.oblique_scan(np.random.default_rng(1), detector=(151, 131), pixel=0.5, views=1)
    exact = render([{"shape": "sphere", "radius": 20}], scan)
    errors = []
    for count in (100, 1600, 25600):
        z, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
        ring = np.sqrt(1 - z * z)
        mesh = ref.hull_mesh(20 * np.c_[ring * np.cos(turn), ring * np.sin(turn), z])
        errors.append(np.abs(render([mesh], scan) - exact)[exact > 10].max())
    assert errors[0] > 8 * errors[1] > 64 * errors[2]


@pytest.mark.parametrize("path", data_files("phantoms/stl/*"))
def test_a_parallel_view_of_a_mesh_sums_to_its_volume(path):
    try:
        phantom = voxcl.Phantom(path)
    except voxcl.FormatError as error:
        assert "not closed" in str(error)
        return
    mesh = json.loads(phantom.to_json())["shapes"][0]
    low, high = phantom.bounds
    u, v, w = ref.Rotation.from_rotvec([0.4, 0.7, 0.2]).as_matrix()
    pixel = np.linalg.norm(high - low) / 400
    scan = voxcl.Scan(401, direction=w, center=(low + high) / 2, u=pixel * u, v=pixel * v)
    total = np.asarray(voxcl.render(phantom, scan=scan)).sum(dtype=float) * pixel**2
    volume = abs(ref.signed_volumes(np.array(mesh["vertices"])[mesh["triangles"]]).sum())
    assert total == pytest.approx(volume, rel=2e-4)


def test_a_moving_surface_is_seen_at_each_views_time():
    radii = np.array([12, 30, 18, 25, 14])
    points = [ref.barrel([radius] * 2, [-20, 20], 48) for radius in radii]
    surface = {"shape": "surface", "points": points, "periodic": ["u"], "samples": [1024, 3]}
    times = np.array([0, 0.37, 1])
    scan = ref.oblique_scan(np.random.default_rng(2), time=times)
    pixels = render([surface], scan)
    for view, radius in enumerate(ref.basis(5, False, times) @ radii):
        expected = ref.integrals([{"shape": "cylinder", "radius": radius, "length": 40}], scan)[
            view
        ]
        np.testing.assert_allclose(pixels[view], expected, atol=0.05)
        assert np.abs(pixels[view] - expected)[expected > 0].mean() < 1e-3


def test_a_tube_that_crosses_itself_has_no_hole():
    points = [
        [-40, 0, 0],
        [-20, 0, 0],
        [20, 0, 0],
        [40, 0, 0],
        [40, 0, 40],
        [0, 0, 40],
        [0, 0, 20],
        [0, 0, -20],
        [0, 0, -40],
    ]
    tube = {"shape": "curve", "points": np.repeat(points, 2, 0), "radius": 4, "samples": [200, 128]}
    assert render([tube], frontal(1, 1)).item() == pytest.approx(8, rel=1e-3)


def test_a_ring_holds_the_volume_of_a_torus():
    ring = {
        "shape": "curve",
        "points": ref.barrel([20], [0])[0],
        "periodic": ["u"],
        "radius": 5,
        "samples": [256, 256],
        "rotate": [20, 30, 0],
    }
    total = render([ring], frontal(201, 0.3)).sum(dtype=float) * 0.3**2
    assert total == pytest.approx(2 * np.pi**2 * 20 * 25, rel=1e-3)


def mixed_scene():
    rng = np.random.default_rng(8)
    shapes = [
        ref.solid("ellipsoid", rng, material="water"),
        ref.solid("pyramid", rng, 1, material="Al", density=2.7),
        ref.solid("cone", rng, material="water", density=0.5),
    ]
    return shapes, [shapes[0], ref.as_mesh(shapes[1]), shapes[2]]


@pytest.mark.parametrize("beam", BEAMS)
def test_lengths_and_depths(beam):
    shapes, given = mixed_scene()
    scan = ref.oblique_scan(np.random.default_rng(4), beam)
    starts, lengths, top = ref.segments(shapes, scan)
    expected = np.stack([(lengths * np.isin(top, own)).sum(-1) for own in ([0, 2], [1])], -1)
    np.testing.assert_allclose(render(given, scan, result="lengths"), expected, atol=4e-3)
    nearest = np.where((top >= 0) & (lengths > 0), starts, np.inf).min(-1)
    np.testing.assert_allclose(render(given, scan, result="depth"), nearest, atol=4e-3)


def test_supersampling_averages_rays():
    shapes, given = mixed_scene()
    scan = ref.oblique_scan(np.random.default_rng(4), views=2, detector=(21, 17), pixel=4)
    fine = np.array(
        [ref.integrals(shapes, scan, (i / 3, j / 3)) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    )
    np.testing.assert_allclose(render(given, scan, supersample=3), fine.mean(0), atol=4e-3)
    masses = render(given[:1], scan, supersample=3, result="lengths")
    np.testing.assert_allclose(masses.squeeze(), render(given[:1], scan, supersample=3), rtol=1e-5)


@pytest.mark.parametrize(
    "keywords",
    [{}, {"result": "lengths", "supersample": 2}, {"energy": 50, "photons": 900, "supersample": 2}],
)
def test_the_cut_changes_nothing(keywords):
    if "energy" in keywords:
        needs_xraylib()
    surface = {
        "shape": "surface",
        "points": ref.barrel([0, 19, 24, 0], [-20, -20, 20, 20], 7),
        "periodic": ["u"],
        "samples": [24, 17],
        "density": 1.3,
    }
    shapes = [surface, *mixed_scene()[1]]
    scan = ref.oblique_scan(np.random.default_rng(4), detector=(131, 117), pixel=0.7, views=2)
    small = voxcl.Context(memory="64K")
    np.testing.assert_array_equal(
        render(shapes, scan, context=small, **keywords), render(shapes, scan, **keywords)
    )


def slab(thickness):
    return [{"shape": "box", "size": [400, thickness, 400]}]


def needs_xraylib():
    try:
        render(slab(1), frontal(1, 1), energy=60)
    except voxcl.UnsupportedError as error:
        pytest.skip(str(error))


def test_water_attenuates_at_60_kev():
    needs_xraylib()
    for keywords in [{}, {"supersample": 2}]:
        assert render(slab(100), frontal(1, 1), energy=60, **keywords).item() == pytest.approx(
            2.06, abs=0.005
        )
    counts = render(slab(100), frontal(1, 1), energy=60, signal="counts").item()
    assert counts == pytest.approx(np.exp(-2.06), rel=0.005)


def test_a_spectrum_hardens(tmp_path):
    needs_xraylib()
    energies, photons = np.array([30, 60, 90]), np.array([2, 3, 1])
    np.savetxt(tmp_path / "lines.txt", np.c_[energies, photons])
    shapes, scan = mixed_scene()[1], ref.oblique_scan(np.random.default_rng(4))
    through = np.exp([-render(shapes, scan, energy=energy) for energy in energies], dtype=float)
    for response, weights in [("counting", photons), ("integrating", photons * energies)]:
        pixels = render(shapes, scan, spectrum=tmp_path / "lines.txt", response=response)
        np.testing.assert_allclose(pixels, -np.log(np.average(through, 0, weights)), atol=1e-5)
    thin, thick = (
        render(slab(t), frontal(1, 1), spectrum=tmp_path / "lines.txt").item() / t for t in (1, 300)
    )
    assert thick < 0.95 * thin


def test_supersampling_averages_intensities():
    needs_xraylib()
    half = [{"shape": "box", "size": [10, 100, 10], "center": [5, 0, 0]}]
    whole = render(slab(100), frontal(1, 1), energy=60).item()
    pixel = render(half, frontal(1, 1), energy=60, supersample=2).item()
    assert pixel == pytest.approx(-np.log((1 + np.exp(-whole)) / 2), rel=1e-5)


def test_noise_is_poisson_and_seeded():
    needs_xraylib()
    keywords = {"energy": 60, "photons": 1000, "signal": "counts", "response": "counting"}
    first, again, other = (
        render(slab(100), frontal(200, 1), seed=seed, **keywords) for seed in (1, 1, 2)
    )
    assert first.mean() == pytest.approx(1000 * np.exp(-2.059), rel=0.005)
    assert first.var() == pytest.approx(first.mean(), rel=0.03)
    assert (first == again).all()
    assert (first != other).mean() > 0.9


def test_refusals():
    scan = frontal(4, 1)
    with pytest.raises(voxcl.ArgumentError, match="need an energy or a spectrum"):
        render(slab(1), scan, photons=100)
    with pytest.raises(voxcl.ArgumentError, match="take no energy"):
        render(slab(1), scan, result="depth", energy=60)
    with pytest.raises(voxcl.Error, match="sheet encloses no volume"):
        render([{"shape": "surface", "name": "sheet", "points": ref.barrel([1, 1], [0, 1])}], scan)
    needs_xraylib()
    with pytest.raises(voxcl.Error, match="cheese"):
        render([{**slab(1)[0], "material": "cheese", "density": 1}], scan, energy=60)


def test_the_command(command, tmp_path):
    command("scan", "scan.json", "--views", 3, "--detector", "40,30", "--pixel", 8)
    command("render", "shepp-logan", "views.nii", "--scan", "scan.json")
    expected = voxcl.render("shepp-logan", scan=tmp_path / "scan.json")
    np.testing.assert_array_equal(voxcl.read(tmp_path / "views.nii"), expected)
    assert np.asarray(expected).max() > 100


def test_lengths_name_their_materials():
    shapes = [{"shape": "sphere", "radius": 9}, {"shape": "sphere", "radius": 4, "material": "Al"}]
    shapes[1]["density"] = 2.7
    scan = voxcl.Scan.orbit(1, detector=4)
    lengths = voxcl.render({"shapes": shapes}, scan=scan, result="lengths")
    assert dict(lengths.meta) == {"material.0": "water", "material.1": "Al"}


@pytest.mark.parametrize(
    ("place", "missed"),
    [
        ({"center": [0, 0, 300]}, True),
        ({"scale": 0.001}, True),
        ({"center": [0, 0, 45]}, False),
        ({"scale": 50}, False),
    ],
)
def test_a_phantom_that_is_missed_is_warned_of(place, missed, recwarn):
    scene = {"shapes": [{"shape": "box", "size": [60] * 3, **place}]}
    views = voxcl.render(scene, scan=voxcl.Scan.orbit(3, detector=8, pixel=8))
    volume = voxcl.voxelize(scene, size=8, spacing=6)
    assert np.any(views) == np.any(volume) != missed
    said = [str(warning.message).split(",")[0] for warning in recwarn]
    assert said == ["every ray misses the phantom", "every voxel misses the phantom"] * missed


def test_less_than_one_photon_is_refused():
    with pytest.raises(voxcl.ArgumentError, match="at least 1"):
        voxcl.render("shepp-logan", scan=voxcl.Scan.orbit(1), energy=60, photons=1e-3)
