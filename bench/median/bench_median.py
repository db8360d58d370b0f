"""The median on one CPU thread, beside OpenCV and SciPy. Takes the build folder."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

try:
    import cv2
    import numpy as np
    from scipy import ndimage  # type: ignore[import-untyped, unused-ignore]
except ImportError as missing:
    print(f"Median on one CPU thread: skipped, {missing.name} is not installed")
    sys.exit(0)

WIDTH, HEIGHT = 1920, 1080
ROUNDS = 3

# Format, window side, and the ratio to reach or 0. OpenCV stops at 5x5 except for 8 bits.
OPENCV_TRIALS = [
    ("u16", 3, 1.5),
    ("u16", 5, 2),
    ("u8", 3, 0),
    ("u8", 5, 0),
    ("u8", 15, 0),
    ("u8", 31, 1),
    ("u8", 63, 1),
    ("u8", 127, 1),
    ("u8", 255, 1),
    ("u8c3", 3, 0),
    ("u8c3", 5, 0),
    ("u8c3", 63, 1),
    ("f32", 3, 0),
    ("f32", 5, 0),
]
SCIPY_SIDES = [7, 9, 11, 13, 15, 17, 21, 31]

# SciPy takes seconds a frame, the same for every pixel, so it is timed on a part of this many
# window samples and scaled up.
SCIPY_SAMPLES = 12e6


def time_peer(work: Callable[[], object], scale: float = 1) -> float:
    times: list[float] = []
    while sum(times) < 0.05:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times) * scale


def report(
    build: Path, name: str, side: int, peer: str, time_it: Callable[[], float], target: float
) -> None:
    """In turns, and the best of each, since other work on the machine comes and goes."""
    command = [str(build / "bench" / "bench_median"), "cpu", name, str(side)]
    rounds = [(float(subprocess.check_output(command)), time_it()) for _ in range(ROUNDS)]
    ours, seconds = map(min, zip(*rounds, strict=True))
    ratio = seconds / ours
    verdict = f"  target {target}x {'met' if ratio >= target else 'MISSED'}" if target else ""
    print(
        f"  {name:4} {side:2}x{side:<2} {ours * 1e3:9.3f} ms"
        f"   {peer:14} {seconds * 1e3:10.3f} ms {ratio:7.1f}x{verdict}"
    )


def main() -> None:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    random = np.random.default_rng(1)
    images: dict[str, cv2.typing.MatLike] = {
        "u8": random.integers(0, 1 << 8, (HEIGHT, WIDTH), np.uint8),
        "u8c3": random.integers(0, 1 << 8, (HEIGHT, WIDTH, 3), np.uint8),
        "u16": random.integers(0, 1 << 16, (HEIGHT, WIDTH), np.uint16),
        "f32": random.random((HEIGHT, WIDTH), np.float32),
    }
    cv2.setNumThreads(1)
    print(f"Median on one CPU thread, {WIDTH}x{HEIGHT}")
    for name, side, target in OPENCV_TRIALS:
        work = partial(cv2.medianBlur, images[name], side, images[name].copy())
        report(build, name, side, f"OpenCV {cv2.__version__}", partial(time_peer, work), target)
    for side in SCIPY_SIDES:
        part = images["u16"][:240, : int(SCIPY_SAMPLES / side**2 / 240)].copy()
        scipy = partial(ndimage.median_filter, part, side, mode="nearest")
        timer = partial(time_peer, scipy, WIDTH * HEIGHT / part.size)
        report(build, "u16", side, "SciPy", timer, 100)


if __name__ == "__main__":
    main()
