import pytest
from findmax import findmax

CASES = {
    "one": [4],
    "rising": [1, 2, 3],
    "falling": [9, 5, 2],
    "peak": [3, 8, 6],
    "equal": [7, 7],
    "mixed": [-5, 6, -1],
    "positive_last": [-2, -4, 1],
    "negative": [-1],
}


@pytest.mark.parametrize("numbers", CASES.values(), ids=CASES)
def test_findmax(numbers):
    read = iter([len(numbers), *numbers]).__next__
    assert findmax(read) == max(numbers)
