"""The click log that the races of rules, keys, transforms and loading share. It is made from a seed, never stored."""

from pathlib import Path
from typing import Any

import numpy as np

ROWS, FILES = 1_000_000, 8
USERS, ITEMS = 500_000, 200_000
LONGEST_HISTORY = 20
BAD_SHARE = 0.001  # About this share of the rows has each kind of fault, where faults are asked for.
_START = 1_767_225_600 * 10**6  # 2026-01-01, in microseconds.

FEATURES = """
feature { name: "id" type: INT presence { min_fraction: 1 } shape {} }
feature { name: "user" type: BYTES presence { min_fraction: 1 } shape {} }
feature { name: "item" type: BYTES presence { min_fraction: 1 } shape {} }
feature { name: "history" type: BYTES }
feature { name: "price" type: FLOAT presence { min_fraction: 1 } shape {} }
feature { name: "discount" type: FLOAT presence { min_fraction: 1 } shape {} }
feature { name: "dwell" type: FLOAT presence { min_fraction: 1 } shape {} }
feature { name: "shown" type: INT presence { min_fraction: 1 } shape {} }
feature { name: "clicked" type: INT presence { min_fraction: 1 } shape {} }
"""
TRANSFORMS = """
transform { name: "user" input: "user" step { vocabulary { min_count: 2 } } }
transform { name: "item" input: "item" step { vocabulary { name: "items" top_k: 100000 } } }
transform { name: "history" input: "history" step { vocabulary { name: "items" top_k: 100000 } }
            step { pad { length: 20 side: LEFT keep: LAST } } }
transform { name: "dense" input: ["price", "discount", "dwell"] step { log1p {} } step { z_score {} } }
"""


def names(prefix: str, count: int) -> Any:
    """Such as "u0000042"."""
    import pyarrow as pa

    return pa.array([f"{prefix}{number:07}" for number in range(count)])


def _long_tail(random: np.random.Generator, count: int, size: int) -> Any:
    """Numbers below `count`, each about as likely as the inverse of its rank."""
    ranks = np.exp(random.random(size) * np.log(count + 1)).astype(np.int64) - 1
    return ranks * 7919 % count  # So that the common ones are not neighbours.


def _part(number: int, users: Any, items: Any, has_faults: bool) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    random, size = np.random.default_rng(number), ROWS // FILES

    def faulty() -> Any:
        return (random.random(size) < BAD_SHARE) & has_faults

    ids = np.arange(number * size, (number + 1) * size)
    splits = np.concatenate([[0], random.integers(0, LONGEST_HISTORY + 1, size).cumsum()]).astype(np.int32)
    price = random.lognormal(3, 1, size).astype(np.float32)
    shown = _START + ids * 2_000_000 + random.integers(0, 2_000_000, size)
    return pa.table(
        {
            "id": np.where(faulty(), ids // 2, ids),
            "user": pc.if_else(faulty(), "anonymous", users.take(_long_tail(random, USERS, size))),
            "item": pc.if_else(faulty(), "i9999999", items.take(_long_tail(random, ITEMS, size))),
            "history": pa.ListArray.from_arrays(splits, items.take(_long_tail(random, ITEMS, splits[-1]))),
            "price": price,
            "discount": price * np.where(faulty(), 2, random.random(size) / 2).astype(np.float32),
            "dwell": np.where(faulty(), -1, random.exponential(30, size)).astype(np.float32),
            "shown": pa.array(shown, pa.timestamp("us")),
            "clicked": pa.array(shown + np.where(faulty(), -1, random.integers(0, 10**8, size)), pa.timestamp("us")),
        }
    )


def log_path(folder: Path, has_faults: bool = False) -> Path:
    """The folder of the log's files."""
    return folder / ("clicks-with-faults" if has_faults else "clicks")


def items_path(folder: Path) -> Path:
    """A file with each item once, in the column `item`."""
    return folder / "click-items.parquet"


def write(folder: Path, has_faults: bool = False) -> Path:
    """Writes the log and its items, unless they are there."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = log_path(folder, has_faults)
    if not path.exists():
        users, items = names("u", USERS), names("i", ITEMS)
        pq.write_table(pa.table({"item": items}), items_path(folder), compression="zstd")
        (partial := path.with_suffix(".partial")).mkdir(exist_ok=True)
        for number in range(FILES):
            pq.write_table(_part(number, users, items, has_faults), partial / f"{number}.parquet", compression="zstd")
        partial.rename(path)
    return path
