import numpy as np
import pytest

import voxrig

URDF = """<robot><link name="base"/>
<link name="ball"><collision><geometry><sphere radius="0.2"/></geometry></collision></link>
<joint name="slide" type="prismatic"><parent link="base"/><child link="ball"/></joint></robot>"""


@pytest.fixture
def urdf(tmp_path):
    (tmp_path / "r.urdf").write_text(URDF)
    return tmp_path / "r.urdf"


def test_a_rig_leaves_its_robot_out(urdf):
    robot = voxrig.Robot(urdf)
    assert robot.joints == ["slide"]
    assert robot.link_poses([1.5])["ball"][0, 3] == 1.5
    world = voxrig.Map(voxel=0.1)
    with voxrig.Rig(world, robot=robot, replay=True) as rig:
        rig.add_joints(0.9, [0.5])
        rig.add_joints(1.1, {"slide": 1.5})
        with pytest.raises(voxrig.ArgumentError, match='no joint "knee"'):
            rig.add_joints(1.2, {"knee": 0})
        rig.join_lidar().push([[0.81, 0.01, 0.01], [0.05, 2.05, 0.05]], 1, np.eye(4))
    assert world.occupied().tolist() == [[0, 20, 0]]


def test_a_recording_takes_a_robot(urdf, tmp_path):
    scan = tmp_path / "scan.pcd"
    scan.write_text(
        "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 2\nDATA ascii\n0.81 0 0\n0.05 2.05 0.05\n"
    )
    (tmp_path / "joints.csv").write_text("slide\n1\n")
    world = voxrig.Map(voxel=0.1)
    world.add_recording(scan, static=True, max_range=5, robot=urdf, joints=tmp_path / "joints.csv")
    assert world.occupied().tolist() == [[0, 20, 0]]


def test_the_mask_is_what_the_simulator_drew():
    options = {"shape": (120, 212), "still": True, "columns": 256}
    sim = voxrig.Simulator(**options, arm=True)
    values = sim.joints(0.1)
    drawn = sim.moving_pixels(0.1, exact=True) != 0
    mask = sim.arm.mask(sim.depth(0.1, exact=True), sim.camera, values, sim.pose(0.1))
    assert drawn.sum() > 200 and np.all(mask[drawn] == 255)
    assert (mask[~drawn] != 0).sum() < drawn.sum() / 20  # the floor around its foot

    exact = {"duration": 0, "exact": True}
    named = dict(zip(sim.arm.joints, values, strict=True))
    mask = sim.arm.mask_points(sim.scan(0.1, **exact).points, named, sim.lidar_pose(0.1))
    assert mask.any() and np.array_equal(mask, sim.moving_points(0.1, **exact))
    with pytest.raises(voxrig.ArgumentError, match="no value for shoulder"):
        sim.arm.link_poses({"waist": 0})
    with pytest.raises(voxrig.ArgumentError, match="arm=True"):
        voxrig.Simulator(**options).joints(0)


def test_clearing_frees_the_body_where_its_root_stands(urdf):
    world = voxrig.Map(voxel=0.1)
    world.add_points([[1.05, 0.05, 0.05], [0.05, 1.05, 2.05]])
    voxrig.Robot(urdf).clear(world, [1], [0, 0, 2, 0, 0, 0.5**0.5, 0.5**0.5])
    assert world.occupied().tolist() == [[10, 0, 0]]


def test_the_recorded_urdf_is_the_simulators_arm(tmp_path):
    sim = voxrig.Simulator(shape=(8, 8), arm=True)
    sim.record(tmp_path / "room", frames=2)
    read = voxrig.Robot(tmp_path / "room/arm.urdf")
    time, *values = np.loadtxt(tmp_path / "room/joints.csv", delimiter=",", skiprows=1)[1]
    assert values == pytest.approx(sim.joints(time))
    for link, pose in sim.arm.link_poses(values).items():
        assert read.link_poses(values)[link] == pytest.approx(pose)
