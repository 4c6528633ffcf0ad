import math

import flint
import numpy as np
import pytest

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import Cancelled, OutOfReach
from tallyscope.engine.exact.determinant import Determinant


def determinant_of(matrix):
    rows, columns = np.nonzero(matrix)
    return Determinant(len(matrix), rows, columns, matrix[rows, columns], Budget())


@pytest.mark.parametrize("kind", ["general", "skew", "singular", "huge"])
def test_every_digit_and_the_sign_agree_with_flint(kind):
    rng = np.random.default_rng(1)
    for size in [0, 1, 2, 3, 4, 5, 6, 8, 12, 20, 40] * 4:
        matrix = rng.integers(-2, 3, (size, size)) * (rng.random((size, size)) < rng.uniform(0.15, 1))
        if kind == "skew":
            matrix = np.sign(matrix - matrix.T)
        if kind == "singular" and size > 2:
            matrix[0] = matrix[1] - matrix[2]
        if kind == "huge":
            matrix = matrix.astype(object) * 10**25 + matrix.T
        truth = int(flint.fmpz_mat(matrix.tolist()).det())
        assert determinant_of(matrix).exact(Budget()) == truth
        if truth and kind != "huge":
            assert determinant_of(matrix).log(Budget()) == pytest.approx(math.log(abs(truth)), abs=1e-8)


def test_a_pivot_that_is_a_multiple_of_a_prime_does_no_harm():
    prime = 2**31 - 1
    assert determinant_of(np.array([[prime, 1], [1, 1]])).exact(Budget()) == prime - 1
    assert determinant_of(np.array([[prime, 0], [0, -prime]])).exact(Budget()) == -(prime**2)


def test_it_can_be_cancelled_or_refused():
    determinant = determinant_of(np.eye(3, dtype=int))
    with pytest.raises(OutOfReach):
        determinant.exact(Budget(work=1e-9))
    with Budget() as cancelled:
        pass
    with pytest.raises(Cancelled):
        determinant.exact(cancelled)
