"""Each of CI's own checks passes what is right, and fails what is wrong."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"


class InScratch(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)

    def write(self, name, text=""):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def run_here(self, *command):
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True)

    def expect(self, complaint, script, *arguments):
        outcome = self.run_here(sys.executable, SCRIPTS / script, *arguments)
        self.assertEqual(outcome.returncode, 1 if complaint else 0, outcome.stderr)
        self.assertIn(complaint, outcome.stderr)


class Imports(InScratch):
    def test_includes(self):
        for folder in ("base", "filter", "stereo", "map", "map/query", "map/edit"):
            self.write(f"src/{folder}/a.h")
        self.write("include/voxrig/map.h")
        self.write("src/map/query/b.c", '#include "a.h"\n#include "base/a.h"\n#include "map/a.h"')
        self.write("src/map/edit/b.c", '#include "map/query/a.h"')
        self.write("cli/b.c", "#include <voxrig/map.h>")
        self.expect("", "check_imports.py", ".")
        for file, header, complaint in [
            ("src/base/c.c", '"map/a.h"', "src/base/c.c includes src/map/a.h"),
            ("src/base/c.cu", "<map/a.h>", "not above src/base"),
            ("src/filter/c.h", '"../stereo/a.h"', "not above src/filter"),
            ("cli/c.c", '"base/a.h"', "public headers alone"),
            ("src/map/c.c", '"map/query/a.h"', "import each other"),
            ("src/map/c.c", '"edit/a.h"', "import each other"),
            ("src/misc/c.c", "<stdio.h>", "src/misc has no place"),
        ]:
            with self.subTest(file=file, header=header):
                self.write(file, f"#include {header}\n")
                self.expect(complaint, "check_imports.py", ".")
                (self.root / file).unlink()

    def test_a_call_upwards_needs_no_include(self):
        self.write("src/base/a.c", "void vxr_high(void); void vxr_low(void) { vxr_high(); }")
        self.write("src/map/a.c", "void vxr_high(void) {}")
        entries = []
        for source in self.root.rglob("*.c"):
            command = f"cc -c {source} -o {source.parent.name}.o"
            self.run_here(*command.split())
            entries.append({"directory": str(self.root), "file": str(source), "command": command})
        self.write("compile_commands.json", json.dumps(entries))
        self.expect("", "check_imports.py", ".")
        self.expect("src/base/a.c uses vxr_high of src/map/a.c", "check_imports.py", ".", ".")


class GpuCode(InScratch):
    def test_a_file_without_any(self):
        self.write("empty")
        self.expect("no GPU code", "check_gpu_code.py", "empty", "90")

    @unittest.skipUnless(shutil.which("nvcc"), "needs nvcc")
    def test_what_nvcc_makes(self):
        self.write("a.cu", "__global__ void a() {}")
        forms = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"]
        self.assertEqual(self.run_here("nvcc", "-fatbin", "a.cu", *forms).returncode, 0)
        self.expect("", "check_gpu_code.py", "a.fatbin", "80", "86", "89", "90", "120")
        self.expect("on sm_75, sm_87", "check_gpu_code.py", "a.fatbin", "75", "86", "87")


class Skips(InScratch):
    def report_on(self, shell_line):
        """What CTest really reports of one test."""
        self.write(
            "CTestTestfile.cmake",
            f"add_test(tried sh -c [=[{shell_line}]=])\n"
            "set_tests_properties(tried PROPERTIES SKIP_RETURN_CODE 77)\n",
        )
        self.assertEqual(self.run_here("ctest", "--output-junit", "report.xml").returncode, 0)

    def test_each_kind_of_skip(self):
        self.write("list", "# A comment\nwet  ^tried  it rains\n")
        self.report_on("echo fine")
        self.expect("", "check_skips.py", "list", "report.xml")
        for shell_line, complaint in [
            ("echo no boat; exit 77", "tried: no boat"),
            ("echo '[  SKIPPED ] a_case'", "tried/a_case"),
            ("echo 'SKIPPED test_a.py::test_b - Skipped: why'", "tried/test_a.py::test_b"),
            ("echo 'OK (skipped=2)'", "tried/skipped=2"),
            ("seq 9999", "cut short"),
        ]:
            with self.subTest(shell_line):
                self.report_on(shell_line)
                self.expect(complaint, "check_skips.py", "list", "report.xml", "dry")
                self.expect("", "check_skips.py", "list", "report.xml", "wet")

    def test_an_excuse_needs_a_reason(self):
        self.write("list", "always  ^tried\n")
        self.report_on("exit 77")
        self.expect("a reason", "check_skips.py", "list", "report.xml")
