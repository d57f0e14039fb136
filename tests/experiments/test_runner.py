import asyncio
from dataclasses import replace

import pytest

from critlab import Answer, Arm, Experiment, InputError, RateLimitError, Rubric, Run, StopRunError, Task, Verdict
from support.experiments import SAYS_YES, Counted, experiment, outcomes, tasks


def test_each_repeat_is_its_own_call_and_a_resume_makes_none(tmp_path):
    subject = Counted(lambda request: f"yes {request.trial}")
    run = experiment(count=1, only=subject).run_sync(tmp_path)
    assert [attempt.answer.text for attempt in run.attempts()] == ["yes 1", "yes 2", "yes 3"]
    experiment(count=1, only=subject).run_sync(tmp_path)
    assert len(subject.requests) == 3


def test_more_trials_tasks_and_arms_run_only_what_is_new(tmp_path):
    old, new = Counted(), Counted()
    experiment(trials=1, count=1, old=old).run_sync(tmp_path)
    larger = experiment(trials=2, count=2, old=old, new=new)
    assert (larger.plan(tmp_path).attempts, larger.plan(tmp_path).stored) == (7, 1)
    run = larger.run_sync(tmp_path)
    assert (len(old.requests), len(new.requests), len(run.cuts), run.missing()) == (4, 4, 1, 0)


def test_arms_are_interleaved_and_take_turns_at_going_first(tmp_path):
    order = []
    arms = {name: Counted(lambda request, name=name: order.append(name) or "yes") for name in "ab"}
    experiment(trials=1, count=3, **arms).run_sync(tmp_path, concurrency=1)
    assert "".join(order) == "abbaab"


def test_concurrency_is_reached_and_not_passed(tmp_path):
    flying, peak = 0, 0

    async def subject(request):
        nonlocal flying, peak
        flying += 1
        peak = max(peak, flying)
        await asyncio.sleep(0.005)
        flying -= 1
        return "yes"

    experiment(trials=10, only=subject).run_sync(tmp_path, concurrency=4)
    assert peak == 4


def test_a_first_attempt_never_sees_the_clue(tmp_path):
    subject = Counted()
    Experiment(tasks(1, clue="Say yes."), [Arm("a", subject)], 1).run_sync(tmp_path)
    assert "Say yes" not in repr(subject.requests)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (RuntimeError("boom"), "error"),
        (" \n", "empty"),
        (None, "empty"),
        (Answer("yes, and", finish_reason="length"), "truncated"),
        (Answer("yes", finish_reason="content_filter"), "filtered"),
        (TimeoutError(), "timeout"),
    ],
)
def test_an_answer_that_cannot_be_graded_is_na_and_gets_no_repair(tmp_path, reply, reason):
    subject = Counted(reply)
    run = experiment(trials=1, count=1, only=subject).run_sync(tmp_path, repair=True)
    assert outcomes(run) == [("t1", "only", 1, "n/a", reason)]
    assert len(subject.requests) == 1


def test_a_hanging_subject_times_out(tmp_path):
    async def hang(request):
        await asyncio.Event().wait()

    run = experiment(trials=1, count=1, only=hang).run_sync(tmp_path, timeout=0.01)
    assert outcomes(run)[0][3:] == ("n/a", "timeout")


@pytest.mark.parametrize("grade", [lambda text: 1 / 0, lambda text: True])
def test_a_broken_judge_is_a_grader_error_and_the_answer_is_kept(tmp_path, grade):
    judge = type("Broken", (), {"grade": staticmethod(grade)})()
    run = experiment(trials=1, count=1, judge=judge, only=Counted()).run_sync(tmp_path)
    assert outcomes(run)[0][3:] == ("n/a", "grader_error")
    assert [flip.after.outcome for flip in run.regrade(tasks(1), name="mended")] == ["pass"]


def test_rate_limited_attempts_are_errors_and_not_failures(tmp_path, report):
    replies = ["yes"] * 6 + ["no"] * 2 + [RateLimitError("429")] * 2
    experiment(trials=10, count=1, only=Counted(lambda request: replies[request.trial - 1])).run_sync(tmp_path)
    arm = report(tmp_path)["arms"]["only"]
    assert (arm["passed"], arm["graded"], arm["na"], arm["reasons"]) == (6, 8, 2, {"error": 2, "unmet": 2})


def test_a_rate_limit_is_waited_out(tmp_path):
    replies = iter([RateLimitError("429"), RateLimitError("429", retry_after=0.01), "yes"])
    run = experiment(trials=1, count=1, only=Counted(lambda request: next(replies))).run_sync(tmp_path)
    assert outcomes(run) == [("t1", "only", 1, "pass", None)]


def test_a_wait_of_hours_stops_the_run(tmp_path):
    with pytest.raises(StopRunError, match="wait of 120 minutes"):
        experiment(only=Counted(RateLimitError("429", retry_after=7200))).run_sync(tmp_path)


def test_running_out_of_credit_stops_at_once_and_resumes(tmp_path):
    subject = Counted(lambda request: "yes" if len(subject.requests) <= 3 else StopRunError("No credit."))
    with pytest.raises(StopRunError, match=r"(?s)No credit.*To resume"):
        experiment(only=subject).run_sync(tmp_path, concurrency=1)
    assert (len(subject.requests), Run.open(tmp_path).missing()) == (4, 3)
    topped_up = Counted()
    assert experiment(only=topped_up).run_sync(tmp_path).missing() == 0
    assert len(topped_up.requests) == 3


def test_answers_in_flight_when_the_run_stops_are_kept(tmp_path):
    async def subject(request):
        if request.trial == 3:
            raise StopRunError("No credit.")
        await asyncio.sleep(0.02)
        return "yes"

    with pytest.raises(StopRunError):
        experiment(trials=6, count=1, only=subject).run_sync(tmp_path, concurrency=3)
    assert [attempt.trial for attempt in Run.open(tmp_path).attempts()] == [1, 2]


def test_retry_na_asks_only_where_there_was_no_answer_and_keeps_the_old_attempts(tmp_path, report):
    replies = {1: "yes", 2: "no", 3: RuntimeError("boom")}
    experiment(count=1, only=Counted(lambda request: replies[request.trial])).run_sync(tmp_path)
    healthy = Counted()
    experiment(count=1, only=healthy).run_sync(tmp_path)
    assert not healthy.requests
    run = experiment(count=1, only=healthy).run_sync(tmp_path, retry_na=True)
    assert [request.trial for request in healthy.requests] == [3]
    assert [a.answer.error for a in run.attempts(superseded=True) if a.superseded] == ["RuntimeError: boom"]
    arm = report(tmp_path)["arms"]["only"]
    assert (arm["passed"], arm["graded"], arm["na"], arm["retried"]) == (2, 3, 0, 1)


def test_a_repair_gets_the_previous_answer_and_the_clue_and_is_counted_apart(tmp_path, report):
    subject = Counted(lambda request: "yes" if request.previous or request.trial == 1 else "no")
    design = Experiment(tasks(1, clue="Agree."), [Arm("a", subject)], 3)
    design.run_sync(tmp_path, repair=True)
    design.run_sync(tmp_path, repair=True)
    assert [(r.trial, r.previous, r.clue) for r in subject.requests[3:]] == [(2, "no", "Agree."), (3, "no", "Agree.")]
    arm = report(tmp_path)["arms"]["a"]
    assert (arm["passed"], arm["graded"], arm["observed"]["goals"], arm["observed"]["attempts"]) == (1, 3, 3, 5)
    assert arm["modelled"]["attempts"] == pytest.approx(3)


def test_a_repair_never_names_the_path_of_the_guidance(tmp_path):
    class Guided:
        async def answer(self, request):
            return Answer("yes")

        def describe(self):
            return {"guidance": ["lore/time.md"]}

    cold = Counted("no")
    arms = [Arm("cold", cold), Arm("lore", Guided())]
    Experiment(tasks(1, clue="lore/time.md — Use UTC."), arms, 1).run_sync(tmp_path, repair=True)
    assert cold.requests[-1].clue == "Use UTC."


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda e: replace(e, tasks=[replace(e.tasks[0], prompt="Another?")]), "task 't1', prompt"),
        (lambda e: replace(e, tasks=[replace(e.tasks[0], data={"seed": 2})]), "task 't1', data"),
        (lambda e: replace(e, arms=[Arm("a", e.arms[0].subject, version="2")]), "arm 'a', version"),
    ],
)
def test_a_changed_set_up_is_refused_before_anything_is_spent(tmp_path, change, named):
    subject = Counted()
    design = experiment(trials=1, count=1, a=subject)
    design.run_sync(tmp_path)
    with pytest.raises(InputError, match=named):
        replace(change(design), trials=2).run_sync(tmp_path)
    assert len(subject.requests) == 1


def test_an_unversioned_function_that_changed_is_flagged_in_the_report(tmp_path, report):
    async def before(request):
        return "yes"

    async def after(request):
        return "no"

    experiment(trials=1, a=before).run_sync(tmp_path)
    experiment(trials=2, a=after).run_sync(tmp_path)
    assert "code of arm 'a' changed" in report(tmp_path)["warnings"][0]


def test_answers_from_two_models_in_one_arm_are_flagged(tmp_path, report):
    experiment(a=Counted(lambda request: Answer("yes", model=f"m{request.trial % 2}"))).run_sync(tmp_path)
    assert "more than one model" in report(tmp_path)["warnings"][0]


def test_a_rubric_that_fails_its_self_test_stops_the_run_before_it_starts(tmp_path):
    subject = Counted()
    with pytest.raises(InputError, match="fails its self-test"):
        experiment(judge=Rubric(must="o", good=["ok"], bad=["no"]), a=subject).run_sync(tmp_path / "run")
    assert not subject.requests
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("concurrency", [1, 8])
def test_the_cost_cap_holds_across_sittings(tmp_path, concurrency):
    async def subject(request):
        await asyncio.sleep(0.001)
        return Answer("yes", cost=0.1)

    design = experiment(trials=20, a=subject, b=subject)
    for cap, paid in ((0.55, 5), (0.55, 5), (1.0, 10)):
        with pytest.raises(StopRunError, match="cost cap"):
            design.run_sync(tmp_path, max_cost=cap, concurrency=concurrency)
        assert len(outcomes(Run.open(tmp_path))) == paid


def test_a_cap_stops_at_the_first_answer_with_no_price_and_keeps_it(tmp_path):
    subject = Counted()
    with pytest.raises(InputError, match="no known price"):
        experiment(a=subject).run_sync(tmp_path, max_cost=1)
    assert len(subject.requests) == len(list(Run.open(tmp_path).attempts())) == 1


def test_an_arm_can_be_stopped_early_and_stays_stopped(tmp_path, report):
    bad, good = Counted("no"), Counted()
    for _ in range(2):
        run = experiment(bad=bad, good=good).run_sync(
            tmp_path, concurrency=1, stop_arm=lambda attempt: attempt.verdict.outcome == "fail"
        )
    assert (len(bad.requests), len(good.requests), run.missing()) == (1, 6, 0)
    assert "bad was stopped early" in report(tmp_path)["warnings"][0]


def test_no_key_reaches_the_store_or_an_export(tmp_path, monkeypatch, cli):
    key = "sk-never-to-be-stored-123"
    monkeypatch.setenv("SOME_API_KEY", key)
    replies = {1: RuntimeError(f"bad key {key}"), 2: Answer(f"yes {key}", transcript=[key], details={"k": key})}
    judge = Rubric(must="yes.*")
    experiment(trials=2, judge=judge, a=Counted(lambda request: replies[request.trial])).run_sync(tmp_path / "run")
    assert cli("export", tmp_path / "run", tmp_path / "export").exit_code == 0
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"[redacted]" in written
    assert key.encode() not in written


def test_a_placeholder_password_is_not_erased_and_a_real_erasure_is_flagged(tmp_path, monkeypatch, report):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    monkeypatch.setenv("DB_TOKEN", "t0ken-0123456789")
    subject = Counted(lambda request: "postgres" if request.trial == 1 else "t0ken-0123456789")
    run = experiment(trials=2, count=1, judge=Rubric(must="postgres"), a=subject).run_sync(tmp_path)
    assert [attempt.answer.text for attempt in run.attempts()] == ["postgres", "[redacted]"]
    assert "1 of its attempts: A key was erased" in report(tmp_path)["warnings"][0]


def test_the_frame_has_a_row_an_attempt_and_na_is_null(tmp_path):
    replies = {1: "yes", 2: "no \ud800", 3: ""}
    frame = experiment(count=1, a=Counted(lambda request: replies[request.trial])).run_sync(tmp_path).frame()
    assert frame["outcome"].to_list() == ["pass", "fail", "n/a"]
    assert frame["passed"].mean() == 0.5


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Experiment([], [Arm("a", Counted())]), "at least one Task"),
        (lambda: Experiment(tasks(1) * 2, [Arm("a", Counted())]), "Two tasks have the id 't1'"),
        (lambda: experiment(trials=0, a=Counted()), "`trials` must be"),
        (lambda: Experiment(tasks(), [Arm("a", Counted())], baseline="b"), "'b' is not an arm"),
        (lambda: Experiment(tasks(), [Arm("a", Counted(), tasks=["t9"])]), "lacks: 't9'"),
        (lambda: Arm("a", "gpt"), "give a pydantic-ai Agent"),
        (lambda: Task("t", "Hello?", "briefing"), "Rubric.load"),
        (lambda: Task("t", "Hello?", SAYS_YES, data={1, 2}), "must be JSON"),
        (lambda: Verdict("n/a", "unmet"), "reason of a 'n/a' verdict"),
    ],
)
def test_a_bad_argument_is_refused_at_once(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_function_that_is_not_async_is_refused_and_not_stored_as_errors(tmp_path):
    with pytest.raises(InputError, match="async def"):
        experiment(a=lambda request: "yes").run_sync(tmp_path)
    assert not outcomes(Run.open(tmp_path))


@pytest.mark.anyio
async def test_run_sync_in_an_event_loop_says_to_await(tmp_path):
    with pytest.raises(InputError, match="await"):
        experiment(a=Counted()).run_sync(tmp_path)
