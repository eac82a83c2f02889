"""Arrow to tensors beside tfx-bsl: six tensors from large_list columns, with all of our checks on."""

import hashlib
from functools import partial

from benchmarks.race import Race, Side, Work

ROWS = 262_144
REPRESENTATIONS = {
    "label": 'dense_tensor { column_name: "label" shape {} }',
    "price": 'dense_tensor { column_name: "price" shape {} default_value { float_value: -1 } }',
    "embedding": 'dense_tensor { column_name: "embedding" shape { dim { size: 64 } } }',
    "tags": 'varlen_sparse_tensor { column_name: "tags" }',
    "history": 'ragged_tensor { feature_path { step: "history" } }',
    "counts": """sparse_tensor { dense_shape { dim { size: 15000 } } index_column_names: "count_ids"
                 value_column_name: "count_values" already_sorted: true }""",
}


def make_batch(random, rows):
    import numpy as np
    import pyarrow as pa

    def lists(lengths, values, nulls=None):
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return pa.LargeListArray.from_arrays(offsets, values, mask=None if nulls is None else pa.array(nulls))

    def ids():
        lengths = random.integers(0, 41, rows)
        return lists(lengths, random.integers(0, 1_000_000, lengths.sum()))

    priced, entries = random.random(rows) >= 0.1, random.integers(1, 16, rows)
    rising = np.cumsum(random.integers(1, 1000, (rows, 15)), axis=1)[np.arange(15) < entries[:, None]]
    return pa.record_batch(
        {
            "label": lists(np.ones(rows, int), random.integers(0, 2, rows)),
            "price": lists(priced.astype(int), random.random(priced.sum(), np.float32), ~priced),
            "embedding": lists(np.full(rows, 64), random.random(rows * 64, np.float32)),
            "tags": ids(),
            "history": ids(),
            "count_ids": lists(entries, rising),
            "count_values": lists(entries, random.random(len(rising), np.float32)),
        }
    )


def prepare(rows, folder):
    """Each batch is made by itself, since tfx-bsl cannot read slices."""
    import numpy as np
    import pyarrow as pa

    if not (path := folder / f"tensors-{rows}.arrow").exists():
        random = np.random.default_rng(3)
        batches = [make_batch(random, rows) for _ in range(ROWS // rows)]
        with pa.ipc.new_file(path, batches[0].schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


def load(rows, folder, message_type):
    import pyarrow as pa
    from google.protobuf import text_format

    reader = pa.ipc.open_file(pa.OSFile(str(folder / f"tensors-{rows}.arrow")))
    batches = [reader.get_batch(index) for index in range(reader.num_record_batches)]
    return batches, {name: text_format.Parse(text, message_type()) for name, text in REPRESENTATIONS.items()}


def arrays_of(tensor):
    if hasattr(tensor, "dense_shape"):
        return [tensor.indices, tensor.values, tensor.dense_shape]
    return [tensor.flat_values, *tensor.nested_row_splits] if hasattr(tensor, "flat_values") else [tensor]


def conversion(convert, batches):
    """As in training, each batch's tensors are dropped once the next are made."""
    import numpy as np

    def run():
        for batch in batches:
            tensors = convert(batch)
        return tensors

    def answer(_):
        digest = hashlib.sha256()
        for tensors in map(convert, batches):
            for array in (np.asarray(part) for name in REPRESENTATIONS for part in arrays_of(tensors[name])):
                digest.update(f"{array.dtype} {array.shape}".encode() + array.tobytes())
        return digest.hexdigest()

    return Work(run, answer)


def with_tfmeta(rows, folder):
    import tfmeta

    batches, representations = load(rows, folder, tfmeta.proto.TensorRepresentation)
    return conversion(tfmeta.TensorConverter(batches[0].schema, representations).convert, batches)


def with_tfx_bsl(rows, folder):
    from tensorflow_metadata.proto.v0.schema_pb2 import TensorRepresentation
    from tfx_bsl.tfxio.tensor_adapter import TensorAdapter, TensorAdapterConfig

    batches, representations = load(rows, folder, TensorRepresentation)
    adapter = TensorAdapter(TensorAdapterConfig(batches[0].schema, representations))
    return conversion(partial(adapter.ToBatchTensors, produce_eager_tensors=False), batches)


RACES = [
    Race(
        f"convert-{rows}",
        [
            Side("tfmeta", partial(with_tfmeta, rows), repeats=40),
            Side("tfx-bsl", partial(with_tfx_bsl, rows), "tfx-bsl", floor=floor, goal=20, repeats=40),
        ],
        partial(prepare, rows),
    )
    for rows, floor in [(256, 3), (8192, 4)]
]
