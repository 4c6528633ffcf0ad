"""Showing only the controls and the answers that a scene asks for."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from tallyscope.gui.app.features.enlarging import Enlarging
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

CONTROLS = {
    "run": "Run, Step and Reset",
    "speed": "The speed",
    "sampler": "The choice of sampler",
    "method": "The counting method",
    "tabs": "Other tabs",
    "parameters": "The model's parameters",
    "options": "Options of the sampler and the plot",
    "editing": "Tools for editing and conditioning",
}
ANSWERS = {"estimate": "The estimate", "exact": "The exact count", "verdict": "The verdict"}


@FEATURES.add
class Trimming(Feature):
    """`controls` and `answers` are None where everything shows."""

    name = "trimming"
    rank = 58

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.controls: list[str] | None = None
        self.answers: list[str] | None = None
        self.session.document.opened.connect(self.show_only)

    def follow_view(self) -> None:
        """Takes the controls and answers that the experiment's view names."""
        view = self.session.experiment.view
        self.show_only(_known(view.get("controls"), CONTROLS), _known(view.get("answers"), ANSWERS))

    def offers(self, control: str) -> bool:
        """Whether a control is on show."""
        return self.controls is None or control in self.controls

    def show_only(self, controls: list[str] | None = None, answers: list[str] | None = None) -> None:
        """Shows these controls and answers, or with None all of them."""
        if (controls, answers) == (self.controls, self.answers):
            return
        self.controls, self.answers, window = controls, answers, self.window
        for card in window.cards.values():
            card.show_controls(controls)
        for enlarge in feature_of(window, Enlarging).buttons.values():
            enlarge.setVisible(self.offers("tabs"))
        window.sidebar.settings.setVisible(self.offers("parameters"))
        window.sidebar.options.setVisible(self.offers("options"))
        window.answers.method.setVisible(self.offers("method"))
        window.answers.show_only(ANSWERS if answers is None else answers)
        window.fit_sidebar()


def _known(asked: object, names: Collection[str]) -> list[str] | None:
    return [name for name in names if name in asked] if isinstance(asked, list) else None
