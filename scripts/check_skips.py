"""Fail if a test was skipped that the list of allowed skips does not excuse.

    check_skips.py LIST REPORT [CONDITION...]

REPORT is JUnit XML from CTest or pytest. The skipped cases of cmocka, pytest and unittest inside a
CTest test are found in its output. The conditions say which lines of the list apply to this run.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

SKIPPED_CASE = re.compile(
    r"^\[  SKIPPED \] (\w+)$"  # cmocka
    r"|^(?:SKIPPED|XFAIL) (.+)$"  # pytest -rsx --no-fold-skipped
    r"|^OK \((.*skipped=\d+.*)\)$",  # unittest
    re.MULTILINE,
)
CUT_SHORT = "of the test output was removed"


def skips(report: Path) -> Iterator[str]:
    """PROGRAM/CASE for each case, and NAME: LAST WORDS for each test that was skipped whole."""
    tests = list(ElementTree.parse(report).iter("testcase"))
    if not tests:
        yield "every test: the report is empty"
    for test in tests:
        name, output = test.attrib["name"], test.findtext("system-out", "").strip()
        skipped = test.find("skipped")
        if skipped is not None or test.get("status") in ("notrun", "disabled"):
            message = "" if skipped is None else skipped.get("message", "")
            yield f"{name}: {output.splitlines()[-1] if output else message}"
        elif CUT_SHORT in output:
            yield f"{name}: perhaps; its output was cut short"
        else:
            cases = ("".join(groups) for groups in SKIPPED_CASE.findall(output))
            yield from (f"{name}/{case}" for case in dict.fromkeys(cases))


def excuses(listing: Path, conditions: list[str]) -> Iterator[tuple[str, str]]:
    """The pattern and the reason of each line that applies."""
    for line in listing.read_text().splitlines():
        if line and not line.startswith("#"):
            fields = re.split(r" {2,}", line)
            if len(fields) != 3:
                sys.exit(f"{listing}: this line needs a condition, a pattern and a reason: {line}")
            if fields[0] in ("always", *conditions):
                yield fields[1], fields[2]


def main(listing: Path, report: Path, conditions: list[str]) -> int:
    allowed = list(excuses(listing, conditions))
    counts: dict[str, int] = {}
    unexcused = []
    for skip in skips(report):
        reason = next((reason for pattern, reason in allowed if re.search(pattern, skip)), None)
        if reason:
            counts[reason] = counts.get(reason, 0) + 1
        else:
            unexcused.append(skip)
    for reason, count in counts.items():
        print(f"{count} skipped: {reason}")
    for skip in unexcused:
        print(f"FAILED: skipped, with no excuse in {listing}: {skip}", file=sys.stderr)
    return bool(unexcused)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
