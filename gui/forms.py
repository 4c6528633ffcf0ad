"""A form built from declared parameters."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QSlider, QWidget

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.parameters import Parameter
from tallyscope.gui.widgets import column, label, row, set_role, show_text, tip

_SLIDER_STEPS = 250


class ParameterForm(QWidget):
    """`edited` carries a parameter's name and its checked value. A bad value is explained in place."""

    edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._parameters: tuple[Parameter, ...] = ()
        self._values: dict[str, Any] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._fields, self._error = QWidget(), label(role="error", wrap=True)
        self._box = column(self._fields, self._error, spacing=2)
        self.setLayout(self._box)
        self._error.hide()

    def display(self, parameters: Sequence[Parameter], values: Mapping[str, Any]) -> None:
        if tuple(parameters) != self._parameters:
            self._rebuild(tuple(parameters))
        self._fields.setVisible(bool(parameters))
        for parameter in parameters:
            try:
                value = parameter.parse(values.get(parameter.name))
            except InputError:
                value = values[parameter.name]
            if parameter.name not in self._values or self._values[parameter.name] != value:
                self._values[parameter.name] = value
                self._setters[parameter.name](value)

    def values(self) -> dict[str, Any]:
        return dict(self._values)

    def _rebuild(self, parameters: tuple[Parameter, ...]) -> None:
        self._parameters, self._values, self._setters = parameters, {}, {}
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
        field = QLineEdit(placeholderText="automatic")
        field.editingFinished.connect(lambda: self._commit_text(parameter, field))
        field.returnPressed.connect(field.clearFocus)

        def set_field(value: Any) -> None:
            field.setText(
                "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
            )
            set_role(field, "")
            self._error.hide()

        self._setters[parameter.name] = set_field
        if not parameter.slider:
            return [field]
        field.setMaximumWidth(72)
        field.setPlaceholderText("auto")
        return [self._slider(parameter, parameter.slider, set_field), field]

    def _slider(
        self, parameter: Parameter, span: tuple[float, float], set_field: Callable[[Any], None]
    ) -> QSlider:
        low, high = span
        steps = round(high - low) if parameter.type is int else _SLIDER_STEPS
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(steps)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)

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

    def _commit_text(self, parameter: Parameter, field: QLineEdit) -> None:
        if parameter in self._parameters and field.isModified():
            try:
                self._commit(parameter, field.text().strip().replace("−", "-") or None)
            except InputError as error:
                set_role(field, "wrong")
                show_text(self._error, str(error))

    def _commit(self, parameter: Parameter, given: Any) -> None:
        value = parameter.parse(given)
        changed = value != self._values.get(parameter.name)
        self._values[parameter.name] = value
        self._setters[parameter.name](value)
        if changed:
            self.edited.emit(parameter.name, value)
