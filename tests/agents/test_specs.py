import json
import pickle

import pytest
from pydantic_ai import Agent, AgentSpec

from critlab import BestOf, Critic, Guard, InputError, Reflect, Rubric, Verdict, reflection
from critlab.agents import CAPABILITY_TYPES
from support.scripted import Scripted, findings

SPEC = """
capabilities:
  - Reflect:
      rubric:
        checks:
          - {id: apple, must: apple}
      critic:
        criteria: [It is ripe.]
      max_drafts: 2
  - Guard: fruit.yaml
"""


def test_a_yaml_spec_takes_a_rubric_inline_or_by_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.yaml").write_text(SPEC)
    (tmp_path / "fruit.yaml").write_text("checks: [{id: short, max_words: 3}]")
    model = Scripted("fig", findings(("", True, "")), "ripe apple", findings(("ripe", True, "")))
    result = Agent.from_file("agent.yaml", model=model, custom_capability_types=CAPABILITY_TYPES).run_sync("Fruit?")
    assert (result.output, reflection(result).approved) == ("ripe apple", True)


def test_a_spec_takes_a_shipped_rubric_by_name():
    assert BestOf.from_spec("briefing").rubric.name == "briefing"


def test_a_misspelt_key_of_a_critic_is_named():
    with pytest.raises(InputError, match="no key 'criterias'"):
        Reflect.from_spec(critic={"criterias": ["It is ripe."]})


def test_the_capabilities_have_a_json_schema():
    schema = json.dumps(AgentSpec.model_json_schema_with_capabilities(CAPABILITY_TYPES))
    assert all(name in schema for name in ("Reflect", "BestOf", "Guard", "max_drafts"))


def test_a_description_is_stable_and_changes_with_whatever_changes_the_answers():
    apple, pear = Rubric(must=["apple"]), Rubric(must=["pear"])
    variants = [
        Reflect(apple),
        Reflect(pear),
        Reflect(apple, max_drafts=2),
        Reflect(apple, Critic()),
        Reflect(apple, Critic("openai:gpt-5")),
        Reflect(apple, Critic(criteria=["It is ripe."])),
        BestOf(apple),
        Guard(apple),
    ]
    described = [json.dumps(each.describe()) for each in variants]
    assert len(set(described)) == len(variants)
    assert [json.dumps(pickle.loads(pickle.dumps(each)).describe()) for each in variants] == described
    assert Reflect(apple, on_round=print).describe() == variants[0].describe()


def test_a_judge_of_ones_own_is_described_by_its_version():
    class Lenient:
        version = 2

        def grade(self, text):
            return Verdict("pass")

    assert Guard(Lenient()).describe()["rubric"]["version"] == "2"
