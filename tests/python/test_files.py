"""Images, video, clouds and summaries, against what the command writes and says."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import command, write_lidar_bag

import voxrig

SIM = voxrig.Simulator(shape=(60, 106), device="cpu")
LENS = ",".join(str(getattr(SIM.camera, name)) for name in ("fx", "fy", "cx", "cy"))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(path):
    with open(path, "rb") as file:
        return file.read()


def test_images_keep_their_samples(arrays):
    colour = SIM.colour(0)
    voxrig.write_image("colour.npy", arrays.put(colour))
    assert_array_equal(np.load("colour.npy"), colour)
    for name, image in (
        ("a.png", SIM.depth(0).T),
        ("a.ppm", colour),
        ("a.pfm", np.eye(3, dtype="f")),
    ):
        voxrig.write_image(name, image)
        assert_array_equal(voxrig.read_image(name), image, strict=True)
    with pytest.raises(voxrig.Error, match="f32"):
        voxrig.write_image("floats.png", np.eye(3, dtype="f"))
    with pytest.raises(voxrig.FileError, match="floats.png"):
        voxrig.read_image("floats.png")


def test_video_is_filtered_as_by_the_command(rng):
    raw = rng.integers(0, 256, (3, 8 * 6 * 3 // 2), "uint8")
    raw.tofile("in.raw")
    frames = list(voxrig.read_frames("in.raw", shape=(6, 8), layout="yuv420p"))
    assert [plane.shape for plane in frames[2]] == [(6, 8), (3, 4), (3, 4)]
    assert_array_equal(frames[2][0].ravel(), raw[2, :48])
    voxrig.write_frames("in.y4m", frames, rate=30000 / 1001)
    assert contents("in.y4m").startswith(b"YUV4MPEG2 W8 H6 F30000:1001 ")

    command("median", "in.y4m", "--size", 3, "-o", "command.y4m")
    filtered = (tuple(map(voxrig.median, frame)) for frame in voxrig.read_frames("in.y4m"))
    voxrig.write_frames("python.y4m", filtered, rate=30000 / 1001)
    assert contents("python.y4m") == contents("command.y4m")


def test_a_folder_of_frames():
    frames = [SIM.depth(time) for time in range(3)]
    voxrig.write_frames("depth/", frames)
    assert_array_equal(list(voxrig.read_frames("depth")), frames)


def test_a_failed_video_leaves_the_older_one():
    voxrig.write_frames("clip.y4m", [SIM.depth(0)])
    before = contents("clip.y4m")
    with pytest.warns(voxrig.InputWarning), pytest.raises(voxrig.Error, match="106x59"):
        voxrig.write_frames("clip.y4m", [SIM.depth(1), SIM.depth(2)[1:]])
    with pytest.raises(voxrig.ArgumentError, match="no frames"):
        voxrig.write_frames("clip.y4m", [])
    assert (contents("clip.y4m"), os.listdir()) == (before, ["clip.y4m"])


@pytest.mark.parametrize("kind", ["ply", "pcd"])
@pytest.mark.parametrize("channels", [slice(3), 1])
def test_a_cloud_is_the_commands(kind, channels):
    depth, colour = SIM.depth(0), SIM.colour(0, aligned=True)[..., channels]
    voxrig.write_image("depth.png", depth)
    voxrig.write_image("colour.png", colour)
    options = "--intrinsics", LENS, "--colour", "colour.png", "--max-range", 3
    command("cloud", "depth.png", *options, "-o", f"command.{kind}")
    points = voxrig.deproject(depth, SIM.camera)
    count = voxrig.write_cloud(f"python.{kind}", points, colour=colour, max_range=3)
    assert 0 < count < np.count_nonzero(depth)
    assert contents(f"python.{kind}") == contents(f"command.{kind}")


def test_a_far_cloud_keeps_its_precision():
    far = np.array([[500000.001, 4000000.002, 3], [500001.003, 4000000.004, 3]])
    voxrig.write_cloud("far.ply", far)
    assert abs(voxrig.read_cloud("far.ply").points - far).max() < 1e-6
    for colour, words in (np.ones((2, 3)), "float64"), (np.ones((3, 3), "uint8"), r"\(3, 3\)"):
        with pytest.raises(voxrig.ArgumentError, match=words):
            voxrig.write_cloud("far.ply", far, colour=colour)


def test_stereos_outputs_are_the_commands():
    wide = voxrig.Simulator(shape=(120, 212), device="cpu")
    views, lens = wide.stereo(0), wide.camera
    for name, view in zip(("left.png", "right.png"), views, strict=True):
        voxrig.write_image(name, view)
    numbers = f"{lens.fx},{lens.fy},{lens.cx},{lens.cy}"
    pair = "stereo", "left.png", "right.png"
    said = command(*pair, "-o", "kitti.png", "--preview", "preview.png", "--json")
    found = voxrig.stereo_range(*views)
    assert found == {name: json.loads(said.stdout)[name] for name in found}
    disparity = voxrig.stereo(*views, **found)
    assert_array_equal(voxrig.disparity_to_kitti(disparity), voxrig.read_image("kitti.png"))
    assert_array_equal(voxrig.disparity_preview(disparity), voxrig.read_image("preview.png"))

    options = "--calib", numbers, "--baseline", 0.2, "--rectified", "--disparities", 64
    command(*pair, *options, "--depth-scale", 0.002, "--depth", "depth.png")
    calibration = voxrig.StereoCalibration(numbers, baseline=0.2, shape=(120, 212))
    depth = calibration.depth(*views, rectified=True, depth_scale=0.002, disparities=64)
    assert depth.any()
    assert_array_equal(depth, voxrig.read_image("depth.png"), strict=True)

    with pytest.warns(voxrig.InputWarning, match="swapped"):
        voxrig.stereo_range(*views[::-1])
    with pytest.warns(voxrig.InputWarning, match="2 matches are left out"):
        voxrig.disparity_to_kitti(np.array([[-3, 5, 300]], "float32"))


def test_a_summary_tells_why_a_bag_cannot_be_mapped(tmp_path):
    write_lidar_bag(tmp_path / "a.bag", [("/front", time, [[1, 0, 0]]) for time in (5, 6, 7)])
    said = json.loads(command("info", "a.bag", "--json").stdout)
    with pytest.warns(voxrig.InputWarning):
        summary = voxrig.summarise_recording("a.bag")
    assert summary[:5] == (said["format"], 3, 0, 5, 7)
    assert summary.topics == (("/front", "sensor_msgs/PointCloud2", 3),)
    assert [sensor.kind for sensor in summary.sensors] == ["lidar"]
    assert "static=True" in summary.obstacle and not said["mappable"]
    with pytest.warns(voxrig.InputWarning):
        assert voxrig.summarise_recording("a.bag", static=True).obstacle is None


def test_a_calibrations_depth_scale(tmp_path):
    camera = "".join(f"Camera.{name}: 40\n" for name in ("fx", "fy", "cx", "cy"))
    (tmp_path / "orb.yaml").write_text(f"%YAML:1.0\n{camera}DepthMapFactor: 5000\n")
    assert voxrig.read_depth_scale("orb.yaml") == 1 / 5000
    assert voxrig.read_depth_scale(LENS) is None


def test_a_live_rig_tells_its_status_and_can_be_saved_meanwhile(tmp_path):
    os.mkfifo("depth.fifo")
    camera = "name: eye, frames: depth.fifo, size: 8x6, intrinsics: [7, 7, 3.5, 2.5]"
    (tmp_path / "rig.yaml").write_text(f"cameras: [{{{camera}}}]\n")
    world = voxrig.Map(moving=False)

    def save_and_end(sensors):
        if sensors["eye"].integrated:
            world.save("so_far.vxm")
            pipe.close()

    with open("depth.fifo", "r+b", buffering=0) as pipe:
        pipe.write(np.full((6, 8), 2000, "uint16").tobytes())
        played = world.add_recording(
            "rig.yaml", status=save_and_end, status_every=0.01, duration=60
        )
    assert played.sensors["eye"].integrated == 1
    assert len(voxrig.Map.load("so_far.vxm").occupied()) == 48


def test_the_threads_are_set_before_they_start():
    script = """if True:
        import os, sys, numpy, voxrig
        before = len(os.listdir("/proc/self/task"))
        voxrig.set_threads(int(sys.argv[1]))
        voxrig.median(numpy.zeros((600, 600), "uint8"), 5)
        print(len(os.listdir("/proc/self/task")) - before)"""
    added = [int(subprocess.check_output([sys.executable, "-c", script, n])) for n in "15"]
    assert added == [0, 4]
    with pytest.raises(voxrig.DeviceError, match="call set_threads first"):
        voxrig.set_threads(3)
