"""Every code block of the README and the manual runs.

A page's blocks run in order in one folder. A block with `title="name"` is written to that file. The line before a
block may say `<!-- exit N -->`, or `<!-- not run: REASON -->` if it needs a key, an account or minutes.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import critlab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "rubrics/README.md", ROOT / "patterns/README.md"]
EVERY_PAGE = [*PAGES, *sorted(ROOT.glob("examples/*/README*.md"))]

# One process runs a page, so that its Python blocks share their names.
DRIVER = """
import json, pathlib, subprocess, sys

for place, language, title, code, expected in json.loads(pathlib.Path(sys.argv[1]).read_text()):
    print(f"--- {place}", file=sys.stderr, flush=True)
    if title:
        pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(title).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(compile(code, place, "exec"), globals())
    elif (status := subprocess.run(["bash", "-ec", code], stdin=subprocess.DEVNULL).returncode) != expected:
        sys.exit(f"{place} exited with {status}, not {expected}")
"""


def steps(page):
    text = page.read_text(encoding="utf-8")
    lines = text.splitlines()
    for block in critlab.extract_code(text, strict=True):
        before = " ".join(lines[max(0, block.line - 3) : block.line])
        title = re.search(r'title="(.+?)"', block.info)
        language = block.info.partition(" ")[0]
        if title or (language in ("python", "sh") and not re.search(r"<!-- not run: \S", before)):
            expected = re.search(r"<!-- exit (\d) -->", before)
            yield (
                f"{page.name}:{block.line}",
                language,
                title and title[1],
                block.code,
                int(expected[1]) if expected else 0,
            )


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.real_model
@pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands need bash")
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=name)
def test_a_pages_code_runs(page, tmp_path):

    work = tmp_path / "work"
    for folder in ("examples", "rubrics", "patterns"):
        shutil.copytree(ROOT / folder, work / folder)
    (tmp_path / "steps.json").write_text(json.dumps(list(steps(page))))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", DRIVER, tmp_path / "steps.json"],
        cwd=work,
        env=os.environ | {"PATH": path, "CRITLAB_MODEL": "local:tiny"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.mark.parametrize("page", EVERY_PAGE, ids=name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    public = [*critlab.__all__, *critlab.density.__all__]
    assert [each for each in public if not re.search(rf"`{each}\b", reference)] == []


def test_the_command_line_page_lists_every_command_and_option():
    from critlab.cli import main

    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    for command in main.list_commands(None):
        options = [option for each in main.get_command(None, command).params for option in each.opts if "--" in option]
        assert [word for word in (f"critlab {command}", *options) if word not in page] == []
