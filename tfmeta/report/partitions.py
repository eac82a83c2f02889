"""What the forms of a report say of partitions, kept short enough to read when there are hundreds."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tfmeta.findings import NULL_PARTITION, Anomaly, Measurement, PartitionVerdict
from tfmeta.report.display import cut, printable
from tfmeta.report.styles import Paint, Style, aligned
from tfmeta.wording import counted, listed

_LISTED_ONE_BY_ONE = 40
_SHORTEST_RUN = 3
_SHOWN_IN_FULL = 2
_NAMED = 10


def partition_name(value: str | None) -> str:
    return "(null)" if value in (None, NULL_PARTITION) else cut(printable(value or '""'), 60)


def tone(partition: PartitionVerdict) -> str:
    return "error" if partition.errors else "warning" if partition.warnings else "ok"


def outcome(partition: PartitionVerdict) -> str:
    """For example "ok", "no data", or "2 errors and 1 warning"."""
    if not partition.rows:
        return "no data"
    tallies = {"error": partition.errors, "warning": partition.warnings}
    return listed([counted(count, noun) for noun, count in tallies.items() if count]) or "ok"


def partition_table(column: str, partitions: Sequence[PartitionVerdict], paint: Paint) -> list[str]:
    """One line for each partition. In a long table, neighbours with the same outcome share one."""
    styles: dict[str, Style] = {"error": "red", "warning": "yellow", "ok": "green"}
    lines = [[paint(heading, "dim") for heading in (printable(column), "rows", "verdict")]]
    for run in _runs(partitions):
        name, verdict = partition_name(run[0].value), paint(outcome(run[0]), styles[tone(run[0])])
        if len(run) > 1:
            name += f" to {partition_name(run[-1].value)}"
            verdict += paint(f" in each of {len(run):,}", "dim")
        lines.append([name, f"{sum(each.rows for each in run):,}", verdict])
    return [f"  {line}" for line in aligned(lines, right=(1,))]


def _runs(partitions: Sequence[PartitionVerdict]) -> Iterator[list[PartitionVerdict]]:
    for _, group in groupby(partitions, outcome):
        run = list(group)
        if len(partitions) > _LISTED_ONE_BY_ONE and len(run) >= _SHORTEST_RUN:
            yield run
        else:
            yield from ([each] for each in run)


def with_repeats(anomalies: Iterable[Anomaly]) -> Iterator[tuple[Anomaly, str | None]]:
    """The anomalies to show in full. The last of each kind comes with the other partitions that have it, if any."""
    kinds: dict[object, list[Anomaly]] = {}
    for anomaly in anomalies:
        kinds.setdefault((anomaly.feature, anomaly.type, anomaly.rule, anomaly.severity), []).append(anomaly)
    for alike in kinds.values():
        if alike[0].partition is None or len(alike) <= _SHOWN_IN_FULL + 1:
            yield from ((anomaly, None) for anomaly in alike)
            continue
        *first, last = alike[:_SHOWN_IN_FULL]
        others = [partition_name(anomaly.partition) for anomaly in alike[_SHOWN_IN_FULL:]]
        yield from ((anomaly, None) for anomaly in first)
        yield last, f"{counted(len(others), 'more partition')}: {listed(others, _NAMED)}"


def telling(drift: Iterable[Measurement]) -> list[Measurement]:
    """Of the partitions that passed a comparator, only the one that came nearest to its threshold."""
    kept: dict[object, Measurement] = {}
    for place, measured in enumerate(drift):
        key = (measured.feature, measured.kind, measured.type) if measured.ok and measured.partition else place
        if key not in kept or measured.value > kept[key].value:
            kept[key] = measured
    return list(kept.values())
