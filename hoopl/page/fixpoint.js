// Stepping through the visits that led to a fixpoint, and the list of rewrites.

const MOST_TICKS = 200; // more visits than this share the ticks of the timeline

function changeElement(change) {
  const after = change.after.length ? change.after : ["nothing"];
  return element(
    "div.change",
    { "data-keys": change.keys },
    element("b", null, change.rule),
    element("span.faint", null, change.place),
    element("div.before", null, change.before),
    after.map((text) => element("div.after", null, highlighted(text))),
    change.reason && element("div.reason", null, change.reason),
  );
}

function changeGroup(title, tone, changes) {
  if (!changes.length) return null;
  const heading = element("h3", null, `${title} (${changes.length})`);
  const [first, rest] = [changes.slice(0, BATCH), changes.slice(BATCH)];
  const click = () => more.replaceWith(...rest.map(changeElement));
  const more = rest.length > 0 && element("button", { click }, `Show ${rest.length} more`);
  return element(`div.${tone}`, { "data-group": title }, heading, first.map(changeElement), more);
}

function visitDetails(run, at) {
  const visit = run.visits[at];
  const earlier = run.visits.slice(0, at).filter((other) => other.box === visit.box);
  const name = run.drawing.boxes[visit.box].name;
  const isIdle = !(visit.made.length || visit.withdrawn.length || visit.refused.length || visit.kept);
  const lastEdges = new Map(earlier.at(-1)?.edges);
  const edges = visit.edges.map(([target, facts]) => [
    element("h3", null, `${run.is_forward ? "Sent to" : "Read from"} ${target}`),
    factList(facts, lastEdges.get(target)),
  ]);
  return element(
    "div",
    null,
    element("h2", null, `${name} `, element("small", null, `visit ${earlier.length + 1}`)),
    element("h3", null, "At its start"),
    visit.is_reached
      ? factList(visit.facts, earlier.at(-1)?.facts)
      : element("p", null, "It turns out to be unreachable."),
    changeGroup("Withdrawn", "bad", visit.withdrawn),
    changeGroup("Made", "good", visit.made),
    changeGroup("No fuel for", "warn", visit.refused),
    visit.kept > 0 && element("p.faint", null, `${plural(visit.kept, "rewrite")} made again.`),
    isIdle && element("p.faint", null, "No rule applies."),
    edges,
  );
}

function fixpointView(whenShown) {
  if (!data.passes.length) return [element("p.empty", null, "No pass ran.")];
  const details = element("div.details.wide.scroll");
  const timeline = element("div.timeline");
  const failure = element("pre.failure");
  const position = element("small", { id: "visit", "aria-live": "polite" });
  const back = button("Previous visit", "←", () => go(at - 1));
  const forth = button("Next visit", "→", () => go(at + 1));
  const withdraws = (visit) => visit.withdrawn.length;
  const skip = button("Next withdrawal", "Next withdrawal", () => go(following(withdraws)));
  let run, at, perTick, reached;
  const canvas = new Canvas(
    (box) => box === run.visits[at]?.box || go(following((visit) => visit.box === box)),
    (box) => `${box === run.visits[at]?.box ? "current" : ""} ${reached.get(box) ? "" : "unvisited"}`,
  );

  // The next visit that passes the test, going round at the end.
  function following(test) {
    const later = run.visits.findIndex((visit, index) => index > at && test(visit));
    return later >= 0 ? later : run.visits.findIndex(test);
  }

  function go(index) {
    if (index < 0 || index >= run.visits.length) return;
    at = index;
    reached = new Map(run.visits.slice(0, at + 1).map((visit) => [visit.box, visit.is_reached]));
    timeline.querySelector(".current")?.classList.remove("current");
    timeline.children[Math.floor(at / perTick)].classList.add("current");
    position.textContent = `${at + 1} of ${plural(run.visits.length, "visit")}`;
    [back.disabled, forth.disabled] = [at === 0, at === run.visits.length - 1];
    details.replaceChildren(visitDetails(run, at));
    details.scrollTop = 0;
    canvas.reveal(run.visits[at].box);
  }

  function tick(number) {
    const first = number * perTick;
    const visits = run.visits.slice(first, first + perTick);
    const count = (kind) => visits.reduce((sum, visit) => sum + visit[kind].length, 0);
    const tone = count("withdrawn") ? ".bad" : count("made") ? ".good" : "";
    const name = run.drawing.boxes[visits[0].box].name;
    const title = `${name}: ${count("made")} made, ${count("withdrawn")} withdrawn`;
    return element(`span${tone}`, { title, click: () => go(first) });
  }

  function show(index) {
    [run, at, reached] = [data.passes[index], -1, new Map()];
    perTick = Math.ceil(run.visits.length / MOST_TICKS) || 1;
    const length = Math.ceil(run.visits.length / perTick);
    timeline.replaceChildren(...Array.from({ length }, (_, number) => tick(number)));
    [failure.textContent, failure.hidden] = [run.error, !run.error];
    skip.disabled = !run.visits.some(withdraws);
    back.disabled = forth.disabled = true;
    position.textContent = "no visits";
    details.replaceChildren(element("p.faint", null, "No visit was finished."));
    canvas.show(run.drawing);
    go(run.error ? run.visits.length - 1 : 0);
  }

  const which = (test) => data.passes.findIndex(test);
  const failed = which((each) => each.error && each.is_kept);
  const first = [failed, which((each) => each.is_kept), 0].find((index) => index >= 0);
  whenShown(() => show(first));
  const moves = { ArrowLeft: () => at - 1, ArrowRight: () => at + 1 };
  Object.assign(moves, { Home: () => 0, End: () => run.visits.length - 1 });
  for (const [key, target] of Object.entries(moves)) {
    onKey(key, () => Boolean(canvas.pane.offsetParent) && (go(target()), true));
  }
  const pass = chooser("Pass", data.passes.map((each) => `${each.name} (${each.note})`), first, show);
  const zooming = element("span.end", null, canvas.zoomButtons());
  return [
    element("div.toolbar", null, pass, back, forth, skip, position, zooming),
    timeline,
    failure,
    element("div.split", null, canvas.pane, details),
  ];
}

function rewritesView() {
  const items = data.rewrites.flatMap((section) =>
    section.changes.map((change, index) => ({ section, change, index })),
  );
  if (!items.length) return [element("p.empty", null, "No rewrite was made.")];
  const pane = element("div.scroll");
  let list;
  growingList(pane, items, ({ change }) => change.keys, ({ section, change, index }) => {
    if (index === 0) {
      const size = element("small", null, plural(section.changes.length, "rewrite"));
      list = element(`div.changes.${section.tone}`);
      pane.append(element("h2.heading", null, section.name, size), list);
    }
    list.append(changeElement(change));
  });
  return [pane];
}

function keptRewrites() {
  const kept = data.rewrites.filter((section) => section.tone === "good");
  return kept.reduce((sum, section) => sum + section.changes.length, 0);
}
