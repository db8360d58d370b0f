"""Map(moving=True), against the simulator's people."""

import pickle

import numpy as np
import pytest

import voxrig

WORLD = {"shape": (120, 212), "cameras": 6, "parked": True, "still": True}
EMPTY, PEOPLED = voxrig.Simulator(**WORLD), voxrig.Simulator(**WORLD, people=1)


def after_an_empty_room(**options):
    room = voxrig.Map(**options)
    for frame in range(6):
        room.add_depth(EMPTY.depth(frame, 1), EMPTY.camera, EMPTY.pose(0, 1), time=frame / 100)
    return room


def test_a_walker_is_masked_grouped_and_not_in_the_still_map():
    room = after_an_empty_room(moving=True)
    for time in np.arange(3, 13) / 15:
        depth, pose = PEOPLED.depth(time, 1), PEOPLED.pose(time, 1)
        mask = room.add_depth(depth, PEOPLED.camera, pose, time=time, find_moving=True)
    truth = PEOPLED.moving_pixels(time, 1) != 0
    assert truth.sum() > 500
    assert np.mean(mask[truth] == 255) > 0.9
    assert np.mean(mask[~truth] != 0) < 0.002

    walker = room.moving_groups()[0]
    assert walker.velocity == pytest.approx([0, 1.4, 0], abs=0.3)
    assert np.all(walker.low < walker.centre) and np.all(walker.centre < walker.high)
    assert walker.age == 0 and walker.voxels > 100 and walker.watched > 0.5
    moving = set(map(tuple, room.moving_voxels()))
    assert len(moving) >= walker.voxels and not moving & set(map(tuple, room.occupied()))


def test_a_segmenters_mask_keeps_points_out_of_the_still_map():
    room, truth = voxrig.Map(moving=True), PEOPLED.moving_points(0, duration=0)
    points = PEOPLED.scan(0, duration=0).points
    mask = room.add_points(points, PEOPLED.lidar_pose(0), known_moving=truth > 0, find_moving=True)
    assert truth.any() and np.all(mask[truth > 0] == 255)
    assert len(room.moving_voxels()) > 50

    depth = PEOPLED.depth(0, 1)
    told = np.ones(depth.shape, bool)
    other = voxrig.Map(moving=True)
    other.add_depth(depth, PEOPLED.camera, known_moving=told)
    assert len(other.occupied()) == 0 and len(other.moving_voxels()) > 1000


def test_copies_keep_the_layer_and_a_plain_map_says_that_it_has_none():
    assert pickle.loads(pickle.dumps(voxrig.Map(moving=True))).moving
    plain = voxrig.Map()
    assert not plain.moving
    with pytest.raises(voxrig.ArgumentError, match="moving option"):
        plain.moving_groups()
    with pytest.raises(voxrig.ArgumentError, match="moving option"):
        plain.add_points([[1, 0, 0]], find_moving=True)
    with pytest.raises(voxrig.ArgumentError, match="settle"):
        voxrig.Map(moving=True, settle=1000)
