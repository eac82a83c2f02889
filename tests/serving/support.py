"""Comparing tensors bit for bit, and reading the errors of bad requests."""

import numpy as np
import pytest

import tfmeta


def bits(tensor):
    if isinstance(tensor, dict):
        return {name: bits(each) for name, each in tensor.items()}
    if isinstance(tensor, tfmeta.RaggedTensor):
        return [bits(part) for part in (tensor.flat_values, *tensor.nested_row_splits)]
    if isinstance(tensor, tfmeta.SparseTensor):
        return [bits(np.asarray(part)) for part in (tensor.indices, tensor.values, tensor.dense_shape)]
    return tensor.dtype, tensor.shape, tensor.tolist() if tensor.dtype == object else tensor.tobytes()


def blamed(report):
    return sorted({(".".join(found.feature), example.row) for found in report.anomalies for example in found.examples})


def refusal(serve, request):
    with pytest.raises(tfmeta.DataError) as caught:
        serve(request)
    return caught.value
