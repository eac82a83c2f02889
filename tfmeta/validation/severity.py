"""Which findings are lowered to warnings, by the schema or by the caller."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from tfmeta import proto
from tfmeta.errors import Notice, UsageError
from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.violations import CUSTOM, Cause
from tfmeta.wording import suggestion


class Leniency(NamedTuple):
    """The findings that are warnings.

    Attributes:
        lowered: The caller's pairs of an anomaly type and the name of a feature, rule or key, or None for all.
        features: The features whose severity is WARNING.
        rules: The names of the rules and keys whose severity is WARNING.
    """

    lowered: frozenset[tuple[str, str | None]] = frozenset()
    features: frozenset[FeaturePath] = frozenset()
    rules: frozenset[str] = frozenset()

    @classmethod
    def of(cls, schema: CompiledSchema, warn: Iterable[str]) -> "Leniency":
        """`warn` holds texts of the form TYPE or TYPE:NAME."""
        lowered = frozenset(map(_parsed, [warn] if isinstance(warn, str) else warn or ()))
        if lowered:
            _notice_misspellings(lowered, schema)
        return cls(
            lowered,
            frozenset(path for path, feature in schema.by_path.items() if feature.severity == "WARNING"),
            frozenset(named.name for named in schema.named_constraints if named.severity == "WARNING"),
        )

    def covers(
        self, feature: FeaturePath, anomaly_type: str, rule: str | None = None, tensor: str | None = None
    ) -> bool:
        """Whether an anomaly with these fields is a warning. A feature's severity does not cover a tensor's needs."""
        is_named = not feature and rule is not None
        if (is_named and rule in self.rules) or (tensor is None and feature in self.features):
            return True
        if not self.lowered:
            return False
        name = rule if is_named else dotted(feature)
        return (anomaly_type, None) in self.lowered or (anomaly_type, name) in self.lowered

    def lowers(self, found: Anomaly | Cause) -> bool:
        return self.covers(found.feature, found.type, found.rule, found.tensor)

    def apply(self, anomaly: Anomaly) -> Anomaly:
        return replace(anomaly, severity="WARNING") if self.lowers(anomaly) else anomaly


def _parsed(text: str) -> tuple[str, str | None]:
    anomaly_type, colon, name = text.partition(":")
    if anomaly_type not in (known := proto.AnomalyInfo.Type.keys()):
        raise UsageError(
            f"cannot lower {text!r} to a warning: no anomaly type is named so{suggestion(anomaly_type, known)}"
        )
    if anomaly_type == "NO_DATA_IN_SPAN":
        raise UsageError("NO_DATA_IN_SPAN cannot be lowered to a warning: data without rows is never ok")
    return anomaly_type, name if colon else None


def _notice_misspellings(lowered: Iterable[tuple[str, str | None]], schema: CompiledSchema) -> None:
    """Warn of each name that the schema lacks. It rightly lacks that of a new column."""
    features = {dotted(path) for path in schema.all_paths}
    rules = {named.name for named in schema.named_constraints}
    for name, anomaly_type in sorted((name, kind) for kind, name in lowered if name is not None):
        known = features | rules if anomaly_type == CUSTOM else features
        if name not in known and anomaly_type != "SCHEMA_NEW_COLUMN":
            message = f"no finding is lowered for {name!r}, which the schema lacks{suggestion(name, known)}"
            warnings.warn(message, Notice, stacklevel=2)
