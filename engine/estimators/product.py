"""A telescoping product, as its plot needs it."""

from dataclasses import dataclass

from tallyscope.engine.base.arrays import Array


@dataclass(frozen=True, eq=False)
class Product:
    """Natural logarithms of the factors, each with its own interval. A factor with no samples yet is NaN.

    ln Z is `log_first` plus the sum of the logs, or minus it where the factors are `chances`.
    """

    axis: str
    labels: tuple[str, ...]
    logs: Array
    lows: Array
    highs: Array
    log_first: float
    chances: bool = False
    exact_logs: Array | None = None
