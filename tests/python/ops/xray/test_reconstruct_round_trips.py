"""From a phantom or a CT to projections and back, and both directions beside RTK."""

import numpy as np
import pytest
import voxcl
from scipy import ndimage
from test_reconstruct import orbit, positions, water_error


def test_a_spline_cylinder_of_water_is_water():
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.stack([9 + 71 * np.cos(angles), -6 + 71 * np.sin(angles)], axis=-1)
    points = [np.c_[ring, np.full(24, z)] for z in (-60, -20, 20, 60)]
    shape = {"shape": "surface", "points": np.array(points), "periodic": ["u"]}
    scan = orbit()
    projections = voxcl.render({"voxcl_scene": 1, "shapes": [shape]}, scan=scan)
    volume = voxcl.fdk(projections, scan=scan, hu=True, size=(81, 79, 5), spacing=2)
    assert water_error(volume) < 1


# A body goes on past a CT's last slice. Cut off flat, which a cone beam on a circle cannot see
# sharply, this 90 mm slab comes back 5.4 HU low.
@pytest.mark.parametrize("beam, beyond", [("cone", 5), ("parallel", 0)])
def test_a_real_ct_comes_back_in_its_own_units(data, beam, beyond):
    ct = voxcl.read(data / "ct/example_ct_sm.nii.gz")
    centre = positions(ct.grid).mean(axis=(0, 1, 2))
    scan = voxcl.Scan.orbit(120, beam=beam, detector=(281, 65), pixel=3, isocenter=centre)
    body = voxcl.pad(ct, before=(0, 0, beyond), after=(0, 0, beyond), mode="edge")
    projections = voxcl.project(body, scan=scan, hu=True)
    back, values = np.asarray(voxcl.fdk(projections, scan=scan, like=ct, hu=True)), np.asarray(ct)
    soft = ndimage.binary_erosion((values > -150) & (values < 150), iterations=2)
    assert soft.sum() > 10000
    assert abs(np.mean((back - values)[soft])) < 5


@pytest.mark.xdist_group("rtk")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_projection_and_fdk_agree_with_rtk_on_a_real_orbit(request, data):
    itk = request.getfixturevalue("itk")  # only where there is data
    path, kind = data / "phantoms/rtk_geometry/geometry_varian.xml", itk.Image[itk.F, 3]
    geometry = itk.RTK.read_geometry(str(path))

    def for_rtk(values, grid):
        image = itk.image_from_array(np.array(values, np.float32))
        image.SetSpacing(grid.spacing)
        image.SetOrigin(grid.origin)
        return image

    def through(step, *inputs):
        step.SetGeometry(geometry)
        for number, image in enumerate(inputs):
            step.SetInput(number, image)
        step.Update()
        return step.GetOutput()

    grid = voxcl.Grid((61, 21, 57), (6, 5, 6.5), (-180, -50, -182))
    at = positions(grid)
    blobs = [((0, 0, 0), (55, 14, 50)), ((100, 8, -60), 12), ((-40, -12, 110), 10)]
    values = sum(np.exp(-np.sum(((at - c) / s) ** 2, axis=-1) / 2) for c, s in blobs)
    scan = voxcl.read_scan(path, detector=(128, 48), pixel=3.1)
    views = voxcl.project(voxcl.Image(np.float32(values), like=grid), scan=scan)
    joseph = itk.RTK.JosephForwardProjectionImageFilter[kind, kind].New()
    theirs = through(joseph, for_rtk(np.zeros(views.shape), views.grid), for_rtk(values, grid))
    assert np.abs(np.asarray(views) - itk.array_from_image(theirs)).max() < 0.005 * np.max(views)

    offset = itk.RTK.DisplacedDetectorImageFilter[kind].New()
    weighted = through(offset, for_rtk(views, views.grid))
    fdk = itk.RTK.FDKConeBeamReconstructionFilter[kind].New()
    theirs = itk.array_from_image(through(fdk, for_rtk(0 * values, grid), weighted))
    ours = np.asarray(voxcl.fdk(views, scan=path, like=grid))
    seen = (np.hypot(at[..., 0], at[..., 2]) < 200) & (np.abs(at[..., 1]) < 36)
    assert np.abs(ours - theirs)[seen].max() < 2e-4


def test_a_render_keeps_the_detector_that_an_rtk_scan_took_from_an_image(tmp_path):
    views = ""
    for angle in np.radians(np.arange(0, 360, 4)):
        s, c = np.sin(angle), np.cos(angle)
        matrix = [-600 * c, 0, 600 * s, 0, 0, -600, 0, 0, s, 0, c, -400]
        views += f"<Projection><Matrix>{' '.join(map(str, matrix))}</Matrix></Projection>"
    path = tmp_path / "rtk.xml"
    path.write_text(f'<RTKThreeDCircularGeometry version="3">{views}</RTKThreeDCircularGeometry>')
    like = voxcl.Image(np.zeros((90, 41, 61), np.float32), spacing=(2, 2, 1), origin=(-60, -25, 0))
    ball = voxcl.Phantom({"shapes": [{"shape": "sphere", "radius": 8, "center": [5, 3, -4]}]})
    projections = voxcl.render(ball, scan=path, like=like)
    np.testing.assert_array_equal(projections.grid.affine, like.grid.affine)
    volume = np.asarray(voxcl.fdk(projections, scan=path, size=31, spacing=1))
    np.testing.assert_allclose(np.argwhere(volume > 0.5).mean(0) - 15, [-4, 3, 5], atol=0.2)
