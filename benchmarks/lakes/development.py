"""The lakes that were in view while the method was designed."""

from datetime import timedelta

import numpy as np
import pyarrow as pa

from benchmarks.lakes.parts import (
    LOADING,
    SECONDS_A_DAY,
    Lake,
    Random,
    cast,
    changed,
    exchanged,
    is_weekend,
    labels,
    lost,
    moments,
    walk,
)


def sensors(seed: int, n: int, random: Random) -> pa.Table:
    """Hourly readings with a key of two columns, weather that wanders, a counter, and firmware that rolls out."""
    hours, devices = (grid.ravel() for grid in np.meshgrid(np.arange(24), np.arange(80), indexing="ij"))
    heard = random.random(len(hours)) > random.uniform(0.005, 0.03)
    hours, devices, rows = hours[heard], devices[heard], int(heard.sum())
    warmth = 9 + walk(seed, n, 1.2) - 4 * np.cos(hours / 24 * 2 * np.pi) + random.normal(0, 1.5, rows)
    return pa.table(
        {
            "device": [f"dev-{device:04x}" for device in devices * 811],
            "read_at": moments(n, hours * 3600.0),
            "celsius": warmth.astype(np.float32),
            "humidity": np.clip(random.normal(70 + random.normal(0, 4), 12, rows), 0, 100),
            "pascals": pa.array(
                random.normal(101_300 + random.normal(0, 400), 150, rows), mask=random.random(rows) < 0.01
            ),
            "volts": 3.3 - random.gamma(2, 0.05, rows),
            "uptime": (n * 24 + hours) * 3600 + devices * 5000,
            "firmware": np.where(devices < n * 4 - 20, "2.5.0", "2.4.1"),
            "state": labels(random, rows, ["ok", "idle", "charging", "fault"], 2),
        }
    )


def searches(seed: int, n: int, random: Random) -> pa.Table:
    """Lists, an embedding, a struct, free text and heavy tails. Weekends are larger."""
    rows = int(random.normal(1, 0.04) * (2000 if is_weekend(n) else 1500) * 1.008**n)
    vectors = random.normal(0, 1, (rows, 16)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    clicks = np.r_[0, random.poisson(2.5, rows).cumsum()].astype(np.int32)
    words = ["red", "shoes", "cheap", "garden", "table", "for", "kids", "lamp", "winter", "coat", "usb", "cable"]
    client = {
        "os": labels(random, rows, ["android", "ios", "windows", "mac"]),
        "width": labels(random, rows, [390, 412, 1920, 1366]),
    }
    return pa.table(
        {
            "request": [random.bytes(12).hex() for _ in range(rows)],
            "at": moments(n, np.sort(random.beta(3, 2, rows)) * SECONDS_A_DAY),
            "query": [" ".join(random.choice(words, size)) for size in 1 + random.poisson(2.5, rows)],
            "language": labels(random, rows, [first + second for first in "edfnps" for second in "nerltv"], 2.2),
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), 16),
            "clicked_ids": pa.ListArray.from_arrays(clicks, random.integers(0, 50_000 + 900 * n, clicks[-1])),
            "latency_ms": 20 * (1 + random.pareto(1.5, rows)) * random.lognormal(0, 0.06),
            "score": random.beta(2, 5, rows),
            "client": pa.StructArray.from_arrays([pa.array(own) for own in client.values()], list(client)),
        }
    )


def claims(seed: int, n: int, random: Random) -> pa.Table:
    """About 60 rows on a weekday and 25 at the weekend, so nearly all that moves is sampling."""
    rows = int(random.poisson(25 if is_weekend(n) else 60))
    filed = np.sort(random.uniform(7, 20, rows)) * 3600
    return pa.table(
        {
            "claim": [f"C{2025_000_000 + n * 100 + row}" for row in range(rows)],
            "filed_at": moments(n, filed),
            "happened_at": moments(n, filed - random.lognormal(12, 1.2, rows)),
            "kind": labels(random, rows, ["car", "home", "travel", "health", "pet", "boat", "art"], 1.7),
            "euros": random.lognormal(6.5, 1.1, rows).round(2),
            "age": np.clip(random.normal(45, 15, rows), 18, 95).astype(np.int32),
            "postcode": pa.array(
                [f"{code:05}" for code in random.integers(1000, 99_999, rows)], mask=random.random(rows) < 0.002
            ),
            "is_disputed": random.random(rows) < 0.04,
            "assessor": pa.array(labels(random, rows, ["north", "south", "east"]), mask=random.random(rows) < 0.3),
        }
    )


def wide(seed: int, n: int, random: Random) -> pa.Table:
    """122 columns, so that the chances of a false alarm add up."""
    rows = int(random.normal(1, 0.05) * (700 if is_weekend(n) else 1000))
    columns = {
        "user_id": random.choice(10**6, rows, replace=False),
        "at": moments(n, np.sort(random.random(rows)) * 86_399),
    }
    for k in range(20):
        shift = random.standard_t(4) * 0.02 + 0.1 * is_weekend(n) * (k % 2) + 0.003 * n * (k % 3 == 0)
        columns[f"normal{k}"] = random.normal(k / 4 + shift, 1, rows)
        columns[f"amount{k}"] = random.lognormal(k / 5 + shift, 0.4 + k / 12, rows)
        columns[f"count{k}"] = random.poisson(0.02 * 1.6**k * np.exp(shift), rows)
        columns[f"flag{k}"] = random.random(rows) < 0.5 / 1.5**k
        columns[f"sparse{k}"] = pa.array(random.exponential(1, rows), mask=random.random(rows) < 0.9 / 1.8**k)
        columns[f"label{k}"] = labels(random, rows, [f"v{value}" for value in range(2 + k * k)], 1 + k / 10)
    return pa.table(columns)


LAKES = [
    Lake(
        "sensors",
        sensors,
        LOADING
        | {
            "kelvin": changed("celsius", lambda value: value + 273.15),
            "humidity as a share": changed("humidity", lambda value: value / 100),
            "hectopascals": changed("pascals", lambda value: value / 100),
            "sentinel": changed("pascals", lambda value: -9999.0, 0.03),
            "stuck": changed("volts", lambda value: 3.2, 0.4),
            "NaN": changed("celsius", lambda value: float("nan"), 0.02),
            "nulls": changed("pascals", lambda value: None, 0.15),
            "upper case": changed("device", str.upper, 0.05),
            "clock shifted": changed("read_at", lambda value: value + timedelta(hours=5)),
            "state lost": lost("state", "idle"),
            "new state": changed("state", lambda value: "unknown", 0.06),
            "exchanged": exchanged("humidity", "volts"),
        },
    ),
    Lake(
        "searches",
        searches,
        LOADING
        | {
            "unscaled vectors": changed("vector", lambda vector: [value * 1.3 for value in vector]),
            "zero vectors": changed("vector", lambda vector: [0.0] * 16, 0.03),
            "lists cut": changed("clicked_ids", lambda ids: ids[:2]),
            "lists emptied": changed("clicked_ids", lambda ids: [], 0.25),
            "text cut": changed("query", lambda text: text[:12]),
            "text emptied": changed("query", lambda text: "", 0.05),
            "seconds": changed("latency_ms", lambda value: value / 1000),
            "logits": changed("score", lambda value: float(np.log(value / (1 - value)))),
            "locale for language": changed("language", lambda value: value + "-US", 0.1),
            "field renamed": changed("client", lambda own: own | {"os": own["os"].title()}, 0.1),
            "ids cut": changed("request", lambda value: value[:16], 0.02),
            "zone dropped": cast("at", pa.timestamp("ms")),
        },
    ),
    Lake(
        "claims",
        claims,
        LOADING
        | {
            "cents": changed("euros", lambda value: value * 100),
            "refunds": changed("euros", lambda value: -value, 0.05),
            "default amount": changed("euros", lambda value: 0.0, 0.5),
            "nulls": changed("age", lambda value: None, 0.2),
            "birth year": changed("age", lambda value: 2025 - value),
            "new kind": changed("kind", lambda value: "other", 0.3),
            "kind lost": lost("kind", "car"),
            "prefix dropped": changed("claim", lambda value: value[1:], 0.05),
            "postcode as a number": cast("postcode", pa.int64()),
            "exchanged": exchanged("filed_at", "happened_at"),
            "flag inverted": changed("is_disputed", lambda value: not value),
            "assessor never set": changed("assessor", lambda value: None),
        },
    ),
    Lake(
        "wide",
        wide,
        LOADING
        | {
            "shifted": changed("normal3", lambda value: value + 1),
            "spread": changed("normal4", lambda value: value * 2),
            "doubled": changed("amount2", lambda value: value * 2),
            "negated": changed("amount9", lambda value: -value, 0.02),
            "zeroed": changed("count12", lambda value: 0, 0.3),
            "flag stuck": changed("flag2", lambda value: False),
            "nulls": changed("sparse8", lambda value: None, 0.15),
            "new label": changed("label6", lambda value: "other", 0.08),
            "label lost": lost("label2", "v2"),
            "exchanged": exchanged("count8", "count11"),
            "integers as floats": cast("count5", pa.float64()),
            "column dropped": lambda today, yesterday, random: today.drop_columns("amount7"),
        },
    ),
]
