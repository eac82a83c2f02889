"""The lengths of lists, and of free text."""

from collections.abc import Iterator

from tfmeta.inference.learning.clauses import Clause, Subject, quoted, rule, share_span, span
from tfmeta.inference.learning.margins import share_below
from tfmeta.inference.learning.measuring import BYTE_LENGTH
from tfmeta.inference.learning.presence import ENOUGH_FOR_ALWAYS
from tfmeta.inference.learning.series import Series
from tfmeta.proto import Feature, ValueCount


def learn_list_lengths(subject: Subject, inferred: Feature) -> Iterator[Clause]:
    """`inferred` has the shape or the counts that all partitions fit."""
    sizes = subject.past.sizes
    if not sizes.parts or subject.stored.other_depths:
        return
    least, most = int(sizes.pooled.low), int(sizes.pooled.high)
    evidence = f"lists of {span([least, most])} values"
    if len(subject.stored.levels) > 1:
        shape = Feature(shape=inferred.shape) if inferred.HasField("shape") else None
        yield Clause(shape or Feature(value_counts=inferred.value_counts), evidence)
        return
    if least == most > 0:
        fixed = inferred.HasField("shape") and sizes.count >= ENOUGH_FOR_ALWAYS
        yield Clause(
            Feature(shape=inferred.shape) if fixed else Feature(value_count={"min": least, "max": most}), evidence
        )
        return
    counts = ValueCount(min=1 if least and (sizes.is_last_integer(upper=False) or least > 2) else None)
    if sizes.is_last_integer(upper=True) and set(sizes.each_at(1).values()) == {most}:
        counts.max = most
    if counts.ListFields():
        yield Clause(Feature(value_count=counts), evidence)
    may_be_map = (*subject.path, "key") in subject.history.features  # SQL has no len() of a map.
    if len(subject.path) == 1 and not subject.stored.null_values and subject.is_list and not may_be_map:
        length = f"len({quoted(subject.path[0])})"
        yield from _usual_lengths(subject, sizes, length, "values", checks_empty=not counts.min)


def learn_text_lengths(subject: Subject) -> Iterator[Clause]:
    lengths = subject.history.quantities.get((BYTE_LENGTH, subject.path))
    if lengths is None or len(lengths.parts) < 3 or subject.stored.invalid_utf8_count:
        return
    is_never_empty = lengths.pooled.low > 0 and lengths.count >= ENOUGH_FOR_ALWAYS
    if is_never_empty:
        yield Clause(Feature(string_constraints={"min_length": 1}), "never empty")
    if subject.sql and subject.past.counts is None:
        yield from _usual_lengths(subject, lengths, f"strlen({subject.sql})", "bytes", checks_empty=not is_never_empty)


def _usual_lengths(subject: Subject, lengths: Series, sql: str, unit: str, *, checks_empty: bool) -> Iterator[Clause]:
    """Rules against values that are emptied, cut short or run together."""
    name, margins = subject.path[0], subject.margins
    empty = lengths.outside(low=1)
    if checks_empty and (least := margins.least_passing(empty, 0.02)):
        yield rule(f"{name}_not_empty", f"{sql} > 0", least, f"{share_span(empty)} empty")
    usual = int(lengths.at(0.7))
    usual = usual if usual > max(lengths.pooled.low, 1) else usual + 1
    long = lengths.outside(high=usual - 1)
    if least := share_below(min(margins.share_band(long).low, min(share.value for share in long.values()) / 2)):
        yield rule(f"{name}_not_cut", f"{sql} >= {usual}", least, f"{share_span(long)} with {usual} {unit} or more")
    limit = int(lengths.at(0.9))
    longer = lengths.outside(high=limit)
    if unit == "values" and (least := margins.least_passing(longer, 0.05)):
        yield rule(f"{name}_not_swollen", f"{sql} <= {limit}", least, f"{share_span(longer)} with over {limit} {unit}")
