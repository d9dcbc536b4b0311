"""The manual's examples run, page by page and in order, and its links lead somewhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools/api_reference.py"))
    assert (ROOT / "docs/api.md").read_text("utf-8") == tool["page"](), "run: python tools/api_reference.py"
