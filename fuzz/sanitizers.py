"""The native module, built with AddressSanitizer and UBSan, and what a process needs to load it."""

import hashlib
import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).parent.parent
SOURCES = PROJECT / "tfmeta" / "_native" / "src"
BUILD = PROJECT / "build" / "sanitized"
COMPILER = "g++"
FLAGS = ["-std=c++17", "-O1", "-g1", "-fPIC", "-pthread", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# This makes the standard library check its own bounds, which a vector's spare room would hide from the sanitizer.
FLAGS += ["-D_GLIBCXX_ASSERTIONS", "-fno-strict-aliasing", "-fvisibility=hidden"]


def build() -> Path:
    """The path of the module. Only what has changed is compiled again."""
    import nanobind
    import numpy as np

    runtime = Path(nanobind.source_dir())
    folders = [nanobind.include_dir(), runtime.parent / "ext/robin_map/include", sysconfig.get_path("include")]
    folders.append(np.get_include())
    command = [COMPILER, *FLAGS, *(f"-I{folder}" for folder in [SOURCES, *folders])]
    BUILD.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sources = [runtime / "nb_combined.cpp", *sorted(SOURCES.rglob("*.cpp"))]
        objects = list(pool.map(lambda source: _compiled(command, source), sources))
    module = BUILD / "_core.so"
    subprocess.run([COMPILER, *FLAGS, "-shared", *objects, "-o", module], check=True)
    return module


def _compiled(command: list[str], source: Path) -> Path:
    expanded = subprocess.run([*command, "-E", source], check=True, stdout=subprocess.PIPE).stdout
    target = BUILD / f"{source.stem}-{hashlib.sha256(repr(command).encode() + expanded).hexdigest()[:16]}.o"
    if not target.exists():
        print(f"compiling {source.name}", file=sys.stderr, flush=True)
        subprocess.run([*command, "-c", source, "-o", target], check=True)
    return target


def environment() -> dict[str, str]:
    """Python itself is not instrumented, so the sanitizer's runtime is loaded first and given every allocation."""
    libraries = [
        subprocess.run(
            [COMPILER, f"-print-file-name={name}"], check=True, capture_output=True, text=True
        ).stdout.strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return {
        **os.environ,
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python never frees much of its own memory.
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "PYTHONMALLOC": "malloc",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "TFMETA_NO_NATIVE": "0",
    }
