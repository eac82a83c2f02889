"""Generated lakes with planted faults, on which `benchmarks.gate` scores `infer --by`."""
