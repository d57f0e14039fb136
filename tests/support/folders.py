"""Small trees of files, on disk and as workspaces."""

from critlab.subjects.workspaces.workspace import Workspace


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def workspace_of(files, guidance=()):
    return Workspace({name: text.encode() for name, text in files.items()}, tuple(guidance))
