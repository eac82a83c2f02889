"""The result of a validation."""

import json
from typing import Any

from tfmeta.errors import DataError
from tfmeta.proto import Anomalies
from tfmeta.report.contents import ReportContents
from tfmeta.report.json import report_dict
from tfmeta.report.outline import verdict
from tfmeta.report.text import error_summary, report_text


class Report(ReportContents):
    """What a validation found. `print(report)` gives the text report, and a notebook shows the HTML one.

    Attributes:
        rows: How many rows were checked.
        anomalies: One for each feature and type of fault.
        drift: Every drift and skew measurement, passed or not.
        unchecked: The constraints that could not be checked, each with its reason.
        complete: False where `fail_fast` stopped before the end of the data. Counts are then lower bounds.
        schema: The schema that the data was held to.
        features: The paths of the features that were checked.
        statistics: The statistics of the data, where they were computed.
        baselines: The statistics that the data was compared with, under "drift" and "skew".
        subject: What the page is about: the names of the "data", the "schema", and any baseline such as "previous".
        now: The time that `max_age` and `max_ahead` counted from, in ISO 8601. None if no constraint used one.
        snapshot: The Delta version or Iceberg snapshot id that was read, if the data has one table.
        bad_rows: Under `max_bad`, how many rows a bad output would get.
        partition_column: The column that was given as `per`.
        partitions: Under `per`, the `value`, `rows`, `errors`, `warnings` and `ok` of each partition, rising.
    """

    __slots__ = ()

    def raise_for_errors(self) -> None:
        """Raise a DataError that lists the errors, unless the report is `ok`."""
        if not self.ok:
            raise DataError(error_summary(self))

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as values that `json.dumps` writes as strict JSON."""
        return report_dict(self)

    def to_json(self) -> str:
        """The JSON report as text. It is ASCII, and the same findings always give the same bytes."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_proto(self) -> Anomalies:
        """The Anomalies message that TFDV and TFX read."""
        from tfmeta.report.proto import anomalies_message

        return anomalies_message(self)

    def to_junit(self) -> str:
        """JUnit XML, with one test case for each feature and one for the data set as a whole."""
        from tfmeta.report.junit import report_xml

        return report_xml(self)

    def to_html(self) -> str:
        """One page that needs no network. Save it as UTF-8. It has charts where the report has `statistics`."""
        from tfmeta.report.html import report_page

        return report_page(self)

    def _repr_html_(self) -> str:
        from tfmeta.report.html import notebook_frame

        return notebook_frame(self)

    def __bool__(self) -> bool:
        """The same as `ok`, so that `assert tfmeta.validate(...)` cannot pass on data that does not fit."""
        return self.ok

    def __str__(self) -> str:
        return report_text(self)

    def __repr__(self) -> str:
        return "<Report {}: {}>".format(*verdict(self))
