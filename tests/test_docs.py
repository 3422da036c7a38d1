"""The manual's Python runs, a page at a time."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
    assert "gpupc" in names


def test_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "simulated.py"))
    assert float(re.search(r"adjacency_precision=([\d.]+)", capsys.readouterr().out)[1]) > 0.99
