"""What the manual points to must exist: pages, headings, files and C names."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
C_NAME = r"\b(?:vxr|VXR)_\w+"


@pytest.fixture(params=PAGES, ids=lambda page: page.stem)
def page(request):
    return request.param


def prose(page):
    return re.sub(r"```.*?```|^    [^\n]*", "", page.read_text(), flags=re.S | re.M)


def targets(page):
    return re.findall(r"\]\(([^):]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, target):
    name, _, anchor = target.partition("#")
    path = page.parent / name if name else page
    return path.exists() and (not anchor or anchor in anchors(path))


def test_its_links_resolve(page):
    assert [target for target in targets(page) if not resolves(page, target)] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {ROOT / target.partition("#")[0] for target in targets(PAGES[0])}


@pytest.fixture(scope="module")
def declared():
    folders = ROOT / "include", ROOT / "src", ROOT / "tests/fuzz"
    headers = [header for folder in folders for header in folder.rglob("*.h*")]
    return {name for header in headers for name in re.findall(C_NAME, header.read_text())}


def test_its_c_names_exist(page, declared):
    whole_names = {name for name in re.findall(C_NAME, page.read_text()) if name[-1] != "_"}
    assert whole_names - declared == set()
