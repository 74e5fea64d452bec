// A graph as boxes and arrows. The layout was done in Python.

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

let drawingsMade = 0;

// Draws into `canvas`, and gives the element of each box.
function draw(canvas, drawing, onBox) {
  const id = `head-${drawingsMade++}`;
  const head = svgElement(
    "marker",
    { id, markerWidth: 7, markerHeight: 6, refX: 5.5, refY: 3, orient: "auto" },
    svgElement("path", { d: "M0 0.4L6 3L0 5.6z", fill: "context-stroke" }),
  );
  const arrows = drawing.arrows.map((arrow) =>
    svgElement("path", { class: `arrow ${arrow.kind}`, d: arrow.path, "marker-end": `url(#${id})` }),
  );
  const svg = svgElement("svg", { width: drawing.width, height: drawing.height }, head, ...arrows);
  const boxes = drawing.boxes.map((box, index) => boxElement(box, () => onBox(index)));
  const sheet = element("div.drawing", null, svg, boxes);
  Object.assign(sheet.style, { width: `${drawing.width}px`, height: `${drawing.height}px` });
  canvas.replaceChildren(sheet);
  // Shrink to fit, but not so far that the text cannot be read.
  zoom(canvas, Math.max(0.75, Math.min(1, (canvas.clientWidth - 12) / drawing.width)));
  return boxes;
}

function boxElement(box, click) {
  const rows = box.rows.map((row) =>
    element(
      `div.row.${row.kind}`,
      { "data-keys": row.keys, title: [row.whole || row.text, row.fact].filter(Boolean).join("\n") },
      element("span", null, row.kind === "node" ? highlighted(row.text) : row.text),
      row.fact && element("span.known", null, row.fact),
    ),
  );
  const made = element(`div.box${hasMismatch(box) ? ".failed" : ""}`, { click });
  made.append(element("h3", null, box.name), ...rows);
  const [left, top, width, height] = box.frame.map((pixels) => `${pixels}px`);
  Object.assign(made.style, { left, top, width, height });
  return made;
}

function hasMismatch(box) {
  return box.rows.some((row) => row.kind === "mismatch");
}

function zoom(canvas, scale) {
  canvas.firstChild.style.zoom = Math.min(2, Math.max(0.1, scale));
}

function zoomButtons(canvas) {
  const by = (factor) => () => zoom(canvas, canvas.firstChild.style.zoom * factor);
  return [
    element("button", { click: by(0.8), "aria-label": "Zoom out" }, "−"),
    element("button", { click: by(1.25), "aria-label": "Zoom in" }, "+"),
  ];
}

// With `earlier`, what has changed since then is marked.
function factList(facts, earlier) {
  const before = new Map(earlier ?? facts);
  const rows = facts.map(([name, text]) => {
    const isChanged = before.get(name) !== text;
    const old = isChanged && before.has(name) && element("del", null, before.get(name));
    const style = isChanged ? ".changed" : "";
    return [element(`dt${style}`, null, name), element(`dd${style}`, null, text, old)];
  });
  return rows.length ? element("dl.facts", null, rows) : element("p.faint", null, "No facts.");
}

function graphView(whenShown) {
  if (!data.graphs.length) return [element("p.empty", null, "There is no graph.")];
  const canvas = element("div.canvas.scroll");
  const details = element("div.details.narrow.scroll");

  function show(index) {
    const { drawing } = data.graphs[index];
    details.hidden = true;
    const select = (number) => {
      const { name, facts } = drawing.boxes[number];
      boxes.forEach((box, each) => box.classList.toggle("current", each === number));
      details.replaceChildren(element("h2", null, `At the start of ${name}`), factList(facts));
      details.hidden = !facts.length;
    };
    const boxes = draw(canvas, drawing, select);
    reveal(boxes[Math.max(0, drawing.boxes.findIndex(hasMismatch))]);
    showPicked(canvas);
  }

  const having = (test) => data.graphs.findIndex((graph) => graph.drawing.boxes.some(test));
  const first = [having(hasMismatch), having((box) => box.facts.length), 0].find((n) => n >= 0);
  whenShown(() => show(first));
  const legend = element(
    "small.end",
    null,
    "Click a block for all its facts",
    element("span.chip.good", null, "✓ checks removed"),
    element("span.chip.good", null, "true"),
    element("span.chip.bad", null, "false"),
  );
  const stage = chooser("Stage", data.graphs.map((graph) => graph.name), first, show);
  return [
    element("div.toolbar", null, stage, zoomButtons(canvas), legend),
    element("div.split", null, canvas, details),
  ];
}
