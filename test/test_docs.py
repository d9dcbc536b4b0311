"""The manual's examples run, page by page and in order, and its links lead somewhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Trainings get a small budget. Blocks that start otherwise (make, roslaunch, source ...) are the rostests' part.
SMALL_BUDGETS = """
set -e
ur10-rl() {
    [[ $1 == train ]] && set -- "$@" --steps 4096 --evaluations 1 --eval-episodes 4 --final-episodes 4 --max-steps 50
    command ur10-rl "$@"
}
"""


def examples(page):
    for language, code in re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python":
            yield [sys.executable, "-c", code]
        elif code.startswith(("ur10-rl", "printf", "cat")):
            yield ["bash", "-c", SMALL_BUDGETS + code]


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in examples(page):
        subprocess.run(command, cwd=tmp_path, env=os.environ | path, check=True, timeout=600)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """The file and the anchor of each one that stays in the project."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", prose(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_links_lead_somewhere():
    found = [(page, path, anchor) for page in [*PAGES, ROOT / "CHANGELOG.md"] for path, anchor in links(page)]
    assert [link for link in found if not link[1].exists()] == []
    assert [(page, path, anchor) for page, path, anchor in found if anchor and anchor not in anchors(path)] == []


def test_an_index_names_every_page():
    indexes = [page for page in PAGES if page.name == "README.md"]
    assert set(PAGES) - {path for index in indexes for path, _ in links(index)} == set()


def test_the_api_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools/api_reference.py"))
    assert (ROOT / "docs/api.md").read_text("utf-8") == tool["page"](), "run: python tools/api_reference.py"
