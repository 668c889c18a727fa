"""`cmake --install`, the wheel and shell completion, used from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import voxcl
from conftest import BUILD, DATA, ROOT
from python_support import OBLIQUE, noise

EXAMPLE = """
#include <stdio.h>
#include <voxcl/voxcl.h>

int main(int argc, char **argv) {
    voxcl_error err = {0};
    voxcl_context *ctx = voxcl_context_open(NULL, &err);
    voxcl_image *image = voxcl_image_read(argv[1], NULL, &err);
    voxcl_resample_params params = voxcl_resample_defaults();
    params.spacing[0] = params.spacing[1] = params.spacing[2] = 2;
    params.interp = VOXCL_INTERP_CUBIC;
    voxcl_image_write(voxcl_resample(ctx, image, &params, &err), argv[2], NULL, &err);
    fputs(err.message, stderr);
    return err.code;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(example C)
find_package(voxcl 0.1 REQUIRED)
add_executable(shared example.c)
target_link_libraries(shared voxcl::voxcl)
add_executable(static example.c)
target_link_libraries(static voxcl::voxcl_static)
"""
JOB = "resample in.nii.gz out.nii.gz --spacing 2 --interp cubic"

needs_build_tree = pytest.mark.skipif(
    not (shutil.which("cmake") and (BUILD / "cmake_install.cmake").exists()),
    reason="no build tree, or no CMake",
)


@pytest.fixture
def shell(tmp_path):
    def run(line):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        result = subprocess.run(
            ["bash", "-ec", line],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture
def does_the_job(tmp_path, shell):
    """Checks that a command line turns in.nii.gz into the right out.nii.gz."""
    voxcl.write(voxcl.Image(noise(11, 13, 15), **OBLIQUE), tmp_path / "in.nii.gz")
    expected = voxcl.resample(voxcl.read(tmp_path / "in.nii.gz"), spacing=2, interp="cubic")

    def check(line):
        shell(line)
        np.testing.assert_array_equal(voxcl.read(tmp_path / "out.nii.gz"), expected)
        (tmp_path / "out.nii.gz").unlink()

    return check


def searches_the_current_folder(folder):
    """The programs and libraries with an empty or relative entry in their search path."""
    files = [path for path in folder if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(files) >= 2
    found = []
    for path in files:
        section = subprocess.check_output(
            ["readelf", "-d", path], env={"PATH": os.environ["PATH"]}, text=True
        )
        for entries in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", section):
            found += [path for each in entries.split(":") if not each.startswith(("/", "$ORIGIN"))]
    return found


def test_the_build_tree_loads_nothing_from_the_current_folder(tmp_path, command):
    assert not searches_the_current_folder(BUILD.glob("*voxcl*"))
    for library in "libjansson.so.4", "libvoxcl.so.0", "libm.so.6":
        (tmp_path / library).touch()
    assert command("--version").stdout.startswith("voxcl")


@needs_build_tree
def test_cmake_install(tmp_path, shell, does_the_job):
    shell(f"cmake --install '{BUILD}' --prefix \"$PWD/first\" && mv first moved")
    (tmp_path / "example.c").write_text(EXAMPLE)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    lib = next(tmp_path.glob("moved/**/libvoxcl.so")).parent
    assert "soname: [libvoxcl.so.0]" in shell(f"LC_ALL=C readelf -d {lib}/libvoxcl.so")
    assert not searches_the_current_folder(tmp_path.glob("moved/**/*"))
    does_the_job(f"moved/bin/voxcl {JOB}")

    shell(f"""
        export PKG_CONFIG_PATH={lib}/pkgconfig
        cc example.c -o shared $(pkg-config --cflags --libs voxcl) -Wl,-rpath,{lib}
        cc example.c -o static $(pkg-config --cflags --libs --static voxcl |
                                 sed s/-lvoxcl/-l:libvoxcl.a/)
        cmake -S . -B with-cmake -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved"
        cmake --build with-cmake""")
    if (lib / "libvoxcl-gl.so").exists():
        flags = shell(f"PKG_CONFIG_PATH={lib}/pkgconfig pkg-config --libs voxcl-gl")
        assert flags.split()[-2:] == ["-lvoxcl-gl", "-lvoxcl"]
    for program in "./shared", "./static", "with-cmake/shared", "with-cmake/static":
        assert (str(lib) in shell(f"ldd {program}")) == program.endswith("shared")
        does_the_job(f"{program} in.nii.gz out.nii.gz")


@needs_build_tree
@pytest.mark.skipif(not (ROOT / ".venv").exists(), reason="scripts/venv has not run")
def test_the_repaired_wheel_in_a_clean_environment(tmp_path, shell, does_the_job):
    shell(f"'{ROOT}/scripts/wheel' dist && '{sys.executable}' -m venv --without-pip clean")
    pip = f"'{sys.executable}' -m pip --disable-pip-version-check --python clean"
    (wheel,) = tmp_path.glob("dist/voxcl-*-py3-none-manylinux*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "voxcl/_operation_stubs.pyi" in names
    for library in "libisal", "libexpat", "libxrl", "liblzma":
        assert any(f"/licenses/{library}" in name for name in names)
    for name in names:
        assert "libjbig" not in name or b"Kuhn" not in zipfile.ZipFile(wheel).read(name)
    shell(f"{pip} install --quiet --no-compile {wheel}")
    installed = shell(f"{pip} freeze").splitlines()
    assert [line[:5] for line in installed] == ["numpy", "voxcl"]

    assert not searches_the_current_folder(tmp_path.glob("clean/lib/*/site-packages/voxcl*/*"))
    does_the_job(f"clean/bin/voxcl {JOB}")
    does_the_job("""clean/bin/python -c '
import sys, voxcl
assert voxcl.__file__.startswith(sys.prefix)
voxcl.write(voxcl.resample(voxcl.read("in.nii.gz"), spacing=2.0, interp="cubic"), "out.nii.gz")'""")

    for scan in sorted(DATA.glob("dicom/**/CT_small.dcm"))[:1]:
        assert "128" in shell(f"clean/bin/voxcl info '{scan}'")

    linked = shell("ldd clean/lib/*/site-packages/voxcl/{libvoxcl.so,voxcl*}").splitlines()
    outside = {
        line.split(".so")[0].strip() for line in linked if "=> /" in line and "clean" not in line
    }
    # What the manylinux standard says that every system has.
    assert outside <= {"libc", "libm", "libpthread", "libz", "libstdc++", "libgcc_s"}


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("res", "resample rescale"),
        ("help prev", "preview"),
        ("resample a b --inte", "--interp"),
        ("resample a b --interp c", "cubic"),
        ("resample a b --type = fl", "float32 float64"),
        ("preview --w", "--window"),
        ("resample a b --like re", ""),
    ],
)
def test_bash_completion(shell, words, offered):
    line = f"""
        . '{ROOT}/cli/completion/voxcl.bash'
        COMP_WORDS=(voxcl {words}) COMP_CWORD={len(words.split())}
        _voxcl || true
        echo "${{COMPREPLY[*]}}"
    """
    assert shell(line).strip() == offered
