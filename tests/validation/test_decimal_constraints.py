"""decimal_constraints and ISO cells, against references that take one row at a time."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of

digits = st.builds(
    lambda number, scale: Decimal(f"{number}e-{scale}"),
    st.integers(-1200, 1200) | st.integers(-(10**30), 10**30),
    st.integers(0, 4),
)


def offenders(numbers, least, most, scale):
    """Each number is a Fraction, or None."""
    tests = {
        "decimal_min": lambda number: number < Fraction(least),
        "decimal_max": lambda number: number > Fraction(most),
        "decimal_scale": lambda number: (number * 10**scale).denominator != 1,
    }
    rows = {rule: [row for row, n in enumerate(numbers) if n is not None and test(n)] for rule, test in tests.items()}
    return {rule: found for rule, found in rows.items() if found}


def found_in(data, declared, least, most, scale):
    limits = f'decimal_constraints {{ min: "{least}" max: "{most}" scale: {scale} }}'
    report = tfmeta.validate(data, schema_of(f'feature {{ name: "x" {declared} {limits} }}'), max_examples=100)
    return {found.rule: [example.row for example in found.examples] for found in report.anomalies}


@settings(max_examples=40)
@given(st.lists(digits, min_size=2, max_size=8), st.integers(0, 4))
def test_bounds_and_scale_agree_with_exact_arithmetic(tmp_path_factory, numbers, scale):
    limits = *sorted(numbers[:2]), scale
    cells, as_decimal = [*numbers, None], "type: FLOAT logical_type: DECIMAL"
    wanted = offenders([None if cell is None else Fraction(cell) for cell in cells], *limits)
    for stored in (pa.decimal128(38, 4), pa.decimal256(76, 20)):
        assert found_in(pa.table({"x": pa.array(cells, stored)}).to_batches(3), as_decimal, *limits) == wanted
    path = tmp_path_factory.mktemp("cells") / "a.jsonl"
    path.write_text("".join(f'{{"x": {"null" if cell is None else cell}}}\n' for cell in cells))
    assert found_in(path, as_decimal, *limits) == wanted
    for width in (np.float64, np.float32, np.float16):
        floats = np.array(
            [number for number in map(float, numbers) if abs(number) < float(np.finfo(width).max)] or [0], width
        )
        spelled = [Fraction(str(number)) for number in floats]
        assert found_in(pa.table({"x": floats}), "type: FLOAT", *limits) == offenders(spelled, *limits)
    integers = [int(number) % 2**63 if abs(number) >= 2**63 else int(number) for number in numbers]
    for declared in ("type: INT", as_decimal):
        assert found_in(pa.table({"x": integers}), declared, *limits) == offenders([*map(Fraction, integers)], *limits)


def test_infinity_breaks_a_bound_and_nan_none():
    table = pa.table({"x": [np.nan, np.inf, -np.inf, 1e300, 5e-324]})
    assert found_in(table, "type: FLOAT", "-1e999", "1e999", 2) == {
        "decimal_max": [1],
        "decimal_min": [2],
        "decimal_scale": [4],
    }


@pytest.mark.parametrize(("most", "verdict"), [("0.2", "holds"), ("0.05", "broken"), ("0.1", "unchecked")])
def test_statistics_settle_a_bound_unless_it_is_within_their_rounding(most, verdict):
    schema = schema_of(f'feature {{ name: "x" type: FLOAT decimal_constraints {{ max: "{most}" }} }}')
    report = tfmeta.validate_statistics(tfmeta.compute_statistics(pa.table({"x": np.float32([0.1])})), schema)
    assert ("unchecked" if report.unchecked else "holds" if report.ok else "broken") == verdict


zones = st.none() | st.integers(-23 * 60, 23 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
moments = st.builds(
    lambda moment, zone: moment.replace(tzinfo=zone),
    st.datetimes(datetime.fromisoformat("0002-01-01"), datetime.fromisoformat("9998-01-01")),
    zones,
)


@settings(max_examples=40)
@given(st.lists(moments, min_size=1, max_size=6), st.sampled_from("T "))
def test_iso_cells_are_the_times_that_python_reads_and_come_back_from_an_output(tmp_path_factory, times, separator):
    folder, schema = (
        tmp_path_factory.mktemp("times"),
        schema_of('feature { name: "x" type: INT logical_type: TIMESTAMP }'),
    )
    (folder / "a.csv").write_text("x\n" + "".join(f"{time.isoformat(separator)}\n" for time in times))
    wanted = [time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC) for time in times]
    assert tfmeta.read(folder / "a.csv", schema).read_all()["x"].to_pylist() == wanted
    tfmeta.validate(folder / "a.csv", schema, good=folder / "a.jsonl")
    lines = (folder / "a.jsonl").read_text().splitlines()
    assert [datetime.fromisoformat(line.split('"')[3]) for line in lines] == wanted
