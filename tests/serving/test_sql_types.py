"""SQL sees the values of a request in the types that `fit` saw."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

import tfmeta
from tests.support import schema_of
from tests.transforms.support import LISTS, feature, tensors, transform, xs

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 21), ("America/New_York", 21), (None, 3)])
def test_a_time_has_the_zone_that_fit_saw(zone, hour):
    schema = schema_of(feature("x", "INT") + transform("t", "hour(x AT TIME ZONE 'Asia/Tokyo')", key="sql"))
    data, other_kind = (xs([NOON], pa.timestamp("ms", each)) for each in (zone, None if zone else "UTC"))
    fitted = tfmeta.fit(data, schema)
    prepare = tfmeta.Preprocessor(fitted)
    results = tensors(data, fitted), prepare({"x": NOON.isoformat()}), prepare(other_kind), tensors(other_kind, fitted)
    assert [each["t"].tolist() for each in results] == [[hour]] * 4


def test_the_zone_comes_from_the_fitted_schema():
    schema = schema_of(feature("x", "INT") + transform("t", "hour(x AT TIME ZONE 'Asia/Tokyo')", key="sql"))
    fitted = tfmeta.fit(xs([NOON]), schema)
    for each in fitted.fitted.input:
        each.ClearField("time_kind")
    assert tfmeta.Preprocessor(fitted)({"x": NOON.isoformat()})["t"].tolist() == [3]


@pytest.mark.parametrize("stored", [pa.decimal128(3, 2), pa.decimal128(38, 18)])
def test_a_number_is_a_decimal_if_fit_saw_decimals(stored):
    schema = schema_of(
        feature("x", "FLOAT") + transform("t", "floor(x * 100)::bigint", "fill { number: -1 }", key="sql")
    )
    data = xs([Decimal("0.29"), None], stored)
    fitted = tfmeta.fit(data, schema)
    prepare = tfmeta.Preprocessor(fitted)
    assert tensors(data, fitted)["t"].tolist() == prepare([{"x": 0.29}, {}])["t"].tolist() == [29, -1]
    assert prepare([{"x": 1e-300}, {"x": -5000}, {"x": 1e15}])["t"].tolist() == [0, -500_000, 10**17]
    for unheld in (float("nan"), 1e36, 1e300):
        with pytest.raises(tfmeta.DataError, match="first at row 1"):
            prepare([{"x": 1.0}, {"x": unheld}])


def test_lists_of_floats_are_rounded_to_the_scale():
    schema = schema_of(feature("x", "FLOAT", LISTS) + transform("t", "coalesce(x::varchar, '')", key="sql"))
    prepare = tfmeta.Preprocessor(tfmeta.fit(xs([[Decimal("1.10")]]), schema))
    assert prepare([{"x": [1.1, 0.1 + 0.2, 0.999]}, {}])["t"].tolist() == [b"[1.10, 0.30, 1.00]", b""]


@pytest.mark.parametrize(
    ("value", "stored", "sent"),
    [
        pytest.param(NOON.date(), pa.date64(), "2024-03-01", id="date64"),
        pytest.param(time(1), pa.time32("s"), 3600, id="time32"),
        pytest.param(time(1), pa.time64("us"), 3600 * 10**6, id="time64"),
        pytest.param(timedelta(hours=1), pa.duration("s"), 3600, id="duration"),
    ],
)
def test_a_time_is_of_the_kind_that_fit_saw(value, stored, sent):
    data = xs([value], stored)
    fitted = tfmeta.fit(data, schema_of(feature("x", "INT") + transform("t", "x::varchar", key="sql")))
    assert tfmeta.Preprocessor(fitted)({"x": sent})["t"].tolist() == tensors(data, fitted)["t"].tolist()


@pytest.mark.parametrize(
    ("kind", "value", "sent", "text"),
    [("FLOAT", Decimal("0.10"), 0.1, b"0.10"), ("INT", NOON, NOON.isoformat(), b"2024-03-01 12:00:00+00")],
)
def test_a_field_of_a_struct_has_the_type_that_fit_saw(kind, value, sent, text):
    struct = feature("x", "STRUCT", f"struct_domain {{ {feature('a', kind)} }}")
    schema = schema_of(struct + transform("t", "coalesce(x.a::varchar, '')", key="sql"))
    prepare = tfmeta.Preprocessor(tfmeta.fit(xs([{"a": value}]), schema))
    assert prepare([{"x": {"a": sent}}, {"x": {}}, {}])["t"].tolist() == [text, b"", b""]
