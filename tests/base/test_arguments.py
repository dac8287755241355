import numpy as np
import pytest

from fixvox import FixvoxError
from fixvox.base.arguments import number, whole_number
from fixvox.base.workers import checked_jobs
from fixvox.recipe import make_recipe


def test_numpy_s_numbers_and_arrays_pass():
    assert (checked_jobs(np.int64(2)), number("n", np.float32(0.5), 0, 1)) == (2, 0.5)
    assert make_recipe(boost=np.array(["ann", "bob"])).tasks[0].boost == ("ann", "bob")
    assert make_recipe(boost=set()).tasks[0].boost == ()


@pytest.mark.parametrize("given", [0, 6, "2", None, float("nan"), 10**400])
@pytest.mark.parametrize("check", [number, whole_number])
def test_others_are_refused(check, given):
    with pytest.raises(FixvoxError, match=r"order must be a .*number from 1 to 5"):
        check("order", given, 1, 5)
