"""Paths as Windows writes them."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

from critlab.store.database import _uri


def test_sqlite_opens_a_run_on_a_network_share(tmp_path):
    # POSIX reads //a/b as /a/b, so a folder here can play the share.
    share = PureWindowsPath(f"/{tmp_path.as_posix()}/run.sqlite")
    with closing(sqlite3.connect(f"{_uri(share)}?mode=rwc", uri=True)) as db:
        db.execute("CREATE TABLE t (x)")
    assert (tmp_path / "run.sqlite").is_file()
