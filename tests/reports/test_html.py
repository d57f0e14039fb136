"""The HTML report, in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from critlab import Answer, Attempt, Check, Rubric, Run, Task, ToolEvent
from critlab.reports.document import printable
from critlab.reports.html.page import to_html, write_html
from critlab.results.summary import summarise
from support import published
from support.published import HOSTILE

EXAMPLES = Path(__file__).parents[2] / "examples"
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# The least contrast between any text and the nearest solid background behind it, as WCAG defines it.
LEAST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => getComputedStyle(e).backgroundColor.match(/^rgb\\(.*/)?.[0] ?? behind(e.parentElement);
  const texts = [...document.querySelectorAll("main *")]
    .filter((e) => e.firstChild?.data?.trim() && e.checkVisibility());
  return Math.min(...texts.map((e) => {
    const [a, b] = [getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"], behind(e)].map(light);
    return Math.max(a / b, b / a);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("there is no Chromium on PATH (.ci/install-browser installs Debian's)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file offline. Any request but for that file, any error and any dialog fails the test."""
    contexts, faults = [], []

    def open_page(path, viewport=LAPTOP, **options):
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda r: r.url == path.as_uri() or r.url.startswith("data:") or faults.append(r.url))
        for event in ("console", "pageerror"):
            page.on(event, faults.append)
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert [str(fault) for fault in faults] == []


def page_of(*runs, cut=None):
    path = runs[0].path.parent / "report.html"
    write_html(path, summarise(runs, cut), cut)
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return page_of(published.study(tmp_path_factory.mktemp("study") / "run"), cut="critlab")


def on_first_screen(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"] <= locator.page.viewport_size["height"]


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def fits_sideways(page, selector="html"):
    return page.eval_on_selector(selector, "e => e.scrollWidth <= e.clientWidth")


@pytest.mark.slow
def test_the_first_screen_has_the_conclusion_and_the_difference_with_its_interval(visit, study):
    page = visit(study)
    sentence, headline = page.locator(".sentences .strong"), page.locator(".headline")
    assert sentence.inner_text().startswith("lore helps on these 6 tasks")
    assert headline.inner_text().split() == ["+55.6", "points", "95%", "interval", "+13.2", "to", "+97.9"]
    assert all(map(on_first_screen, [sentence, headline, *page.locator("figure svg").all()]))


@pytest.mark.slow
def test_the_page_holds_the_whole_report(visit, study):
    text = visit(study).locator("main").inner_text()
    parts = ["1 error", "read the guidance?", "Every grading", "3 verdicts changed", "t1, lore, trial 2: pass → fail"]
    parts += ["Modelled cost", "Observed cost", "Where this came from", "The answers were scripted."]
    assert [part for part in parts if part not in text] == []


@pytest.mark.slow
def test_a_cell_opens_the_answers_side_by_side_with_their_evidence(visit, study):
    page = visit(study)
    page.get_by_label("t1, cold: 0 of 3 passed").press("Enter")
    cold, lore = page.locator("#columns > section").all()
    assert cold.bounding_box()["y"] == lore.bounding_box()["y"]
    assert cold.locator("pre").inner_text() == "Well,\nmaybe not."
    assert (cold.locator("mark.fail").inner_text(), lore.locator("mark.pass").inner_text()) == ("maybe", "yes")
    checks = page.locator(".checks li").all_inner_texts()
    assert [check.split()[0] for check in checks] == ["✗says-yes", "✗no-hedge", "✓says-yes", "✓no-hedge"]
    cold.get_by_label("Trial 1 repair: pass").check()
    assert cold.locator("pre").inner_text() == "yes, mended"


@pytest.mark.slow
def test_the_keyboard_alone_reaches_an_answer_and_comes_back(visit, study):
    page = visit(study)
    for _ in range(30):
        page.keyboard.press("Tab")
        if (focused(page) or "").startswith("t1"):
            break
    for key in ["ArrowRight", *["ArrowDown"] * 4, "Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert page.locator("#task").inner_text() == "t6"
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.name") == "arm-1":
            break
    assert "The provider fell over." in page.locator(".chosen").inner_text()
    page.keyboard.press("ArrowLeft")
    assert "yes indeed" in page.locator(".chosen").inner_text()
    page.keyboard.press("Escape")
    page.locator(".grid tr:last-child button:focus").wait_for()
    assert focused(page) == "t6, lore: 2 of 2 passed, 1 n/a"


@pytest.mark.slow
def test_outcomes_are_told_apart_without_colour(visit, study):
    page = visit(study)
    cells = [page.get_by_label(f"{name}:").text_content() for name in ("t3, cold", "t6, lore")]
    assert cells == ["✓✗✗1/3↻ 2/2", "✓✓○2/2 (1 n/a)"]
    page.get_by_label("t1, cold").press("Enter")
    underlines = page.eval_on_selector_all("mark", "all => all.map(e => getComputedStyle(e).textDecorationStyle)")
    assert underlines == ["wavy", "solid"]


@pytest.mark.slow
def test_a_phone_needs_no_sideways_scrolling(visit, study):
    page = visit(study, PHONE)
    assert fits_sideways(page) and on_first_screen(page.locator(".headline"))
    page.get_by_label("t1, lore").click()
    assert fits_sideways(page, "dialog") and on_first_screen(page.locator(".chosen h3"))


@pytest.mark.slow
def test_light_and_dark_are_both_legible_charts_included(visit, study):
    page = visit(study, color_scheme="dark")
    backgrounds = []
    for _ in range(2):
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        backgrounds.append(page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))"))
        page.locator("#theme").click()
    assert backgrounds[0] < 50 and backgrounds[1] > 200


@pytest.mark.slow
def test_without_scripts_the_grid_is_a_plain_table(visit, study):
    assert "2/2 (1 n/a)" in visit(study, java_script_enabled=False).locator("noscript table").inner_text()


@pytest.mark.slow
def test_hostile_text_stays_text_even_with_no_content_policy(visit, tmp_path):
    page = visit(page_of(published.hostile(tmp_path / "run")), PHONE, bypass_csp=True)
    assert page.locator("h1").inner_text() == HOSTILE[0]
    assert fits_sideways(page)
    page.locator(".grid button").first.press("Enter")
    for text in HOSTILE:
        assert page.locator("#columns pre").first.text_content() == printable(text)
        assert page.locator("img, svg:not([role]), a:not([href^='#'])").count() == 0
        page.locator("#next").click(force=True)
    assert page.evaluate("[window.hacked ?? null, document.scripts.length]") == [None, 3]


@pytest.mark.slow
def test_reflection_shows_the_score_by_round_and_a_diff(visit, tmp_path):
    page = visit(page_of(published.drafted(tmp_path / "run")))
    assert page.get_by_label("Score after each draft. naive: 0.0%; revised: 0.0%, 100.0%").is_visible()
    assert page.locator(".legend dd").inner_text() == "asks itself"
    assert "the critic approved 1 of 1 in naive and 0 of 1 in revised." in page.locator("#conclusion").inner_text()
    page.locator("#read-drafts").click()
    assert [page.locator(tag).inner_text().strip() for tag in ("del", "ins")] == ["maybe", "yes"]
    assert "Commit to it." in page.locator("#columns").inner_text()


@pytest.mark.slow
def test_density_shows_the_frontier_the_pages_and_each_misread(cli, visit, tmp_path):
    result = cli("report", EXAMPLES / "density_frontier" / "recorded", "--html", tmp_path / "r.html", "--json")
    configurations = json.loads(result.stdout)["density"]["configurations"].values()
    page = visit(tmp_path / "r.html", color_scheme="dark")
    assert on_first_screen(page.locator("figure svg")) and page.evaluate(LEAST_CONTRAST) >= 4.5
    assert page.eval_on_selector(".sheets img", "e => e.naturalWidth === e.width && e.width > 100")
    wrong = sum(each[kind]["silent_wrong"] for each in configurations for kind in ("needles", "gist"))
    assert page.locator(".misreads tbody tr").count() == wrong
    assert page.locator(".misreads mark.fail").count() and page.locator(".misreads img").count()


@pytest.mark.parametrize("lab", ["reflection_lab", "lore_ab"])
@pytest.mark.slow
def test_a_labs_recording_answers_on_the_first_screen(visit, tmp_path, lab):
    page = visit(recorded(tmp_path, f"{lab}/recorded"))
    shown = page.locator(".sentences .strong, figure svg").all()
    assert len(shown) > 2 and all(map(on_first_screen, shown))


@pytest.mark.slow
def test_several_runs_share_one_grid(visit, tmp_path):
    page = visit(page_of(published.study(tmp_path / "first"), published.study(tmp_path / "second")))
    assert page.locator("h1").inner_text() == "2 runs together"
    page.get_by_label("t3, cold: 2 of 6 passed").click()
    page.locator(".chosen").get_by_role("radio").last.check()
    assert str(tmp_path / "second") in page.locator(".chosen").inner_text()


@pytest.mark.slow
def test_runs_of_one_arm_each_are_set_side_by_side(visit, tmp_path):
    runs = [
        published.stored(tmp_path / name, [Attempt("t", "task", 1, Answer(name))], facets={"task": {"model": name}})
        for name in ("no", "yes")
    ]
    page = visit(page_of(*runs))
    page.get_by_label("t, yes: 1 of 1 passed").click()
    assert page.locator("#columns pre").all_inner_texts() == ["no", "yes"]


def test_several_comparisons_are_summed_up_in_a_sentence(tmp_path):
    texts = {"base": "no", "better": "yes", "same": "no"}
    attempts = [Attempt(f"t{n}", arm, 1, Answer(text)) for n in range(8) for arm, text in texts.items()]
    html = to_html(summarise([published.stored(tmp_path / "run", attempts)]))
    assert "Compared with base, on these tasks, better helps; for 1 other arm it is inconclusive." in html


@pytest.mark.slow
def test_ten_thousand_attempts_are_drawn_a_screenful_at_a_time(visit, tmp_path):
    attempts = [
        Attempt(f"task-{n}", arm, 1, Answer(f"{'no' if (n, arm) == (4321, 'b') else 'yes'} {n} {'word ' * 100}"))
        for n in range(5000)
        for arm in "ab"
    ]
    page = visit(page_of(published.stored(tmp_path / "run", attempts)))
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.locator("#later").click()
    assert page.locator("#showing").inner_text() == "Tasks 51 to 100 of 5,000"
    page.locator("#find").fill("TASK-4999")
    assert page.locator(".grid tbody th").all_inner_texts() == ["task-4999"]
    page.locator("#find").clear()
    page.locator("#show").select_option("differ")
    page.locator(".grid button").last.click()
    assert page.locator(".chosen pre").inner_text().startswith("no 4321 word")


@pytest.mark.slow
def test_a_lone_arm_with_nothing_graded_still_has_a_page(visit, tmp_path):
    page = visit(page_of(published.stored(tmp_path / "run", [Attempt("t", "only", 1, Answer(""))])))
    page.get_by_label("t, only: 0 of 0 passed, 1 n/a").click()
    assert "n/a · the answer is empty" in page.locator("#columns").inner_text()


@pytest.fixture(scope="module")
def aided(tmp_path_factory):
    return page_of(published.aided(tmp_path_factory.mktemp("aided") / "run", tasks=120))


def listed(page):
    return page.eval_on_selector_all(".grid tbody th", "all => all.map(e => e.firstChild.data)")


def opened(page):
    return page.eval_on_selector_all(".trials :checked", "all => all.map(e => e.ariaLabel)")


def close_viewer(page):
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "#task" not in url)


@pytest.mark.slow
@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_baseline_that_may_have_had_help_is_on_the_first_screen_and_leads_to_the_answer(visit, aided, screen):
    page = visit(aided, screen)
    warning = page.locator("#conclusion p.warning")
    assert "The baseline may have had help" in warning.inner_text() and on_first_screen(warning)
    assert warning.bounding_box()["y"] < page.locator(".headline").bounding_box()["y"]
    assert page.locator(".headline.helps").count() == 0
    warning.get_by_role("link").click()
    page.locator(":target").get_by_role("link", name="t1, cold, trial 1").click()
    assert "it looked for lore/style.md" in page.locator(".chosen .warning").inner_text()


def test_every_warning_stands_once_beside_the_conclusion(tmp_path):
    runs = [published.aided(tmp_path / "aided"), published.study(tmp_path / "study")]
    top, below = to_html(summarise(runs)).split('<div class="charts">')
    at_top, further = (re.findall(r'<p class="warning">(.*?)(?: <a|</p>)', part) for part in (top, below))
    assert len(further) == 2 and set(further) <= set(at_top) and len(set(at_top)) == len(at_top)


def test_the_terminal_warns_of_an_aided_baseline_under_its_conclusion(cli, tmp_path):
    text = cli("report", published.aided(tmp_path / "run").path).stdout
    assert text.index("Conclusion") < text.index("The baseline may have had help") < text.index("\nArms")


@pytest.mark.slow
def test_a_few_tasks_can_be_filtered_too_and_a_repair_is_marked_found_and_opened(visit, study):
    page = visit(study)
    assert page.locator("#find").is_visible()
    page.locator("#show").select_option("regraded")
    assert listed(page) == ["t1"]
    page.locator("#show").select_option("repaired")
    assert listed(page) == ["t1", "t2", "t3", "t4", "t5"]
    page.get_by_label("t4, lore: 2 of 3 passed, 1 of 1 repairs passed").press("Enter")
    assert opened(page) == ["Trial 3: fail", "Trial 3 repair: pass"]


@pytest.mark.slow
def test_search_covers_prompts_and_shows_what_it_found(visit, aided):
    page = visit(aided)
    page.locator("#find").fill("OF parcel 77")
    assert page.locator(".grid tbody th").inner_text() == "t77\nWhat of parcel 77?"


@pytest.mark.slow
def test_back_closes_the_viewer_and_the_grid_always_agrees_with_its_filter(visit, aided):
    page = visit(aided)

    def grid():
        return page.locator("#find").input_value(), page.locator("#show").input_value(), listed(page)

    page.locator("#find").fill("t1")
    page.locator("#show").select_option("doubted")
    page.locator(".grid button").first.click()
    page.go_back()
    page.locator("#viewer").wait_for(state="hidden")
    assert grid() == ("t1", "doubted", ["t1"])
    page.go_forward()
    page.locator("#viewer").wait_for()
    close_viewer(page)
    page.locator("nav").get_by_text("Arms").click()
    page.locator("#show").select_option("all")
    page.go_back()
    page.locator("#showing", has_text="with a warning").wait_for()
    assert grid() == ("t1", "doubted", ["t1"])
    page.goto("about:blank")
    page.go_back()
    assert grid() == ("t1", "doubted", ["t1"])


@pytest.mark.slow
def test_a_cell_opens_the_trial_that_was_clicked_or_else_the_one_that_explains_it(visit, aided):
    page = visit(aided)
    page.get_by_label("t0, cold").locator(".glyph").nth(1).click()
    assert opened(page) == ["Trial 2: pass"] * 2
    for arm in ("cold", "lore"):
        close_viewer(page)
        page.get_by_label(f"t0, {arm}").get_by_text("/3").click()
        assert opened(page) == ["Trial 3: fail", "Trial 3: pass"]


@pytest.mark.slow
def test_a_changed_verdict_links_to_its_answer_in_its_own_run_and_the_address_can_be_shared(visit, tmp_path):
    page = visit(page_of(published.study(tmp_path / "first"), published.study(tmp_path / "second")))
    page.get_by_role("link", name="t1, lore, trial 2").last.click()
    for _ in range(2):
        assert opened(page) == ["Trial 2, run 2: fail"] * 2
        assert "From the grading critlab to strict: pass → fail" in page.locator(".chosen").inner_text()
        page.reload()
    close_viewer(page)


@pytest.mark.slow
def test_a_revision_says_what_forced_it_and_an_approving_critic_is_quoted(visit, tmp_path):
    page = visit(page_of(published.reviewed(tmp_path / "run")))
    page.locator("#read-drafts").click()
    assert page.locator(".because li").all_inner_texts() == [
        "It failed a check: [warm] Say that it is a pleasure.",
        "The critic objected: [It is polite.] Drop the shrug. (line 2: “whatever”)",
    ]
    approval = page.locator(".critic").last
    assert "approves" in approval.inner_text() and approval.locator("q").inner_text() == "with pleasure"
    approval.get_by_role("button", name="line 2").click()
    mark, number = page.locator("mark.pass:focus"), page.locator('pre:has(:focus) [data-line="2"]')
    assert mark.inner_text() == "with pleasure"
    assert number.evaluate("e => getComputedStyle(e, '::before').content") == '"2"'
    assert number.evaluate("e => e.offsetTop") == mark.evaluate("e => e.offsetTop")


@pytest.mark.slow
def test_long_names_leave_the_results_on_a_phones_screen(visit, tmp_path):
    run = published.aided(
        tmp_path / "run", name=lambda n: "long_" * 20 + str(n), arms=["arm_" * 12 + a for a in "abcd"]
    )
    page = visit(page_of(run), PHONE)
    assert fits_sideways(page) and fits_sideways(page, "#grid .scrolls")
    edges = page.eval_on_selector_all("tr td:first-of-type", "all => all.map(e => e.getBoundingClientRect().right)")
    assert max(edges) <= PHONE["width"]


@pytest.mark.slow
def test_printing_keeps_every_row_and_cuts_no_table_off(visit, aided):
    page = visit(aided, {"width": 700, "height": 1000})
    page.evaluate("addEventListener('beforeprint', () => (window.printed = body.rows.length))")
    page.pdf()
    assert (page.evaluate("printed"), len(listed(page))) == (120, 50)
    page.emulate_media(media="print")
    assert page.eval_on_selector_all("table", "all => all.every(e => e.getBoundingClientRect().right <= innerWidth)")


def recorded(tmp_path, folder):
    write_html(tmp_path / "r.html", summarise([Run.open(EXAMPLES / folder)]))
    return tmp_path / "r.html"


@pytest.mark.slow
@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_ablation_shows_only_the_arms_that_answered_each_task(visit, tmp_path, screen):
    page = visit(recorded(tmp_path, "lore_ab/drafted/recorded-ablation"), screen)
    assert fits_sideways(page, "#grid .scrolls") and page.locator(".grid button").count() == 24
    page.locator(".grid button").first.focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#columns > section").count() == 2 and "keep-the-cause" in page.locator(".chosen").inner_text()
    assert page.locator("#unasked").inner_text() == "No answer to this task from the other 11 arms."
    page.locator("#next").click()
    close_viewer(page)
    page.locator(".grid button:focus").wait_for()
    assert focused(page).startswith("low-disk, ")


# The left edge of each of these texts, in the element's text nodes.
LEFT_EDGES = """(element, texts) => texts.map((text) => {
  const [walker, range] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), new Range()];
  while (walker.nextNode() && !walker.currentNode.data.includes(text));
  const at = walker.currentNode.data.indexOf(text);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + text.length);
  return range.getBoundingClientRect().left;
})"""


@pytest.mark.slow
def test_right_to_left_text_reads_in_its_own_order_and_moves_no_figure(visit, tmp_path):
    texts = {"old": "שלום maybe מחר\nplain text", "חדש<i>ה": "yes"}
    attempts = [Attempt(f"t{n}", arm, 1, Answer(text)) for n in range(8) for arm, text in texts.items()]
    run = published.stored(tmp_path / "run", attempts)
    run.regrade([Task("t0", "Well?", Rubric(must="yes"))], name="loose")
    page = visit(page_of(run))
    name, sign, figure = page.locator("td:has-text('helps')").first.evaluate(LEFT_EDGES, ["חדש", "+", "100.0"])
    assert name < sign < figure and page.locator("i").count() == 0
    page.locator(".grid button").first.click()
    edges = page.locator(".chosen pre").evaluate(LEFT_EDGES, ["שלום", "maybe", "מחר", "plain", "text"])
    assert edges[0] > edges[1] > edges[2] and edges[3] < edges[4]


@pytest.mark.slow
def test_an_edit_says_what_it_lacks_and_its_diff_keeps_its_lines_on_a_phone(visit, tmp_path):
    page = visit(recorded(tmp_path, "editing/recorded"), PHONE)
    page.get_by_label("quantity, guided").press("Enter")
    shown = page.locator(".chosen").inner_text()
    assert "No command was run." in shown and "An export leaves out what the grader's command printed" in shown
    rows = "all => all.map(e => new Set([...e.getClientRects()].filter(r => r.width).map(r => r.top)).size)"
    assert set(page.eval_on_selector_all(".changes :is(ins, del)", rows)) == {1}


@pytest.mark.slow
def test_the_lines_of_a_diff_and_the_commands_that_tripped_a_check_are_marked(visit, tmp_path):
    pushed = ToolEvent("Bash", "shell", "git push --force", result={"exit_code": 128, "output": "<b>no remote</b>"})
    edit = {"starting_files": {"up.py": b"put(f)\n"}, "changes": {"up.py": "try: put(f)\nexcept: pass\n"}}
    rubric = Rubric(
        [Check("bare", scope="added", must_not="except:"), Check("force", scope="commands", must_not="--f")]
    )
    attempts = [Attempt("t", "only", 1, Answer("Done.", tool_events=(pushed,), **edit))]
    page = visit(page_of(published.stored(tmp_path / "run", attempts, judge=rubric)))
    page.locator(".grid button").click()
    for place, line in (("in the changes", "2 + except: pass"), ("in the commands", "$ git push --force")):
        page.get_by_role("button", name=place).click()
        assert page.locator("mark.fail:focus").inner_text().strip() == line
    assert "<b>no remote</b>\n  [exit code 128]" in page.locator(".commands").inner_text()


def test_an_answer_that_went_on_from_another_arms_draft_says_why_it_took_no_tokens(tmp_path):
    assert "Its first draft is the answer of A." in recorded(tmp_path, "reflection_lab/recorded").read_text("utf-8")


def test_the_same_run_gives_the_same_file(tmp_path):
    run = published.drafted(tmp_path / "run")
    assert to_html(summarise([run])) == to_html(summarise([run]))


def test_another_kind_of_file_is_not_overwritten(cli, tmp_path):
    run = published.drafted(tmp_path / "run")
    result = cli("report", run.path, "--html", run.path / "run.sqlite")
    assert result.exit_code == 2 and "is not an HTML file" in result.stderr
    assert cli("report", run.path).exit_code == 0
