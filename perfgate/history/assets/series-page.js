// One series over its runs, with other profiles of the same metric on request.
// The x axis is the run's number in the timeline, which all series share.
"use strict";

const OVERLAYS = [["square", "■", "second"], ["diamond", "◆", "third"], ["triangle-up", "▲", "fourth"]];
const MOST_INTERVALS = 150; // With more in view they are a blur, and slow to draw.

/** One trace from several stretches of points, with a gap between them. */
function joined(stretches, x, y) {
  const flat = (value) => stretches.flatMap((stretch, line) => [...stretch.map((p, i) => value(p, line, i)), null]);
  return { x: flat(x), y: flat(y) };
}

function levelTrace(data, factor, name) {
  const level = joined(data.lines.map((line) => line.corners), (p) => data.runs[p], (_, line, i) => data.lines[line].level[i] * factor);
  return { ...level, mode: "lines", line: { color: colour(name), width: 2, shape: "hvh" } };
}

function ownTraces(data, visible, factor) {
  const at = (points, row) => ({ x: points.map((p) => data.runs[p]), y: points.map((p) => row[p] * factor) });
  const few = visible.length <= MOST_INTERVALS;
  const failed = visible.filter((p) => STATUSES[data.status[p]] === "failed");
  const bounded = few && data.low ? visible.filter((p) => data.low[p] != null && data.high?.[p] != null) : [];
  const bound = data.allowed && joined(data.lines.map((line) => line.points), (p) => data.runs[p],
    (p) => (data.allowed[p] == null ? null : data.allowed[p] * factor));
  const dots = visible.length <= 3000;
  return [
    bound && { ...bound, mode: "lines", line: { color: colour("warn"), width: 1.5, dash: "dash", shape: "hvh" } },
    {
      ...joined(bounded.map((p) => [p, p]), (p) => data.runs[p], (p, _, end) => (end ? data.high : data.low)[p] * factor),
      mode: "lines", line: { color: colour("accent"), width: 2 }, opacity: 0.35,
    },
    {
      ...(dots ? at(visible, data.value) : joined(data.lines.map((line) => line.points), (p) => data.runs[p], (p) => data.value[p] * factor)),
      mode: dots ? "markers" : "lines", hoverinfo: "none", opacity: few ? 1 : 0.5,
      marker: { color: colour("accent"), size: few ? 7 : 4 }, line: { color: colour("accent"), width: 1 },
    },
    levelTrace(data, factor, "text"),
    { ...at(failed, data.value), mode: "markers", marker: { symbol: "x", size: few ? 12 : 7, color: colour("bad") } },
  ].filter(Boolean);
}

/** Steps, drifts and breaks: all are drawn, and the largest that have room are labelled. */
function marks(data, [from, to], width) {
  const begins = (mark) => data.runs[mark.kind === "drift" ? Math.max(mark.start, 0) : mark.end];
  const drawn = (mark) => !mark.minor && data.runs[mark.end] >= from && begins(mark) <= to;
  const breaks = data.lines.slice(1).map((line) => ({ kind: "break", end: line.points[0], size: 0 }));
  const shapes = [];
  const annotations = [];
  for (const mark of [...data.changes, ...breaks].filter(drawn).sort((a, b) => b.size - a.size).slice(0, 60)) {
    const tone = colour(mark.kind === "break" ? "muted" : mark.worse ? "bad" : "good");
    const x1 = mark.kind === "drift" ? Math.min(data.runs[mark.end], to) : (begins(mark) + (data.runs[mark.start] ?? begins(mark) - 1)) / 2;
    const x0 = mark.kind === "drift" ? Math.max(begins(mark), from) : x1;
    const look = mark.kind === "drift"
      ? { type: "rect", fillcolor: tone, opacity: 0.08, line: { width: 0 } }
      : { type: "line", line: { color: tone, width: 1, dash: mark.kind === "break" ? "dot" : "solid" } };
    shapes.push({ ...look, x0, x1, yref: "paper", y0: 0, y1: 1, layer: "below" });
    const x = (x0 + x1) / 2;
    if (annotations.every((other) => (Math.abs(other.x - x) / (to - from)) * width > 90)) {
      const text = mark.kind === "break" ? "break" : `${arrow(mark)} ${mark.percent}${mark.kind === "drift" ? " drift" : ""}`;
      annotations.push({ x, y: 1, yref: "paper", yanchor: "bottom", showarrow: false, text, font: { color: tone } });
    }
  }
  return { shapes, annotations };
}

function eventTable(data, runs, runLink) {
  const breaks = data.lines.slice(1).map((line) => ({ end: line.points[0], remark: line.cause }));
  const events = [...data.changes, ...breaks].sort((a, b) => !!a.minor - !!b.minor || b.end - a.end);
  if (!events.length) return h("p.empty", "No step, drift or break.");
  const body = h("tbody");
  const more = some(body, events, (event) => h("tr",
    event.kind
      ? h(`td.tight.${event.worse ? "bad" : "good"}`, h("strong", `${arrow(event)} ${event.percent}`), ` ${event.kind}, ${event.worse ? "worse" : "better"}`)
      : h("td.tight.muted", "┊ break"),
    h("td.tight", event.values ?? "not comparable"),
    h("td.tight", h("a", { href: runLink(event.end) }, h("code", event.commits ?? runs[data.runs[event.end]].place))),
    h("td.wide", event.remark)), 20);
  return [table(["Change", "Level", "Where", "Notes"], body), more];
}

async function seriesPage(site, view, id) {
  const series = site.series.find((each) => each.id === id);
  if (!series) throw new Error("This site has no such series.");
  const related = site.series.filter((s) => s.case === series.case && s !== series);
  const overlays = related.filter((s) => s.metric === series.metric && s.paired === series.paired && s.dimension === series.dimension);
  const [data, runs, , ...others] = await Promise.all(
    [`series/${id}.js`, "assets/runs.js", "assets/plotly.min.js", ...overlays.map((s) => `series/${s.id}.js`)].map(load));

  const points = data.runs.map((_, point) => point);
  const { factor, suffix } = suited(data.value.at(-1), series.unit);
  const number = (prefix) => (prefix ? runs.findIndex((run) => run.name.startsWith(prefix)) : -1);
  const prefix = (run) => runs[Math.max(0, Math.min(runs.length - 1, run))].name.slice(0, 10);
  const runLink = (p) => link(`run/${runs[data.runs[p]].name}`, { case: series.case, metric: series.metric });
  const overlaid = (s) => !(view.hide ?? "").includes(s.id);
  const chart = h("div.chart", {
    tabindex: 0, role: "application", onkeydown: onKey,
    "aria-label": "Chart. Left and right arrows choose a run, Enter opens it, plus and minus zoom.",
  });
  const readout = h("div.readout", { "aria-live": "polite" });
  const cursor = h("div.cursor");
  let chosen = data.runs.includes(number(view.run)) ? data.runs.indexOf(number(view.run)) : points.at(-1);

  function range() {
    const drawn = [data, ...others.filter((_, i) => overlaid(overlays[i]))];
    const [from, to] = [number(view.from), number(view.to)];
    return from >= 0 && to >= from ? [from, to] : [Math.min(...drawn.map((d) => d.runs[0])), Math.max(...drawn.map((d) => d.runs.at(-1)))];
  }

  function update(changes) {
    remember(`series/${id}`, Object.assign(view, changes));
    return draw();
  }

  const zoom = (from, to) => update({ from: prefix(Math.round(from)), to: prefix(Math.round(to)) });

  function choose(point) {
    chosen = Math.max(0, Math.min(points.length - 1, point));
    const run = runs[data.runs[chosen]];
    const [value, low, high, allowed] = ["value", "low", "high", "allowed"].map((row) => data[row]?.[chosen]);
    const line = data.lines.find((each) => each.points.includes(chosen));
    const facts = [date(run.time), ...line.conditions.map((pair) => pair.join(" "))].join(" · ");
    fill(readout,
      h("div", h("strong.large", quantity(value, series.unit)),
        low != null && ` (${quantity(low, series.unit)} … ${high == null ? "∞" : quantity(high, series.unit)})`,
        allowed != null && ` · bound ${quantity(allowed, series.unit)}`, " ",
        badge(run.status === "imported" ? run.status : STATUSES[data.status[chosen]])),
      h("div.clip", h("a", { href: runLink(chosen) }, "Open run ", h("code", run.place)), ` ${run.subject}`),
      h("small.clip", { title: facts }, facts));
    const [from, to] = chart.layout.xaxis.range;
    const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
    const share = (data.runs[chosen] - from) / (to - from);
    const frame = chart.getBoundingClientRect();
    cursor.hidden = share < 0 || share > 1;
    cursor.style.cssText = `left:${area.left - frame.left + share * area.width}px;top:${area.top - frame.top}px;height:${area.height}px`;
  }

  function onKey(event) {
    const [from, to] = range();
    const here = data.runs[chosen];
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    const scale = { "+": 0.25, "=": 0.25, "-": 1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) {
      choose(chosen + step);
      view.run = prefix(data.runs[chosen]);
      const past = data.runs[chosen] - Math.max(from, Math.min(to, data.runs[chosen]));
      if (past) zoom(from + past, to + past);
      else remember(`series/${id}`, view);
    } else if (scale) zoom(here - Math.max(2, (to - from) * scale), here + Math.max(2, (to - from) * scale));
    else if (event.key === "Enter") location.hash = runLink(chosen);
    else return;
    event.preventDefault();
  }

  async function draw() {
    const [from, to] = range();
    const within = (d) => d.runs.flatMap((run, p) => (run >= from && run <= to ? [p] : []));
    const visible = within(data);
    const traces = ownTraces(data, visible, factor);
    const seen = visible.map((p) => data.value[p] * factor);
    overlays.forEach((other, i) => {
      if (!overlaid(other)) return;
      const [symbol, , name] = OVERLAYS[i % OVERLAYS.length];
      const scale = (factor * sizeOf(other.unit)) / sizeOf(series.unit);
      const own = within(others[i]);
      const y = own.map((p) => others[i].value[p] * scale);
      y.forEach((value) => seen.push(value));
      traces.push({ x: own.map((p) => others[i].runs[p]), y, mode: "markers", opacity: 0.6, marker: { symbol, size: 5, color: colour(name) } },
        levelTrace(others[i], scale, name));
    });
    let [low, high] = seen.length ? seen.reduce(([a, b], y) => [Math.min(a, y), Math.max(b, y)], [Infinity, 0]) : [0, 1];
    const reach = Math.max(high - low, high * 0.3); // A far bound or a wide interval must not flatten the values.
    const near = ["allowed", "low", "high"].flatMap((row) => (data[row] ? visible.map((p) => data[row][p]) : []))
      .flatMap((y) => (y != null && y * factor > low - reach && y * factor < high + reach ? [y * factor] : []));
    [low, high] = near.reduce(([a, b], y) => [Math.min(a, y), Math.max(b, y)], [low, high]);
    const pad = Math.max((high - low) * 0.08, high * 0.01) || 1;
    const every = Math.ceil((to - from + 1) / Math.max(2, Math.floor(chart.clientWidth / 130)));
    const ticks = Array.from({ length: Math.floor((to - from) / every) + 1 }, (_, i) => from + i * every);
    const margin = Math.max(0.49, (to - from) / 100);
    await plot(chart, traces, {
      ...marks(data, [from, to], chart.clientWidth),
      hovermode: "x", hoverdistance: -1,
      xaxis: { range: [from - margin, to + margin], tickvals: ticks, ticktext: ticks.map((run) => runs[run].place.replace(/[^\w#+]/g, "")), showgrid: false, ticks: "outside", tickangle: 0 },
      yaxis: { range: [low - pad, high + pad], fixedrange: true, ticksuffix: plain(suffix), ticklabelstandoff: 6 },
    });
    choose(chosen);
  }

  async function start() {
    await draw();
    const pointOf = (event) => data.runs.indexOf(event.points[0].x);
    chart.on("plotly_hover", (event) => choose(pointOf(event)));
    chart.on("plotly_click", (event) => {
      remember(`series/${id}`, Object.assign(view, { run: prefix(event.points[0].x) }));
      location.hash = runLink(pointOf(event));
    });
    chart.on("plotly_relayout", (event) => {
      if ("xaxis.range[0]" in event) zoom(event["xaxis.range[0]"], event["xaxis.range[1]"]);
    });
  }

  const toggle = (other, i) => h("label", h("input", {
    type: "checkbox", checked: overlaid(other),
    onchange: () => update({ hide: overlays.filter((s) => overlaid(s) === (s === other)).map((s) => s.id).join(".") }),
  }), h("b", { style: `color: var(--${OVERLAYS[i % OVERLAYS.length][2]})` }, OVERLAYS[i % OVERLAYS.length][1]), other.profile);
  const last = (count) => points.length > count
    && h("button", { type: "button", onclick: () => zoom(data.runs.at(-count), data.runs.at(-1)) }, `Last ${count}`);
  return {
    title: `${series.case} ${series.metric}`,
    draw: start,
    content: [
      h("nav.crumbs", h("a", { href: "#/" }, "← Overview")),
      h("h1", series.case),
      h("p.muted", `${series.metric} · ${profileOf(series)} · ${counted(series.runs, "run")} · ${series.direction} is better`,
        series.paired && " · relative to the first base",
        series.formerIds.length > 0 && ` · formerly ${series.formerIds.join(", ")}`),
      related.length > 0 && h("nav.chips", { "aria-label": "Other series of this case" },
        related.map((s) => h("a", { href: link(`series/${s.id}`) }, `${s.metric} · ${profileOf(s)}`))),
      h("div.card.padded",
        h("div.toolbar", readout, h("div.buttons", last(30), last(200),
          h("button", { type: "button", onclick: () => update({ from: "", to: "" }) }, "All runs"))),
        h("div.frame", chart, cursor),
        h("div.toolbar",
          legend(["●", "accent", series.profile], data.low && ["│", "accent", "99% interval"], ["━", "text", "level"],
            data.allowed && ["╍", "warn", "bound"], data.status.includes(STATUSES.indexOf("failed")) && ["✕", "bad", "failed"]),
          h("div.legend", overlays.map(toggle)),
          h("small.hint", "Drag to zoom · click a run to open it · keys ← → + − Enter"))),
      h("section", h("h2", "Changes"), h("div.card", eventTable(data, runs, runLink))),
    ],
  };
}
