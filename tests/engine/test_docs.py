"""The manual's commands and code run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tallyscope.gui.app.launch import main

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
COMMANDS = sorted(
    {
        line
        for text in PAGES.values()
        for line in re.findall(
            r"^    tallyscope ((?:count|sample|check|study|figure|list) .*)", text, re.MULTILINE
        )
    }
)
CODE = [code for text in PAGES.values() for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL)]

CNF, DNF = "p cnf 4 3\n-1 2 0\n-1 3 0\n-1 4 0\n", "p dnf 6 4\n1 -2 3 0\n-1 2 4 0\n3 4 -5 0\n1 5 -6 0\n"
GRID = "a b\nb c\nd e\ne f\na d\nb e\nc f\n"
SAMPLER = """
from tallyscope.engine import sample as exact
def sample_batch(problem, rng, n):
    return exact(problem, n, seed=int(rng.integers(2**62)))
"""
BY_ENDING = {
    ".cnf": CNF,
    ".dnf": DNF,
    ".edges": GRID,
    ".dot": "digraph { a -> a; a -> b; b -> b; b -> a }",
    ".prefs": "a: x y\nb: y x\nx: b a\ny: a b\n",
    ".csv": "".join(",".join("21"[row != column] for column in range(6)) + "\n" for row in range(6)),
    ".uai": "MARKOV\n2\n2 2\n1\n2 0 1\n4 1 2 3 4\n",
    ".bif": "variable Wet { type discrete [2] { yes, no }; } probability (Wet) { table 0.4, 0.6; }",
    ".tally": (ROOT / "resources/examples/01-four-clauses.tally").read_text(encoding="utf-8"),
    ".py": SAMPLER,
}
BY_NAME = {
    "roads.csv": "source,target,weight\na,b,2\nb,c,3\na,c,0.5\n",
    "points.csv": "x,y\n0,0\n2,1\n1,3\n",
    "samples.out": "-1 2 3 4 0\n1 2 3 4 0\n" * 100,
    "FILE": DNF,
}


def write_inputs(folder, text):
    for name in re.findall(r"[\w/*-]+\.\w+|FILE", text):
        if content := BY_NAME.get(name) or BY_ENDING.get(Path(name).suffix):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name.replace("*", "one")).write_text(content, encoding="utf-8")


@pytest.mark.parametrize("line", COMMANDS)
def test_command(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path, line)
    if "--python" in line:  # there it has no Tallyscope to import
        (tmp_path / "mine.py").write_text("def sample(problem, rng):\n    return [1, 1, 1, 1]\n")
    if "./sampler" in line:
        if not shutil.which("sh"):
            pytest.skip("the stand-in sampler is a shell script")
        (tmp_path / "sampler").write_text('#!/bin/sh\nyes "1 2 3 4 0" | head -n "$2"\n')
        (tmp_path / "sampler").chmod(0o755)
    words = shlex.split(line.replace("*", "one"), comments=True)
    words = [sys.executable if word.endswith("/python") else word for word in words]
    # Pictures need a process of their own, as they make their own QApplication.
    code = (
        subprocess.call([sys.executable, "-m", "tallyscope.gui.app.launch", *words])
        if words[0] == "figure"
        else main(words)
    )
    assert code in ((0, 1) if words[0] == "check" else (0,))


@pytest.mark.parametrize("code", CODE, ids=range(len(CODE)))
def test_code(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path, code)
    names = {}
    exec(SAMPLER, names)
    names["my_function"] = names["sample_batch"]
    exec(code, names)
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
