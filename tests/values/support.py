import pyarrow as pa
import pyarrow.parquet as pq

import tfmeta
from tests.support import schema_of


def feature(text, name="x"):
    return schema_of(f'feature {{ name: "{name}" {text} }}')


def child(text):
    return feature(f'type: STRUCT struct_domain {{ feature {{ name: "y" {text} }} }}')


def in_memory(folder, *columns):
    return [pa.table({"x": column}) for column in columns]


def in_parquet(folder, *columns):
    folder.mkdir(exist_ok=True)
    for number, column in enumerate(columns):
        pq.write_table(pa.table({"x": column}), folder / f"{number}.parquet")
    return folder


def in_arrow(folder, *columns):
    folder.mkdir(exist_ok=True)
    for number, table in enumerate(in_memory(folder, *columns)):
        with pa.ipc.new_file(folder / f"{number}.arrow", table.schema) as writer:
            writer.write_table(table)
    return folder


HOLDERS = [in_memory, in_parquet, in_arrow]


def found(data, schema, **options):
    return [(anomaly.type, anomaly.count) for anomaly in tfmeta.validate(data, schema, **options).anomalies]


def read(data, schema=None):
    return tfmeta.read(data, schema).read_all()["x"]


def tensor(data, schema):
    (batch,) = tfmeta.materialize(data, schema)
    return batch["x"]


def measured(data, schema=None):
    """The statistics of the last feature."""
    return tfmeta.compute_statistics(data, schema).datasets[0].features[-1]
