"""Hold the order of the folders: each imports only from those above it, and none in a circle.

    check_imports.py ROOT [BUILD]

An import is an #include of a private header. Given a finished build, it is also any use of another
folder's function or variable, which a public header or a stray declaration would otherwise hide.
"""

import graphlib
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

# Folders that share a row do not import each other.
ORDER = [
    ["src/base"],
    ["src/core"],
    ["src/sensor"],
    ["src/filter", "src/stereo", "src/random"],
    ["src/grid"],
    ["src/layers"],
    ["src/map"],
    ["src/track", "src/robot"],
    ["src/rig"],
    ["src/sim"],
    ["src/io/formats"],
    ["src/io/ros", "src/io/share"],
    ["src/io/source"],
    ["src/io/player"],
    ["src/io/live"],
    ["cli", "python", "ros2"],
]
ROWS = {part: row for row, parts in enumerate(ORDER) for part in parts}
ON_PUBLIC_HEADERS_ALONE = ORDER[-1]
SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh", ".cpp", ".hpp"}


class Import(NamedTuple):
    user: PurePath
    used: PurePath
    symbol: str = ""  # empty for an #include

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.user} uses {self.symbol} of {self.used}"
        return f"{self.user} includes {self.used}"


def part_of(file: PurePath) -> str | None:
    return next((part for part in ROWS if file.is_relative_to(part)), None)


def sources(root: Path) -> list[Path]:
    files = (file for top in ["src", *ON_PUBLIC_HEADERS_ALONE] for file in (root / top).rglob("*"))
    return sorted(file.relative_to(root) for file in files if file.suffix in SOURCE_SUFFIXES)


def includes(root: Path, files: list[Path]) -> Iterator[Import]:
    for file in files:
        text = (root / file).read_text()
        for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE):
            for folder in (file.parent, "src"):
                header = (root / folder / name).resolve()
                if header.is_file() and not header.is_relative_to(root / "include"):
                    yield Import(file, header.relative_to(root))
                    break


def symbol_uses(root: Path, build: Path) -> Iterator[Import]:
    source_of = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if any(source.is_relative_to(root / part) for part in ROWS if part.startswith("src/")):
            source_of[str(Path(entry["directory"], words[words.index("-o") + 1]))] = source
    listing = subprocess.run(
        ["nm", "--portability", "--print-file-name", "--extern-only", *source_of],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    defined, needed = {}, set()
    for object_file, symbol, kind in re.findall(r"^(.*): (vxr_\w+) (\w)", listing, re.MULTILINE):
        file = source_of[object_file].relative_to(root)
        if kind == "U":
            needed.add((file, symbol))
        else:
            defined[symbol] = file
    for file, symbol in sorted(needed):
        if symbol in defined:
            yield Import(file, defined[symbol], symbol)


def breach(each: Import) -> str | None:
    user, used = part_of(each.user), part_of(each.used)
    if user is None or user == used:
        return None
    if user in ON_PUBLIC_HEADERS_ALONE:
        return f"{each}, but {user} may use public headers alone"
    if used is None or ROWS[used] >= ROWS[user]:
        return f"{each}, which is not above {user}"
    return None


def circles(imports: list[Import]) -> Iterator[str]:
    """Each circle of folders, with one import for each step."""
    steps: dict[PurePath, dict[PurePath, Import]] = {}
    for each in imports:
        if each.user.parent != each.used.parent:
            steps.setdefault(each.user.parent, {}).setdefault(each.used.parent, each)
    while True:
        try:
            graphlib.TopologicalSorter(steps).prepare()
            return
        except graphlib.CycleError as error:
            folders = error.args[1][::-1]
            found = [steps[a][b] for a, b in zip(folders, folders[1:], strict=False)]
            del steps[folders[0]][folders[1]]
            yield "folders import each other:" + "".join(f"\n    {each}" for each in found)


def faults(root: Path, build: Path | None) -> Iterator[str]:
    files = sources(root)
    for folder in sorted({file.parent for file in files if part_of(file) is None}):
        yield f"{folder} has no place in the order; give it one in {Path(__file__).name}"
    imports = [*includes(root, files), *(symbol_uses(root, build) if build else [])]
    yield from filter(None, map(breach, imports))
    yield from circles([each for each in imports if not breach(each)])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    given_build = Path(sys.argv[2]) if sys.argv[2:] else None
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve(), given_build)) or 0)
