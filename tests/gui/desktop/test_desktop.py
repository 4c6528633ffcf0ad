import os
import plistlib
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtGui import QImage

from support.window import wait_until
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.gui.app.launch import main
from tallyscope.gui.desktop import desktop
from tallyscope.gui.desktop.linux import Linux
from tallyscope.gui.desktop.macos import MacOS
from tallyscope.gui.desktop.systems import this_desktop

EXAMPLE = RESOURCES / "examples/20-spanning-trees.tally"
only_posix = pytest.mark.skipif(os.name != "posix", reason="the stand-in program is a shell script")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Everything that a desktop changes is in here, or in a registry key of the test's own."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(home))
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def classes(monkeypatch):
    if sys.platform != "win32":
        yield None
        return
    key = rf"HKEY_CURRENT_USER\Software\Tallyscope\Test{os.getpid()}"
    monkeypatch.setattr("tallyscope.gui.desktop.windows.CLASSES", key)
    yield (classes := QSettings(key, QSettings.Format.NativeFormat))
    classes.clear()


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    """It notes its argument beside itself, in a folder whose name needs quoting."""
    program = tmp_path / "Zoë's $HOME & `co`" / "tallyscope-window"
    desktop.write(program, b'#!/bin/sh\nprintf %s "$1" > "$0.part"; mv "$0.part" "$0.given"\n')
    program.chmod(0o755)
    monkeypatch.setattr(desktop, "installed_program", lambda: program)
    return program


def ours(home):
    return [path for path in home.rglob("*") if "tallyscope" in path.name.lower()]


def test_the_command_adds_and_removes_only_its_own(home):
    neighbour = this_desktop().entry.with_name("other")
    for _ in range(2):
        assert main(["desktop", "add"]) == 0
    neighbour.write_text("theirs")
    assert this_desktop().entry.exists()
    for _ in range(2):
        assert main(["desktop", "remove"]) == 0
    neighbour.unlink()
    assert not [path for path in ours(home) if path.is_file()]


def test_the_menu_item_adds_then_removes(open_window):
    action = open_window(EXAMPLE).features["menu-entry"].action
    action.trigger()
    assert this_desktop().entry.exists() and action.iconText().startswith("Remove from")
    action.trigger()
    assert not this_desktop().entry.exists() and action.iconText().startswith("Add to")


@pytest.mark.skipif(
    not all(map(shutil.which, ["gio", "update-mime-database", "update-desktop-database"])),
    reason="it needs a desktop's own tools",
)
def test_a_linux_desktop_opens_an_experiment(qtbot, program):
    Linux().add()
    subprocess.run(["gio", "open", EXAMPLE], check=True)
    wait_until(program.with_suffix(".given").exists)
    assert program.with_suffix(".given").read_text() == str(EXAMPLE)


@only_posix
def test_the_mac_bundle_runs_the_program_and_claims_experiments(home, program):
    MacOS().add()
    contents = home / "Applications/Tallyscope.app/Contents"
    properties = plistlib.loads((contents / "Info.plist").read_bytes())
    [file_type], [document] = properties["UTExportedTypeDeclarations"], properties["CFBundleDocumentTypes"]
    assert document["LSItemContentTypes"] == [file_type["UTTypeIdentifier"]]
    assert file_type["UTTypeTagSpecification"] == {"public.filename-extension": ["tally"]}
    assert QImage(contents / "Resources" / properties["CFBundleIconFile"]).width() == 512
    subprocess.run([contents / "MacOS" / properties["CFBundleExecutable"], "a b"], check=True)
    assert program.with_suffix(".given").read_text() == "a b"
    MacOS().remove()
    assert not ours(home)


@pytest.mark.skipif(sys.platform != "win32", reason="it needs the registry")
@pytest.mark.parametrize("theirs", [{}, {".tally/Default": "Other", ".tally/OpenWithProgids/Other": ""}])
def test_the_registry_is_left_as_it_was_found(classes, program, theirs):
    for key, value in theirs.items():
        classes.setValue(key, value)
    this_desktop().add()
    assert classes.value(".tally/Default") == theirs.get(".tally/Default", "Tallyscope.Experiment")
    assert classes.value("Tallyscope.Experiment/shell/open/command/Default") == f'"{program}" "%1"'
    this_desktop().remove()
    assert classes.childGroups() == ([".tally"] if theirs else [])
    assert {key: classes.value(key) for key in theirs} == theirs and len(classes.allKeys()) == len(theirs)


def test_with_no_console_a_bad_file_is_explained_and_an_event_opens_another(tmp_path):
    script = """
        import sys
        from PySide6.QtCore import QSettings
        from PySide6.QtGui import QFileOpenEvent
        from PySide6.QtWidgets import QApplication
        from tallyscope.gui.app.launch import main_window
        from tallyscope.gui.app.window import Window

        def show(window):
            def open_another(text, _):
                print(text, file=sys.__stdout__)
                app = QApplication.instance()
                app.sendEvent(app, QFileOpenEvent(sys.argv[2]))

            window.session.told.connect(open_another)
            window.file_opened.connect(lambda path: print(path.name, file=sys.__stdout__, flush=True))
            window.file_opened.connect(lambda _: QApplication.exit())

        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, ".")
        Window.show, sys.stdout, sys.stderr = show, None, None
        sys.exit(main_window())
    """
    words = [sys.executable, "-c", textwrap.dedent(script), "gone.tally", EXAMPLE]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=180, check=True)
    complaint, opened = done.stdout.splitlines()
    assert complaint.startswith("gone.tally: it cannot be read") and opened == EXAMPLE.name
