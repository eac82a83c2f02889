"""What a job asks of a reader."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tfmeta.columns import Kind
from tfmeta.io.options import ReadOptions
from tfmeta.proto import Feature, IntDomain, Schema, StringDomain, TimeDomain

_ARRAY_START = re.compile(r"""\0\[(["'\[\] ]|null)""")
TIME_UNITS = {
    TimeDomain.UNIX_DAYS: "day",
    TimeDomain.UNIX_SECONDS: "s",
    TimeDomain.UNIX_MILLISECONDS: "ms",
    TimeDomain.UNIX_MICROSECONDS: "us",
    TimeDomain.UNIX_NANOSECONDS: "ns",
}


@dataclass(frozen=True, slots=True)
class Expected:
    """What a feature is expected to be. `kind` is None where the schema gives no type.

    Attributes:
        depth: The levels of lists, or None where the feature may as well be flat.
        single: The schema allows at most one value.
        levels: The levels of lists that its value counts speak of.
        bool_words: The false and true values of its bool domain, "" where one is unset.
        counts: Its int domain reaches beyond 0 and 1, so that "true" is no value of it.
        bracketed: Whether a value of its string domain starts like a JSON array. None without such a domain.
        verbatim: It is tagged "json_text": JSON arrays and objects in it stay text.
        unit: What its times must count, if it says: "day", "s", "ms", "us" or "ns". Stored times are converted.
        dtype: Never from a schema: type inference says "bool" of JSON's booleans.
        keep_spelling: It has no kind and is only copied, so it stays text if a number would be spelled differently.
    """

    kind: Kind | None
    depth: int | None = None
    children: Mapping[str, "Expected"] = field(default_factory=dict)
    single: bool = False
    levels: int | None = None
    bool_words: tuple[str, str] | None = None
    counts: bool = False
    bracketed: bool | None = None
    verbatim: bool = False
    dtype: str | None = None
    keep_spelling: bool = False
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class ReadRequest:
    """`types` says how to type the columns that it names. The rest are kept, or dropped unread.

    `row_group_reader` lets a job read Parquet in a way of its own. It is called with a file and this request, and
    gives a `parquet.RowGroupReader`.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, Expected] = field(default_factory=dict)
    keep_others: bool = True
    keep_spelling: bool = False  # As `Expected.keep_spelling`, for all text that `types` does not name.
    row_group_reader: Callable[..., Any] | None = None

    def wants(self, column: str) -> bool:
        return self.keep_others or column in self.types


def expected_types(schema: Schema | None) -> dict[str, Expected]:
    """The expectation for each top-level feature, deprecated ones too, in the schema's order."""
    if schema is None:
        return {}
    bracketed = {domain.name: _is_bracketed(domain) for domain in reversed(schema.string_domain)}
    return _expectations(schema.feature, bracketed)


def _expectations(features: Iterable[Feature], bracketed: Mapping[str, bool]) -> dict[str, Expected]:
    expectations: dict[str, Expected] = {}
    for feature in features:
        expectations.setdefault(feature.name, _expectation(feature, bracketed))  # Of two with one name, the first.
    return expectations


def _expectation(feature: Feature, bracketed: Mapping[str, bool]) -> Expected:
    domain = feature.WhichOneof("domain_info")
    children = _expectations(feature.struct_domain.feature, bracketed) if domain == "struct_domain" else {}
    depth, single, levels = _extent(feature)
    return Expected(
        Kind(feature.type) if feature.type else Kind.STRUCT if children else None,
        depth,
        children,
        single,
        levels,
        bool_words=(feature.bool_domain.false_value, feature.bool_domain.true_value)
        if domain == "bool_domain"
        else None,
        counts=domain == "int_domain" and not _within_zero_and_one(feature.int_domain),
        bracketed=_is_bracketed(feature.string_domain)
        if domain == "string_domain"
        else bracketed.get(feature.domain)
        if domain == "domain"
        else None,
        verbatim=feature.HasField("annotation") and "json_text" in feature.annotation.tag,
        unit=TIME_UNITS.get(feature.time_domain.integer_format),
    )


def _extent(feature: Feature) -> tuple[int | None, bool, int | None]:
    """The `depth`, `single` and `levels` of a feature."""
    stated = feature.WhichOneof("shape_type")
    if stated == "shape":
        single = all(dim.size == 1 for dim in feature.shape.dim)
        return None if single else 1, single, None
    counts = [feature.value_count] if stated == "value_count" else feature.value_counts.value_count if stated else []
    if len(counts) != 1:
        return len(counts) or None, False, len(counts) or None
    return 1 if max(counts[0].min, counts[0].max) > 1 else None, counts[0].max == 1, 1


def _within_zero_and_one(domain: IntDomain) -> bool:
    return domain.HasField("min") and domain.HasField("max") and domain.min >= 0 and domain.max <= 1


def _is_bracketed(domain: StringDomain) -> bool:
    """A domain may hold a million values, which take far longer to fetch one by one than to serialize."""
    return b"[" in domain.SerializeToString() and _ARRAY_START.search("\0" + "\0".join(domain.value)) is not None
