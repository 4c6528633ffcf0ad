"""Use the window at random, and print each fault: python tests/stress/random_actions.py ACTIONS SEED...

With NUMBA_BOUNDSCHECK=1 and a TALLYSCOPE_CACHE of its own, it also finds indices out of range.
"""

import faulthandler
import gc
import os
import random
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
sys.path.insert(0, str(Path(__file__).parents[1]))

from PySide6.QtCore import QSettings, QStandardPaths, QTimer, qInstallMessageHandler

from support.fuzzing import write_odd_files
from support.monkey import Monkey
from tallyscope.engine.run.examples import examples
from tallyscope.gui.app.application import application

faulthandler.enable()
qInstallMessageHandler(lambda _, __, text: "plugin does not support" in text or print(text))
application()
gc.disable()  # as in the product, only this thread may collect
collector = QTimer(interval=3000, timeout=gc.collect)
collector.start()
actions, *seeds = map(int, sys.argv[1:])
seen = set()
for seed in seeds:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "files")
        folder.mkdir()
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, name)
        QStandardPaths.writableLocation = lambda _: name
        write_odd_files(folder, random.Random(seed), 60)
        monkey = Monkey(seed, folder, [example.path for example in examples()])
        faulthandler.dump_traceback_later(200 + actions, exit=True)
        faults = monkey.play(actions)
    print(f"seed {seed}: {actions} actions, {monkey.comparisons} checks, {len(faults)} faults", flush=True)
    for fault in faults.keys() - seen:
        print(f"--- {fault}\n{faults[fault]}", flush=True)
    seen |= faults.keys()
sys.exit(bool(seen))
