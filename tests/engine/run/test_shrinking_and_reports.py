import html
import json
import os
import re
from xml.etree import ElementTree

import pytest

from support.oracles import MAKERS, rich_cases
from support.suspects import FOUR_CLAUSES, four_clauses, path
from tallyscope.engine import InputError, check, load
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.problem import build
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.debugging.choices import code_choice, samples_choice
from tallyscope.engine.run.debugging.shrinking import shrink
from tallyscope.engine.run.debugging.template import sampler_template
from tallyscope.engine.run.experiment import Choice, Experiment


def test_a_formula_shrinks_to_two_clauses_that_overlap():
    experiment = Experiment(
        four_clauses().instance, "dnf", samplers=(Choice("broken-karp-luby-no-rejection"),)
    )
    shrunk = shrink(experiment, Budget())
    assert shrunk.experiment.instance.clauses.size == 2
    assert shrunk.experiment.instance.size <= 3
    assert shrunk.result.verdict == "biased"


def test_a_grid_shrinks_to_the_smallest_graph_that_shows_the_fault():
    grid = Graph.of([(v, v + 1) for v in range(9) if v % 3 < 2] + [(v, v + 3) for v in range(6)])
    experiment = Experiment(grid, "spanning-trees", samplers=(Choice("broken-depth-first-tree"),))
    assert shrink(experiment, Budget()).experiment.problem().describe() == "4 vertices · 4 edges"


def test_a_users_file_is_shrunk_although_it_fails_on_some_instances(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "def sample_batch(problem, rng, n):\n"
        "    states = rng.integers(0, 2, (n, len(problem.variables)))\n"
        "    states[:, problem.variables.index('v4')] = 0\n"
        "    return states\n"
    )
    experiment = Experiment(path(9).instance, "ising", {"beta": 0}, samplers=(code_choice(file),))
    assert shrink(experiment, Budget()).experiment.instance.vertices == ("v4",)


def test_shrinking_needs_a_fault_and_a_sampler_that_can_be_rerun():
    for choice, message in ((Choice("exact"), "no fault"), (samples_choice("out"), "cannot be drawn again")):
        with pytest.raises(InputError, match=message):
            shrink(Experiment(four_clauses().instance, "dnf", samplers=(choice,)), Budget(), 1000)


@pytest.mark.parametrize("model", MAKERS)
def test_the_template_is_sound(model):
    problem = rich_cases(model, 1, lambda _: True)[0].problem
    scope = {}
    exec(sampler_template(problem, exact_summary(problem, Budget())), scope)
    assert check(problem, scope["sample_batch"], 1000, seed=1).verdict == "no-bias-found"


@pytest.mark.parametrize("model", ["sat", "dnf", "colorings", "permanent", "stable-matchings", "dpp"])
def test_every_cut_is_an_instance_and_some_have_fewer_variables(model):
    problem = rich_cases(model, 1, lambda problem: len(problem.variables) > 2)[0].problem
    sizes = [len(build(each, model, {}).variables) for each in problem.instance.smaller()]
    assert min(sizes) < len(problem.variables) >= max(sizes)


def test_a_report_stands_alone_and_its_experiment_reproduces_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = "&amp.dnf" if os.name == "nt" else "<b>.dnf"  # markup that a file can be named
    (tmp_path / name).write_text(FOUR_CLAUSES)
    (tmp_path / "report.tally").write_text("mine")
    words = ["--sampler", "broken-fair-coin", "-n", "5000", "--json"]
    assert (
        run_command(COMMANDS, ["check", name, *words, "--report", "report.html", "--shrink", "small.tally"])
        == 1
    )
    first, page = json.loads(capsys.readouterr().out), (tmp_path / "report.html").read_text(encoding="utf-8")
    assert first["findings"][0]["text"].partition(":")[0] in page
    assert html.escape(name) in page and name not in page
    assert not re.search(r'(src|href)="(?!data:)|<script', page)
    assert len([ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page)]) == 5
    assert (tmp_path / "report.tally").read_text() == "mine"
    assert "tallyscope check report-2.tally -n 5000" in page
    run_command(COMMANDS, ["check", "report-2.tally", "-n", "5000", "--json"])
    assert json.loads(capsys.readouterr().out) == first
    assert len(load("small.tally").variables) < 6
