import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter
from pydantic_ai import Agent, FunctionToolset, InstrumentationSettings
from pydantic_evals.evaluators.llm_as_a_judge import set_default_judge_model

import critlab
from critlab import pydantic_ai_internals as internals, tracing


@pytest.fixture(autouse=True)
def instrumentation_is_put_back(monkeypatch):
    monkeypatch.setattr(Agent, "_instrument_default", False)


@pytest.mark.parametrize("content", [True, False])
def test_our_spans_hold_content_only_if_the_agents_do(content):
    assert tracing.captures_content()
    Agent.instrument_all(InstrumentationSettings(include_content=content))
    assert tracing.captures_content() is content


def test_content_stays_off_if_the_setting_is_renamed(monkeypatch):
    Agent.instrument_all(InstrumentationSettings(include_content=False))
    monkeypatch.delattr(Agent, "_instrument_default")
    assert not tracing.captures_content()


def test_every_kind_of_instruction_is_found():
    agent = Agent("test", system_prompt="one", instructions="three")
    two, four = agent.system_prompt(lambda: "two"), agent.instructions(lambda: "four")
    assert internals.instructions_of(agent) == ["one", two, "three", four]


def test_retries_validators_and_toolset_instructions_are_found():
    agent = Agent("test", retries={"tools": 2, "output": 3})
    validator = agent.output_validator(lambda text: text)
    settings = {"tool_retries": 2, "output_retries": 3, "output_validators": [validator]}
    assert internals.unlisted_settings_of(agent) == settings
    assert internals.toolset_instructions_of(FunctionToolset(instructions="Use it.")) == ["Use it."]


def test_the_default_judge_model_is_found():
    before = internals.default_judge_model()
    set_default_judge_model("test")
    found = internals.default_judge_model()
    set_default_judge_model(before)
    assert found == "test"


def test_a_saved_result_holds_its_messages_where_the_importer_looks():
    result = Agent("test").run_sync("Hi.")
    assert "message_history" in TypeAdapter(object).dump_python(result, mode="json")[internals.SAVED_RESULT_STATE]


def test_no_other_module_reads_a_private_attribute_by_name():
    """pyright refuses such a read on a typed object, which leaves `getattr` and objects typed as Any."""
    read = re.compile(r"""getattr\(\w+, "_[a-z]|\b(?:agent|model|toolset|inner|ctx|result)\._[a-z]""")
    sources = Path(critlab.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if read.search(path.read_text("utf-8"))] == ["pydantic_ai_internals.py"]
