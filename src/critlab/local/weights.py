"""Where a local model's GGUF file comes from: the Hugging Face hub, once, or the user's own disk."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from critlab.errors import InputError

_CHECKPOINT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class HubWeights:
    """A checkpoint on the hub, at a fixed revision so that a name always means the same weights."""

    repository: str
    revision: str
    download_size: str
    quantization: str = "Q8_0"
    shards: int = 1
    calls_tools: bool = False

    @property
    def _files(self) -> list[str]:
        parts = [f"model-{n:05}-of-{self.shards:05}.safetensors" for n in range(1, self.shards + 1)]
        return [*_CHECKPOINT_FILES, *(parts if self.shards > 1 else ["model.safetensors"])]

    @property
    def name(self) -> str:
        """Eight bits change next to nothing; fewer change the answers, so the name says so."""
        return self._checkpoint + ("" if self.quantization == "Q8_0" else f"-{self.quantization}")

    @property
    def _checkpoint(self) -> str:
        return self.repository.partition("/")[2]

    def fetch(self) -> Path:
        """The GGUF file, downloaded and converted first if need be. It appears in the cache whole or not at all."""
        from huggingface_hub import constants

        file_name = f"{self._checkpoint}-{self.revision[:8]}-{self.quantization}.gguf"
        path = Path(constants.HF_ASSETS_CACHE, "critlab", file_name)
        if path.exists():
            return path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(path.with_suffix(".lock"))
            try:
                lock.acquire(blocking=False)
            except Timeout:
                _tell(f"Waiting for another process that is fetching {self.name}.")
                lock.acquire()
            try:
                if not path.exists():
                    download = path.with_suffix(".download")
                    self._convert(self._in_hub_cache() or self._download(download), path)
                    shutil.rmtree(download, ignore_errors=True)
            finally:
                lock.release()
        except OSError as error:
            raise InputError(
                f"Could not store {self.name} in {path.parent} ({error.strerror or error}): "
                "make room there, or point HF_HOME at another folder."
            ) from error
        return path

    def _in_hub_cache(self) -> Path | None:
        """The checkpoint's folder, if another program has already downloaded it."""
        from huggingface_hub import try_to_load_from_cache

        found = [try_to_load_from_cache(self.repository, name, revision=self.revision) for name in self._files]
        return Path(str(found[0])).parent if all(isinstance(file, str) for file in found) else None

    def _download(self, folder: Path) -> Path:
        from huggingface_hub import hf_hub_download  # pyright: ignore[reportUnknownVariableType]

        # The hub's client never resumes these, and a killed process leaves gigabytes of them.
        for torn in folder.rglob("*.incomplete"):
            torn.unlink()
        _tell(f"Downloading {self.repository} ({self.download_size}) from the Hugging Face hub. This happens once.")
        try:
            for name in self._files:
                hf_hub_download(self.repository, name, revision=self.revision, local_dir=folder)
        except Exception as error:  # The hub's client has no root error: its transports each raise their own.
            if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
                raise
            raise InputError(
                f"Could not download {self.repository} from the Hugging Face hub ({type(error).__name__}): "
                "check the network and try again, or name a GGUF file of your own as local:PATH."
            ) from error
        return folder

    def _convert(self, checkpoint: Path, path: Path) -> None:
        from rich.console import Console
        from rich.progress import track

        from critlab.local.convert import convert

        _tell(f"Converting {self._checkpoint} to a GGUF file. This happens once.")
        console = Console(stderr=True)
        bar = partial(track, description="", console=console, transient=True, disable=not console.is_terminal)
        # One name will do, under the lock, and so the next try overwrites what a killed process left.
        unfinished = path.with_suffix(".part")
        try:
            convert(checkpoint, unfinished, self.quantization, bar)
            with unfinished.open("r+b") as file:
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


@dataclass(frozen=True)
class FileWeights:
    """A GGUF file of the user's."""

    path: Path
    name: str
    """The file's name and a digest, so that other weights under the same name count as another model."""

    @classmethod
    def open(cls, path: Path) -> FileWeights:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{path} is not a GGUF file: local:PATH takes a model in llama.cpp's GGUF format.")
            # Reading gigabytes would take seconds; the size and a sample from each quarter tell weights apart.
            size = file.seek(0, os.SEEK_END)
            digest = hashlib.sha256(str(size).encode())
            for quarter in range(1, 5):
                file.seek(max(0, size * quarter // 4 - _SAMPLE_BYTES))
                digest.update(file.read(_SAMPLE_BYTES))
        return cls(path.resolve(), f"{path.stem}@{digest.hexdigest()[:8]}")

    def fetch(self) -> Path:
        return self.path


Weights = HubWeights | FileWeights

_ON_THE_HUB = {
    # Four bits are faster than eight, which is what lets a lab end in minutes on two slow cores.
    "local": HubWeights(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", "3.4 GB", "Q4_0"
    ),
    "local:large": HubWeights(
        "HuggingFaceTB/SmolLM3-3B", "fcdab600285a1a9288ed2b08a38e2499bb9cca79", "6.2 GB", "Q4_0", 2, calls_tools=True
    ),
    "local:small": HubWeights(
        "HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", "724 MB"
    ),
    "local:tiny": HubWeights(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", "269 MB"
    ),
}


def find_weights(name: str) -> Weights:
    """The weights that a model name such as `local:tiny` or `local:PATH` stands for. Nothing is downloaded yet."""
    for short, weights in _ON_THE_HUB.items():
        if name in (short, f"local:{weights.name}"):  # The second is the model's id, as a saved spec holds it.
            return weights
    prefix, _, path = name.partition(":")
    try:
        if prefix == "local" and (file := Path(path).expanduser()).is_file():
            return FileWeights.open(file)
    except (OSError, RuntimeError) as error:
        raise InputError(f"Could not read the model file {path} ({error}): check its name and permissions.") from error
    raise InputError(
        f"There is no local model {name!r}: use {', '.join(_ON_THE_HUB)}, or local:PATH with the path of a GGUF file."
    )


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
