"""The compiled schema."""

import pickle

from hypothesis import given

from tests.schema.sound import sound_schemas
from tests.support import schema_of
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.domains import IntValues


def test_named_domains_are_resolved_and_shared():
    first, second, bounded, dangling = compile_schema(
        schema_of("""
            string_domain { name: "words" value: ["a", "é"] } string_domain { name: "words" value: "later" }
            int_domain { name: "small" max: 0 }
            feature { domain: "words" } feature { domain: "words" } feature { domain: "small" } feature { domain: "?" }
        """)
    ).features
    assert first.domain is second.domain
    assert first.domain.values == ("a", "é")
    assert bounded.domain == IntValues(min=None, max=0)
    assert (dangling.domain, dangling.domain_name) == (None, "?")


def test_environments_are_resolved():
    compiled = compile_schema(
        schema_of("""
            default_environment: ["A", "B"]
            feature {} feature { not_in_environment: "B" }
            feature { in_environment: ["B", "C"] not_in_environment: "B" }
        """)
    )
    assert [feature.environments for feature in compiled.features] == [{"A", "B"}, {"A"}, {"A", "B", "C"}]


def test_a_later_change_to_the_proto_does_not_reach_it():
    schema = schema_of('feature { name: "x" string_domain { value: "a" } }')
    compiled = compile_schema(schema)
    schema.feature[0].string_domain.value.append("b")
    assert compiled.features[0].domain.values == ("a",)


@given(sound_schemas)
def test_it_pickles(schema):
    compiled = compile_schema(schema)
    assert pickle.loads(pickle.dumps(compiled)) == compiled
