"""Semi-global matching on the CPU beside OpenCV's SGBM 3WAY, on the same pair and thread count."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

try:
    import cv2
    import numpy as np
    from cv2.typing import MatLike
except ImportError:
    print("Stereo beside OpenCV: skipped, since OpenCV for Python is not installed")
    sys.exit(0)

SIZES = [(848, 480, 128), (1242, 375, 128), (1920, 1080, 256)]
TARGET = 1.5


def make_views(width: int, height: int) -> list[MatLike]:
    """Middlebury's Motorcycle if VOXRIG_DATA has it, or else a noisy wall."""
    folder = Path(os.environ.get("VOXRIG_DATA", ""), "middlebury_v3/trainingQ/Motorcycle")
    if folder.is_dir():
        views = [cv2.imread(str(folder / f"im{side}.png"), cv2.IMREAD_GRAYSCALE) for side in (0, 1)]
        return [cv2.resize(view, (width, height)) for view in views if view is not None]
    wall = np.random.default_rng(1).integers(0, 256, (height, width), dtype=np.uint8)
    return [wall, np.roll(wall, -30, axis=1)]


def time_opencv(views: list[MatLike], disparities: int, threads: int) -> float:
    """OpenCV leaves out the first `disparities` columns, and so has less to do."""
    cv2.setNumThreads(threads)
    matcher = cv2.StereoSGBM.create(
        numDisparities=disparities,
        blockSize=3,
        P1=72,
        P2=288,
        disp12MaxDiff=1,
        uniquenessRatio=5,
        speckleWindowSize=100,
        speckleRange=2,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    times = []
    for _ in range(4):
        start = time.perf_counter()
        matcher.compute(views[0], views[1])
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def time_voxrig(views: list[MatLike], disparities: int, threads: int) -> float:
    height, width = views[0].shape
    program = Path(sys.argv[1], "bench", "bench_stereo")
    command = [str(word) for word in (program, "cpu", width, height, disparities, threads)]
    pair = b"".join(view.tobytes() for view in views)
    return float(subprocess.run(command, input=pair, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"Stereo matching beside OpenCV {cv2.__version__}'s SGBM 3WAY")
    for width, height, disparities in SIZES:
        views = make_views(width, height)
        for threads in sorted({1, min(4, cores), cores}):
            # In turns, and the best of each, since other work on the machine comes and goes.
            trial = views, disparities, threads
            rounds = [(time_voxrig(*trial), time_opencv(*trial)) for _ in range(3)]
            own, peer = map(min, zip(*rounds, strict=True))
            what = f"{width}x{height}x{disparities}, threads: {threads}"
            verdict = "met" if peer / own >= TARGET else "MISSED"
            print(
                f"  {what:32}{own * 1e3:8.1f} ms   OpenCV {peer * 1e3:8.1f} ms"
                f" {peer / own:7.2f}x  target {TARGET}x {verdict}",
                flush=True,
            )


main()
