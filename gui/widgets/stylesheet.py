"""The look of the standard widgets. A widget picks a variant with its `role` property."""

from string import Template

STYLESHEET = Template("""
QWidget { font-size: $px13; }
QMainWindow, QWidget[role="ground"] { background: $ground; }
QMenuBar, QFrame[role="bar"], QStatusBar { background: $card; }
QFrame[role="bar"] { border-bottom: 1px solid $border; }
QStatusBar { border-top: 1px solid $border; }
QStatusBar::item { border: none; }
QFrame[role="card"] { background: $card; border: 1px solid $border; border-radius: 8px; }
QFrame[role="alarm"] { background: $bad_tint; border: 1px solid $border; border-radius: 8px; }
QFrame[role="card"] > QFrame[role="card"] { background: transparent; border-color: transparent; }
QFrame[role="card"] > QFrame[role="card"][follows="true"] { border-left-color: $border; border-radius: 0; }

QLabel { color: $ink; background: transparent; }
QLabel[role="note"] { color: $muted; font-size: $px12; }
QLabel[role="error"] { color: $bad; font-size: $px12; }
QLabel[role="heading"] { font-size: $px14; font-weight: 600; }
QToolTip { color: $ink; background: $card; border: 1px solid $border; padding: 5px; }

QPushButton {
    color: $ink; background: $card; border: 1px solid $border; border-radius: 6px; padding: $gap6 $gap13;
}
QPushButton:hover, QPushButton:checked { background: $accent_tint; }
QPushButton:focus { border-color: $accent; outline: none; }
QPushButton:disabled { color: $muted; background: $field; }
QPushButton::menu-indicator { image: none; width: 0; }
QPushButton[role="primary"] { color: $card; background: $accent; border-color: $accent; font-weight: 600; }
QPushButton[role="primary"]:focus { border-color: $ink; }
QPushButton[role="primary"]:disabled { background: $muted; border-color: $muted; }
QPushButton[role="link"] { color: $accent; background: transparent; border: none; padding: 1px 2px; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { text-decoration: underline; }
QPushButton[role="drawer"] { color: $accent; border-radius: 8px; }
QPushButton[role="chip"] { border-radius: 10px; padding: 3px 8px; font-size: $px12; }
QPushButton[role="chip"]:checked { color: $card; background: $accent; border-color: $accent; }
QPushButton[role="tab"] {
    color: $muted; background: transparent; border: none; border-bottom: 2px solid transparent;
    border-radius: 0; padding: 3px 0; font-size: $px14;
}
QPushButton[role="tab"]:hover, QPushButton[role="tab"]:focus { color: $accent; }
QPushButton[role="tab"]:focus { background: $accent_tint; }
QPushButton[role="tab"]:checked { color: $ink; border-bottom-color: $accent; font-weight: 600; }

QLineEdit, QPlainTextEdit, QTextEdit, QAbstractItemView {
    color: $ink; background: $field; border: 1px solid $border; border-radius: 6px;
    selection-background-color: $accent; selection-color: $card;
}
QLineEdit { padding: 3px 6px; }
QLineEdit:focus, QPlainTextEdit:focus { border-color: $accent; }
QLineEdit[role="wrong"] { border-color: $bad; }

QCheckBox:focus { color: $accent; text-decoration: underline; }
QCheckBox::indicator { width: $px12; height: $px12; border: 1px solid $muted; border-radius: 3px; }
QCheckBox::indicator:checked { background: $accent; border: 1px solid $accent; }

QSlider { min-height: 20px; }
QSlider::groove:horizontal { height: 4px; background: $faint; border-radius: 2px; }
QSlider::sub-page:horizontal { background: $accent; border-radius: 2px; }
QSlider::handle:horizontal {
    background: $card; border: 2px solid $accent; width: 12px; margin: -6px 0; border-radius: 8px;
}
QSlider::handle:horizontal:focus { background: $accent; }

QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }

QScrollArea { background: transparent; border: none; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 9px; }
QScrollBar:horizontal { height: 9px; }
QScrollBar::handle { background: $border; border-radius: 4px; min-height: 24px; min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }

QMenu { color: $ink; background: $card; border: 1px solid $border; padding: 4px; }
QMenu::item { padding: 5px 22px 5px 12px; border-radius: 4px; }
QMenu::item:selected, QMenuBar::item:selected { background: $accent_tint; }
QMenu::item:disabled { color: $muted; }
QMenu::separator { height: 1px; background: $border; margin: 4px 6px; }
""")
