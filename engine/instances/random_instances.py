"""Random preference lists and random points."""

import numpy as np

from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.instances.generators import GENERATORS, SEED, Generator
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.preferences import Preferences

_PEOPLE = Parameter("size", int, 50, "The number of people on each side.", 1, 1000)
_POINTS = Parameter("points", int, 30, "The number of points.", 1, 10_000)
_CLUSTERS = Parameter("clusters", int, 3, "The number of clusters, evenly spaced on a circle.", 1, 100)


def random_preferences(size: int, seed: int) -> Preferences:
    """So many people a side, each with a complete list in a uniformly random order."""
    names = (tuple(f"{side}{number}" for number in range(1, size + 1)) for side in "ab")
    orders = Stream(seed).generator().random((2, size, size)).argsort().astype(np.int32)
    first, second = (Rows.of_table(order) for order in orders)
    return Preferences(next(names), next(names), first, second)


def clustered_points(points: int, clusters: int, seed: int) -> Points:
    """Points in Gaussian clusters, whose centres lie on a circle."""
    angles = 2 * np.pi * np.arange(points) / clusters
    centres = np.column_stack([np.sin(angles), np.cos(angles)]) * np.sqrt(clusters)
    return Points(Stream(seed).generator().normal(centres, 0.4).round(3))


GENERATORS.add(
    Generator("preferences", "Random preferences", 80, Preferences, (_PEOPLE, SEED), random_preferences)
)
GENERATORS.add(
    Generator("points", "Clusters of points", 81, Points, (_POINTS, _CLUSTERS, SEED), clustered_points)
)
