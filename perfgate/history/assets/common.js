// What the pages share. Text from reports only ever becomes text nodes, and is never handed to plotly.
"use strict";

/** An element: `h("a.row", {href}, child, …)`. Children are nodes or text; empty ones are skipped. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const drawn = ["svg", "polyline", "circle"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node[name] = value;
      else if (value != null && value !== false) node.setAttribute(name, value);
    }
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Data files are scripts that call this, because a page opened from a file path cannot fetch. */
function received(text) {
  document.currentScript.payload = JSON.parse(text);
}

const loading = new Map();

function load(path) {
  if (!loading.has(path)) {
    loading.set(path, new Promise((resolve, reject) => {
      const script = h("script", { src: `${path}?${document.documentElement.dataset.build}` });
      script.onload = () => resolve(script.payload);
      script.onerror = () => {
        loading.delete(path);
        reject(new Error(`${path} is not part of this site.`));
      };
      document.head.append(script);
    }));
  }
  return loading.get(path);
}

function link(path, view = {}) {
  const query = new URLSearchParams(Object.entries(view).filter(([, value]) => value)).toString();
  return `#/${path}${query && "?" + query}`;
}

/** Keeps the view in the address, so that a copied link or the back button restores it. */
function remember(path, view) {
  history.replaceState(null, "", link(path, view));
}

const LADDERS = [{ ns: 1, us: 1e3, ms: 1e6, s: 1e9 }, { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 }];

/** The unit that suits values of about this size, and what to multiply by to get there. */
function suited(value, unit) {
  if (unit === "ratio") return { factor: 1, suffix: "x" };
  const [base, per] = unit.split("/");
  const rate = per && per !== "iteration" ? `/${per}` : "";
  const ladder = LADDERS.find((steps) => Object.hasOwn(steps, base));
  if (!ladder) return { factor: 1, suffix: (base === "count" ? "" : ` ${base}`) + rate };
  const fits = Object.keys(ladder).findLast((step) => value * ladder[base] >= ladder[step]) ?? base;
  return { factor: ladder[base] / ladder[fits], suffix: ` ${fits}${rate}` };
}

/** How many of the smallest unit of its kind a unit is. */
function sizeOf(unit) {
  const [base, per] = unit.split("/").map((name) => LADDERS.find((steps) => Object.hasOwn(steps, name))?.[name]);
  return (base ?? 1) / (per ?? 1);
}

function quantity(value, unit) {
  const { factor, suffix } = suited(+value, unit);
  const scaled = value * factor;
  const digits = scaled >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return scaled.toLocaleString("en", digits) + suffix;
}

const percent = (ratio) => `${ratio < 1 ? "" : "+"}${(100 * (ratio - 1)).toFixed(1)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const date = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ") + " UTC";
const arrow = (change) => (change.percent.startsWith("-") ? "▼" : "▲");
const profileOf = (series) => series.profile + (series.paired ? ", paired" : "");

const STATUSES = ["error", "failed", "skipped", "inconclusive", "passed"];
const SIGNS = { error: "!", failed: "✕", skipped: "–", inconclusive: "?", passed: "✓", imported: "↓" };
const badge = (status) => h(`span.badge.${Object.hasOwn(SIGNS, status) ? status : "error"}`, `${SIGNS[status]} ${status}`);

function table(header, rows) {
  const head = h("thead", h("tr", header.map((name) => h("th", { scope: "col" }, name))));
  return h("div.scroll", h("table", head, rows));
}

/** Fills `parent` with the first `first` items, and offers the rest in steps. */
function some(parent, items, render, first) {
  let shown = 0;
  const more = h("button.more", { type: "button", onclick: () => show(200).querySelector("a")?.focus() });
  const show = (count) => {
    const nodes = items.slice(shown, shown + count).map(render);
    parent.append(...nodes);
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show ${Math.min(200, items.length - shown)} more`;
    return nodes[0];
  };
  show(first);
  return more;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function plot(node, traces, layout) {
  const axis = { gridcolor: colour("grid"), linecolor: colour("border"), zeroline: false, automargin: true };
  return Plotly.react(node, traces.map((trace) => ({ type: "scatter", hoverinfo: "skip", ...trace })), {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, color: colour("muted"), size: 12 },
    margin: { l: 8, r: 12, t: 28, b: 8 },
    showlegend: false,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { displayModeBar: false, responsive: true, showTips: false });
}

/** An axis suffix that plotly cannot take for markup. */
const plain = (suffix) => suffix.replace(/[^\w /]/g, "");

function legend(...entries) {
  const item = ([sign, name, text]) => h("li", h("b", { style: `color: var(--${name})`, "aria-hidden": "true" }, sign), text);
  return h("ul.legend", entries.filter(Boolean).map(item));
}
