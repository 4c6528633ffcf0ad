import numpy as np
import pytest

from tallyscope.engine import InputError, count, load, sample


def test_the_api_says_what_it_needs_and_takes_a_whole_float():
    problem = load(np.ones((3, 3)), "permanent")
    assert repr(problem) == "<permanent: 3×3 matrix · 9 entries above 0>"
    assert sample(problem, 1e2).shape == (100, 3)
    for wrong in (lambda: count("f.cnf"), lambda: sample("f.cnf", 5)):
        with pytest.raises(InputError, match="needs a problem, from load"):
            wrong()
    with pytest.raises(InputError, match="whole number"):
        sample(problem, 2.5)
