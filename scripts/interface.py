"""Check that nothing which packaging/interface.txt records has changed or gone.

    scripts/interface.py BUILD [--record]

The record has a line for each function, type, field, constant, macro and flag, and for each
public declaration of voxrig.hpp. Additions are no break, but must be recorded, so that they are
guarded from then on. Needs clang.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "packaging/interface.txt"
HEADERS = sorted((ROOT / "include").rglob("*.h"))
INCLUDES = "".join(f'#include "{header}"\n' for header in HEADERS)
CLANG = ["clang", "-std=c11", f"-I{ROOT}/include", "-x", "c", "-"]

Node = dict[str, Any]
Facts = dict[str, str]


def run(*command: object, given: str = "", check: bool = True) -> str:
    words = list(map(str, command))
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=check).stdout


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def fields(struct: Node) -> Iterator[Node]:
    yield from (field for field in children(struct, "FieldDecl") if "name" in field)
    for anonymous in children(struct, "RecordDecl"):
        yield from fields(anonymous)


def spelling(node: Node) -> str:
    return str(node["type"]["qualType"])


def declarations(exported: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each one's name, a description, and the C expression whose value fills its %lld."""
    unit = json.loads(run(*CLANG, "-fsyntax-only", "-Xclang", "-ast-dump=json", given=INCLUDES))
    for node in unit["inner"]:
        name = node.get("name", "")
        if node["kind"] == "EnumDecl":
            for constant in children(node, "EnumConstantDecl"):
                yield f"constant {constant['name']}", "%lld", constant["name"]
        elif not name.startswith("vxr_"):
            continue
        elif node["kind"] == "FunctionDecl":
            if node.get("inline") or name in exported:
                yield f"function {name}", spelling(node), "0"
        elif node["kind"] == "TypedefDecl":
            yield f"type {name}", spelling(node), "0"
        elif node.get("completeDefinition"):
            yield f"size {name}", "%lld", f"sizeof(struct {name})"
            for field in fields(node):
                offset = f"offsetof(struct {name}, {field['name']})"
                yield f"field {name}.{field['name']}", f"{spelling(field)} at %lld", offset

    macros = run(*CLANG, "-E", "-dM", given=INCLUDES)
    for name, body in re.findall(r"^#define ((?:VXR|vxr)_\w+)(.*)", macros, re.M):
        if re.fullmatch(r" [-(\d][-<\d() ]*| INT16_MIN", body):
            yield f"constant {name}", "%lld", name
        else:
            yield f"macro {name}", "defined", "0"


def library_facts(build: Path) -> Facts:
    symbols = run("nm", "-D", "--defined-only", build / "libvoxrig.so", build / "libvoxrig-io.so")
    lines = [
        f'printf("{name}: {text}\\n", (long long)({value}));'
        for name, text, value in declarations(set(re.findall(r" (vxr_\w+)", symbols)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        program = f"{INCLUDES}#include <stdio.h>\nint main(void) {{ {''.join(lines)} }}"
        run(*CLANG, "-w", "-o", f"{folder}/print", given=program)
        return parse(run(f"{folder}/print"))


def cpp_declarations(scope: str, nodes: list[Node]) -> Iterator[str]:
    """Classes are taken to write `public:` before their public members."""
    is_public = True
    for node in nodes:
        kind, name = node["kind"], f"{scope}{node.get('name')}"
        if kind == "AccessSpecDecl":
            is_public = node["access"] == "public"
        elif not is_public or node.get("isImplicit") or node.get("explicitlyDeleted"):
            continue
        elif kind == "NamespaceDecl" and node["name"] != "detail":
            yield from cpp_declarations(f"{name}::", node["inner"])
        elif kind.endswith("TemplateDecl"):
            pattern = next(each for each in node["inner"] if "Parm" not in each["kind"])
            yield from cpp_declarations(scope, [pattern])
        elif kind == "CXXRecordDecl":
            yield " ".join([name, *map(spelling, node.get("bases", []))])
            yield from cpp_declarations(f"{name}::", node["inner"])
        elif node.get("explicitlyDefaulted"):  # its noexcept shows only once something uses it
            yield f"{name} {spelling(node).removesuffix(' noexcept')}"
        elif "type" in node:
            yield f"{name} {spelling(node)}"


def cpp_facts() -> Facts:
    """The header is all inline, so only what a program's source can name is recorded."""
    clang = ["clang", "-std=c++17", f"-I{ROOT}/include", "-x", "c++", "-fsyntax-only"]
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=vxr"]
    text = run(*clang, *dump, ROOT / "include/voxrig/voxrig.hpp")
    nodes = map(json.loads, re.findall(r"^{$.*?^}$", text, re.M | re.S))
    spaces = [node for node in nodes if node["kind"] == "NamespaceDecl"]
    return {f"c++ {name}": "declared" for name in cpp_declarations("", spaces)}


def command_facts(build: Path) -> Facts:
    def offers(*words: str) -> list[str]:
        answer = run(build / "voxrig", "--complete", *words, check=False)
        return [line.split("\t")[0] for line in answer.splitlines()]

    return {
        f"flag {command} {flag}": "taken" for command in offers("") for flag in offers(command, "-")
    }


def parse(text: str) -> Facts:
    return {name: fact for name, _, fact in (line.partition(": ") for line in text.splitlines())}


def may_grow(struct: str, facts: Facts) -> bool:
    promise = rf"Only the library\W+makes\W+these[^/]*/\ntypedef struct {struct} "
    text = "".join(header.read_text() for header in HEADERS).replace("\n * ", " ")
    return f"field {struct}.struct_size" in facts or bool(re.search(promise, text))


def breaks(old: Facts, new: Facts) -> Iterator[str]:
    for name, fact in old.items():
        kind, _, subject = name.partition(" ")
        if name not in new:
            yield f"{name} is gone"
        elif new[name] != fact:
            can_rise = subject.startswith("VXR_MAX_") or kind == "size" and may_grow(subject, old)
            if not (can_rise and int(new[name]) > int(fact)):
                yield f"{name} was {fact}, and is {new[name]}"
    for name, fact in new.items():
        if name not in old and name.startswith("field "):
            size = old.get(f"size {name.split()[1].split('.')[0]}", "0")
            if int(fact.split()[-1]) < int(size):
                yield f"{name} lies within the struct's old {size} bytes"


def main(build: Path, record: bool) -> None:
    recorded = RECORD.read_text()
    old, new = parse(recorded), library_facts(build) | cpp_facts() | command_facts(build)
    if found := list(breaks(old, new)):
        sys.exit("\n  ".join(["This would break existing programs:", *found]))
    added = [name for name in new if new[name] != old.get(name)]
    if record:
        # The record only gains lines: a size that has risen follows the earlier ones, and counts.
        lines = recorded.splitlines() + [f"{name}: {new[name]}" for name in added]
        lines.sort(key=lambda line: line.partition(": ")[0])
        RECORD.write_text("".join(f"{line}\n" for line in lines))
    elif added:
        sys.exit("\n  ".join([f"Record these with scripts/interface.py {build} --record:", *added]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["--record"])
