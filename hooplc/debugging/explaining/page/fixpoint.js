// Stepping through the visits that led to a fixpoint.

function changeElement(change) {
  const after = change.after.length ? change.after : ["nothing"];
  return element(
    "div.change",
    { "data-keys": change.keys },
    element("b", null, change.rule),
    element("span.faint", null, `line ${change.lineno}`),
    element("div.before", null, change.before),
    after.map((text) => element("div.after", null, highlighted(text))),
    change.reason && element("div.reason", null, change.reason),
  );
}

function changeGroup(title, tone, changes) {
  if (!changes.length) return null;
  const heading = element("h3", null, `${title} (${changes.length})`);
  return element(`div.${tone}`, { "data-group": title }, heading, changes.map(changeElement));
}

function visitDetails(tour, at) {
  const stop = tour.stops[at];
  const earlier = tour.stops.slice(0, at).filter((other) => other.box === stop.box);
  const name = tour.drawing.boxes[stop.box].name;
  const isIdle = !(stop.made.length || stop.withdrawn.length || stop.refused.length || stop.kept);
  return element(
    "div",
    null,
    element("h2", null, `${name} `, element("small", null, `visit ${earlier.length + 1}`)),
    element("h3", null, "At its start"),
    stop.is_reached
      ? factList(stop.facts, earlier.at(-1)?.facts)
      : element("p", null, "It turns out to be unreachable."),
    changeGroup("Withdrawn", "bad", stop.withdrawn),
    changeGroup("Made", "good", stop.made),
    changeGroup("No fuel for", "warn", stop.refused),
    stop.kept > 0 && element("p.faint", null, `${plural(stop.kept, "rewrite")} made again.`),
    isIdle && element("p.faint", null, "No rule applies."),
  );
}

function fixpointView(whenShown) {
  if (!data.tours.length) return [element("p.empty", null, "No pass ran.")];
  const canvas = element("div.canvas.scroll");
  const details = element("div.details.wide.scroll");
  const timeline = element("div.timeline");
  const position = element("small", { id: "visit", "aria-live": "polite" });
  const button = (label, text, target) =>
    element("button", { "aria-label": label, title: label, click: () => go(target()) }, text);
  const back = button("Previous visit", "←", () => at - 1);
  const forth = button("Next visit", "→", () => at + 1);
  const skip = button("Next withdrawal", "Next withdrawal", () => following((s) => s.withdrawn.length));
  let tour, boxes, at;

  // The next visit that passes the test, going round at the end.
  function following(test) {
    const later = tour.stops.findIndex((stop, index) => index > at && test(stop));
    return later >= 0 ? later : tour.stops.findIndex(test);
  }

  function go(index) {
    if (index < 0 || index >= tour.stops.length) return;
    at = index;
    const reached = new Map(tour.stops.slice(0, at + 1).map((stop) => [stop.box, stop.is_reached]));
    boxes.forEach((box, number) => {
      box.classList.toggle("current", number === tour.stops[at].box);
      box.classList.toggle("unvisited", !reached.get(number));
    });
    [...timeline.children].forEach((tick, each) => tick.classList.toggle("current", each === at));
    position.textContent = `${at + 1} of ${plural(tour.stops.length, "visit")}`;
    [back.disabled, forth.disabled] = [at === 0, at === tour.stops.length - 1];
    details.replaceChildren(visitDetails(tour, at));
    showPicked(details, details);
    details.scrollTop = 0;
    reveal(boxes[tour.stops[at].box]);
  }

  function tick(stop, index) {
    const tone = stop.withdrawn.length ? ".bad" : stop.made.length ? ".good" : "";
    const counts = `${stop.made.length} made, ${stop.withdrawn.length} withdrawn`;
    const title = `${tour.drawing.boxes[stop.box].name}: ${counts}`;
    return element(`span${tone}`, { title, click: () => go(index) });
  }

  function show(index) {
    tour = data.tours[index];
    boxes = draw(canvas, tour.drawing, (box) => go(following((stop) => stop.box === box)));
    timeline.replaceChildren(...tour.stops.map(tick));
    timeline.classList.toggle("dense", tour.stops.length > 150);
    skip.disabled = !tour.stops.some((stop) => stop.withdrawn.length);
    showPicked(canvas, canvas);
    go(0);
  }

  const first = Math.max(0, data.tours.findIndex((each) => !each.note.includes("thrown away")));
  whenShown(() => show(first));
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && canvas.offsetParent && !event.target.matches("select")) {
      event.preventDefault();
      go(at + step);
    }
  });
  const pass = chooser("Pass", data.tours.map((each) => `${each.name} (${each.note})`), first, show);
  const zooming = element("span.end", null, zoomButtons(canvas));
  return [
    element("div.toolbar", null, pass, back, forth, skip, position, zooming),
    timeline,
    element("div.split", null, canvas, details),
  ];
}
