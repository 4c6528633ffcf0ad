"""Redraw the manual's screenshots: python docs/draw_pictures.py"""

import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parent
PICTURES = {
    "window": ["01-four-clauses", "-n", "4000"],
    "ising": ["11-ising-grid", "-n", "20000", "--sampler", "glauber", "--dark"],
    "debugging": ["60-minimum-tree", "-n", "200000"],
}

for name, (example, *options) in PICTURES.items():
    source, picture = DOCS.parent / f"resources/examples/{example}.tally", DOCS / f"pictures/{name}.png"
    command = [sys.executable, "-m", "tallyscope.gui.launch", "figure", source, "-o", picture, *options]
    subprocess.run(command, check=True)
