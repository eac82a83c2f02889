"""What is kept of the past partitions: a few figures of each, whatever its number of rows."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce

from tfmeta.columns import Kind
from tfmeta.columns.strings import as_text, byte_lengths, is_utf8
from tfmeta.inference.learning.candidates import Candidates
from tfmeta.inference.learning.key_hashes import KeySample
from tfmeta.inference.learning.margins import Share
from tfmeta.inference.learning.measuring import CandidateState, Quantity
from tfmeta.inference.learning.series import Series
from tfmeta.paths import FeaturePath
from tfmeta.statistics.distinct import Counts, Distinct
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import FeatureSummary, Summary

MOST_CATEGORIES = 500
_LONGEST_CATEGORY = 200  # In bytes.


@dataclass
class FeatureHistory:
    """One feature. Each dict is by the position of a partition.

    Attributes:
        present: How many rows, or structs of its parent, have it.
        values: How many values it has, those inside lists too.
        nans: How many of those are NaN.
        misfits: How many do not match the candidate pattern, or are no times.
        counts: How often each string occurs. None once a partition has too many, or one is no short text.
        sizes: The number of values in each row that has it, if it holds lists.
    """

    present: dict[int, int] = field(default_factory=dict)
    values: dict[int, int] = field(default_factory=dict)
    nans: dict[int, int] = field(default_factory=dict)
    misfits: dict[int, int] = field(default_factory=dict)
    counts: dict[int, dict[str, int]] | None = field(default_factory=dict)
    numbers: Series = field(default_factory=Series)
    sizes: Series = field(default_factory=Series)

    def add(self, position: int, summary: FeatureSummary) -> None:
        self.present[position] = sum(lists.present for lists in summary.lists.values()) + summary.excused
        self.values[position] = sum(lists.values for lists in summary.lists.values())
        if sizes := [lists.sizes for lists in summary.lists.values() if lists.sizes is not None]:
            self.sizes.add(position, reduce(Numbers.merge, sizes))
        if numbers := [measure for measure in summary.values.values() if isinstance(measure, Numbers)]:
            merged = reduce(Numbers.merge, numbers)
            self.numbers.add(position, merged)
            self.nans[position] = merged.nans
        for measured, measure in summary.values.items():
            if isinstance(measure, Strings) and measured.kind is Kind.BYTES and measure.count:
                self._add_counts(position, measure)
                measure.distinct = Distinct()  # The merge of all partitions needs only their types.

    def _add_counts(self, position: int, strings: Strings) -> None:
        if self.counts is None:
            return
        is_few = all(len(part.words) <= MOST_CATEGORIES for part in strings.distinct.parts)
        counts = strings.distinct.settled() if is_few else None
        if isinstance(counts, Counts) and _are_categories(counts):
            self.counts[position] = dict(zip(as_text(counts.words).to_pylist(), counts.counts.tolist(), strict=True))
        else:
            self.counts = None

    def among_values(self, counts: dict[int, int]) -> dict[int, Share]:
        return {position: Share(counts.get(position, 0), total) for position, total in self.values.items() if total}


def _are_categories(counts: Counts) -> bool:
    words = counts.words
    return bool(
        len(words) <= MOST_CATEGORIES and byte_lengths(words).max() <= _LONGEST_CATEGORY and is_utf8(words).all()
    )


@dataclass
class KeyHistory:
    """The repeats among the sampled keys of each partition, and a sample of the keys of all together."""

    repeats: dict[int, Share] = field(default_factory=dict)
    pooled: KeySample = field(default_factory=KeySample)
    is_exact: bool = True

    def add(self, position: int, sample: KeySample) -> None:
        if sample.rows:
            self.repeats[position] = Share(sample.repeats, len(sample.hashes))
            self.pooled = self.pooled.merge(sample)
            self.is_exact &= len(sample.hashes) == sample.rows


class History:
    """Partitions by position: the ordinal of their date if they `are_days`, and else their place in order.

    `whole` is the merge of their statistics, without the counts of strings.
    """

    def __init__(self, by: str, candidates: Candidates, are_days: bool) -> None:
        self.by, self.candidates, self.are_days = by, candidates, are_days
        self.names: list[str] = []
        self.rows: dict[int, int] = {}
        self.features: dict[FeaturePath, FeatureHistory] = defaultdict(FeatureHistory)
        self.quantities: dict[Quantity, Series] = defaultdict(Series)
        self.keys: dict[tuple[str, ...], KeyHistory] = defaultdict(KeyHistory)
        self.whole = Summary()
        self._well_formed: dict[int, int] = {}

    def add(self, name: str, position: int, summary: Summary, tested: CandidateState) -> None:
        self.names.append(name)
        self.rows[position], self._well_formed[position] = summary.rows, summary.rows - summary.malformed_rows
        for path, feature in summary.features.items():
            self.features[path].add(position, feature)
        for path, count in tested.misfits.items():
            self.features[path].misfits[position] = count
        for quantity, numbers in tested.quantities.items():
            self.quantities[quantity].add(position, numbers)
        for key, sample in tested.keys.items():
            self.keys[key].add(position, sample)
        self.whole = self.whole.merge(summary)

    def missing(self, path: FeaturePath) -> dict[int, Share]:
        """The rows that lack a feature or, for a struct's field, the structs that do."""
        holders = self._well_formed if len(path) == 1 else self.features[path[:-1]].values
        present = self.features[path].present
        return {place: Share(max(total - present.get(place, 0), 0), total) for place, total in holders.items() if total}

    @property
    def noun(self) -> str:
        return "day" if self.are_days else "partition"
