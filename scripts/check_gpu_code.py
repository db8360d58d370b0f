"""Fail unless each of these GPUs can run every kernel in a program or library.

check_gpu_code.py FILE CAPABILITY...        87 stands for sm_87
"""

import struct
import sys
from collections.abc import Iterator
from pathlib import Path

FATBIN_START = struct.pack("<IHH", 0xBA55ED50, 1, 16)
PTX, MACHINE_CODE = 1, 2

# Machine code runs on later chips of its own major version, but not to or from a Jetson's.
JETSONS = {53, 62, 72, 87, 101, 110}


def modules(data: bytes) -> Iterator[list[tuple[int, int]]]:
    """For each .cu file, the kind and the capability of each form that it was built in."""
    at = 0
    while (at := data.find(FATBIN_START, at)) >= 0:
        (size,) = struct.unpack_from("<Q", data, at + 8)
        at += 16
        end, forms = at + size, []
        while at < end:
            kind, header_size, payload_size, capability = struct.unpack_from("<H2xIQ12xI", data, at)
            forms.append((kind, capability))
            at += header_size + payload_size
        yield forms


def runs_on(gpu: int, kind: int, capability: int) -> bool:
    if kind == PTX:
        return capability <= gpu
    is_later_relative = capability // 10 == gpu // 10 and capability < gpu
    return capability == gpu or (is_later_relative and not JETSONS & {gpu, capability})


def main(file: Path, gpus: list[int]) -> str | None:
    found = list(modules(file.read_bytes()))
    if not found:
        return f"{file} has no GPU code"
    lacking = [
        f"sm_{gpu}"
        for gpu in gpus
        if not all(any(runs_on(gpu, *form) for form in forms) for forms in found)
    ]
    return f"{file} has kernels that cannot run on {', '.join(lacking)}" if lacking else None


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), [int(word) for word in sys.argv[2:]]))
