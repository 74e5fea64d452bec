// The page of an explanation: its tokens, its status, its tabs and the keys that pick a line.

const KEYWORDS =
  "and assert break continue def elif else exit for goto if in is lambda not or pass raise require " +
  "return while function jump leave define br ret phi call label";
tokens.set("comment", String.raw`(?:^|(?<=\s))#(?!\d).*`);
tokens.set("proved", String.raw`(?<=\w)\[no [^\]]*\](?=\()|✓$`);
tokens.set("hidden-name", String.raw`%"[^"]*"|[%$][\w.$%]+`);
tokens.set("keyword", String.raw`(?<![\w.])(?:${KEYWORDS.replaceAll(" ", "|")})(?![\w.])`);

const lineKeys = data.sources.flatMap((source) => source.lines.map((line) => line.key));
for (const [key, step] of [["ArrowUp", -1], ["ArrowDown", 1]]) {
  onKey(key, () => (pick(lineKeys[lineKeys.indexOf(pickedKey) + step] ?? pickedKey), true));
}

const { title, status: state, error } = data.summary;
const tone = error ? "bad" : state === "native" ? "good" : "warn";
byId("title").textContent = title.replace(" -> ", " → ");
byId("title").after(element(`span.chip.${tone}`, { id: "status" }, state));
byId("views").before(sourcePane());

const legend = [
  element("span.chip.good", null, "✓ the operation has no check left"),
  element("span.chip.good", null, "true"),
  element("span.chip.bad", null, "false"),
];
addTab("Lines", null, linesView);
addTab("Stages", null, stagesView);
addTab("Graph", null, (whenShown) => graphView(whenShown, legend));
addTab("Fixpoint", null, fixpointView);
addTab("Rewrites", keptRewrites(), rewritesView);
const remaining = data.checks.filter((check) => check.status !== "removed");
addTab("Checks", data.is_typed ? remaining.length : null, checksView);
addTab("Time", `${totalTime.toFixed(0)} ms`, timeView);
showTab(error ? "Graph" : "Lines");
if (error) bringIntoView(byId("source"), byId("error").offsetTop, byId("error").offsetHeight);
