"""A large string domain is unpacked natively, and must behave as a small one does."""

import pickle

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tfmeta.proto import Schema, StringDomain

FILLER = [f"{number}" + "x" * 200 for number in range(400)]


def schema_with(domain):
    return Schema(feature=[{"name": "word", "type": "BYTES", "string_domain": domain}])


@settings(max_examples=25)
@given(st.lists(st.text(max_size=3)), st.lists(st.text(max_size=3), min_size=1), st.booleans())
def test_just_the_values_outside_it_are_blamed(words, cells, has_more_fields):
    more = {"name": "n", "is_categorical": "CATEGORICAL_YES"} if has_more_fields else {}
    schema, cells = schema_with({"value": [*words, *FILLER], **more}), [*cells, *words, FILLER[-1], "n"]
    report = tfmeta.validate(pa.table({"word": cells}), schema, max_examples=len(cells))
    rows = [example.row for anomaly in report.anomalies for example in anomaly.examples]
    assert rows == [row for row, cell in enumerate(cells) if cell not in {*words, *FILLER}]


@pytest.mark.parametrize("unknown_field", [b"", b"\x22\x03odd"])
def test_it_is_described_pickled_and_held_to_statistics(unknown_field):
    domain = StringDomain.FromString(StringDomain(value=["é", *FILLER]).SerializeToString() + unknown_field)
    schema, table = schema_with(domain), pa.table({"word": ["é", "odd"]})
    (anomaly,) = pickle.loads(pickle.dumps(tfmeta.Validator(schema))).validate(table).anomalies
    assert (anomaly.count, anomaly.expected) == (1, "one of the domain's 401 values, such as 'é'")
    (anomaly,) = tfmeta.validate_statistics(tfmeta.compute_statistics(table), schema).anomalies
    assert "'odd', 50% of the values" in anomaly.message
