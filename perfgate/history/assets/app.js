// Routing and theme. The address after # holds the whole view.
"use strict";

const main = document.querySelector("main");
let visit = 0;

async function route() {
  const mine = ++visit;
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [kind, id = ""] = path.split("/");
  const view = Object.fromEntries(new URLSearchParams(query));
  main.setAttribute("aria-busy", "true");
  let page;
  try {
    const site = await load("assets/overview.js");
    document.getElementById("project").textContent = site.title;
    if (kind && !(["series", "run"].includes(kind) && /^[0-9a-f]+$/.test(id))) throw new Error("No such page.");
    page = await { series: seriesPage, run: runPage, "": overviewPage }[kind](site, view, id);
    page.title += ` · ${site.title}`;
  } catch (cause) {
    const advice = h("p", `${cause.message} `, h("a", { href: "#/" }, "Go to the overview"));
    page = { title: "Not found", content: [h("h1", "Not found"), advice] };
  }
  if (mine !== visit) return;
  for (const chart of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  document.title = page.title;
  fill(main, page.content);
  await page.draw?.();
  main.setAttribute("aria-busy", "false");
}

function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("perfgate-theme", theme);
    return localStorage.getItem("perfgate-theme");
  } catch {
    return theme; // Storage is turned off: the choice lasts for this page.
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(chosen) {
  const theme = storedTheme(chosen) ?? (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  document.getElementById("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  return route();
}

document.getElementById("theme").onclick = () => applyTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
prefersDark.onchange = () => applyTheme();

addEventListener("hashchange", () => {
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  route();
});

addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

applyTheme();
