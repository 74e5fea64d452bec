// The source, and each stage side by side.

function showSource(pane) {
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
    const button = element("button", { click: () => show(column.hidden) }, listing.name);
    const show = (isShown) => {
      column.hidden = !isShown;
      button.setAttribute("aria-pressed", isShown);
      if (isShown && !column.hasChildNodes()) fillColumn(column, listing);
      if (isShown && column.isConnected) {
        showPicked(column);
        const beyond = column.getBoundingClientRect().right - columns.getBoundingClientRect().right;
        columns.scrollLeft += Math.max(0, beyond);
      }
    };
    show(!listing.is_unchanged);
    if (listing.is_unchanged) button.title = "This stage changed nothing";
    toolbar.append(button);
    columns.append(column);
  }
  toolbar.append(element("small.end", null, "Click a line to follow it"));
  return [toolbar, ...bands];
}

function fillColumn(column, listing) {
  const rows = listing.rows.map(([text, keys]) =>
    /^\s*[^\s(]+(\(.*\))?:$/.test(text)
      ? element("div.row.label", null, text.trim())
      : element("div.row", { "data-keys": keys }, highlighted(text.replace(/^ +/, "  "))),
  );
  column.append(
    element("h2.heading", null, listing.name, element("small", null, listing.note)),
    element("div.code", null, rows),
  );
}
