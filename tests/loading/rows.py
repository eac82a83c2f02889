"""Rows whose every value follows from their id, so that one that was torn apart or misplaced shows."""

import threading
from itertools import accumulate, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import tfmeta
from tests.support import schema_of
from tests.tensors.plain import declared, ragged

MASK = "tfmeta_mask"
SMALL = 2048  # A buffer for a few dozen rows.
REQUIRED = "presence { min_fraction: 1 } shape {}"
ID = f'feature {{ name: "id" type: INT {REQUIRED} }}'
FLAT = ID + f'feature {{ name: "digit" type: INT {REQUIRED} int_domain {{ max: 9 }} }}'
TEXT = FLAT + f'feature {{ name: "word" type: BYTES {REQUIRED} }}'
TEXT += 'feature { name: "x" type: INT } feature { name: "tags" type: BYTES }' + declared(x=ragged())
SCHEMA = schema_of(TEXT)


def table(ids, invalid=()):
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "digit": pa.array([10 if row in invalid else row % 10 for row in ids], pa.int64()),
            "word": pa.array([f"w{row}" for row in ids], pa.string()),
            "x": pa.array([[row] * (row % 3) for row in ids], pa.list_(pa.int64())),
            "tags": pa.array([[f"t{row}"] * (row % 2) for row in ids], pa.list_(pa.string())),
        }
    )


def files(folder, sizes, invalid=(), group=10):
    folder.mkdir(exist_ok=True)
    for number, span in enumerate(pairwise([0, *accumulate(sizes)])):
        pq.write_table(table(range(*span), invalid), folder / f"{number:02}.parquet", group)
    return folder


def wide(rows):
    """Rows of 256 bytes that do not compress."""
    noise = pa.FixedSizeListArray.from_arrays(np.random.default_rng(0).random(rows * 31), 31)
    return pa.table({"id": np.arange(rows), "noise": noise})


WIDE = schema_of(ID + 'feature { name: "noise" type: FLOAT presence { min_fraction: 1 } shape { dim { size: 31 } } }')


def ids_by_batch(batches):
    """The ids of each batch without its padding, once every other tensor is seen to agree with them."""
    found = []
    for batch in list(batches):
        ids = batch["id"].tolist()
        expected = {
            "digit": [row % 10 for row in ids],
            "word": [b"w%d" % row for row in ids],
            "x": [[row] * (row % 3) for row in ids],
            "tags": [{"indices_0": [0] * (row % 2), "values": [b"t%d" % row] * (row % 2)} for row in ids],
        }
        names = expected.keys() & batch.keys()
        assert tfmeta.to_arrow({name: batch[name] for name in names}).to_pydict() == {
            name: expected[name] for name in names
        }
        found.append([row for place, row in enumerate(ids) if MASK not in batch or batch[MASK][place]])
    return found


def ids_of(batches):
    return [row for ids in ids_by_batch(batches) for row in ids]


def state_after(loader, batches):
    assert len(list(islice(loader, batches))) == batches
    return loader.state_dict()


def our_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("tfmeta")}
