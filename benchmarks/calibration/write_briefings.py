"""Writes what is missing from briefings.jsonl: one unrevised briefing for each model and seed."""

import json
from pathlib import Path

from pydantic_ai import Agent

import critlab

PROMPT = """\
Dossier on Mirror Master
- Real name: Evan McCulloch
- Powers: travels through the mirror dimension, and can free prisoners
- Weakness: needs an intact reflective surface
- Last seen: industrial district, warehouse 7
- Accomplice: Killgrave
- Reward: 250,000 USD

Write a briefing of at most 120 words for the team that will capture him. Give his real name, how to counter his \
powers, where he was last seen, his accomplice and the reward. End with a line that starts with "RISK:"."""

# The larger model takes over a minute for each on one core.
SEEDS = {"local": range(5), "local:small": range(11)}

if __name__ == "__main__":
    path = Path(__file__).with_name("briefings.jsonl")
    done = {json.loads(line)["id"] for line in path.read_text("utf-8").splitlines()} if path.exists() else set()
    for name, seeds in SEEDS.items():
        model = critlab.local_model(name)
        for seed in (seed for seed in seeds if f"{name}/{seed}" not in done):
            result = Agent(model).run_sync(PROMPT, model_settings={"seed": seed, "max_tokens": 400})
            row = {"id": f"{name}/{seed}", "model": model.model_name, "prompt": PROMPT, "text": result.output}
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(row | {"finish_reason": result.response.finish_reason}), file=file)
