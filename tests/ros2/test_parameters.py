"""Parameters, as `ros2 param` and launch files use them."""

import itertools

import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from harness import BEST_EFFORT, LATCHED, Mapper, wait_until
from rcl_interfaces import srv
from rcl_interfaces.msg import Log, ParameterType
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock


def names(peer, node="/voxrig", **fields):
    return peer.call(srv.ListParameters, f"{node}/list_parameters", **fields).result.names


def dump(peer, node="/voxrig"):
    listed = names(peer, node)
    values = peer.call(srv.GetParameters, f"{node}/get_parameters", names=listed).values
    return dict(zip(listed, map(parameter_value_to_python, values), strict=True))


def set_parameters(peer, kind=srv.SetParameters, service="set_parameters", **values):
    changes = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    return peer.call(kind, f"/voxrig/{service}", parameters=changes)


def test_they_are_listed_described_and_read(start, peer):
    start(max_range=7, topics="/depth", surface=True, median=3, world_frame="odom")
    values = dump(peer)
    expected = {"max_range": 7.0, "topics": ["/depth"], "surface": True, "median": 3}
    expected |= {"world_frame": "odom", "voxel": 0.05, "moving": True, "use_sim_time": False}
    assert {name: values[name] for name in expected} == expected

    asked = [*values, "no_such"]
    described = peer.call(srv.DescribeParameters, "/voxrig/describe_parameters", names=asked)
    types = peer.call(srv.GetParameterTypes, "/voxrig/get_parameter_types", names=asked).types
    read = peer.call(srv.GetParameters, "/voxrig/get_parameters", names=asked).values
    assert [d.name for d in described.descriptors] == asked
    assert [d.type for d in described.descriptors] == list(types) == [v.type for v in read]
    assert types[-1] == ParameterType.PARAMETER_NOT_SET and all(types[:-1])
    known = described.descriptors[:-1]
    assert all(d.description for d in known)
    assert [d.name for d in known if not d.read_only] == ["use_sim_time"]

    assert names(peer, prefixes=["voxel", "vox"]) == ["voxel"]
    assert names(peer, depth=1) == [name for name in values if "." not in name]
    under = [name for name in values if name.startswith("sensor_model.")]
    assert under and names(peer, prefixes=["sensor_model"]) == under


def test_a_dump_starts_the_same_node_again(start, peer, tmp_path):
    first = start(voxel=0.1, topics=["/a", "/b"], max_ranges=["/a=9"], spatial=True)
    values = dump(peer)
    assert first.stop() == 0
    file = tmp_path / "dump.yaml"
    file.write_text(yaml.dump({"/again": {"ros__parameters": values}}))
    second = start("-r", "__node:=again", "--params-file", str(file))
    assert dump(peer, "/again") == values
    assert "parameter" not in second.log


def test_a_file_may_hold_those_of_many_nodes(start, peer, tmp_path):
    sections = {
        "/**": {"voxel": 0.2, "hit": 0.6},
        "/*/voxrig": {"miss": 0.3},
        "/**/voxrig": {"margin": 0.1},
        "robot/voxrig": {"voxel": 0.1},
        "/voxrig": {"max_range": 1.0},
        "/*": {"min_range": 1.0},
        "/robot/voxrig2": {"window": 1.0},
    }
    file = tmp_path / "all.yaml"
    file.write_text(
        yaml.dump({name: {"ros__parameters": v} for name, v in sections.items()}, sort_keys=False)
    )
    start("-r", "__ns:=/robot", "--params-file", str(file))
    values = dump(peer, "/robot/voxrig")
    expected = {"voxel": 0.1, "hit": 0.6, "miss": 0.3, "margin": 0.1}
    expected |= {"max_range": 5, "min_range": 0, "window": 0}
    assert {name: values[name] for name in expected} == expected


def test_those_that_have_no_effect_are_warned_of_on_rosout(start, peer, tmp_path):
    said = peer.listen(Log, "/rosout", QoSProfile(depth=100, durability=LATCHED.durability))
    start(voxels=0.1)
    wait_until(lambda: any("no parameter voxels" in line.msg for line in said), "the warning")

    file = tmp_path / "other.yaml"
    file.write_text("octomap_server: {ros__parameters: {resolution: 0.1}}")
    assert "not for this node, which is /voxrig" in start("--params-file", str(file)).log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-p voxel:=big", "voxel must be a number"),
        ("-p voxel:=-1", "voxel"),
        ("-p hit:=0.2", "hit"),
        ("-p max_range:=-3", "max_range"),
        ("-p median:=4294967299", "median must be a whole number"),
        ("-p surface:=1", "surface must be true or false"),
        ("-p max_ranges:=[40m]", "TOPIC=METRES"),
        ("-p topics:=[a//b]", 'cannot use "a//b"'),
        ("-p fill:=up", "left, farthest or nearest"),
        ("-p device:=tpu", "tpu"),
        ("-p resume:=none.vxm", "none.vxm"),
        ("-p localise:=true", "resume"),
        ("-p folder:=/dev/null/maps", "set the parameter folder"),
        ("-p outputs:=/elsewhere/map.vxm", "the parameter folder names another"),
        ("-p outputs:=nowhere/map.vxm", "its folder does not exist"),
        ("-p voxel:=0.1 -p resolution:=0.2", "two names of one parameter"),
        ("-- --voxel 0.1", "-p voxel:=0.1"),
        ("-p voxel", "cannot start"),
    ],
)
def test_bad_ones_are_refused_at_the_start(domain, tmp_path, arguments, cause):
    mapper = Mapper(tmp_path, *arguments.split())
    mapper.wait_for_log(rf"\[ERROR\].*{cause}")
    assert mapper.stop() == 1
    assert mapper.log.count("[voxrig]") == 1


def test_setting_is_refused_with_a_reason(start, peer):
    start()
    results = set_parameters(peer, voxel=0.1, no_such=1, use_sim_time=3).results
    assert not any(result.successful for result in results)
    for result, reason in zip(results, ["is fixed", "no parameter", "true or false"], strict=True):
        assert reason in result.reason
    kind, service = srv.SetParametersAtomically, "set_parameters_atomically"
    assert not set_parameters(peer, kind, service, use_sim_time=True, voxel=0.1).result.successful
    values = dump(peer)
    assert (values["voxel"], values["use_sim_time"]) == (0.05, False)


def test_use_sim_time_takes_stamps_from_the_clock(start, peer):
    start(use_sim_time=True)
    clock, ticks = peer.publisher(Clock, "/clock", BEST_EFFORT), itertools.count()
    reports = peer.listen(DiagnosticArray, "/diagnostics")

    def stamp():
        clock.publish(Clock(clock=Time(seconds=42, nanoseconds=next(ticks)).to_msg()))
        return reports[-1].header.stamp.sec if reports else 0

    wait_until(lambda: stamp() == 42, "the simulation's time")
    assert set_parameters(peer, use_sim_time=False).results[0].successful
    wait_until(lambda: stamp() > 10**9, "the system's time")
