"""Rectification beside OpenCV, on one CPU thread."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

try:
    import cv2
    import numpy as np
except ImportError:
    print("Cameras beside OpenCV: skipped, since OpenCV for Python is not installed")
    sys.exit(0)


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def remap_pair(width: int, height: int, channels: int) -> float:
    """The lens of bench_camera.c, with the faster of OpenCV's two kinds of table."""
    focal = 0.6 * width
    matrix = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    lens, size = np.array([-0.28, 0.074, 0, 0]), (width, height)
    view, _ = cv2.getOptimalNewCameraMatrix(matrix, lens, size, 0)

    def with_tables(kind: int) -> float:
        sides = [
            (
                np.full((height, width, channels), 0x41, np.uint8),
                cv2.initUndistortRectifyMap(matrix, lens, np.eye(3), view, size, kind),
                np.empty((height, width, channels), np.uint8),
            )
            for _ in range(2)
        ]
        return seconds(
            lambda: [cv2.remap(raw, x, y, cv2.INTER_LINEAR, out) for raw, (x, y), out in sides]
        )

    return min(with_tables(cv2.CV_16SC2), with_tables(cv2.CV_32FC1))


def main() -> None:
    cv2.setNumThreads(1)
    program = Path(sys.argv[1]) / "bench" / "bench_camera"
    ours = subprocess.run([program, "cpu"], check=True, capture_output=True, text=True).stdout
    print(f"Rectification beside OpenCV {cv2.__version__}'s remap, on one thread")
    rows = re.findall(r"(rectify (\w+) pair (\d+)x(\d+)) +([\d.]+) (\w+)", ours)
    for what, kind, width, height, value, unit in rows:
        own = float(value) * {"s": 1, "ms": 1e-3}.get(unit, 1e-6)
        peer = remap_pair(int(width), int(height), 3 if kind == "RGB" else 1)
        print(f"  {what:38}{own * 1e6:8.0f} us   OpenCV {peer * 1e6:8.0f} us {peer / own:7.2f}x")


if __name__ == "__main__":
    main()
