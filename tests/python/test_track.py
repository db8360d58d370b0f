"""Tracking, against the command's bytes and the simulator's true poses."""

import pickle
import shutil

import numpy as np
import pytest
from support import command, mapped_by_command, saved

import voxrig

pytestmark = pytest.mark.filterwarnings("error::voxrig.InputWarning")

SIM = voxrig.Simulator(shape=(60, 106), colour_shape=(72, 128), still=True)
TIMES = np.arange(12) / 15
BLANK = np.zeros((60, 106), "uint16")


@pytest.fixture(scope="module")
def hand(tmp_path_factory):
    """A camera's folder without its poses, which are in ../truth.txt."""
    room = tmp_path_factory.mktemp("track") / "room"
    command("simulate", "-o", room, "--frames", 12, "--rate", 15, "--size", "106x60")
    (room / "depth0/groundtruth.txt").rename(room / "truth.txt")
    return room / "depth0"


def assert_near(pose, truth, metres=0.03):
    assert np.linalg.norm(pose[:3, 3] - truth[:3, 3]) < metres
    assert abs(pose[:3, :3] - truth[:3, :3]).max() < 0.02


def assert_follows(results, truth=SIM.pose):
    assert [found.time for found in results] == list(TIMES)
    for found in results:
        assert found.state == "tracked"
        assert_near(found.pose, truth(found.time))


@pytest.mark.parametrize("level", [False, True])
def test_a_recording_gives_the_commands_map_and_trajectory(hand, tmp_path, level):
    world = voxrig.Map()
    played = world.add_recording(hand, track=True, level=level, trajectory=tmp_path / "python.txt")
    flags = "--track", *["--level"] * level, "--trajectory", tmp_path / "command.txt"
    assert saved(world, tmp_path) == mapped_by_command(tmp_path, hand, *flags)
    assert (tmp_path / "python.txt").read_bytes() == (tmp_path / "command.txt").read_bytes()

    rows = np.loadtxt(tmp_path / "command.txt")
    assert len(rows) == played.integrated == 12
    assert np.array_equal([[one.time, *one.pose[:3, 3]] for one in played.tracked], rows[:, :4])
    assert all(one.state == "tracked" and one.quality > 0.5 for one in played.tracked[1:])
    assert len(pickle.loads(pickle.dumps(played)).tracked) == 12


def test_level_without_tracking_is_warned_of(hand):
    with pytest.warns(UserWarning, match="level has no effect"):
        voxrig.Map(0.2).add_recording(hand, poses=hand.parent / "truth.txt", level=True)


def test_a_start_is_numbers_or_a_file_and_localising_leaves_the_map_alone(hand, tmp_path):
    truth = np.loadtxt(hand.parent / "truth.txt")
    np.savetxt(tmp_path / "start.txt", truth[:1])
    world = voxrig.Map()
    mapped = world.add_recording(hand, track=True, start_pose=truth[0, 1:])
    before = saved(world, tmp_path)
    localised = world.add_recording(hand, localise=True, start_pose=tmp_path / "start.txt")
    assert saved(world, tmp_path) == before
    for played in mapped, localised:
        assert abs([one.pose[:3, 3] for one in played.tracked] - truth[:, 1:4]).max() < 0.05


def test_a_recordings_lost_frame_is_told(hand, tmp_path):
    shutil.copytree(hand, tmp_path / "jump")
    command("simulate", "-o", tmp_path / "far", "--frames", 2, "--rate", 0.3, "--size", "106x60")
    elsewhere = max((tmp_path / "far/depth0/depth").iterdir())
    shutil.copy(elsewhere, sorted((tmp_path / "jump/depth").iterdir())[5])
    with pytest.warns(voxrig.InputWarning) as heard:
        played = voxrig.Map().add_recording(tmp_path / "jump", track=True, no_colour=True)
    assert [i for i, one in enumerate(played.tracked) if one.state != "tracked"] == [5]
    assert (played.integrated, played.unposed) == (11, 1)
    assert "tracking is lost" in str(heard[0].message)
    assert "left out 1 lost and 0 unconstrained" in str(heard[-1].message)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "track=True"),
        ({"trajectory": "path.txt", "static": True}, "add track=True"),
        ({"localise": True}, "no map to localise in"),
        ({"track": True, "trajectory": "absent/path.txt"}, "absent"),
        ({"track": True, "trajectory": "depth.txt"}, "depth.txt"),
        ({"track": True, "start_pose": np.eye(3)}, "shape"),
    ],
)
def test_mistakes_are_named_before_any_frame_is_added(hand, monkeypatch, options, words):
    monkeypatch.chdir(hand)
    world = voxrig.Map()
    with pytest.raises(voxrig.Error, match=words):
        world.add_recording(hand, **options)
    assert world.stats().frames == 0


def test_a_rig_follows_the_truth_and_leaves_out_a_covered_lens():
    with pytest.warns(voxrig.InputWarning, match="tracking (is lost|picks up)"):
        with voxrig.Rig(voxrig.Map(moving=False), track=True, start_pose=SIM.pose(0)) as rig:
            camera = rig.join(SIM.camera, when_full="block")
            for time in TIMES:
                camera.push(SIM.depth(time), time)
            rig.flush()
            assert_follows(rig.take_tracked())
            camera.push(BLANK, 0.75)
            camera.push(SIM.depth(0.8), 0.8)
    assert [found.state for found in rig.take_tracked()] == ["lost", "tracked"]
    assert rig.take_tracked() == []
    assert rig.map.stats().frames == 13


def test_a_rig_that_does_not_track_says_so():
    with pytest.raises(voxrig.ArgumentError, match="`level` is for tracking"):
        voxrig.Rig(voxrig.Map(), level=True)
    with pytest.raises(voxrig.ArgumentError, match="track=True"):
        voxrig.Rig(voxrig.Map(), replay=True).take_tracked()


def test_a_rebuilt_map_equals_a_fresh_one(tmp_path):
    times = np.arange(5.0)
    poses = np.array([SIM.pose(time) for time in times])
    drifted, fresh = voxrig.Map(check=False), voxrig.Map(check=False)
    with voxrig.Rig(drifted, key_frame_memory=1 << 20) as rig:
        camera = rig.join(SIM.camera, when_full="block")
        for time, pose in zip(times, poses, strict=True):
            fresh.add_depth(SIM.depth(time), SIM.camera, pose)
            camera.push(SIM.depth(time), time, pose + np.eye(4, k=3) * time / 10)
        rig.flush()
        assert saved(drifted, tmp_path) != saved(fresh, tmp_path)
        assert rig.rebuild(times, poses) == 5
        assert saved(drifted, tmp_path) == saved(fresh, tmp_path)
        with pytest.raises(voxrig.ArgumentError, match="5 times, but 4 poses"):
            rig.rebuild(times, poses[1:])
        with pytest.raises(voxrig.ArgumentError, match="no pose for any key frame"):
            rig.rebuild(times + 0.5, poses)
        assert rig.rebuild(times + 0.5, poses, max_gap=2) == 5


def test_a_tracker_follows_the_truth_with_and_without_colour(arrays):
    plain, tinted = (voxrig.Tracker(start_pose=SIM.pose(0)) for _ in range(2))
    lens = {"colour_intrinsics": SIM.colour_camera, "colour_mounting": SIM.colour_mounting}
    by_depth, by_both = [], []
    for time in TIMES:
        depth, colour = arrays.put(SIM.depth(time)), arrays.put(SIM.colour(time))
        by_depth.append(plain.track_depth(depth, SIM.camera, time))
        by_both.append(tinted.track_depth(depth, SIM.camera, time, colour=colour, **lens))
    assert_follows(by_depth)
    assert_follows(by_both)
    assert not np.array_equal(by_depth[-1].pose, by_both[-1].pose)

    with pytest.warns(voxrig.InputWarning, match="tracking is lost"):
        covered = plain.track_depth(arrays.put(BLANK), SIM.camera, 0.8)
    assert (covered.state, covered.quality, covered.blind_directions) == ("lost", 0, 6)


def test_a_tracker_corrects_a_mounted_cameras_odometry_in_a_map():
    world, mounting = voxrig.Map(surface=True), np.eye(4) + np.eye(4, k=3) / 2
    for time in TIMES:
        world.add_depth(SIM.depth(time), SIM.camera, SIM.pose(time))

    def body(time):
        return SIM.pose(time) @ np.linalg.inv(mounting)

    tracker, results = voxrig.Tracker(world, localise=True), []
    for time in TIMES:
        sensor = {
            "sensor": 3,
            "mounting": mounting,
            "odometry": body(time) + np.eye(4, k=3) * time / 5,
        }
        results.append(tracker.track_depth(SIM.depth(time), SIM.camera, time, **sensor))
    assert_follows(results, body)
    assert results[-1].sensor == 3


def test_a_tracker_corrects_sweeps_and_leaves_the_callers_alone(arrays):
    street = voxrig.Simulator(scene="street", columns=512, speed=5)
    tracker, results = voxrig.Tracker(start_pose=street.lidar_pose(0.05)), []
    for time in np.arange(6) / 10:
        points, times = street.scan(time, exact=True)
        given, out = arrays.put(points), arrays.put(np.zeros_like(points))
        results.append(tracker.track_points(given, time, times=arrays.put(times), out=out))
        assert np.array_equal(arrays.get(given), points, equal_nan=True)
    assert [found.state for found in results] == ["starting"] + ["tracked"] * 5
    assert results[-1].time == pytest.approx(0.55, abs=0.001)
    truth = street.lidar_pose(results[-1].time)
    assert_near(results[-1].pose, truth, 0.15)

    def error(scan):
        seen = scan[np.isfinite(scan[:, 0])]
        return np.percentile(abs(street.distance(seen @ truth[:3, :3].T + truth[:3, 3])), 99)

    assert error(arrays.get(out)) < error(points) / 3
    with pytest.raises(voxrig.ArgumentError, match="times has the shape"):
        tracker.track_points(points, 1, times=times[1:])


def test_a_scan_may_have_further_columns():
    points = voxrig.Simulator(scene="street", columns=256).scan(0).points
    poses = []
    for scan in points, np.hstack([points, points]).astype("float64"):
        tracker = voxrig.Tracker()
        tracker.track_points(scan, 0)
        poses.append(tracker.track_points(scan - 0.125, 0.1).pose)
    assert np.array_equal(*poses)
    assert np.allclose(poses[0][:3, 3], 0.125, atol=0.03)
