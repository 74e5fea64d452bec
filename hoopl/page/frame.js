// The frame: the tabs, the keys and the theme. A view is built when it is first shown.

const tabs = new Map();

function addTab(name, count, build) {
  const label = [name, count != null && element("small", null, String(count))];
  const tab = element("button", { role: "tab", click: () => showTab(name) }, label);
  const view = element("div.view", { role: "tabpanel", "data-view": name });
  view.hidden = true;
  byId("tabs").append(tab);
  byId("views").append(view);
  tabs.set(name, { tab, view, build });
}

function showTab(chosen) {
  for (const [name, { tab, view }] of tabs) {
    tab.setAttribute("aria-selected", name === chosen);
    view.hidden = name !== chosen;
  }
  const { view, build } = tabs.get(chosen);
  document.body.dataset.tab = chosen;
  if (!view.hasChildNodes()) {
    const waiting = []; // for work that needs to know the view's size
    view.append(...build((work) => waiting.push(work)));
    for (const work of waiting) work();
  }
  revealPicked(document);
}

// The latest handler of a key goes first, and returns true if it has dealt with it.
const keyHandlers = [];

function onKey(key, handle) {
  keyHandlers.unshift({ key, handle });
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  // This comes before a dropdown's own use of the key. Space and Alt+Down still open one.
  if (keyHandlers.some(({ key, handle }) => key === event.key && handle())) event.preventDefault();
});

onKey("Escape", () => pick(null));
for (const [key, by] of [["n", 1], ["N", -1]]) {
  onKey(key, () => {
    for (const pane of document.querySelectorAll(".scroll")) if (pane.offsetParent) pane.stepper?.step(by);
  });
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("[data-keys]");
  if (!row || String(getSelection()) || event.target.closest("button")) return;
  const isLit = row.classList.contains("picked");
  if (isLit && event.target.closest(".box, summary")) return; // that click is for the part
  const [key] = row.dataset.keys.split(" ");
  pick(key === pickedKey ? null : key, row);
}, true); // before the click redraws its row

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

byId("title").textContent = document.title;
