"""How fast the stage goes at each rate of the speed slider, and how it keeps from flashing."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.moves import Moves

CALM_SECONDS = 0.35  # between changes of the whole picture, so that nothing flashes three times a second
FOLLOWABLE = 10  # trials or updates a second, below which each one's moves are played
_MOVES_A_TRIAL, _FEW_MOVES = 2, 100
# A chain may make more sweeps a second the more variables it has, since each is then a smaller speck.
_FEWEST_SWEEPS, _MOST_SWEEPS, _VARIABLES_A_SWEEP = 6, 180, 150
_PATCHES, _LARGE_CHANGE = 64, 0.1


def moves_a_second(moves: Moves | None, rate: float) -> float:
    """A long trial goes faster, or it would take an hour."""
    return _MOVES_A_TRIAL * rate * math.sqrt(max(1.0, len(moves) / _FEW_MOVES) if moves else 1.0)


def updates_a_second(chain: Chain, rate: float) -> float:
    """One at the slowest. The larger the picture, the more steeply it rises to its limit."""
    sweeps = min(max(len(chain.problem.variables) / _VARIABLES_A_SWEEP, _FEWEST_SWEEPS), _MOST_SWEEPS)
    most = chain.sweep * sweeps
    return min(most, math.pow(rate, max(1.0, math.log10(most / _FEWEST_SWEEPS))))


def is_large_change(before: Array | None, after: Array) -> bool:
    """Whether whole patches change together, which is a flash, and not just specks within them."""
    if before is None or len(before) != len(after) or not len(after):
        return False
    firsts = np.arange(0, len(after), -(-len(after) // _PATCHES))
    shifts = np.add.reduceat(np.sign(after - before), firsts, dtype=np.int32)
    return bool(np.abs(shifts).sum() > _LARGE_CHANGE * len(after))
