"""Short ways to write schemas with transforms, and to get their tensors."""

import json

import pyarrow as pa

import tfmeta
from tests.support import schema_of

FLAT, LISTS = "value_count { max: 1 }", "value_count { max: 50 }"


def feature(name, kind, more=FLAT):
    return f'feature {{ name: "{name}" type: {kind} {more} }}\n'


def transform(name, inputs, *steps, key="input"):
    return f'transform {{ name: "{name}" {key}: {json.dumps(inputs)} {" ".join(f"step {{ {s} }}" for s in steps)} }}\n'


def declared(name, representation, group=""):
    entry = f'tensor_representation {{ key: "{name}" value {{ {representation} }} }}'
    return f'tensor_representation_group {{ key: "{group}" value {{ {entry} }} }}\n'


def of_x(kind, *steps, size=FLAT):
    """A schema whose one transform, `t`, reads its one feature, `x`."""
    return schema_of(feature("x", kind, size) + transform("t", "x", *steps))


def xs(values, arrow_type=None):
    return pa.table({"x": values if arrow_type is None else pa.array(values, arrow_type)})


def tensors(data, schema, **options):
    (batch,) = tfmeta.materialize(data, schema, batch_size=10**6, **options)
    return batch


def specs(data, schema, **options):
    with tfmeta.materialize(data, schema, **options) as batches:
        return batches.specs


def plain(tensor):
    return tensor.to_list() if isinstance(tensor, tfmeta.RaggedTensor) else tensor.tolist()


def invalid_rows(data, schema, group=""):
    report = tfmeta.validate(data, schema, group=group, max_examples=10**4)
    return sorted({example.row for anomaly in report.anomalies for example in anomaly.examples})


def words(schema, name="t"):
    return tfmeta.vocabulary(schema, name)["value"].to_pylist()
