// The run-time checks, and the times.

function table(name, headings, rows) {
  const head = element("tr", null, headings.map((text) => element("th", null, text)));
  const body = rows.map(([keys, ...cells]) =>
    element("tr", { "data-keys": keys }, cells.map((cell) => element("td", null, cell))),
  );
  const whole = element(`table.${name}`, null, element("thead", null, head), element("tbody", null, body));
  return element("div.scroll", null, whole);
}

const TONES = { remains: "warn", "in some copies": "partly", removed: "good" };

function checksView() {
  if (!data.checks.length) {
    const untyped = data.summary.error ? "The function did not compile." : data.summary.note;
    const why = data.is_typed ? "There are no checks." : untyped;
    return [element("p.empty", null, why)];
  }
  const rows = Object.keys(TONES).flatMap((status) =>
    data.checks
      .filter((check) => check.status === status)
      .map((check) => [
        check.keys,
        element(`span.chip.${TONES[status]}`, null, status),
        element("span", { title: check.filename }, `${fileName(check.filename)}:${check.lineno}`),
        [check.function, check.context && element("div.faint", null, check.context)],
        highlighted(check.expression),
        check.name,
        check.raises || element("span.faint", null, "slower path"),
        element("span.prose", { title: check.operation }, check.reason),
      ]),
  );
  const headings = ["", "Line", "Function", "Expression", "Check", "If it fails", "Why it remains"];
  return [table("checks", headings, rows)];
}

const totalTime = data.times.reduce((sum, [, milliseconds]) => sum + milliseconds, 0);

function timeView() {
  const longest = Math.max(...data.times.map(([, milliseconds]) => milliseconds));
  const rows = data.times.map(([name, milliseconds]) => {
    const bar = element("div.bar");
    bar.style.width = `${(100 * milliseconds) / longest}%`;
    return [null, name, `${milliseconds.toFixed(1)} ms`, bar];
  });
  return [table("times", ["Stage", "Time", ""], rows)];
}
