"""Racing several samplers or counting methods, with their answers side by side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QSizePolicy

from tallyscope.engine.core.counts import format_log, number, plural
from tallyscope.engine.core.estimator import METHODS, methods_for
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.series import series_names
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.verdict import Outcome, lower_bound_text
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.toolbar import fill_sampler_menu
from tallyscope.gui.widgets.controls import (
    Card,
    Popup,
    add_choice,
    button,
    column,
    label,
    live_menu,
    menu_text,
    row,
    set_role,
    tip,
)
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

MOST_RACERS = 4
Racer = tuple[Choice, Choice]  # a sampler and a method


class RacerCard(Card):
    """One racer's estimate, interval and verdict."""

    def __init__(self, fill: Callable[[QMenu], None]):
        super().__init__()
        self.heading, self.value = (
            LiveText(12, "ink", bold=True, spare_lines=1),
            LiveText(19, "ink", bold=True),
        )
        self.interval, self.verdict = LiveText(spare_lines=1), LiveText(spare_lines=2)
        self.leads_with_verdict = False  # in place of the estimate
        self.more = button("▾", role="link", help="Change or remove this one.")
        self.more.setAccessibleName("Change or remove")
        self.more.setMenu(live_menu("Racer", fill, self.more))
        top = row(self.heading, self.more)
        top.setStretch(0, 1)
        self.fill(column(top, self.value, self.interval, self.verdict, None, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def display(self, name: str, colour: str, snapshot: Snapshot | None, hidden: bool, timed: bool) -> None:
        """Shows a racer's latest snapshot, if it has one."""
        self.heading.set_text(name)
        value, interval = _answer(snapshot) if snapshot else ("–", "")
        self.value.set_text(value, colour)
        self.interval.set_text(interval)
        verdict = snapshot.verdict if snapshot and not hidden else None
        at_fault = bool(verdict and verdict.is_fault)
        words = [verdict.headline] if verdict else []
        if verdict and verdict.tv_lower:
            words.append(f"distance ≥ {lower_bound_text(verdict.tv_lower)}")
        words += [plural(snapshot.trials, "trial") + (" in equal time" if timed else "")] if snapshot else []
        reassuring = verdict and verdict.outcome is Outcome.NO_BIAS_FOUND
        self.verdict.set_text(" · ".join(words), "bad" if at_fault else "good" if reassuring else "muted")
        if verdict:
            self.verdict.setToolTip(tip(f"{self.verdict.text()}\n{verdict.detail}"))
        set_role(self, "alarm" if at_fault else "card")
        if self.leads_with_verdict:
            self.value.set_text(verdict.headline if verdict else "–", "bad" if at_fault else "ink")
        for line in (self.interval, self.verdict):
            line.setVisible(not self.leads_with_verdict)


def _answer(snapshot: Snapshot) -> tuple[str, str]:
    estimate, now = snapshot.estimate, snapshot.now
    if estimate:
        ends = " to ".join(format_log(end, estimate.figures) for end in (estimate.low, estimate.high))
        return estimate.value_text, f"{ends} · {'guaranteed' if estimate.guaranteed else 'approximate'}"
    if snapshot.method or math.isnan(now.mean):
        return "–", "no estimate yet"
    return (
        f"mean {number(now.mean)}",
        f"{number(now.mean_low)} to {number(now.mean_high)} · {snapshot.problem.statistic.name}",
    )


@FEATURES.add
class Comparing(Feature):
    """Adds and removes racers, and puts their cards in place of the usual answers."""

    name = "comparing"
    rank = 30

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.cards: list[RacerCard] = []
        self._timed = self.session.experiment.view.get("equal_time") is True
        self.button = button("+ Compare", help="Race another sampler or counting method on the same plots.")
        self.button.setMenu(live_menu("Compare", self._fill, self.button))
        window.toolbar.sampling.addWidget(self.button)
        window.menus["Run"].addMenu(live_menu("Com&pare", self._fill, window))
        self.session.figures_changed.connect(self.refresh)
        self.session.document.changed.connect(self.refresh)
        self.session.document.changed.connect(self._follow_view)

    def _racers(self) -> list[Racer]:
        experiment = self.session.experiment
        return [(sampler, experiment.method_for(which)) for which, sampler in enumerate(experiment.samplers)]

    def _race(self, racers: Sequence[Racer], gesture: str = "") -> None:
        samplers, methods = zip(*racers, strict=True)
        self.session.document.edit(gesture, samplers=samplers, method=methods[0], rival_methods=methods[1:])

    def _change(self, which: int, *racer: Racer, gesture: str = "") -> None:
        """Put this racer, or none, in the place of one."""
        racers = self._racers()
        self._race([*racers[:which], *racer, *racers[which + 1 :]], gesture)

    def add_sampler(self, sampler: Choice) -> None:
        """Enters another sampler in the race."""
        self._race([*self._racers(), (sampler, Choice())])

    def add_method(self, method: Choice) -> None:
        """With the sampler whose acceptances it counts, if it has one."""
        racers, own = self._racers(), getattr(METHODS[method.name or ""], "sampler_type", None)
        self._race([*racers, (Choice(own.name) if own else racers[0][0], method)])

    def _fill(self, menu: QMenu) -> None:
        racers = self._racers()
        if len(racers) < MOST_RACERS:
            fill_sampler_menu(menu, self.session, self.add_sampler)
            menu.addSeparator()
            self._fill_methods(menu.addMenu("Counting method"), self.add_method)
        else:
            menu.addAction(f"At most {MOST_RACERS} can race").setEnabled(False)
        menu.addSeparator()
        timed = self._timed
        add_choice(menu, "Equal trials", partial(self._set_equal_time, False), checked=not timed)
        help = "Each gets the same share of the processor, so a quicker one makes more trials."
        add_choice(menu, "Equal time", partial(self._set_equal_time, True), help, timed)
        if racers[1:]:
            menu.addSeparator()
            for which, card in enumerate(self.cards[: len(racers)]):
                self._fill_racer(which, menu.addMenu(f"{which + 1}. {menu_text(card.heading.text())}"))
            add_choice(menu, "Stop comparing", lambda: self._race(racers[:1]))

    def _fill_methods(
        self, menu: QMenu, choose: Callable[[Choice], None], current: str | None = None
    ) -> None:
        problem = self.session.frame.problem
        menu.setToolTipsVisible(True)
        for method in methods_for(problem) if problem else ():
            add_choice(
                menu,
                method.title,
                partial(choose, Choice(method.name)),
                method.summary,
                method.name == current,
            )

    def _fill_racer(self, which: int, menu: QMenu) -> None:
        if which >= len(self._racers()):  # its card outlasts it by a moment
            return
        sampler, method = self._racers()[which]
        fill_sampler_menu(
            menu.addMenu("Sampler"),
            self.session,
            lambda new: self._change(which, (new, method)),
            sampler.name,
        )
        methods = menu.addMenu("Counting method")
        add_choice(
            methods,
            "The sampler's own",
            lambda: self._change(which, (sampler, Choice())),
            checked=not method.name,
        )
        self._fill_methods(methods, lambda new: self._change(which, (sampler, new)), method.name)
        add_choice(menu, "Options…", partial(self._open_options, which))
        add_choice(menu, "Remove", partial(self._change, which))

    def _open_options(self, which: int) -> None:
        snapshots = self.session.frame.snapshots
        if which >= min(len(snapshots), len(self._racers())) or not self.session.is_current:
            return
        places = (f"rivals/{part} {which + 1}" for part in ("sampler", "method"))
        forms = [
            ParameterForm(Drafts(self.session.document, place))
            for place in (places if which else ("samplers", "method"))
        ]
        snapshot, method = snapshots[which], self._racers()[which][1]
        parameters = snapshot.sampler.parameters, METHODS[method.name].parameters if method.name else ()

        def set_option(part: int, name: str, value: object) -> None:
            sampler, method = self._racers()[which]
            racer = [replace(sampler, name=snapshot.sampler.name), method]
            racer[part] = replace(racer[part], options={**racer[part].options, name: value})
            self._change(which, (racer[0], racer[1]), gesture=name)

        for part, values in enumerate((snapshot.options, method.options)):
            forms[part].display(parameters[part], values)
            forms[part].edited.connect(partial(set_option, part))
        heading = label("Options" if any(parameters) else "It has no options", "heading")
        heading.setMinimumWidth(theme.px(260))
        Popup(self.cards[which].more, column(heading, *forms))

    def _set_equal_time(self, equal: bool) -> None:
        self.session.document.edit(view={**self.session.experiment.view, "equal_time": equal})

    def _follow_view(self) -> None:
        """No other part of the view restarts the run."""
        timed = self.session.experiment.view.get("equal_time") is True
        if timed != self._timed:
            self._timed = timed
            self.session.restart()

    def refresh(self) -> None:
        """Brings the racers' cards up to the newest frame."""
        session, answers = self.session, self.window.answers
        samplers = session.experiment.samplers
        racing = min(len(samplers), MOST_RACERS) if samplers[1:] else 0
        answers.make_room(racing > 0)
        for which in range(len(self.cards), racing):
            self.cards.append(RacerCard(partial(self._fill_racer, which)))
            self.cards[which].setProperty("follows", which > 0)
            answers.row.insertWidget(which, self.cards[which], 32)
        snapshots = session.frame.snapshots if len(session.frame.snapshots) == len(samplers) else ()
        names = series_names(snapshots) if racing else []
        for which, card in enumerate(self.cards):
            card.setVisible(which < racing)
            card.leads_with_verdict = "estimate" not in answers.wanted
            if which < racing:
                name = names[which] if snapshots else samplers[which].name or "Automatic"
                card.display(
                    name,
                    theme.series(which),
                    snapshots[which] if snapshots else None,
                    session.frame.hidden,
                    self._timed,
                )
