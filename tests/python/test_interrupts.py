"""Ctrl-C, and cameras that must leave. Each call here would otherwise block for good."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import voxrig

LENS = voxrig.Intrinsics(8, 6, 7, 7, 3.5, 2.5)
WALL = np.full((6, 8), 2000, "uint16")


@contextmanager
def interrupted():
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            yield caught
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_a_blocked_push_is_given_up_whole(arrays):
    with voxrig.Rig(voxrig.Map(), replay=True) as rig:
        eager, silent = rig.join(LENS, static=True, queue=1), rig.join(LENS, static=True)
        eager.push(arrays.put(WALL), 0)
        with interrupted():
            eager.push(arrays.put(WALL), 1)
        assert (eager.stats().pushed, silent.stats().pushed) == (1, 0)
    assert rig.map.stats().frames == 1


def test_a_flush_that_waits_for_a_stage():
    go = threading.Event()
    with voxrig.Rig(voxrig.Map()) as rig:
        camera = rig.join(LENS, static=True, after_pose=lambda frame: go.wait())
        camera.push(WALL, 0)
        with interrupted():
            rig.flush()
        go.set()
    assert rig.map.stats().frames == 1


def test_a_live_rig_file(tmp_path):
    os.mkfifo(tmp_path / "depth.fifo")
    camera = "frames: depth.fifo, size: 8x6, intrinsics: [7, 7, 3.5, 2.5]"
    (tmp_path / "rig.yaml").write_text(f"cameras: [{{{camera}}}]\n")
    world = voxrig.Map()
    with open(tmp_path / "depth.fifo", "r+b", buffering=0) as pipe:
        pipe.write(WALL.tobytes())
        with pytest.raises(KeyboardInterrupt):
            world.add_recording(
                tmp_path / "rig.yaml",
                progress=lambda *_: world.stats().frames and signal.default_int_handler(2, None),
            )
    assert world.stats().frames == 1


def test_a_long_call_is_left_to_finish(monkeypatch):
    go, median = threading.Event(), voxrig._core.median

    def slowly(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        go.wait()
        median(*arguments)

    monkeypatch.setattr(voxrig._core, "median", slowly)
    out = np.zeros((200, 200), "uint8")
    with interrupted():
        voxrig.median(np.ones_like(out), 101, out=out, device="cpu")
    go.set()
    while not out.all():
        time.sleep(0.01)


def test_a_camera_leaves_although_a_traceback_holds_it():
    with voxrig.Rig(voxrig.Map(), replay=True) as rig:
        good, bad = rig.join(LENS, static=True, queue=1), rig.join(LENS, static=True)
        with pytest.raises(voxrig.ArgumentError) as held:
            bad.push(WALL[1:], 0)
        bad.close()
        for step in range(4):
            good.push(WALL, step)
    assert held.tb and rig.map.stats().frames == 4


def test_closing_a_camera_ends_its_blocked_push():
    with voxrig.Rig(voxrig.Map(), replay=True) as rig:
        eager, _silent = rig.join(LENS, static=True, queue=1), rig.join(LENS, static=True)
        eager.push(WALL, 0)
        threading.Timer(0.05, eager.close).start()
        with pytest.raises(voxrig.ArgumentError, match="closed"):
            eager.push(WALL, 1)


def test_an_interrupted_data_set_leaves_nothing(tmp_path):
    with interrupted():
        voxrig.Simulator(shape=(24, 32)).record(tmp_path / "long", frames=1_000_000)
    assert not list(tmp_path.iterdir())
