"""What every command gets from the shell. The work is replaced by a body that fails, waits or warns on cue."""

import os
import shlex
import signal
import subprocess
import sys
import textwrap

import pytest

import tfmeta
from tests.cli.terminals import on_terminal
from tests.support import command
from tfmeta import _native as native
from tfmeta.cli.group import group

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")

PROGRAM = """
import sys, time, warnings, tfmeta, tfmeta.cli

def validate(*arguments, **options):
{body}
    return tfmeta.Report(rows=1, anomalies=[])

tfmeta.validate = validate
sys.argv = ["tfmeta", "validate", "data.csv", "--schema", "schema.pbtxt"]
tfmeta.cli.main()
"""
FAILING = "return tfmeta.Report(rows=1, anomalies=[tfmeta.Anomaly(('東京',), 'SCHEMA_NEW_COLUMN', 'new')] * 3000)"


def program(body):
    return ["-c", PROGRAM.format(body=textwrap.indent(textwrap.dedent(body), "    "))]


def run(body, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    arguments = [sys.executable, *program(body)]
    environment = {**os.environ, "TFMETA_TRACEBACK": "0", **environment}
    return subprocess.run(arguments, stdout=stdout, stderr=stderr, text=True, env=environment, timeout=60)


@pytest.mark.parametrize(
    ("raised", "status", "said"),
    [
        pytest.param("tfmeta.DataError('row 3 is bad')", 1, "error: row 3 is bad\n", id="data"),
        pytest.param("tfmeta.ReadError('a\\x1b[2J.csv: cut')", 2, "error: a\\x1b[2J.csv: cut\n", id="read"),
        pytest.param("PermissionError(13, 'Not allowed', 'a.csv')", 2, "error: a.csv: Not allowed\n", id="os"),
        pytest.param("BrokenPipeError('a socket')", 2, "error: a socket\n", id="a-pipe-that-is-not-stdout"),
        pytest.param("MemoryError()", 2, "error: out of memory;", id="memory"),
        pytest.param("KeyError('k')", 2, "error: unexpected KeyError: 'k'\n", id="bug"),
    ],
)
def test_errors_become_a_status_and_a_message(raised, status, said):
    done = run(f"raise {raised}")
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith(said)
    assert "Traceback" not in done.stderr


def test_the_traceback_can_be_asked_for():
    done = run("raise KeyError('k')", TFMETA_TRACEBACK="1")
    assert done.returncode == 2
    assert "Traceback (most recent call last)" in done.stderr


@pytest.mark.parametrize("setting", ["", "ignore", "error"])
def test_a_notice_goes_to_standard_error_once(setting):
    done = run("for _ in 'ab': warnings.warn('read as cp1252', tfmeta.Notice)", PYTHONWARNINGS=setting)
    assert (done.returncode, done.stdout, done.stderr) == (0, "OK: no anomalies in 1 row\n", "notice: read as cp1252\n")


def test_what_the_output_cannot_encode_is_escaped():
    done = run(FAILING, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stdout.splitlines()[2], done.stderr) == (1, "\\u6771\\u4eac", "")


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@posix
@pytest.mark.parametrize(("body", "status"), [pytest.param("pass", 0, id="fits"), pytest.param(FAILING, 1, id="fails")])
def test_the_verdict_survives_a_closed_pipe(body, status, closed_pipe):
    done = run(body, stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (status, "")


@posix
def test_help_and_errors_survive_a_closed_pipe(closed_pipe):
    done = command("validate", "--help", capture_output=False, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, "")
    assert run("raise tfmeta.ReadError('cut')", stderr=closed_pipe).returncode == 2


@posix
def test_an_output_file_sent_into_a_closed_pipe_is_not_done_but_quiet(closed_pipe):
    done = run("with tfmeta.storage.atomic_output('-') as file: file.write(b'rows')", stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (2, "")


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_report_that_is_cut_short_is_no_verdict(unbuffered, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); sys.dont_write_bytecode = True"
    with open(tmp_path / "report.txt", "w") as file:
        done = run(f"{limit}\n{FAILING}", stdout=file, PYTHONUNBUFFERED=unbuffered)
    assert done.returncode == 2
    assert done.stderr.startswith("error: standard output cannot be written")


@posix
@pytest.mark.parametrize(
    ("name", "on_the_way_out", "said"),
    [
        pytest.param("SIGINT", "raise", "interrupted\n", id="ctrl-c"),
        pytest.param("SIGTERM", "raise", "stopped by SIGTERM\n", id="terminated"),
        pytest.param("SIGINT", "raise ImportError", "interrupted\n", id="turned-into-another-error"),
    ],
)
def test_a_signal_removes_partial_outputs_and_ends_the_process(name, on_the_way_out, said, tmp_path):
    body = f"""
    from tfmeta.storage import atomic_output
    with atomic_output({str(tmp_path / "good.csv")!r}):
        try:
            print("working", flush=True)
            for _ in range(1200):  # A signal that comes just before a sleep is handled only after it.
                time.sleep(0.05)
        except BaseException:
            {on_the_way_out}
    """
    with subprocess.Popen(
        [sys.executable, *program(body)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        assert process.stdout.readline() == "working\n"
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(getattr(signal, name))
        assert process.communicate(timeout=30) == ("", said)
    assert process.returncode == -getattr(signal, name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("environment", "verdict"),
    [
        pytest.param({}, "\x1b[1;32mOK\x1b[0m", id="terminal"),
        pytest.param({"NO_COLOR": "1"}, "OK", id="no-color"),
        pytest.param({"TERM": "dumb"}, "OK", id="dumb"),
    ],
)
def test_colour(environment, verdict):
    assert on_terminal(program("pass"), "stdout", **environment) == (0, f"{verdict}: no anomalies in 1 row\n", "")


def test_sentences_wrap_to_the_terminal():
    body = "return tfmeta.Report(rows=1, anomalies=[tfmeta.Anomaly(('x',), 'SCHEMA_NEW_COLUMN', 'word ' * 9 + 'end')])"
    _, shown, _ = on_terminal(program(body), "stdout", columns=50, NO_COLOR="1")
    assert shown.splitlines()[3:5] == ["  error     word word word word word word word", "            word word end"]


def test_a_long_file_name_gets_a_line_of_its_own():
    body = """
    examples = tuple(tfmeta.Example("d" * 30 + ".csv", row, row + 2, 24) for row in (0, 9))
    return tfmeta.Report(rows=10, anomalies=[tfmeta.Anomaly(("x",), "INT_TYPE_BIG_INT", "big", examples=examples)])
    """
    _, shown, _ = on_terminal(program(body), "stdout", columns=50, NO_COLOR="1")
    assert [line[12:] for line in shown.splitlines()[4:7]] == ["d" * 30 + ".csv", "line 2   24", "line 11  24"]


def working(seconds):
    return f"""
    from tfmeta.io.progress import Meter
    meter = Meter(1000)
    time.sleep({seconds})
    meter.add(420)
    """


def test_long_work_shows_a_bar_on_a_terminal_and_erases_it():
    _, shown, printed = on_terminal(program(working(0.8)), "stderr")
    assert "42%" in shown
    assert shown.endswith("\x1b[2K")
    assert printed == "OK: no anomalies in 1 row\n"


def test_no_bar_for_short_work_or_without_a_terminal():
    assert on_terminal(program(working(0)), "stderr")[1] == ""
    assert run(working(0.8)).stderr == ""


def commands(group, names=()):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        yield from commands(found, (*names, name)) if hasattr(found, "commands") else [((*names, name), found)]


def test_every_command_has_examples_that_parse():
    every = dict(commands(group))
    assert len(every) >= 11
    for names, found in every.items():
        lines = [line.split("| ")[-1].split(" > ")[0] for line in found.epilog.splitlines() if "tfmeta " in line]
        examples = [shlex.split(line) for line in lines if not line.lstrip().startswith("#")]
        assert examples, names
        for words in examples:
            assert tuple(words[1 : 1 + len(names)]) == names
            found.make_context(names[-1], words[1 + len(names) :])


def test_version_says_which_kernels_run():
    fallback = command("--version", env={**os.environ, "TFMETA_NO_NATIVE": "1"})
    assert fallback.stdout == f"tfmeta {tfmeta.__version__} (native module not in use: numpy fallbacks)\n"
    assert ("(native module in use)" in command("--version").stdout) == (native.core is not None)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        pytest.param([], "Commands:", id="no-command"),
        pytest.param(["valdate"], "did you mean 'validate'?", id="misspelt-command"),
        pytest.param(["validate", "a.csv"], "--schema", id="no-schema"),
        pytest.param(["validate", "a.csv", "--schema", "s", "--address", "x"], "--engine", id="address-alone"),
    ],
)
def test_wrong_usage_exits_2(arguments, said):
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
