// The page as a whole: its history, its printing and its theme.

// An open answer has an address and its own place in the history, so a link can lead to it and Back closes it.
let openedFromGrid = false;

function visit(task, arm, wanted) {
  openedFromGrid = body.contains(document.activeElement);
  history.pushState({ grid: gridState(), visited: true }, "", view(task, arm, wanted));
}

function step(by) {
  if (neighbour(by)) history.replaceState(history.state, "", view(neighbour(by), viewed.arm));
}

function followHistory() {
  // A jump to a section has no state of its own, and keeps the grid as it is.
  setGrid(history.state?.grid ?? gridState());
  const asked = addressed(location.hash);
  if (asked) return view(...asked);
  viewer.close();
  // The browser has yet to put the scrolling back.
  if (openedFromGrid) setTimeout(returnToGrid);
  openedFromGrid = false;
}

function returnToGrid() {
  const position = listed.indexOf(viewed.task);
  if (position < first || position >= first + ROWS_A_PAGE) turnTo(position);
  focusCell(position - first, sparse ? askedIn(viewed.task).indexOf(viewed.arm) : viewed.arm);
}

onpopstate = followHistory;
viewer.onclose = () => {
  if (viewer.open || !addressed(location.hash)) return;
  if (history.state?.visited) history.back();
  else history.replaceState(history.state, "", location.href.split("#")[0]);
};
viewer.onclick = (event) => {
  const { left, right, top, bottom } = viewer.getBoundingClientRect();
  const outside = event.x < left || event.x > right || event.y < top || event.y > bottom;
  if (event.target === viewer && outside) viewer.close();
};
for (const link of document.querySelectorAll("a.answer")) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(...addressed(link.hash));
  };
}
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => viewer.close();
byId("read-drafts")?.addEventListener("click", () => {
  const task = tasks.find(({ traits }) => traits.has("revised")) ?? tasks[0];
  visit(task, Math.max(0, task.cells.findIndex(({ traits }) => traits.includes("revised"))), { trait: "revised" });
});

// Paper has no pager and nothing to click, so it gets every listed row, with everything unfolded.
let unfolded = [];

onbeforeprint = () => {
  unfolded.push(...document.querySelectorAll("details:not([open])"));
  for (const part of unfolded) part.open = true;
  if (!viewer.open) drawGrid(0, listed.length);
};
onafterprint = () => {
  for (const part of unfolded) part.open = false;
  unfolded = [];
  drawGrid();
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

for (const id of ["theme", "read-drafts"]) byId(id)?.removeAttribute("hidden");
nameTheme();
startGrid();
followHistory();
