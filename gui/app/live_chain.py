"""The replica on show. It has a chain of its own, so it waits for neither the run nor the exact answer."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import Cancelled
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Sampler, Trial
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.run import FOLLOWED
from tallyscope.engine.samplers.external.source import External
from tallyscope.engine.samplers.replica import Replica, exact_sample
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.pictures.layout import same_but_for_layout

if TYPE_CHECKING:
    from tallyscope.gui.app.session import Session

Order = Callable[[Replica], Trial]
_MOST_SWEEPS = 100  # for one order
_SECONDS_FOR_EXACT = 10
_SECONDS_BETWEEN_CHAINS = 0.07  # while a slider is dragged


class LiveChain:
    """One task at a time carries out the orders given so far, while another prepares the next chain."""

    def __init__(self, session: "Session", tell: Callable[[Trial], object]):
        self._session, self._tell = session, tell
        self.kind: type[Chain] | None = None  # None unless the first sampler is a chain
        self.replica: Replica | None = None
        self._experiment: Experiment | None = None  # of the latest chain that was asked for
        self._prepared_kind: type[Chain] | None = None
        self._newest: Chain | None = None  # which the replica may not have taken up yet
        self._next_chain_at = 0.0
        self._fits = False  # that chain could be made
        self._orders: list[Order] = []
        self._preparing: Task | None = None
        self._moving: Task | None = None

    @property
    def is_busy(self) -> bool:
        """Whether something that was asked for is not yet on show."""
        return bool(self._moving or (self._orders and self.kind and (self._fits or not self._experiment)))

    @property
    def is_ready(self) -> bool:
        """Whether an order would be begun at once."""
        return bool(self.replica and self._fits and not self._moving)

    @property
    def _frame(self) -> Frame | None:
        """The session's, unless it is from before an edit."""
        frame, now = self._session.frame, self._session.experiment
        return (
            frame
            if _has_same_variables(frame.experiment, now) and _has_same_chain(frame.experiment, now)
            else None
        )

    def order(self, order: Order) -> None:
        """Have this done to the replica, after whatever was asked before."""
        self._orders.append(order)
        self._carry_out()

    def move_on(self, updates: int) -> None:
        """Order so many updates, or as many as are worth waiting for."""
        self.order(lambda replica: replica.move_on(min(updates, _MOST_SWEEPS * replica.chain.sweep)))

    def start_exactly(self) -> None:
        """Go to an exact sample. The replica runs on until one is found."""
        if self.replica is None:  # its button outlasts it while its card is out of sight
            return
        session, replica, frame = self._session, self.replica, self._frame
        chain, stream = replica.chain, replica.next_stream()
        reference = frame.truth.reference if frame and frame.truth else None

        def arrive(state: Array) -> None:
            if self.replica is replica and replica.chain is chain:
                self.order(lambda _: replica.start_at(state, "It starts from an exact sample."))

        session.background(
            lambda budget: exact_sample(
                chain.problem, reference, stream, Budget(_SECONDS_FOR_EXACT, parent=budget)
            ),
            arrive,
            lambda reason: session.complain(f"There is no exact sample to start from: {reason}."),
        )

    def forget(self) -> None:
        """Drop the replica, so that the next one begins at its chain's start."""
        for task in (self._preparing, self._moving):
            if task:
                task.cancel()
        for chain in {self._newest, self.replica.chain if self.replica else None}:
            _retire(chain)
        self._newest = self.kind = self.replica = self._experiment = self._preparing = self._moving = None
        self._orders, self._fits = [], False

    def follow(self) -> None:
        """Keep up with the document. Of several quick edits, only the latest gets a chain."""
        experiment = self._session.experiment
        if self._experiment and not _has_same_variables(self._experiment, experiment):
            self.forget()
        kind, known = self._first_sampler(), self._experiment
        if kind is None:
            self.kind = None
        elif not issubclass(kind, Chain):
            self.forget()
        else:
            self.kind = kind
            is_ready = known and kind is self._prepared_kind and _has_same_chain(known, experiment)
            is_too_soon = self._session.pace.running and time.monotonic() < self._next_chain_at
            if not (is_ready or is_too_soon or self._preparing):
                self._prepare(kind, experiment)

    def _prepare(self, kind: type[Chain], experiment: Experiment) -> None:
        """The solver may finish no problem during a drag, so one is built here, unless that runs code."""
        frame = self._frame
        problem, reference = frame and frame.problem, frame.truth.reference if frame and frame.truth else None
        can_build = self.replica and not self.replica.chain.problem.is_opaque
        if not (problem or can_build) or (kind.needs_reference and not reference):
            return
        self._experiment, self._prepared_kind, self._fits = experiment, kind, True
        self._next_chain_at = time.monotonic() + _SECONDS_BETWEEN_CHAINS

        def prepare(budget: Budget) -> Chain:
            made = problem or experiment.without_drafts().problem()
            chain = kind(made, experiment.samplers[0].options, reference, Budget(parent=budget))
            try:
                budget.check()
            except Cancelled:
                _retire(chain)
                raise
            self._newest = chain
            return chain

        self._preparing = self._session.background(prepare, self._adopt, self._give_up)

    def _first_sampler(self) -> type[Sampler] | None:
        """None if that is not known yet."""
        frame, name = self._frame, self._session.experiment.samplers[0].name
        if frame and frame.snapshots:
            return Sampler if frame.snapshot.failure else frame.snapshot.sampler
        if self._experiment and name in (self._experiment.samplers[0].name, self.kind and self.kind.name):
            return self.kind
        named = next((each for each in SAMPLERS if each.name == name), None)
        return named if named and named.offered else None

    def _adopt(self, chain: Chain) -> None:
        assert self._experiment
        self._preparing = None
        if self.replica:
            self._orders.insert(0, partial(_hand_over, chain))
        else:
            self.replica = Replica(chain, Stream(self._experiment.seed).child(FOLLOWED))
        self._carry_out()

    def _give_up(self, _: str) -> None:
        """The run meets the same fault, and reports it."""
        self._preparing = self._moving = None
        self._orders, self._fits = [], False

    def _carry_out(self) -> None:
        waits = self._moving or not self._fits or (self._preparing and not self._session.pace.running)
        if (replica := self.replica) and self._orders and not waits:
            orders, self._orders = self._orders, []
            self._moving = self._session.background(
                lambda _: [order(replica) for order in orders][-1], self._finish, self._give_up
            )

    def _finish(self, trial: Trial) -> None:
        self._moving = None
        self._tell(trial)
        self._carry_out()


def _has_same_variables(one: Experiment, other: Experiment) -> bool:
    alike = (one.model, one.seed) == (other.model, other.seed)
    return alike and same_but_for_layout(one.instance, other.instance)


def _has_same_chain(one: Experiment, other: Experiment) -> bool:
    return (one.settings, one.pins, one.samplers[0]) == (other.settings, other.pins, other.samplers[0])


def _hand_over(chain: Chain, replica: Replica) -> Trial:
    _retire(replica.chain)
    return replica.adopt(chain)


def _retire(chain: Chain | None) -> None:
    if chain:
        chain.budget.cancel()
    if isinstance(chain, External):
        chain.close()
