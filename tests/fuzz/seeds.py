"""Writes small valid inputs for each fuzz target: seeds.py FOLDER."""

import bz2
import gzip
import io
import json
import struct
import sys
import zlib
from pathlib import Path

import command_seeds
import nibabel
import numpy as np
import phantom_seeds
import scan_seeds
import tifffile
from PIL import Image

VALUES = np.arange(12, dtype="<i2").reshape(2, 2, 3)
RAW = VALUES.tobytes()
TEXT = " ".join(map(str, VALUES.flat)).encode()


def nrrd():
    start = b"NRRD0005\n# a comment\ntype: short\nendian: little\n"
    grids = [
        b"dimension: 3\nsizes: 3 2 2\nspace: RAS\nspace origin: (1,2,3)\n"
        b'space directions: (1,0,0) (0,2,0.5) (0,0,3)\nspace units: "um" "um" "um"\n',
        b"dimension: 4\nsizes: 2 3 1 2\nspace dimension: 3\nkinds: domain vector domain time\n"
        b"space directions: (1,0,0) none (0,0,1) none\n"
        b"measurement frame: (1,0,0) (0,1,0) (0,0,1)\n",
        b"dimension: 2\nsizes: 6 2\nspacings: 1.5 nan\naxis mins: 0 1\naxis maxs: 9 4\n"
        b'centers: cell node\nunits: "mm" "cm"\ncontent: x\n\nSegment0_Extent:=a\\nb\n',
    ]
    data = [
        b"encoding: raw\n\n" + RAW,
        b"encoding: gz\nbyte skip: -1\n\n" + gzip.compress(b"xx" + RAW, mtime=0),
        b"encoding: bz2\nline skip: 1\nbyte skip: 1\n\nx\n" + bz2.compress(b"x" + RAW),
        b"encoding: text\nvoxcl_colour:=rgb\n\n" + TEXT,
        b"encoding: hex\n\n" + RAW.hex().encode(),
        b"encoding: raw\ndata file: data%d.raw 1 2 1\n",
        b"encoding: ascii\ndata file: LIST\ndata2.raw\ndata2.raw\n",
    ]
    return [start + grid + end for grid in grids for end in data]


def metaimage():
    grids = [
        b"NDims = 3\nDimSize = 3 2 2\nOffset = 1 2 3\nOrigin = 1.0 2 3\nElementSize = 1 2 3\n"
        b"TransformMatrix = 0 1 0 1 0 0 0 0 1\nDistanceUnits = cm\nvoxcl_space = mni\n",
        b"NDims = 4\nDimSize = 1 2 1 2\nElementNumberOfChannels = 3\nElementSpacing = 1 2 3 4\n",
    ]
    data = [
        b"ElementByteOrderMSB = True\nHeaderSize = -1\nElementDataFile = LOCAL\n" + RAW,
        b"CompressedData = True\nElementDataFile = LOCAL\n" + zlib.compress(RAW),
        b"BinaryData = False\nElementDataFile = LOCAL\n" + TEXT,
        b"ElementDataFile = data%01d.raw 1 2\n",
        b"ElementDataFile = LIST 2D\ndata1.raw\ndata2.raw\n",
    ]
    start = b"ObjectType = Image\nElementType = MET_SHORT\n"
    return [start + grid + end for grid in grids for end in data]


def nifti():
    seeds = []
    for kind in nibabel.Nifti1Image, nibabel.Nifti2Image:
        for order, shape in ("<", (2, 2, 3)), (">", (1, 2, 1, 2, 3)):
            image = kind(VALUES.reshape(shape), None, kind.header_class(endianness=order))
            image.set_qform(np.diag([1, 2, 3, 1]), 1)
            image.set_sform(np.diag([1, 2, 3, 1]), 4 * (order == "<"))
            image.header.extensions.append(nibabel.nifti1.Nifti1Extension(6, b"note"))
            seeds += [image.to_bytes(), gzip.compress(image.to_bytes(), mtime=0)]
    return seeds


def mgh():
    plain = nibabel.MGHImage(VALUES.astype("i2").reshape(1, 2, 3, 2), np.eye(4)).to_bytes()
    history = struct.pack(">iq4s", 3, 4, b"cmd")
    table = struct.pack(">4i2s3i2s4i", 1, -2, 3, 2, b"f", 1, 2, 2, b"a", 255, 0, 9, 0)
    return [plain, plain + history + table, gzip.compress(plain + table, mtime=0)]


def tiff():
    ome = '<OME><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="1" PhysicalSizeX="2">'
    ome += '<TiffData IFD="1"/><TiffData FirstC="1" PlaneCount="1"/></Pixels></OME>'
    channels = {"axes": "CYX", "unit": "um", "spacing": 2, "finterval": 1, "tunit": "ms"}
    uuid, turn = '<UUID FileName="./in.tif">u</UUID>', [(274, "H", 1, 6)]
    palette = np.arange(768, dtype="u2").reshape(3, 256)
    grey = {"photometric": "minisblack", "metadata": None}
    colour = np.stack([VALUES.astype("u1")] * 3, 1)
    seeds = []
    for values, options in [
        (VALUES, {"imagej": True, "metadata": channels, "resolution": (2, 3)}),
        (VALUES, {"imagej": True, "truncate": True, "byteorder": ">"}),
        (VALUES, {**grey, "bigtiff": True, "description": ome}),
        (VALUES, {**grey, "tile": (16, 16), "compression": "zlib", "predictor": True}),
        (VALUES, {**grey, "description": "ImageJ=1\ncf=7\nc0=1\nc2=3", "extratags": turn}),
        (VALUES.astype("u1"), {"photometric": "palette", "colormap": palette, "metadata": None}),
        (VALUES, {**grey, "description": ome.replace('"1"/><', f'"1">{uuid}</TiffData><')}),
        (VALUES > 3, {**grey, "rowsperstrip": 1}),
        (colour, {"photometric": "rgb", "planarconfig": "separate"}),
    ]:
        file = io.BytesIO()
        tifffile.imwrite(file, values, **options)
        seeds.append(file.getvalue())
    return seeds


def png():
    seeds = []
    for mode in "1", "L", "P", "LA", "RGB", "I;16":
        file = io.BytesIO()
        Image.new(mode, (3, 2), 1).save(file, "PNG", compress_level=len(seeds) % 2)
        seeds.append(file.getvalue())
    return seeds


def itk_text():
    stages = [
        ("AffineTransform_double_3_3", "1 0 0 0 1 0 0 0 1 4 5 6", "1 2 3"),
        ("Euler3DTransform_float_3_3", "0.1 0.2 0.3 4 5 6", "1 2 3 1"),
        ("Similarity3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6 2", "1 2 3"),
        ("Euler2DTransform_double_2_2", "0.1 4 5", "1 2"),
        ("BSplineTransform_double_2_2_1", "1 " * 8, "2 2 0 0 1 1 1 0 0 1"),
        (
            "InverseDisplacementFieldTransform_float_3_3",
            "1 2 3",
            "1 1 1 0 0 0 " + "1 1 1 1 0 0 0 1 0 0 0 1",
        ),
        ("BSplineDeformableTransform_double_2_2", "1 " * 32, "4 4 0 0 1 1"),
    ]
    texts = [f"Transform: {k}\nParameters: {p}\nFixedParameters: {f}\n" for k, p, f in stages]
    texts.append("Transform: CompositeTransform_double_3_3\n" + texts[0] + texts[1])
    texts += [texts[0] + texts[1], texts[6] + texts[3]]
    return [f"#Insight Transform File V1.0\n{text}".encode() for text in texts]


def points():
    tables = [b'x,y,z,name\r\n1,2,3,"a ""b"""\r\n', b"r;a\n1,5;2\n", b"# c\n1\t2 3e1\n"]
    return [*tables, b"point\n2\n1 2 3\n4 5 6\n", b"index 1\n1 2\n", b"1\n1 2 3 // c\n"]


def markups():
    axes = [1, 0, 0, 0, 0, -1, 0, 1, 0]
    placed = {"label": "a", "position": [1, 2.5, 3], "orientation": axes}
    controls = {"controlPoints": [placed, {"position": "", "positionStatus": "undefined"}]}
    line = {"coordinateSystem": "RAS", "measurements": [{"name": "length", "value": 1}]}
    plane = {"center": [1, 2, 3], "normal": [0, 1, 0], "baseToNode": np.eye(4).ravel().tolist()}
    box = {"center": [1, 2, 3], "orientation": axes, "size": [1, 2, 3], "planeBounds": [1, 2, 3, 4]}
    micro = {"coordinateUnits": ["um", "UCUM", "micrometer"]}
    files = [[controls | line], [controls | micro, plane], [box]]
    return [*(json.dumps({"markups": each}).encode() for each in files), *points()]


def elastix_maps():
    result = {"Size": [3, 2], "Index": [1, 0], "Spacing": [1, 2], "Direction": [0, 1, 1, 0]}
    result |= {"ResultImagePixelType": "unsigned_char", "ResultImageFormat": "nii.gz"}
    result |= {"UseDirectionCosines": "true", "FinalBSplineInterpolationOrder": 1}
    spline = {"Transform": "BSplineTransform", "BSplineTransformSplineOrder": 1}
    return [
        {
            "Transform": "EulerTransform",
            "TransformParameters": [0.1, 0.2, 0.3, 4, 5, 6],
            "CenterOfRotationPoint": [1, 2, 3],
            "ComputeZYX": "true",
            "FixedImageDimension": 3,
        },
        {
            **spline,
            **result,
            "GridSize": [2, 2],
            "TransformParameters": [1] * 8,
            "NumberOfParameters": 8,
            "InitialTransformParameterFileName": "shift.txt",
            "HowToCombineTransforms": "Add",
        },
        {
            **spline,
            "ITKTransformParameters": [1] * 8,
            "ITKTransformFixedParameters": [2, 2, 0, 0, 1, 1, 1, 0, 0, 1],
        },
        {
            "Transform": "File",
            "TransformFileName": "shift.txt",
            "InitialTransformParametersFileName": "in.txt",
        },
        {
            **result,
            "Transform": "DeformationFieldTransform",
            "DeformationFieldFileName": "field.mha",
            "DeformationFieldInterpolationOrder": 0,
        },
        {
            "Transform": "TranslationTransform",
            "TransformParameters": "field.mha",
            "UseBinaryFormatForTransformationParameters": "true",
        },
    ]


def elastix_text():
    def line(key, value):
        return f"({key} {json.dumps(value, separators=' :').strip('[]')})\n"

    return [("// a\n" + "".join(map(line, m, m.values()))).encode() for m in elastix_maps()]


def elastix_toml():
    return [
        "".join(f"{key} = {json.dumps(value)} # a\n" for key, value in m.items()).encode()
        for m in elastix_maps()
    ]


def matlab():
    def variable(name, kind, *values):
        header = struct.pack("5I", 10 * (kind == "f"), len(values), 1, 0, len(name) + 1)
        return header + name + b"\0" + struct.pack(f"{len(values)}{kind}", *values)

    affine = variable(b"AffineTransform_float_2_2", "f", 1, 0, 0, 1, 2, 3)
    affine += variable(b"fixed", "d", 1, 2)
    field = variable(b"DisplacementFieldTransform_double_2_2", "d", 1, 2, 3, 4)
    field += variable(b"fixed", "d", 2, 1, 0, 0, 1, 1, 1, 0, 0, 1)
    composite = variable(b"CompositeTransform_double_2_2", "d") + variable(b"fixed", "d")
    return [affine, affine * 3, composite + affine + field]


def flirt():
    return [b"1 0 0.1 4\n0 1 0 5\n0 0 1 6\n0 0 0 1\n"]


def field():
    start = b"NRRD0005\ntype: short\nendian: little\nencoding: raw\n"
    grids = [
        b"dimension: 4\nsizes: 3 2 2 1\nkinds: vector domain domain domain\nspace: RAS\n"
        b"space directions: none (1,0,0) (0,2,0) (0,0,3)\n"
        b"measurement frame: (0,1,0) (1,0,0) (0,0,1)\n\n",
        b"dimension: 3\nsizes: 2 3 2\nkinds: vector domain domain\n\n",
    ]
    return [start + grid + RAW for grid in grids]


def folder():
    return [b"s1\ns2\ns10\npreview", b"a_001_c1\nA_002_c1\nb1\nb2"]


def dicom_layout():
    def record(n, z):
        keys = bytes([n // 2] + [0] * 28)
        return struct.pack("12d29s3B", 0, z / 4, z, 1, 0, 0, 0, 1, 0, 1, 1, 2, keys, n, 0, 0)

    stacks = [0], [0, 2, 4], [5, 0, 1], [0, 1, 1, 0], [0, 1, 2, 2, 3, 4]
    return [b"".join(record(n, z) for n, z in enumerate(zs)) for zs in stacks]


def siemens_protocol():
    lines = "sKSpace.ucDimension = 0x4", "sKSpace.lImagesPerSlab\t = \t9", "sSliceArray.lSize = 7"
    return ["\n".join(lines[n:]).encode() for n in range(3)]


def dicom_segments():
    grid, square = bytes(12), bytes([2, 2, 14, 2, 14, 10, 2, 10])
    contours = b"".join(bytes([0x40 + n, 4 * n]) + square for n in range(3))
    frames = bytes([0, 0, 0, 4, *[0] * 9, 0, 0, 0, 0, 1, 0, 0, 4, 2, 0, 0, 12])
    return [b"\4" + grid + contours, b"\1" + grid + frames, b"\2" + bytes([1, 1, 1, 0] * 9)]


def label_names():
    return [b"1,a,#ff0000\n2,b", b"name;label;r;g;b\na;1;1;2;3", b'1 a b 1 2 3 4\n2 1 2 3 1 "c"']


TRANSFORMS = itk_text, elastix_text, elastix_toml, matlab, flirt, field
IMAGES = (
    nrrd,
    metaimage,
    nifti,
    mgh,
    tiff,
    png,
    folder,
    dicom_layout,
    dicom_segments,
    label_names,
    siemens_protocol,
)
OTHERS = *command_seeds.TARGETS, *phantom_seeds.TARGETS, *scan_seeds.TARGETS
for target in *IMAGES, points, markups, *TRANSFORMS, *OTHERS:
    corpus = Path(sys.argv[1], target.__name__)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target()):
        (corpus / f"seed{number}").write_bytes(seed)
