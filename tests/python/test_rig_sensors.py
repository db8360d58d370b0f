"""Lidars, masks, colour, filters and a program's own stages in a rig."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import saved

import voxrig

SIM = voxrig.Simulator(shape=(48, 64), device="cpu")
DEPTH, POSE = SIM.depth(0), SIM.pose(0)
SCAN = np.random.default_rng(5).uniform(-2, 2, (300, 4)).astype("float32")
LEFT_HALF = np.indices(DEPTH.shape)[1] < 32


def map_of(depth=None, points=None, camera=SIM.camera, **rays):
    world = voxrig.Map()
    if depth is not None:
        world.add_depth(depth, camera, POSE, **rays)
    if points is not None:
        world.add_points(points, POSE, **rays)
    return world


def test_a_camera_and_a_lidar_with_masks(arrays, tmp_path):
    with voxrig.Rig(voxrig.Map(), replay=True) as rig:
        camera, lidar = rig.join(SIM.camera, min_range=2), rig.join_lidar(min_range=2)
        camera.push(arrays.put(DEPTH), 0, POSE, mask=arrays.put(LEFT_HALF))
        lidar.push(arrays.put(SCAN), 0, POSE, mask=arrays.put(SCAN[:, 3] > 0))
    expected = map_of(DEPTH * ~LEFT_HALF, SCAN[SCAN[:, 3] <= 0], min_range=2)
    assert saved(rig.map, tmp_path) == saved(expected, tmp_path)


def test_filters_are_those_of_the_functions(tmp_path):
    with voxrig.Rig(voxrig.Map()) as rig:
        rig.join(SIM.camera, median=(5, 3), decimate=2, flying_step=0.1).push(DEPTH, 0, POSE)
    filtered = voxrig.clean(voxrig.median(DEPTH, (5, 3), depth=True), decimate=2, flying_step=0.1)
    expected = map_of(filtered, camera=SIM.camera.decimated(2))
    assert saved(rig.map, tmp_path) == saved(expected, tmp_path)


def test_stages_change_place_and_mask_a_frame(tmp_path):
    colour, seen = np.random.default_rng(1).integers(0, 256, (48, 64, 3), "uint8"), []

    def halve(frame):
        seen.append((frame.time, frame.camera, frame.points, frame.colour.copy()))
        frame.depth[:] //= 2

    def place(frame):
        assert frame.pose is None
        frame.pose = POSE

    def mask(frame):
        assert_array_equal(frame.pose, POSE)
        frame.mask[LEFT_HALF] = 1

    with voxrig.Rig(voxrig.Map(), replay=True) as rig:
        camera = rig.join(SIM.camera, before_pose=halve, find_pose=place, after_pose=[mask])
        camera.push(DEPTH, 7, colour=colour)
    assert saved(rig.map, tmp_path) == saved(map_of(DEPTH // 2 * ~LEFT_HALF), tmp_path)
    assert [part[:3] for part in seen] == [(7, SIM.camera, None)]
    assert_array_equal(seen[0][3], colour)


def test_a_stage_thins_a_scan(tmp_path):
    kept = []

    def thin(frame):
        frame.points[::2] = np.nan
        kept.append(frame)

    with voxrig.Rig(voxrig.Map()) as rig:
        lidar = rig.join_lidar(after_pose=thin)
        lidar.push(SCAN, 0, POSE)
    assert saved(rig.map, tmp_path) == saved(map_of(points=SCAN[1::2]), tmp_path)
    assert kept[0].depth is None


def test_what_a_stage_raises_reaches_the_caller():
    with voxrig.Rig(voxrig.Map()) as rig:
        lidar = rig.join_lidar(static=True, after_pose=lambda frame: 1 / frame.time)
        lidar.push(SCAN, 0)
        with pytest.raises(ZeroDivisionError):
            rig.flush()
        assert rig.stats().failed == 1


def test_a_rig_with_stages_may_be_left_open_at_exit():
    program = (
        "import time, voxrig\n"
        "rig = voxrig.Rig(voxrig.Map(device='cpu'))\n"
        "lidar = rig.join_lidar(static=True, after_pose=lambda frame: time.sleep(0.02))\n"
        "for i in range(4): lidar.push([[1, 2, 3]], i)\n"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda rig: rig.join_lidar(static=True).push(SCAN[:, :2], 0), r"\(..., 3\)"),
        (lambda rig: rig.join_lidar(static=True).push(SCAN, 0, mask=[1]), "mask has the shape"),
        (lambda rig: rig.join(SIM.camera).push(DEPTH, 0, mask=LEFT_HALF[1:]), "64x47"),
        (lambda rig: rig.join(SIM.camera, when_full="drop"), "block, drop-oldest"),
        (lambda rig: rig.join(SIM.camera, after_pose=[3]), "no function"),
    ],
)
def test_a_refusal_names_its_cause(call, words):
    with voxrig.Rig(voxrig.Map()) as rig, pytest.raises(voxrig.ArgumentError, match=words):
        call(rig)


@pytest.mark.parametrize("with_pose", [False, True])
def test_a_sweep_is_corrected_by_its_points_times(arrays, with_pose):
    street = voxrig.Simulator(scene="street", beams=8, columns=200, device="cpu")
    points, times = street.scan(3, exact=True)
    motion = [(time, street.lidar_pose(time)) for time in np.arange(2.98, 3.13, 0.01)]
    placed = []

    def place(frame):
        placed.extend(frame.points @ frame.pose[:3, :3].T + frame.pose[:3, 3])

    with voxrig.Rig(voxrig.Map(0.5), replay=True) as rig:
        lidar = rig.join_lidar(max_range=100, after_pose=place)
        if with_pose:
            lidar.push(arrays.put(points), 3, street.lidar_pose(3), times=times, motion=motion)
        else:
            for time, pose in motion:
                rig.add_pose(time, pose)
            lidar.push(arrays.put(points), 3, times=arrays.put(times))
        with pytest.raises(voxrig.ArgumentError, match="seconds after"):
            lidar.push(points, 4, times=times * 1e9)
    assert np.nanmax(abs(street.distance(placed))) < 0.01


def test_the_simulators_pair():
    with voxrig.Rig(voxrig.Map()) as rig:
        pair = rig.join(SIM.stereo_calibration(), matching={"disparities": 16})
        pair.push(SIM.stereo(0), 0, POSE)
    centres = (rig.map.occupied() + 0.5) * rig.map.voxel
    assert np.median(abs(SIM.distance(centres))) < 0.1
