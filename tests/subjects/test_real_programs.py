"""Runs `real_programs.py` in a network namespace that has only loopback."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[2] / ".ci/tools/agents/node_modules/.bin"
NAMESPACE = ["unshare", "--map-root-user", "--net"]


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.slow
def test_the_real_program_against_a_mock(name, tmp_path):
    if not (PROGRAMS / name).exists() or not shutil.which("node"):
        pytest.skip(f"the real `{name}` program is not installed for the tests: run .ci/install-agents")
    if not shutil.which("unshare") or subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode:
        pytest.skip("this machine gives no network namespace (unshare) to shut the real programs in")
    cases = [str(Path(__file__).with_name("real_programs.py")), "-k", name, f"--basetemp={tmp_path}"]
    command = [*NAMESPACE, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *cases]
    inside = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert inside.returncode == 0, inside.stdout + inside.stderr
