"""Columns that the schema lacks, and the absent features that they may be misspellings of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from tfmeta.findings import Anomaly, Example, Finding
from tfmeta.paths import FeaturePath
from tfmeta.validation.violations import MISSING_COLUMN, NEW_COLUMN
from tfmeta.wording import nearest

_MAX_SEARCHED = 200  # Looking for misspellings compares every name with every other.


def with_unknown_columns(
    findings: Iterable[Finding], unknown: Mapping[FeaturePath, tuple[Example, ...]], absent: Iterable[FeaturePath]
) -> list[Finding]:
    """Add an anomaly for each unknown column. It and a missing column of nearly its name point at each other."""
    unknown_names, absent_names = _by_parent(sorted(unknown)), _by_parent(absent)

    def with_match(found: Finding) -> Finding:
        if not isinstance(found, Anomaly) or found.type != MISSING_COLUMN:
            return found
        if (match := _likely_match(found.feature, unknown_names)) is None:
            return found
        return replace(found, hint=f"the column {match!r} is the likely match; rename it, or the feature")

    new = [new_column(path, _likely_match(path, absent_names), examples) for path, examples in unknown.items()]
    return [*map(with_match, findings), *new]


def new_column(path: FeaturePath, match: str | None, examples: tuple[Example, ...]) -> Anomaly:
    hint = "drop the column, or add it to the schema with `tfmeta schema update`"
    if match is not None:
        hint = f"the feature {match!r} is the likely match; rename the column, or the feature"
    return Anomaly(path, NEW_COLUMN, "the schema has no such feature", examples=examples, hint=hint)


def _by_parent(paths: Iterable[FeaturePath]) -> dict[FeaturePath, list[str]]:
    names: dict[FeaturePath, list[str]] = {}
    for path in paths:
        names.setdefault(path[:-1], []).append(path[-1])
    return names


def _likely_match(path: FeaturePath, names: Mapping[FeaturePath, Sequence[str]]) -> str | None:
    """The sibling's name that differs only in case, spaces and separators, or else by a typing error."""
    wanted, others = _bare(path[-1]), names.get(path[:-1], ())
    match = next((other for other in others if _bare(other) == wanted), None)
    return match if match is not None or len(others) > _MAX_SEARCHED else nearest(path[-1], others, likeness=0.85)


@lru_cache(maxsize=100_000)
def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name
