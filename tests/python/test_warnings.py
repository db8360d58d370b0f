"""Python warns where the command does, and only there."""

import numpy as np
import pytest

import voxrig

pytestmark = pytest.mark.filterwarnings("error::voxrig.InputWarning")

SIM = voxrig.Simulator(shape=(60, 106), still=True, device="cpu")
TIMES = np.arange(20) / 5
FRAMES = [SIM.depth(time) for time in TIMES]
POSES = [SIM.pose(time) for time in TIMES]


def by_map(frames, poses, **options):
    world = voxrig.Map(0.2)
    for frame, pose in zip(frames, poses, strict=False):
        world.add_depth(frame, SIM.camera, pose, **options)
    world.occupied()


def by_rig(frames, poses, **options):
    with voxrig.Rig(voxrig.Map(0.2), replay=True) as rig:
        camera = rig.join(SIM.camera, dtype=str(frames[0].dtype).split(".")[-1], **options)
        for time, frame, pose in zip(TIMES, frames, poses, strict=False):
            camera.push(frame, time, pose)
            rig.flush()


@pytest.fixture(params=[by_map, by_rig])
def mapped(request):
    return request.param


def test_right_frames_are_silent(mapped, arrays):
    mapped([arrays.put(frame) for frame in FRAMES], POSES)
    mapped([frame / 1000 for frame in FRAMES], POSES)


def test_open3ds_depth_scale(mapped):
    with pytest.warns(voxrig.InputWarning, match="depth scale.*depth_scale=0.001") as heard:
        mapped(FRAMES[:1], POSES, depth_scale=1000)
    assert heard[0].filename == __file__


def test_millimetres_in_floats(mapped, arrays):
    with pytest.warns(voxrig.InputWarning, match="depth scale.*depth_scale=0.001"):
        mapped([arrays.put(FRAMES[0].astype("float32"))], POSES)


def test_world_to_camera_poses(mapped):
    with pytest.warns(voxrig.InputWarning, match="line up"):
        mapped(FRAMES, np.linalg.inv(POSES))


def test_a_moving_camera_with_no_poses():
    with pytest.warns(voxrig.InputWarning, match="line up"):
        by_map(FRAMES, [np.eye(4)] * len(FRAMES))
    with pytest.warns(voxrig.InputWarning, match="static=True"):
        by_rig(FRAMES, [None] * len(FRAMES), static=True)


def test_a_scan_that_is_mostly_out_of_range(arrays):
    street = voxrig.Simulator(scene="street", beams=16, columns=256, device="cpu")
    scan = np.column_stack([street.scan(0).points, np.ones(16 * 256, "float32")])
    with pytest.warns(voxrig.InputWarning, match="beyond the range of 5 m.*`max_range`"):
        world = voxrig.Map(0.5)
        world.add_points(arrays.put(scan))
        world.occupied()
    for world, reach in (voxrig.Map(0.5), 100), (voxrig.Map(0.5, check=False), 5):
        world.add_points(arrays.put(scan), max_range=reach)
        world.occupied()


def test_a_lens_that_was_made_for_another_size():
    with pytest.warns(voxrig.InputWarning, match="principal point"):
        voxrig.Intrinsics(1280, 960, 525, 525, 319.5, 239.5)
    with pytest.warns(voxrig.InputWarning, match="principal point"):
        voxrig.deproject(FRAMES[0], [[25, 0, 26], [0, 25, 15], [0, 0, 1]])
