"""Seeded damage to valid input, and what each parser's result is then put through."""

import io
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.estimator import DELTA, EPSILON, methods_for
from tallyscope.engine.core.problem import build, models_for
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import samplers_for
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.formats.networks.evidence import read_evidence
from tallyscope.engine.formats.reading import FORMATS, parse
from tallyscope.engine.formats.writing import instance_exports
from tallyscope.engine.run.events import Event
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.run.saving import experiment_text, parse_experiment, read_experiment
from tallyscope.engine.samplers.external.text import SampleText
from tallyscope.engine.verdict.examination import Examination

_WORK, _SECONDS = 0.02, 1.0
_WORDS = [
    "0",
    "1",
    "-1",
    "2",
    "3",
    "7",
    "-0",
    "0.5",
    "1/3",
    "1/0",
    "1e308",
    "1e999",
    "1e-320",
    "nan",
    "inf",
    "255",
    "256",
    "2147483647",
    "-2147483648",
]
_WORDS += [
    "4294967297",
    "9" * 19,
    "9" * 5000,
    "²",
    "٣",
    "<b>",
    "=1+1",
    "変数",
    "\u2028",
    "\ufeff",
    "\x0c",
    "",
]
_WORDS += [*"\n\r\t \"'\\,;:()[]{}<>&|!#%*=-_^$", "x", "c", "p", "w", "->", "--", "(" * 2000, "[" * 2000]
_VALUES = [
    0,
    1,
    -1,
    2,
    0.5,
    1e308,
    -1e308,
    1e-320,
    2**31,
    10**400,
    "",
    "x1",
    "\ud800",
    None,
    True,
    [],
    {},
    [[]],
]
_NETWORK = "MARKOV\n3\n2 2 3\n2\n2 0 1\n2 1 2\n4\n1 2 3 4\n6\n1 0 2 .5 1 1\n"
_TEXTS = {
    ".cnf": [
        "c t pwmc\np cnf 4 3\nc p show 1 2 3 0\nc p weight 1 0.3 0\nc p weight -1 0.7 0\n"
        "1 -2 0\n2 3 4 0\n-4 1 0\n",
        "c 1 a\nc 2 b\nc ind 1 2 0\np cnf 3 2\nw 1 0.25\n1 2 0\nx1 -2 3 0\n%\n0\n",
    ],
    ".dnf": ["p dnf 4 2\nw 1 1/3\nw 2 0.5\n1 2 0\n-3 4 0\n"],
    ".formula": [
        "(a & !b) | (c & d)",
        "(x1 -> x2) <-> not (x3 xor x1)",
        r"(x_1 \lor \neg x_{2}) \land \bar{x}_3",
    ],
    ".uai": [_NETWORK, "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 .4 .6\n4 .1 .9 .5 .5\n"],
    ".col": ["c x\np edge 4 4\ne 1 2\ne 2 3\ne 3 4\ne 4 1\n", "p sp 3 3\na 1 2 4\na 2 3 1\na 3 1 2\n"],
    ".gr": ["p tw 4 3\n1 2\n2 3\n3 4\n"],
    ".net": ['*Vertices 3\n1 "a" 0.1 0.2\n2 "b" 0.5 0.5\n3 "c" 1 0\n*Arcs\n1 2 2\n*Edgeslist\n2 3 1\n'],
    ".mtx": [
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 1.5\n3 2 1\n3 3 2\n",
        "%%MatrixMarket matrix array integer general\n2 2\n1\n2\n3\n4\n",
    ],
    ".dot": [
        'strict digraph G { node [a=b]; a [pos="1,2"]; a:n -> {b c} -> a [weight=2]; '
        "/* x */ subgraph s { <d> } }"
    ],
    ".g6": ["IheA@GUAo\n", ">>sparse6<<:Fa@x^\n"],
    ".edges": ["# x\na b 2\nb c 1\nc d 1\nd a 3\n", "1 2 {'weight': 3}\n2 3 {}\n", "a -> b\nb -> a\nc\n"],
    ".csv": [
        "Source,Target,Weight\na,b,1\nb,c,2\n",
        ",a,b\na,2,1\nb,1,2\n",
        "x;y\n0,5;1\n2;3\n1;1\n",
        "1 0 1\n0 1 1\n1 1 0\n",
    ],
}
_EVENTS = ["x1 & !x2", "x1 = x2 | (x3 != 0)", "a = 2 -> b = c", "a-b | !c-a", r'"x1" \lor \neg x_2']
_SAMPLES = [
    "1 -2 3 0\n-1 2 3 0\n",
    "2: 101\n1: 011\n",
    "1 -2 3 0:3\n1 2 3 0:1\n",
    "#START_HEADER\n#START_SAMPLES\n3,1*1\n1,011\n#END_SAMPLES\n",
    "1, 3 1\n2, -2 1 3\n",
    "x1,x2,x3\n1,0,1\n0,1,1\n",
    "101\n011\n",
    "a b c\n0 1 2\n2 1 0\n",
    "True;False;True\n1.0;0.0;1e0\n",
    "0.5,1e-3\n-2,3.25\n",
]


def damaged(text, dice):
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        parts = re.findall(dice.choice([r"[\d.]+|\w+|\W", r"[\d.]+|\w+|\W", r".*\n?", r"(?s)."]), text) or [
            ""
        ]
        numbers = [place for place, part in enumerate(parts) if part[:1].isdigit()]
        place = dice.choice(numbers if numbers and dice.random() < 0.5 else range(len(parts)))
        word, here = dice.choice(dice.choice([_WORDS, parts])), parts[place : place + 1]
        if dice.random() < 0.01 and len(text) < 5000:  # to find time that grows too fast with length
            word *= 40_000 // max(1, len(word))
        parts[place : place + dice.choice([1] * 12 + [3, len(parts)])] = dice.choice(
            [[word], [word], [word], [word, *here], here * 2, []]
        )
        text = "".join(parts)
    return text


def damaged_json(text, dice):
    """Still JSON, with a value changed or dropped."""
    if dice.random() < 0.15:
        return damaged(text, dice)
    holder = document = json.loads(text)
    while True:
        key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        key = "instance" if holder is document and dice.random() < 0.4 else key
        if not (holder[key] and isinstance(holder[key], dict | list) and dice.random() < 0.85):
            break
        holder = holder[key]
    holder[key] = dice.choice(_VALUES)
    if dice.random() < 0.15:
        del holder[key]
    return json.dumps(document)


def at_extremes(text, dice):
    """An experiment with any sampler and method that fit, and parameters at the ends of their ranges."""

    def extremes(owner):
        return {
            each.name: dice.choice(
                each.choices or ((True, False) if each.type is bool else (each.low, each.high))
            )
            for each in owner.parameters
            if (each.choices or each.type is not str) and dice.random() < 0.5
        }

    def choice(owners):
        owner = dice.choice([None, *owners])
        return Choice(owner.name, extremes(owner)) if owner else Choice()

    experiment = parse_experiment(text)
    problem = experiment.problem()
    changes = {"samplers": (choice(samplers_for(problem)),), "method": choice(methods_for(problem))}
    changes |= {each.name: dice.choice([each.low, each.default, each.high]) for each in (EPSILON, DELTA)}
    return experiment_text(
        replace(experiment, settings={**experiment.settings, **extremes(problem)}, **changes)
    )


def try_instance(suffix, text, dice):
    chosen = next(each for each in FORMATS if suffix in each.suffixes)
    instance = parse(text, suffix, dice.choice([None, *chosen.read_as])).instance
    model = dice.choice(models_for(instance)).name
    problem = build(instance, model, {})
    if len(problem.variables) < 10_000:
        parse_experiment(experiment_text(Experiment(instance, model)).encode().decode())
        dice.choice(instance_exports(instance)).text().encode()
        str(find_reference(problem, Budget(_SECONDS, _WORK)).count)


def try_experiment(text, dice):
    experiment, truth = parse_experiment(text), None
    experiment_text(experiment).encode()
    problem = experiment.problem()
    with suppress(OutOfReach):
        truth = exact_summary(problem, Budget(_SECONDS, _WORK))
    with Budget(_SECONDS) as budget:
        run = Run(experiment, problem, truth, budget, dice.randrange(len(experiment.samplers)))
        try:
            for _ in range(3):
                run.advance(1)
            run.explain()
            run.snapshot()
        finally:
            run.close()


def try_event(text, dice):
    reference = dice.choice(_truths()).reference
    Event(reference.problem, text).chance(reference, Budget(_SECONDS))


def try_samples(text, dice):
    truth = dice.choice(_truths())
    problem = truth.reference.problem
    examination = Examination(problem, truth)
    for piece in SampleText("x", problem, np.random.default_rng(0)).pieces(io.BytesIO(text.encode()), False):
        if len(piece):
            examination.add(piece[:100])
            break


def try_evidence(text, _):
    read_evidence(text, parse(_NETWORK).instance)


@cache
def _truths():
    triangle = parse("a b\nb c\nc a\n", ".edges").instance
    problems = [build(triangle, model, {}) for model in ("colorings", "spanning-trees", "ising")]
    problems += [build(parse("p cnf 3 1\n1 2 3 0\n").instance, "sat", {})] * 3
    problems.append(build(parse("x,y\n0,1\n2,3\n", ".csv").instance, "density", {}))
    return [exact_summary(problem, Budget()) for problem in problems]


@cache
def targets():
    """By name: valid texts, a way to damage one, and what to do with it."""
    small = [example.path for example in examples() if example.path.stat().st_size < 2500]
    texts = {suffix: list(given) for suffix, given in _TEXTS.items()}
    for path in small:
        for export in instance_exports(read_experiment(path).instance):
            if len(texts.setdefault(export.suffix, [])) < 5:
                texts[export.suffix].append(export.text())
    experiments = [path.read_text("utf-8") for path in small]
    found = {suffix[1:]: (given, damaged, partial(try_instance, suffix)) for suffix, given in texts.items()}
    return found | {
        "evidence": (["2 0 1 2 2\n", "1\n1 0 1\n"], damaged, try_evidence),
        "event": (_EVENTS, damaged, try_event),
        "samples": (_SAMPLES, damaged, try_samples),
        "tally": (experiments, damaged_json, try_experiment),
        "parameters": (experiments, at_extremes, try_experiment),
    }


def next_input(name, dice):
    texts, damage, _ = targets()[name]
    return damage(dice.choice(texts), dice)


def is_accepted(name, text, dice):
    """Any exception that gets out is a fault."""
    try:
        targets()[name][2](text, dice)
    except (InputError, OutOfReach) as refusal:
        str(refusal)
        return False
    return True


def write_odd_files(folder, dice, number):
    """Damaged instances and experiments that still open."""
    names = [name for name in targets() if name not in ("evidence", "event", "samples", "parameters")]
    while number:
        name = dice.choice(["tally", dice.choice(names)])
        path = folder / f"odd-{number}.{name}"
        path.write_text(next_input(name, dice), "utf-8")
        try:
            open_experiment(path, guess_model=True)
            number -= 1
        except InputError:
            path.unlink()
