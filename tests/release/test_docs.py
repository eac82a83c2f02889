"""Runs the examples of the README and the manual: ```python blocks, and the `$ ` commands of ```console blocks.

A command must exit with 0, unless it ends in a comment such as `# exits 1`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# All of a page runs in one process, in order, so that its commands and its Python can use each other's files.
RUNNER = """
import re, subprocess, sys

def console(command, shown):
    shell = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(shell, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output, stated = done.stdout, re.search(r"# exits ([0-9])$", command)
    if done.returncode != (status := int(stated[1]) if stated else 0):
        sys.exit(f"$ {command}\\nexited with {done.returncode}, but the page says {status}:\\n{output}")
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    if not re.fullmatch(pattern, " ".join(output.split())):
        sys.exit(f"$ {command}\\nprinted:\\n{output}\\nbut the page shows:\\n{shown}")

namespace = {"__name__": "__main__"}
"""


def script_of(page):
    steps = []
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            steps.append(f"exec(compile({code!r}, {page.name!r}, 'exec'), namespace)")
        else:
            commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE)
            steps += [f"console({command!r}, {shown!r})" for command, shown in commands]
    return "\n".join(steps)


def page_case(page):
    needs_more = re.search(r"import torch|to=\"torch\"|torch_dataset|train_embedding_bag|train_dlrm", script_of(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.heavy] if needs_more else [])


@pytest.mark.parametrize("page", [page_case(page) for page in PAGES if script_of(page)])
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    for folder in ("examples", "schemas"):
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    tools = tmp_path / ".bin"
    tools.mkdir()
    for name, arguments in (("tfmeta", "-m tfmeta"), ("python", "")):
        (tools / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        (tools / name).chmod(0o755)
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-c", RUNNER + script_of(page)]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_anomaly_type_in_the_source_is_in_the_manual():
    from tfmeta.proto import AnomalyInfo

    source = "".join(path.read_text() for path in PROJECT.glob("tfmeta/validation/**/*.py"))
    manual = (PROJECT / "docs/schemas.md").read_text()
    assert [name for name in AnomalyInfo.Type.keys() if f'"{name}"' in source and name not in manual] == []  # noqa: SIM118
