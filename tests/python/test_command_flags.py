"""Every flag of the command has a counterpart in Python, with a type.

A flag's counterpart is the keyword of its own name, in one of its command's CALLS. For a new flag,
add that keyword; or say in RENAMED what takes its place.
"""

import inspect
import re
import sys

import pytest
from support import command

import voxrig
from voxrig import (
    Difference,
    Map,
    Random,
    Recording,
    Simulator,
    StereoCalibration,
)

SAVING = Map.save, Map.save_mesh
MAPPING = Map, Map.add_recording, *SAVING
CALLS = {
    "clean": (voxrig.DepthFilter, Recording),
    "cloud": (voxrig.deproject, voxrig.write_cloud),
    "demo": (Simulator.record, *MAPPING),
    "devices": (Map,),
    "diff": (Difference, Difference.mask),
    "export": (Map.load, *SAVING),
    "info": (Map.load, voxrig.summarise_recording),
    "map": MAPPING,
    "median": (voxrig.median,),
    "random": (Random, Random.normal),
    "rig": MAPPING,
    "simulate": (Simulator, Simulator.record, Simulator.depth),
    "stereo": (voxrig.stereo, StereoCalibration, StereoCalibration.depth, voxrig.write_cloud),
}

# By "command --flag", or by "--flag" for every command: what does it, and with which keyword.
RENAMED = {
    "--threads": (voxrig.set_threads, "count"),
    "--raw": (voxrig.read_frames, "layout"),
    "--mesh": (Map.save_mesh, "path"),
    "--resume": (Map.load, "path"),
    "--save-every": (Map.add_recording, "status"),
    "cloud --intrinsics": (voxrig.deproject, "camera"),
    "diff --mode": (Difference.absolute, "frame"),
    "diff --luma": (voxrig.read_frames, "path"),
    "diff --counts": (Difference.changes, "frame"),
    "random --count": (Random.bits, "size"),
    "random --distribution": (Random.uniform, "size"),
    "random --skip": (Random.skip, "count"),
    "random --save": (Random.state.fget, "self"),
    "random --resume": (Random.state.fset, "state"),
    "simulate --size": (Simulator, "shape"),
    "simulate --colour-size": (Simulator, "colour_shape"),
    "simulate --sweep": (Simulator.scan, "duration"),
    "simulate --range-noise": (Simulator.scan, "noise"),
    "stereo --preview": (voxrig.disparity_preview, "disparity"),
    "stereo --confidence": (voxrig.stereo_with_confidence, "left"),
    "stereo --depth": (StereoCalibration.depth, "left"),
    "stereo --left-out": (StereoCalibration.rectify, "left"),
    "stereo --right-out": (StereoCalibration.rectify, "right"),
    "stereo --calib": (StereoCalibration, "paths"),
    "stereo --fill": (voxrig.stereo, "fill_holes"),
}

# These say how the command prints; and `random --streams` changes no value.
NOT_FEATURES = {"--help", "--quiet", "--json", "--streams"}


def typed_keywords(call):
    names = {"self"}
    for name, parameter in inspect.signature(call).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            group = re.fullmatch(r"Unpack\[(\w+)\]", parameter.annotation)[1]
            names |= set(vars(sys.modules[call.__module__])[group].__annotations__)
        elif parameter.annotation is not parameter.empty:
            names.add(name)
    return names


def flags_of(name):
    return set(
        re.findall(r"^  (--[a-z0-9-]+)", command(name, "--help").stdout.split("\n\n")[2], re.M)
    )


def has_counterpart(name, flag):
    if renamed := RENAMED.get(f"{name} {flag}") or RENAMED.get(flag):
        return renamed[1] in typed_keywords(renamed[0])
    return any(flag[2:].replace("-", "_") in typed_keywords(call) for call in CALLS[name])


def test_every_command_is_listed():
    assert set(re.findall(r"^  ([a-z]+)  ", command("--help").stdout, re.M)) == set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_every_flag_has_a_counterpart(name):
    flags = flags_of(name)
    assert "--device" in flags
    assert [flag for flag in sorted(flags - NOT_FEATURES) if not has_counterpart(name, flag)] == []


def test_nothing_is_renamed_that_the_command_lacks():
    known = {key for name in CALLS for flag in flags_of(name) for key in (flag, f"{name} {flag}")}
    assert set(RENAMED) <= known
