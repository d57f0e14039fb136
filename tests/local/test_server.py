import asyncio
import json
import subprocess
import sys

import httpx2
import psutil
import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelAPIError

from critlab import InputError, local_model
from critlab.local.server import ensure_server

pytestmark = pytest.mark.slow

CAPITAL = "What is the capital of France?"


@pytest.fixture(scope="module")
def agent():
    return Agent(local_model("local:tiny"), model_settings={"max_tokens": 12, "temperature": 0})


@pytest.fixture
def server(agent):
    return ensure_server(agent.model.weights)


@pytest.fixture
def http(server):
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


def test_it_answers_sensibly_and_for_nothing_from_any_event_loop(agent):
    async def several():
        return await asyncio.gather(*(agent.run(CAPITAL) for _ in range(3)))

    for result in [*asyncio.run(several()), asyncio.run(agent.run(CAPITAL))]:
        assert "Paris" in result.output
        assert (result.response.model_name, result.usage.cost) == ("SmolLM2-135M-Instruct", 0)
    assert result.usage.cache_read_tokens > 0


def test_a_long_prefix_is_read_once_by_requests_that_arrive_together(agent):
    async def several():
        return await asyncio.gather(*(agent.run(f"{'Rain falls. ' * 100}Say {n}.") for n in range(4)))

    assert sorted(result.usage.cache_read_tokens > 300 for result in asyncio.run(several())) == [False, *[True] * 3]


def test_a_prompt_longer_than_the_context_is_refused_and_frees_its_turn(agent):
    with pytest.raises(ModelAPIError, match="context"):
        agent.run_sync("word " * 9000)
    assert "Paris" in agent.run_sync(CAPITAL).output


def test_it_streams_and_a_stream_is_known_to_be_free(agent):
    result = agent.run_stream_sync(CAPITAL)
    assert "Paris" in result.get_output()
    assert result.response.usage.cost == 0 < result.response.usage.output_tokens


def test_its_output_is_held_to_the_schema(agent):
    class Answer(BaseModel):
        sure: bool

    result = agent.run_sync("Write a long poem.", output_type=Answer, model_settings={"max_tokens": 60})
    assert isinstance(result.output, Answer) and result.usage.requests == 1


def test_each_request_samples_afresh_unless_it_has_a_seed(agent):
    def words(**settings):
        return agent.run_sync("List some odd words.", model_settings={"temperature": 2, **settings}).output

    assert len({words(), words(), words()}) > 1
    assert words(seed=7) == words(seed=7)


def test_the_prompt_is_templated_and_split_as_the_checkpoint_says(server, http):
    http.headers["Authorization"] = f"Bearer {server.key}"
    messages = [{"role": "system", "content": "S"}, {"role": "user", "content": "U"}]
    prompt = http.post("/apply-template", json={"messages": messages}).json()["prompt"]
    assert prompt == "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU<|im_end|>\n<|im_start|>assistant\n"
    split = http.post("/tokenize", json={"content": "<|im_start|>at 250", "with_pieces": True, "add_special": True})
    assert [token["piece"] for token in split.json()["tokens"]] == ["<|im_start|>", "at", " ", "2", "5", "0"]


def test_it_listens_on_loopback_alone_behind_its_key_with_no_page_and_no_open_cors(server, http):
    process = psutil.Process(server.process.pid)
    assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert server.key not in json.dumps([process.cmdline(), repr(server)])
    assert http.post("/v1/chat/completions", json={"messages": []}).status_code == 401
    assert http.get("/", headers={"Authorization": f"Bearer {server.key}"}).status_code == 404
    allowed = http.options("/v1/chat/completions", headers={"Origin": "https://example.org"}).headers
    assert allowed.get("access-control-allow-origin") not in ("*", "https://example.org")


def test_a_proxy_is_never_used(server, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, "socks5://127.0.0.1:0")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert Agent(local_model("local:tiny")).run_sync(CAPITAL, model_settings={"max_tokens": 4}).output


def test_a_server_that_died_is_started_again(agent, server):
    server.process.kill()
    server.process.wait()
    assert "Paris" in agent.run_sync(CAPITAL).output


def test_a_file_of_ones_own_is_served_and_a_damaged_one_is_named(agent, tmp_path):
    whole = agent.model.weights.fetch()
    assert "Paris" in agent.run_sync(CAPITAL, model=local_model(f"local:{whole}")).output
    with whole.open("rb") as file:
        (tmp_path / "torn.gguf").write_bytes(file.read(3_000_000))
    with pytest.raises(InputError, match=r"could not load .*torn\.gguf"):
        agent.run_sync(CAPITAL, model=local_model(f"local:{tmp_path}/torn.gguf"))


def test_the_server_ends_when_its_parent_is_killed(server):
    script = (
        "from critlab.local.server import ensure_server; from critlab.local.weights import find_weights\n"
        "print(ensure_server(find_weights('local:tiny')).process.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([child], timeout=10)
    assert not alive or child.status() == psutil.STATUS_ZOMBIE
