"""What a report holds. Every form of it is drawn from this."""

from collections.abc import Iterable, Mapping

from tfmeta.findings import Anomaly, Measurement, PartitionVerdict, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.proto import DatasetFeatureStatisticsList, Schema


class ReportContents:
    """The attributes of a `Report`, which describes them."""

    __slots__ = (
        "anomalies",
        "bad_rows",
        "baselines",
        "complete",
        "drift",
        "features",
        "now",
        "partition_column",
        "partitions",
        "rows",
        "schema",
        "snapshot",
        "statistics",
        "subject",
        "unchecked",
    )

    def __init__(
        self,
        *,
        rows: int,
        anomalies: Iterable[Anomaly],
        drift: Iterable[Measurement] = (),
        unchecked: Iterable[Unchecked] = (),
        schema: Schema | None = None,
        features: Iterable[FeaturePath] = (),
        statistics: DatasetFeatureStatisticsList | None = None,
        baselines: Mapping[str, DatasetFeatureStatisticsList] | None = None,
        complete: bool = True,
        snapshot: str | None = None,
    ) -> None:
        self.rows = rows
        self.anomalies = list(anomalies)
        self.drift = list(drift)
        self.unchecked = list(unchecked)
        self.schema = schema
        self.features = tuple(features)
        self.statistics = statistics
        self.baselines = dict(baselines or {})
        self.complete = complete
        self.snapshot = snapshot
        self.subject: dict[str, str] = {}
        self.now: str | None = None
        self.bad_rows: int | None = None
        self.partition_column: str | None = None
        self.partitions: list[PartitionVerdict] = []

    @property
    def ok(self) -> bool:
        """Whether the data fits: no anomaly has severity ERROR."""
        return all(anomaly.severity != "ERROR" for anomaly in self.anomalies)
