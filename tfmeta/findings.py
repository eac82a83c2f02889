"""What a validation finds. These are plain values: every kind of report is drawn from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from tfmeta.paths import FeaturePath

Severity = Literal["ERROR", "WARNING"]


class Concealed(Enum):
    """Stands in an example for the value of a sensitive feature. The JSON report has null for it."""

    VALUE = "(sensitive)"

    def __str__(self) -> str:
        return self.value


CONCEALED = Concealed.VALUE
# The `partition` of a finding in rows whose partition column is null: Hive's name for their folder.
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True, slots=True)
class Example:
    """One offending row.

    `row` counts data rows from 0 within the file or stream. `line` is where the record starts in a text file,
    from 1. `value` is the offending value: None, a bool, number, str or bytes, or a list or dict of those.
    `id` has the row's values of the id columns, if any were named. For a repeated unique key, `first` is the place of
    the earlier row that has it.
    """

    file: str | None
    row: int
    line: int | None = None
    value: object = None
    id: Mapping[str, object] | None = None
    first: "Example | None" = None

    @property
    def place(self) -> str:
        """For example "eval.csv, line 19" or "part-0.parquet, row 17"."""
        position = f"row {self.row}" if self.line is None else f"line {self.line}"
        return position if self.file is None else f"{self.file}, {position}"


@dataclass(frozen=True, slots=True)
class Anomaly:
    """One way in which a feature breaks the schema. An empty `feature` stands for the data set as a whole.

    `type` is a name from AnomalyInfo.Type. `count` is the exact number of offending rows, or None where no row
    is to blame. `message` says what was found, `expected` what the schema asks for, and `hint` what to do next.
    `tensor` names the tensor that cannot be built because of it. `rule` says which check gave a CUSTOM_VALIDATION.
    `description` is that of its feature, rule or key, and `partition` the value of the one in which it was found.
    """

    feature: FeaturePath
    type: str
    message: str
    severity: Severity = "ERROR"
    count: int | None = None
    examples: tuple[Example, ...] = ()
    expected: str | None = None
    hint: str | None = None
    tensor: str | None = None
    rule: str | None = None
    description: str | None = None
    partition: str | None = None


@dataclass(frozen=True, slots=True)
class Shift:
    """A value, or a range of numbers, whose share moved between the control data and this data."""

    label: str
    control_share: float
    share: float


@dataclass(frozen=True, slots=True)
class Measurement:
    """One comparator's distance, passed or not.

    `type` is a name from DriftSkewInfo.Measurement.Type or, for tfmeta's own distances, the comparator's field in
    capitals. `evidence` says how much control data there was.
    """

    feature: FeaturePath
    kind: Literal["drift", "skew"]
    type: str
    value: float
    threshold: float
    shifts: tuple[Shift, ...] = ()
    note: str | None = None
    evidence: str | None = None
    partition: str | None = None

    @property
    def ok(self) -> bool:
        return self.value <= self.threshold


@dataclass(frozen=True, slots=True)
class Unchecked:
    """A constraint that could not be checked, named as the schema names it, and why not."""

    feature: FeaturePath
    constraint: str
    reason: str


@dataclass(frozen=True, slots=True)
class PartitionVerdict:
    """One partition, judged as a data set of its own. `value` is that of its column as text, or None for null."""

    value: str | None
    rows: int
    errors: int
    warnings: int

    @property
    def ok(self) -> bool:
        return not self.errors


Finding = Anomaly | Measurement | Unchecked
