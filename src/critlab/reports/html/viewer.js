// The viewer: one task's answers, with a column for each arm.

const CRITIC = { pass: "The critic approves.", fail: "The critic objects.", "n/a": "The critic gave no usable opinion." };

const viewer = byId("viewer");
let viewed;

// A line's number is an empty element that the style sheet fills in, so that it is never copied with the text.
function marked(stretches, { numbered = false } = {}) {
  let line = 0;
  const number = () => {
    const element = make("span", { className: "number" });
    element.dataset.line = ++line;
    return element;
  };
  const withNumbers = (text) => (numbered ? text.split(/(\n)/).flatMap((part) => (part === "\n" ? [part, number()] : part)) : text);
  const stretch = (each) => {
    if (typeof each === "string") return withNumbers(each);
    const [text, mark, checks] = each;
    if (mark === "heading") return make("b", {}, text);
    if (mark === "added" || mark === "removed") return make(mark === "added" ? "ins" : "del", {}, text);
    return make("mark", { className: mark, tabIndex: -1, checks, line }, withNumbers(text));
  };
  return make("pre", { tabIndex: 0, className: numbered ? "numbered" : "" }, numbered && number(), stretches.flatMap(stretch));
}

function reveal(mark) {
  for (let part = mark.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
  mark.focus();
}

function checkItem([id, passed, message, evidence], marks, { quoted }) {
  const outcome = passed ? "pass" : "fail";
  const place = marks[0]?.line ? `line ${marks[0].line}` : marks[0]?.closest(".work").place;
  for (const mark of marks) mark.title += `${id}: ${outcome}. `;
  return make(
    "li",
    {},
    Object.assign(glyph(outcome), { role: "img", ariaHidden: null, ariaLabel: outcome }),
    make(passed ? "span" : "b", {}, id),
    message && ` ${message}`,
    " ",
    evidence && (quoted || !place) && make(quoted ? "q" : evidence.includes("\n") ? "pre" : "code", {}, evidence),
    place && make("button", { type: "button", title: evidence, onclick: () => reveal(marks[0]) }, place),
  );
}

// An answer or a draft: what its graders and any critic said, and the text that they said it of.
function graded({ detail, checks = [], critic, criteria = [], text = [], diff, commands }) {
  const shown = marked(text, { numbered: true });
  const part = (title, lines) =>
    lines && folded(title, { className: `work ${title.toLowerCase()}`, open: true, place: `in the ${title.toLowerCase()}` }, marked(lines));
  const work = [part("Changes", diff), part("Commands", commands)].filter(Boolean);
  const marks = [...work, shown].flatMap((each) => [...each.querySelectorAll("mark")]);
  const list = (items, offset, options) => {
    const item = (check, index) => checkItem(check, marks.filter((mark) => mark.checks.includes(offset + index)), options);
    return items.length && make("ul", { className: "checks" }, items.map(item));
  };
  const [opinion, words] = critic ?? [];
  const said = [
    detail && make("p", { className: "detail" }, detail),
    list(checks, 0, { quoted: false }),
    opinion && make("div", { className: "critic" }, make("p", {}, make("b", {}, CRITIC[opinion]), words && ` ${words}`), list(criteria, checks.length, { quoted: true })),
  ];
  return { said, read: [text.length ? shown : quiet("p", "No text."), ...work] };
}

const verdict = ({ outcome, reason }) =>
  make("span", { className: `outcome ${toneOf(outcome)}` }, glyph(outcome), " ", make("b", {}, outcome), reason && ` · ${reason}`);

function draft(shown, index) {
  const { because = [], changes } = shown;
  const { said, read } = graded(shown);
  const changed = changes?.some((each) => typeof each !== "string");
  const why = make("ul", {}, because.map((reason) => make("li", {}, reason)));
  return folded(
    [`Draft ${index + 1} `, verdict(shown), shown.returned && " · the one returned"],
    { className: "draft", open: true },
    because.length && make("div", { className: "because" }, make("b", {}, `Written because draft ${index} was rejected:`), why),
    changes && !changed && make("p", {}, `The same as draft ${index}.`),
    changed && folded(`Changes from draft ${index}`, { open: true }, marked(changes)),
    said,
    index ? folded("Its whole text", {}, read) : read,
  );
}

function answer(attempt) {
  const { facts, warnings = [], notes = [], traits = [], tools, drafts, ending } = attempt;
  const whole = Object.values(graded(attempt)).flat();
  const uncounted = attempt.repair && !traits.includes("repaired");
  return [
    make("p", {}, verdict(attempt)),
    attempt.repair && quiet("p", `A repair: a second try after a failure.${uncounted ? " It is not counted, since this grading does not fail the first try." : ""}`),
    facts && quiet("p", facts),
    ...warnings.map((text) => make("p", { className: "warning" }, text)),
    ...notes.map((text) => quiet("p", text)),
    ...(drafts?.length > 1 || drafts?.[0].critic
      ? [folded("The final answer", { className: "draft" }, whole), ...drafts.map(draft), quiet("p", ending)]
      : whole),
    tools && folded(`Tool calls (${tools.length})`, {}, make("pre", { tabIndex: 0 }, tools.join("\n"))),
  ].filter(Boolean);
}

function scrollToEvidence(within) {
  for (const text of within.querySelectorAll("pre")) {
    const mark = text.querySelector("mark.fail, mark.both") ?? text.querySelector("mark");
    if (mark && mark.offsetTop > text.clientHeight * 0.6) text.scrollTop = mark.offsetTop - text.clientHeight / 3;
  }
}

function column(task, arm, attempts, opened) {
  const shown = make("div", {}, answer(opened));
  const severalRuns = new Set(attempts.map((attempt) => attempt.run)).size > 1;
  const choice = (attempt) => {
    const name = `${attempt.trial}${attempt.repair ? " repair" : ""}${severalRuns ? `, run ${(attempt.run ?? 0) + 1}` : ""}`;
    const onchange = () => {
      shown.replaceChildren(...answer(attempt));
      scrollToEvidence(shown);
      history.replaceState(history.state, "", addressOf(task, arm, attempt));
    };
    const ariaLabel = `Trial ${name}: ${attempt.outcome}`;
    const input = make("input", { type: "radio", name: `arm-${arm}`, checked: attempt === opened, ariaLabel, onchange });
    return make("label", {}, input, glyph(attempt.outcome), ` ${name}`);
  };
  const group = { className: "trials", role: "radiogroup", ariaLabel: `Trials of ${arms[arm]}` };
  const trials = attempts.length > 1 && make("div", group, quiet("span", "Trial"), attempts.map(choice));
  const title = make("h3", {}, make("bdi", {}, arms[arm]), " ", quiet("bdi", legend[arm]));
  return make("section", { className: "card", ariaLabel: arms[arm] }, title, trials, shown);
}

const sameTrial = (one, other) => one.trial === other.trial && one.run === other.run;

// The attempt that was asked for. Failing that, the one that explains the cell: a failure, and a disagreement.
function pick(attempts, arm, { place, position, trait = byId("show").value }) {
  const own = attempts.filter((attempt) => attempt.arm === arm);
  const firsts = own.filter((attempt) => !attempt.repair);
  const disputed = (attempt) => attempts.some((other) => !other.repair && sameTrial(attempt, other) && other.outcome !== attempt.outcome);
  const failed = (attempt) => attempt.outcome === "fail";
  return (
    own.find((attempt) => place && sameTrial(attempt, place) && attempt.repair === place.repair) ??
    firsts[position] ??
    own.find((attempt) => attempt.traits?.includes(trait) || (trait === "na" && attempt.outcome === "n/a")) ??
    firsts.filter(failed).find(disputed) ??
    firsts.find(failed) ??
    firsts.find((attempt) => attempt.outcome === "n/a") ??
    firsts.find(disputed) ??
    own[0]
  );
}

// Every arm opens at the same trial. Returns the address of what is shown.
function view(task, arm, wanted = {}) {
  const attempts = attemptsAt(task);
  const answered = [...arms.keys()].filter((index) => attempts.some((attempt) => attempt.arm === index));
  if (!answered.includes(arm)) arm = answered[0];
  viewed = { task, arm };
  const chosen = pick(attempts, arm, wanted);
  const { prompt, clue, expected, history: earlier, tags } = about(task);
  const asked = (label, text) => text && folded([make("b", {}, label), " ", quiet("bdi", text.slice(0, 400))], {}, marked([text]));
  byId("task").textContent = task.name;
  byId("previous").ariaDisabled = !neighbour(-1);
  byId("next").ariaDisabled = !neighbour(1);
  byId("asked").replaceChildren(
    ...[
      asked("Earlier messages", earlier),
      asked("Prompt", prompt),
      asked("Clue, shown only in a repair", clue),
      asked("Expected answer", expected),
      asked("Tags", tags),
    ].filter(Boolean),
  );
  const columns = answered.map((index) => {
    const opened = index === arm ? chosen : pick(attempts, index, { place: { trial: chosen.trial, run: chosen.run } });
    return column(task, index, attempts.filter((attempt) => attempt.arm === index), opened);
  });
  byId("columns").replaceChildren(...columns);
  const own = columns[answered.indexOf(arm)];
  const unasked = arms.filter((_, index) => !answered.includes(index));
  own.classList.add("chosen");
  byId("unasked").hidden = !unasked.length;
  byId("unasked").textContent = `No answer to this task from ${unasked.length > 3 ? `the other ${unasked.length} arms` : unasked.join(", ")}.`;
  if (!viewer.open) viewer.showModal();
  for (const input of viewer.querySelectorAll(":checked")) input.closest(".trials").scrollTop = input.parentElement.offsetTop;
  viewer.scrollTop = 0;
  if (own.offsetTop > columns[0].offsetTop) own.scrollIntoView();
  scrollToEvidence(viewer);
  return addressOf(task, arm, chosen);
}

function neighbour(by) {
  const among = listed.includes(viewed.task) ? listed : tasks;
  return among[among.indexOf(viewed.task) + by];
}

// `Answers.link` writes the same addresses.
function addressOf(task, arm, { trial, repair, run }) {
  const parts = Object.entries({ task: task.name, arm: arms[arm], trial, repair: repair && 1, run });
  return `#${new URLSearchParams(parts.filter(([, value]) => value !== undefined))}`;
}

function addressed(hash) {
  const asked = new URLSearchParams(hash.slice(1));
  const [trial, run] = ["trial", "run"].map((key) => Number(asked.get(key)) || undefined);
  const place = { trial, run, repair: asked.has("repair") || undefined };
  const task = tasks.find(({ name }) => name === asked.get("task"));
  return task && [task, Math.max(0, arms.indexOf(asked.get("arm"))), { place }];
}
