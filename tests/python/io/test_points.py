"""Transforms evaluated at points, against SimpleITK, and point files as people save them."""

import copy
import pickle

import numpy as np
import pytest
import SimpleITK as sitk
import voxcl
from numpy.testing import assert_allclose, assert_array_equal
from voxcl import Transform

pytestmark = pytest.mark.filterwarnings("ignore:.*outside a displacement field or B-spline")

TURNS = {
    2: np.reshape(sitk.Euler2DTransform((0, 0), 0.4).GetMatrix(), (2, 2)),
    3: np.reshape(sitk.Euler3DTransform((0, 0, 0), 0.3, -0.2, 0.5).GetMatrix(), (3, 3)),
}


def lattice(rank, seed=0, amplitude=1.0):
    """Random vectors on an oblique grid about the origin."""
    size, spacing = np.array((7, 9, 6)[:rank]), np.array((9.0, 7.0, 11.0)[:rank])
    origin = TURNS[rank] @ (-spacing * (size - 1) / 2)
    vectors = np.random.default_rng(seed).uniform(-amplitude, amplitude, (*size[::-1], rank))
    return vectors.astype(np.float32), voxcl.Grid(size, spacing, origin, TURNS[rank])


def itk_image(values, grid, rank):
    image = sitk.GetImageFromArray(values.astype(float), isVector=values.ndim > rank)
    image.SetSpacing(grid.spacing[:rank])
    image.SetOrigin(grid.origin[:rank])
    image.SetDirection(grid.direction[:rank, :rank].ravel())
    return image


def cloud(rank, reach=40.0):
    return np.random.default_rng(1).uniform(-reach, reach, (400, rank))


def assert_maps_like(ours, theirs, rank):
    expected = [theirs.TransformPoint(point) for point in cloud(rank)]
    assert_allclose(ours.points(cloud(rank)), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_bspline_equals_simpleitk(rank, order):
    vectors, grid = lattice(rank)
    images = [itk_image(vectors[..., axis], grid, rank) for axis in range(rank)]
    ours = Transform.bspline(vectors, grid, order)
    assert_maps_like(ours, sitk.BSplineTransform(images, order), rank)
    assert 0.05 < np.mean(ours.points(cloud(rank)) != cloud(rank)) < 0.95


@pytest.mark.parametrize("rank", [2, 3])
def test_a_field_equals_simpleitk(rank):
    vectors, grid = lattice(rank)
    theirs = sitk.DisplacementFieldTransform(itk_image(vectors, grid, rank))
    assert_maps_like(Transform.field(vectors, grid), theirs, rank)


def test_matrix_constructors_equal_simpleitk():
    shift, centre, angles = (1, -2, 3), (4, 5, -6), (10, 20, -30)
    euler = sitk.Euler3DTransform(centre, *np.radians(angles), shift)
    assert_maps_like(Transform.euler(angles, shift, centre), euler, 3)
    similarity = sitk.Similarity2DTransform(1.2, np.radians(25), shift[:2], centre[:2])
    assert_maps_like(Transform.euler(25, shift[:2], centre[:2], scale=1.2), similarity, 2)
    versor = sitk.VersorRigid3DTransform((1, 2, 2), 0.7, shift, centre)
    assert_maps_like(Transform.itk(versor.GetName(), versor.GetParameters(), centre), versor, 3)
    assert_maps_like(Transform.translation(shift), sitk.TranslationTransform(3, shift), 3)
    assert_maps_like(Transform.identity(), sitk.Transform(), 3)


def random_stage(rng):
    seed = rng.integers(1000)
    kinds = [
        lambda: Transform.bspline(*lattice(3, seed)),
        lambda: Transform.field(*lattice(3, seed)),
        lambda: Transform.euler(rng.uniform(-9, 9, 3), rng.uniform(-1, 1, 3), scale=1.03),
    ]
    return kinds[min(rng.integers(5), 2)]()


def random_mix(rng):
    """A transform, and where its stages take the points one by one."""
    mixed = Transform.identity()
    stages = [(random_stage(rng), rng.random() < 0.4) for _ in range(4)]
    for stage, adds in stages:
        mixed = mixed.add(stage) if adds else mixed.chain(stage)

    def by_stages(start):
        moved = start
        for stage, adds in stages:
            moved = moved + stage.points(start) - start if adds else stage.points(moved)
        return moved

    return mixed, by_stages


@pytest.mark.parametrize("seed", range(25))
def test_chains_and_sums_equal_their_stages(seed):
    rng = np.random.default_rng(seed)
    (first, by_first), (second, by_second) = random_mix(rng), random_mix(rng)
    chain = first.chain(second)
    assert_allclose(chain.points(cloud(3)), by_second(by_first(cloud(3))), rtol=0, atol=1e-9)
    inside = cloud(3, reach=3)
    assert_allclose(chain.inverse().points(chain.points(inside)), inside, rtol=0, atol=1e-6)
    for each in (chain, chain.inverse()):
        assert_array_equal(pickle.loads(pickle.dumps(each)).points(inside), each.points(inside))


def test_neighbouring_matrices_fold():
    turn, shift = Transform.euler((10, 20, 30)), Transform.translation((1, 2, 3))
    assert_allclose(turn.chain(shift).matrix, shift.matrix @ turn.matrix)
    assert_allclose(turn.add(shift).matrix, turn.matrix + shift.matrix - np.eye(4), atol=1e-15)
    warp = Transform.bspline(*lattice(3))
    assert_array_equal(warp.inverse().inverse().points(cloud(3)), warp.points(cloud(3)))
    with pytest.raises(voxcl.UnsupportedError, match="at most 32 stages"):
        warp.chain([warp] * 32)


def test_an_inverse_reports_where_it_misses():
    assert Transform.bspline(*lattice(3)).inverse().residual(cloud(3, reach=8)) < 1e-8
    # The field ends at x = 3.5 and moves its inside away from there, so nothing arrives at 3.
    gap = Transform.field(np.full((4, 4, 4, 3), (-2.0, 0, 0)), voxcl.Grid(4)).inverse()
    with pytest.warns(voxcl.VoxclWarning, match="misses 1 of 2 points"):
        assert gap.residual([(3, 1, 1), (0, 1, 1)]) >= 0.5


def test_a_point_that_a_field_marks_as_outside_is_nan():
    vectors = np.ones((4, 4, 4, 3), np.float32)
    vectors[1, 1, 2] = np.finfo(np.float32).max
    with pytest.warns(voxcl.VoxclWarning, match="1 of 2 points"):
        moved = Transform.field(vectors, voxcl.Grid(4)).points([(1, 1, 1), (1.1, 1, 1)])
    assert_array_equal(moved, [(2, 2, 2), [np.nan] * 3])


@pytest.mark.parametrize("flip", [1, -1])
def test_an_fsl_matrix_counts_scaled_voxels_of_its_two_images(tmp_path, flip):
    fixed = voxcl.Grid((5, 6, 7), (1, 2, 3), (4, 5, 6), TURNS[3])
    moving = voxcl.Grid((9, 8, 7), (2, 2, 1), (-1, 0, 1), np.diag((flip, 1, 1)))
    (tmp_path / "flirt.fsl").write_text("1 0 0 2\n0 1 0 -4\n0 0 1 1\n0 0 0 1\n")
    flirt = voxcl.read_transform(tmp_path / "flirt.fsl")
    # Fixed voxel (0, 1, 2) is FSL's (4, 2, 6), which comes from (2, 6, 5).
    start = (fixed.affine @ (0, 1, 2, 1))[:3]
    end = (moving.affine @ (7 if flip == 1 else 1, 3, 5, 1))[:3]
    assert_allclose(flirt.points(start, fixed=fixed, moving=moving), end, atol=1e-12)
    back = copy.copy(flirt.inverse())
    assert_allclose(back.points(end, fixed=moving, moving=fixed), start, atol=1e-12)
    with pytest.raises(voxcl.ArgumentError, match="two images"):
        flirt.points(start)


def test_an_elastix_grid_follows_chains_and_a_moved_link_warns(tmp_path):
    shift = '(Transform "TranslationTransform")\n(TransformParameters 1 2)\n'
    (tmp_path / "first.txt").write_text(shift)
    link = '(InitialTransformParameterFileName "gone/first.txt")\n(Size 5 6)\n'
    (tmp_path / "second.txt").write_text(shift + link)
    with pytest.warns(voxcl.VoxclWarning, match="first.txt"):
        transform = voxcl.read_transform(tmp_path / "second.txt")
    assert copy.copy(Transform.euler(5).chain(transform)).grid.size == (5, 6, 1)
    assert transform.inverse().grid is None


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("make", [Transform.field, Transform.bspline])
def test_points_outside_a_warp_are_counted(make, inverted):
    warp = make(*lattice(3))
    with pytest.warns(voxcl.VoxclWarning, match="2 of 3 points lie outside"):
        moved = (warp.inverse() if inverted else warp).points([[0, 0, 0], [99, 0, 0], [0, 0, -99]])
    assert moved[0].any() and moved[1:].tolist() == [[99, 0, 0], [0, 0, -99]]


def test_damaged_packed_bytes_are_refused():
    frames = Transform.per_frame([np.eye(4), np.diag((2, 2, 2, 1))])
    mixed = frames.chain(Transform.bspline(*lattice(3)).inverse())
    packed = mixed.__getstate__()
    assert len(copy.copy(mixed).__getstate__()) == len(packed)
    for damaged in [b"?" + packed[1:], *(packed[:end] for end in range(0, len(packed), 37))]:
        with pytest.raises(voxcl.FormatError, match="not a transform"):
            Transform.identity().__setstate__(damaged)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Transform.itk("Euler3DTransform", [1, 2]), "6 parameters, but 2"),
        (lambda: Transform.itk("Spiral", []), "Spiral is not"),
        (lambda: Transform.bspline(np.zeros((3, 3, 3, 3)), voxcl.Grid(3)), "at least 4 control"),
        (lambda: Transform.field(np.zeros((3, 3, 3)), voxcl.Grid(3)), r"needs \(3, 3, 3, 3\)"),
        (lambda: Transform.field(np.full((2, 2, 2, 3), np.nan), voxcl.Grid(2)), "not finite"),
        (lambda: Transform.per_frame([]), "0 frames"),
        (lambda: Transform.per_frame([np.eye(4)] * 2).points([1, 2, 3]), "ambiguous"),
        (lambda: Transform.euler(5).points([1, 2, 3]), "2D, but the points are 3D"),
        (lambda: Transform.euler((5, 5, 5)).points([1, 2]), "3D, but the points are 2D"),
        (lambda: Transform.identity().points([1, 2, 3, 4]), "end in 2 or 3"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(voxcl.ArgumentError, match=message):
        attempt()


@pytest.fixture
def shifted(command, tmp_path):
    """Runs `voxcl points` on a text with a shift of (10, 20, 30), and returns the result."""
    sitk.WriteTransform(sitk.TranslationTransform(3, (10, 20, 30)), tmp_path / "shift.tfm")

    def run(text, *flags, out="out.txt", status=0):
        (tmp_path / "in.txt").write_bytes(text.encode())
        flags = flags or ("--transform", "shift.tfm")
        result = command("points", "in.txt", out, *flags, status=status)
        assert (tmp_path / out).exists() == (status == 0)
        return result.stderr if status else (tmp_path / out).read_bytes().decode()

    return run


@pytest.mark.parametrize(
    "layout",
    [
        "{},{},{}\n",
        "{} {}\t {}",
        "{},\t{},\t{}\n",
        "x,y,z,t,label\n{},{},{},0,7\n",
        "\ufeffX; Y; Z\r\n\r\n{}; {}; {}\r\n;;\r\n",
        "sep=;\nid;x (mm);y (mm);z (mm)\n4;{};{};{}\n",
        '# by hand\r"name","x","y","z"\r"a, ""b""\nc","{}",{},{}\r',
        "name\tz\ty\tx\nleft apex\t{2}\t{1}\t{0}\n",
        "# id z y x\n4 {2} {1} {0}\n",
        "# x and y in mm\n{} {} {}\n",
        "apex,{},{},{}\n",
        "label,x,y,z\n#1,{0},{1},{2}\n# a note\n#apex,{0},{1},{2}\n#N/A,{0},{1},{2}\n",
        "#1;{0};{1};{2}\nP2;{0};{1};{2}\n",
        "#1 {0} {1} {2}\n#2 {0} {1} {2}\n",
        "#,z,y,x\n#1,{2},{1},{0}\n",
        "# ------\n{} {} {}\n",
        "#4,5,6\n{},{},{}\n",
        "x,y,z,label\n#4,5,6,old\n{},{},{},#1\n",
        "Landmarks of case 7,,,\nExported,2024\n\nlabel,x,y,z\nP,{},{},{}\n",
        "Only x and y matter\nz y x\n{2} {1} {0}\n",
        "Landmarks of case 7\n{},{},{}\n",
        "Landmarks of case 7\n\n{} {} {}\n",
        "label,l,p,s\nF-1,{},{},{}\n",
        "point\n1\n{} {} {}\n",
        "// landmarks\r\nPoint \r\n\r\n1\r\n\t{}\t{}\t{}  // apex\r\n\r\n",
        "point 1\n{} {} {}\n",
    ],
)
def test_only_the_coordinates_of_a_file_change(shifted, layout):
    assert shifted(layout.format(1.5, "-2e0", 3)) == layout.format(11.5, 18, 33)


def test_decimal_commas_and_ras_columns(shifted):
    assert shifted("1,5;2;3\n4;5,25;6\n") == "11,5;22;33\n14;25,25;36\n"
    assert shifted("1,5\t2\t3\n") == "11,5\t22\t33\n"
    assert shifted("\u22121,5;2;3\n") == "8,5;22;33\n"
    assert shifted("r,a,s\n1,2,3\n") == "r,a,s\n-9,-18,33\n"


@pytest.mark.parametrize("more", ["", ",2,0"])
@pytest.mark.parametrize(
    ("system", "moved"),
    [("RAS", "-9,-18,33"), ("0", "-9,-18,33"), ("LPS", "11,22,33"), ("1", "11,22,33")],
)
def test_slicers_fiducials(command, tmp_path, shifted, system, moved, more):
    layout = (
        f"# Markups fiducial file version = 4.11\r\n# CoordinateSystem = {system}\r\n"
        "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\r\n"
        f'7,{{}},0,0,0,1,1,1,0,"-A, left",,{more}\r\n'
    )
    (tmp_path / "a.fcsv").write_bytes(layout.format("1,2,3").encode())
    command("points", "a.fcsv", "b.fcsv", "--transform", "shift.tfm")
    assert (tmp_path / "b.fcsv").read_bytes().decode() == layout.format(moved)
    assert "not Slicer's" in shifted("1,2,3\n", out="c.fcsv", status=1)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_formula_stays_text_and_is_escaped_once(shifted, separator):
    layout = (
        '{q}=title\n# note,{q}@A1\nname,x,y,z,{q}+h\n{q}=1+1,{0},-5\n"{q}-2+3",{0},-1e-3\n'
        '"a,=b",{0},-\n {q}@SUM(A1),{0},+7\n'
    )

    def table(point, quote):
        return layout.format(point, q=quote).replace(",", separator)

    once = shifted(table("-40,-50,-70", ""), out="out.csv")
    assert once == table("-30,-30,-40", "'")
    assert shifted(once, out="out.csv") == table("-20,-10,-10", "'")


def test_indices_an_inverse_and_a_table_from_elastix_points(shifted, tmp_path):
    voxcl.write(voxcl.Image(np.zeros((2, 2, 2), np.uint8), spacing=2), tmp_path / "fixed.nii")
    flags = ("--fixed", "fixed.nii", "--inverse", "shift.tfm")
    for text in ("index\n1\n1 2 3.5\n", "1\n1 2 3.5\n"):
        assert shifted(text, *flags) == "point\n1\n-8 -16 -23\n"
    assert shifted("point\n1\n1 2 3\n", out="out.csv") == "x,y,z\n11,22,33\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "in.txt:1: the file holds no points"),
        ("x,y,z\r\n1,2,3\r\n\r\n1,two,3\r\n", 'in.txt:4: "two" is not a number'),
        ("x,y,z\n1,5,2,5,3,5\n", "in.txt:2: this row has 6 values, but the first has 3: write"),
        ("1,5 2,5 3,5\n", 'in.txt:1: "5 2" is not a number'),
        ("7,1,2,3\n", "in.txt:1: cannot tell the coordinates"),
        ("# columns = id,x,y,z,ow\nF,1,2,3,0\n", "in.txt:2: Slicer's points may be RAS or LPS"),
        ("# CoordinateSystem = IJK\n1,2,3\n", "must be RAS or LPS"),
        ("x,y,z\n1,2,3\n#N/A,2,3\n", 'in.txt:3: "#N/A" is not a number'),
        ("label,x,y,z\n#1,1,2\n", "in.txt:2: this row has 3 values"),
        ("a,1,2,3\nlabel,x,y,z\nb,1,2,3\n", "in.txt:1: this point stands above the header"),
        ("k,j,i\n1,2,3\n", "in.txt:1: cannot tell the coordinates"),
        ("n/a,2,3\n4,5,6\n", "in.txt:2: column 1 has a number here"),
        ("id,x,y,z\na,1,2,3\nb,4,5,6\nTotal,5,7,9\n", "in.txt:4: this row holds totals"),
        ("k j i\n1 2 3\n", "in.txt:1: cannot tell the coordinates"),
        ('x,y,z\n1.5,"1,234",3\n', "thousands"),
        ("7,apex,1,2\n", "in.txt:1: cannot tell the coordinates"),
        ("1 2 3\n1 2\n", "in.txt:2: this row has 2 values"),
        ("1 2 1e999\n", 'in.txt:1: "1e999" is not a number'),
        ('x,y,z\n"1,2,3\n', "in.txt:2: a quotation mark"),
        ("point\n3\n1 2 3\n", "in.txt:2: the count is 3, but 1 points follow"),
        ("point\n1 2 3\n", "in.txt:2: the number of points must follow"),
        ("index\n1\n1 2 3\n", "need the fixed image's grid"),
        ("1 2\n", "3D, but the points are 2D"),
        ("1\0,\0", "UTF-8"),
        ("# vtk DataFile Version 2.0\n", "VTK"),
    ],
)
def test_a_bad_point_file_is_refused_with_its_line(shifted, text, message):
    assert message in shifted(text, status=1)
