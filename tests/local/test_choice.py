import pickle

import pytest

from critlab import InputError, choose_model, local_model
from critlab.local import model as model_module
from critlab.local.server import running_server, thread_count


def test_a_key_in_the_environment_never_picks_a_paid_model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-a-key")
    model = choose_model()
    assert (model.system, model.model_name) == ("local", "SmolLM2-1.7B-Instruct-Q4_0")
    assert running_server(model.weights) is None


def test_a_name_wins_over_the_variable_which_wins_over_the_default(monkeypatch):
    monkeypatch.setenv("CRITLAB_MODEL", "local:small")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-a-key")
    assert choose_model().model_name == "SmolLM2-360M-Instruct"
    assert choose_model("anthropic:claude-haiku-4-5").system == "anthropic"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("anthropic:claude-haiku-4-5", "set ANTHROPIC_API_KEY"),
        ("openai:gpt-5", "set OPENAI_API_KEY"),
        ("nonsense", "PROVIDER:MODEL"),
        ("local:huge", "local:small, local:tiny, or local:PATH"),
        ("local:", "local:PATH"),
    ],
)
def test_what_is_missing_is_said_in_one_sentence(name, message):
    with pytest.raises(InputError, match=message) as caught:
        choose_model(name)
    assert ". " not in str(caught.value) and "\n" not in str(caught.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(model_module, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="`local` extra"):
        local_model()


def test_a_file_that_is_not_gguf_is_refused_at_once(tmp_path):
    (tmp_path / "model.gguf").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="not a GGUF file"):
        local_model(f"local:{tmp_path}/model.gguf")


def test_other_weights_under_the_same_file_name_are_another_model(tmp_path):
    names = []
    for content in (b"GGUF one", b"GGUF two"):
        (tmp_path / "mine.gguf").write_bytes(content)
        names.append(pickle.loads(pickle.dumps(local_model(f"local:{tmp_path}/mine.gguf"))).model_name)
    assert names[0] != names[1] and all(name.startswith("mine@") for name in names)


def test_the_number_of_threads_can_be_set(monkeypatch):
    monkeypatch.setenv("CRITLAB_LOCAL_THREADS", "3")
    assert thread_count() == 3
    monkeypatch.setenv("CRITLAB_LOCAL_THREADS", "0")
    with pytest.raises(InputError, match="CRITLAB_LOCAL_THREADS"):
        local_model()


@pytest.mark.parametrize("name", ["local", "local:small", "local:tiny"])
def test_a_models_id_names_the_same_model(name):
    assert choose_model(local_model(name).model_id).weights == local_model(name).weights
