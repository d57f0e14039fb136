"""Graders you can trust, and experiments whose numbers stay true.

Names are loaded on first use, so that grading a text imports no model client, data frame or image library.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab import density as density, integrations as integrations, lab as lab
    from critlab.agents import CAPABILITY_TYPES as CAPABILITY_TYPES
    from critlab.agents.by_prompt import ByPrompt as ByPrompt
    from critlab.agents.critic import Critic as Critic
    from critlab.agents.guard import Guard as Guard, RejectedError as RejectedError, UngradedError as UngradedError
    from critlab.agents.record import Reflection as Reflection, Round as Round, reflection as reflection
    from critlab.agents.reflect import BestOf as BestOf, Reflect as Reflect
    from critlab.analysis.metrics import MetricComparison as MetricComparison
    from critlab.analysis.rates import Rate as Rate
    from critlab.core.answer import Answer as Answer, Change as Change, ToolEvent as ToolEvent, Usage as Usage
    from critlab.core.subject import Request as Request, Subject as Subject
    from critlab.core.submission import Grader as Grader, Submission as Submission
    from critlab.core.verdict import CheckResult as CheckResult, Judge as Judge, Verdict as Verdict
    from critlab.design.arm import Arm as Arm
    from critlab.design.tables import read_tasks as read_tasks
    from critlab.design.task import Task as Task
    from critlab.errors import (
        CritlabError as CritlabError,
        FileWarning as FileWarning,
        InputError as InputError,
        RateLimitError as RateLimitError,
        StopRunError as StopRunError,
        StoreError as StoreError,
    )
    from critlab.experiments.experiment import Experiment as Experiment, Plan as Plan
    from critlab.experiments.regrading import assess as assess
    from critlab.experiments.runner import Progress as Progress
    from critlab.grading.command import Command as Command
    from critlab.grading.flips import Flip as Flip
    from critlab.grading.skill_choice import SkillChoice as SkillChoice
    from critlab.judges.abstention.detector import Abstention as Abstention, detect_abstention as detect_abstention
    from critlab.judges.exact_read import ExactRead as ExactRead
    from critlab.judges.rubrics.audit.findings import Audit as Audit, Finding as Finding
    from critlab.judges.rubrics.checks import Check as Check
    from critlab.judges.rubrics.examples import Example as Example
    from critlab.judges.rubrics.rubric import Rubric as Rubric
    from critlab.judges.rubrics.selftest import SelfTest as SelfTest
    from critlab.judges.text.fences import CodeBlock as CodeBlock, extract_code as extract_code
    from critlab.local.model import choose_model as choose_model, local_model as local_model
    from critlab.results.run import Run as Run
    from critlab.results.versus import RunComparison as RunComparison, compare as compare
    from critlab.stats.comparison import Comparison as Comparison
    from critlab.stats.stopping import Settled as Settled
    from critlab.store.records import Attempt as Attempt, Cut as Cut
    from critlab.studies.calibration import Calibration as Calibration, Labelled as Labelled, calibrate as calibrate
    from critlab.studies.calibration_critic import calibrate_critic as calibrate_critic
    from critlab.studies.calibration_labels import read_labels as read_labels
    from critlab.studies.improvement.improvement import Improvement as Improvement, ImprovementPlan as ImprovementPlan
    from critlab.studies.improvement.result import ImprovementResult as ImprovementResult
    from critlab.suites.suite import Suite as Suite

_NAMES_BY_MODULE = {
    "agents": ("CAPABILITY_TYPES",),
    "agents.by_prompt": ("ByPrompt",),
    "agents.critic": ("Critic",),
    "agents.guard": ("Guard", "RejectedError", "UngradedError"),
    "agents.record": ("Reflection", "Round", "reflection"),
    "agents.reflect": ("BestOf", "Reflect"),
    "analysis.metrics": ("MetricComparison",),
    "analysis.rates": ("Rate",),
    "core.answer": ("Answer", "Change", "ToolEvent", "Usage"),
    "core.subject": ("Request", "Subject"),
    "core.submission": ("Grader", "Submission"),
    "core.verdict": ("CheckResult", "Judge", "Verdict"),
    "design.arm": ("Arm",),
    "design.tables": ("read_tasks",),
    "experiments.regrading": ("assess",),
    "design.task": ("Task",),
    "errors": ("CritlabError", "FileWarning", "InputError", "RateLimitError", "StopRunError", "StoreError"),
    "experiments.experiment": ("Experiment", "Plan"),
    "experiments.runner": ("Progress",),
    "grading.command": ("Command",),
    "grading.flips": ("Flip",),
    "grading.skill_choice": ("SkillChoice",),
    "judges.abstention.detector": ("Abstention", "detect_abstention"),
    "judges.exact_read": ("ExactRead",),
    "judges.rubrics.audit.findings": ("Audit", "Finding"),
    "judges.rubrics.checks": ("Check",),
    "judges.rubrics.rubric": ("Rubric",),
    "judges.rubrics.examples": ("Example",),
    "judges.rubrics.selftest": ("SelfTest",),
    "judges.text.fences": ("CodeBlock", "extract_code"),
    "local.model": ("choose_model", "local_model"),
    "results.run": ("Run",),
    "results.versus": ("RunComparison", "compare"),
    "stats.comparison": ("Comparison",),
    "stats.stopping": ("Settled",),
    "store.records": ("Attempt", "Cut"),
    "studies.calibration": ("Calibration", "Labelled", "calibrate"),
    "studies.calibration_critic": ("calibrate_critic",),
    "studies.calibration_labels": ("read_labels",),
    "studies.improvement.improvement": ("Improvement", "ImprovementPlan"),
    "studies.improvement.result": ("ImprovementResult",),
    "suites.suite": ("Suite",),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> object:
        if name in ("density", "integrations", "lab"):
            return importlib.import_module(f"critlab.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'critlab' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"critlab.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "density", "integrations", "lab"]
