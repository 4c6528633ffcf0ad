"""Names for runs that share a plot."""

from collections.abc import Sequence

from tallyscope.engine.run.snapshot import Snapshot


def series_names(snapshots: Sequence[Snapshot]) -> list[str]:
    """Each sampler's label, with only as much more as tells the runs apart."""
    names = [_name(each, [other for other in snapshots if other.label == each.label]) for each in snapshots]
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _name(snapshot: Snapshot, alike: Sequence[Snapshot]) -> str:
    parts = [snapshot.label]
    if snapshot.method and any(other.method is not snapshot.method for other in alike):
        parts.append(snapshot.method.title)
    for parameter in snapshot.sampler.parameters:
        value = snapshot.options.get(parameter.name)
        if any(other.options.get(parameter.name) != value for other in alike):
            parts.append(f"{parameter.label} {value}")
    return " · ".join(dict.fromkeys(parts))
