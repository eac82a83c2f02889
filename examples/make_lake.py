"""Writes 16 made-up days of parcels to lake/parcels. On the last, the weights are in grams."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

DAYS = 16

for number in range(DAYS):
    day, random = date(2026, 3, 2) + timedelta(number), np.random.default_rng(number)
    rows = int(random.normal(1, 0.03) * (1400 if day.weekday() > 4 else 2000))
    kilograms = random.lognormal(0.5, 0.6, rows).round(2)
    parcels = {
        "parcel": [f"P-{number * 10_000 + row:07}" for row in range(rows)],
        "scanned": np.datetime64(day, "ms") + np.sort(random.integers(0, 86_400_000, rows)),
        "depot": random.choice(["north", "south", "harbour"], rows, p=[0.5, 0.3, 0.2]),
        "kg": pa.array(kilograms * (1000 if number == DAYS - 1 else 1), mask=random.random(rows) < 0.01),
    }
    folder = Path("lake/parcels", f"dt={day}")
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(parcels), folder / "parcels.parquet")
