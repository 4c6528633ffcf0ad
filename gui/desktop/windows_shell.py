"""Calls to the Windows shell that Qt does not offer. Its own shortcuts cannot have an icon."""

import ctypes
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import UUID

assert sys.platform == "win32"

_SHELL_LINK = UUID("00021401-0000-0000-c000-000000000046").bytes_le
_I_SHELL_LINK = UUID("000214f9-0000-0000-c000-000000000046").bytes_le
_I_PERSIST_FILE = UUID("0000010b-0000-0000-c000-000000000046").bytes_le
_I_PROPERTY_STORE = UUID("886d8eeb-8cf2-4446-8d02-cdba1dbdcf99").bytes_le
_APPLICATION_ID = UUID("9f4c2855-9f79-4b39-a8d0-e1d42de1d5f3").bytes_le + (5).to_bytes(4, "little")
# Each method's place in its interface's table.
_QUERY_INTERFACE, _RELEASE, _SET_FOLDER, _SET_ICON, _SET_PATH, _SET_VALUE, _SAVE = 0, 2, 9, 17, 20, 6, 6
_IN_PROCESS, _WIDE_TEXT, _FILE_TYPES_CHANGED = 1, 31, 0x08000000


class _Property(ctypes.Structure):
    """A PROPVARIANT that holds text."""

    _fields_ = (("kind", ctypes.c_uint16), ("text", ctypes.c_wchar_p), ("unused", ctypes.c_void_p))


def name_this_process(identity: str) -> None:
    """The taskbar groups windows and shortcuts by this name."""
    ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(identity)


def announce_file_types() -> None:
    """Have Explorer read the registry again."""
    ctypes.windll.shell32.SHChangeNotify(_FILE_TYPES_CHANGED, 0, None, None)


def write_shortcut(path: Path, program: Path, icon: Path, identity: str) -> None:
    """A shortcut that starts the program in the user's home folder."""
    link, properties, file = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    ctypes.windll.ole32.CoInitialize(None)
    ctypes.oledll.ole32.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK, ctypes.byref(link))
    with ExitStack() as held:
        held.callback(_call, link, _RELEASE)
        for interface, view in ((_I_PROPERTY_STORE, properties), (_I_PERSIST_FILE, file)):
            _call(link, _QUERY_INTERFACE, interface, ctypes.byref(view))
            held.callback(_call, view, _RELEASE)
        _call(link, _SET_PATH, str(program))
        _call(link, _SET_FOLDER, str(Path.home()))
        _call(link, _SET_ICON, str(icon), 0)
        _call(properties, _SET_VALUE, _APPLICATION_ID, ctypes.byref(_Property(_WIDE_TEXT, identity)))
        _call(file, _SAVE, str(path), True)


def _call(interface: ctypes.c_void_p, place: int, *arguments: Any) -> None:
    """Call a COM method. A failure is raised as OSError."""
    prototype = ctypes.WINFUNCTYPE(ctypes.HRESULT, *[ctypes.c_void_p] * len(arguments))
    prototype(place, "method")(interface, *arguments)
