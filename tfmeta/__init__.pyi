# The public names, for type checkers and editors. __init__.py loads each on first use.
from tfmeta import graph, ops, proto
from tfmeta.api.generation import generate
from tfmeta.api.inference import infer_schema, update_schema
from tfmeta.api.loading import Loader, torch_dataset
from tfmeta.api.reading import read
from tfmeta.api.schemas import diff_schemas, export_schema, lint_schema, load_anomalies, load_schema, save_schema
from tfmeta.api.scoring import InputFit, ModelCheck, RunSummary, check_model, run_model
from tfmeta.api.serving import Predictor, Preprocessor
from tfmeta.api.statistics import compute_statistics, load_statistics, merge_statistics, save_statistics
from tfmeta.api.tensors import TensorBatches, load_tensors, materialize, tensor_representations
from tfmeta.api.transforms import fit, vocabulary
from tfmeta.api.validation import validate, validate_statistics
from tfmeta.api.validator import Validator
from tfmeta.errors import (
    DataError,
    Error,
    MissingExtraError,
    Notice,
    OpError,
    ReadError,
    SchemaError,
    UsageError,
    WriteError,
)
from tfmeta.findings import Anomaly, Example, Measurement, Shift, Unchecked
from tfmeta.io.options import ReadOptions
from tfmeta.report import Report
from tfmeta.schema.changes import SchemaChange
from tfmeta.tensors import RaggedTensor, SparseTensor, TensorConverter, TensorSpec
from tfmeta.tensors.arrow import to_arrow
from tfmeta.tensors.pytorch import TorchRagged

__version__: str
__all__ = [
    "Anomaly",
    "DataError",
    "Error",
    "Example",
    "InputFit",
    "Loader",
    "Measurement",
    "MissingExtraError",
    "ModelCheck",
    "Notice",
    "OpError",
    "Predictor",
    "Preprocessor",
    "RaggedTensor",
    "ReadError",
    "ReadOptions",
    "Report",
    "RunSummary",
    "SchemaChange",
    "SchemaError",
    "Shift",
    "SparseTensor",
    "TensorBatches",
    "TensorConverter",
    "TensorSpec",
    "TorchRagged",
    "Unchecked",
    "UsageError",
    "Validator",
    "WriteError",
    "check_model",
    "compute_statistics",
    "diff_schemas",
    "export_schema",
    "fit",
    "generate",
    "graph",
    "infer_schema",
    "lint_schema",
    "load_anomalies",
    "load_schema",
    "load_statistics",
    "load_tensors",
    "materialize",
    "merge_statistics",
    "ops",
    "proto",
    "read",
    "run_model",
    "save_schema",
    "save_statistics",
    "tensor_representations",
    "to_arrow",
    "torch_dataset",
    "update_schema",
    "validate",
    "validate_statistics",
    "vocabulary",
]
