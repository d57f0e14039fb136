"""Every code block of the README and the manual runs.

A page's blocks run in order in one folder. A block with `title="name"` is written to that file. The line before a
block may say `<!-- exit N -->`, or `<!-- not run: REASON -->` if it needs a key, an account or minutes.
A `text` block straight after a block is its output: each of its lines but `...` has to be printed, in that order,
unless the line before it says `<!-- varies: REASON -->`.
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

NEED_NO_MODEL = {f"docs/{page}.md" for page in ("rubrics", "abstention", "importing", "pull-requests", "your-agent")}

# One process runs a page, so that its Python blocks share their names.
DRIVER = """
import contextlib, io, json, pathlib, subprocess, sys

for place, language, title, code, expected, shown in json.loads(pathlib.Path(sys.argv[1]).read_text()):
    print(f"--- {place}", file=sys.stderr, flush=True)
    printed = io.StringIO()
    if title:
        pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(title).write_text(code, encoding="utf-8")
    elif language == "python":
        with contextlib.redirect_stdout(printed):
            exec(compile(code, place, "exec"), globals())
    else:
        done = subprocess.run(["bash", "-ec", code], input="", stdout=-1, stderr=subprocess.STDOUT, text=True)
        printed.write(done.stdout)
        if done.returncode != expected:
            sys.exit(f"{done.stdout}{place} exited with {done.returncode}, not {expected}")
    lines = (line.rstrip() for line in printed.getvalue().splitlines())
    if missing := [line for line in shown.splitlines() if line != "..." and line not in lines]:
        sys.exit(f"{printed.getvalue()}{place} did not print {missing[0]!r}")
"""


def steps(page):
    text = page.read_text(encoding="utf-8")
    lines = text.splitlines()
    blocks = critlab.extract_code(text, strict=True)
    outputs = {block.line: block.code for block in blocks if block.info == "text"}
    for block in blocks:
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
                outputs.get(block.line + block.code.count("\n") + 3, ""),
            )


def in_its_tier(page):
    return pytest.param(page, marks=[] if name(page) in NEED_NO_MODEL else pytest.mark.slow)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands need bash")
@pytest.mark.parametrize("page", list(map(in_its_tier, filter(lambda page: any(steps(page)), PAGES))), ids=name)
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


@pytest.mark.parametrize("page", EVERY_PAGE, ids=name)
def test_a_pages_links_to_headings_find_them(page):
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.+)$", path.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if link[1] not in anchors(page.parent / link[0] if link[0] else page)] == []


def test_the_api_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    public = [*critlab.__all__, *critlab.density.__all__, *critlab.lab.__all__]
    assert [each for each in public if not re.search(rf"`{each}\b", reference)] == []


def test_the_command_line_page_lists_every_command_and_option():
    from critlab.cli import main

    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    for command in main.list_commands(None):
        options = [option for each in main.get_command(None, command).params for option in each.opts if "--" in option]
        assert [word for word in (f"critlab {command}", *options) if word not in page] == []


def test_nothing_that_a_user_copies_imports_a_private_name():
    public = {"critlab", "critlab.density", "critlab.lab", "critlab.integrations"}
    public |= {f"critlab.integrations.{part}" for part in ("evals", "inspect", "logfire", "pytest")}
    for path in [*EVERY_PAGE, *ROOT.glob("examples/*/*.py"), *ROOT.glob("patterns/*.py")]:
        imported = re.findall(r"(?m)^\s*(?:from|import) (critlab[\w.]*)", path.read_text(encoding="utf-8"))
        assert set(imported) <= public, name(path)
