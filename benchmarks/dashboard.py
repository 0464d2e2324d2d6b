"""The dashboard of a large archive: a cold build, a rebuild after one more report, and pages in Chromium.

    python -m benchmarks.dashboard [--reports 2000] [--metrics 200]

One real paired run of examples/history is the model. Its cases, with their raw samples and evidence, are
repeated to fill each report; only the results and the commit differ between reports, so these do not
replay. Half of the metrics are paired and half have a bound. Results have 2% noise and about three steps.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.support import print_table, timed
from examples.history.build import commit, perfgate, start
from perfgate.common.record import Json
from perfgate.driver import archive


def real_report(root: Path) -> Json:
    start(root)
    (root / "NEWS").write_text("A change.")
    commit(root, "Change something")
    perfgate(root, "run", "--against", "HEAD~1")
    (path,) = archive.archived(root / "reports")
    data = path.read_bytes()
    path.unlink()
    return json.loads(data)


def commits(root: Path, count: int) -> list[str]:
    entry = "commit refs/heads/long\ncommitter x <x@example.invalid> {0} +0000\ndata <<.\nChange {0}\n.\n"
    script = "".join(entry.format(number) for number in range(count))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=script, text=True, check=True)
    subprocess.run(["git", "symbolic-ref", "HEAD", "refs/heads/long"], cwd=root, check=True)
    return subprocess.check_output(["git", "rev-list", "--reverse", "HEAD"], cwd=root, text=True).split()


def reports(model: Json, history: list[str], metrics: int) -> Iterator[bytes]:
    inputs, random = model["inputs"], np.random.default_rng(0)
    sources = [inputs["cases"][number % len(inputs["cases"])] for number in range(metrics)]
    names = [f"{source['id']}-{number}" for number, source in enumerate(sources)]

    def repeated(by_case: Json) -> msgspec.Raw:
        filled = {name: by_case[source["id"]] for name, source in zip(names, sources, strict=True)}
        return msgspec.Raw(msgspec.json.encode(filled))

    model["measurementEvidence"] = repeated(model["measurementEvidence"])
    inputs["samples"] = repeated(inputs["samples"])
    inputs["cases"] = [{**source, "id": name} for name, source in zip(names, sources, strict=True)]
    for side in (inputs["head"], inputs["base"]["side"]):
        side["observations"] = repeated(side["observations"])
    machine = inputs["head"]["descriptions"]["python"]["performanceProfiles"][1]
    result, level = model["cases"][0], np.full(metrics, 5e4)
    check = result["performance"]["metrics"]["run.elapsed"]
    for number in range(1, len(history)):
        base = level
        level = base * np.where(
            random.random(metrics) < 3 / len(history), random.uniform(0.8, 1.3, metrics), 1
        )
        values = level * np.exp(0.012 * random.standard_t(3, metrics))
        model["cases"] = []
        for place, (name, value, old) in enumerate(zip(names, values.tolist(), base.tolist(), strict=True)):
            kind, profile = ("bound", machine) if place % 2 else ("base", "portable")
            figures: Json = {
                "measured": f"{value:.6g}",
                "reference": f"{old:.6g}",
                "allowed": f"{old * 1.1:.6g}",
            }
            figures |= {"kind": kind, "interval": [f"{value * 0.94:.6g}", f"{value * 1.06:.6g}"]}
            performance = {
                "profile": profile,
                "advertised": profile,
                "metrics": {"run.elapsed": check | figures},
            }
            model["cases"].append(result | {"id": name, "performance": performance})
        when = datetime.fromtimestamp(1.7e9 + 30000 * number, UTC).isoformat()
        model["context"] |= {"commit": history[number], "baseCommit": history[number - 1], "time": when}
        yield msgspec.json.encode(model)


def page_seconds(site: Path) -> list[float]:
    """From asking for the overview until its rows are painted, then from a click until the chart is."""
    from playwright.sync_api import sync_playwright

    painted = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    trials = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page = browser.new_page()
            times = [time.perf_counter()]
            page.goto((site / "index.html").as_uri())
            for ready in (".row", ".cursor"):
                page.wait_for_function(
                    "(query) => document.querySelector(query)", arg=f"[aria-busy=false] {ready}"
                )
                page.evaluate(painted)
                times.append(time.perf_counter())
                page.evaluate("document.querySelector('.row')?.click()")
            trials.append(np.diff(times))
            page.close()
    return [statistics.median(column) for column in zip(*trials, strict=True)]


def measure(scratch: Path, count: int, metrics: int) -> list[str]:
    root, site = scratch / "project", scratch / "site"
    made = reports(real_report(root), commits(root, count + 2), metrics)

    def build(*arguments: str) -> str:
        done = timed([sys.executable, "-m", "perfgate", *arguments], root)
        assert done.exit_status == 0 and f"{metrics:,} series" in done.output, done.output
        return f"{done.seconds:.1f} s, {done.peak_mib:.0f} MiB"

    timings = []
    for wanted in (count, 1):
        for _, data in zip(range(wanted), made, strict=False):
            (root / "reports" / archive.name_for(data)).write_bytes(data)
        timings.append(build("dashboard", "--output", str(site)))
    sizes = (sum(path.stat().st_size for path in top.rglob("*")) for top in (root / "reports", site))
    return [
        f"{count:,} × {metrics}",
        " / ".join(f"{size / 1e6:,.0f}" for size in sizes),
        *timings,
        build("history"),
        *(f"{seconds:.2f} s" for seconds in page_seconds(site)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=2000)
    parser.add_argument("--metrics", type=int, default=200)
    options = parser.parse_args()
    header = ["Reports × metrics", "Archive / site, MB", "Cold build", "Rebuild", "`history`"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = str(Path(scratch, "cache"))
        row = measure(Path(scratch), options.reports, options.metrics)
    print_table([*header, "First page", "First chart"], [row])


if __name__ == "__main__":
    main()
