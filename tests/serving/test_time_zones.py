"""SQL tells timestamps with a zone from those without, so a request's must be of the kind that `fit` saw."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

import tfmeta
from tests.support import schema_of
from tests.transforms.support import feature, tensors, transform, xs

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 21), ("America/New_York", 21), (None, 3)])
def test_a_time_has_the_zone_that_fit_saw(zone, hour):
    schema = schema_of(feature("x", "INT") + transform("t", "hour(x AT TIME ZONE 'Asia/Tokyo')", key="sql"))
    data, other_kind = (xs([NOON], pa.timestamp("ms", each)) for each in (zone, None if zone else "UTC"))
    fitted = tfmeta.fit(data, schema)
    prepare = tfmeta.Preprocessor(fitted)
    results = tensors(data, fitted), prepare({"x": NOON.isoformat()}), prepare(other_kind), tensors(other_kind, fitted)
    assert [each["t"].tolist() for each in results] == [[hour]] * 4
