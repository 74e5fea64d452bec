// The source, and each stage side by side.

function sourcePane() {
  const pane = element("aside.scroll", { id: "source", "aria-label": "Source" });
  for (const source of data.sources) {
    pane.append(sourceHeading(source), element("div.code", null, source.lines.map(sourceRow)));
  }
  if (data.summary.error) pane.append(errorBox("error"));
  return pane;
}

function sourceRow(line) {
  const worst = ["bad", "warn"].find((tone) => line.findings.some((each) => each.tone === tone));
  const kinds = new Set(line.findings.filter((each) => each.tone === worst).map((each) => each.kind));
  const mark = element(`span.mark.${worst ?? ""}`, { title: [...kinds].join(", ") }, worst && "●");
  return lineRow(line, mark, element("span.line", null, lineText(line), lineNote(line)));
}

function stagesView() {
  const toolbar = element("div.toolbar");
  const bands = [element("div.columns"), element("div.columns")];
  // Three graphs fit side by side: the source, the typed graph and the last.
  const graphs = data.listings.filter((listing) => listing.is_graph && !listing.is_unchanged);
  const opening = [...graphs.slice(0, 2), graphs.at(-1)];
  for (const listing of data.listings) {
    const columns = bands[listing.is_graph ? 0 : 1];
    const column = element("div.column", { "data-stage": listing.name });
    const toggle = element("button", { click: () => show(column.hidden) }, listing.name);
    const show = (isShown) => {
      column.hidden = !isShown;
      toggle.setAttribute("aria-pressed", isShown);
      if (isShown && !column.hasChildNodes()) fillColumn(column, listing);
      if (isShown && column.isConnected) {
        revealPicked(column);
        const beyond = column.getBoundingClientRect().right - columns.getBoundingClientRect().right;
        columns.scrollLeft += Math.max(0, beyond);
      }
    };
    show(!listing.is_graph || opening.includes(listing));
    if (listing.is_unchanged) toggle.title = "This stage changed nothing";
    toolbar.append(toggle);
    columns.append(column);
  }
  toolbar.append(element("small.end", null, "Click a line; n is its next match"));
  return [toolbar, ...bands];
}

const LABEL = /^\s*[^\s(]+(\(.*\))?:$/;
const MOST_ROWS_APART = 12; // lit rows that are further apart are two matches

function fillColumn(column, { name, note, rows, parts }) {
  const texts = rows.map(([text]) => text.replace(/^ +/, "  "));
  const captions = parts.map((part) => part.name + (part.name && part.lineno ? `, line ${part.lineno}` : ""));
  const code = element("div");
  const pane = element("div.scroll", null, code);
  const showRows = rowsOnDemand(code, texts.length, (number) => {
    const [text, [, keys, part]] = [texts[number], rows[number]];
    if (!LABEL.test(text)) return element("div.row", { "data-keys": keys, title: text.trim() }, highlighted(text));
    const caption = captions[part] && element("span.caption", null, captions[part]);
    return element("div.row.label", null, text.trim(), caption);
  });
  const widthOf = (text, number) => text.length + (LABEL.test(text) ? captions[rows[number][2]].length + 2 : 0);
  const widest = texts.map(widthOf).reduce((most, width) => Math.max(most, width), name.length + 24);
  code.style.width = `calc(${widest}ch + 20px)`;
  column.style.setProperty("--width", `${widest * 7.3 + 32}px`);
  const render = () => showRows(pane.scrollTop - MARGIN, pane.scrollTop + pane.clientHeight + MARGIN);
  whenViewMoves(pane, render);

  const matches = new Matches(pane, () => {
    const found = [];
    for (const [number, [, keys, part]] of rows.entries()) {
      if (!isPicked(keys)) continue;
      const latest = found.at(-1);
      if (latest?.part === part && number - latest.end <= MOST_ROWS_APART) latest.end = number;
      else found.push({ ...parts[part], part, end: number, show: () => reveal(number) });
    }
    return found;
  });

  function reveal(number) {
    pane.scrollTop = (number - 2) * ROW;
    render();
  }

  column.append(element("h2.heading", null, name, element("small", null, note), matches.element), pane);
}
