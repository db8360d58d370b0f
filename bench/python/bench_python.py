"""What a call from Python costs, on an image so small that the work is nothing."""

import importlib
import sys
import timeit
from functools import partial

sys.path.insert(0, f"{sys.argv[1]}/python")
try:
    import voxrig
except ImportError:
    print("Python: skipped; build with -DVOXRIG_PYTHON=ON, or install the package")
    sys.exit(0)

CALLS = 500


def main() -> None:
    print("A call of voxrig.median from Python")
    on_gpu: dict[str, dict[str, str]] = {"torch": {"device": "cuda"}, "cupy": {}}
    for name, place in {"numpy": {}, **(on_gpu if len(voxrig.devices()) > 1 else {})}.items():
        try:
            library = importlib.import_module(name)
        except ImportError:
            continue
        image = library.zeros((8, 8), dtype=library.uint8, **place)
        seconds = min(timeit.repeat(partial(voxrig.median, image), number=CALLS, repeat=3)) / CALLS
        print(f"  {name:8}{seconds * 1e6:6.0f} us")


main()
