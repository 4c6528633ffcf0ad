"""A check as one self-contained HTML file, with the experiment that reproduces it."""

import math
import shlex
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.files import replacing
from tallyscope.engine.core.instance import Unsaveable
from tallyscope.engine.core.notebook import without_mathematics
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.plotting.svg import figure_svg, histogram_svg
from tallyscope.engine.run.debugging.result import FINDINGS_AT_FIRST
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.plots.curves import distance_figure, evidence_figure, has_distance
from tallyscope.engine.run.plots.histograms import bar_layout
from tallyscope.engine.run.saving import experiment_text
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.distance import noise_radius
from tallyscope.engine.verdict.finding import capitalised
from tallyscope.engine.verdict.verdict import lower_bound_text
from tallyscope.engine.verdict.views import CELLS, FAULT, PAIRS

_STYLE = """
body { font: 15px/1.45 Inter, "Segoe UI", system-ui, sans-serif; color: #1b2330; background: #f1f3f5 }
main { max-width: 940px; margin: auto; padding: 4px 8px 32px; overflow-wrap: anywhere }
section, pre { border: 1px solid #dfe3e8; border-radius: 8px; margin: 14px 0 }
section { background: #fff; padding: 4px 22px 12px }
pre { background: #f9fafb; padding: 10px; white-space: pre-wrap }
h1 { margin-bottom: 0 }
h3 { font-size: 15px; margin-bottom: 4px }
td, th { text-align: left; padding: 3px 18px 3px 0 }
figure { display: inline-block; vertical-align: top; width: 49%; margin: 12px 0 }
figure.wide, svg { width: 100% }
summary { color: #2f6fd3; cursor: pointer }
img { max-width: 100% }
.note, figcaption { color: #586377; font-size: 13px }
.verdict { font-size: 24px; font-weight: 600; margin: 0 }
.fault { color: #c5352b }
.no-bias-found { color: #1a7550 }
"""


def write_report(
    path: Path,
    experiment: Experiment,
    snapshots: Sequence[Snapshot],
    pictures: Mapping[str, bytes] | None = None,
) -> Path | None:
    """Returns where the experiment went: beside the report, and never over a different one.

    None if it holds functions or arrays, which cannot be saved. `pictures` are PNG images, by caption.
    """
    try:
        saved = experiment_text(experiment).encode()
    except Unsaveable:
        with replacing(path) as file:
            file.write(_page(experiment, snapshots, pictures or {}, "", b"").encode())
        return None
    beside, number = path.with_suffix(".tally"), 1
    while beside == path or (beside.exists() and not (beside.is_file() and beside.read_bytes() == saved)):
        number += 1
        beside = path.with_name(f"{path.stem}-{number}.tally")
    page = _page(experiment, snapshots, pictures or {}, beside.name, saved)
    with replacing(path) as file:
        file.write(page.encode())
    if not beside.exists():  # or it holds the same already, and may be the input
        with replacing(beside) as file:
            file.write(saved)
    return beside


def notebook_html(snapshot: Snapshot) -> str:
    """The report's verdict, findings and plots, in a style that touches nothing else on the page."""
    style = f"<style>.tallyscope {{ color: #1b2330; max-width: 940px; {_STYLE} }}</style>"
    return without_mathematics(
        f'{style}<div class="tallyscope"><section>{_section(snapshot)}</section></div>'
    )


def _tag(name: str, text: object, kind: str = "") -> str:
    return f'<{name} class="{kind}">{escape(str(text))}</{name}>'


def _figure(caption: str, content: str, wide: bool = True) -> str:
    return f'<figure class="{"wide" if wide else ""}">{content}{_tag("figcaption", caption)}</figure>'


def _page(
    experiment: Experiment,
    snapshots: Sequence[Snapshot],
    pictures: Mapping[str, bytes],
    name: str,
    saved: bytes,
) -> str:
    title = experiment.title or "Untitled"
    about = [f"seed {experiment.seed}"]
    for problem, truth in ((each.problem, each.truth) for each in snapshots[:1]):
        settings = [f"{key} = {value}" for key, value in problem.settings.items() if value is not None]
        given = [f"given {problem.describe_values(problem.pins)}"] if problem.pins else []
        count = (
            f"exact {truth.reference.problem.count_noun} {truth.count}, by {truth.reference.method}"
            if truth
            else "no exact reference"
        )
        about = [problem.title, problem.describe(), *settings, *given, count, *about]
    images = [
        _figure(
            caption, f'<img alt="{escape(caption)}" src="data:image/png;base64,{b64encode(png).decode()}">'
        )
        for caption, png in pictures.items()
    ]
    runs_code = any(choice.name in ("code", "command") for choice in experiment.samplers)
    runs_code |= isinstance(experiment.instance, Distribution)
    samples = max((each.examined for each in snapshots), default=0)
    again = shlex.join(["tallyscope", "check", name, *(["-n", str(samples)] if samples else [])])
    again += " --allow-code" if runs_code else ""
    address = f"data:application/json;base64,{b64encode(saved).decode()}"
    link = f'<a download="{escape(name)}" href="{address}">{escape(name)}</a>'
    needs = f"With Tallyscope {version('tallyscope')} and the experiment {link}:"
    sections = [
        *([_summary(snapshots)] if len(snapshots) > 1 else []),
        *map(_section, snapshots),
        *(["".join(images)] if images else []),
        *([f"<h2>To reproduce it</h2><p>{needs}</p>{_tag('pre', again)}"] if saved else []),
    ]
    body = (
        _tag("h1", title)
        + _tag("p", " · ".join(about), "note")
        + "".join(f"<section>{each}</section>\n" for each in sections)
    )
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{escape(title)}</title><style>{_STYLE}</style>"
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body><main>{body}</main></body></html>\n'


def _colour(snapshot: Snapshot) -> str:
    return "fault" if snapshot.verdict.is_fault else snapshot.verdict.outcome.value


def _summary(snapshots: Iterable[Snapshot]) -> str:
    rows = ["<th>Sampler, best first</th><th>Verdict</th><th>Samples</th><th>Total variation (99%)</th>"]
    for each in sorted(snapshots, key=lambda each: each.verdict.standing):
        verdict, lower = _tag("td", each.verdict.headline, _colour(each)), each.verdict.tv_lower
        distance = _tag("td", f"at least {lower_bound_text(lower)}" if lower else "")
        rows.append(_tag("td", each.label) + verdict + _tag("td", f"{each.examined:,}") + distance)
    return f"<h2>Summary</h2><table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def _plots(snapshot: Snapshot) -> Iterator[str]:
    for name, view in snapshot.views.items():
        if name == PAIRS or not view.samples or len((layout := bar_layout([snapshot], name)).firsts) < 2:
            continue
        histogram = layout.histogram()
        if name == CELLS and FAULT in snapshot.views and not histogram.series[0].flagged.any():
            continue  # these bars miss the fault
        noise = None if histogram.chances is None else noise_radius(histogram.chances, view.samples)
        key = [] if noise is None else [*([] if view.source else ["lines: exact"]), "grey: sampling noise"]
        key += ["▼: too far off to be chance"] if histogram.series[0].flagged.any() else []
        caption = capitalised(" · ".join([layout.caption, *key]))
        yield _figure(caption, histogram_svg(histogram, layout.labels(), noise))
    figures = [] if math.isnan(snapshot.now.evidence) else [evidence_figure([snapshot])]
    figures += [distance_figure([snapshot])] if snapshot.samples and has_distance(snapshot) else []
    for figure in figures:
        yield _figure(capitalised(f"{figure.up.title} · {figure.note}"), figure_svg(figure), wide=False)


def _section(snapshot: Snapshot) -> str:
    verdict = snapshot.verdict
    parts = [
        _tag("h2", f"{snapshot.label}, {plural(snapshot.examined, 'sample')}"),
        _tag("p", verdict.headline, f"verdict {_colour(snapshot)}"),
        _tag("p", verdict.detail),
    ]
    if snapshot.findings:
        items = [f"<li>{_tag('b', each.title)}: {escape(each.detail)}.</li>" for each in snapshot.findings]
        parts.append(f"<h3>Findings, worst first</h3><ol>{''.join(items[:FINDINGS_AT_FIRST])}</ol>")
        if rest := items[FINDINGS_AT_FIRST:]:
            listed = f'<ol start="{FINDINGS_AT_FIRST + 1}">{"".join(rest)}</ol>'
            parts.append(f"<details><summary>{len(rest):,} more</summary>{listed}</details>")
    parts.append(_tag("p", " ".join(snapshot.checks), "note"))
    parts += _plots(snapshot)
    if output := snapshot.printed:
        parts.append(f"<h3>Output</h3>{_tag('pre', output)}")
    return "\n".join(parts)
