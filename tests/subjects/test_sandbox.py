"""The walls around a command, tried on files and listeners that each test sets up."""

import asyncio
import socket
from contextlib import asynccontextmanager

import psutil
import pytest
from pydantic_ai.workspaces import LocalWorkspaceBackend, WorkspaceOutputLimitError, WorkspaceTimeoutError
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite

from critlab.core.answer import Answer, Change
from critlab.core.snapshot import Snapshot, apply_changes
from critlab.errors import InputError
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.copy import working_copy
from critlab.subjects.sandbox.isolation import Isolation
from support.editing import needs_access_times, needs_sandbox
from support.folders import write_files

pytestmark = [pytest.mark.anyio, needs_sandbox]

FILES = {"a.txt": b"a\n", "one/x": b"1", "two/x": b"2", "run.sh": b":", ".gitignore": b"/build/\n*.log\n!\n"}
CONNECT = 'python3 -c "import socket; socket.socket({}).connect({!r})"'


def copy_of(files=FILES, **isolation):
    return working_copy(Snapshot.of(files), Isolation(**isolation))


async def shell(copy, script, **options):
    return await copy.workspace.run(script, shell=True, **options)


async def after(script, **isolation):
    async with copy_of(**isolation) as copy:
        done = await shell(copy, script)
        assert done.exit_code == 0, done.stderr
        return await copy.recorded(Answer())


def sleepers(seconds):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", seconds]]


@pytest.mark.slow
class TestAsAPydanticAiWorkspace(WorkspaceBackendSuite):
    @pytest.fixture
    async def backend(self):
        async with copy_of() as copy:
            yield copy.backend()

    @pytest.mark.skip("it looks for one command's process from another, and each command has its own process ids")
    async def test_cancellation_stops_foreground_work(self):
        """`test_time_output_and_memory_are_bounded_and_nothing_outlives_its_command` looks from outside instead."""


async def test_a_command_sees_no_other_file_no_other_attempt_and_no_key(tmp_path, monkeypatch):
    write_files(tmp_path, {"home/notes": "MARK", "hidden/test.py": "MARK"})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SOME_API_KEY", "MARK")
    async with copy_of() as copy, copy_of({"other": b"MARK"}) as other:
        script = (
            f"cat {tmp_path}/*/* {other.root}/other /proc/*/environ a.txt; env; touch {tmp_path}/made /usr/bin/made"
        )
        done = await shell(copy, script)
    assert "a\n" in done.stdout
    assert "MARK" not in done.stdout
    assert done.stderr.count("touch:") == 2
    assert not (tmp_path / "made").exists()
    assert not copy.top.exists()


async def test_what_is_private_stays_hidden_among_the_tools(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/tool": "shown", "suite/test.py": "MARK", "answer.patch": "MARK"})
    monkeypatch.setenv("CRITLAB_TOOLCHAIN", str(tmp_path))
    async with copy_of(private=(tmp_path / "suite", tmp_path / "answer.patch")) as copy:
        assert (await shell(copy, f"cat {tmp_path}/*/* {tmp_path}/*.patch")).stdout == "shown"


async def test_a_command_reaches_no_listener_but_set_up_may_on_request(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as local:
        local.bind(name := str(tmp_path / "s"))
        local.listen()
        to_port, to_local = CONNECT.format("", port.getsockname()), CONNECT.format("socket.AF_UNIX", name)
        with pytest.raises(InputError, match=r"(?s)ConnectionRefused.*--setup-network"):
            await after(":", setup=to_port)
        async with copy_of(setup=to_port, setup_network=True) as copy:
            assert "ConnectionRefused" in (await shell(copy, to_port)).stderr
            assert "FileNotFound" in (await shell(copy, to_local)).stderr


async def test_time_output_and_memory_are_bounded_and_nothing_outlives_its_command(monkeypatch):
    monkeypatch.setenv("CRITLAB_SANDBOX_MEMORY", "100")
    monkeypatch.setattr("critlab.subjects.sandbox.backend.MOST_OUTPUT", 10_000)
    monkeypatch.setattr("critlab.subjects.sandbox.process._WEIGH_SECONDS", 0.05)
    async with copy_of() as copy:
        await shell(copy, "setsid sleep 9871 >/dev/null 2>&1 &")
        with pytest.raises(WorkspaceTimeoutError):
            await shell(copy, "setsid sleep 9871 & wait", timeout=0.1)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(shell(copy, "sleep 9871"), 0.1)
        with pytest.raises(WorkspaceOutputLimitError):
            await shell(copy, "yes")
        assert "MemoryError" in (await shell(copy, "python3 -c 'b\"x\" * 200_000_000'")).stderr
        holding = "python3 -c 'import time; held = b\"x\" * 60_000_000; time.sleep(60)'"
        assert "too much memory" in (await shell(copy, f"{holding} & {holding} & wait")).stderr
    async with asyncio.timeout(10):
        while sleepers("9871"):
            await asyncio.sleep(0.01)


async def test_git_works_and_knows_one_commit():
    async with copy_of() as copy:
        script = (
            "git status --short; echo b >a.txt; git diff --name-only; git commit -qam Mine; git log --all --format=%s"
        )
        assert (await shell(copy, f"{script}; git remote")).stdout == "a.txt\nMine\nStart\n"


@pytest.fixture(params=["bubblewrap", "none", "custom"])
def sandbox(request, tmp_path_factory):
    @asynccontextmanager
    async def elsewhere():
        yield LocalWorkspaceBackend(tmp_path_factory.mktemp("elsewhere"))

    return {"bubblewrap": True, "none": False, "custom": elsewhere}[request.param]


async def test_every_kind_of_change_is_found_and_what_set_up_or_tools_leave_is_none(sandbox):
    script = """
        test -f made && git log -1 && rm -r .git
        echo b >b.txt && touch -r a.txt b.txt && cat b.txt >a.txt && touch -r b.txt a.txt && rm b.txt
        mv one three && mv two one && chmod +x run.sh && printf '\\0' >new.bin
        mkdir build __pycache__ && touch build/x __pycache__/x x.log .gitignore
    """
    answer = await after(f"set -e\n{script}", setup="echo x >made", sandbox=sandbox)
    assert answer.changes == {
        "a.txt": Change(b"b\n"),
        "new.bin": Change(b"\0"),
        "one/x": Change(b"2"),
        "run.sh": Change(b":", executable=True),
        "three/x": Change(b"1"),
        "two/x": None,
    }
    assert any("no sandbox" in warning for warning in answer.warnings) == (sandbox is False)


async def test_links_pipes_and_a_rigged_git_are_never_followed(tmp_path):
    write_files(tmp_path, {"private/x": "MARK"})
    script = f"""
        ln -sf {tmp_path}/private/x a.txt && rm -r one && ln -s {tmp_path}/private one && mkfifo pipe
        git config core.fsmonitor 'touch {tmp_path}/ran' && echo '*' >.gitignore && echo x >seen && chmod 0 two seen
    """
    answer = await after(script)
    assert answer.changes == {".gitignore": Change(b"*\n"), "a.txt": None, "one/x": None, "seen": Change(b"x\n")}
    assert "link" in answer.warnings[0]
    assert not (tmp_path / "ran").exists()


async def test_an_attempt_that_changes_too_much_is_not_graded(monkeypatch):
    monkeypatch.setattr("critlab.subjects.sandbox.changes.MOST_BYTES", 10)
    answer = await after("seq 100 >big")
    assert (answer.na_reason, answer.changes) == ("error", None)


async def test_set_up_runs_once_for_arms_that_differ_in_guidance_and_its_python_can_take_packages():
    setup = "cat /proc/sys/kernel/random/uuid >\"$(python -c 'import site; print(site.getsitepackages()[0])')/id.txt\""

    async def seen(files):
        async with copy_of(files, setup=setup) as copy:
            return (await shell(copy, "cat ~/.venv/lib/*/site-packages/id.txt && python -c 'import yaml' && ls")).stdout

    cold, again, guided = await asyncio.gather(seen(FILES), seen(FILES), seen({**FILES, "CLAUDE.md": b""}))
    assert cold == again == guided.replace("CLAUDE.md\n", "") != guided


@pytest.mark.parametrize(("setup", "times"), [("echo . >made", 1), ("cat docs/*.md >made", 3)])
@needs_access_times
async def test_versions_of_any_guidance_share_a_set_up_that_does_not_read_it(setup, times, capsys):
    async def seen(version):
        async with copy_of({**FILES, "docs/rules.md": f"{version}\n".encode()}, setup=setup) as copy:
            return (await shell(copy, "cat docs/rules.md made; git status -s")).stdout.split()

    found = await asyncio.gather(*map(seen, "abc"))
    assert found == [[version, "." if times == 1 else version, "??", "made"] for version in "abc"]
    assert capsys.readouterr().err.count("Setting up") == times


@pytest.mark.parametrize("path", ["../x", "/x", ".git/hooks/x", "a/.GIT/x", "a\\..\\..\\x"])
def test_a_change_is_never_written_outside_its_folder(path, tmp_path):
    with pytest.raises(InputError, match="plain relative path"):
        apply_changes({path: Change(b"")}, tmp_path)


def test_a_change_replaces_a_link_in_its_way(tmp_path):
    write_files(tmp_path, {"outside/x": "kept", "outside/y": "kept", "copy/a": ""})
    for name, target in {"one": "outside", "two": "outside", "file": "outside/x"}.items():
        (tmp_path / "copy" / name).symlink_to(tmp_path / target)
    apply_changes({"one/x": Change(b"new"), "two/y": None, "file": Change(b"new")}, tmp_path / "copy")
    assert [(tmp_path / name).read_text() for name in ("outside/x", "outside/y", "copy/one/x")] == [
        "kept",
        "kept",
        "new",
    ]


def test_a_missing_or_broken_bubblewrap_is_named_with_its_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"apt install bubblewrap.*--no-sandbox"):
        bubblewrap.executable()
    write_files(tmp_path, {"bwrap": "#!/bin/sh\necho No permission >&2; exit 1"}).joinpath("bwrap").chmod(0o755)
    with pytest.raises(InputError, match=r"No permission.*user namespaces"):
        bubblewrap.executable()
