// What every view uses. Text from the data reaches the page only through `element`, as text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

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
  return made;
}

const KEYWORDS =
  "and assert break continue def elif else for goto if in is lambda not or pass raise require " +
  "return while function jump leave define br ret phi call label";
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>(?:^|(?<=\s))#(?!\d).*)`,
    String.raw`(?<proved>\[no [^\]]*\]|✓)`,
    String.raw`(?<hidden>%"[^"]*"|[%$][\w.$%]+)`,
    String.raw`(?<number>"[^"]*"|'[^']*'|(?<![\w.])\d[\w.]*)`,
    String.raw`(?<keyword>(?<![\w.])(?:${KEYWORDS.replaceAll(" ", "|")})(?![\w.]))`,
  ].join("|"),
  "g",
);

function highlighted(code) {
  // The checks that an operation has lost go last, where they do not push its operands away.
  const text = code.replace(/(\[no [^\]]*\])(\(.*)$/, "$2 $1");
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    const style = kind === "hidden" ? "hidden-name" : kind;
    pieces.push(text.slice(end, match.index), element(`span.${style}`, null, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, text.slice(end)];
}

function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function chooser(label, names, chosen, choose) {
  const options = names.map((name) => element("option", null, name));
  const change = (event) => choose(event.target.selectedIndex);
  const select = element("select", { "aria-label": label, change }, options);
  select.selectedIndex = chosen;
  return select;
}

const [ROW, HEADING] = [17, 28]; // in pixels, as the style sheet has them

// Scrolls one pane only: `scrollIntoView` would move the notebook around the page too.
function reveal(target) {
  const pane = target.closest(".scroll");
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  const room = pane.matches(".column") ? outer.height / 2 : 30; // for the rows that follow
  if (inner.top < outer.top + 30 || inner.bottom > outer.bottom - room) {
    const rowsAbove = Math.max(1, Math.floor((outer.height - inner.height) / 6 / ROW));
    pane.scrollTop += inner.top - outer.top - HEADING - rowsAbove * ROW;
  }
  if (pane.matches(".canvas") && (inner.left < outer.left || inner.right > outer.right)) {
    pane.scrollLeft += inner.left - outer.left - Math.max(0, (outer.width - inner.width) / 2);
  }
}

// Anything that came from a line of source has that line's key in `data-keys`.
let pickedKey = null;

function pick(key, origin) {
  pickedKey = key;
  showPicked(document, origin);
}

function showPicked(root, origin) {
  for (const old of root.querySelectorAll(".picked")) old.classList.remove("picked");
  if (pickedKey === null) return;
  const rows = [...root.querySelectorAll(`[data-keys~="${pickedKey}"]`)];
  for (const row of rows) row.classList.add("picked");
  const done = new Set([origin?.closest(".scroll")]);
  for (const row of rows) {
    const pane = row.closest(".scroll");
    if (!done.has(pane)) reveal(row);
    done.add(pane);
  }
}
