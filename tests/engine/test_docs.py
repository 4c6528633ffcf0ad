"""The manual's commands and code do what it says, and its links lead somewhere.

A command must exit with 0, unless its comment says `exits N`. After `$ tallyscope …`, the lines that follow
must be among those printed; one that ends in … need only begin so.
Code that opens with `# NAME.py` is that file.
"""

import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tallyscope.engine.exact.xor_solver import HAS_XOR_SOLVER
from tallyscope.gui.app.launch import main

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
MANUAL = "\n".join(PAGES.values())
VERB = "(?:count|sample|check|study|figure|list)"
COMMANDS = sorted(
    {
        *re.findall(rf"^ *tallyscope ({VERB} .*)()", MANUAL, re.MULTILINE),
        *re.findall(rf"^\$ tallyscope ({VERB} .*)\n((?:[^$`\n].*\n)*)", MANUAL, re.MULTILINE),
        *re.findall(r"`tallyscope (list [^`]+)`()", MANUAL),
    }
)
CODE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)

CNF, DNF = "p cnf 4 3\n-1 2 0\n-1 3 0\n-1 4 0\n", "p dnf 6 4\n1 -2 3 0\n-1 2 4 0\n3 4 -5 0\n1 5 -6 0\n"
GRID = "a b\nb c\nd e\ne f\na d\nb e\nc f\n"
SAMPLER = """
from tallyscope.engine import sample as exact
def sample_batch(problem, rng, n):
    return exact(problem, n, seed=int(rng.integers(2**62)))
"""
# These two sample CNF exactly, and need no Tallyscope.
FOREIGN_SAMPLER = """
def sample_batch(problem, rng, n):
    states = rng.integers(2, size=(4 * n + 64, 4))
    return states[problem.log_weight(states) == 0][:n]
"""
SOLUTIONS = ["1 2 3 4 0\n", *(f"-1 {a} {b} {c} 0\n" for a in (2, -2) for b in (3, -3) for c in (4, -4))]
PROGRAM = f"""#!{sys.executable}
import random, sys
print("".join(random.Random(sys.argv[3]).choices({SOLUTIONS}, k=int(sys.argv[2]))))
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
    "roads.csv": "source,target,weight\nA,B,2\nB,C,3\nA,C,0.5\n",
    "points.csv": "x,y\n0,0\n2,1\n1,3\n",
    "samples.out": "".join(random.Random(1).choices(SOLUTIONS, k=2000)),
    "FILE": DNF,
    **{named[1]: code for code in CODE if (named := re.match(r"# (\w+\.py)\n", code))},
}


def write_inputs(folder, text):
    for name in re.findall(r"[\w/*-]+\.\w+|FILE", text):
        if content := BY_NAME.get(name) or BY_ENDING.get(Path(name).suffix):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name.replace("*", "one")).write_text(content, encoding="utf-8")


@pytest.mark.parametrize(("line", "shown"), COMMANDS, ids=[line for line, _ in COMMANDS])
def test_command(line, shown, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path, line)
    if "hashing" in line and not HAS_XOR_SOLVER:
        pytest.skip("pycryptosat has no build for this Python")
    if "--python" in line:
        (tmp_path / "mine.py").write_text(FOREIGN_SAMPLER)
    if "./sampler" in line:
        if sys.platform == "win32":
            pytest.skip("the stand-in sampler begins with #!")
        (tmp_path / "sampler").write_text(PROGRAM)
        (tmp_path / "sampler").chmod(0o755)
    words = shlex.split(line.replace("*", "one"), comments=True)
    words = [sys.executable if word.endswith("/python") else word for word in words]
    if words[0] != "list" and "--seed" not in words:  # a fresh seed could raise a false alarm
        words += ["--seed", "1"]
    # Pictures need a process of their own, as they make their own QApplication.
    code = (
        subprocess.call([sys.executable, "-m", "tallyscope.gui.app.launch", *words])
        if words[0] == "figure"
        else main(words)
    )
    printed = "".join(capfd.readouterr()).splitlines()
    stated = re.search(r"# exits (\d+)", line)
    assert code == (int(stated[1]) if stated else 0), printed
    for wanted in shown.splitlines():
        start = wanted.removesuffix("…")
        assert wanted in printed or (start != wanted and any(each.startswith(start) for each in printed))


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
