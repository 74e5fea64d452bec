// A graph as boxes and arrows. The layout was done in Python, and only what is in view is drawn.

const MARGIN = 300; // what is this near to the view is drawn too
const BOX_HEADING = 20;

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const hasMismatch = (box) => box.rows.some((row) => row.kind === "mismatch");
const hasFault = (box) => hasMismatch(box) || box.rows.some((row) => row.kind === "fault");

// A pane that shows one drawing at a time. `stateOf(box)` gives the classes that a box has now.
class Canvas {
  static made = 0;

  constructor(onBox, stateOf) {
    Object.assign(this, { onBox, stateOf, id: `head-${Canvas.made++}`, scale: 1 });
    this.pane = element("div.canvas.scroll");
    this.matches = new Matches(this.pane, () => this.litBoxes());
    whenViewMoves(this.pane, () => this.render());
    const wheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(this.scale * (event.deltaY > 0 ? 0.9 : 1 / 0.9));
    };
    this.pane.addEventListener("wheel", wheel, { passive: false });
  }

  show(drawing) {
    const head = svgElement(
      "marker",
      { id: this.id, markerWidth: 7, markerHeight: 6, refX: 5.5, refY: 3, orient: "auto" },
      svgElement("path", { d: "M0 0.4L6 3L0 5.6z", fill: "context-stroke" }),
    );
    const svg = svgElement("svg", { width: drawing.width, height: drawing.height }, head);
    this.drawing = drawing;
    this.sheet = element("div.drawing", null, svg);
    this.extent = element("div.extent", null, this.sheet);
    this.showBoxes = onDemand(this.sheet, (number) => this.boxElement(number));
    this.showArrows = onDemand(svg, (number) => {
      const { kind, path } = drawing.arrows[number];
      return svgElement("path", { class: `arrow ${kind}`, d: path, "marker-end": `url(#${this.id})` });
    });
    this.pane.replaceChildren(this.extent);
    this.revealed = null;
    this.place();
  }

  // Shrinks to fit, but not so far that the text cannot be read. A notebook's frame has no size at
  // first, so this is done again once it has.
  place() {
    this.isPlaced = this.pane.clientWidth > 0;
    this.setScale(Math.max(0.75, Math.min(1, (this.pane.clientWidth - 12) / this.drawing.width)));
    this.pane.scrollTo(0, 0);
    if (this.revealed) this.reveal(...this.revealed);
    else this.render();
  }

  boxElement(number) {
    const box = this.drawing.boxes[number];
    const rows = element("div");
    const click = () => this.onBox(number);
    const heading = element("h3", null, box.name, box.caption && element("small", null, box.caption));
    const made = element("div", { click }, heading, rows);
    const [left, top, width, height] = box.frame.map((pixels) => `${pixels}px`);
    Object.assign(made.style, { left, top, width, height });
    made.showRows = rowsOnDemand(rows, box.rows.length, (index) => {
      const row = box.rows[index];
      return element(
        `div.row.${row.kind}`,
        { "data-keys": row.keys, title: row.whole },
        element("span", null, row.kind === "node" ? highlighted(row.text) : row.text),
        row.fact && element("span.known", null, row.fact),
      );
    });
    return made;
  }

  // The part of the drawing that is in view, in its own pixels.
  view() {
    const { pane, scale } = this;
    const [left, top] = [(pane.scrollLeft - this.extent.offsetLeft) / scale, pane.scrollTop / scale];
    const [width, height] = [pane.clientWidth / scale, pane.clientHeight / scale];
    return { left, top, right: left + width, bottom: top + height };
  }

  render() {
    if (!this.drawing) return;
    if (!this.isPlaced && this.pane.clientWidth > 0) return this.place();
    const { boxes, arrows } = this.drawing;
    const { left, top, right, bottom } = this.view();
    const isNear = (low, high, start, end) => high > start - MARGIN && low < end + MARGIN;
    const numbers = (items, test) => [...items.keys()].filter((number) => test(items[number]));
    this.showArrows(
      numbers(arrows, ({ source, target }) => {
        const [[, y1, , h1], [, y2, , h2]] = [boxes[source].frame, boxes[target].frame];
        return isNear(Math.min(y1, y2), Math.max(y1 + h1, y2 + h2), top, bottom);
      }),
    );
    const inView = ({ frame: [x, y, w, h] }) =>
      isNear(x, x + w, left, right) && isNear(y, y + h, top, bottom);
    for (const [number, made] of this.showBoxes(numbers(boxes, inView))) {
      const [box, y] = [boxes[number], boxes[number].frame[1] + BOX_HEADING];
      made.className = `box ${hasFault(box) ? "failed" : ""} ${this.stateOf(number)}`;
      made.showRows(top - MARGIN - y, bottom + MARGIN - y);
    }
  }

  setScale(scale) {
    this.scale = Math.min(2, Math.max(0.1, scale));
    const { width, height } = this.drawing;
    this.sheet.style.transform = `scale(${this.scale})`;
    this.extent.style.width = `${width * this.scale}px`;
    this.extent.style.height = `${height * this.scale}px`;
  }

  // The current box stays where it is if it is in view, and otherwise the middle of the view does.
  zoom(scale) {
    const { left, top, right, bottom } = this.view();
    const isCurrent = (_, number) => this.stateOf(number).includes("current");
    const [boxLeft, boxTop, width, height] = this.drawing.boxes.find(isCurrent)?.frame ?? [];
    let [x, y] = [boxLeft + width / 2, boxTop + height / 2];
    if (!(left < x && x < right && top < y && y < bottom)) {
      [x, y] = [(left + right) / 2, (top + bottom) / 2];
    }
    const [fromLeft, fromTop] = [(x - left) * this.scale, (y - top) * this.scale];
    this.setScale(scale);
    this.pane.scrollTo(x * this.scale + this.extent.offsetLeft - fromLeft, y * this.scale - fromTop);
    this.render();
  }

  zoomButtons() {
    const { pane } = this;
    const whole = () =>
      Math.min(1, pane.clientWidth / this.drawing.width, pane.clientHeight / this.drawing.height);
    return [
      button("Zoom out", "−", () => this.zoom(this.scale * 0.8)),
      button("Zoom in", "+", () => this.zoom(this.scale * 1.25)),
      button("Fit the whole graph", "Fit", () => this.zoom(whole())),
    ];
  }

  // Brings a box into view, or one of its rows.
  reveal(number, row) {
    this.revealed = [number, row];
    const { pane, scale } = this;
    let [x, y, width, height] = this.drawing.boxes[number].frame;
    if (row !== undefined) [y, height] = [y + BOX_HEADING + row * ROW, ROW];
    bringIntoView(pane, y * scale, height * scale);
    const { left, right } = this.view();
    if (x < left || x + width > right) {
      pane.scrollLeft = x * scale - Math.max(0, (pane.clientWidth - width * scale) / 2);
    }
    this.render();
  }

  litBoxes() {
    return (this.drawing?.boxes ?? []).flatMap(({ rows, rank, caption }, number) => {
      const row = rows.findIndex((each) => isPicked(each.keys));
      return row < 0 ? [] : { rank, name: caption, show: () => this.reveal(number, row) };
    });
  }
}

// With `earlier`, what has changed since then is marked.
function factList(facts, earlier) {
  const [before, now] = [new Map(earlier ?? facts), new Map(facts)];
  const gone = [...before.keys()].filter((name) => !now.has(name)).map((name) => [name, "dropped"]);
  const rows = [...facts, ...gone].map(([name, text]) => {
    const isChanged = before.get(name) !== text;
    const old = isChanged && before.has(name) && element("del", null, before.get(name));
    const style = isChanged ? ".changed" : "";
    return [element(`dt${style}`, null, name), element(`dd${style}`, null, text, old)];
  });
  return rows.length ? element("dl.facts", null, rows) : element("p.faint", null, "No facts.");
}

// Each of `data.graphs` with its facts. `legend` explains the marks in the boxes.
function graphView(whenShown, legend) {
  if (!data.graphs.length) return [element("p.empty", null, "There is no graph.")];
  const details = element("div.details.narrow.scroll");
  let current = null;
  const canvas = new Canvas(select, (box) => (box === current ? "current" : ""));

  function select(number) {
    current = number;
    details.hidden = number === null;
    if (number !== null) {
      const { name, facts } = canvas.drawing.boxes[number];
      const close = button("Close", "×", () => select(null));
      details.replaceChildren(close, element("h2", null, `At the start of ${name}`), factList(facts));
    }
    canvas.render();
  }

  function show(index) {
    const { drawing } = data.graphs[index];
    select(null);
    canvas.show(drawing);
    const wrong = [hasMismatch, hasFault].map((test) => drawing.boxes.findIndex(test));
    const box = wrong.find((number) => number >= 0) ?? 0;
    const row = drawing.boxes[box]?.rows.findIndex(({ kind }) => ["mismatch", "fault"].includes(kind));
    if (drawing.boxes.length) canvas.reveal(box, row > 0 ? row : undefined);
    canvas.matches.restart()?.show();
  }

  // What is picked may be in another graph only, such as a callee's.
  canvas.pane.revealPicked = () => {
    const isLit = (box) => box.rows.some((row) => isPicked(row.keys));
    const others = [having((box) => isLit(box) && hasFacts(box)), having(isLit)];
    const other = others.find((number) => number >= 0);
    if (canvas.litBoxes().length || other === undefined) canvas.matches.restart()?.show();
    else show((stage.selectedIndex = other));
  };

  canvas.pane.addEventListener("click", (event) => event.target.closest(".box") || select(null));
  // Escape closes the facts first, and only then clears what is picked.
  onKey("Escape", () => Boolean(details.offsetParent) && (select(null), true));
  const having = (test) => data.graphs.findIndex((graph) => graph.drawing.boxes.some(test));
  const hasFacts = (box) => box.facts.length;
  const tests = [hasMismatch, (box) => hasFault(box) && hasFacts(box), hasFault, hasFacts];
  const first = tests.map(having).find((number) => number >= 0) ?? 0;
  whenShown(() => show(first));
  const stage = chooser("Stage", data.graphs.map((graph) => graph.name), first, show);
  const hint = element("small.end", null, "Click a block for all its facts", legend);
  return [
    element("div.toolbar", null, stage, canvas.zoomButtons(), canvas.matches.element, hint),
    element("div.split", null, canvas.pane, details),
  ];
}
