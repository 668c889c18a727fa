"""Signals in the middle of a write, and processes that race for a cold cache."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import voxcl
from conftest import BUILD


def stopped_while_writing(folder):
    """Stops the command while its temporary file exists. None if it was too quick for that."""
    (folder / "out.nii.gz").write_text("precious")
    process = subprocess.Popen(
        [BUILD / "voxcl", "convert", "in.nii", "out.nii.gz"],
        cwd=folder,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def written():
        return [path.stat().st_size for path in folder.glob(".voxcl-*.part")]

    while process.poll() is None:
        if any(name.endswith(".part") for name in os.listdir(folder)):
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if any(size < 20e6 for size in written()):
                return process
            process.send_signal(signal.SIGCONT)
            process.wait()
    return None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_old_file(tmp_path, number):
    noise = np.random.default_rng(0).integers(0, 256, (64, 1024, 1024), np.uint8)
    voxcl.write(voxcl.Image(noise), tmp_path / "in.nii")
    process = next(filter(None, (stopped_while_writing(tmp_path) for _ in range(20))))
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == -number
    assert (tmp_path / "out.nii.gz").read_text() == "precious"
    if number != signal.SIGKILL:
        assert sorted(os.listdir(tmp_path)) == ["in.nii", "out.nii.gz"]


def start(folder, *words):
    return subprocess.Popen(
        words,
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(BUILD / "python")},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until_it_sleeps(process):
    for _ in range(5):
        time.sleep(0.01)
        while (
            process.poll() is None
            and "State:\tS" not in Path(f"/proc/{process.pid}/status").read_text()
        ):
            time.sleep(0.01)


def wait_until_it_catches(process, number):
    def caught():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("SigCgt:")[1].split()[0], 16) >> (number - 1) & 1

    while process.poll() is None and not caught():
        time.sleep(0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "line", ["convert in.nii pipe.nii", "phantom pipe.nii", "batch pipe.nii o median"]
)
def test_a_signal_ends_the_wait_for_a_pipe(tmp_path, line, number):
    voxcl.write(voxcl.Image(np.zeros((2, 2, 2), np.uint8)), tmp_path / "in.nii")
    os.mkfifo(tmp_path / "pipe.nii")
    process = start(tmp_path, BUILD / "voxcl", *line.split())
    try:
        wait_until_it_catches(process, number)
        process.send_signal(number)
        assert process.wait(60) == -number
    finally:
        process.kill()


@pytest.mark.parametrize("front", ["command", "python", "png"])
def test_ctrl_c_ends_a_write_to_a_full_pipe(tmp_path, front):
    voxcl.write(voxcl.Image(np.zeros((2048, 2048), np.uint8)), tmp_path / "in.nii")
    os.mkfifo(tmp_path / "pipe.nii")
    words = {
        "command": [BUILD / "voxcl", "convert", "in.nii", "pipe.nii"],
        "python": [
            sys.executable,
            "-c",
            "import voxcl as v; v.write(v.read('in.nii'), 'pipe.nii')",
        ],
        "png": [
            sys.executable,
            "-c",
            "import voxcl as v; v.write(v.read('in.nii'), 'pipe.png', compress=False)",
        ],
    }
    os.symlink("pipe.nii", tmp_path / "pipe.png")
    process = start(tmp_path, *words[front])
    try:
        with open(tmp_path / "pipe.nii", "rb", 0) as pipe:
            select.select([pipe], [], [])
            wait_until_it_sleeps(process)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
    finally:
        process.kill()


def test_eight_processes_share_a_cold_cache(tmp_path, command):
    values = np.random.default_rng(1).integers(0, 256, (5, 6, 7), np.uint8)
    voxcl.write(voxcl.Image(values), tmp_path / "in.nii")
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    processes = [
        subprocess.Popen(
            [BUILD / "voxcl", "cast", "in.nii", f"{n}.nii", "--type", "float32"],
            cwd=tmp_path,
            env={**os.environ, **cache},
        )
        for n in range(8)
    ]
    assert [process.wait() for process in processes] == [0] * 8
    profile = command("cast", "in.nii", "8.nii", "--type", "float32", "--profile", env=cache).stderr
    assert "load program" in profile and "build program" not in profile
    for n in range(9):
        assert np.array_equal(voxcl.read(tmp_path / f"{n}.nii"), values)
    assert [path.suffix for path in (tmp_path / "cache/voxcl").iterdir()] == [".program"]
