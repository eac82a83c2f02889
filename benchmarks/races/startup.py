"""The whole command on a small file, beside a process that only imports the libraries that it stands on."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import table
from benchmarks.race import Race, Side, Work

ROWS = 1000
REPEATS = 10
VERDICT = f"errors in {ROWS:,} rows\n"


def prepare(folder: Path) -> None:
    import pyarrow.csv
    import pyarrow.parquet

    rows = pyarrow.Table.from_batches(table.batches(ROWS, bad_share=0.01))
    pyarrow.csv.write_csv(rows, folder / "startup.csv")
    pyarrow.parquet.write_table(rows, folder / "startup.parquet")
    (folder / "startup.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows.to_pylist()))
    (folder / "startup.pbtxt").write_text(table.schema_text())


def process(arguments: list[str], last_words: str, folder: Path) -> Work:
    """Both sides run from cached bytecode, as installed packages do. The first repeat fills the cache."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    line = [sys.executable, *(argument.format(folder=folder) for argument in arguments)]

    def check(done: subprocess.CompletedProcess[str]) -> None:
        if done.stderr or not done.stdout.endswith(last_words):
            sys.exit(f"the process did not do its work: {done.stdout[-200:]}{done.stderr}")

    return Work(lambda: subprocess.run(line, env=environment, capture_output=True, text=True), check)


def race(name: str, data: str, schema: str = "{folder}/startup.pbtxt", verdict: str = VERDICT) -> Race:
    validate = ["-m", "tfmeta", "validate", data, "--schema", schema]
    imports = ["-c", "import numpy, pyarrow, google.protobuf"]
    sides = [
        Side("tfmeta validate", partial(process, validate, verdict), repeats=REPEATS),
        Side("imports alone", partial(process, imports, ""), floor=0.5, same_answer=False, repeats=REPEATS),
    ]
    return Race(f"startup-{name}", sides, prepare, rounds=6)


RACES = [
    *(race(suffix, f"{{folder}}/startup.{suffix}") for suffix in ("csv", "parquet", "jsonl")),
    race("tensors", "examples/listens.jsonl", "schemas/listens.pbtxt", "in 60 rows; 1 constraint not checked\n"),
]
