"""From a raw click log to a served model: python examples/clicks_to_server.py [FOLDER]

Needs the extras `torch` and `onnx`. No line here or in train_dlrm.py prepares a value: the fitted schema does all that.
"""

import sys
from pathlib import Path

import pyarrow.parquet as pq
import train_dlrm
from make_clicks import click_log

import tfmeta


def main(folder: Path) -> None:
    data, fitted, model, scores = (
        str(folder / name) for name in ("clicks.parquet", "fitted.pb", "dlrm.onnx", "scores.parquet")
    )
    pq.write_table(click_log(), data)

    schema = tfmeta.infer_schema(data, transforms=True)
    # Inference cannot know which feature is the label, and so that requests come without it.
    schema.default_environment.extend(["TRAINING", "SERVING"])
    next(feature for feature in schema.feature if feature.name == "clicked").not_in_environment.append("SERVING")
    tfmeta.save_schema(tfmeta.fit(data, schema), fitted)

    train_dlrm.main(data, fitted, model)
    tfmeta.check_model(model, fitted, environment="SERVING").raise_for_errors()
    tfmeta.run_model(model, data, fitted, scores, keep=["user", "item", "history", "price"])

    predict = tfmeta.Predictor(model, fitted, environment="SERVING")
    request = pq.read_table(scores).slice(0, 1).to_pylist()[0]
    print(f"in the batch: {request.pop('score'):.6f}")
    print(f"as a request: {predict(request)['score'].item():.6f}")
    try:
        predict(request | {"price": "free"})
    except tfmeta.DataError as error:
        print(error)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
