"""Fuzzes the parsers under AddressSanitizer and UBSan. It needs Linux, g++ and nanobind. Exits 1 on a find."""

import argparse
import importlib
import importlib.util
import random
import subprocess
import sys
from pathlib import Path

from fuzz import sanitizers

TARGETS = ("tfrecord", "text", "parquet", "writing")


def run_target(name: str, module: Path, seconds: float, seed: int) -> None:
    """In a process that has the sanitizers' runtime: fuzz one target, with `module` as the native module."""
    specification = importlib.util.spec_from_file_location("tfmeta._native._core", module)
    assert specification is not None
    assert specification.loader is not None
    core = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(core)
    assert importlib.import_module("tfmeta._native").core is core, "the sanitized module is not the one in use"
    tried = importlib.import_module(f"fuzz.{name}").run(seconds, seed)
    print(f"{name}: {tried:,} inputs in {seconds:g} s, nothing found")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help=f"any of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=float, default=600, help="for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="repeats an earlier run")
    parser.add_argument("--module", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if arguments.module:
        run_target(arguments.targets[0], arguments.module, arguments.seconds, arguments.seed)
        return 0
    options = [f"--module={sanitizers.build()}", f"--seconds={arguments.seconds}", f"--seed={arguments.seed}"]
    print(f"seed {arguments.seed}", flush=True)
    statuses = [
        subprocess.call(
            [sys.executable, "-m", "fuzz", name, *options], cwd=sanitizers.PROJECT, env=sanitizers.environment()
        )
        for name in arguments.targets
    ]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
