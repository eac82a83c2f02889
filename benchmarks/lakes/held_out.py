"""Lakes that played no part in the design, but for one correction: `rides` showed that new values add up."""

from datetime import timedelta
from decimal import Decimal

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


def rides(seed: int, n: int, random: Random) -> pa.Table:
    """Hired bicycles in a city west of UTC. Rain thins the rides, stations open, and a few rows arrive a day late."""
    is_wet = random.random() < 0.25
    rows = int(random.lognormal(0, 0.08) * (1400 if is_weekend(n) else 2400) * (0.7 if is_wet else 1))
    hours = random.normal(14, 3.5, rows) if is_weekend(n) else random.normal(random.choice([8.5, 17.5], rows), 2)
    start = np.sort(hours % 24 + 6) * 3600 - SECONDS_A_DAY * (random.random(rows) < 0.004)
    seconds = 60 + random.lognormal(6.4 + 0.25 * is_weekend(n) - 0.1 * is_wet, 0.7, rows)
    is_member = random.random(rows) < (0.6 if is_weekend(n) else 0.82)
    cents = np.where(is_member, 0, 100 + 17 * (seconds // 60)).astype(int)
    return pa.table(
        {
            "ride": [random.bytes(8).hex().upper() for _ in range(rows)],
            "started": moments(n, start),
            "ended": moments(n, start + seconds, random.random(rows) < 0.003),
            "station": labels(random, rows, [f"ST{number:03}" for number in range(140 + n // 3)], 0.7, 0.15),
            "bicycle": labels(random, rows, ["classic", "electric", "cargo"], 1.5, 0.12),
            "is_member": is_member,
            "born": pa.array(2007 - random.gamma(3, 6, rows).astype(int), mask=~is_member),
            "km": seconds / 3600 * random.gamma(12, 1, rows),
            "latitude": random.normal(41.88, 0.04, rows),
            "longitude": random.normal(-87.64, 0.03, rows),
            "fee": pa.array([Decimal(int(own)).scaleb(-2) for own in cents], pa.decimal128(9, 2)),
        }
    )


def reviews(seed: int, n: int, random: Random) -> pa.Table:
    """Some 250 product reviews a day, with tags, an embedding of any norm, and an exchange rate that wanders."""
    rows = int(random.poisson(250 * 1.01**n * random.lognormal(0, 0.1)))
    topics = [f"topic-{chr(97 + own % 26)}{own // 26}" for own in range(400)]
    return pa.table(
        {
            "review_id": 5_000_000 + 400 * n + np.arange(rows),
            "written": moments(n, np.sort(random.random(rows)) * (SECONDS_A_DAY - 1)),
            "email": [
                f"{random.bytes(4).hex()}@{host}.example" for host in labels(random, rows, ["a", "mail", "post"])
            ],
            "stars": labels(random, rows, [5, 4, 1, 3, 2], 1.1),
            "text": ["word " * int(size) for size in 1 + random.lognormal(3, 0.9, rows)],
            "tags": [list(labels(random, size, topics, 1.2)) for size in random.geometric(0.4, rows) - 1],
            "embedding": pa.array(list(random.normal(0.1, 0.5, (rows, 24))), pa.list_(pa.float32())),
            "helpful": random.negative_binomial(0.4, 0.2, rows),
            "price": random.lognormal(3.2, 1, rows).round(2),
            "rate": np.full(rows, 1.1 * np.exp(walk(seed, n, 0.005))),
            "shop": labels(random, rows, ["de", "fr", "es", "it", "nl", "pl"]),
        }
    )


LAKES = [
    Lake(
        "rides",
        rides,
        LOADING
        | {
            "metres": changed("km", lambda value: value * 1000),
            "miles": changed("km", lambda value: value / 1.609),
            "coordinates exchanged": exchanged("latitude", "longitude"),
            "null island": changed("latitude", lambda value: 0.0, 0.03),
            "local time": changed("started", lambda value: value - timedelta(hours=6)),
            "ended early": changed("ended", lambda value: value - timedelta(hours=1), 0.03),
            "never ended": changed("ended", lambda value: None, 0.12),
            "bicycles lost": lost("bicycle", "electric"),
            "new bicycle": changed("bicycle", lambda value: "scooter", 0.05),
            "lower case": changed("ride", str.lower, 0.02),
            "default year": changed("born", lambda value: 1970, 0.3),
            "fee as a float": cast("fee", pa.float64()),
        },
    ),
    Lake(
        "reviews",
        reviews,
        LOADING
        | {
            "ten stars": changed("stars", lambda value: value * 2),
            "stars from 0": changed("stars", lambda value: value - 1),
            "shorter embedding": changed("embedding", lambda vector: vector[:16], 0.05),
            "scaled embedding": changed("embedding", lambda vector: (vector / np.linalg.norm(vector)).tolist()),
            "NaN in embedding": changed("embedding", lambda vector: [float("nan"), *vector[1:]], 0.02),
            "tags dropped": changed("tags", lambda tags: []),
            "text cut": changed("text", lambda text: text[:50]),
            "emails masked": changed("email", lambda value: "***", 0.05),
            "cents": changed("price", lambda value: value * 100),
            "rate inverted": changed("rate", lambda value: 100 / value),
            "shop lost": lost("shop", "fr"),
            "votes zeroed": changed("helpful", lambda value: 0),
        },
    ),
]
