"""One trial, played move by move."""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.moves import Move, Moves
from tallyscope.engine.core.sampler import Trial
from tallyscope.gui.pictures.picture import Shown

_DISSOLVE_SECONDS = 0.25


class Playback:
    """`position` counts the moves made, with a fraction for the one under way. A rest may follow them."""

    def __init__(
        self,
        trial: Trial,
        moves: Moves | None = None,
        rest: float = 0.0,
        dissolves: bool = False,
        trail: tuple[Array, ...] = (),
    ):
        self.trial, self._moves, self._dissolves = trial, moves, dissolves
        self._end = Shown(
            trial.state,
            trial.variables,
            trial.clauses,
            details=trial.details,
            trail=trail,
            dissolve=_DISSOLVE_SECONDS * dissolves,
        )
        self._count = len(moves) if moves else 0
        self._least = np.append(moves.least_seconds if moves else [], [rest] if rest else [])
        self.position, self.goal = 0.0, len(self._least)
        self._places = np.arange(self.goal + 1.0)
        self._pace, self._times = 0.0, self._places
        self._built: tuple[int, Move | None] = -1, None
        self.shown = self._picture()

    @property
    def has_moves_left(self) -> bool:
        """Whether some move has yet to end."""
        return self.position < self._count

    @property
    def is_over(self) -> bool:
        """Whether the rest has ended too."""
        return self.position >= len(self._least)

    @property
    def rested(self) -> float:
        """The share of the rest that has passed."""
        return 1.0 if self.is_over else max(0.0, self.position - self._count)

    @property
    def told(self) -> Trial:
        """The trial, with the sentences of the move on show."""
        move = self.shown.move
        if move is None or move.sentences == self.trial.sentences:
            return self.trial
        return replace(self.trial, sentences=move.sentences, accepted=None)

    def stop_after(self, moves: float) -> bool:
        """End the move under way, and stop after so many more. Says whether there were any to make."""
        made = math.ceil(self.position) if math.isinf(moves) or not moves else self.goal
        if moves == 1:
            self.position = float(made)
        self.goal = int(made + moves) if made + moves < self._count else len(self._least)
        self._redraw()
        return made < self._count

    def advance(self, seconds: float, pace: float) -> bool:
        """Go on at up to so many moves a second. Says whether that changed anything."""
        if self.position >= self.goal:
            return False
        if pace != self._pace:
            self._pace, self._times = pace, np.append(0, np.cumsum(np.maximum(self._least, 1 / pace)))
        now = np.interp(self.position, self._places, self._times) + seconds
        self.position = min(self.goal, float(np.interp(now, self._times, self._places)))
        self._redraw()
        return True

    def _redraw(self) -> None:
        if (shown := self._picture()).move is not self.shown.move or (shown.move and shown.move.gradual):
            self.shown = shown

    def _picture(self) -> Shown:
        trial, index = self.trial, max(0, math.ceil(self.position) - 1)
        if self._moves is None or index >= self._count:
            return self._end
        if self._built[0] != index:
            self._built = index, self._moves[index]
        move, seconds = self._built[1], float(self._times[index + 1] - self._times[index])
        assert move
        is_cut = not move.gradual or (self._dissolves and not self.position)
        return replace(
            self._end,
            state=move.state,
            variables=(),
            clauses=trial.clauses if index == self._count - 1 else {},
            move=move,
            phase=self.position - index,
            pace=1 / seconds,
            dissolve=min(_DISSOLVE_SECONDS, seconds) * is_cut,
        )
