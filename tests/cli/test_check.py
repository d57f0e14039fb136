import json

SOUND = r"{must: '\bParis\b', examples: {good: [Paris], bad: [Lyon]}}"


def test_shipped_rubrics_pass_by_name(cli):
    result = cli("check", "briefing", "briefing-es", "--audit")
    assert result.exit_code == 0
    assert result.stdout.count("audit clean") == 2


def test_a_folder_is_checked_whole_and_one_failure_fails_the_gate(cli, tmp_path):
    (tmp_path / "sound.yaml").write_text(SOUND)
    (tmp_path / "blind.toml").write_text("must = '.'\nexamples = {good = ['a'], bad = ['b']}")
    result = cli("check", tmp_path)
    assert result.exit_code == 1
    assert "✓ sound" in result.stdout and "Bad example 1 (“b”) passes every check." in result.stdout


def test_holes_fail_the_audit_and_advice_does_not(cli, tmp_path):
    (tmp_path / "advice.yaml").write_text(SOUND.replace(r"\b", ""))
    (tmp_path / "hole.yaml").write_text(r"{must_not: '\bLyon\b', examples: {good: [Paris], bad: [Lyon]}}")
    assert cli("check", tmp_path).exit_code == 0
    advice, hole = (cli("check", tmp_path / name, "--audit", "--json") for name in ("advice.yaml", "hole.yaml"))
    assert (advice.exit_code, hole.exit_code) == (0, 1)
    assert [finding["kind"] for finding in json.loads(advice.stdout)["findings"]] == ["matches_inside_word"]
    assert json.loads(hole.stdout)["findings"][0].items() >= {"rubric": "hole", "kind": "refusal_passes"}.items()


def test_a_suite_is_audited_with_its_prompts_and_names_the_guidance_that_no_task_covers(cli, tmp_path):
    (tmp_path / "guide.md").write_text("# Capitals\nName them.\n# Rivers\nName them too.\n")
    task = f"{{id: capital, prompt: 'Is it Paris?', sections: [capitals], rubric: {SOUND}}}"
    (tmp_path / "suite.yaml").write_text(f"arms: {{cold: {{}}, lore: {{guidance: guide.md}}}}\ntasks: [{task}]")
    result = cli("check", tmp_path, "--audit")
    assert result.exit_code == 1
    assert "hole echo_passes" in result.stdout
    assert "- guide.md#rivers" in result.stdout and "guide.md#capitals" not in result.stdout


def test_the_published_web_suite_is_read_as_it_is(cli, reference_data):
    result = cli("check", reference_data / "lore-bench/web/tasks.json", "--audit", "--json")
    assert sum(finding["kind"] == "unpinned_check" for finding in json.loads(result.stdout)["findings"]) == 22


def test_a_published_suite_without_its_fixtures_is_still_self_tested(cli, reference_data):
    assert cli("check", reference_data / "lore-bench/writing").exit_code == 0


def test_nothing_to_check_is_bad_input(cli, tmp_path):
    assert cli("check").exit_code == cli("check", tmp_path).exit_code == cli("check", "no-such-rubric").exit_code == 2
