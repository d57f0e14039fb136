// The grid of tasks, with its search, its filter and its pages.

const ROWS_A_PAGE = 50;
const MOST_GLYPHS = 6;
const AROUND_A_MATCH = 40;
const OUTCOMES = { p: "pass", f: "fail", a: "abstained", n: "n/a" };
const FILTERS = {
  all: "all tasks",
  differ: "where the arms differ",
  failed: "with a failure",
  na: "with an n/a",
  repaired: "with a repair",
  revised: "with a revised draft",
  regraded: "with a changed verdict",
  doubted: "with a warning",
};

const { arms, baseline, legend, rows } = JSON.parse(byId("grid-data").textContent);
const tasks = rows.map(taskOf);
// In an ablation each arm answers a task or two, so a column for each would be mostly blank, and wider than any screen.
const sparse = arms.length > 4 && 2 * tasks.flatMap(askedIn).length < arms.length * tasks.length;
const body = document.querySelector(".grid tbody");
let listed = tasks;
let first = 0;
let lines;

function taskOf([name, columns], index) {
  const cells = columns.map(cellOf);
  const traits = new Set(["all", ...cells.flatMap((cell) => cell.traits)]);
  if (new Set(cells.filter((cell) => cell.graded).map((cell) => cell.rate)).size > 1) traits.add("differ");
  return { name, index, cells, traits };
}

function askedIn(task) {
  return [...arms.keys()].filter((arm) => task.cells[arm].trials);
}

function cellOf([trials, repairs, ...traits]) {
  const { passed, graded, na } = tally(trials);
  const more = { failed: passed < graded, na, abstained: trials.includes("a") };
  traits.push(...Object.keys(more).filter((trait) => more[trait]));
  return { trials, passed, graded, na, rate: passed / graded, repairs: repairs && tally(repairs), traits };
}

function tally(letters) {
  const count = (letter) => letters.split(letter).length - 1;
  return { passed: count("p"), graded: letters.length - count("n"), na: count("n") };
}

const lineOf = (task) => (lines ??= byId("answer-data").textContent.split("\n"))[task.index].split("\t");
const about = (task) => (task.about ??= JSON.parse(lineOf(task)[0]));
const attemptsAt = (task) => JSON.parse(lineOf(task)[1]);
const spaced = (text) => text.replace(/\s+/g, " ");
const sought = () => spaced(byId("find").value).trim().toLowerCase();
const fraction = ({ passed, graded, na }) => `${passed}/${graded}${na ? ` (${na} n/a)` : ""}`;
const heading = (arm) => [make("bdi", {}, arms[arm]), arm === baseline && arms.length > 1 && make("small", {}, " (baseline)")];

// What a search finds outside a task's name, with a few words on each side.
function excerpt(task, words) {
  const { prompt, history, tags } = about(task);
  const text = spaced([prompt, history, tags].join(" "));
  const at = text.toLowerCase().indexOf(words);
  if (at < 0) return "";
  const [from, to] = [Math.max(0, at - AROUND_A_MATCH), at + words.length + AROUND_A_MATCH];
  return `${from ? "…" : ""}${text.slice(from, to).trim()}${to < text.trimEnd().length ? "…" : ""}`;
}

function cellButton(task, arm) {
  const cell = task.cells[arm];
  const { trials, passed, graded, na, rate, repairs, traits } = cell;
  const told = [
    trials ? `${passed} of ${graded} passed` : "not asked",
    traits.includes("abstained") && "with an abstention",
    na && `${na} n/a`,
    repairs && `${repairs.passed} of ${repairs.graded} repairs passed`,
    traits.includes("doubted") && "with a warning",
  ];
  const trial = (letter, position) => Object.assign(glyph(OUTCOMES[letter]), { position, title: "Read this trial" });
  const button = make(
    "button",
    {
      type: "button",
      tabIndex: -1,
      className: /^[an]*$/.test(trials) ? "na" : rate < 0.5 ? "fail" : "pass",
      ariaLabel: `${task.name}, ${arms[arm]}: ${told.filter(Boolean).join(", ")}`,
      onclick: ({ target }) => visit(task, arm, { position: target.position, trait: target.trait }),
    },
    sparse && make("small", {}, heading(arm)),
    trials.length <= MOST_GLYPHS && make("span", {}, [...trials].map(trial)),
    trials.length !== 1 && make("span", {}, trials ? fraction(cell) : "–"),
    repairs && make("span", { className: "repairs", trait: "repaired", title: "Read a repair" }, `↻ ${fraction(repairs)}`),
    traits.includes("doubted") && make("span", { className: "glyph warning", trait: "doubted", title: "Read why" }, "⚠"),
  );
  button.style.setProperty("--strength", graded ? Math.abs(2 * rate - 1) : Number(na > 0));
  return button;
}

function gridRow(task) {
  const words = sought();
  const found = words && !spaced(task.name).toLowerCase().includes(words) && excerpt(task, words);
  const name = make("th", { scope: "row" }, task.name, found && quiet("div", found));
  const cells = (sparse ? askedIn(task) : [...arms.keys()]).map((arm) => make("td", {}, cellButton(task, arm)));
  return make("tr", { className: task.traits.has("differ") ? "differs" : "" }, name, cells);
}

function drawGrid(from = first, count = ROWS_A_PAGE) {
  const page = listed.slice(from, from + count);
  body.replaceChildren(...page.map(gridRow));
  if (page.length) body.querySelector("button").tabIndex = 0;
  const [start, end, kept, all] = [from + 1, from + page.length, listed.length, tasks.length].map((n) => n.toLocaleString("en"));
  const choice = [sought() && `“${sought()}”`, byId("show").value !== "all" && FILTERS[byId("show").value]].filter(Boolean);
  const among = choice.length ? ` (${choice.join(", ")}; ${all} in all)` : "";
  byId("showing").textContent = page.length ? `Tasks ${start} to ${end} of ${kept}${among}` : "No task matches.";
  byId("earlier").ariaDisabled = from === 0;
  byId("later").ariaDisabled = from + count >= listed.length;
  byId("earlier").hidden = byId("later").hidden = listed.length <= ROWS_A_PAGE;
}

// The controls, the rows and the history are all set from one state, so that they can't disagree.
const gridState = () => ({ find: byId("find").value, show: byId("show").value, first });

function setGrid(state) {
  byId("find").value = state.find;
  byId("show").value = state.show;
  byId("show").value ||= "all";
  const [words, show] = [sought(), byId("show").value];
  const matches = (task) => !words || spaced(task.name).toLowerCase().includes(words) || excerpt(task, words);
  listed = tasks.filter((task) => task.traits.has(show) && matches(task));
  first = state.first < listed.length ? state.first - (state.first % ROWS_A_PAGE) : 0;
  drawGrid();
  history.replaceState({ ...history.state, grid: gridState() }, "");
}

function turnTo(position) {
  if (position >= 0 && position < listed.length) setGrid({ ...gridState(), first: position });
}

// The whole grid is one stop for the Tab key, and the arrows move within it.
function focusCell(row, column) {
  const buttons = body.rows[row]?.querySelectorAll("button") ?? [];
  const button = buttons[Math.min(column, buttons.length - 1)];
  if (!button) return;
  body.querySelector('[tabindex="0"]').tabIndex = -1;
  button.tabIndex = 0;
  button.focus();
}

function startGrid() {
  const count = (trait) => tasks.filter((task) => task.traits.has(trait)).length;
  const option = ([value, words]) => count(value) && make("option", { value }, `${words} (${count(value).toLocaleString("en")})`);
  const column = (_, arm) => make("th", { scope: "col" }, heading(arm));
  byId("show").append(...Object.entries(FILTERS).map(option).filter(Boolean));
  for (const words of byId("key").querySelectorAll("[data-for]")) words.hidden = !count(words.dataset.for);
  document.querySelector(".grid thead").append(make("tr", {}, make("th", { scope: "col" }, "task"), arms.map(column)));
  byId("grid").style.setProperty("--arms", arms.length);
  byId("grid").classList.toggle("sparse", sparse);
  byId("grid").hidden = false;
  byId("find").oninput = byId("show").onchange = () => setGrid({ ...gridState(), first: 0 });
  byId("earlier").onclick = () => turnTo(first - ROWS_A_PAGE);
  byId("later").onclick = () => turnTo(first + ROWS_A_PAGE);
  body.onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    const cell = event.target.closest("td");
    if (!step || event.altKey) return;
    event.preventDefault();
    focusCell(cell.parentElement.sectionRowIndex + step[0], cell.cellIndex - 1 + step[1]);
  };
}
