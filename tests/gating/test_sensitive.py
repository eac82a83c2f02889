"""Markers are planted in the data, and every byte that is printed, raised or written is searched for them.

Each scene also runs with the feature not sensitive, where a marker must show: otherwise the search proves nothing.
"""

import base64
import json
import re
import struct
import warnings

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import tfmeta
from tests.scoring.fixtures import echo, onnx_bytes
from tests.support import schema_of
from tfmeta.cli.group import group

WORD, NUMBER = "zebra", 987654321
# The number as it is spelled, rounded, and packed in a message or a state.
MARKERS = re.compile(
    b"|".join([rb"zebra|987,?654|9\.87[0-9]*e\+?0?8|987\.654|2987-", re.escape(struct.pack("<d", NUMBER))]), re.I
)
ID = 'feature { name: "id" type: INT }'


class Scene:
    """Runs commands and functions in a folder, and keeps all that they show."""

    def __init__(self, folder, is_sensitive):
        self.folder, self.is_sensitive, self.shown = folder, is_sensitive, []

    def schema(self, text):
        """`$` stands for the mark."""
        (self.folder / "s.pbtxt").write_text(text.replace("$", "sensitive: true" * self.is_sensitive))
        return self.folder / "s.pbtxt"

    def put(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_text(content)
        return path

    def call(self, function):
        with warnings.catch_warnings(record=True) as notices:
            warnings.simplefilter("always")
            try:
                self.shown.append(str(function()))
            except tfmeta.Error as error:
                self.shown.append(str(error))
        self.shown += [str(notice.message) for notice in notices]

    def command(self, *arguments, written=()):
        self.call(lambda: CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False).output)
        self.shown += [path.read_bytes() for path in written if path.exists()]

    def validate(self, data, schema, *flags):
        page = self.folder / "page.html"
        for form in ("text", "json", "junit"):
            self.command("validate", data, "--schema", schema, "--output-format", form, *flags)
        flags = "--output-format", "pbtxt", "--html", page, *flags
        self.command("validate", data, "--schema", schema, *flags, written=[page])

    def stats(self, data, schema, *flags):
        page, binary, text = (self.folder / name for name in ("stats.html", "stats.pb", "stats.pbtxt"))
        self.command("stats", data, "--schema", schema, "--html", page, *flags, written=[page])
        for output in (binary, text):
            self.command("stats", data, "--schema", schema, "-o", output, *flags, written=[output])
        for state in re.findall(r'"1:([\w+/=]+)"', text.read_text() if text.exists() else ""):
            self.shown.append(base64.b64decode(state))

    def leaks(self):
        texts = [text if isinstance(text, bytes) else text.encode() for text in self.shown]
        return [text[max(found.start() - 80, 0) : found.end()] for text in texts if (found := MARKERS.search(text))]


def domains(scene):
    schema = scene.schema("""
        feature { name: "word" type: BYTES $ string_domain { value: "ok" } string_constraints { pattern: "o." } }
        feature { name: "n" type: INT $ int_domain { max: 5 } statistic_constraints { statistic: MAX max: 5 } }
        feature { name: "f" type: FLOAT $ decimal_constraints { max: "5" }
                  statistic_constraints { statistic: MEAN max: 5 } }
        feature { name: "list" type: BYTES $ value_count { max: 1 } }
        feature { name: "when" type: BYTES $ time_constraints { max: "2030-01-01" } }
        feature { name: "old" type: BYTES $ time_constraints { max_age: "1d" } }
        feature { name: "mistyped" type: INT $ }""")
    row = {"word": WORD, "n": NUMBER, "f": float(NUMBER), "list": [WORD, WORD], "when": "2987-01-01", "mistyped": WORD}
    data = scene.put("a.parquet", {name: [value] * 3 for name, value in (row | {"old": "2987-01-01"}).items()})
    scene.validate(data, schema, "--now", "2999-01-01", "--id-column", "word", "--id-column", "n")
    scene.call(lambda: tfmeta.validate(data, schema).raise_for_errors())
    report = tfmeta.validate(data, schema, with_statistics=True)
    scene.call(lambda: (report.anomalies, report.statistics))
    scene.call(lambda: tfmeta.validate(data, schema, bad=scene.folder / "bad.parquet").ok)
    scene.call(lambda: pq.read_table(scene.folder / "bad.parquet")["tfmeta_reasons"].to_pylist())
    scene.stats(data, schema)
    scene.call(lambda: tfmeta.update_schema(schema, data))
    tfmeta.save_statistics(tfmeta.compute_statistics(data), stored := scene.folder / "open.pb")
    scene.validate(stored, schema, "--now", "2999-01-01")
    scene.call(lambda: tfmeta.update_schema(schema, stored))


def text_files(scene):
    schema = scene.schema(ID + 'feature { name: "n" type: INT $ } feature { name: "untyped" $ }')
    files = {
        "cell.csv": f"id,n\n1,{WORD}\n2,3\n",
        "ragged.csv": f"id,n\n1,2\n2,3\n3,{NUMBER},4\n4,5\n",
        "ambiguous.csv": "id;n\n1;987.654\n",
        "doubt.csv": 'id,untyped\n1,"987,654"\n2,3\n',
        "broken.jsonl": f'{{"id": 1}}\n{{"id": 2, "n": {NUMBER}\n{{"n": "{WORD}"}}\n',
        "renamed.csv": f"id,N\n1,{NUMBER}\n",
    }
    for name, content in files.items():
        data = scene.put(name, content)
        scene.validate(data, schema)
        scene.command("stats", data, "--schema", schema)
        scene.call(lambda data=data: tfmeta.read(data, schema).read_all().num_rows)


def structs(scene):
    schema = scene.schema("""
        feature { name: "user" type: STRUCT value_count { max: 1 } struct_domain {
            feature { name: "age" type: INT } feature { name: "name" type: BYTES $ } } }
        feature { name: "card" type: STRUCT $ struct_domain { feature { name: "n" type: INT int_domain { max: 1 } } } }
        feature { name: "slot" type: INT $ int_domain { min: 0 max: 2 } } feature { name: "share" type: FLOAT }
        sparse_feature { name: "mix" index_feature { name: "slot" } value_feature { name: "share" } }""")
    columns = {"user": [[{"age": 1, "name": WORD}] * 2], "card": [{"n": NUMBER, "new": WORD}]}
    data = scene.put("a.parquet", columns | {"slot": [[NUMBER, 1]], "share": [[0.5]]})
    scene.validate(data, schema, "--id-column", "user", "--id-column", "user.name", "--id-column", "card.n")
    scene.stats(data, schema)
    scene.validate(scene.put("a.jsonl", f'{{"user": "{WORD}"}}\n'), schema)


def rules_and_keys(scene):
    pytest.importorskip("duckdb")
    schema = scene.schema(
        ID
        + """feature { name: "word" type: BYTES $ }
        rule { name: "short" sql: "length(word) < id" } rule { name: "cast" sql: "word::INT > 0" min_fraction: 0.9 }
        unique_key { name: "once" column: ["id", "word"] }
        foreign_key { name: "known" column: "word" reference: "words" }"""
    )
    data, words = scene.put("a.parquet", {"id": [1, 1], "word": [WORD] * 2}), scene.put("w.parquet", {"word": ["a"]})
    scene.validate(data, schema, "--reference", f"words={words}", "--id-column", "word")
    scene.call(lambda: list(tfmeta.materialize(data, schema)))


def drift(scene):
    schema = scene.schema("""
        feature { name: "word" type: BYTES $ drift_comparator { infinity_norm { threshold: 0.1 }
                                                                 population_stability { threshold: 0.1 } } }
        feature { name: "n" type: INT $ skew_comparator { jensen_shannon_divergence { threshold: 0.1 }
            kolmogorov_smirnov { threshold: 0.1 } mean_change { threshold: 0.1 }
            population_stability { threshold: 0.1 } } }""")
    marked = scene.put("a.parquet", {"word": [WORD] * 20, "n": [NUMBER] * 20})
    plain = scene.put("b.parquet", {"word": ["a"] * 20, "n": range(7001, 7021)})
    scene.validate(plain, schema, "--previous", marked, "--serving", marked)
    scene.validate(marked, schema, "--previous", plain, "--serving", marked)
    tfmeta.save_statistics(tfmeta.compute_statistics(marked), stored := scene.folder / "open.pb")
    scene.validate(plain, schema, "--previous", stored, "--serving", stored)
    scene.call(lambda: tfmeta.validate(plain, schema, previous=marked).baselines)


def slices(scene):
    schema = scene.schema(ID + 'feature { name: "word" type: BYTES $ }')
    data = scene.put("a.parquet", {"id": [1, 2], "word": [WORD] * 2})
    scene.stats(data, schema, "--slice-by", "word")
    scene.stats(data, schema, "--slice-by", "id")


def partitions(scene):
    schema = scene.schema('feature { name: "id" type: INT int_domain { max: 0 } } feature { name: "by" type: BYTES $ }')
    for folder in (WORD, "other"):
        scene.put(f"t/by={folder}/a.parquet", {"id": [1]})
        scene.put(f"days/by=2987-01-0{len(folder) + (folder == WORD) * 3}/a.parquet", {"id": [1]})
    scene.put(f"t/by={WORD}/b.parquet.tmp", "")
    for data in ("t", "days", f"t/by={WORD}"):
        scene.validate(scene.folder / data, schema, "--per", "by")
    scene.validate(scene.folder / "t", schema, "--where", f"by={WORD}")
    scene.call(lambda: list(tfmeta.materialize(scene.folder / "t", schema, on_invalid="skip")))
    filtered = ds.dataset(scene.folder / "days", partitioning="hive").filter(ds.field("id") > 0)
    scene.call(lambda: tfmeta.validate(filtered, schema))
    scene.command("validate", scene.put(f"text/by={WORD}/a.csv", "id\n1\n"), "--schema", schema, "--show-dialect")
    scene.put(f"t/by={WORD}/c.parquet", "PAR1 cut short")
    scene.command("validate", scene.folder / "t", "--schema", schema)


def tensors(scene):
    feature = 'feature {{ name: "n" type: INT $ presence {{ min_fraction: 1 }} shape {{}} {} }}'.format
    data, scores = scene.put("a.parquet", {"n": [1, NUMBER]}), scene.folder / "scores.parquet"
    schema = scene.schema(feature("int_domain { max: 5 }"))
    for on_invalid in ("raise", "skip"):
        scene.call(lambda on_invalid=on_invalid: list(tfmeta.materialize(data, schema, on_invalid=on_invalid)))
    schema = scene.schema(feature(""))
    lookup = onnx_bytes("g (int64[N] n) => (float[N] y) <float[2] w = {1, 2}> { y = Gather(w, n) }")
    for model in (echo("int16[N] n"), lookup):
        (path := scene.folder / "m.onnx").write_bytes(model)
        scene.command("run", path, data, "--schema", schema, "-o", scores)


def tables(scene):
    deltalake = pytest.importorskip("deltalake")
    schema = scene.schema('feature { name: "id" type: INT int_domain { max: 0 } } feature { name: "by" type: BYTES $ }')
    deltalake.write_deltalake(table := scene.folder / "t", pa.table({"id": [1], "by": [WORD]}), partition_by=["by"])
    (file,) = table.glob("by=*/*.parquet")
    for data in (table, file, file.parent):
        scene.validate(data, schema)
    file.unlink()
    scene.command("validate", table, "--schema", schema)


def failures_elsewhere(scene):
    """Errors of references, datasets and queries, which other code than our readers of the data raises."""
    polars = pytest.importorskip("polars")
    key = 'foreign_key { name: "known" column: "id" reference: "ids" }'
    schema, folder = scene.schema(ID + 'feature { name: "by" type: BYTES $ }' + key), scene.folder / "t"
    scene.put("t/by=other/a.parquet", {"id": [1]})
    marked = scene.put(f"t/by={WORD}/a.parquet", {"id": [1]})
    scene.validate(folder, schema, "--where", f"by > {WORD}")
    plain = ds.dataset(folder, partitioning="hive")
    datasets = [plain, plain.filter(ds.field("id") > 0), ds.dataset(folder, pa.schema({"id": pa.int32()}))]
    for damaged in (b"\0" * 40 + marked.read_bytes()[40:], b"PAR1 cut short"):
        marked.write_bytes(damaged)
        for data in datasets:
            scene.call(lambda data=data: tfmeta.validate(data, schema))
        scene.call(lambda: tfmeta.validate(pa.table({"id": [1]}), schema, references={"ids": folder}))
    scene.call(lambda: tfmeta.validate(polars.LazyFrame({"by": [WORD]}).cast(polars.Int64), schema))


def history(scene):
    data, files = pa.table({"n": [NUMBER]}), [scene.folder / name for name in ("before.pb", "after.pb")]
    tfmeta.save_statistics(tfmeta.compute_statistics(data), files[0])
    tfmeta.save_statistics(tfmeta.compute_statistics(data, scene.schema('feature { name: "n" type: INT $ }')), files[1])
    for form in ("text", "json"):
        page = scene.folder / "page.html"
        scene.command("history", *files, "--output-format", form, "--html", page, written=[page])


def transforms(scene):
    data, fitted = scene.put("a.parquet", {"n": [NUMBER], "word": [WORD]}), scene.folder / "fitted.pb"
    features = 'feature { name: "n" type: INT $ shape {} } feature { name: "word" type: BYTES $ shape {} }'
    for transform in (
        'input: "n" step { min_max {} }',
        'input: "n" step { cast { dtype: "float16" } }',
        'input: "word" step { vocabulary { value: "a" oov_buckets: 0 } }',
    ):
        schema = scene.schema(f'{features} transform {{ name: "t" {transform} }}')
        scene.command("fit", data, "--schema", schema, "-o", fitted)
        scene.command("schema", "diff", schema, fitted)
        scene.validate(data, fitted, "--group", "")
        scene.call(lambda: len(list(tfmeta.Loader(data, fitted, batch_size=1))))


SCENES = [domains, text_files, structs, rules_and_keys, drift, slices, partitions, tables, tensors]
SCENES += [failures_elsewhere, history, transforms]


@pytest.mark.parametrize("play", SCENES)
def test_no_marker_shows(play, tmp_path):
    play(scene := Scene(tmp_path, is_sensitive=True))
    assert scene.leaks() == []
    assert not [text for text in scene.shown if "Usage:" in str(text)]


@pytest.mark.parametrize("play", SCENES)
def test_markers_show_where_nothing_is_sensitive(play, tmp_path):
    play(scene := Scene(tmp_path, is_sensitive=False))
    assert len(scene.leaks()) >= 4


SCHEMA = schema_of(
    ID
    + """feature { name: "n" type: INT sensitive: true int_domain { max: 5 } presence { min_fraction: 1 }
                   drift_comparator { jensen_shannon_divergence { threshold: 0.1 }
                                      missing_share { threshold: 0.1 } } }"""
)
DATA = pa.table({"id": [1, 2, 3], "n": [NUMBER, 1, None]})


def test_counts_places_and_bad_rows_remain(tmp_path):
    report = tfmeta.validate(DATA, SCHEMA, id_columns=["id", "n"], bad=tmp_path / "bad.jsonl")
    assert "row 0 (id 1, n (sensitive))  (sensitive)" in str(report)
    big = report.to_dict()["anomalies"][1]
    assert (big["type"], big["count"]) == ("INT_TYPE_BIG_INT", 1)
    assert big["examples"] == [{"file": None, "row": 0, "line": None, "value": None, "id": {"id": 1, "n": None}}]
    assert [json.loads(line).get("n") for line in (tmp_path / "bad.jsonl").read_text().splitlines()] == [NUMBER, None]


def test_what_concealed_statistics_cannot_tell_is_unchecked():
    concealed = tfmeta.compute_statistics(DATA, SCHEMA)
    for statistics in (concealed, tfmeta.merge_statistics([tfmeta.compute_statistics(DATA), concealed])):
        assert not MARKERS.search(statistics.SerializeToString())
        report = tfmeta.validate_statistics(statistics, SCHEMA, previous=DATA)
        assert [anomaly.type for anomaly in report.anomalies] == ["FEATURE_TYPE_LOW_FRACTION_PRESENT"]
        assert {unchecked.constraint for unchecked in report.unchecked} == {"int_domain", "drift_comparator"}
        assert [measured.type for measured in report.drift] == ["MISSING_SHARE"]
        assert tfmeta.infer_schema(statistics).feature[1].sensitive


def test_data_is_still_compared_with_data():
    report = tfmeta.validate(pa.table({"n": [1] * 9}), SCHEMA, previous=pa.table({"n": [5] * 9}))
    assert [anomaly.type for anomaly in report.anomalies] == ["COMPARATOR_JENSEN_SHANNON_DIVERGENCE_HIGH"]


def test_update_drops_a_bound_that_it_would_have_to_move():
    with pytest.warns(tfmeta.Notice, match="'n' is sensitive, so its max goes"):
        updated = tfmeta.update_schema(SCHEMA, DATA)
    assert updated.feature[1].sensitive
    assert tfmeta.validate(DATA, updated).ok


def test_diff_lists_the_fields_as_harmless():
    marked = schema_of('feature { name: "id" type: INT sensitive: true description: "Who" }')
    changes = tfmeta.diff_schemas(schema_of(ID), marked)
    assert [(change.field, change.rejects_data) for change in changes] == [("sensitive", False), ("description", False)]
    assert not tfmeta.lint_schema(marked)
