"""The guesses about a file are shown as flags, under which it is read the same."""

import os
import shlex

import pytest
from click.testing import CliRunner

from tests.support import command
from tests.text.support import PEOPLE, ROWS, rows_of, saved
from tests.text.test_csv_as_saved import CLEAN, SAME
from tfmeta.cli.validate import command as validate

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")


def shown(path):
    schema = saved(path.parent, PEOPLE, "schema.pbtxt")
    done = CliRunner().invoke(validate, [str(path), "--schema", str(schema), "--show-dialect"], catch_exceptions=False)
    assert done.exit_code == 0
    (line,) = [line for line in done.output.splitlines() if line.startswith(f"{path}: --")]
    words = shlex.split(line.removeprefix(f"{path}: "))
    return {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_flags_that_are_shown_read_the_file(tmp_path, content):
    path = saved(tmp_path, content)
    options = shown(path)
    options["skip_rows"] = int(options["skip_rows"])
    assert rows_of(path, PEOPLE, **options) == ROWS


def test_an_encoding_is_shown_however_late_it_appears(tmp_path):
    path = saved(tmp_path, ("name\n" + f"{'a' * 1000}\n" * 3000 + "Zoë\n").encode("cp1252"))
    assert shown(path)["encoding"] == "cp1252"


def test_json_has_only_its_encoding(tmp_path):
    path = saved(tmp_path, '{"age": 1}\n'.encode("utf-16-be"), "data.jsonl")
    assert shown(path) == {"format": "jsonl", "encoding": "utf-16-be"}


def test_standard_input_is_shown_and_then_checked(tmp_path):
    text = "Title\n" + CLEAN.replace(",", ";").replace(".", ",").replace("31", "131")
    done = command("validate", "-", "--schema", saved(tmp_path, PEOPLE, "schema.pbtxt"), "--show-dialect", input=text)
    assert done.returncode == 1
    assert """--delimiter ';' --quote '"' --escape '"' --skip-rows 1 --decimal ,\n""" in done.stderr
    assert done.stderr.count("the header is taken to be line 2") == 1


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_is_not_used_up(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    schema = saved(tmp_path, PEOPLE, "schema.pbtxt")
    done = CliRunner().invoke(validate, [str(tmp_path / "pipe"), "--schema", str(schema), "--show-dialect"])
    assert (done.exit_code, "pass it as -" in done.output) == (2, True)
