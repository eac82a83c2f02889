"""Times one side of a race in this process: python -m benchmarks.side MODULE RACE SIDE DATA_FOLDER RESULT_FILE"""

import importlib
import json
import resource
import sys
import time
from pathlib import Path

# A quick side repeats for at least the first, to outlast a busy moment, and a slow one stops after the second.
LEAST_SECONDS, MOST_SECONDS = 1, 5


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # Linux's ru_maxrss would include the peak of the parent process.
        return next(int(line.split()[1]) for line in status.read_text().splitlines() if "VmHWM" in line) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main(module: str, race_name: str, side_name: str, folder: str, result_file: str) -> None:
    race = next(race for race in importlib.import_module(module).RACES if race.name == race_name)
    side = next(side for side in race.sides if side.name == side_name)
    work = side.set_up(Path(folder))
    times: list[float] = []
    while (len(times) < side.repeats or sum(times) < LEAST_SECONDS) and sum(times) < MOST_SECONDS:
        result = None  # Let go of the last result before making the next.
        start = time.perf_counter()
        result = work.run()
        times.append(time.perf_counter() - start)
    outcome = {"seconds": min(times), "megabytes": peak_megabytes(), "answer": work.answer(result)}
    Path(result_file).write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])
