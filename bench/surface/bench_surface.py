"""Surface, colour and the whole mesh on one CPU thread, beside Open3D on the same frames."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):  # Open3D also has threads that the variable does not limit
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

try:
    import numpy as np
    import open3d as o3d
except ImportError:
    print("Surface beside Open3D: skipped, since Open3D for Python is not installed")
    sys.exit(0)

KITCHEN = Path(os.environ.get("VOXRIG_DATA", ""), "7scenes_kitchen")
PASSES = 6
TARGET = 5
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def time_open3d(voxel: float) -> tuple[float, float]:
    """Seconds for a frame and for the mesh. As for voxrig, each frame's least time counts."""
    lenses = [o3d.core.Tensor([[f, 0, 320], [0, f, 240], [0, 0, 1.0]]) for f in (585, 525)]
    frames = [
        (
            o3d.t.io.read_image(str(file)),
            o3d.t.io.read_image(str(file).replace("depth.png", "color.jpg")),
            o3d.core.Tensor(np.linalg.inv(np.loadtxt(str(file).replace("depth.png", "pose.txt")))),
        )
        for file in sorted(KITCHEN.glob("*.depth.png"))
    ]
    types = (o3d.core.float32, o3d.core.uint16, o3d.core.uint16)
    grid = o3d.t.geometry.VoxelBlockGrid(("tsdf", "weight", "color"), types, (1, 1, 3), voxel, 8)
    fusing = []
    for depth, colour, pose in frames * PASSES:
        start = time.process_time()
        blocks = grid.compute_unique_block_coordinates(depth, lenses[0], pose, 1000.0, 5.0, 4.0)
        grid.integrate(blocks, depth, colour, *lenses, pose, 1000.0, 5.0, 4.0)
        fusing.append(time.process_time() - start)
    meshing = []
    for _ in range(3):
        start = time.perf_counter()
        grid.extract_triangle_mesh(0.5)
        meshing.append(time.perf_counter() - start)
    best = [min(fusing[i :: len(frames)]) for i in range(len(frames))]
    return statistics.mean(best), statistics.median(meshing)


def time_voxrig(program: Path, row: str) -> list[float]:
    """That row of a benchmark's table, at each voxel size."""
    table = subprocess.run([program, "cpu"], check=True, capture_output=True, text=True).stdout
    return [float(n) * UNITS[unit] for n, unit in re.findall(rf"{row} +(\S+) (\w+)", table)]


def main() -> None:
    if not KITCHEN.is_dir():
        print("Surface beside Open3D: skipped, since VOXRIG_DATA has no 7scenes_kitchen")
        return
    programs = Path(sys.argv[1], "bench")
    frames = time_voxrig(programs / "bench_surface", "surface and colour alone")
    meshes = time_voxrig(programs / "bench_mesh", "the whole mesh")
    print(f"\nSurface of 7scenes_kitchen on one thread, beside Open3D {o3d.__version__}")
    for voxel, *ours in zip((0.05, 0.02), frames, meshes, strict=False):
        for what, own, peer in zip(("a frame", "the mesh"), ours, time_open3d(voxel), strict=True):
            target = f" (target {TARGET})" if voxel == 0.02 else ""
            print(
                f"  {100 * voxel:g} cm, {what:<8} {1e3 * own:7.2f} ms, Open3D {1e3 * peer:7.2f} ms:"
                f" {peer / own:.1f} times as fast{target}"
            )


if __name__ == "__main__":
    main()
