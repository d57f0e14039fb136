"""Graders you can trust, and experiments whose numbers stay true.

Names are loaded on first use, so that grading a text imports no model client, data frame or image library.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab import density as density
    from critlab import integrations as integrations
    from critlab.agents import CAPABILITY_TYPES
    from critlab.agents.critic import Critic
    from critlab.agents.guard import Guard, RejectedError, UngradedError
    from critlab.agents.record import Reflection, Round, reflection
    from critlab.agents.reflect import BestOf, Reflect
    from critlab.errors import CritlabError, InputError, RateLimitError, StopRunError, StoreError
    from critlab.experiments.calibration import Calibration, Labelled, calibrate
    from critlab.experiments.calibration_critic import calibrate_critic
    from critlab.experiments.calibration_labels import read_labels
    from critlab.experiments.comparison import Comparison
    from critlab.experiments.cuts import Flip
    from critlab.experiments.design import Arm, Task
    from critlab.experiments.experiment import Experiment, Plan
    from critlab.experiments.records import Attempt, Cut
    from critlab.experiments.run import Run
    from critlab.experiments.runner import Progress
    from critlab.experiments.suite import Suite
    from critlab.judges.abstention import Abstention, detect_abstention
    from critlab.judges.audit.findings import Audit, Finding
    from critlab.judges.checks import Check
    from critlab.judges.exact_read import ExactRead
    from critlab.judges.fences import CodeBlock, extract_code
    from critlab.judges.rubric import Rubric
    from critlab.judges.selftest import Example, SelfTest
    from critlab.judges.verdict import CheckResult, Judge, Verdict
    from critlab.local.model import choose_model, local_model
    from critlab.subjects.protocol import Answer, Request, Subject, ToolEvent, Usage

_NAMES_BY_MODULE = {
    "errors": ("CritlabError", "InputError", "RateLimitError", "StopRunError", "StoreError"),
    "judges.verdict": ("CheckResult", "Judge", "Verdict"),
    "judges.fences": ("CodeBlock", "extract_code"),
    "judges.abstention": ("Abstention", "detect_abstention"),
    "judges.exact_read": ("ExactRead",),
    "judges.rubric": ("Rubric",),
    "agents.critic": ("Critic",),
    "agents.reflect": ("BestOf", "Reflect"),
    "agents.record": ("Reflection", "Round", "reflection"),
    "agents.guard": ("Guard", "RejectedError", "UngradedError"),
    "local.model": ("choose_model", "local_model"),
    "subjects.protocol": ("Answer", "Request", "Subject", "ToolEvent", "Usage"),
    "experiments.design": ("Arm", "Task"),
    "experiments.experiment": ("Experiment", "Plan"),
    "experiments.run": ("Run",),
    "experiments.records": ("Attempt", "Cut"),
    "experiments.comparison": ("Comparison",),
    "judges.checks": ("Check",),
    "judges.selftest": ("Example", "SelfTest"),
    "judges.audit.findings": ("Audit", "Finding"),
    "experiments.suite": ("Suite",),
    "experiments.runner": ("Progress",),
    "experiments.cuts": ("Flip",),
    "agents": ("CAPABILITY_TYPES",),
    "experiments.calibration": ("calibrate", "Calibration", "Labelled"),
    "experiments.calibration_critic": ("calibrate_critic",),
    "experiments.calibration_labels": ("read_labels",),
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
        if name in ("density", "integrations"):
            return importlib.import_module(f"critlab.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'critlab' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"critlab.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "density", "integrations"]
