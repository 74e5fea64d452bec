// The run-time checks, and the times.

function table(name, headings, items, cellsOf) {
  const head = element("tr", null, headings.map((text) => element("th", null, text)));
  const body = element("tbody");
  const pane = element("div.scroll", null, element(`table.${name}`, null, element("thead", null, head), body));
  growingList(pane, items, (item) => item.keys, (item) => {
    const cells = cellsOf(item).map((cell) => element("td", null, cell));
    body.append(element("tr", { "data-keys": item.keys }, cells));
  });
  return pane;
}

const TONES = { remains: "warn", "in some copies": "partly", removed: "good" };

function checksView() {
  if (!data.checks.length) {
    const untyped = data.summary.error ? "The function did not compile." : data.summary.note;
    const why = data.is_typed ? "There are no checks." : untyped;
    return [element("p.empty", null, why)];
  }
  const checks = Object.keys(TONES).flatMap((status) => data.checks.filter((each) => each.status === status));
  const cellsOf = (check) => [
    element(`span.chip.${TONES[check.status]}`, null, check.status),
    element("span", { title: check.filename }, `${fileName(check.filename)}:${check.lineno}`),
    [check.function, check.context && element("div.faint", null, check.context)],
    highlighted(check.expression),
    check.name,
    check.raises || element("span.faint", null, "slower path"),
    element("span.prose", { title: check.operation }, check.reason),
  ];
  const headings = ["", "Line", "Function", "Expression", "Check", "If it fails", "Why it remains"];
  return [table("checks", headings, checks, cellsOf)];
}

const totalTime = data.times.reduce((sum, [, milliseconds]) => sum + milliseconds, 0);

function timeView() {
  const longest = Math.max(...data.times.map(([, milliseconds]) => milliseconds));
  const stages = data.times.map(([name, milliseconds]) => ({ name, milliseconds }));
  const cellsOf = ({ name, milliseconds }) => {
    const bar = element("div.bar");
    bar.style.width = `${(100 * milliseconds) / longest}%`;
    return [name, `${milliseconds.toFixed(1)} ms`, bar];
  };
  return [table("times", ["Stage", "Time", ""], stages, cellsOf)];
}
