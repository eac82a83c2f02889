"""The command as a process: what it sets up, and how errors become an exit status."""

import gc
import io
import os
import sys
import warnings
from typing import Any, NoReturn

from tfmeta.cli import signals, terminal
from tfmeta.cli.progress import bar
from tfmeta.errors import DataError, Error, Notice
from tfmeta.io.progress import reporting

DOES_NOT_FIT = 1
NOT_DONE = 2


def run() -> NoReturn:
    terminal.prepare_streams()
    warnings.showwarning = _show_warning
    warnings.filterwarnings("default", category=Notice)
    with signals.unwinding():
        status = _status()
    gc.freeze()  # Collecting every module as Python exits takes a sixth of a small job.
    sys.exit(status)


def _status() -> int:
    try:
        return _invoke()
    except Exception as error:
        signals.raise_if_received()
        if isinstance(error, BrokenPipeError) and terminal.reader_has_left():
            return 0 if {"-h", "--help"} & set(sys.argv) else NOT_DONE  # An output was cut short, as `head` does.
        if os.environ.get("TFMETA_TRACEBACK", "0") not in ("", "0"):
            import traceback

            traceback.print_exc()
        terminal.print_error(_explanation(error))
        return DOES_NOT_FIT if isinstance(error, DataError) else NOT_DONE


def _invoke() -> int:
    import click

    from tfmeta.cli.group import group

    if "_TFMETA_COMPLETE" in os.environ:  # The shell asks for completions.
        group.main(prog_name="tfmeta")
    # Not `group.main`: it exits 1 on a closed pipe, and 1 means that the data does not fit.
    try:
        with group.make_context("tfmeta", sys.argv[1:]) as context:
            context.with_resource(reporting(bar if terminal.is_terminal(sys.stderr) else None))
            context.call_on_close(bar.hide)
            group.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        terminal.print_note(usage.getvalue().rstrip())
        return NOT_DONE
    return 0


def _explanation(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; fewer threads need less of it (set TFMETA_THREADS=1)"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
    return (
        f"unexpected {type(error).__name__}: {error}\n"
        "This is a bug in tfmeta. Set TFMETA_TRACEBACK=1 to see where it happened."
    )


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
    terminal.print_notice(str(message), label="notice" if issubclass(category, Notice) else "warning")
