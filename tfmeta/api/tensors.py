"""The public functions on tensors."""

from collections.abc import Sequence
from typing import Any

from tfmeta.errors import SchemaError
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.jobs.materialize import Batching, Framework, OnInvalid, TensorBatches, open_feed
from tfmeta.jobs.references import ReferencesLike
from tfmeta.proto import TensorRepresentation
from tfmeta.schema import representations
from tfmeta.schema.loading import SchemaLike, as_compiled
from tfmeta.storage import PathLike
from tfmeta.tensors import Tensor
from tfmeta.tensors.arrays import MAX_BYTES
from tfmeta.transforms.compiler import compile_transforms
from tfmeta.transforms.groups import plan_group
from tfmeta.validation.clock import NowLike

__all__ = ["TensorBatches", "load_tensors", "materialize", "tensor_representations"]


def tensor_representations(schema: SchemaLike, group: str = "") -> dict[str, TensorRepresentation]:
    """The tensors of a group, by name.

    The default group, "", is what it declares merged with what the features imply. Any other is what it declares.
    A group in which a tensor comes from a transform is a SchemaError.
    """
    compiled = as_compiled(schema)
    for name in plan_group(compile_transforms(compiled), group, None).transforms:
        raise SchemaError(
            f"tensor {name!r} comes from a transform, which a TensorConverter would not run; "
            "use materialize or a Preprocessor, or a group that reads only features"
        )
    return representations.tensor_representations(compiled, group)


def materialize(
    data: DataLike,
    schema: SchemaLike,
    *,
    batch_size: int = 1024,
    group: str = "",
    environment: str | None = None,
    on_invalid: OnInvalid = "raise",
    to: Framework = "numpy",
    drop_last: bool = False,
    read_options: ReadOptionsLike = None,
    max_bytes: int = MAX_BYTES,
    references: ReferencesLike = None,
    now: NowLike = None,
    tensors: Sequence[str] | None = None,
) -> TensorBatches:
    """Stream the data as dicts of tensors, in order, checking each row against the schema first.

    Data that passes `validate` with the same group and environment has no invalid row.

    Args:
        batch_size: The rows of every batch but the last, however the data is split into files.
        group: The schema's group of tensors.
        environment: Tensors of features that do not belong to it are left out.
        on_invalid: "raise" gives a DataError with the file, row and cause, after the full batches before that row.
            "skip" drops such rows, counts them in the result's `skipped`, and issues a Notice at the end.
        to: "torch" gives dense, sparse COO and TorchRagged tensors that are safe to write. "jax" gives JAX's
            arrays, and ragged and sparse tensors as pytrees of them. Tensors of strings stay as under "numpy".
        drop_last: Leave out a last batch that is not full.
        max_bytes: The limit, in one batch, on each dense tensor that has a default.
        references: The data that foreign keys refer to, by name. Each may be anything that `data` may be.
        now: The time that `max_ahead` counts from: a datetime, or ISO 8601 text. By default, the present.
        tensors: The names of the tensors to give, if not all. Only their columns are read and checked.
    """
    batching = Batching(batch_size, to, drop_last, max_bytes)
    settings: dict[str, Any] = {"group": group, "environment": environment, "read_options": read_options}
    settings |= {"on_invalid": on_invalid, "tensors": tensors, "references": references, "now": now}
    return TensorBatches(open_feed(data, as_compiled(schema), **settings), batching)


def load_tensors(path: PathLike) -> dict[str, Tensor]:
    """The tensors in a .npz or .safetensors file that `tfmeta materialize` wrote. Nothing in it is unpickled."""
    from tfmeta.tensors.files import read_tensors

    return read_tensors(path)
