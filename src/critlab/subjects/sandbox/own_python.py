"""Run in a sandbox, by its Python: makes `~/.venv`, which has all of that Python's packages and can take more."""

import os
import site
import sys
import sysconfig
import venv
from pathlib import Path


def main() -> None:
    target = Path.home() / ".venv"
    venv.create(target, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(target)}))
    packages.mkdir(parents=True, exist_ok=True)
    # These are read in the order of their names, and what set-up installs has to come first.
    lines = [f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages()]
    (packages / "~inherited.pth").write_text("".join(lines))
    # A script names its interpreter, so pip and pytest would not see the new environment.
    for script in Path(sys.executable).parent.iterdir():
        copy = target / "bin" / script.name
        if not copy.exists() and script.is_file() and os.access(script, os.R_OK):
            with script.open("rb") as file:
                first = file.readline(500)
                if first.startswith(b"#!") and b"python" in first:
                    copy.write_bytes(b"#!" + os.fsencode(target / "bin/python") + b"\n" + file.read())
                    copy.chmod(0o755)


if __name__ == "__main__":
    main()
