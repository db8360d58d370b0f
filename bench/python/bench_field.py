"""The signed field beside SciPy's exact transform, in the CPU time of one thread."""

import sys
import time
from collections.abc import Callable
from functools import partial

sys.path.insert(0, f"{sys.argv[1]}/python")
try:
    import numpy as np
    from scipy.ndimage import distance_transform_edt

    import voxrig
except ImportError as missing:
    print(f"The field beside SciPy: skipped, as {missing.name} is missing")
    sys.exit(0)

VOXEL, REACH = 0.05, 40
LOW, HIGH = (-2.99, -1.59, -0.49), (2.99, 1.59, 3.49)


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    """Of all threads together."""
    spent = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)


def main() -> None:
    simulator, room = voxrig.Simulator(device="cpu"), voxrig.Map(VOXEL, device="cpu")
    for moment in np.arange(0, 8, 0.5):
        room.add_depth(simulator.depth(moment), simulator.camera, simulator.pose(moment))
    field = room.field(LOW, HIGH)
    ours = cpu_seconds(partial(room.field, LOW, HIGH), 20)
    print(f"Signed distances to 2 m over 6 x 3.2 x 4 m at 5 cm: {ours * 1e3:.1f} ms")

    for what, margin in ("the box alone", 0), ("the box and 2 m around it", REACH):
        indices = np.indices(np.add(field.distances.shape, 2 * margin))[::-1].transpose(1, 2, 3, 0)
        free = room.query_points((indices + field.first - margin + 0.5) * VOXEL) < 0
        theirs = cpu_seconds(partial(distance_transform_edt, free), 3)
        print(f"  SciPy, one sign of {what}: {theirs * 1e3:.1f} ms, {theirs / ours:.1f} times ours")


main()
