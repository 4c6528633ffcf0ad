"""macOS, where an application is a folder whose Info.plist says which files it opens."""

import platform
import plistlib
import shlex
from pathlib import Path

from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.desktop.desktop import FILE_KIND, NAME, Desktop, notify, remove_empty, write, write_icon

_IDENTIFIER, _TYPE = "local.tallyscope", "local.tallyscope.experiment"
_REGISTER = (
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
)


class MacOS(Desktop):
    """A bundle of three files in the user's own Applications folder."""

    menu = "your Applications folder"

    def __init__(self) -> None:
        self._bundle = Path.home() / f"Applications/{NAME}.app"
        self.entry = self._bundle / "Contents/Info.plist"
        self._script = self._bundle / f"Contents/MacOS/{NAME}"
        self._icon = self._bundle / f"Contents/Resources/{NAME}.icns"

    def _add(self, program: Path) -> None:
        write_icon(self._icon, 512)
        write(self._script, f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'.encode())
        self._script.chmod(0o755)
        document = {
            "CFBundleTypeName": FILE_KIND,
            "CFBundleTypeRole": "Editor",
            "LSItemContentTypes": [_TYPE],
        }
        file_type = {
            "UTTypeIdentifier": _TYPE,
            "UTTypeDescription": FILE_KIND,
            "UTTypeConformsTo": ["public.json"],
            "UTTypeTagSpecification": {"public.filename-extension": [SUFFIX.removeprefix(".")]},
        }
        properties = {
            "CFBundleName": NAME,
            "CFBundleIdentifier": _IDENTIFIER,
            "CFBundlePackageType": "APPL",
            "CFBundleExecutable": self._script.name,
            "CFBundleIconFile": self._icon.name,
            "CFBundleDocumentTypes": [document | {"LSHandlerRank": "Owner"}],
            "UTExportedTypeDeclarations": [file_type],
            "LSArchitecturePriority": [platform.machine()],  # or a script is taken to need Rosetta
            "NSHighResolutionCapable": True,
        }
        write(self.entry, plistlib.dumps(properties))
        notify(_REGISTER, "-f", self._bundle)

    def _remove(self) -> None:
        notify(_REGISTER, "-u", self._bundle)
        for path in (self._icon, self._script, self.entry):
            path.unlink(missing_ok=True)
        remove_empty(self._icon.parent, self._script.parent, self.entry.parent, self._bundle)
