// The source, with what each line costs. The pane beside the other tabs shares its parts.

const fileName = (path) => path.split(/[\\/]/).pop();

function sourceHeading({ name, filename }) {
  return element("h2.heading", null, name, element("small", { title: filename }, fileName(filename)));
}

function errorBox(id) {
  const joins = data.joins.map((join) => element("p", null, `Failed join ${join}`));
  return element("div.error", { id }, element("pre", null, data.summary.error), joins);
}

function lineRow(line, ...cells) {
  return element(
    `div.row${line.is_unreachable ? ".unreachable" : ""}${line.remarks.length ? ".wrong" : ""}`,
    { "data-keys": line.key },
    element("span.lineno", null, String(line.lineno)),
    cells,
  );
}

function lineText({ text }) {
  return element("span.text", { style: `--hang: ${text.search(/\S|$/) + 4}ch` }, highlighted(text));
}

function lineNote(line) {
  if (line.remarks.length) return element("span.remark", null, line.remarks.join("; "));
  const types = line.is_unreachable ? "unreachable" : line.types.join(", ");
  return types && element("span.types", null, types);
}

function findingElement({ kind, tone, subject, text, details, context }) {
  const sentence = [
    element(`span.chip.${tone}`, null, kind === "no checks" ? "✓ no checks" : kind),
    subject && [" ", element("code", null, subject)],
    ` ${text}`,
    context && element("span.faint", null, ` — ${context}`),
  ];
  if (!details.length) return element("div.finding", { "data-kind": kind }, sentence);
  const list = element("ul", null, details.map((detail) => element("li", null, detail)));
  return element("details.finding", { "data-kind": kind }, element("summary", null, sentence), list);
}

function linesView() {
  const pane = element("div.scroll", { id: "lines" }, data.summary.error && errorBox(null));
  const items = data.sources.flatMap((source) => source.lines.map((line) => ({ source, line })));
  let grid;
  growingList(pane, items, ({ line }) => line.key, ({ source, line }) => {
    if (line === source.lines[0]) pane.append(sourceHeading(source), (grid = element("div.lines")));
    const follow = button("Show this line in every stage", "code →", () => showTab("Stages"));
    const notes = element("div.notes", null, follow, lineNote(line), line.findings.map(findingElement));
    grid.append(lineRow(line, lineText(line), notes));
  });
  const chips = data.tally.map(([text, tone]) => element(`span.chip.${tone}`, null, text));
  const hint = element("small.end", null, "Click a line to follow it through the other tabs");
  return [element("div.toolbar", { id: "tally" }, data.summary.note, chips, hint), pane];
}
