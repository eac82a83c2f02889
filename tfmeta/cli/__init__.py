"""The `tfmeta` command: one module a command, which parses, calls and prints."""

import signal
from typing import NoReturn

from tfmeta.cli.importing import uncollected


def main() -> NoReturn:
    """Run the command line of this process, and exit with its status."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during the imports below prints no traceback.
    with uncollected():
        from tfmeta.cli.process import run

    run()
