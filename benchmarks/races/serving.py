"""Single requests from the click log: their tensors beside scikit-learn's, and the cost of checking their tensors."""

from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import clicks
from benchmarks.race import Race, Side, Work

FLOATS = ["price", "discount", "dwell"]
REQUESTS = 20
SMALL_VOCABULARY = 100


def _schema(text: str) -> Any:
    from google.protobuf import text_format

    from tfmeta.proto import Schema

    return text_format.Parse(text, Schema())


def _training_file(folder: Path) -> Path:
    return clicks.log_path(folder) / "0.parquet"


def _rows(folder: Path, count: int) -> Any:
    import pyarrow.parquet as pq

    return next(pq.ParquetFile(clicks.log_path(folder) / "1.parquet").iter_batches(count))


def _requests(folder: Path) -> list[dict[str, Any]]:
    """As `json.loads` gives them."""
    rows = _rows(folder, REQUESTS).to_pylist()
    return [row | {name: row[name].isoformat() for name in ("shown", "clicked")} for row in rows]


def _fitted(folder: Path, top_k: int | None = None) -> Any:
    import tfmeta

    schema = _schema(clicks.FEATURES + clicks.TRANSFORMS)
    for transform in schema.transform[:3] if top_k else ():
        transform.step[0].vocabulary.top_k = top_k
    return tfmeta.fit(_training_file(folder), schema)


def _vocabularies_path(folder: Path, top_k: int | None) -> Path:
    return folder / f"click-vocabularies-{top_k or 'whole'}.json"


def _prepare(top_k: int | None, folder: Path) -> None:
    """The peer is given our vocabularies, so that the ids can be compared."""
    import json

    import tfmeta

    clicks.write(folder)
    fitted = _fitted(folder, top_k)
    words = [tfmeta.vocabulary(fitted, name)["value"].to_pylist() for name in ("user", "items")]
    _vocabularies_path(folder, top_k).write_text(json.dumps(words))


def with_tfmeta(top_k: int | None, folder: Path) -> Work:
    import tfmeta

    prepare, requests = tfmeta.Preprocessor(_fitted(folder, top_k)), _requests(folder)

    def answer(results: Any) -> Any:
        return [[float(each["user"][0]), float(each["item"][0]), *each["dense"][0].tolist()] for each in results]

    return Work(lambda: [prepare(request) for request in requests], answer)


def with_scikit_learn(top_k: int | None, folder: Path) -> Work:
    """It has no step for a list, so it is spared the history. Rows are arrays, which it takes faster than frames."""
    import json

    import numpy as np
    import pyarrow.parquet as pq
    import sklearn
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler

    def as_array(rows: list[dict[str, Any]]) -> Any:
        return np.array([[row[name] for name in columns] for row in rows], object)

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    columns, words = ["user", "item", *FLOATS], json.loads(_vocabularies_path(folder, top_k).read_text())
    ids = OrdinalEncoder(categories=words, handle_unknown="use_encoded_value", unknown_value=-1)
    floats = make_pipeline(FunctionTransformer(lambda x: np.log1p(x.astype(np.float64))), StandardScaler())
    transformer = ColumnTransformer([("ids", ids, [0, 1]), ("floats", floats, [2, 3, 4])])
    transformer.fit(as_array(pq.read_table(_training_file(folder), columns=columns).to_pylist()))
    rows = [as_array([request]) for request in _requests(folder)]
    first_id = np.array([2, 2, 0, 0, 0])  # Ours come after the ids of padding and of unknown values.
    return Work(
        lambda: [transformer.transform(row) for row in rows],
        lambda results: [(result[0] + first_id).tolist() for result in results],
    )


def validate_rows(group: str | None, has_transforms: bool, folder: Path) -> Work:
    import tfmeta

    validator = tfmeta.Validator(_fitted(folder) if has_transforms else _schema(clicks.FEATURES), group=group)
    rows = _rows(folder, 100)
    requests = [rows.take([row]) for row in range(rows.num_rows)]
    return Work(lambda: [validator.validate(request).ok for request in requests])


RACES = [
    *(
        Race(
            name,
            [
                Side("tfmeta", partial(with_tfmeta, top_k)),
                Side("ColumnTransformer", partial(with_scikit_learn, top_k), "scikit-learn", floor, goal),
            ],
            partial(_prepare, top_k),
            tolerance=1e-6,
        )
        for name, top_k, floor, goal in [
            ("serve-request", None, 40, 150),
            ("serve-request-small-vocabularies", SMALL_VOCABULARY, None, None),
        ]
    ),
    *(
        Race(
            name,
            [
                Side("tfmeta, with the group", partial(validate_rows, "", has_transforms)),
                Side("tfmeta, without", partial(validate_rows, None, has_transforms), floor=1 / 1.5),
            ],
            clicks.write,
            rounds=3,
        )
        for name, has_transforms in [("serve-check-tensors", False), ("serve-check-transforms", True)]
    ),
]
