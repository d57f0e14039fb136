"use strict";
// Whatever comes from a run reaches the page through `make`, as text nodes, and so is never read as markup.

const ROWS_A_PAGE = 50;
const MOST_GLYPHS = 6;
const OUTCOMES = { p: "pass", f: "fail", a: "abstained", n: "n/a" };
const GLYPHS = { pass: "✓", fail: "✗", abstained: "?", "n/a": "○" };
const CRITIC = { pass: "The critic approves.", fail: "The critic objects:", "n/a": "The critic failed." };

const byId = (id) => document.getElementById(id);
const toneOf = (outcome) => outcome.replace("/", "");
const glyph = (outcome) => make("span", { className: `glyph ${toneOf(outcome)}`, ariaHidden: "true" }, GLYPHS[outcome]);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

// The grid.

const { arms, legend, rows } = JSON.parse(byId("grid-data").textContent);
const tasks = rows.map(([name, outcomes], index) => ({ name, index, cells: outcomes.map(tally) }));
const body = document.querySelector(".grid tbody");
let listed = tasks;
let first = 0;

function tally(letters) {
  const count = (letter) => letters.split(letter).length - 1;
  const [passed, failed, na] = [count("p"), count("f") + count("a"), count("n")];
  return { letters, passed, failed, na, graded: passed + failed, rate: passed / (passed + failed) };
}

const FILTERS = {
  all: () => true,
  differ: (task) => new Set(task.cells.filter((cell) => cell.graded).map((cell) => cell.rate)).size > 1,
  failed: (task) => task.cells.some((cell) => cell.failed),
  na: (task) => task.cells.some((cell) => cell.na),
};

function cellButton(task, arm) {
  const { letters, passed, graded, na, rate } = task.cells[arm];
  const count = letters ? `${passed}/${graded}${na ? ` (${na} n/a)` : ""}` : "–";
  const besides = `${letters.includes("a") ? ", with an abstention" : ""}${na ? `, ${na} n/a` : ""}`;
  const told = letters ? `${passed} of ${graded} passed${besides}` : "not asked";
  const button = make(
    "button",
    {
      type: "button",
      tabIndex: -1,
      className: /^[an]*$/.test(letters) ? "na" : rate < 0.5 ? "fail" : "pass",
      ariaLabel: `${task.name}, ${arms[arm]}: ${told}`,
      onclick: () => view(task, arm),
    },
    letters.length <= MOST_GLYPHS && make("span", {}, [...letters].map((letter) => glyph(OUTCOMES[letter]))),
    letters.length !== 1 && make("span", {}, count),
  );
  button.style.setProperty("--strength", graded ? Math.abs(2 * rate - 1) : Number(na > 0));
  button.classList.toggle("differs", FILTERS.differ(task));
  return button;
}

function drawGrid() {
  const page = listed.slice(first, first + ROWS_A_PAGE);
  const row = (task) =>
    make("tr", {}, make("th", { scope: "row" }, task.name), arms.map((_, arm) => make("td", {}, cellButton(task, arm))));
  body.replaceChildren(...page.map(row));
  if (page.length) body.querySelector("button").tabIndex = 0;
  const [from, to, all] = [first + 1, first + page.length, listed.length].map((n) => n.toLocaleString("en"));
  byId("showing").textContent = page.length ? `Tasks ${from} to ${to} of ${all}` : "No task matches.";
  byId("earlier").ariaDisabled = first === 0;
  byId("later").ariaDisabled = first + ROWS_A_PAGE >= listed.length;
}

function turnTo(position) {
  if (position < 0 || position >= listed.length) return;
  first = position - (position % ROWS_A_PAGE);
  drawGrid();
}

function filter() {
  const words = byId("find").value.trim().toLowerCase();
  listed = tasks.filter((task) => task.name.toLowerCase().includes(words) && FILTERS[byId("show").value](task));
  first = 0;
  drawGrid();
}

// The whole grid is one stop for the Tab key, and the arrows move within it.
function focusCell(row, arm) {
  const button = body.rows[row]?.cells[arm + 1]?.querySelector("button");
  if (!button) return;
  body.querySelector('[tabindex="0"]').tabIndex = -1;
  button.tabIndex = 0;
  button.focus();
}

body.onkeydown = (event) => {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = event.target.closest("td");
  if (!step || event.altKey) return;
  event.preventDefault();
  focusCell(cell.parentElement.sectionRowIndex + step[0], cell.cellIndex - 1 + step[1]);
};

// The answers.

const viewer = byId("viewer");
let answerLines;
let viewed;

function marked(stretches) {
  const stretch = ([text, mark, checks]) => {
    if (mark === "heading") return make("b", {}, text);
    if (mark === "added" || mark === "removed") return make(mark === "added" ? "ins" : "del", {}, text);
    return make("mark", { className: mark, tabIndex: -1, checks }, text);
  };
  return make("pre", { tabIndex: 0 }, stretches.map((each) => (typeof each === "string" ? each : stretch(each))));
}

function checkItem([id, passed, message, evidence, line], marks) {
  const outcome = passed ? "pass" : "fail";
  const label = line ? `line ${line}` : "show";
  for (const mark of marks) mark.title += `${id}: ${outcome}. `;
  return make(
    "li",
    {},
    Object.assign(glyph(outcome), { role: "img", ariaHidden: null, ariaLabel: outcome }),
    make(passed ? "span" : "b", {}, id),
    message && ` ${message}`,
    " ",
    marks.length
      ? make("button", { type: "button", title: evidence, onclick: () => marks[0].focus() }, label)
      : evidence && make(evidence.includes("\n") ? "pre" : "code", {}, evidence),
  );
}

function graded({ detail, checks = [], text = [], diff, commands }) {
  const shown = marked(text);
  const part = (title, lines) => lines && folded(title, { className: "work", open: true }, marked(lines));
  const work = [part("Changes", diff), part("Commands", commands)].filter(Boolean);
  const marks = [...work, shown].flatMap((each) => [...each.querySelectorAll("mark")]);
  const item = (check, index) => checkItem(check, marks.filter((mark) => mark.checks.includes(index)));
  return [
    detail && make("p", { className: "warning" }, detail),
    checks.length && make("ul", { className: "checks" }, checks.map(item)),
    text.length ? shown : make("p", { className: "quiet" }, "No text."),
    ...work,
  ];
}

const verdict = ({ outcome, reason }) =>
  make("span", { className: `outcome ${toneOf(outcome)}` }, glyph(outcome), " ", make("b", {}, outcome), reason && ` · ${reason}`);

const folded = (summary, properties, ...content) => make("details", properties, make("summary", {}, summary), ...content);

function draft(shown, index) {
  const [opinion, words] = shown.critic ?? [];
  const changed = shown.changes?.some((each) => typeof each !== "string");
  return folded(
    [`Draft ${index + 1} `, verdict(shown), shown.returned && " · returned"],
    { className: "draft", open: true },
    shown.changes && !changed && make("p", {}, `The same as draft ${index}.`),
    changed && folded(`Changes from draft ${index}`, { open: true }, marked(shown.changes)),
    index ? folded("Checks and text", {}, graded(shown)) : graded(shown),
    opinion && make("p", { className: "critic" }, make("b", {}, CRITIC[opinion]), words && `\n${words}`),
  );
}

function answer(attempt) {
  const { facts, notes = [], tools, drafts } = attempt;
  return [
    make("p", {}, verdict(attempt)),
    facts && make("p", { className: "quiet" }, facts),
    ...notes.map((note) => make("p", { className: "quiet" }, note)),
    ...(drafts?.length > 1 || drafts?.[0].critic
      ? [folded("The answer", { className: "draft" }, graded(attempt)), ...drafts.map(draft)]
      : graded(attempt)),
    tools && folded(`Tool calls (${tools.length})`, {}, make("pre", { tabIndex: 0 }, tools.join("\n"))),
  ].filter(Boolean);
}

function scrollToEvidence(within) {
  for (const text of within.querySelectorAll("pre")) {
    const mark = text.querySelector("mark.fail") ?? text.querySelector("mark");
    if (mark && mark.offsetTop > text.clientHeight * 0.6) text.scrollTop = mark.offsetTop - text.clientHeight / 3;
  }
}

function column(arm, attempts) {
  const shown = make("div", {}, attempts.length ? answer(attempts[0]) : make("p", { className: "quiet" }, "Not asked."));
  const choice = (attempt, index) => {
    const name = `${attempt.trial}${attempt.repair ? " repair" : ""}`;
    const onchange = () => {
      shown.replaceChildren(...answer(attempt));
      scrollToEvidence(shown);
    };
    const ariaLabel = `Trial ${name}: ${attempt.outcome}`;
    const input = make("input", { type: "radio", name: `arm-${arm}`, checked: !index, ariaLabel, onchange });
    return make("label", {}, input, glyph(attempt.outcome), ` ${name}`);
  };
  const group = { className: "trials", role: "radiogroup", ariaLabel: `Trials of ${arms[arm]}` };
  const trials = attempts.length > 1 && make("div", group, attempts.map(choice));
  const title = make("h3", {}, arms[arm], " ", make("span", { className: "quiet" }, legend[arm]));
  return make("section", { className: "card", ariaLabel: arms[arm] }, title, trials, shown);
}

function view(task, arm) {
  viewed = { task, arm };
  answerLines ??= byId("answer-data").textContent.split("\n");
  const [{ prompt, clue, expected, history, tags }, ...attempts] = JSON.parse(answerLines[task.index]);
  const asked = (label, text) =>
    text && folded([make("b", {}, label), " ", make("span", { className: "quiet" }, text.slice(0, 400))], {}, marked([text]));
  const position = listed.indexOf(task);
  byId("task").textContent = task.name;
  byId("previous").ariaDisabled = position <= 0;
  byId("next").ariaDisabled = position === listed.length - 1;
  byId("asked").replaceChildren(
    ...[
      asked("Earlier messages", history),
      asked("Prompt", prompt),
      asked("Clue, shown only in a repair", clue),
      asked("Expected", expected),
      asked("Tags", tags),
    ].filter(Boolean),
  );
  const columns = arms.map((_, index) => column(index, attempts.filter((attempt) => attempt.arm === index)));
  byId("columns").replaceChildren(...columns);
  columns[arm].classList.add("chosen");
  if (!viewer.open) viewer.showModal();
  viewer.scrollTop = 0;
  if (columns[arm].offsetTop > columns[0].offsetTop) columns[arm].scrollIntoView();
  scrollToEvidence(viewer);
}

function step(by) {
  const task = listed[listed.indexOf(viewed.task) + by];
  if (task) view(task, viewed.arm);
}

viewer.onclose = () => {
  const position = listed.indexOf(viewed.task);
  if (position < 0) return;
  turnTo(position);
  focusCell(position - first, viewed.arm);
};
viewer.onclick = (event) => {
  const { left, right, top, bottom } = viewer.getBoundingClientRect();
  const outside = event.x < left || event.x > right || event.y < top || event.y > bottom;
  if (event.target === viewer && outside) viewer.close();
};

// Light and dark follow the system, until the reader chooses.

const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement.style;
const isDark = () => (root.colorScheme ? root.colorScheme === "dark" : system.matches);
const nameTheme = () => (byId("theme").textContent = isDark() ? "Light" : "Dark");

system.onchange = nameTheme;
byId("theme").onclick = () => {
  root.colorScheme = isDark() ? "light" : "dark";
  nameTheme();
};
byId("find").oninput = byId("show").onchange = filter;
byId("earlier").onclick = () => turnTo(first - ROWS_A_PAGE);
byId("later").onclick = () => turnTo(first + ROWS_A_PAGE);
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => viewer.close();
byId("read-drafts")?.addEventListener("click", () => view(listed[0] ?? tasks[0], 0));

document.querySelector(".grid thead").append(make("tr", {}, ["task", ...arms].map((name) => make("th", { scope: "col" }, name))));
for (const id of ["grid", "theme", "read-drafts"]) byId(id)?.removeAttribute("hidden");
byId("filters").hidden = tasks.length < 16;
byId("pager").hidden = tasks.length < 16;
byId("earlier").hidden = byId("later").hidden = tasks.length <= ROWS_A_PAGE;
nameTheme();
drawGrid();
