"""Tracking on one CPU thread, beside Open3D's frame-to-model tracking and KISS-ICP.

Usage: bench_track.py BUILD. Needs VOXRIG_DATA, open3d-cpu, kiss-icp and SciPy.
"""

import importlib
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def open3d_seconds(folder: Path) -> float:
    """Tracks against a 1 cm model, adds the frame and renders the model, as Open3D's SLAM does."""
    o3d = importlib.import_module("open3d")
    np = importlib.import_module("numpy")
    cpu = o3d.core.Device("CPU:0")
    lens = o3d.core.Tensor(np.loadtxt(folder / "camera-intrinsics.txt"))
    pose = o3d.core.Tensor(np.eye(4))
    model = o3d.t.pipelines.slam.Model(0.01, 16, 10000, pose, cpu)
    frame, view = (o3d.t.pipelines.slam.Frame(480, 640, lens, cpu) for _ in range(2))
    frame.set_data_from_image("color", o3d.t.geometry.Image(np.zeros((480, 640, 3), np.uint8)))
    seconds = []
    for index, file in enumerate(sorted(folder.glob("*.depth.png"))[:20]):
        frame.set_data_from_image("depth", o3d.t.io.read_image(str(file)))
        start = time.perf_counter()
        if index:
            pose = pose @ model.track_frame_to_model(frame, view, 1000.0, 5.0, 0.07).transformation
        model.update_frame_pose(index, pose)
        model.integrate(frame, 1000.0, 5.0, 4.0)
        model.synthesize_model_frame(view, 1000.0, 0.1, 5.0, 4.0, False)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def overlap(scans: list[Any], poses: list[Any]) -> float:
    """The share of the last scan that lies within 10 cm of the first."""
    first, last = (scans[i] @ poses[i][:3, :3].T + poses[i][:3, 3] for i in (0, -1))
    tree = importlib.import_module("scipy.spatial").cKDTree(first)
    return float((tree.query(last, distance_upper_bound=0.1)[0] < 0.1).mean())


def our_poses(build: Path, folder: Path) -> list[Any]:
    np = importlib.import_module("numpy")
    rotation = importlib.import_module("scipy.spatial.transform").Rotation
    command = [
        build / "voxrig",
        "map",
        folder,
        "--static",
        "--track",
        "--trajectory",
        "-",
        "--quiet",
    ]
    rows = np.loadtxt(subprocess.check_output(list(map(str, command)), text=True).splitlines())
    return [np.c_[rotation.from_quat(row[4:]).as_matrix(), row[1:4]] for row in rows]


def compare_with_kiss(build: Path, folder: Path) -> None:
    np = importlib.import_module("numpy")
    config = importlib.import_module("kiss_icp.config").load_config(None)
    config.data.deskew = False
    config.registration.max_num_threads = 1
    kiss = importlib.import_module("kiss_icp.kiss_icp").KissICP(config)
    files = sorted(folder.rglob("*.bin"))
    scans = [np.fromfile(file, "f4").reshape(-1, 4)[:, :3].astype(float) for file in files]
    seconds, poses = [], []
    for scan in scans:
        start = time.perf_counter()
        kiss.register_frame(scan, np.empty(0))
        seconds.append(time.perf_counter() - start)
        poses.append(kiss.last_pose.copy())
    theirs, ours = overlap(scans, poses), overlap(scans, our_poses(build, folder))
    milliseconds = 1e3 * statistics.median(seconds[1:])
    print(f"  {folder.name}: KISS-ICP {milliseconds:.1f} ms, overlap {theirs:.3f}; ours {ours:.3f}")


def main() -> None:
    build, data = Path(sys.argv[1]), Path(os.environ.get("VOXRIG_DATA", "none"))
    if not (data / "kitti_00").is_dir():
        print("tracking's peers: skipped, since VOXRIG_DATA has no kitti_00")
        return
    subprocess.run([build / "bench" / "bench_track", "cpu"], check=True)
    try:
        seconds = open3d_seconds(data / "7scenes_kitchen_run")
        print(f"  7scenes_kitchen_run: Open3D {1e3 * seconds:.0f} ms")
        for name in "kitti_00", "oncoming_car":
            compare_with_kiss(build, data / name)
    except ImportError as missing:
        print(f"  skipped: {missing}")


if __name__ == "__main__":
    main()
