// What every view uses. Text from the data reaches the page only through `element`, as text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const ROW = 17; // in pixels, as the style sheet has it

// element("div.row", {title: "..."}, child, ...). Strings among the children become text nodes.
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.className = classes.join(" ").trim();
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== "" && value != null) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") made.append(child);
  }
  if (isPicked(made.dataset.keys)) made.classList.add("picked");
  return made;
}

function button(label, text, click) {
  return element("button", { "aria-label": label, title: label, click }, text);
}

function chooser(label, names, chosen, choose) {
  const options = names.map((name) => element("option", null, name));
  const change = () => {
    select.blur(); // or it would keep the arrow keys
    choose(select.selectedIndex);
  };
  const select = element("select", { "aria-label": label, change }, options);
  select.selectedIndex = chosen;
  return select;
}

function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

// The style of each kind of token, and its pattern. A page may put its own in front.
const tokens = new Map([["number", String.raw`"[^"]*"|'[^']*'|(?<![\w.])\d[\w.]*`]]);

function highlighted(text) {
  highlighted.pattern ??= new RegExp([...tokens.values()].map((each) => `(${each})`).join("|"), "g");
  const [styles, pieces] = [[...tokens.keys()], []];
  let end = 0;
  for (const match of text.matchAll(highlighted.pattern)) {
    const style = styles[match.slice(1).findIndex((group) => group !== undefined)];
    pieces.push(text.slice(end, match.index), element(`span.${style}`, null, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, text.slice(end)];
}

// Keeps in `parent` just the elements of the `wanted` numbers, calling `make` for any that is new.
function onDemand(parent, make) {
  const live = new Map();
  return (wanted) => {
    const keep = new Set(wanted);
    for (const [number, made] of live) {
      if (!keep.has(number)) {
        made.remove();
        live.delete(number);
      }
    }
    // In order, so that copying and reading aloud follow the text.
    let next = null;
    for (const number of wanted.toReversed()) {
      if (!live.has(number)) live.set(number, parent.insertBefore(make(number), next));
      next = live.get(number);
    }
    return live;
  };
}

// Rows of one height, of which only those between `top` and `bottom` pixels exist.
function rowsOnDemand(parent, count, make) {
  const show = onDemand(parent, (number) => {
    const row = make(number);
    row.style.top = `${number * ROW}px`;
    return row;
  });
  parent.classList.add("rows");
  parent.style.height = `${count * ROW}px`;
  return (top, bottom) => {
    const first = Math.max(0, Math.floor(top / ROW));
    const length = Math.max(0, Math.min(count, Math.ceil(bottom / ROW)) - first);
    show(Array.from({ length }, (_, index) => first + index));
  };
}

// Calls `render` whenever another part of the pane comes into view.
function whenViewMoves(pane, render) {
  pane.addEventListener("scroll", render, { passive: true });
  new ResizeObserver(render).observe(pane);
}

const BATCH = 100;

// Items of any height, which `add` puts in the pane a batch at a time, as it is scrolled or lit.
function growingList(pane, items, keysOf, add) {
  let count = 0;
  const growTo = (end) => items.slice(count, end).forEach((item) => (count++, add(item)));
  whenViewMoves(pane, () => {
    if (pane.clientHeight && pane.scrollTop + 2 * pane.clientHeight >= pane.scrollHeight) growTo(count + BATCH);
  });
  pane.revealPicked = () => {
    growTo(items.findIndex((item) => isPicked(keysOf(item))) + BATCH);
    revealRow(pane, pane.querySelector(".picked"));
  };
  growTo(BATCH);
}

function revealRow(pane, row) {
  if (!row) return;
  const { top, height } = row.getBoundingClientRect();
  bringIntoView(pane, top - pane.getBoundingClientRect().top + pane.scrollTop, height);
}

// Scrolls one pane only: `scrollIntoView` would move the notebook around the page too.
function bringIntoView(pane, top, height, roomBelow = 30) {
  const spare = Math.max(40, (pane.clientHeight - height) / 4);
  if (top < pane.scrollTop + 30 || top + height > pane.scrollTop + pane.clientHeight - roomBelow) {
    pane.scrollTop = top - spare;
  }
}

// Whatever came from one place, such as a line of source, has that place's key in `data-keys`.
let pickedKey = null;

function isPicked(keys) {
  return pickedKey !== null && Boolean(keys) && keys.split(" ").includes(pickedKey);
}

function pick(key, origin) {
  pickedKey = key;
  for (const row of document.querySelectorAll("[data-keys]")) {
    row.classList.toggle("picked", isPicked(row.dataset.keys));
  }
  revealPicked(document, origin?.closest(".scroll"));
}

// Steps through the places in a pane that are lit. `find` gives each one's rank, name and `show`.
class Matches {
  constructor(pane, find) {
    Object.assign(this, { find, all: [], at: 0 });
    this.label = element("small", { "aria-live": "polite" });
    this.buttons = [
      button("Previous match", "‹", () => this.step(-1)),
      button("Next match", "›", () => this.step(1)),
    ];
    this.element = element("span.matches", null, this.label, this.buttons);
    pane.stepper = this;
    pane.revealPicked = () => this.restart()?.show();
    this.tell();
  }

  restart() {
    this.all = pickedKey === null ? [] : this.find().sort((one, other) => one.rank - other.rank);
    this.at = 0;
    this.tell();
    return this.all[0];
  }

  step(by) {
    if (!this.all.length) return;
    this.at = (this.at + by + this.all.length) % this.all.length;
    this.all[this.at].show();
    this.tell();
  }

  tell() {
    const { all, at } = this;
    const position = all.length > 1 && `${at + 1} of ${all.length}`;
    const said = all.length ? [all[at].name, position].filter(Boolean).join(", ") : "no code here";
    this.label.textContent = pickedKey === null ? "" : said;
    for (const each of this.buttons) each.hidden = all.length < 2;
  }
}

// A pane that draws on demand finds its first picked row in its data, by its own `revealPicked`.
function revealPicked(root, except) {
  for (const pane of root.querySelectorAll(".scroll")) {
    pane.stepper?.restart();
    if (pickedKey === null || pane === except || !pane.offsetParent) continue;
    if (pane.revealPicked) pane.revealPicked();
    else revealRow(pane, pane.querySelector(".picked"));
  }
}
