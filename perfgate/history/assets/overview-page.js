// The first screen: what got worse, by how much and since which commit. It needs no chart library.
"use strict";

function shiftCells(shift) {
  const further = shift.parts > 1 && ` and ${counted(shift.parts - 1, "smaller change")}`;
  return {
    figure: `${arrow(shift)} ${shift.percent}`,
    under: shift.values,
    story: [shift.kind === "drift" ? "slow drift over " : "since ", h("code", shift.commits), further],
    remark: shift.remark + (shift.current ? "" : " (before a break)"),
  };
}

const SECTIONS = [
  {
    id: "worse", title: "Got worse", hint: "Against the best level that each series held.",
    rank: (s) => s.worse?.size, time: (s) => s.worse.time, cells: (s) => shiftCells(s.worse),
  },
  {
    id: "unconfirmed", title: "Latest run is off", hint: "Too few runs yet to tell a step from a spike.",
    rank: (s) => s.unconfirmed?.size,
    cells: (s) => ({ figure: `? ${s.unconfirmed.percent}`, under: s.latest, story: "against the level before" }),
  },
  {
    id: "better", title: "Improved", hint: "Against the worst level that each series held.",
    rank: (s) => s.better?.size, time: (s) => s.better.time, cells: (s) => shiftCells(s.better),
  },
  {
    id: "near", title: "Near their bound", hint: "Three quarters or more of the room is used.",
    rank: (s) => s.near?.used,
    cells: (s) => ({
      figure: s.near.used > 1 ? "past it" : `${Math.floor(100 * s.near.used)}% used`,
      under: s.latest,
      story: `the bound is ${s.near.allowed}`,
    }),
  },
  {
    id: "noisy", title: "Noisy", hint: "Runs scatter by 3% or more, or are often inconclusive.",
    rank: (s) => s.noise,
    cells: (s) => ({ figure: `± ${(100 * s.noise).toFixed(1)}%`, under: s.latest, story: "from run to run" }),
  },
  {
    id: "all", title: "All series", hint: "",
    rank: () => 0, cells: (s) => ({ figure: s.latest, under: "latest", story: counted(s.runs, "run") }),
  },
];

function sparkline(lines) {
  const scaled = lines.map((line) => line.map((value, i) => (i % 2 ? 33 - value * 0.3 : 4 + value * 1.42)));
  const dot = ([cx, cy], r) => h("circle", { cx, cy, r });
  return h("svg.spark", { viewBox: "0 0 150 36", "aria-hidden": "true" },
    scaled.map((line) => (line.length > 2 ? h("polyline", { points: line.join(" ") }) : dot(line, 1.2))),
    dot(scaled.at(-1).slice(-2), 2.5));
}

function seriesRow(section, series) {
  const { figure, under, story, remark } = section.cells(series);
  return h("li", h("a.row", { href: link(`series/${series.id}`) },
    h("div.name", h("strong", series.case), h("small", `${series.metric} · ${profileOf(series)}`)),
    sparkline(series.spark),
    h("div.figure", h("strong", figure), h("small", under)),
    h("div.story", h("span", story), remark && h("small", { title: remark }, remark))));
}

/** A regression that both a paired and an absolute series show is listed once, by the paired one. */
function withoutTwins(list) {
  const key = (s) => JSON.stringify([s.case, s.metric, s.profile]);
  const paired = new Set(list.filter((s) => s.paired).map(key));
  return list.filter((s) => s.paired || !paired.has(key(s)));
}

function matching(site, section, view) {
  const words = (view.q ?? "").toLowerCase().split(/\s+/);
  const from = view.days ? site.latest.time - 86400 * view.days : -Infinity;
  const found = site.series.filter((s) => {
    const text = [s.case, ...s.formerIds, s.metric, profileOf(s)].join(" ").toLowerCase();
    return section.rank(s) != null && words.every((word) => text.includes(word))
      && (view.metric || s.metric) === s.metric && (view.profile || s.profile) === s.profile
      && (section.time?.(s) ?? s.time) >= from;
  });
  return (section.time ? withoutTwins(found) : found).sort((a, b) => section.rank(b) - section.rank(a));
}

function leftOut({ notes, leftOut: files }) {
  const list = h("ul");
  const more = some(list, files, ({ file, cause }) => h("li", h("code", file), ` ${cause}`), 20);
  return [
    files.length > 0 && h("details.notice", h("summary", `${counted(files.length, "file")} left out`), list, more),
    notes.map((note) => h("p.muted", note)),
  ];
}

function overviewPage(site, view) {
  if (!site.series.length) {
    const advice = h("p", "Reports from ", h("code", "perfgate run"), " and ", h("code", "perfgate import"), " appear here.");
    return { title: "Overview", content: [h("h1", "No measurements yet"), advice, leftOut(site)] };
  }
  const results = h("div");
  const set = (name, value) => {
    view[name] = value;
    remember("", view);
    render();
  };
  const tiles = SECTIONS.map(({ id, title }) => h(`button.tile.${id}`,
    { type: "button", onclick: () => set("show", view.show === id ? "" : id) }, h("strong"), h("span", title)));

  function render() {
    fill(results, SECTIONS.map((section, index) => {
      const found = matching(site, section, view);
      const only = view.show === section.id;
      tiles[index].firstChild.textContent = found.length.toLocaleString("en");
      tiles[index].setAttribute("aria-pressed", only);
      tiles[index].classList.toggle("none", !found.length);
      if (view.show ? !only : !found.length && section.id !== "worse") return null;
      const list = h("ul.rows");
      const more = some(list, found, (series) => seriesRow(section, series), only ? 200 : 10);
      return h(`section.${section.id}`,
        h("div.heading", h("h2", section.title), h("span.muted", section.hint)),
        h("div.card", found.length ? [list, more] : h("p.empty", "Nothing here.")));
    }));
  }

  const choice = (name, label, options) => h("select", { "aria-label": label, onchange: (e) => set(name, e.target.value) },
    [["", label], ...options].map(([value, text]) => h("option", { value, selected: view[name] === value }, text)));
  const distinct = (field) => [...new Set(site.series.map((s) => s[field]))].sort().map((name) => [name, name]);
  const worse = matching(site, SECTIONS[0], {}).length;
  render();
  return {
    title: "Overview",
    content: [
      h("h1", worse ? `${worse.toLocaleString("en")} of ${site.series.length.toLocaleString("en")} series got worse` : "No series got worse"),
      h("p.muted", counted(site.runs, "run"), site.branch && [" on ", h("code", site.branch)], " · latest ",
        h("a", { href: link(`run/${site.latest.name}`) }, site.latest.place), ` · ${date(site.latest.time)} `,
        badge(site.latest.status)),
      leftOut(site),
      h("div.tiles", tiles),
      h("div.filters", { role: "search" },
        h("input", {
          type: "search", value: view.q, placeholder: "Search cases  ( / )", "aria-label": "Search",
          oninput: (event) => set("q", event.target.value),
        }),
        choice("metric", "Any metric", distinct("metric")),
        choice("profile", "Any profile", distinct("profile")),
        choice("days", "Any time", ["7", "30", "90"].map((days) => [days, `Last ${days} days`]))),
      results,
    ],
  };
}
