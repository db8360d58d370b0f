"""Recordings in Python, beside the command and the simulator that made them."""

import pickle
import re
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import command, mapped_by_command, saved, write_lidar_bag

import voxrig

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(cut off|ends in|beyond the range):voxrig.InputWarning"
)

SIM = voxrig.Simulator(shape=(60, 106), cameras=2, device="cpu")


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "röom"
    sizes = "--cameras 2 --stereo 1 --frames 8 --rate 4 --size 106x60"
    command("simulate", "-o", folder, *sizes.split())
    return folder


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lidars")
    ways = np.random.default_rng(3).normal(size=(8, 200, 3)).astype("float32")
    scans = [("/front" if i % 2 else "/rear", 100 + i, 2 * ways[i]) for i in range(8)]
    write_lidar_bag(folder / "drive.bag", scans)
    rows = [f"{99.5 + i / 4} {i / 40} 0 0 0 0 0 1\n" for i in range(36)]
    (folder / "poses.txt").write_text("".join(rows))
    return folder, scans


@pytest.mark.parametrize("source", ["depth0", "rig.yaml"])
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--median 3x5 --flying --every 2", {"median": (5, 3), "flying": True, "every": 2}),
        ("--start 0.5 --end 1.5 --min-range 2", {"start": 0.5, "end": 1.5, "min_range": 2}),
        ("--window 2 --half-life 1", {"window": 2, "half_life": 1}),
        ("--max-range 2.5 --margin 0.2", {"max_range": 2.5, "margin": 0.2}),
        (
            "--decimate 2 --spatial-alpha 0.3 --persistence 3 --fill-radius 2",
            {"decimate": 2, "spatial_alpha": 0.3, "persistence": 3, "fill_radius": 2},
        ),
    ],
)
def test_the_commands_bytes(room, tmp_path, source, flags, options):
    world = voxrig.Map(0.1)
    world.add_recording(room / source, **options)
    expected = mapped_by_command(tmp_path, room / source, "--voxel", 0.1, *flags.split())
    assert saved(world, tmp_path) == expected
    assert world.stats().occupied > 100


def test_a_lidar_bag_gives_the_commands_bytes(drive, tmp_path):
    folder, scans = drive
    bag, poses = folder / "drive.bag", folder / "poses.txt"
    recording = voxrig.Recording(bag, poses=poses, topic=["/front", "/rear"], every=2)
    world = voxrig.Map(0.1)
    assert world.add_recording(recording, max_range=4, min_range=1).integrated == 4
    flags = "--topic /front --topic /rear --every 2 --voxel 0.1 --max-range 4 --min-range 1"
    expected = mapped_by_command(tmp_path, bag, "--poses", poses, *flags.split())
    assert saved(world, tmp_path) == expected

    for seen, (topic, time, points) in zip(recording, scans[:2] + scans[4:6], strict=True):
        assert (seen.sensor.name, seen.sensor.kind, seen.time) == (topic, "lidar", time)
        assert seen.depth is None and seen.camera is None
        assert_array_equal(seen.points, points)


def test_each_sensor_has_its_own_ranges(drive, tmp_path):
    folder, _ = drive
    both = {"poses": folder / "poses.txt", "topic": ["/front", "/rear"]}
    recording = voxrig.Recording(folder / "drive.bag", **both)
    world, by_hand = voxrig.Map(0.1), voxrig.Map(0.1)
    world.add_recording(recording, max_range=6, sensor_rays={"/rear": {"max_range": 2}})
    for seen in recording:
        by_hand.add_points(seen.points, seen.pose, max_range=2 if "rear" in seen.sensor.name else 6)
    assert saved(world, tmp_path) == saved(by_hand, tmp_path)
    with pytest.raises(voxrig.ArgumentError, match="/roof"):
        world.add_recording(recording, sensor_rays={"/roof": {"max_range": 2}})


def test_observations_are_what_was_recorded(room):
    recording = voxrig.Recording(room / "rig.yaml", every=4)
    assert [sensor.kind for sensor in recording.sensors] == ["depth", "stereo"]
    assert recording.total == 16
    observations = list(recording)
    assert [seen.time for seen in observations] == [0, 0, 1, 1]
    for seen in observations[::2]:
        assert_array_equal(seen.depth, SIM.depth(seen.time, depth_scale=seen.depth_scale))
        assert_allclose(seen.pose, SIM.pose(seen.time), atol=1e-6)
        assert seen.camera.fx == pytest.approx(SIM.camera.fx)
    for seen in observations[1::2]:
        assert_array_equal((seen.left, seen.right), SIM.stereo(seen.time, 1))
        assert seen.camera.baseline == pytest.approx(SIM.baseline)
    again = pickle.loads(pickle.dumps(recording))
    assert [seen.name for seen in again] == [seen.name for seen in recording]


def test_iterating_by_hand_gives_the_players_map(room, tmp_path):
    recording = voxrig.Recording(room / "depth0", intrinsics=[50, 50, 52.5, 29.5], start=1)
    played, by_hand = voxrig.Map(), voxrig.Map()
    played.add_recording(recording)
    for seen in recording:
        assert seen.camera.fx == 50
        by_hand.add_depth(seen.depth, seen.camera, seen.pose, depth_scale=seen.depth_scale)
    assert played.stats().frames == 4
    assert saved(played, tmp_path) == saved(by_hand, tmp_path)


def test_a_rig_file_chooses_what_a_new_map_left_open(room, tmp_path):
    file = tmp_path / "rig.yaml"
    file.write_text(f"map: {{voxel: 0.2, hit: 0.8}}\ncameras: [{{recording: {room}/depth0}}]\n")
    world = voxrig.Map(miss=0.45)
    world.add_recording(file)
    assert world.voxel == 0.2
    assert saved(world, tmp_path) == mapped_by_command(tmp_path, file, "--miss", 0.45)

    begun = voxrig.Map()
    begun.add_points([[1, 0, 0]])
    with pytest.warns(voxrig.InputWarning, match="voxel=0.2") as heard:
        begun.add_recording(file, every=8)
    assert (begun.voxel, begun.stats().frames, heard[0].filename) == (0.05, 2, __file__)


def test_messages_name_arguments(room, tmp_path):
    shutil.copytree(room / "depth0", tmp_path / "bare")
    (tmp_path / "bare/groundtruth.txt").unlink()
    for call in voxrig.Recording, voxrig.Map().add_recording:
        with pytest.raises(voxrig.Error, match="static=True") as caught:
            call(tmp_path / "bare")
        assert " --" not in str(caught.value)
    with pytest.raises(TypeError, match="evry"):
        voxrig.Map().add_recording(room, evry=2)
    with pytest.raises(voxrig.ArgumentError, match="every is 0"):
        voxrig.Recording(room, every=0)


def test_a_bad_frame_loses_nothing(room, tmp_path):
    shutil.copytree(room / "depth0", tmp_path / "damaged")
    third = sorted((tmp_path / "damaged/depth").iterdir())[2]
    third.write_bytes(third.read_bytes()[:200])
    world = voxrig.Map()
    with pytest.raises(voxrig.FormatError, match=third.name):
        world.add_recording(tmp_path / "damaged")
    assert world.stats().frames == 2

    frames = iter(voxrig.Recording(tmp_path / "damaged", start=0.5))
    with pytest.raises(voxrig.FormatError, match=third.name):
        next(frames)
    assert len(list(frames)) == 5
    with pytest.warns(voxrig.InputWarning, match=third.name):
        assert voxrig.Map().add_recording(tmp_path / "damaged", skip_bad=True)[:5] == (
            8,
            7,
            0,
            0,
            1,
        )


def test_the_commands_costmap(room, tmp_path):
    world = voxrig.Map()
    world.add_recording(room / "depth0")
    world.save(tmp_path / "python.yaml")
    command("map", room / "depth0", "-o", tmp_path / "command.yaml")
    assert (tmp_path / "python.pgm").read_bytes() == (tmp_path / "command.pgm").read_bytes()


def test_stages_and_progress(room):
    heard, world = [], voxrig.Map()

    def skip_the_first_second(frame):
        frame.left_out = frame.time < 1

    stats = world.add_recording(
        room / "depth0", after_pose=skip_the_first_second, progress=lambda *at: heard.append(at)
    )
    assert (stats.integrated, stats.dropped, heard[-1]) == (4, 4, (8, 8))


def test_every_option_of_the_command_has_its_keyword():
    flags = re.findall(r"^  --([a-z-]+)", command("map", "--help").stdout, re.M)
    types = voxrig.PlayOptions, voxrig.MapOptions, voxrig.MeshOptions
    keywords = {name for group in types for name in group.__annotations__} | {"voxel", "device"}
    of_saving = {"up", "level", "mesh", "band", "title", "resume", "save_every"}
    of_saving |= set(voxrig.Map.save.__annotations__)
    of_printing = {"quiet", "json", "help", "status_every"}
    assert {flag.replace("-", "_") for flag in flags} - of_saving - of_printing <= keywords
