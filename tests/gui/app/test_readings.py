"""A file that can be read in several ways is asked about, and the choice can be changed."""

from PySide6.QtWidgets import QLabel, QPushButton

from tallyscope.engine.run.examples import examples


def test_one_click_opens_a_reading_and_read_as_changes_it(open_window, qtbot, tmp_path):
    window = open_window(examples()[0].path)
    readings, session = window.features["readings"], window.session
    before, path, plain = session.experiment, tmp_path / "roads.txt", tmp_path / "plain.txt"
    path.write_text("3 2\n1 2\n1 3")
    plain.write_text("a b\nb c")

    window.open_path(path, model="ising")
    qtbot.waitUntil(readings.question.isVisible)
    assert session.experiment is before and not readings.read_as.isVisible()
    assert "3 vertices, 2 edges: 1–2, 1–3" in [each.text() for each in readings.question.findChildren(QLabel)]
    next(each for each in readings.question.findChildren(QPushButton) if "counts" in each.text()).click()
    qtbot.waitUntil(readings.read_as.isVisible)
    assert len(session.experiment.instance.ends) == 2 and not readings.question.isVisible()

    readings.read_as.menu().aboutToShow.emit()
    counted, edges = readings.read_as.menu().actions()
    assert counted.isChecked() and not edges.isChecked()
    edges.trigger()
    qtbot.waitUntil(lambda: len(session.experiment.instance.ends) == 3)
    assert session.experiment.model == "ising" and readings.read_as.isVisible()

    window.open_path(plain)
    qtbot.waitUntil(lambda: session.document.path == plain)
    assert not readings.read_as.isVisible()
