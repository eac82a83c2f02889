"""Each way to install gives a working command in an empty environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.release import extras
from tests.tables import lakes

pytestmark = pytest.mark.install

PROJECT = Path(__file__).parents[2]
CORE_LIMIT_MB = 300
EXTRAS = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
TORCH = "torch==2.13.0"  # That of the other tests. Any later one may bring gigabytes of CUDA.
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "TFMETA_"))}


def run(*command, status=0, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def environment(folder, *requirements, **variables):
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/python", "-m", "pip", "install", "--no-cache-dir", *requirements, cwd=folder, **variables)
    return folder / "env"


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(environment(folder, "build") / "bin/python", "-m", "build", "--outdir", folder, PROJECT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()) / 1e6


def check_command(folder, installed, native):
    for name in ("examples/listens.jsonl", "examples/listens-clean.jsonl", "schemas/listens.pbtxt"):
        shutil.copy(PROJECT / name, folder)
    tfmeta, schema = installed / "bin/tfmeta", ["--schema", "listens.pbtxt"]
    assert ("fallback" not in run(tfmeta, "--version", cwd=folder)) == native
    assert "INT_TYPE_BIG_INT" in run(
        tfmeta, "validate", "listens.jsonl", *schema, "--html", "r.html", status=1, cwd=folder
    )
    assert "listens.jsonl" in (folder / "r.html").read_text()
    run(tfmeta, "materialize", "listens-clean.jsonl", *schema, "-o", "t.npz", cwd=folder)
    shape = "import tfmeta; print(tfmeta.load_tensors('t.npz')['taste'].shape)"
    assert run(installed / "bin/python", "-c", shape, cwd=folder) == "(60, 4)\n"
    (folder / "model.onnx").write_bytes(b"")
    assert "[onnx]" in run(tfmeta, "model", "show", "model.onnx", status=2, cwd=folder)
    run(sys.executable, "-m", "venv", folder / "empty")  # It already holds pip, which is no part of the install.
    added = megabytes(installed) - megabytes(folder / "empty")
    print(f"the install takes {added:.0f} MB, in an environment of {megabytes(installed):.0f} MB")
    assert added < CORE_LIMIT_MB


@pytest.mark.parametrize("form", ["wheel", "sdist"])
def test_distribution(form, distributions, tmp_path):
    check_command(tmp_path, environment(tmp_path, distributions[form]), native=True)


def test_git_url(tmp_path):
    check_command(tmp_path, environment(tmp_path, f"git+{PROJECT.as_uri()}"), native=True)


def test_no_compiler(tmp_path):
    absent = str(tmp_path / "no-such-compiler")
    check_command(tmp_path, environment(tmp_path, PROJECT, CC=absent, CXX=absent), native=False)


def use_extras(installed, folder, *names):
    lakes.iceberg(folder, extras.ROWS)
    shutil.copy(extras.__file__, folder)
    assert run(installed / "bin/python", "extras.py", *names, cwd=folder).count("works:") == len(names)


@pytest.mark.parametrize("extra", EXTRAS)
def test_an_extra_is_enough_by_itself(extra, distributions, tmp_path):
    requirements = [f"{distributions['wheel']}[{extra}]", *[TORCH] * (extra == "torch")]
    use_extras(environment(tmp_path, *requirements), tmp_path, extra)
    shutil.rmtree(tmp_path / "env")


def test_all_extras_from_a_git_url(tmp_path):
    requirement = f"tfmeta[{','.join(EXTRAS)}] @ git+file://localhost{PROJECT}"  # An older pip wants the host.
    use_extras(environment(tmp_path, requirement, TORCH), tmp_path, *EXTRAS)
