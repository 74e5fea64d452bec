// The frame: the title, the tabs and the keys. A view is built when it is first shown.

const byId = (id) => document.getElementById(id);
const tabs = new Map();

function addTab(name, count, build) {
  const label = [name, count != null && element("small", null, String(count))];
  const button = element("button", { role: "tab", click: () => showTab(name) }, label);
  const view = element("div.view", { role: "tabpanel", "data-view": name, hidden: true });
  byId("tabs").append(button);
  byId("views").append(view);
  tabs.set(name, { button, view, build });
}

function showTab(chosen) {
  for (const [name, { button, view }] of tabs) {
    button.setAttribute("aria-selected", name === chosen);
    view.hidden = name !== chosen;
  }
  const { view, build } = tabs.get(chosen);
  if (!view.hasChildNodes()) {
    const waiting = []; // for work that needs to know the view's size
    view.append(...build((work) => waiting.push(work)));
    for (const work of waiting) work();
  }
  showPicked(view);
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("[data-keys]");
  if (!row || String(getSelection())) return;
  const [key] = row.dataset.keys.split(" ");
  pick(key === pickedKey ? null : key, row);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") pick(null);
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target.matches("select")) return;
  event.preventDefault();
  const keys = data.sources.flatMap((source) => source.lines.map((line) => line.key));
  pick(keys[keys.indexOf(pickedKey) + step] ?? pickedKey);
});

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

const { title, status: state, error } = data.summary;
byId("title").textContent = title.replace(" -> ", " → ");
byId("status").textContent = state;
byId("status").className = `chip ${error ? "bad" : state === "native" ? "good" : "warn"}`;
showSource(byId("source"));

addTab("Stages", null, stagesView);
addTab("Graph", null, graphView);
addTab("Fixpoint", null, fixpointView);
addTab("Rewrites", data.rewrites.length, rewritesView);
addTab("Checks", data.checks.filter((check) => check.status !== "removed").length, checksView);
addTab("Time", `${totalTime.toFixed(0)} ms`, timeView);
showTab(error ? "Graph" : "Stages");
