"""Check ML data against a schema, find the rows that are wrong, and turn Arrow columns into tensors."""

# Names load on first use, so that a command pays only for the parts that it runs.
import importlib
from typing import Any

__version__ = "0.1.0"

_SUBMODULES = ("graph", "ops", "proto")
_EXPORTS = {
    "api.generation": ["generate"],
    "api.inference": ["infer_schema", "update_schema"],
    "api.loading": ["Loader", "torch_dataset"],
    "api.reading": ["read"],
    "api.schemas": ["diff_schemas", "export_schema", "lint_schema", "load_anomalies", "load_schema", "save_schema"],
    "api.scoring": ["InputFit", "ModelCheck", "RunSummary", "check_model", "run_model"],
    "api.serving": ["Predictor", "Preprocessor"],
    "api.statistics": ["compute_statistics", "load_statistics", "merge_statistics", "save_statistics"],
    "api.tensors": ["TensorBatches", "load_tensors", "materialize", "tensor_representations"],
    "api.transforms": ["fit", "vocabulary"],
    "api.validation": ["validate", "validate_statistics"],
    "api.validator": ["Validator"],
    "errors": [
        "DataError",
        "Error",
        "MissingExtraError",
        "Notice",
        "OpError",
        "ReadError",
        "SchemaError",
        "UsageError",
        "WriteError",
    ],
    "findings": ["Anomaly", "Example", "Measurement", "Shift", "Unchecked"],
    "io.options": ["ReadOptions"],
    "report": ["Report"],
    "schema.changes": ["SchemaChange"],
    "tensors": ["RaggedTensor", "SparseTensor", "TensorConverter", "TensorSpec"],
    "tensors.arrow": ["to_arrow"],
    "tensors.pytorch": ["TorchRagged"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted([*_HOMES, *_SUBMODULES])


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"tfmeta.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'tfmeta' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"tfmeta.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
