"""A telescoping product, as its plot needs it."""

from dataclasses import dataclass

from tallyscope.engine.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Product:
    """Natural logarithms of the factors, each with its own interval."""

    axis: str
    labels: tuple[str, ...]
    logs: Array
    lows: Array
    highs: Array
    log_first: float
    chances: bool = False  # if so, the factors divide
    exact: Array | None = None

    @property
    def log_count(self) -> float:
        """The logarithm of the count that the factors give."""
        return self.log_first + float(self.logs.sum()) * (-1 if self.chances else 1)
