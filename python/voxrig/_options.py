"""The types of keyword options. Each has the name of the command's flag, and None is its default.

The library checks their values. Lengths are metres, and times seconds.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from ._arguments import Path, pose_bytes
from ._cameras import Intrinsics
from ._robot import Robot
from ._stages import Stage
from ._stats import RigStats
from ._stereo import Matching


class MapOptions(TypedDict, total=False):
    surface: bool  # also keeps the surface and its colour, for meshes
    moving: bool | None  # what is seen is an obstacle at once; by default only in a live recording
    hold: float | None  # that a moving thing stays an obstacle out of view; default 1
    settle: float | None  # after which one that has stopped joins the still map; default 2
    max_memory: int | None  # bytes
    hit: float | None  # the probabilities of OctoMap's rule; by default 0.7, 0.4, 0.1192 and 0.971
    miss: float | None
    lowest: float | None
    highest: float | None


class MeshOptions(TypedDict, total=False):
    min_weight: float | None  # less counts as unseen; 1 is one reading, head on from 1 m
    min_island: float | None  # square metres; a smaller connected part is dropped


class Rays(TypedDict, total=False):
    min_range: float | None  # nearer readings are passed over
    free_range: float | None  # rays free nothing beyond this, but still hit
    max_range: float | None  # a longer ray is cut here and marks no hit; default 5
    margin: float | None  # the last stretch before a hit frees nothing


class CleanUp(TypedDict, total=False):
    """The filters of docs/depth-filters.md, in order. Any of a filter's options turns it on."""

    min_depth: float | None
    max_depth: float | None
    decimate: int | None
    flying: bool
    flying_step: float | None
    spatial: bool
    spatial_alpha: float | None
    spatial_delta: float | None
    spatial_iterations: int | None
    temporal: bool
    temporal_alpha: float | None
    temporal_delta: float | None
    persistence: int | None
    stereo: bool
    fill: Literal["left", "farthest", "nearest"] | None
    fill_radius: int | None


class Filters(CleanUp, total=False):
    median: int | tuple[int, int] | None  # a side, or (rows, columns); it runs first


class Forgetting(TypedDict, total=False):
    window: float | None  # kept around the sensors, along each axis
    half_life: float | None  # in which every log-odds halves


class _Tracking(TypedDict, total=False):
    localise: bool  # only finds poses in the map as it is, and leaves it unchanged
    level: bool  # turns the start so that the floor in the first frame is z = 0


class TrackOptions(_Tracking, total=False):
    start_pose: ArrayLike | None  # the body's first; by default its odometry's, or the identity


class TrackedSensor(TypedDict, total=False):
    sensor: int | None  # from 0; each sensor on the body has its own number
    mounting: ArrayLike | None  # sensor-to-body
    odometry: ArrayLike | None  # the body's pose by another source, which may drift
    min_range: float | None  # nearer readings are passed over


class RigOptions(Forgetting, TrackOptions, total=False):
    track: bool  # finds the poses from the frames; any that are given are a first guess
    key_frame_memory: int | None  # bytes of frames to keep for Rig.rebuild
    replay: bool  # frames reach the map by time and then by camera, so every run gives one map
    max_gap: float | None
    pose_history: float | None
    pose_wait: float | None
    robot: Robot | None  # whose body is kept out of the map; see Rig.add_joints
    robot_link: str | None  # the link that the poses place; by default the root is at the origin


class OwnStages(TypedDict, total=False):
    """Functions that get each Frame on the rig's thread, and may change it."""

    before_pose: Stage | Sequence[Stage] | None  # after the filters
    find_pose: Stage | Sequence[Stage] | None  # also gets frames with no pose, and sets it
    after_pose: Stage | Sequence[Stage] | None
    after_map: Stage | Sequence[Stage] | None  # only looks, once the map has the frame


class SensorOptions(Rays, OwnStages, total=False):
    name: str | None
    mounting: ArrayLike | None  # sensor-to-body; of a static sensor, sensor-to-world
    static: bool  # it never moves, and needs no poses
    colour_intrinsics: Intrinsics | None  # without it, colour is aligned with the depth
    colour_mounting: ArrayLike | None  # from the colour camera to this sensor
    no_colour: bool
    queue: int | None
    when_full: Literal["block", "drop-oldest"]


class CameraOptions(SensorOptions, Filters, total=False):
    depth_scale: float | None


class RecordingOptions(TypedDict, total=False):
    """Whatever is left out is taken from the recording."""

    intrinsics: Intrinsics | Path | ArrayLike | None  # or a file, fx, fy, cx, cy, or a 3x3 matrix
    depth_scale: float | None  # metres a unit
    poses: Path | None
    invert_poses: bool
    axes: Literal["optical", "opengl", "ros", "ned"] | None
    static: bool
    max_gap: float | None
    topic: str | Sequence[str] | None
    info_topic: str | None
    pose_topic: str | None
    world_frame: str | None
    body_frame: str | None
    every: int | None  # of each sensor's frames, the first and then every so many
    start: float | None  # after the first frame
    end: float | None
    threads: int | None  # that decode ahead
    mounting: Path | None  # a file that says where the sensor sits on the body
    sensor_frame: str | None
    skip_bad: bool  # frames that cannot be read are counted and passed over
    reconnect: bool
    colour_intrinsics: Intrinsics | Path | ArrayLike | None  # a pinhole, or a file
    colour_mounting: Path | None
    colour_topic: str | None
    no_colour: bool
    readings_only: bool  # needs no lens and no poses; for iterating


class PlayOptions(RecordingOptions, Rays, Filters, Forgetting, OwnStages, _Tracking, total=False):
    track: bool  # finds the poses from the frames; any that the recording has are a first guess
    start_pose: ArrayLike | Path | None  # the body's first pose, or a file with it
    trajectory: Path | None  # a file for the poses that are found, as TUM rows
    sensor_rays: Mapping[str, Rays] | None  # a sensor's own ranges, by its name or topic
    disparities: int | None  # for stereo pairs that no rig.yaml describes
    matching: Matching | None  # their further options
    accurate: bool  # every stereo pair is matched in the accurate mode
    duration: float | None  # stops a live rig after this long
    robot: Path | None  # a URDF, whose body is kept out of the map; see docs/robot.md
    joints: Path | None  # a file of its joint values, in place of a bag's tf or JointStates
    robot_link: str | None  # the link that the poses place, if the robot carries the sensors
    padding: float | None  # readings this near to it are its own; default 0.02
    no_moving: bool | None  # a live rig then does not give an empty map the moving layer
    progress: Callable[[int, int], object] | None  # hears the frames done, and their total or 0
    status: Callable[[dict[str, RigStats]], object] | None  # hears each sensor's counts; may save
    status_every: float | None  # default 1


def with_paths_encoded(options: dict[str, Any]) -> dict[str, Any]:
    """A file's name need not be UTF-8, so it crosses as bytes."""

    def is_path(value: object) -> bool:
        return isinstance(value, os.PathLike) or isinstance(value, str) and not value.isascii()

    return {name: os.fsencode(v) if is_path(v) else v for name, v in options.items()}


def with_poses_packed(options: Mapping[str, Any], *poses: str) -> dict[str, Any]:
    return {name: pose_bytes(v) if name in poses else v for name, v in options.items()}


def take(group: type, options: dict[str, Any]) -> dict[str, Any]:
    """Removes the options of one of the types above, and returns them."""
    return {name: options.pop(name) for name in group.__annotations__ if name in options}
