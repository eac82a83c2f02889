"""The peers' environments, each made on first use."""

import os
import subprocess
import sys
from pathlib import Path

REQUIREMENTS = {
    "pandera": ["pandera[polars]", "pyarrow", "numpy"],
    "dataframely": ["dataframely", "pyarrow", "numpy"],
    "duckdb": ["duckdb", "numpy"],
    "tfx-bsl": ["tfx-bsl==1.21.0", "setuptools"],
    # Without the pins of Beam and TensorFlow, pip searches for hours for versions that agree.
    "tfdv": [
        "tensorflow-data-validation==1.16.1",
        "apache-beam==2.72.0",
        "tensorflow==2.16.2",
        "dill",
        "setuptools<80",
    ],
    "tensorflow": ["tensorflow", "tensorflow-metadata", "pyarrow"],
    "scikit-learn": ["scikit-learn", "pyarrow"],
    "numeric": ["torch==2.13.0", "scipy", "onnxruntime"],
}
ROOT = Path(os.environ.get("TFMETA_PEERS", Path(__file__).parent.parent / ".peers"))


def python_of(environment: str | None) -> str:
    """The interpreter of a peer's environment, or this one for None."""
    if environment is None:
        return sys.executable
    python, ready = ROOT / environment / "bin" / "python", ROOT / environment / "ready"
    if not ready.exists():
        print(f"installing {environment} in {python.parent.parent}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[environment]], check=True)
        ready.touch()
    return str(python)
