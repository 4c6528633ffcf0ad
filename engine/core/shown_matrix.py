"""The matrix whose determinant counts a problem, for showing beside its picture."""

from dataclasses import dataclass

from tallyscope.engine.core.arrays import Array


@dataclass(frozen=True, eq=False)
class ShownMatrix:
    """values[i] stands at (rows[i], columns[i]), and repeated places add up."""

    title: str
    sentence: str  # how the count comes from it
    labels: tuple[str, ...]  # of the rows
    rows: Array
    columns: Array
    values: Array
    variables: Array | None = None  # the two-valued variable behind each value, or −1
    column_labels: tuple[str, ...] | None = None  # where they are not the rows'
    struck: int | None = None  # a row and column that the determinant leaves out
    principal: bool = False  # a state's weight is the determinant of its own rows and columns
