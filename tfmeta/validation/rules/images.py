"""Image domains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmeta.columns import Column
from tfmeta.columns.images import SIGNATURES
from tfmeta.columns.strings import byte_lengths, matches
from tfmeta.findings import Finding
from tfmeta.lazy import lazy
from tfmeta.schema.domains import (
    ImageValues,
    as_written,
    lower_bound,
)
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext, Totals
from tfmeta.validation.violations import (
    Cause,
    Tallies,
    Violation,
    violation,
)
from tfmeta.wording import counted, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_NO_IMAGE = "no image"


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if isinstance(domain := feature.domain, ImageValues):
        if domain.minimum_supported_image_fraction > 0:
            yield ImageShare(feature.path, domain.minimum_supported_image_fraction)
        if domain.max_image_byte_size is not None:
            yield ImageSize(feature.path, domain.max_image_byte_size)


@dataclass(frozen=True)
class ImageShare(FeatureRule):
    """At least `min_fraction` of the values open with the signature of an image format."""

    name = "minimum_supported_image_fraction"
    min_fraction: float

    @lazy
    def cause(self) -> Cause:
        expected = f"at least {percent(as_written(self.min_fraction))} PNG, JPEG, GIF or BMP images"
        hint = "encode the images again, or lower minimum_supported_image_fraction"
        return Cause(self.feature, "LOW_SUPPORTED_IMAGE_FRACTION", "values that are no image", expected, hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        others = column.values_where(lambda strings: ~matches(strings, "|".join(SIGNATURES.values())))
        return violation(self.cause, column, others, label=None if self.min_fraction >= 1 else _NO_IMAGE)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        if tally := state.get(_NO_IMAGE):
            values = totals.counts(self.feature).values
            share = (values - tally.amount) / values
            if share < lower_bound(self.min_fraction):
                yield tally.anomaly(f", so {percent(share)} are images")

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        formats = stored.ranked("image_format_histogram")
        if total := sum(formats.values()):
            if (share := (total - formats.get("UNKNOWN", 0)) / total) < lower_bound(self.min_fraction):
                yield self.cause.in_statistics(f"{percent(share)} are images")
        elif stored.value_count:
            yield self.cause.unsettled(self.name, "do not count image formats")


@dataclass(frozen=True)
class ImageSize(FeatureRule):
    """No value is longer than `max_bytes`."""

    name = "max_image_byte_size"
    max_bytes: int

    @lazy
    def cause(self) -> Cause:
        size, hint = counted(self.max_bytes, "byte"), "shrink the images, or raise max_image_byte_size"
        return Cause(self.feature, "MAX_IMAGE_BYTE_SIZE_EXCEEDED", f"images over {size}", f"at most {size}", hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(
            self.cause, column, column.values_where(lambda strings: byte_lengths(strings) > self.max_bytes)
        )

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        sizes = stored.proto.bytes_stats
        if not stored.proto.HasField("bytes_stats"):
            yield self.cause.unsettled(self.name, "do not hold the greatest size")
        elif (largest := sizes.max_num_bytes_int or round(sizes.max_num_bytes)) > self.max_bytes:
            yield self.cause.in_statistics(f"the largest has {largest:,}")
