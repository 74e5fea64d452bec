// The source, and each stage side by side.

function sourcePane() {
  const pane = element("aside.scroll", { id: "source", "aria-label": "Source" });
  for (const source of data.sources) {
    const file = source.filename.split(/[\\/]/).pop();
    const place = element("small", { title: source.filename }, file);
    pane.append(
      element("h2.heading", null, source.name, place),
      element("div.code", null, source.lines.map(sourceRow)),
    );
  }
  if (data.summary.error) {
    const joins = data.joins.map((join) => element("p", null, `Failed join ${join}`));
    pane.append(element("div", { id: "error" }, element("pre", null, data.summary.error), joins));
  }
  return pane;
}

function sourceRow(line) {
  const checks = data.checks.filter((each) => each.keys === line.key && each.status !== "removed");
  const mark = checks.some((check) => check.status === "remains") ? "●" : "○";
  const names = [...new Set(checks.map((check) => check.name))].join(", ");
  const hang = line.text.search(/\S|$/) + 4;
  const types = line.is_unreachable ? "unreachable" : line.types.join(", ");
  return element(
    `div.row${line.is_unreachable ? ".unreachable" : ""}${line.remarks.length ? ".wrong" : ""}`,
    { "data-keys": line.key },
    element("span.lineno", null, String(line.lineno)),
    element("span.mark", { title: names && `Checked at run time: ${names}` }, names && mark),
    element(
      "span.line",
      null,
      element("span.text", { style: `--hang: ${hang}ch` }, highlighted(line.text)),
      line.remarks.length
        ? element("span.remark", null, line.remarks.join("; "))
        : types && element("span.types", null, types),
    ),
  );
}

function stagesView() {
  const toolbar = element("div.toolbar");
  const bands = [element("div.columns"), element("div.columns")];
  for (const listing of data.listings) {
    const columns = bands[listing.is_graph ? 0 : 1];
    const column = element("div.column.scroll", { "data-stage": listing.name });
    const toggle = element("button", { click: () => show(column.hidden) }, listing.name);
    const show = (isShown) => {
      column.hidden = !isShown;
      toggle.setAttribute("aria-pressed", isShown);
      if (isShown && !column.hasChildNodes()) fillColumn(column, listing);
      if (isShown && column.isConnected) {
        column.revealPicked();
        const beyond = column.getBoundingClientRect().right - columns.getBoundingClientRect().right;
        columns.scrollLeft += Math.max(0, beyond);
      }
    };
    show(!listing.is_unchanged);
    if (listing.is_unchanged) toggle.title = "This stage changed nothing";
    toolbar.append(toggle);
    columns.append(column);
  }
  toolbar.append(element("small.end", null, "Click a line to follow it"));
  return [toolbar, ...bands];
}

function fillColumn(column, listing) {
  const texts = listing.rows.map(([text]) => text.replace(/^ +/, "  "));
  const code = element("div");
  const showRows = rowsOnDemand(code, texts.length, (number) =>
    /^\s*[^\s(]+(\(.*\))?:$/.test(texts[number])
      ? element("div.row.label", null, texts[number].trim())
      : element("div.row", { "data-keys": listing.rows[number][1] }, highlighted(texts[number])),
  );
  const widest = texts.reduce((most, text) => Math.max(most, text.length), listing.name.length + 12);
  code.style.width = `calc(${widest}ch + 20px)`;
  column.style.setProperty("--width", `${widest * 7.3 + 32}px`);
  const heading = element("h2.heading", null, listing.name, element("small", null, listing.note));
  column.append(heading, code);
  const render = () => showRows(column.scrollTop - MARGIN, column.scrollTop + column.clientHeight + MARGIN);
  whenViewMoves(column, render);
  column.revealPicked = () => {
    const first = listing.rows.findIndex(([, keys]) => isPicked(keys));
    if (first >= 0) bringIntoView(column, code.offsetTop + first * ROW, ROW, column.clientHeight / 2);
    render();
  };
}
