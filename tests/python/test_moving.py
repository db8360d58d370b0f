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


@pytest.mark.parametrize("is_lidar", [False, True])
def test_masks_pass_through_a_rig(is_lidar):
    truth, found = PEOPLED.moving_pixels(0, 1, exact=True) != 0, []
    readings = PEOPLED.depth(0, 1, exact=True)
    if is_lidar:
        readings, truth = voxrig.deproject(readings, PEOPLED.camera).reshape(-1, 3), truth.ravel()
    first_half = truth & (truth.cumsum().reshape(truth.shape) < truth.sum() / 2)

    def segment(frame):
        assert frame.found_moving is None
        frame.known_moving[truth & ~first_half] = 1

    with voxrig.Rig(voxrig.Map(moving=True)) as rig:
        stages = {"before_pose": segment, "after_map": lambda f: found.append(f.found_moving)}
        sensor = rig.join_lidar(**stages) if is_lidar else rig.join(PEOPLED.camera, **stages)
        sensor.push(readings, 1, PEOPLED.pose(0, 1), known_moving=first_half)
    assert truth.sum() > 100 and np.all(found[0][truth] == 255)
    assert np.mean(found[0][~truth] != 0) < 0.01


def test_a_cameras_cloud_leaves_no_speckle():
    room, cloud = voxrig.Map(moving=True), voxrig.deproject(EMPTY.depth(0, 1), EMPTY.camera)
    given = cloud.copy()
    room.add_points(given, EMPTY.pose(0, 1))
    assert abs(EMPTY.distance((room.occupied() + 0.5) * room.voxel)).max() < 0.15
    assert np.array_equal(given, cloud, equal_nan=True)


@pytest.mark.filterwarnings("error")
def test_a_live_rig_warns_of_a_map_that_did_not_choose():
    with pytest.warns(voxrig.InputWarning, match="no moving layer"):
        voxrig.Rig(voxrig.Map()).close()
    for moving in True, False:
        voxrig.Rig(voxrig.Map(moving=moving)).close()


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
