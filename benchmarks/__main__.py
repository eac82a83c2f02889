"""Runs the races, and prints each peer's time as a ratio to ours. Exits 1 if answers differ or a floor is missed."""

import argparse
import importlib
import json
import math
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import races
from benchmarks.peers import python_of
from benchmarks.race import Race, Side

PROJECT = Path(__file__).parent.parent
DATA = Path(os.environ.get("TFMETA_BENCH_DATA", PROJECT / ".bench-data"))

# Whether glibc keeps freed memory changes some times threefold, so each side runs both ways and its best time counts.
KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
MALLOC_SETTINGS = {"default": {}, "keeping": KEEPING_MEMORY}


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(agree(ours[key], theirs[key], tolerance) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(agree(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    if isinstance(ours, float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=tolerance)
    return bool(ours == theirs)


def measure(module: str, race: Race, side: Side, malloc: str) -> dict[str, Any]:
    variables = {name: value for name, value in os.environ.items() if name not in KEEPING_MEMORY}
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        arguments = ["-m", "benchmarks.side", module, race.name, side.name, str(DATA), str(result)]
        done = subprocess.run(
            [python_of(side.environment), *arguments],
            cwd=PROJECT,
            env=variables | MALLOC_SETTINGS[malloc],
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{race.name}: {side.name} failed:\n{done.stderr[-4000:]}")
        return {**json.loads(result.read_text()), "malloc": malloc}


def run(module: str, race: Race, rounds: int, settings: list[str]) -> bool:
    """Print one race, and say whether it met its bars. Memory is that under the first of the malloc `settings`."""
    race.prepare(DATA)
    print(race.name, flush=True)
    ours, passed = None, True
    turns = settings * math.ceil(max(rounds, race.rounds) / len(settings))
    measured = [[measure(module, race, side, malloc) for side in race.sides] for malloc in turns]
    for side, outcomes in zip(race.sides, zip(*measured, strict=True), strict=True):
        peak = max(each["megabytes"] for each in outcomes if each["malloc"] == settings[0])
        outcome = {**min(outcomes, key=lambda each: each["seconds"]), "megabytes": peak}
        ours = ours or outcome
        ratio = outcome["seconds"] / ours["seconds"]
        bars = [(f"floor {side.floor:.3g}", ratio >= side.floor)] if side.floor else []
        if side.memory_limit_mb:
            bars.append((f"under {side.memory_limit_mb} MB", outcome["megabytes"] < side.memory_limit_mb))
        if side.memory_ratio_limit:
            is_within = outcome["megabytes"] <= side.memory_ratio_limit * ours["megabytes"]
            bars.append((f"at most {side.memory_ratio_limit:g} times the memory", is_within))
        if side.same_answer and outcome is not ours:
            bars.append(("same answer", agree(ours["answer"], outcome["answer"], race.tolerance)))
        passed &= all(met for _, met in bars)
        if side.goal:
            bars.append((f"goal {side.goal:g}", ratio >= side.goal))
        notes = ", ".join(f"{bar}: {'yes' if met else 'NO'}" for bar, met in bars)
        figures = f"{outcome['seconds'] * 1000:11.3f} ms {outcome['megabytes']:6.0f} MB {ratio:8.2f}x"
        print(f"  {side.name:30}{figures}  {outcome['malloc']:8} {notes}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the races whose name holds one of these")
    parser.add_argument("--rounds", type=int, default=1, help="let the sides take this many turns, on a noisy machine")
    parser.add_argument("--malloc", choices=MALLOC_SETTINGS, help="use only this setting, for a quick look")
    arguments = parser.parse_args()
    settings = [arguments.malloc] if arguments.malloc else list(MALLOC_SETTINGS)
    names = arguments.names or [""]
    DATA.mkdir(parents=True, exist_ok=True)
    results = [
        run(module.name, race, arguments.rounds, settings)
        for module in pkgutil.iter_modules(races.__path__, "benchmarks.races.")
        for race in importlib.import_module(module.name).RACES
        if any(name in race.name for name in names)
    ]
    if not results:
        parser.error("no race has such a name")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
