import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from perfgate.common.problems import PerfgateError
from perfgate.history.site import write_site
from tests.history.archives import Archive, inputs
from tests.support import Workspace

MARKUP = "s/<img src=x onerror=alert(1)></script>'\\\"%{x}é\u2028"


def build(archive, site):
    return write_site(archive.load(), "project", archive.directory, site)


def test_a_build_keeps_other_files_and_removes_only_its_own_stale_ones(project):
    archive, site = Archive(project.root), project.root / "site"
    mine = [project.write(name, "mine") for name in ("site/CNAME", "site/runs/abc.js", "site/assets/logo.js")]
    kept, gone = archive.count(1), archive.count(2, name="s/gone")
    build(archive, site)
    before = (site / f"runs/{kept.stem}.js").stat().st_ino
    gone.unlink()
    build(archive, site)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert {path.stem for path in (site / "runs").iterdir()} == {"abc", kept.stem}
    assert len(list((site / "series").iterdir())) == 1
    assert (site / f"runs/{kept.stem}.js").stat().st_ino == before


@pytest.mark.parametrize("name", ["index.html", "assets/style.css"])
def test_a_file_that_is_not_the_dashboards_stops_the_build_before_any_write(project, name):
    mine = project.write(f"site/{name}", "mine")
    with pytest.raises(PerfgateError, match=r"dashboard\.occupied"):
        build(Archive(project.root), project.root / "site")
    assert [path for path in (project.root / "site").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("dashboard") / "my projéct #1")
    archive = Archive(project.root)
    for run in range(12):
        late = run >= 6
        values = {
            "s/slower": 120 if late else 100,
            MARKUP: 300 if late else 100,
            "s/faster": 50 if late else 99,
        }
        evidence = {MARKUP: {"head": {"__proto__": "<script>alert(2)</script>"}}}
        context = {"commit": project.commit(f"<b>change {run}</b>"), "host": {"name": "private-host"}}
        archive.store(inputs(values), evidence, **context)
        archive.add(80, name="s/slower", profile="arm", context=context)
        archive.pair(1, f"c{run + 1}", f"c{run}")
    archive.add(1).write_bytes(b"damaged")
    assert project.perfgate("dashboard", "--output", "site").returncode == 0
    return project.root / "site"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, site):
    """The overview, opened from its file. No test may cause an error, a dialog or an outside request."""
    page, faults = browser.new_page(), []
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto((site / "index.html").as_uri())
    settle(page, ".tiles")
    yield page
    page.close()
    assert faults == []
    assert all(url.startswith((site.as_uri(), "http://127.0.0.1:")) for url in page.requests)


def settle(page, selector):
    page.wait_for_selector(f"main[aria-busy=false] {selector}")


def names(page, section):
    return page.locator(f"section.{section} .name strong").all_text_contents()


def test_the_first_screen_says_what_got_worse_without_loading_the_charts(page, site):
    assert (names(page, "worse"), names(page, "better")) == ([MARKUP, "s/slower"], ["s/faster"])
    row = page.locator("section.worse .row").last.inner_text()
    assert "▲ +20.0%" in row
    assert "<b>change 6</b>" in row
    assert "1 file left out" in page.inner_text("main")
    assert not any("plotly" in url for url in page.requests)
    assert not any(b"private-host" in path.read_bytes() for path in site.rglob("*.js"))


def test_search_and_filters_live_in_the_link_on_a_static_host(page, site):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parent)
    ) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{host.server_port}/site/")
            settle(page, ".tiles")
            page.keyboard.type("/SLOW")
            page.select_option("[aria-label='Any profile']", "arm")
            page.reload()
            settle(page, ".tiles")
        finally:
            host.shutdown()
    assert (names(page, "worse"), names(page, "all")) == ([], ["s/slower"])


def test_a_series_zooms_overlays_and_leads_to_its_run_by_keyboard_and_mouse(page):
    page.locator("section.worse .row").last.press("Enter")
    settle(page, ".cursor")
    chart = page.locator(".chart")
    overlaid = "chart => chart.data.some(trace => Math.round(trace.y[0]) === 80)"
    assert chart.evaluate(overlaid)
    assert chart.locator(".annotation").all_text_contents() == ["▲ +20.0%"]
    page.get_by_label("arm").uncheck()
    for key in ("Home", "ArrowRight", "+"):
        chart.press(key)
    page.reload()
    settle(page, ".cursor")
    assert not chart.evaluate(overlaid)
    assert chart.evaluate("chart => chart.layout.xaxis.range[1]") < 15
    assert "<b>change 1</b>" in page.inner_text(".readout")
    chart.hover(position={"x": 90, "y": 150})
    page.get_by_text("<b>change 0</b>").wait_for()
    page.mouse.down()
    page.mouse.up()
    settle(page, ".detail")
    assert "<b>change 0</b>" in page.inner_text("main")
    page.go_back()
    settle(page, ".cursor")
    whole = page.url
    page.locator(".chart .nsewdrag").drag_to(
        page.locator(".chart"), target_position={"x": 90, "y": 150}, force=True, steps=4
    )
    assert page.url != whole


def test_a_run_shows_samples_hashes_and_evidence_as_text_on_a_dark_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#theme")
    fits = "document.documentElement.scrollWidth <= 360"
    for target, arrival in (("section.worse .row", ".cursor"), (".readout a", ".detail .scatterlayer")):
        assert page.evaluate(fits)
        page.locator(target).first.click()
        settle(page, arrival)
    assert page.evaluate(fits)
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
    assert page.locator(".detail h2").text_content().startswith(MARKUP)
    assert '"__proto__": "<script>alert(2)</script>"' in page.text_content(".detail pre")
    assert page.locator(".detail .point").count() == 48
    assert "5" * 64 in page.inner_text("main")
    assert page.locator("main img, main script").count() == 0
