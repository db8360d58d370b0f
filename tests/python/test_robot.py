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
