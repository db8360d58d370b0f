import re
from pathlib import Path

from support import command


def test_all_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    command("simulate", "-o", "room", "--frames", 4, "--size", "106x60")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, names)
    assert names["world"].stats().occupied > 0
