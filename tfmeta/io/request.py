"""What a job asks of a reader."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tfmeta.columns import Kind, LogicalType
from tfmeta.columns.spelling import SPELLED_TYPES
from tfmeta.io.options import ReadOptions
from tfmeta.paths import FeaturePath
from tfmeta.schema.domains import BoolValues, IntValues, StringValues, TimeValues
from tfmeta.schema.model import CompiledFeature, CompiledSchema, first_of_each_name
from tfmeta.schema.sensitivity import Sensitivity

_ARRAY_START = re.compile(r"""\0\[(["'\[\] ]|null)""")


@dataclass(frozen=True, slots=True)
class Expected:
    """What a feature is expected to be. `kind` is None where the schema gives no type.

    Attributes:
        depth: The levels of lists, or None where the feature may as well be flat.
        single: The schema allows at most one value.
        levels: The levels of lists that its value counts speak of.
        bool_words: The false and true values of its bool domain, "" where one is unset.
        counts: It holds times, or its int domain reaches beyond 0 and 1, so that "true" is no value of it.
        bracketed: Whether a value of its string domain starts like a JSON array. None without such a domain.
        verbatim: It is tagged "json_text": JSON arrays and objects in it stay text.
        unit: What its times must count, if it says: "day", "s", "ms", "us" or "ns". Stored times are converted.
        logical: Its logical type.
        is_spelled: Examples and text outputs show its times in ISO 8601, and its decimals as digits.
        takes_iso_times: It is an INT with time_constraints and no unit, so a text file may spell it in ISO 8601.
        is_sensitive: No message may quote its cells.
        bounds: The min and max of its int domain.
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
    bounds: tuple[int | None, int | None] = (None, None)
    logical: LogicalType | None = None
    is_spelled: bool = False
    is_sensitive: bool = False
    takes_iso_times: bool = False


@dataclass(frozen=True, slots=True)
class ReadRequest:
    """`types` says how to type the columns that it names. The rest are kept, or dropped unread.

    `row_group_reader` lets a job read Parquet in a way of its own. It is called with a file and this request, and
    gives a `parquet.RowGroupReader`. With a `file_group_reader`, small Parquet files come in groups: it is called
    with their splits and this request, and gives their batches. `scatterable` tells whether the job can take a
    column in `Batch.scattered`. It is asked about each name in `types`, and about None for all other columns.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, Expected] = field(default_factory=dict)
    keep_others: bool = True
    keep_spelling: bool = False  # As `Expected.keep_spelling`, for all text that `types` does not name.
    row_group_reader: Callable[..., Any] | None = None
    file_group_reader: Callable[..., Any] | None = None
    scatterable: Callable[[str | None], bool] | None = None

    def wants(self, column: str) -> bool:
        return self.keep_others or column in self.types

    def sensitivity(self) -> Sensitivity:
        features = dict(each_expected(self.types))
        return Sensitivity(frozenset(path for path in features if features[path].is_sensitive), frozenset(features))


def each_expected(features: Mapping[str, Expected], parent: FeaturePath = ()) -> Iterator[tuple[FeaturePath, Expected]]:
    """The features at every depth, a struct before its children."""
    for name, expected in features.items():
        yield (*parent, name), expected
        if expected.children:
            yield from each_expected(expected.children, (*parent, name))


def expected_types(schema: CompiledSchema | None) -> dict[str, Expected]:
    """The expectation for each top-level feature, deprecated ones too, in the schema's order."""
    if schema is None:
        return {}
    return _expectations(schema.features, cache(_is_bracketed))  # Many features may share a domain.


def _expectations(
    features: Iterable[CompiledFeature], is_bracketed: Callable[[StringValues], bool]
) -> dict[str, Expected]:
    return {name: _expectation(feature, is_bracketed) for name, feature in first_of_each_name(features).items()}


def _expectation(feature: CompiledFeature, is_bracketed: Callable[[StringValues], bool]) -> Expected:
    domain, logical = feature.domain, feature.logical_type
    if logical is not None and logical.kind is not feature.kind:  # Lint and validation refuse it.
        logical = None
    children = _expectations(feature.children, is_bracketed)
    depth, single, levels = _extent(feature)
    unit = domain.unit if isinstance(domain, TimeValues) else None
    counts = isinstance(domain, IntValues) and feature.domain_name is None and not _within_zero_and_one(domain)
    has_no_unit = feature.kind is Kind.INT and logical is None and not isinstance(domain, TimeValues)
    takes_iso_times = has_no_unit and feature.time_constraints is not None
    return Expected(
        feature.kind or (Kind.STRUCT if children else None),
        depth,
        children,
        single,
        levels,
        bool_words=(domain.false_value or "", domain.true_value or "") if isinstance(domain, BoolValues) else None,
        counts=takes_iso_times or (counts and logical is None),
        bracketed=is_bracketed(domain) if isinstance(domain, StringValues) else None,
        verbatim="json_text" in feature.tags,
        unit=unit if logical is None else logical.unit,
        bounds=(domain.min, domain.max) if isinstance(domain, IntValues) else (None, None),
        logical=logical,
        is_sensitive=feature.is_sensitive,
        is_spelled=logical in SPELLED_TYPES or feature.decimal_constraints is not None or takes_iso_times,
        takes_iso_times=takes_iso_times,
    )


def _extent(feature: CompiledFeature) -> tuple[int | None, bool, int | None]:
    """The `depth`, `single` and `levels` of a feature."""
    if feature.shape is not None:
        single = all(size == 1 for size in feature.shape)
        return None if single else 1, single, None
    counts = feature.value_counts
    if len(counts) != 1:
        return len(counts) or None, False, len(counts) or None
    is_list = max(counts[0].min, counts[0].max or 0) > 1
    return 1 if is_list else None, counts[0].max == 1, 1


def _within_zero_and_one(domain: IntValues) -> bool:
    return domain.min is not None and domain.max is not None and domain.min >= 0 and domain.max <= 1


def _is_bracketed(domain: StringValues) -> bool:
    return domain.may_contain("[") and _ARRAY_START.search("\0" + "\0".join(domain.values)) is not None
