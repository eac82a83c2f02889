"""ONNX's own backend node tests: every case that uses only our ops, and only dtypes that numpy has."""

import importlib
import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node as case_package

import tfmeta

OUR_OPS = {op for op in tfmeta.graph.registered_ops() if onnx.defs.has(op)}
LAST_NUMPY_DTYPE = onnx.TensorProto.COMPLEX128


def all_cases():
    # A module makes its cases when it is imported, and all of them take long, so take those that name one of our ops.
    for path in sorted(Path(case_package.__file__).parent.glob("[a-z]*.py")):
        if OUR_OPS & set(re.findall(r'make_node\(\s*"(\w+)"', path.read_text(encoding="utf-8"))[:1]):
            with warnings.catch_warnings(action="ignore"):
                importlib.import_module(f"{case_package.__name__}.{path.stem}")
    return case_package._NodeTestCases


def in_scope(case):
    graph = case.model.graph
    dtypes = [value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)]
    return {node.op_type for node in graph.node} <= OUR_OPS and max(dtypes) <= LAST_NUMPY_DTYPE


CASES = [case for case in all_cases() if in_scope(case)]


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value if isinstance(value, list) else np.asarray(value)


def test_every_op_has_cases():
    assert len(OUR_OPS) == 68
    assert {node.op_type for case in CASES for node in case.model.graph.node} == OUR_OPS


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node_case(case):
    graph = tfmeta.graph.load_onnx(case.model.SerializeToString())
    for inputs, outputs in case.data_sets:
        results = graph.run({port.name: as_array(value) for port, value in zip(graph.inputs, inputs, strict=True)})
        for result, output in zip(results.values(), map(as_array, outputs), strict=True):
            assert type(result) is type(output)
            if np.asarray(output).dtype.kind == "f":
                np.testing.assert_allclose(result, output, case.rtol, case.atol, strict=True)
            else:
                np.testing.assert_array_equal(result, output, strict=True)
