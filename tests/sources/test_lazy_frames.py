import polars as pl
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, places, read


def test_a_query_is_checked_without_being_collected(monkeypatch):
    monkeypatch.delattr(pl.LazyFrame, "collect")
    report = tfmeta.validate(pl.LazyFrame({"x": range(103)}).filter(pl.col("x") % 2 == 0), SMALL_X)
    assert (report.rows, places(report)) == (52, [(None, 50), (None, 51)])


def test_only_the_wanted_columns_are_computed():
    frame = pl.LazyFrame({"x": [1], "^.*$": ["one"], "text": ["one"]}).with_columns(pl.col("text").cast(pl.Int64))
    assert read(frame, SMALL_X).to_pydict() == {"x": [1]}
    with pytest.raises(tfmeta.ReadError, match="query of the LazyFrame failed"):
        read(frame)


def test_a_query_without_rows_has_its_columns():
    assert read(pl.LazyFrame({"x": [1]}).filter(False)).to_pydict() == {"x": []}
