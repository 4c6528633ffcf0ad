"""Numbers are written one way."""

import math

import pytest

from tallyscope.engine.core.counts import number


@pytest.mark.parametrize(
    ("value", "figures", "text"),
    [
        (0, 4, "0"),
        (100, 4, "100"),
        (1234.5, 2, "1,200"),
        (-0.25, 4, "−0.25"),
        (9.9996, 4, "10"),
        (3e-7, 3, "3×10⁻⁷"),
        (1.25e20, 4, "1.25×10²⁰"),
        (-math.inf, 4, "−∞"),
        (math.nan, 4, "–"),
    ],
)
def test_a_number_has_separators_a_true_minus_and_no_padding(value, figures, text):
    assert number(value, figures) == text
