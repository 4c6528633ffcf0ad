"""UAI evidence files: which network one belongs to, and what it observes."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.networks.uai import Words
from tallyscope.engine.formats.reading import suffix_of
from tallyscope.engine.instances.network import MAX_TABLE_ENTRIES, Network

EVIDENCE_SUFFIX = ".evid"
_MOST_TO_NAME = 3
Case = dict[int, int]  # values by variable


def network_beside(evidence: Path) -> Path:
    """The UAI file in the same folder whose name begins the evidence file's, the longest if several do."""
    fitting = [path for path in _beside(evidence, ".uai") if _may_belong(evidence, path)]
    if not fitting:
        raise InputError("evidence needs its network beside it, as a.uai is beside a.uai.evid")
    return max(fitting, key=lambda path: len(_stem(path)))


def notes_on_evidence(network: Path) -> tuple[str, ...]:
    """Names any evidence for this network that lies beside it."""
    if suffix_of(network) != ".uai":
        return ()
    fitting = (path for path in _beside(network, EVIDENCE_SUFFIX) if _may_belong(path, network))
    names = [path.name for path in fitting if _stem(network_beside(path)) == _stem(network)]
    note = f"No evidence is applied. To apply it, open {' or '.join(names[:_MOST_TO_NAME])} instead."
    return (note,) if names else ()


def _beside(path: Path, suffix: str) -> list[Path]:
    return sorted(each for each in path.parent.glob("*") if suffix_of(each) == suffix)


def _stem(network: Path) -> str:
    return network.name.lower().rpartition(".uai")[0]


def _may_belong(evidence: Path, network: Path) -> bool:
    """net1.uai goes with net1-PR.uai.evid and net1.2.evid, but not net12.evid or net1_2.uai.evid."""
    rest = r"(?![^\W_]|[\W_]\d.*\.uai\.)"
    return bool(re.match(re.escape(_stem(network)) + rest, evidence.name.lower()))


def read_evidence(text: str, network: Network) -> tuple[Case, tuple[str, ...]]:
    """The first case, and notes. Newer files hold one case; older ones begin with how many they hold."""
    found: dict[bool, tuple[Case, int]] = {}
    errors = []
    for older in (False, True):
        try:
            found[older] = _first_case(Words(text), network, older)
        except InputError as error:
            errors.append(error)
    lines = Words(text).lines()
    if not found:
        widths = [len(line) % 2 for line in islice(lines, 2)]
        raise errors[widths == [1, 1]]  # an older file's second line has a number, then pairs
    if len(found) == 2 and found[False][0] != found[True][0]:
        del found[not _is_older(lines)]
    values, cases = next(iter(found.values()))
    return values, (f"Only the first of its {cases:,} cases was read.",) if cases > 1 else ()


def _first_case(words: Words, network: Network, older: bool) -> tuple[Case, int]:
    count = words.whole("the number of cases", 1, MAX_TABLE_ENTRIES) if older else 1
    first = _case(words, network)
    for _ in range(count - 1):
        _case(words, network)
    if words.left:
        raise words.error("the first number does not fit the observations that follow", 0)
    return first, count


def _case(words: Words, network: Network) -> Case:
    values: Case = {}
    for _ in range(words.whole("the number of observations", 0, len(network.sizes))):
        variable = words.whole("a variable", 0, len(network.sizes) - 1)
        value = words.whole(f"the value of variable {variable}", 0, int(network.sizes[variable]) - 1)
        if values.setdefault(variable, value) != value:
            raise words.error(f"variable {variable} already has another value")
    return values


def _is_older(lines: Iterator[list[str]]) -> bool:
    """Where the numbers fit both layouts, the line ends must tell."""
    first, *rest = lines
    if len(first) % 2 and all(len(line) % 2 == 0 for line in rest):
        return False
    if len(first) == 1 and all(len(line) == 2 * int(line[0]) + 1 for line in rest):
        return True
    raise InputError("it could be one case or several; put each case on a line of its own")
