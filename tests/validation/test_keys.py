"""Unique and foreign keys: who is blamed, in memory and on disk, and what follows for outputs and tensors."""

import errno
import io
import json
import os
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.scoring.fixtures import echo
from tests.support import command, schema_of
from tests.tables import lakes
from tfmeta.validation.keys import search, store

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")

ROW = 'feature { name: "n" type: INT presence { min_fraction: 1 } shape {} }'


def keyed(unique=(), foreign=(), more="", **features):
    text = "".join(f'feature {{ name: "{name}" type: {kind} }}' for name, kind in features.items())
    text += f'unique_key {{ name: "once" column: {json.dumps(list(unique))} {more} }}' * bool(unique)
    text += f'foreign_key {{ name: "known" column: {json.dumps(list(foreign))} reference: "ref" {more} }}' * bool(
        foreign
    )
    return schema_of(ROW * ("n" not in features) + text)


def table(**columns):
    rows = len(next(iter(columns.values())))
    return pa.table({"n": np.arange(rows), **columns})


def save(path, data):
    path.parent.mkdir(exist_ok=True, parents=True)
    pq.write_table(data, path) if path.suffix == ".parquet" else pyarrow.csv.write_csv(data, path)
    return path


def blamed(data, schema, reference=None):
    references = None if reference is None else {"ref": reference}
    report = tfmeta.validate(data, schema, references=references, max_examples=100)
    return {anomaly.rule or anomaly.type: [example.row for example in anomaly.examples] for anomaly in report.anomalies}


def kept(batches):
    return [int(number) for batch in batches for number in batch["n"]]


@pytest.fixture(params=["in memory", "spilled"])
def memory(request, monkeypatch):
    if request.param == "spilled":
        monkeypatch.setattr(store, "MEMORY_BYTES", 100)


INTEGERS = {
    pa.int8(): [-1, 0, 7],
    pa.int64(): [-1, 0, 7, 2**53, 2**53 + 1, -(2**63), 2**63 - 1],
    pa.uint64(): [0, 7, 2**63 - 1, 2**63, 2**64 - 1],
}
WORDS = ["", "a", "b", "ab", "a\0", "\1\0\0\0a", "é" * 20]
WORD_TYPES = [pa.string(), pa.large_binary(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]


@st.composite
def pieces(draw):
    rows, integer_type = draw(st.integers(1, 8)), draw(st.sampled_from(list(INTEGERS)))

    def column(values, arrow_type):
        return pa.array(draw(st.lists(st.sampled_from([*values, None]), min_size=rows, max_size=rows)), arrow_type)

    words = {name: column(WORDS, draw(st.sampled_from(WORD_TYPES))) for name in "st"}
    return pa.record_batch({"i": column(INTEGERS[integer_type], integer_type), **words})


def keys_of(batches, names):
    rows = [row for batch in batches for row in batch.to_pylist()]
    return [tuple(row[name].decode() if isinstance(row[name], bytes) else row[name] for name in names) for row in rows]


@settings(max_examples=60)
@given(
    data=st.lists(pieces(), min_size=1, max_size=4),
    reference=st.lists(pieces(), min_size=1, max_size=3),
    names=st.lists(st.sampled_from("ist"), min_size=1, unique=True),
    limit=st.sampled_from([300, 1500, store.MEMORY_BYTES]),
    share=st.sampled_from(["1", "1", "0.75"]),
)
def test_keys_agree_with_a_row_by_row_reference(data, reference, names, limit, share):
    keys, known = keys_of(data, names), keys_of(reference, names)
    judged = [row for row, key in enumerate(keys) if None not in key]
    offenders = {
        "once": [(row, keys[row], keys.index(keys[row])) for row in judged if keys[row] in keys[:row]],
        "known": [(row, keys[row], None) for row in judged if keys[row] not in known],
    }
    broken = {name: rows for name, rows in offenders.items() if len(judged) - len(rows) < Fraction(share) * len(judged)}
    bad = {row for rows in broken.values() for row, _, _ in rows if share == "1"}

    starts = np.cumsum([0, *map(len, data)])
    data = [
        batch.append_column("n", pa.array(np.arange(len(batch)) + start))
        for batch, start in zip(data, starts, strict=False)
    ]
    schema = keyed(names, names, f"min_fraction: {share}", i="INT", s="BYTES", t="BYTES")
    schema.tensor_representation_group["rows"].tensor_representation["n"].dense_tensor.column_name = "n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "MEMORY_BYTES", limit)
        patch.setattr(store, "BUCKETS", 4)
        report = tfmeta.validate(iter(data), schema, references={"ref": reference}, max_examples=3)
        batches = tfmeta.materialize(iter(data), schema, group="rows", references={"ref": reference}, on_invalid="skip")
    assert {
        each.rule: (each.count, [(e.row, tuple(e.value.values()), e.first and e.first.row) for e in each.examples])
        for each in report.anomalies
    } == {name: (len(rows), rows[:3]) for name, rows in broken.items()}
    assert kept(batches) == sorted(set(range(len(keys))) - bad)


def test_keys_with_one_hash_are_not_blamed(memory, monkeypatch):
    for module in (store, search):
        monkeypatch.setattr(module, "hash_strings", lambda strings: np.zeros(len(strings), np.uint64))
    schema = keyed("s", "s", s="BYTES")
    assert blamed(table(s=[*"abcbd"]), schema, pa.table({"s": [*"abd"]})) == {"once": [3], "known": [2]}


def test_a_repeat_names_its_first_row_across_files(memory, tmp_path):
    (tmp_path / "a.csv").write_text('n,k,note\n0,,x\n1,5,"two\nlines"\n2,7,x\n')
    save(tmp_path / "b.parquet", table(k=pa.array([9, 7, None, 9], pa.int32())))
    report = tfmeta.validate(tmp_path, keyed("k", k="INT", note="BYTES"))
    assert [
        (example["row"], os.path.basename(example["first"]["file"]), example["first"]["row"], example["first"]["line"])
        for example in report.to_dict()["anomalies"][0]["examples"]
    ] == [(1, "a.csv", 2, 5), (3, "b.parquet", 0, None)]


def test_one_key_in_every_row(memory):
    batches = [table(k=[7] * 9000).to_batches()[0]] * 4
    (anomaly,) = tfmeta.validate(batches, keyed("k", k="INT")).anomalies
    assert (anomaly.count, [(each.row, each.first.row) for each in anomaly.examples[:2]]) == (35_999, [(1, 0), (2, 0)])


def test_times_are_compared_whatever_their_unit():
    day, later = datetime(2026, 3, 1), datetime(2026, 3, 1, 0, 0, 1)
    schema = keyed(foreign="t", t="INT")
    nanoseconds = pa.array([day, later], pa.timestamp("ns")).cast(pa.int64()).to_pylist()
    data = table(t=pa.array([*nanoseconds, nanoseconds[0] + 1], pa.timestamp("ns")))
    (anomaly,) = tfmeta.validate(data, schema, references={"ref": pa.table({"t": [date(2026, 3, 1)]})}).anomalies
    assert [each.value["t"] for each in anomaly.examples] == ["2026-03-01T00:00:01Z", "2026-03-01T00:00:00.000000001Z"]
    with pytest.raises(tfmeta.UsageError, match="times where the other holds plain integers"):
        blamed(data, schema, pa.table({"t": nanoseconds}))


@pytest.mark.parametrize(
    ("values", "reason"),
    [(["x", "x"], "values of type BYTES"), ([[1, 2], [1, 2]], "several values")],
    ids=["text", "lists"],
)
def test_a_shard_that_cannot_hold_the_key_is_unchecked(values, reason):
    report = tfmeta.validate([table(k=[1]), table(k=values), table(k=[1])], keyed("k", k="INT"))
    assert [[example.row for example in each.examples] for each in report.anomalies if each.rule] == [[3]]
    assert [(each.constraint, reason in each.reason) for each in report.unchecked] == [("once", True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('unique_key { name: "k" }', "has no column"),
        ('unique_key { name: "k" column: "ids" }', "no top-level feature.*did you mean 'id'"),
        ('unique_key { name: "k" column: "x" }', "floats cannot be compared"),
        ('unique_key { name: "k" column: "pair" }', "not flat"),
        ('foreign_key { name: "k" column: "id" }', "has no reference"),
        ('foreign_key { name: "k" column: "id" reference: "r" reference_column: ["a", "b"] }', "1 column but 2"),
    ],
)
def test_a_malformed_key_is_refused(text, message):
    features = """feature { name: "id" type: INT } feature { name: "x" type: FLOAT }
                  feature { name: "pair" type: INT shape { dim { size: 2 } } }"""
    with pytest.raises(tfmeta.SchemaError, match=f"_key 'k' .*{message}"):
        tfmeta.Validator(schema_of(features + text))


@pytest.mark.parametrize(
    ("content", "message"),
    [("other\n1\n", "has no column 'k'"), ("k\n1\nx\n", r"line 3 \(row 1\), column 'k'"), ("k,b\n1,2\n3\n", "line 3")],
)
def test_an_unfit_reference_is_refused(tmp_path, content, message):
    (tmp_path / "ref.csv").write_text(content)
    with pytest.raises(tfmeta.UsageError, match=message):
        blamed(table(k=[1]), keyed(foreign="k", k="INT"), tmp_path / "ref.csv")


def test_a_reference_without_rows_knows_no_key(tmp_path):
    (tmp_path / "ref.csv").write_text("k\n")
    for reference in (tmp_path / "ref.csv", pa.table({"k": pa.array([], pa.int64())})):
        assert blamed(table(k=[1, None]), keyed(foreign="k", k="INT"), reference) == {"known": [0]}


def test_two_keys_share_a_reference_that_is_a_stream():
    schema = keyed(foreign="a", a="INT", b="INT")
    schema.foreign_key.add(name="too", column=["b"], reference="ref", reference_column=["a"])
    stream = iter(pa.table({"a": [1, 2]}).to_batches())
    assert blamed(table(a=[1, 3], b=[4, 2]), schema, stream) == {"known": [1], "too": [0]}


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_foreign_key_and_a_domain_share_a_column(tmp_path, name):
    data = save(tmp_path / name, table(s=["a"] * 500 + ["b", "c", None, "d"]))
    schema = keyed(foreign="s", s='BYTES string_domain { value: ["a", "b"] }')
    assert blamed(data, schema, table(s=["a", "c"])) == {
        "known": [500, 503],
        "ENUM_TYPE_UNEXPECTED_STRING_VALUES": [501, 503],
    }


def test_a_list_of_one_value_is_that_value():
    report = tfmeta.validate(
        table(s=[["a"], ["x"], [], ["a", "x"], ["a"]]), keyed("s", "s", s="BYTES"), references={"ref": table(s=["a"])}
    )
    assert {each.rule: [example.row for example in each.examples] for each in report.anomalies} == {
        "once": [4],
        "known": [1],
    }
    assert {each.constraint for each in report.unchecked} == {"once", "known"}


def test_a_misspelled_reference_is_noticed():
    with pytest.warns(tfmeta.Notice, match="did you mean 'ref'"):
        report = tfmeta.validate(table(k=[1]), keyed(foreign="k", k="INT"), references={"refs": table(k=[1])})
    assert [each.constraint for each in report.unchecked] == ["known"]


def test_where_chooses_from_the_data_only(tmp_path):
    for day in (1, 2):
        save(tmp_path / f"day={day}/part.parquet", table(k=[day, 5]))
    schema, references = keyed("k", "k", k="INT", day="INT"), {"ref": tmp_path}
    assert tfmeta.validate(tmp_path, schema, references=references, read_options={"where": "day=2"}).ok


def test_lake_tables_as_data_and_as_references(tmp_path):
    rows = table(k=[1, 1, 2, 1, 3])
    path = lakes.delta(tmp_path, rows, configuration={"delta.enableDeletionVectors": "true"})
    lakes.delta_delete(path, next(iter(lakes.delta_actions(path, "add"))), [0, 2])
    assert blamed(table(k=[1, 2, 3]), keyed(foreign="k", k="INT"), path) == {"known": [1]}
    report = tfmeta.validate(path, keyed("k", k="INT"), good=tmp_path / "good.parquet")
    assert [(each.row, each.first.row) for each in report.anomalies[0].examples] == [(3, 1)]
    assert pq.read_table(tmp_path / "good.parquet")["n"].to_pylist() == [1, 4]


def test_a_validator_reads_its_reference_once_and_keeps_no_keys(memory, tmp_path):
    reference = save(tmp_path / "ref.parquet", table(k=[1, 2]))
    made = tfmeta.Validator(keyed("k", "k", k="INT"), references={"ref": reference})
    reference.unlink()
    for validator in (made, pickle.loads(pickle.dumps(made))):
        assert [validator.validate(table(k=[key])).ok for key in (1, 1, 3)] == [True, True, False]
        assert [part["n"].to_pylist() for part in validator.split(table(k=[1, 3, 1, 2]))] == [[0, 3], [1, 2]]


def test_split_compares_times_in_the_unit_of_their_domain():
    schema = keyed(foreign="t", t="INT time_domain { integer_format: UNIX_SECONDS }")
    good, _ = tfmeta.Validator(schema, references={"ref": table(t=[2])}).split(
        table(t=pa.array([1000, 2000], pa.timestamp("ms")))
    )
    assert good["n"].to_pylist() == [1]


def test_logical_dates_are_keys_in_any_format(tmp_path):
    data, schema = table(d=[date(2026, 3, 1), date(2026, 3, 2)]), keyed("d", "d", d="INT logical_type: DATE")
    files = [save(tmp_path / name, data[start:]) for start, name in enumerate(["a.parquet", "b.csv"])]
    report = tfmeta.validate(files, schema, references={"ref": files[1]})
    assert {each.rule: [example.value["d"] for example in each.examples] for each in report.anomalies} == {
        "once": ["2026-03-02"],
        "known": ["2026-03-01"],
    }


def test_stored_keys_travel_with_their_state(monkeypatch):
    """As when a worker's shard has outgrown its memory, and the driver cannot see that worker's disk."""
    monkeypatch.setattr(store, "MEMORY_BYTES", 100)
    with ThreadPoolExecutor(2) as pool:
        report = tfmeta.validate(
            [table(k=np.arange(9000) + start) for start in (0, 8999)], keyed("k", k="INT"), engine=pool
        )
    assert [(each.row, each.first.row) for each in report.anomalies[0].examples] == [(9000, 8999)]


def test_good_rows_lack_a_key_whose_first_row_is_bad(memory, tmp_path):
    data, schema = table(k=[1, 2, 1, 2, 3], x=[9, 0, 0, 0, 0]), keyed("k", k="INT", x="INT int_domain { max: 5 }")
    good, bad = tmp_path / "good.parquet", tmp_path / "bad.parquet"
    for source in (iter(data.to_batches(2)), save(tmp_path / "a.parquet", data), save(tmp_path / "a.csv", data)):
        tfmeta.validate(source, schema, good=good, bad=bad)
        assert pq.read_table(good)["k"].to_pylist() == [2, 3]
        assert ["'once'" in first for (first,) in pq.read_table(bad)["tfmeta_reasons"].to_pylist()] == [0, 1, 1]


def test_materialize_stops_at_a_repeat():
    batches = tfmeta.materialize(table(k=[4, 5, 4]), keyed("k", k="INT"), batch_size=2)
    assert next(batches)["n"].tolist() == [0, 1]
    with pytest.raises(tfmeta.DataError, match="row 2: the row repeats the unique key 'once'"):
        next(batches)


def test_rows_that_break_a_key_get_no_score(tmp_path):
    model, schema, output = echo("int64[N] n"), keyed("k", "k", k="INT"), tmp_path / "scores.parquet"
    stream, reference = iter(table(k=[1, 1, 3, 2]).to_batches(3)), save(tmp_path / "ref.parquet", table(k=[1, 2]))
    tfmeta.run_model(model, stream, schema, output, keep=["k"], on_invalid="null", references={"ref": reference})
    assert pq.read_table(output)["y"].to_pylist() == [0, None, None, 3]
    with pytest.raises(tfmeta.UsageError, match="would overwrite"):
        tfmeta.run_model(model, table(k=[1]), schema, reference, references={"ref": reference})


@pytest.mark.heavy
def test_ranks_of_a_torch_dataset_agree_on_the_repeats(tmp_path):
    for number, keys in enumerate([[1, 2], [2, 3], [1, 9]]):
        save(tmp_path / f"{number}.parquet", pa.table({"n": [2 * number, 2 * number + 1], "k": keys}))
    options = {"references": {"ref": table(k=[1, 2, 3])}, "on_invalid": "skip", "world_size": 2}
    ranks = [tfmeta.torch_dataset(tmp_path, keyed("k", "k", k="INT"), rank=rank, **options) for rank in (1, 0)]
    assert sorted(row for rank in ranks for row in kept(pickle.loads(pickle.dumps(rank)))) == [0, 1, 3]


def test_a_file_named_twice_cannot_be_sorted(tmp_path):
    twice, schema = [save(tmp_path / "a.parquet", table(k=[1, 2]))] * 2, keyed("k", k="INT")
    assert blamed(twice, schema) == {"once": [0, 1]}
    with pytest.raises(tfmeta.UsageError, match="is in the data twice"):
        tfmeta.validate(twice, schema, good=tmp_path / "good.parquet")


def test_an_output_never_replaces_a_reference(tmp_path):
    import pyarrow.dataset

    reference, schema = save(tmp_path / "ref/part.parquet", table(k=[1])), keyed(foreign="k", k="INT")
    for given_as in (reference, reference.parent, pyarrow.dataset.dataset(reference)):
        with pytest.raises(tfmeta.UsageError, match="would overwrite"):
            tfmeta.validate(table(k=[2]), schema, references={"ref": given_as}, bad=reference)


def test_a_full_temporary_disk_is_a_clear_error(tmp_path, monkeypatch):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(store, "MEMORY_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: Full())
    with pytest.raises(tfmeta.WriteError, match=r"temporary folder cannot hold the keys: .*space.*set TMPDIR"):
        tfmeta.validate(table(k=[1, 2]), keyed("k", k="INT"), good=tmp_path / "good.parquet")
    assert list(tmp_path.iterdir()) == []


def test_an_interruption_leaves_nothing_behind(tmp_path, monkeypatch):
    def batches():
        yield from [table(k=np.arange(9000)).to_batches()[0]] * 8
        raise KeyboardInterrupt

    monkeypatch.setattr(store, "MEMORY_BYTES", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for outputs in ({}, {"good": tmp_path / "good.parquet"}):
        with pytest.raises(KeyboardInterrupt):
            tfmeta.validate(batches(), keyed("k", k="INT"), **outputs)
        assert list(tmp_path.iterdir()) == []


def test_the_command_joins_the_files_of_one_reference(tmp_path):
    tfmeta.save_schema(keyed(foreign="k", k="INT"), tmp_path / "schema.pbtxt")
    flags = [f"--reference=ref={save(tmp_path / f'k={key}.csv', table(k=[key]))}" for key in (1, 2)]
    data, output = save(tmp_path / "data.csv", table(k=[1, 3, 2])), tmp_path / "out.npz"
    command("materialize", data, "--schema", tmp_path / "schema.pbtxt", *flags, "--on-invalid=skip", "-o", output)
    assert tfmeta.load_tensors(output)["n"].tolist() == [0, 2]


def test_a_key_may_have_the_name_of_another_kind_of_rule():
    key = 'foreign_key { name: "tensor_representation" column: "n" reference: "ref" min_fraction: 0.9 }'
    report = tfmeta.validate(table(n=[1, 2]), schema_of(ROW + key), references={"ref": table(n=[1])}, group="")
    assert [(found.rule, found.count) for found in report.anomalies] == [("tensor_representation", 1)]


@pytest.mark.parametrize("name", ["ref.parquet", "ref.csv"])
def test_a_reference_has_its_own_format_and_column_names(tmp_path, name):
    (tmp_path / "data").write_text("0,a\n1,b\n")
    references = {"ref": save(tmp_path / name, pa.table({"k": ["a"], "other": ["b"]}))}
    options = {"format": "csv", "column_names": ["n", "k"]}
    schema = keyed(foreign="k", k="BYTES")
    (found,) = tfmeta.validate(tmp_path / "data", schema, references=references, read_options=options).anomalies
    assert [example.row for example in found.examples] == [1]


@pytest.mark.parametrize(("more", "stops"), [("", True), ("severity: WARNING", False), ("min_fraction: 0.9", False)])
def test_fail_fast_stops_soon_after_a_repeat(more, stops):
    keys = np.arange(400_000)
    keys[50_000] = 7
    batches = iter(table(k=keys).to_batches(10_000))
    report = tfmeta.validate(batches, keyed("k", more=more, k="INT"), fail_fast=True)
    assert (report.ok, report.complete, report.rows <= 120_000) == (not stops, not stops, stops)
    found = [(example.row, example.first.row) for anomaly in report.anomalies for example in anomaly.examples]
    assert found == ([] if "min_fraction" in more else [(50_000, 7)])


@pytest.mark.parametrize("step", [1, 7, 2**40 + 1, 2**62 + 3])
def test_repeats_among_many_keys_near_and_far_apart(step):
    keys = (np.random.default_rng(0).permutation(30_000) - 15_000) * step
    keys[[20_000, 25_000, 29_999]] = keys[[0, 0, 19_999]]
    assert blamed(table(k=keys), keyed("k", k="INT")) == {"once": [20_000, 25_000, 29_999]}


def test_a_reference_that_the_datas_read_options_garble_says_so(tmp_path):
    references = {"ref": save(tmp_path / "ref.csv", table(k=[1]))}
    with pytest.raises(tfmeta.UsageError, match=r"no column 'k'.*read with the data's options"):
        tfmeta.validate(table(k=[1]), keyed(foreign="k", k="INT"), references=references, read_options={"skip_rows": 1})


def test_words_of_any_length_that_differ_in_one_byte_are_told_apart():
    known = [filler * size for size in range(1, 36) for filler in (b"\0", b"\xff")]
    near = [word[:place] + b"\x80" + word[place + 1 :] for word in known for place in range(len(word) + 1)]
    data, schema = table(k=known + near), keyed(foreign="k", k="BYTES")
    for reference, offending in ((known, near), (near, known), (known[::4], [*near, *set(known) - set(known[::4])])):
        (found,) = tfmeta.validate(data, schema, references={"ref": table(k=reference)}).anomalies
        assert found.count == len(offending)
