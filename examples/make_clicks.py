"""Writes a made-up click log as raw Parquet: python examples/make_clicks.py [FILE]

It has what real logs have: strings for ids, gaps, and lists of any length. Each user likes one kind of item.
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS, USERS, ITEMS, KINDS = 8000, 300, 120, 4


def click_log() -> pa.Table:
    random = np.random.default_rng(0)
    users, items = random.integers(0, USERS, ROWS), random.integers(0, ITEMS, ROWS)
    prices = random.lognormal(0, 0.5, ROWS).round(2)

    def history(user: int) -> list[str]:
        liked = random.integers(0, ITEMS // KINDS, random.integers(0, 6)) * KINDS + user % KINDS
        return [f"item-{item}" for item in liked]

    chance = np.where(users % KINDS == items % KINDS, 0.9, 0.1) / np.maximum(prices, 1)
    return pa.table(
        {
            "user": [f"user-{user}" for user in users],
            "item": [f"item-{item}" for item in items],
            "history": [history(user) for user in users],
            "price": pa.array(prices, mask=random.random(ROWS) < 0.05),
            "clicked": (random.random(ROWS) < chance).astype(np.int64),
        }
    )


if __name__ == "__main__":
    pq.write_table(click_log(), sys.argv[1] if len(sys.argv) > 1 else "clicks.parquet")
