"""A form built from declared parameters."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from tallyscope.engine.core.counts import number
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.gui.widgets.controls import Popup, Slider, column, label, row, set_role, show_text, tip
from tallyscope.gui.widgets.drafts import Drafts

_SLIDER_STEPS = 250


class ParameterForm(QWidget):
    """`edited` carries a parameter's name and its checked value. A bad value is explained in place.

    Typing is kept in `drafts`, so it outlasts the form.
    """

    edited = Signal(str, object)

    def __init__(self, drafts: Drafts):
        super().__init__()
        self._drafts = drafts
        self._typed = dict(drafts.texts())  # and not yet accepted, by parameter
        self._suspended = True
        self._lines: dict[Parameter, QLineEdit] = {}
        self._sliders: dict[Parameter, Slider] = {}
        self._parameters: tuple[Parameter, ...] = ()
        self._values: dict[str, Any] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._fields, self._error = QWidget(), label(role="error", wrap=True)
        self._box = column(self._fields, self._error, spacing=2)
        self.setLayout(self._box)
        self._error.hide()
        drafts.document.opened.connect(self.suspend)
        drafts.document.changed.connect(self._follow_drafts)
        drafts.document.settling.connect(self.hand_in)

    def display(self, parameters: Sequence[Parameter], values: Mapping[str, Any]) -> None:
        """Shows these parameters with their values, and rebuilds only if they differ."""
        if tuple(parameters) != self._parameters:
            self._rebuild(tuple(parameters))
        self._set_suspended(False)
        self._fields.setVisible(bool(parameters))
        for parameter in parameters:
            try:
                value = parameter.parse(values.get(parameter.name))
            except InputError:
                value = values[parameter.name]
            if parameter.name not in self._values or self._values[parameter.name] != value:
                self._values[parameter.name] = value
                self._setters[parameter.name](value)

    def suspend(self) -> None:
        """What it shows is of another experiment or sampler, so it takes nothing until the next `display`."""
        self._set_suspended(True)
        if isinstance(self.window(), Popup):
            self.window().close()

    def _set_suspended(self, suspended: bool) -> None:
        self._suspended = suspended
        for field in self._lines.values():
            field.setReadOnly(suspended)  # disabling would flicker, and move the focus

    def hand_in(self) -> bool:
        """Accepts whatever is typed and valid, and says whether that was all."""
        for parameter in self._parameters:
            self._hand_in(parameter)
        return not any(parameter.name in self._typed for parameter in self._parameters)

    def mark_critical(self, values: Mapping[str, float]) -> None:
        """Notch the sliders of these parameters at their critical values, and no others."""
        for parameter, slider in self._sliders.items():
            assert parameter.slider
            (low, high), value = parameter.slider, values.get(parameter.name)
            share, note = None, ""
            if value is not None and low <= value <= high:
                share = (value - low) / (high - low)
                note = f" The notch is at {number(value, 4)}: critical, on a large such graph with no field."
            slider.mark(share)
            slider.setToolTip(tip(parameter.help + note))

    def values(self) -> dict[str, Any]:
        """Each parameter's present value."""
        return dict(self._values)

    def drop_stray_drafts(self) -> None:
        """Those of parameters that no longer apply, which nobody could see or mend."""
        if not self._suspended:
            for name in list(self._typed):
                if name.partition("/")[0] not in self._setters:
                    self._drafts.keep(name, None)

    def _rebuild(self, parameters: tuple[Parameter, ...]) -> None:
        self._parameters, self._values, self._setters, self._lines = parameters, {}, {}, {}
        self._sliders = {}
        old, self._fields = self._fields, QWidget()
        self._box.replaceWidget(old, self._fields)
        old.hide()
        old.deleteLater()
        self._error.hide()
        grid = QGridLayout(self._fields)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        switches = []
        for line, parameter in enumerate(parameters):
            controls = self._controls(parameter)
            for control in controls:
                control.setToolTip(tip(parameter.help))
                control.setAccessibleName(parameter.name)
            if parameter.type is bool:
                switches += controls
                continue
            name = label(parameter.label)
            name.setToolTip(tip(parameter.help))
            grid.addWidget(name, line, 0)
            for place, control in enumerate(controls):
                grid.addWidget(control, line, 1 + place, 1, 3 - len(controls))
        if switches:
            grid.addLayout(row(*switches, None, spacing=14), len(parameters), 0, 1, 3)

    def _controls(self, parameter: Parameter) -> list[QWidget]:
        if parameter.type is bool:
            box = QCheckBox(parameter.label)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(lambda checked: self._commit(parameter, checked))
            self._setters[parameter.name] = lambda value: box.setChecked(bool(value))
            return [box]
        if parameter.choices:
            choices = QComboBox()
            choices.addItems(parameter.choices)
            choices.textActivated.connect(lambda text: self._commit(parameter, text))
            self._setters[parameter.name] = lambda value: choices.setCurrentText(str(value))
            return [choices]
        field = self._lines[parameter] = QLineEdit(placeholderText="automatic")
        field.textEdited.connect(lambda text: self._type(parameter, text))
        field.editingFinished.connect(lambda: self._hand_in(parameter))
        field.returnPressed.connect(field.clearFocus)

        def set_field(value: Any) -> None:
            text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
            if field.text() != (text := self._typed.get(parameter.name, text)):
                field.setText(text)
            self._explain()

        self._setters[parameter.name] = set_field
        if not parameter.slider:
            return [field]
        field.setMaximumWidth(72)
        field.setPlaceholderText("auto")
        return [self._slider(parameter, parameter.slider, set_field), field]

    def _slider(
        self, parameter: Parameter, span: tuple[float, float], set_field: Callable[[Any], None]
    ) -> Slider:
        low, high = span
        steps = round(high - low) if parameter.type is int else _SLIDER_STEPS
        slider = self._sliders[parameter] = Slider(steps)

        def slide(position: int) -> None:
            value = round(low + (high - low) * position / steps, 9)
            self._commit(
                parameter, value if parameter.type is int else min(high, max(low, float(f"{value:.3g}")))
            )

        def set_both(value: Any) -> None:
            set_field(value)
            if isinstance(value, int | float) and not slider.isSliderDown():
                with QSignalBlocker(slider):
                    slider.setValue(round(steps * min(1, max(0, (value - low) / (high - low)))))

        slider.valueChanged.connect(slide)
        self._setters[parameter.name] = set_both
        return slider

    def _type(self, parameter: Parameter, text: str) -> None:
        self._typed[parameter.name] = text
        self._drafts.keep(parameter.name, text)
        self._lines[parameter].setModified(False)  # which leaves undoing to the document

    def _follow_drafts(self) -> None:
        if (typed := self._drafts.texts()) != self._typed:
            self._typed = dict(typed)
            for name, value in self._values.items():
                self._setters[name](value)

    def _explain(self) -> None:
        errors = {}
        for parameter, field in self._lines.items():
            try:
                parameter.parse(self._given(parameter))
            except InputError as error:
                errors[parameter] = str(error)
            set_role(field, "wrong" if parameter in errors else "")
        show_text(self._error, next(iter(errors.values()), ""))

    def _given(self, parameter: Parameter) -> str | None:
        return self._typed.get(parameter.name, "").strip().replace("−", "-") or None

    def _hand_in(self, parameter: Parameter) -> None:
        if parameter in self._parameters and parameter.name in self._typed:
            with suppress(InputError):
                self._commit(parameter, self._given(parameter))
            self._explain()

    def _commit(self, parameter: Parameter, given: Any) -> None:
        if self._suspended:
            self._setters[parameter.name](self._values[parameter.name])
            return
        value = parameter.parse(given)
        changed = value != self._values.get(parameter.name)
        self._values[parameter.name] = value
        self._typed.pop(parameter.name, None)
        self._setters[parameter.name](value)
        with self._drafts.accepting(parameter.name):
            if changed:
                self.edited.emit(parameter.name, value)
