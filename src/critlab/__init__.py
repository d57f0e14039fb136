"""Graders you can trust, and experiments whose numbers stay true.

Names are loaded on first use, so that grading a text imports no model client, data frame or image library.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab import density as density
    from critlab import integrations as integrations
    from critlab import lab as lab
    from critlab.agents import CAPABILITY_TYPES
    from critlab.agents.critic import Critic
    from critlab.agents.guard import Guard, RejectedError, UngradedError
    from critlab.agents.record import Reflection, Round, reflection
    from critlab.agents.reflect import BestOf, Reflect
    from critlab.core.answer import Answer, ToolEvent, Usage
    from critlab.core.subject import Request, Subject
    from critlab.core.verdict import CheckResult, Judge, Verdict
    from critlab.design.arm import Arm
    from critlab.design.task import Task
    from critlab.errors import CritlabError, InputError, RateLimitError, StopRunError, StoreError
    from critlab.experiments.experiment import Experiment, Plan
    from critlab.experiments.runner import Progress
    from critlab.grading.cuts import Flip
    from critlab.judges.abstention.detector import Abstention, detect_abstention
    from critlab.judges.exact_read import ExactRead
    from critlab.judges.rubrics.audit.findings import Audit, Finding
    from critlab.judges.rubrics.checks import Check
    from critlab.judges.rubrics.rubric import Rubric
    from critlab.judges.rubrics.selftest import Example, SelfTest
    from critlab.judges.text.fences import CodeBlock, extract_code
    from critlab.local.model import choose_model, local_model
    from critlab.results.run import Run
    from critlab.stats.comparison import Comparison
    from critlab.store.records import Attempt, Cut
    from critlab.studies.calibration import Calibration, Labelled, calibrate
    from critlab.studies.calibration_critic import calibrate_critic
    from critlab.studies.calibration_labels import read_labels
    from critlab.suites.suite import Suite

_NAMES_BY_MODULE = {
    "agents": ("CAPABILITY_TYPES",),
    "agents.critic": ("Critic",),
    "agents.guard": ("Guard", "RejectedError", "UngradedError"),
    "agents.record": ("Reflection", "Round", "reflection"),
    "agents.reflect": ("BestOf", "Reflect"),
    "core.answer": ("Answer", "ToolEvent", "Usage"),
    "core.subject": ("Request", "Subject"),
    "core.verdict": ("CheckResult", "Judge", "Verdict"),
    "design.arm": ("Arm",),
    "design.task": ("Task",),
    "errors": ("CritlabError", "InputError", "RateLimitError", "StopRunError", "StoreError"),
    "experiments.experiment": ("Experiment", "Plan"),
    "experiments.runner": ("Progress",),
    "grading.cuts": ("Flip",),
    "judges.abstention.detector": ("Abstention", "detect_abstention"),
    "judges.exact_read": ("ExactRead",),
    "judges.rubrics.audit.findings": ("Audit", "Finding"),
    "judges.rubrics.checks": ("Check",),
    "judges.rubrics.rubric": ("Rubric",),
    "judges.rubrics.selftest": ("Example", "SelfTest"),
    "judges.text.fences": ("CodeBlock", "extract_code"),
    "local.model": ("choose_model", "local_model"),
    "results.run": ("Run",),
    "stats.comparison": ("Comparison",),
    "store.records": ("Attempt", "Cut"),
    "studies.calibration": ("Calibration", "Labelled", "calibrate"),
    "studies.calibration_critic": ("calibrate_critic",),
    "studies.calibration_labels": ("read_labels",),
    "suites.suite": ("Suite",),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = [
    "CAPABILITY_TYPES",
    "Abstention",
    "Answer",
    "Arm",
    "Attempt",
    "Audit",
    "BestOf",
    "Calibration",
    "Check",
    "CheckResult",
    "CodeBlock",
    "Comparison",
    "Critic",
    "CritlabError",
    "Cut",
    "ExactRead",
    "Example",
    "Experiment",
    "Finding",
    "Flip",
    "Guard",
    "InputError",
    "Judge",
    "Labelled",
    "Plan",
    "Progress",
    "RateLimitError",
    "Reflect",
    "Reflection",
    "RejectedError",
    "Request",
    "Round",
    "Rubric",
    "Run",
    "SelfTest",
    "StopRunError",
    "StoreError",
    "Subject",
    "Suite",
    "Task",
    "ToolEvent",
    "UngradedError",
    "Usage",
    "Verdict",
    "calibrate",
    "calibrate_critic",
    "choose_model",
    "detect_abstention",
    "extract_code",
    "local_model",
    "read_labels",
    "reflection",
]


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name in ("density", "integrations", "lab"):
            return importlib.import_module(f"critlab.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'critlab' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"critlab.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "density", "integrations", "lab"]
