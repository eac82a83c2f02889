"""The report for people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from tfmeta.findings import Anomaly, Example, Measurement, Unchecked
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import feature_name, printable, sentence_text, value_text
from tfmeta.report.outline import (
    anomaly_sentence,
    by_feature,
    measurement_sentence,
    measurement_text,
    measurements_behind,
    moves,
    place_text,
    rows_not_shown,
    type_text,
    verdict,
)
from tfmeta.report.partitions import partition_name, partition_table, telling, with_repeats
from tfmeta.report.styles import Paint, Style, aligned, plain
from tfmeta.wording import counted, listed

_INDENT = " " * 12
_LINES_ON_A_SCREEN = 24
_ERRORS_IN_AN_EXCEPTION = 10
_FEATURES_NAMED = 20


@dataclass(frozen=True, slots=True)
class TextLayout:
    """Lays findings out as labelled lines. Sentences are wrapped only where there is a `width`."""

    paint: Paint = plain
    width: int | None = None

    def anomalies(self, anomalies: Sequence[Anomaly], drift: Sequence[Measurement]) -> list[str]:
        """The anomalies of one feature, which has the measurements `drift`, with an empty line between them."""
        lines: list[str] = []
        for anomaly, repeats in with_repeats(anomalies):
            lines += [*self._anomaly(anomaly, drift), *self._labelled("also in", repeats), ""]
        return lines[:-1]

    def _anomaly(self, anomaly: Anomaly, drift: Sequence[Measurement]) -> Iterator[str]:
        severity = anomaly.severity.lower()
        style: Style = "red" if anomaly.severity == "ERROR" else "yellow"
        if anomaly.partition is not None:
            yield from self._block("partition", [self.paint(partition_name(anomaly.partition), "cyan")])
        for measurement in (measurements := measurements_behind(anomaly, drift)):
            yield from self._labelled(severity, measurement_text(measurement), style)
            cells = [(label, before, "->", now) for label, before, now, _ in moves(measurement)]
            yield from self._block("moved", aligned(cells, right=(1, 3)))
            yield from self._labelled("against", measurement.evidence)
            yield from self._labelled("note", None if measurement.note == anomaly.hint else measurement.note)
        if not measurements:
            yield from self._labelled(severity, anomaly.message, style)
            yield from self._labelled("expected", anomaly.expected)
        yield from self._labelled("about", anomaly.description)
        yield from self._labelled("tensor", anomaly.tensor)
        yield from self._block("found", self._examples(anomaly.examples))
        if more := rows_not_shown(anomaly):
            yield _INDENT + self.paint(f"and {counted(more, 'more row')}", "dim")
        yield from self._labelled("hint", anomaly.hint)
        yield from self._block("type", [self.paint(type_text(anomaly), "dim")])

    def _examples(self, examples: Sequence[Example]) -> list[str]:
        """Each on one line with its file or, where that is too wide, under a line that names the file."""
        if self.width is None or all(len(_INDENT + line) <= self.width for line in _places(examples, plain)):
            return _places(examples, self.paint)
        lines = []
        for file, group in groupby(examples, lambda example: example.file):
            lines += [] if file is None else [self.paint(printable(file), "cyan")]
            lines += _places([replace(example, file=None) for example in group], self.paint)
        return lines

    def _labelled(self, label: str, sentence: str | None, style: Style = "dim") -> Iterator[str]:
        if sentence is not None:
            yield from self._block(label, self.wrapped(sentence_text(sentence), len(_INDENT)), style)

    def wrapped(self, sentence: str, indent: int) -> list[str]:
        if self.width is None or indent + len(sentence) <= self.width:
            return [sentence]
        import textwrap

        room = max(self.width - indent, 30)
        return textwrap.wrap(sentence, room, break_long_words=False, break_on_hyphens=False)

    def _block(self, label: str, lines: list[str], style: Style = "dim") -> Iterator[str]:
        first = f"  {self.paint(label, style)}" + " " * (len(_INDENT) - 2 - len(label))
        for index, line in enumerate(lines):
            yield (_INDENT if index else first) + line


def _places(examples: Sequence[Example], paint: Paint) -> list[str]:
    return aligned([(paint(place_text(example), "cyan"), value_text(example.value)) for example in examples])


def report_text(report: ReportContents, paint: Paint = plain, width: int | None = None) -> str:
    layout = TextLayout(paint, width)
    drift = by_feature(report.drift)
    word, summary = verdict(report)
    lines = [f"{paint(word, 'green' if report.ok else 'red')}: {summary}"]
    if report.partition_column is not None and report.partitions:
        lines += ["", *partition_table(report.partition_column, report.partitions, paint)]
    for path, anomalies in by_feature(report.anomalies).items():
        lines += ["", paint(feature_name(path), "bold"), *layout.anomalies(anomalies, drift.get(path, ()))]
    if passed := [(feature_name(m.feature), measurement_sentence(m)) for m in telling(report.drift) if m.ok]:
        title = "Comparisons that passed, each at its closest:" if report.partitions else "Comparisons that passed:"
        lines += ["", paint(title, "green"), *(f"  {line}" for line in aligned(passed))]
    if report.unchecked:
        lines += ["", paint("Not checked:", "yellow"), *_unchecked_lines(report.unchecked, layout)]
    if len(lines) > _LINES_ON_A_SCREEN:
        lines += ["", lines[0]]
    return "\n".join(lines)


def _unchecked_lines(unchecked: Sequence[Unchecked], layout: TextLayout) -> Iterator[str]:
    """One cause, such as no previous data, often leaves many features unchecked. It is said once."""
    names: dict[str, list[str]] = {}
    for skipped in unchecked:
        names.setdefault(f"{skipped.constraint}: {skipped.reason}", []).append(feature_name(skipped.feature))
    for cause, features in names.items():
        yield from (f"  {line}" for line in layout.wrapped(sentence_text(cause), 2))
        yield from (f"    {line}" for line in layout.wrapped(listed(features, _FEATURES_NAMED), 4))


def error_summary(report: ReportContents) -> str:
    """The message of the exception that a failed report raises: one line for each of its first errors."""
    errors = [anomaly for anomaly in report.anomalies if anomaly.severity == "ERROR"]
    lines = [f"the data does not fit the schema: {verdict(report)[1]}"]
    for anomaly in errors[:_ERRORS_IN_AN_EXCEPTION]:
        lines.append(f"  {feature_name(anomaly.feature)}: {anomaly_sentence(anomaly)}")
    if (more := len(errors) - _ERRORS_IN_AN_EXCEPTION) > 0:
        lines.append(f"  and {counted(more, 'more error')}")
    return "\n".join(lines)
