"""Files of samples, as spreadsheets and pages leave them."""

import pytest

from tallyscope.engine import InputError, load
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.formats.samples.layouts import recognise
from tallyscope.engine.formats.samples.reading import read_lines


def states_in(text):
    problem = load(parse("p cnf 3 1\n1 2 0\n").instance)
    return read_lines(text.encode(), 1, recognise(text.encode(), problem), problem).states.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x1,x2,x3,\n1,0,1,\n0,1,0,\n",
        "My samples,,\n,,\nx1,x2,x3\n1,0,1\n0,1,0\n",
        "sep=;\n1;0;1\n0;1;0\n",
        "```\n1 -2 3 0\n-1 2 -3 0\n```\n",
    ],
)
def test_what_stands_around_the_samples_is_skipped(text):
    assert states_in(text) == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [("1,0,1\n#DIV/0!,1,0\n", 2, "spreadsheet"), ("My samples\n1,0,1\n", 1, "neither")],
)
def test_no_row_is_dropped_in_silence(text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        states_in(text)
    assert raised.value.line == line
