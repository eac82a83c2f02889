"""What the four kinds of converter have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from tfmeta.columns import Columns, Mask
from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import Lists, rows_with
from tfmeta.tensors.spec import Tensor, TensorSpec


class MisfitError(SchemaError):
    """A tensor's description makes no sense, by itself or for a type. The message completes "tensor 'x' ..."."""


@dataclass(frozen=True, slots=True)
class UnmetPrecondition:
    """Rows that break one precondition of a tensor. `type` is the nearest name from AnomalyInfo.Type.

    `found` completes "3 rows hold ...", and `needed` completes "the tensor needs ...".
    """

    feature: FeaturePath
    type: str
    rows: Mask
    found: str
    needed: str
    hint: str | None = None


class Plan(ABC):
    """A representation, read once. `paths` are the features that it reads: its values, then lists of integers.

    The methods that take `lists` get one for each path.
    """

    paths: tuple[FeaturePath, ...]
    keeps_depth: ClassVar[bool] = True  # Whether the depth of the values' lists decides the tensor's rank.
    inner_shape: tuple[int, ...] = ()  # The fixed dimensions into which the innermost values are laid out.

    def typed_rows(self, columns: Columns, path: FeaturePath) -> Mask:
        """The rows to which the type of a feature's column matters. An empty row is one at any depth."""
        return rows_with(columns, path, unless_empty=self.keeps_depth)

    @abstractmethod
    def spec(self, form: Form) -> TensorSpec:
        """The spec for values of this form, or a MisfitError."""

    def unmet_preconditions(self, lists: Sequence[Lists]) -> Iterator[UnmetPrecondition]:
        """The preconditions that rows break, beyond having the right types and no null values."""
        return iter(())

    @abstractmethod
    def build(self, lists: Sequence[Lists], spec: TensorSpec) -> Tensor:
        """The tensor of rows that break no precondition."""
