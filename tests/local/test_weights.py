import errno
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub.constants
import pytest

from critlab import InputError
from critlab.local import convert
from critlab.local.weights import find_weights

TINY = find_weights("local:tiny")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and a hub that hands over files at once."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: None)
    return tmp_path / "critlab"


def converting(monkeypatch, then=lambda: None):
    def write(checkpoint, target, quantization, track):
        target.write_text("half")
        then()
        target.write_text("whole")

    monkeypatch.setattr(convert, "convert", write)


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_the_size_is_told_before_the_download_and_a_dead_network_in_one_sentence(cache, monkeypatch, capsys):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", raising(ConnectionError()))
    with pytest.raises(InputError, match="check the network"):
        TINY.fetch()
    assert "269 MB" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), InputError)]
)
def test_an_interrupted_conversion_leaves_nothing_and_the_next_try_works(cache, monkeypatch, error, seen):
    converting(monkeypatch, then=raising(error))
    with pytest.raises(seen):
        TINY.fetch()
    assert [path for path in cache.iterdir() if path.suffix != ".lock"] == []
    converting(monkeypatch)
    assert TINY.fetch().read_text() == "whole"


def test_once_converted_it_needs_no_network(cache, monkeypatch):
    converting(monkeypatch)
    path = TINY.fetch()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", raising(ConnectionError()))
    assert TINY.fetch() == path


def test_two_fetches_at_once_convert_once_and_neither_sees_half_a_file(cache, monkeypatch):
    conversions, second_waits = [], threading.Event()
    monkeypatch.setattr("critlab.local.weights._tell", lambda said: said.startswith("Waiting") and second_waits.set())
    converting(monkeypatch, then=lambda: conversions.append(second_waits.wait(30)))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: TINY.fetch().read_text(), range(2))) == ["whole", "whole"]
    assert conversions == [True]


def test_a_torn_download_is_cleared_away_and_so_is_a_whole_one_once_converted(cache, monkeypatch):
    def killed(*_, local_dir, **__):
        local_dir.mkdir(exist_ok=True)
        (local_dir / "weights.incomplete").touch(exist_ok=False)
        raise KeyboardInterrupt

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", killed)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            TINY.fetch()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: None)
    converting(monkeypatch)
    assert [TINY.fetch()] == [path for path in cache.iterdir() if path.suffix != ".lock"]
