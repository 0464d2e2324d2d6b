// One run: its verdicts, the samples behind one of them, the evidence, and what was checked.
"use strict";

const own = (mapping, key) => (mapping && Object.hasOwn(mapping, key) ? mapping[key] : undefined);
const readings = (text) => (text ? text.split(" ").map(Number) : []);

/** A row for each check of each case, worst first. A case that was not measured has one row too. */
function verdictRows(run) {
  const rows = run.cases.flatMap((result) => {
    const checks = Object.entries(result.performance?.metrics ?? {})
      .flatMap(([metric, first]) => [first, ...(first.also ?? [])].map((check) => ({ result, metric, check })));
    return checks.length ? checks : [{ result }];
  });
  const rank = ({ result, check }) => 10 * STATUSES.indexOf(result.status) + STATUSES.indexOf((check ?? result).status);
  return rows.sort((a, b) => rank(a) - rank(b));
}

function changeText({ measured, reference, interval, unit }) {
  const relative = +reference > 0;
  const show = (value) => (value == null ? "∞" : relative ? percent(value / reference) : quantity(value, unit));
  return [relative && show(measured), interval && h("span.muted", ` (${interval.map(show).join(" … ")})`)];
}

/** The readings of each round, for the subject and for what it was paired with. */
function roundsOf(run, { result, metric, check }) {
  if (!check) return [];
  const imported = own(run.imported.find((each) => each.id === result.id)?.metrics, metric);
  if (imported) return [[readings(imported.samples), []]];
  const trials = run.samples.map((shard) => own(shard, result.id)).find(Boolean);
  const key = check.kind + (check.relativeTo ? `:${check.relativeTo}` : "") + (check.rounds ? "" : "+once");
  return (own(trials, key)?.rounds ?? []).map((round) => [round.subject, round.other].map((arm) => readings(own(arm, metric))));
}

function drawSamples(node, rounds, unit) {
  const { factor, suffix } = suited(rounds[0][0][0], unit);
  const x = rounds.flatMap(([slices], round) => slices.map((_, i) => round + 0.6 + (0.8 * (i + 0.5)) / slices.length));
  const [subject, other] = [0, 1].map((arm) => rounds.flatMap((round) => round[0].map((_, i) => round[arm][i] * factor)));
  const dots = (y, symbol, name) => ({ x, y, mode: "markers", hoverinfo: "y", marker: { symbol, size: 6, color: colour(name) } });
  const ties = { x: x.flatMap((at) => [at, at, null]), y: x.flatMap((_, i) => [subject[i], other[i], null]) };
  return plot(node, [
    { ...ties, mode: "lines", line: { color: colour("border"), width: 1 } },
    dots(other, "diamond-open", "second"),
    dots(subject, "circle", "accent"),
  ], {
    margin: { l: 8, r: 12, t: 8, b: 8 },
    xaxis: { visible: rounds.length > 1, title: { text: "round" }, dtick: Math.ceil(rounds.length / 12), showgrid: false, range: [0.5, rounds.length + 0.5] },
    yaxis: { ticksuffix: plain(suffix), ticklabelstandoff: 6 },
  });
}

function pairs(entries) {
  const list = h("dl");
  const more = some(list, entries.filter(([, value]) => value), ([name, value]) => h("div", h("dt", name), h("dd", value)), 20);
  return h("div.card", list, more);
}

async function runPage(site, view, id) {
  const [run, runs] = await Promise.all([`runs/${id}.js`, "assets/runs.js"].map(load));
  const number = runs.findIndex((each) => each.name === id);
  const rows = verdictRows(run);
  const detail = h("div.card.padded.detail");
  const statusOf = ({ result, check }) => (run.status === "imported" ? run.status : (check ?? result).status);
  const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

  async function show(row) {
    const { result, metric, check } = row;
    const rounds = roundsOf(run, row);
    const chart = rounds.flat(2).length > 2 && h("div.chart.low", { role: "img", "aria-label": "The raw samples of each round" });
    const series = site.series.filter((s) => [s.case, ...s.formerIds].includes(result.id) && s.metric === metric
      && s.profile === result.performance.profile);
    const evidence = own(run.evidence, result.id);
    for (const old of detail.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
    fill(detail,
      h("div.toolbar", h("h2", result.id, metric && h("span.muted", ` ${metric} `), badge(statusOf(row))),
        h("nav.chips", series.map((s) => h("a", { href: link(`series/${s.id}`, { run: id.slice(0, 10) }) }, `History: ${profileOf(s)}`)))),
      check && h("p", check.reference != null && `${quantity(check.reference, check.unit)} → `,
        h("strong.large", quantity(check.measured, check.unit)), " ", changeText(check),
        check.rounds && ` · ${counted(check.rounds, "round")}`, check.accepted && ` · accepted: ${check.accepted}`),
      [own(run.explanations, result.id), own(run.notCompared, result.id)].map((text) => text && h("p.muted", text)),
      result.mismatches.length > 0 && json(result.mismatches),
      chart && [chart, legend(["●", "accent", "this run"], rounds[0][1].length && ["◇", "second", check.relativeTo ?? "base"])],
      evidence && h("details", h("summary", "Evidence"), json(evidence)));
    if (chart) {
      await load("assets/plotly.min.js");
      const unit = own(own(run.sampleUnits, own(run.adapters, result.id)), metric) ?? check.unit;
      if (chart.isConnected) await drawSamples(chart, rounds, unit);
    }
  }

  function verdictRow(row) {
    const { result, metric, check } = row;
    const target = { case: result.id, metric, check: check?.relativeTo ?? check?.kind };
    const onclick = (event) => {
      event.preventDefault();
      remember(`run/${id}`, target);
      show(row);
      detail.scrollIntoView({ block: "nearest" });
    };
    const amount = (cell, value) => h(cell, value != null && quantity(value, check.unit));
    return h("tr", h("td.tight", badge(statusOf(row))),
      h("td.wide", h("a", { href: link(`run/${id}`, target), onclick }, result.id)),
      check
        ? [h("td.tight", metric, h("span.muted", check.kind !== "imported" && ` vs ${check.relativeTo ?? check.kind}`)),
          amount("td.tight", check.measured), h("td.tight", changeText(check)), amount("td.tight.limit", check.allowed)]
        : h("td.muted", { colspan: 4 }, own(run.explanations, result.id) ?? "Correct; not measured."));
  }

  const body = h("tbody");
  const list = h("div.card");
  const filter = (text) => {
    const found = rows.filter(({ result }) => result.id.toLowerCase().includes(text.toLowerCase()));
    fill(list, table(["Status", "Case", "Metric", "Measured", "Change", "Allowed"], fill(body)), some(body, found, verdictRow, 15));
  };
  filter("");
  const ofCase = rows.filter((row) => row.result.id === view.case);
  const ofMetric = ofCase.filter((row) => row.metric === view.metric);
  const first = ofMetric.find(({ check }) => (check?.relativeTo ?? check?.kind) === view.check) ?? ofMetric[0] ?? ofCase[0] ?? rows[0];
  const neighbour = (other, text) => other && h("a", { href: link(`run/${other.name}`, view) }, text);
  const hashes = Object.entries({ ...run.sources, ...run.artifacts });
  return {
    title: `Run ${runs[number].place}`,
    draw: () => first && show(first),
    content: [
      h("nav.crumbs", h("a", { href: "#/" }, "← Overview"), h("span", neighbour(runs[number - 1], "Earlier run"), neighbour(runs[number + 1], "Later run"))),
      h("h1", `Run ${runs[number].place} `, badge(run.status)),
      h("p.muted", [runs[number].subject, date(runs[number].time), run.reason].filter(Boolean).join(" · ")),
      first && detail,
      h("section", h("div.heading", h("h2", "Verdicts"),
        h("input", { type: "search", placeholder: "Search cases  ( / )", "aria-label": "Search", oninput: (e) => filter(e.target.value) })), list),
      h("section", h("h2", "What was checked"), pairs([["Receipt", run.receipt], ["Report", `${id}.json`], ...Object.entries(run.facts)])),
      hashes.length > 0 && h("section", h("h2", "Source hashes (SHA-256)"), pairs(hashes)),
    ],
  };
}
