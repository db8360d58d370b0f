"""One map across machines, each of which is a network namespace with its own /dev/shm."""

import ctypes
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from harness import BEST_EFFORT, LATCHED, Mapper, occupied, voxrig, wait_until
from nav_msgs.msg import OccupancyGrid
from sensors import Camera, has_wall, map_wall
from std_srvs.srv import Empty
from voxrig_msgs.msg import SharePacket


def merge_files(paths, merged):
    """By the library's calls for saved maps, which know nothing of sharing."""
    lib = Path(shutil.which("voxrig")).parent.parent / "lib"
    library = ctypes.CDLL(str(lib / "libvoxrig-io.so"))
    library.vxr_device_stream.restype = ctypes.c_void_p
    device, total = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.vxr_device_create(ctypes.byref(device), b"cpu", None) == 0
    stream = ctypes.c_void_p(library.vxr_device_stream(device))
    for path in paths:
        saved = ctypes.c_void_p()
        assert library.vxr_map_file_read(bytes(path), ctypes.byref(saved), None) == 0
        if total:
            assert library.vxr_map_merge(stream, total, saved) == 0
        else:
            assert library.vxr_map_restore(ctypes.byref(total), device, saved, None) == 0
        library.vxr_snapshot_destroy(ctypes.byref(saved))
    assert library.vxr_map_file_save(bytes(merged), stream, total, None) == 0
    library.vxr_map_destroy(ctypes.byref(total))
    assert library.vxr_device_destroy(ctypes.byref(device)) == 0
    return merged.read_bytes()


def run(line, **options):
    return subprocess.run(line.split(), check=True, text=True, **options)


class Machine:
    """A namespace on the test's bridge. Its node saves map.vxm every second."""

    def __init__(self, name, number, tmp_path):
        self.name, self.home = name, tmp_path / name
        self.map = self.home / "map.vxm"
        self.node = self.driver = None
        (self.home / "shm").mkdir(parents=True)
        private_shm = f'mount --bind {self.home}/shm /dev/shm && exec "$@"'
        self.prefix = ["ip", "netns", "exec", name, "sh", "-c", private_shm, "sh"]
        run(f"ip netns add {name}")
        run(f"ip link add {name} type veth peer name eth0 netns {name}")
        run(f"ip link set {name} master switch up")
        for step in (
            f"address add 10.77.0.{number}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        ):
            run(f"ip -n {name} {step}")
        run(f"ip -n {name} route add 224.0.0.0/4 dev eth0")

    def start(self, *arguments, **parameters):
        saving = {"folder": self.home, "outputs": "map.vxm", "save_every": 1}
        self.node = Mapper(
            self.home,
            *arguments,
            prefix=self.prefix,
            **saving,
            **parameters,
            voxel=0.1,
            surface=True,
            threads=1,
        )
        self.node.wait_for_log("is ready")

    def start_mapping(self, **parameters):
        own_tf = "-r", f"/tf:=/{self.name}/tf"
        self.start("-r", f"__ns:=/{self.name}", *own_tf, share=True, **parameters)

    def start_driver(self, x):
        program = [sys.executable, Path(__file__).parent / "driver.py", self.name, str(x)]
        self.driver = subprocess.Popen([*self.prefix, *program], stdin=subprocess.PIPE, text=True)

    def order(self, word):
        print(word, file=self.driver.stdin, flush=True)

    def nft(self, words, rules=""):
        return run(
            f"ip netns exec {self.name} nft {words}", input=rules, stdout=subprocess.PIPE
        ).stdout

    def drop(self, arriving, leaving="meta length 0"):
        """Drops the link's packets that match, in nftables' words."""
        rules = f"""
            flush ruleset
            table ip faults {{
                chain in {{ type filter hook input priority 0; iif eth0 {arriving} counter drop; }}
                chain out {{ type filter hook output priority 0; oif eth0 {leaving} drop; }}
            }}"""
        self.nft("-f -", rules)

    def dropped(self):
        return int(re.search(r"packets (\d+)", self.nft("list ruleset"))[1])

    def frames(self):
        return voxrig("info", self.map)["frames"] if self.map.exists() else 0

    def wait_for_frames(self, more):
        wanted = self.frames() + more
        wait_until(lambda: self.frames() >= wanted, f"frames in {self.name}'s map", every=0.5)

    def close(self):
        if self.driver:
            self.driver.kill()
            self.driver.communicate()
        if self.node:
            code = 0 if self.node.has_stopped else self.node.stop()
            print(self.node.log)
        run(f"ip netns delete {self.name}")
        return self.node and code


@pytest.fixture
def machines(domain, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    run("ip link add switch up type bridge mcast_snooping 0")
    names = "arm", "drone", "rover", "station"
    made = [Machine(name, number, tmp_path) for number, name in enumerate(names, 1)]
    yield made
    codes = [machine.close() for machine in made]
    run("ip link delete switch")
    assert not any(codes)


def bytes_a_second(robot, seconds):
    """With IP, UDP and RTPS headers: of topics, whose ports are odd, and of DDS's discovery."""
    rules = """
        flush ruleset
        table ip traffic {
            chain out {
                type filter hook output priority 0
                oif eth0 udp dport & 1 == 1 counter accept
                oif eth0 counter
            }
        }"""
    robot.nft("-f -", rules)
    began = time.monotonic()
    time.sleep(seconds)
    counts = re.findall(r"bytes (\d+)", robot.nft("list ruleset"))
    return [int(count) / (time.monotonic() - began) for count in counts]


def test_three_maps_merge_through_loss_a_partition_and_a_restart(machines, tmp_path):
    *robots, station = arm, drone, rover, _ = machines

    def is_merged():
        maps = [robot.map for robot in robots]
        return station.map.read_bytes() == merge_files(maps, tmp_path / "merged.vxm")

    for x, robot in enumerate(robots):
        robot.start_driver(0.7 * x)
        robot.start_mapping()
        robot.order("drive")
    station.start(merge=True)
    for robot in robots:
        station.node.wait_for_log(f"merging the map of /{robot.name}/voxrig")

    one_in_five = "numgen random mod 5 0"
    for machine in machines:
        machine.drop(one_in_five)
    rover.drop("", "")
    drone.wait_for_frames(5)
    drone.node.stop(signal.SIGKILL)
    drone.start_mapping(resume=drone.map)
    station.node.wait_for_log("/rover/voxrig is silent")
    rover.wait_for_frames(5)
    rover.order("rest")
    station.node.wait_for_log("/drone/voxrig has restarted")
    drone.wait_for_frames(5)
    for robot in robots:
        robot.order("rest")
    assert not is_merged()

    rover.drop(one_in_five)
    wait_until(is_merged, "the merge of the three saved maps", every=1)
    assert station.dropped() > 20
    report = voxrig("info", station.map)
    assert report["occupied"] > max(voxrig("info", robot.map)["occupied"] for robot in robots)
    assert "/drone/depth" not in station.node.log and "ERROR" not in station.node.log

    # A noisy camera that stands. The allowance that its drive earned must first fade.
    for machine in machines:
        machine.nft("flush ruleset")
    arm.order("stand")
    arm.wait_for_frames(20)

    def is_thrifty():
        before = arm.frames()
        topics, discovery = bytes_a_second(arm, 6)
        print(f"a still scene: {topics:.0f} B/s, beside {discovery:.0f} B/s of discovery")
        return 100 < topics < 1000 and arm.frames() > before + 10

    wait_until(is_thrifty, "a still scene to send little")

    # What a node sends as it ends makes the shared map exact again.
    assert arm.node.stop() == 0
    wait_until(is_merged, "the last changes of a node that has ended", every=1)


def test_a_merging_node_publishes_its_own_map_with_the_others(start, peer):
    robot = start("-r", "__ns:=/robot", "-p", "share_detail_rate:=.inf", share=True)
    station = start(merge=True, topics="/own/depth/image_raw", moving=False)
    grids = peer.listen(OccupancyGrid, "/voxrig/map", LATCHED)
    diagnostics = peer.listen(DiagnosticArray, "/diagnostics")
    theirs, own = Camera(peer, "/robot"), Camera(peer, "/own", position=(0, 10, 1))
    map_wall(peer, robot, theirs, 2.02, "/robot/voxrig")
    map_wall(peer, station, own, 3.02)
    wait_until(lambda: has_wall(occupied(peer, station), 2.02), "the robot's wall")

    def lethal_columns():
        info, cells = grids[-1].info, np.array(grids[-1].data)
        columns = np.flatnonzero(cells == 100) % info.width
        return set(np.round(info.origin.position.x + columns * info.resolution, 2))

    wait_until(lambda: grids and lethal_columns() == {2.0, 3.0}, "both walls on the grid")

    def says(name, words):
        return any(
            each.name == name and each.message == words
            for array in diagnostics[:]
            for each in array.status
        )

    wait_until(lambda: says("voxrig: merge /robot/voxrig", "current"), "the merger's diagnostics")
    wait_until(lambda: says("robot/voxrig: share", "all is sent"), "the sender's diagnostics")

    peer.call(Empty, "/robot/voxrig/reset")
    wait_until(lambda: not has_wall(occupied(peer, station), 2.02), "the robot's wall to go")
    assert has_wall(occupied(peer, station), 3.02)


def test_maps_that_do_not_fit_and_damaged_packets_are_reported(start, peer):
    station = start("-r", "__node:=station", merge=True)
    start("-r", "__node:=coarse", share=True, world_frame="map", voxel=0.2)
    start("-r", "__node:=lost", share=True, world_frame="odom")
    for twin in "one", "other":
        start("-r", f"__node:={twin}", share=True, world_frame="map", share_name="twin")
    reports = peer.publisher(SharePacket, "/map_share/reports", BEST_EFFORT)

    def is_reported():
        reports.publish(SharePacket(data=b"VXS" + bytes(20)))
        reports.publish(b"\0\1\0\0\xff\xff\xff\xffVXS\1")
        return "checksum does not match" in station.log and "is no packet" in station.log

    wait_until(is_reported, "damaged packets in the log")
    station.wait_for_log("/coarse is left out: its voxel size is 0.2 m")
    station.wait_for_log("/lost is left out: its map is in the frame odom")
    station.wait_for_log("two live senders are called twin")
    assert station.log.count("/coarse is left out") <= 3


def test_a_rate_that_is_too_low_is_refused_at_the_start(domain, tmp_path):
    mapper = Mapper(tmp_path, share=True, share_rate=10)
    mapper.wait_for_log("share_rate.*2000 or more")
    assert mapper.stop() == 1
