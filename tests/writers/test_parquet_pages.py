"""Whoever encodes a column, other readers find the same values in it, and statistics that are true."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.writers.parquet_cases import check_random_columns


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([1, 9, 200, 5000]))
def test_some_rows_of_any_columns_read_back(seed, rows):
    check_random_columns(Random(seed), rows)


@pytest.mark.parametrize("seed", range(2))
def test_columns_of_several_pages_read_back(seed):
    check_random_columns(Random(seed), 100_000)
