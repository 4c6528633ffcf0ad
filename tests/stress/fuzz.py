"""Give each parser damaged input, and print each fault: python tests/stress/fuzz.py SECONDS SEED [PARSER...]

The seconds are of the processor, for each parser, and leave out compiling. With NUMBA_BOUNDSCHECK=1
and a TALLYSCOPE_CACHE of its own, it also finds indices out of range.
"""

import faulthandler
import random
import sys
import time
import traceback
from pathlib import Path

from numba.core import event

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.fuzzing import is_accepted, next_input, targets

SLOW, HUNG = 3, 300  # seconds

faulthandler.enable()
seconds, seed, names = float(sys.argv[1]), sys.argv[2], sys.argv[3:] or targets()
seen = set()


def report(fault, text, details=""):
    if fault not in seen:
        seen.add(fault)
        print(f"--- {fault}\n{details}on {text[:600]!r}", flush=True)


for name in names:
    used, tried, accepted = 0.0, 0, 0
    while used < seconds:
        dice = random.Random(f"{seed} {name} {tried}")
        text, started = next_input(name, dice), time.process_time()
        if tried % 100 == 0:  # it waits for a thread, which is slow on a busy machine
            faulthandler.dump_traceback_later(HUNG, exit=True)
        with event.install_recorder("numba:compile") as compiled:
            try:
                accepted += is_accepted(name, text, dice)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                fault = f"{type(error).__name__} in {place.name}, line {place.lineno}"
                report(fault, text, traceback.format_exc(-4))
        took = 0 if compiled.buffer else time.process_time() - started
        if took > SLOW:
            report(f"{name} took {took:.0f} s", text)
        used, tried = used + took, tried + 1
    print(f"{name}: {tried:,} inputs in {used:.0f} s, {accepted:,} accepted", flush=True)
sys.exit(bool(seen))
