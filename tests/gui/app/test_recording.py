import io
import subprocess
import sys
import threading

import pytest
from PIL import Image, ImageSequence
from PySide6.QtGui import QColor, QImage

from support.dialogs import Answer, answer, saving_to
from support.window import choose, click, settle, wait_until
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.run.examples import examples
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.widgets.film import Film
from tallyscope.gui.widgets.theme import theme

EXAMPLE = examples()[0].path


def frames_of(source):
    with Image.open(source) as gif:
        return [(each.convert("RGB"), each.info["duration"]) for each in ImageSequence.Iterator(gif)]


def test_a_film_keeps_its_colours_its_times_and_its_first_size():
    film = Film()
    for seconds, colour, width in ((0, "#2f6fd6", 101), (0.1, "#ffffff", 101), (0.45, "#dd8411", 150)):
        image = QImage(width, 40, QImage.Format.Format_RGB32)
        image.fill(QColor(colour))
        film.add(image, seconds)
    frames = frames_of(io.BytesIO(film.gif(Budget())))
    assert [(each.size, each.getpixel((100, 39)), length) for each, length in frames] == [
        ((101, 40), (0x2F, 0x6F, 0xD6), 100),
        ((101, 40), (255, 255, 255), 350),
        ((101, 40), (0xDD, 0x84, 0x11), 1500),
    ]


def test_the_window_records_one_card_as_it_changes(open_window, tmp_path):
    window, path = open_window(EXAMPLE), tmp_path / "a.gif"
    recording, card = window.features["recording"], window.cards[Slot.MAIN]
    settle(window, 5)
    with saving_to(path):
        choose(recording.menu, "Assignments…")
    settle(window, 5000)
    recording._take()
    seen = card.grab().toImage()
    click(recording.stop_button)
    wait_until(path.exists)
    (first, _), *_, (last, _) = frames_of(path)
    assert last.size == card.size().toTuple() and first != last
    for x in range(60, card.width() - 20, 40):
        y = card.height() // 2
        assert last.getpixel((x, y)) == pytest.approx(seen.pixelColor(x, y).getRgb()[:3], abs=24)


def test_a_picture_for_a_slide_has_its_size_and_leaves_the_window_as_it_was(open_window, tmp_path):
    window, path = open_window(EXAMPLE), tmp_path / "a.png"
    card = window.cards[Slot.MAIN]
    settle(window, 100)
    before = card.size()
    with saving_to(path):
        window.features["slides"].save(card)
    wait_until(lambda: path.exists() and card.size() == before)
    assert QImage(str(path)).size().toTuple() == (1920, 1080) and theme.scale == 1


def test_an_unknown_ending_is_refused(open_window, tmp_path):
    window = open_window(EXAMPLE)
    settle(window)
    answer(tmp_path / "a.gif", Answer.Ok, tmp_path / "beta 0.4")
    choose(window.features["exporting"].menu, "Picture of the whole view…")
    wait_until((tmp_path / "beta 0.4.png").exists)
    assert not list(tmp_path.glob("a.*"))


def test_the_figure_command_records_a_run(tmp_path):
    path = tmp_path / "a.gif"
    options = ["--plot", "histogram", "--size", "800x450", "--slide", "--seconds", "1", "-n", "1024"]
    command = [sys.executable, "-m", "tallyscope.gui.app.launch", "figure", EXAMPLE, "-o", path, *options]
    subprocess.run(command, check=True, capture_output=True)
    frames = frames_of(path)
    assert len(frames) == 10 and frames[0][0].size == (800, 450)


def test_a_recording_that_cannot_be_written_leaves_no_thread(open_window, tmp_path):
    window = open_window(EXAMPLE)
    settle(window, 5)
    before, recording = set(threading.enumerate()), window.features["recording"]
    recording.start(window.desk, tmp_path / "missing" / "a.gif")
    film, (packer,) = recording._taking[0], set(threading.enumerate()) - before
    answer(Answer.Discard)
    recording.close()
    wait_until(lambda: not packer.is_alive())
    assert film.gif(Budget())


def test_a_slides_large_type_does_not_stretch_a_small_window(open_window, tmp_path):
    window, path = open_window(EXAMPLE, (900, 560)), tmp_path / "a.png"
    settle(window, 100)
    with saving_to(path):
        window.features["slides"].save(window.cards[Slot.MAIN])
    wait_until(path.exists)
    assert window.size().toTuple() == (900, 560)


@pytest.mark.parametrize("quitting", [False, True])
def test_a_recording_that_cannot_be_written_is_kept_for_another_place(open_window, tmp_path, quitting):
    window, path = open_window(EXAMPLE), tmp_path / "a.gif"
    recording = window.features["recording"]
    recording.start(window.cards[Slot.MAIN], tmp_path / "unplugged" / "a.gif")
    answer(Answer.Save, None, Answer.Save, path)
    if quitting:
        assert window.close() and path.exists()
    else:
        recording.stop()
        wait_until(path.exists)
    assert frames_of(path)
