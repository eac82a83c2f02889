"""Repairs to a feature's domain."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tfmeta.columns import Kind
from tfmeta.errors import Notice
from tfmeta.inference.infer_domains import adopt_detected_domain, float32_bound, move_bound, seen_range
from tfmeta.paths import dotted
from tfmeta.proto import Feature, FloatDomain, IntDomain, NaturalLanguageStatistics, Schema, StringDomain
from tfmeta.schema.domains import lower_bound, upper_bound
from tfmeta.schema.features import ProtoDomains, walk
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredDataset, StoredFeature


@dataclass(frozen=True, slots=True)
class Broken:
    """A feature of the schema under repair, and what the data says of it."""

    schema: Schema
    domains: ProtoDomains
    dataset: StoredDataset
    feature: Feature
    stored: StoredFeature

    @property
    def domain(self) -> Any:
        """The feature's domain message. None once an earlier repair has removed it."""
        return self.domains.of(self.feature)

    @property
    def language(self) -> NaturalLanguageStatistics | None:
        return self.stored.language if self.feature.HasField("natural_language_domain") else None


def remove_domain(feature: Feature, schema: Schema) -> None:
    """Take the domain from the feature. A top-level string domain goes too, unless another feature has it."""
    field, name = feature.WhichOneof("domain_info"), feature.domain
    if field is None:
        return
    feature.ClearField(field)
    feature.ClearField("distribution_constraints")
    if field == "domain" and not any(other.domain == name for _, other in walk(schema.feature)):
        for place in reversed(range(len(schema.string_domain))):
            if schema.string_domain[place].name == name:
                del schema.string_domain[place]


def _remove(broken: Broken) -> None:
    remove_domain(broken.feature, broken.schema)


def _notice_sensitive(broken: Broken, constraint: str) -> None:
    message = f"{dotted(broken.stored.path)!r} is sensitive, so its {constraint} goes instead of taking on its values"
    warnings.warn(message, Notice, stacklevel=3)


def _widen(broken: Broken, field: str) -> None:
    """Move the bound to the value seen. A time domain has no bound to move, so it is removed."""
    if not isinstance(domain := broken.domain, IntDomain | FloatDomain):
        _remove(broken)
        return
    ends = seen_range(broken.stored, integers=isinstance(domain, IntDomain))
    end = None if ends is None else ends[field == "max"]
    if broken.stored.is_concealed and domain.HasField(field):
        _notice_sensitive(broken, field)
    # Another feature may have moved a shared domain further already.
    bound = getattr(domain, field)
    if end is None or (domain.HasField(field) and (end < bound if field == "min" else end > bound)):
        move_bound(domain, field, end)


def _allow(broken: Broken, field: str) -> None:
    if isinstance(broken.domain, FloatDomain):
        setattr(broken.domain, field, False)


def _range_for_booleans(broken: Broken) -> None:
    integers = broken.stored.kind is Kind.INT
    domain = broken.feature.int_domain if integers else broken.feature.float_domain
    domain.SetInParent()
    if integers and broken.feature.HasField("unique_constraints"):
        domain.is_categorical = True  # As the bool_domain made it.
    for field, end in zip(("min", "max"), seen_range(broken.stored, integers=integers) or (), strict=False):
        move_bound(domain, field, end)


def _add_values(broken: Broken) -> None:
    """Add the values seen to a string domain. A time format gives the same type of anomaly, and is removed."""
    stored, domain = broken.stored, broken.domain
    if not isinstance(domain, StringDomain) or stored.invalid_utf8_count:
        _remove(broken)
        return
    if stored.is_concealed:
        _notice_sensitive(broken, "domain")
        _remove(broken)
        return
    words = dict(stored.counts)
    if not stored.counts_are_complete:
        words.pop(custom.TOO_LONG, None)
        if sum(words.values()) < broken.feature.distribution_constraints.min_domain_mass * stored.value_count:
            message = f"{dotted(stored.path)!r} has more distinct values than are known one by one, so its domain goes"
            warnings.warn(message, Notice, stacklevel=2)
            _remove(broken)
            return
    domain.value.extend(sorted(words.keys() - set(domain.value)))


def _any_embedding(broken: Broken) -> None:
    if isinstance(broken.domain, FloatDomain):
        broken.domain.ClearField("embedding_dim")


def _fit_image_share(broken: Broken) -> None:
    formats = broken.stored.ranked("image_format_histogram")
    total = sum(formats.values())
    share = (total - formats.get("UNKNOWN", 0)) / total
    broken.feature.image_domain.minimum_supported_image_fraction = float32_bound(share, "min")


def _fit_image_size(broken: Broken) -> None:
    sizes = broken.stored.proto.bytes_stats
    broken.feature.image_domain.max_image_byte_size = sizes.max_num_bytes_int or round(sizes.max_num_bytes)


def _fit_coverage(broken: Broken, bound: str, statistic: str) -> None:
    if (seen := broken.language) is not None:
        setattr(broken.domain.coverage, bound, float32_bound(getattr(seen, statistic), "min"))


def _fit_tokens(broken: Broken) -> None:
    if (language := broken.language) is None:
        return
    by_token = {getattr(seen, seen.WhichOneof("token") or "string_token"): seen for seen in language.token_statistics}
    for use in broken.domain.token_constraints:
        if (seen := by_token.get(getattr(use, use.WhichOneof("value") or "string_value"))) is None:
            continue
        share = seen.fraction_of_sequences
        if seen.per_sequence_min_frequency < use.min_per_sequence:
            use.min_per_sequence = int(seen.per_sequence_min_frequency)
        if use.HasField("max_per_sequence") and seen.per_sequence_max_frequency > use.max_per_sequence:
            use.max_per_sequence = int(seen.per_sequence_max_frequency)
        if share < lower_bound(use.min_fraction_of_sequences):
            use.min_fraction_of_sequences = float32_bound(share, "min")
        if use.HasField("max_fraction_of_sequences") and share > upper_bound(use.max_fraction_of_sequences):
            use.max_fraction_of_sequences = float32_bound(share, "max")


def fit_sequence_lengths(broken: Broken) -> None:
    if (seen := broken.language) is None:
        return
    limits = broken.domain.sequence_length_constraints
    if seen.min_sequence_length < limits.min_sequence_length:
        limits.min_sequence_length = seen.min_sequence_length
    if limits.HasField("max_sequence_length") and seen.max_sequence_length > limits.max_sequence_length:
        limits.max_sequence_length = seen.max_sequence_length


DOMAIN_REPAIRS: dict[str, Callable[[Broken], object]] = {
    "INT_TYPE_SMALL_INT": partial(_widen, field="min"),
    "INT_TYPE_BIG_INT": partial(_widen, field="max"),
    "INT_TYPE_NOT_INT_STRING": _remove,
    "FLOAT_TYPE_SMALL_FLOAT": partial(_widen, field="min"),
    "FLOAT_TYPE_BIG_FLOAT": partial(_widen, field="max"),
    "FLOAT_TYPE_STRING_NOT_FLOAT": _remove,
    "FLOAT_TYPE_HAS_NAN": partial(_allow, field="disallow_nan"),
    "FLOAT_TYPE_HAS_INF": partial(_allow, field="disallow_inf"),
    "EMBEDDING_SHAPE_INVALID": _any_embedding,
    "BOOL_TYPE_SMALL_INT": _range_for_booleans,
    "BOOL_TYPE_BIG_INT": _range_for_booleans,
    "BOOL_TYPE_UNEXPECTED_FLOAT": _range_for_booleans,
    "BOOL_TYPE_UNEXPECTED_STRING": _remove,
    "ENUM_TYPE_UNEXPECTED_STRING_VALUES": _add_values,
    "ENUM_TYPE_INVALID_UTF8": _remove,
    "LOW_SUPPORTED_IMAGE_FRACTION": _fit_image_share,
    "MAX_IMAGE_BYTE_SIZE_EXCEEDED": _fit_image_size,
    "FEATURE_COVERAGE_TOO_LOW": partial(_fit_coverage, bound="min_coverage", statistic="feature_coverage"),
    "FEATURE_COVERAGE_TOO_SHORT_AVG_TOKEN_LENGTH": partial(
        _fit_coverage, bound="min_avg_token_length", statistic="avg_token_length"
    ),
    "SEQUENCE_VALUE_TOO_FEW_OCCURRENCES": _fit_tokens,
    "SEQUENCE_VALUE_TOO_MANY_OCCURRENCES": _fit_tokens,
    "SEQUENCE_VALUE_TOO_SMALL_FRACTION": _fit_tokens,
    "SEQUENCE_VALUE_TOO_LARGE_FRACTION": _fit_tokens,
    "STATS_NOT_AVAILABLE": _remove,
    "SEMANTIC_DOMAIN_UPDATE": lambda broken: adopt_detected_domain(broken.stored, broken.feature),
}
