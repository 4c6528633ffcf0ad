"""The card along the top: the estimate, the exact answer and the verdict."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from tallyscope.engine.core.estimator import DELTA, EPSILON, METHODS, methods_for
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.verdict import Outcome
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import (
    Card,
    Popup,
    add_choice,
    button,
    column,
    label,
    menu_button,
    row,
    set_role,
    tip,
)
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_STOP = Parameter("stop_at_epsilon", bool, False, "Stop once the estimate is within ε.", symbol="stop at ε")
_LONG_COUNT = 15  # characters
_WIDTH_FOR_ONE_LINE, _WIDTH_FOR_LONG_HEADINGS = 1030, 860


class AnswerCard(Card):
    """A heading, one large value and a line of detail."""

    def __init__(self, help: str, control: QPushButton | None = None):
        super().__init__()
        self.heading, self.value, self.detail = (
            LiveText(),
            LiveText(23, "ink", bold=True),
            LiveText(spare_lines=1),
        )
        top = row(self.heading, *([control] if control else []))
        top.setStretch(0, 1)
        self.heading.setMinimumHeight(18)
        self.fill(column(top, self.value, self.detail, None, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setToolTip(tip(help))
        self.setAccessibleDescription(help)

    def display(self, heading: str, value: str, detail: str, colour: str = "ink") -> None:
        """Shows these texts, with the value in this colour."""
        self.heading.set_text(heading)
        self.value.set_text(value, colour)
        self.detail.set_text(detail)


class Answers(QFrame):
    """One card, with a rule before each part that `follows` another."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self.wanted: Collection[str] = ("estimate", "exact", "verdict")
        self._racing = False
        self.method = menu_button("Method", self.fill_methods, "link", "How Z is estimated, and how closely.")
        self.solving = button("", self._toggle_solving, "link")
        self.estimate = AnswerCard(
            "From the samples alone. A guaranteed interval holds whenever you stop.", self.method
        )
        self.exact = AnswerCard("The total weight of all states, Z, computed without sampling.", self.solving)
        self.verdict = AnswerCard(
            "Tests the samples against the exact distribution, with at most 1% false alarms."
        )
        for card in (self.exact, self.verdict):
            card.setProperty("follows", True)
        cards = self.row = row(self.estimate, self.exact, self.verdict, spacing=0)
        for place, stretch in enumerate((38, 21, 41)):
            cards.setStretch(place, stretch)
        self.setProperty("role", "card")
        self.setLayout(cards)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        session.figures_changed.connect(self.refresh)
        theme.changed.connect(self._fit)

    def show_only(self, parts: Collection[str]) -> None:
        """Some of "estimate", "exact" and "verdict"."""
        self.wanted = parts
        self.make_room(self._racing)

    def make_room(self, racing: bool) -> None:
        """In a race, the racers' own cards stand for the estimate and the verdict."""
        self._racing, wanted = racing, self.wanted
        self.estimate.setVisible("estimate" in wanted and not racing)
        self.exact.setVisible("exact" in wanted)
        self.verdict.setVisible("verdict" in wanted and not racing and not self._session.frame.hidden)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        for card in (self.estimate, self.exact, self.verdict):
            card.detail.set_lines(1 if self.width() >= theme.px(_WIDTH_FOR_ONE_LINE) else 2)
        self.refresh()

    def refresh(self) -> None:
        """Shows the newest frame's answers."""
        frame = self._session.frame
        self._show_exact(frame)
        if frame.snapshots:
            self._show_estimate(frame.snapshot)
            verdict = frame.snapshot.verdict
            colour = (
                "bad" if verdict.is_fault else "good" if verdict.outcome is Outcome.NO_BIAS_FOUND else "ink"
            )
            self.verdict.display("Verdict", verdict.headline, verdict.detail, colour)
        else:
            self.estimate.display(f"Estimated {_noun(frame)}", "–", "", "muted")
            self.verdict.display("Verdict", "–", "", "muted")
        at_fault = frame.snapshots and frame.snapshot.verdict.is_fault
        set_role(self.verdict, "alarm" if at_fault else "card")

    def _show_estimate(self, snapshot: Snapshot) -> None:
        now, estimate = snapshot.now, snapshot.estimate
        if snapshot.method:
            value, detail = (
                (estimate.value_text, estimate.interval_text) if estimate else ("–", "no estimate yet")
            )
            roomy = self.width() >= theme.px(_WIDTH_FOR_LONG_HEADINGS)
            heading = f"Estimated {snapshot.problem.count_noun}" if roomy else "Estimate"
            heading = "Bounds" if estimate and math.isnan(estimate.log) else heading
            self.estimate.display(f"{heading} · {snapshot.method.title}", value, detail, "accent")
        elif snapshot.truth and snapshot.truth.count.is_zero:
            self.estimate.display(
                f"Estimated {snapshot.problem.count_noun}", "–", "nothing to sample", "muted"
            )
        elif math.isnan(now.mean):
            self.estimate.display(f"Mean {snapshot.problem.statistic.name}", "–", "no samples yet", "muted")
        else:
            places = min(9, max(1, 1 - math.floor(math.log10(max(now.mean_high - now.mean_low, 1e-9)))))
            mean, low, high = (f"{value:,.{places}f}" for value in (now.mean, now.mean_low, now.mean_high))
            confidence = 100 * (1 - self._session.frame.experiment.delta)
            detail = f"{low} to {high} · {confidence:g}%, guaranteed for this sampler"
            self.estimate.display(f"Mean {snapshot.problem.statistic.name}", mean, detail, "accent")

    def _show_exact(self, frame: Frame) -> None:
        action, heading = "", f"Exact {_noun(frame)}"
        if frame.hidden:
            self.exact.display(heading, "?", "make a guess", "muted")
        elif frame.truth:
            self.exact.display(heading, str(frame.truth.count), f"by {frame.truth.reference.method}")
            self.exact.value.setToolTip(tip(digits) if (digits := _digits(frame)) else "")
        elif frame.solving:
            self.exact.display(heading, "Computing…", "beside the run", "muted")
            action = "Cancel"
        elif frame.problem:
            self.exact.display(heading, "Out of reach", frame.out_of_reach, "muted")
            action = "Try longer" if frame.longer_may_help else ""
        else:
            self.exact.display(heading, "–", "", "muted")
        self.row.setStretchFactor(self.exact, 32 if len(self.exact.value.text()) > _LONG_COUNT else 21)
        self.solving.setText(action)
        self.solving.setVisible(bool(action))

    def _toggle_solving(self) -> None:
        if self._session.frame.solving:
            self._session.cancel_solving()
        else:
            self._session.solve_without_limit()

    def fill_methods(self, menu: QMenu) -> None:
        """Lists the counting methods that fit the problem."""
        document, problem = self._session.document, self._session.frame.problem
        chosen = document.experiment.method.name
        add_choice(menu, "The sampler's own", lambda: document.edit(method=Choice()), checked=chosen is None)
        for method in methods_for(problem) if problem else ():
            choose = partial(document.edit, method=Choice(method.name))
            add_choice(menu, method.title, choose, method.summary, method.name == chosen)
        menu.addSeparator()
        add_choice(menu, "Accuracy and options…", self._open_options)

    def _open_options(self) -> None:
        document = self._session.document
        accuracy, options = (ParameterForm(Drafts(document, place)) for place in ("run", "method"))
        accuracy.display((EPSILON, DELTA, _STOP), vars(document.experiment))
        accuracy.edited.connect(lambda name, value: document.edit(name, **{name: value}))
        if (chosen := document.experiment.method).name:
            options.display(METHODS[chosen.name].parameters, chosen.options)

        def set_option(name: str, value: object) -> None:
            choice = document.experiment.method
            document.edit(name, method=replace(choice, options={**choice.options, name: value}))

        options.edited.connect(set_option)
        Popup(self.method, column(label("Accuracy", "heading"), accuracy, options))


def _noun(frame: Frame) -> str:
    return frame.problem.count_noun if frame.problem else "count"


def _digits(frame: Frame) -> str | None:
    count = frame.truth.count if frame.truth else None
    return count.digits if count and count.log < 2000 else None
