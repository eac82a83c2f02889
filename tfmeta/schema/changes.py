"""One difference between two schemas."""

from dataclasses import dataclass

from tfmeta.paths import FeaturePath


@dataclass(frozen=True, slots=True)
class SchemaChange:
    """One difference between two schemas. An empty `feature` stands for the schema as a whole.

    `field` is what changed, as the schema names it, such as "int_domain.max". `rejects_data` says that some data
    which fitted the old schema does not fit the new one. `changes_tensor` says that the tensor named in `tensor`
    is gone, has another kind, dtype or shape, or gets other ids or scales from its transform.
    """

    feature: FeaturePath
    field: str
    message: str
    rejects_data: bool = False
    changes_tensor: bool = False
    tensor: str | None = None

    @property
    def breaking(self) -> bool:
        return self.rejects_data or self.changes_tensor
