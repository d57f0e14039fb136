import os
import subprocess
import sys

import pytest

import critlab

HEAVY = ("pydantic_ai", "polars", "PIL", "logfire", "matplotlib", "scipy")


def imported_by(code):
    script = f"import sys\n{code}\nprint(*[name for name in {HEAVY} if name in sys.modules], file=sys.stderr)"
    environment = os.environ | {"PYDANTIC_DISABLE_PLUGINS": ""}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    return done.stderr.split()


def test_a_first_grade_imports_nothing_heavy():
    assert imported_by("import critlab; critlab.Rubric(must='a', scope='code').grade('```\\na\\n```')") == []


def test_a_first_grade_with_a_rubric_file_imports_nothing_heavy_but_pydantics_own_plugins():
    code = "import critlab; critlab.Rubric.load('briefing').grade('a')"
    assert imported_by(f"import os; os.environ['PYDANTIC_DISABLE_PLUGINS'] = '__all__'; {code}") == []


def test_loading_a_rubric_leaves_the_environment_alone():
    assert imported_by("import critlab, os; os.putenv = None; critlab.Rubric.load('briefing')") in ([], ["logfire"])


def test_the_help_imports_nothing_heavy():
    assert imported_by("from critlab.cli import main; main(['--help'], standalone_mode=False)") == []


@pytest.mark.parametrize("name", critlab.__all__)
def test_every_public_name_loads(name):
    assert getattr(critlab, name) is not None


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Rubrik"):
        _ = critlab.Rubrik


def test_a_verdict_has_no_truth_value_and_survives_json():
    verdict = critlab.Rubric(must_not="a").grade("a")
    assert critlab.Verdict.from_dict(verdict.to_dict()) == verdict
    with pytest.raises(TypeError, match="no truth value"):
        bool(verdict)
