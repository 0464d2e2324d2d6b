"""A run without a base: phases, profiles, bounds, selection and statuses."""

import hashlib
import json
import shutil

import pytest

from tests.driver.cases import LAP, STEPS, bounded, codes, counted, measured, metric, related

MOON = {"profiles": ("moon-7",)}
PASSED = ("passed", None)


def requests(fake):
    return [json.loads(line) for line in fake.sent().splitlines() if line.startswith("{")]


def test_nothing_sent_to_an_adapter_tells_an_expectation_a_reference_or_a_tolerance(fake):
    lap = {"reference": 771771, "unit": LAP, "toleranceRelative": 0.4321, "maximum": 882882}
    fake.code(values={"s/a": "the-answer"})
    case, expect = bounded(value="the-answer", lap=lap, steps={"maximum": 993993, "unit": STEPS})
    expect["performance"] |= {
        "tolerance": "7.654%",
        "accept": [{"metric": "lap", "upTo": "31.31%", "reason": "why"}],
    }
    fake.suite((case, expect))
    fake.commit()
    assert fake.gate(against="HEAD", **MOON).status == "passed"
    assert "start --measure" in fake.sent()
    for request in requests(fake):
        canonical = json.dumps(request["cases"], sort_keys=True, separators=(",", ":"))
        assert request.pop("requestDigest") == hashlib.sha256(canonical.encode()).hexdigest()
        [sent] = request.pop("cases")
        assert request == {"formatVersion": 1}
        assert sent.keys() - {"measurement"} == {"id", "nonce", "input"}
        assert (sent["id"], sent["input"]) == ("s/a", {})
        if asked := sent.get("measurement"):
            assert asked.keys() == {"profile", "iterations", "warmupIterations", "metrics"}
            assert all(each.keys() == {"id", "unit"} for each in asked["metrics"])
    for secret in ("the-answer", "771771,", '"771771', "0.4321", "7.654", "31.31", "toler", "maxim", "refer"):
        assert secret not in fake.sent()
    assert len({each["requestDigest"] for each in requests(fake)}) == len(requests(fake))


@pytest.mark.parametrize(
    ("observation", "outcome"),
    [
        ({"status": "ok", "value": 2}, ("failed", "correctness.mismatch")),
        ({"status": "error", "detail": "crashed"}, ("error", "adapter.caseError")),
    ],
)
def test_nothing_is_measured_after_any_case_fails_correctness(fake, observation, outcome):
    fake.code(observations={"s/b": observation})
    fake.suite(counted("a"), ({"id": "b", "input": {}}, {"value": 1}))
    report = fake.gate(**MOON)
    assert (report.status, codes(report)) == (outcome[0], [("skipped", "measure.blocked"), outcome])
    assert "--measure" not in fake.sent()


def test_a_result_that_goes_wrong_while_timed_fails(fake):
    fake.code(timed={"s/a": {"value": 2}, "s/b": {"value": 2}})
    fake.suite(counted("a"), bounded("b", lap={"maximum": 1000, "unit": LAP}))
    assert codes(fake.gate(**MOON)) == [("failed", "correctness.timedMismatch")] * 2


BOUNDS = [
    ({"reference": 0.7, "toleranceAbsolute": 0.1}, "0.8", "0.8", "0.8000000001"),
    ({"reference": 10, "toleranceRelative": 0.1, "toleranceAbsolute": 5, "maximum": 12}, "11", "0", "11.01"),
    ({"reference": 10, "toleranceRelative": 0.5, "maximum": 12}, "12", "12", "13"),
    ({"maximum": 0}, "0", "0", "1e-30"),
    ({"direction": "higher", "minimum": 5}, "5", "5", "4.99"),
    ({"direction": "higher", "reference": 10, "toleranceRelative": 0.1, "minimum": 5}, "9", "1e6", "8.99"),
    ({"direction": "higher", "reference": 0.8, "toleranceAbsolute": 0.1}, "0.7", "0.7", "0.69"),
]


@pytest.mark.parametrize("declared", [True, False], ids=["exact", "own aggregation"])
def test_one_reading_is_judged_in_decimal_arithmetic(fake, declared):
    costs, cases = {}, []
    for number, (bound, _, passing, failing) in enumerate(BOUNDS):
        costs |= {f"s/p{number}": passing, f"s/f{number}": failing}
        cases += [bounded(f"{kind}{number}", steps={**bound, "unit": STEPS}) for kind in "pf"]
    fake.code(costs=costs, describe={} if declared else {"metrics": []})
    fake.suite(*cases)
    report = fake.gate(**MOON)
    assert codes(report) == [PASSED, ("failed", "performance.bound")] * len(BOUNDS)
    assert [metric(report, "steps", 2 * n).allowed for n in range(len(BOUNDS))] == [
        each[1] for each in BOUNDS
    ]
    assert fake.sent().count("--measure") == 1
    assert report.measurement_evidence["s/p0"] == {"head": {"steps": {"source": "code.json"}}}


def test_a_bound_may_use_another_unit_of_its_dimension(fake):
    fake.code(
        describe={"metrics": [{"id": "heap", "unit": "B", "exact": True}]}, costs={"s/a": 1024, "s/b": 1025}
    )
    fake.suite(*(bounded(name, heap={"maximum": 1, "unit": "KiB"}) for name in "ab"))
    report = fake.gate(**MOON)
    assert [case.status for case in report.cases] == ["passed", "failed"]
    assert (metric(report, "heap").measured, metric(report, "heap").unit) == ("1", "KiB")


def test_a_time_bound_is_judged_over_fresh_processes(fake):
    fake.code(jitter=0.02, costs={"s/a": 100, "s/b": 130, "s/c": 100, "s/d": 100})
    referenced = {"reference": 0.1, "unit": "ms/iteration", "toleranceRelative": 0.1}
    fake.suite(
        bounded("a", lap=referenced),
        bounded("b", lap=referenced),
        bounded("c", lap={"maximum": 110, "unit": LAP}),
        bounded("d", lap={"maximum": 90, "unit": LAP}),
    )
    report = fake.gate(**MOON)
    assert [case.status for case in report.cases] == ["passed", "failed", "passed", "failed"]
    low, high = map(float, metric(report).interval)
    assert 0.09 < low < float(metric(report).measured) < high < 0.11
    assert fake.sent().count("--measure") == metric(report).rounds > 5


def test_a_limit_inside_the_noise_is_inconclusive_when_the_budget_ends(fake):
    fake.code(jitter=0.5)
    fake.suite(bounded(lap={"maximum": 96, "unit": LAP}))
    done = fake.run("--profile", "moon-7", "--budget", "0.4")
    assert (done.returncode, done.report["status"]) == (4, "inconclusive")


def test_authored_counts_are_used_and_absent_ones_are_calibrated_and_recorded(fake):
    case, expect = bounded("a", lap={"maximum": 1000, "unit": LAP})
    fake.code(costs={"s/a": 10, "s/b": 10})
    fake.suite(
        ({**case, "performance": {"iterations": 7, "warmupIterations": 3}}, expect),
        ({**case, "id": "b"}, expect),
    )
    samples = fake.gate(**MOON).inputs.samples
    assert (samples["s/a"]["bound"].iterations, samples["s/a"]["bound"].warmup_iterations) == ((7,), (3,))
    assert samples["s/b"]["bound"].iterations[0] > 7


def test_bounds_between_cases_are_judged_on_their_ratio(fake):
    fake.code(jitter=0.3, costs={"s/scan": 1000, "s/a": 190, "s/b": 210, "s/c": 200, "s/d": 100})
    fake.suite(
        measured("scan"),
        related("a", "scan", maximumRatio=0.2),
        related("b", "scan", maximumRatio=0.2),
        related("c", "scan", "steps", maximumRatio=0.2),
        related("d", "scan", "steps", minimumRatio=0.2),
    )
    failed = ("failed", "performance.relative")
    assert codes(fake.gate(**MOON)) == [PASSED, PASSED, failed, PASSED, failed]
    assert [case.id for case in fake.gate(cases=("s/c",), **MOON).cases] == ["s/scan", "s/c"]


def test_a_bound_that_cannot_be_judged_is_an_error(fake):
    metrics = [
        {"id": "lap", "unit": LAP, "pairedOnly": ["moon-7"]},
        {"id": "rate", "unit": "count/s", "direction": "higher"},
    ]
    fake.code(describe={"metrics": metrics})
    fake.suite(
        bounded("a", lap={"maximum": 1000, "unit": LAP}),
        bounded("b", rate={"maximum": 1000, "unit": "B"}),
        bounded("c", rate={"maximum": 1000, "unit": "count/s"}),
        bounded("d", lpa={"maximum": 1000, "unit": LAP}),
        counted("e", profile="any"),
    )
    expected = ["bound.notPortable", "bound.unit", "bound.direction", "metric.unknown", "profile.noneApplies"]
    assert codes(fake.gate(**MOON)) == [("error", code) for code in expected]


def test_each_case_takes_the_first_profile_that_is_offered_fits_and_has_bounds(fake):
    fake.write("profiles/huge.toml", 'accepts = ["moon-*"]\n[machine]\nminimumCores = 100000')
    fake.write("profiles/foreign.toml", 'accepts = ["mars"]')
    fake.write("profiles/ours.toml", 'accepts = ["mars", "moon-*"]')
    fake.configure(top='profiles = ["huge", "foreign", "ours", "any"]')
    bounds = {"metrics": {"steps": {"maximum": 100, "unit": STEPS}}}
    fake.suite(
        measured("a", profiles=dict.fromkeys(["any", "ours", "foreign", "huge"], bounds)),
        measured("b", profiles=dict.fromkeys(["any", "huge"], bounds)),
    )
    used = [(case.performance.profile, case.performance.advertised) for case in fake.gate().cases]
    assert used == [("ours", "moon-7"), ("any", "any")]
    [adapter] = json.loads(fake.perfgate("describe", "--json").stdout)["adapters"]
    described = {profile["id"]: profile for profile in adapter["profiles"]}
    assert (described["ours"]["fits"], described["ours"]["cases"]) == (True, ["s/a"])
    assert "100000 cores" in described["huge"]["reason"]
    assert "not mars" in fake.perfgate("describe").stdout


def test_exit_statuses(fake):
    fake.code(costs={"s/over": 101})
    fake.suite(counted("a"), counted("over"))
    for status, options in [
        (0, "--profile moon-7 --case s/a"),
        (0, "--no-measure"),
        (1, "--profile moon-7"),
        (2, "--profile moon-7 --profile mon-7 --case s/a"),
        (2, "--shard 3/2"),
        (3, ""),
    ]:
        assert fake.run(*options.split()).returncode == status, options


def test_a_selection_that_misses_is_refused(fake):
    assert fake.refusal().code == "selection.empty"
    fake.suite(counted("alpha"))
    problem = fake.refusal(cases=("s/*", "s/alhpa"))
    assert (problem.code, '"s/alpha"' in problem.message) == ("selection.noMatch", True)
    assert fake.refusal(adapter="fkae").code == "adapter.unknown"
    assert fake.sent() == ""


def test_capabilities_decide_between_an_error_and_a_declared_skip(fake):
    fake.suite({"id": "a"}, {"id": "b", "optional": ["gpu"]}, {"id": "c", "requires": ["gpu"]})
    assert fake.gate(cases=("s/a", "s/b")).status == "passed"
    assert fake.gate(cases=("s/b",)).status == "skipped"
    assert codes(fake.gate()) == [PASSED, ("skipped", "skip.capability"), ("error", "capability.missing")]
    assert '"s/b"' not in fake.sent()


def test_equal_runs_have_one_receipt_in_any_directory_and_other_code_has_another(fake, tmp_path):
    fake.suite(counted())
    first = fake.gate(**MOON)
    assert fake.gate(**MOON).receipt == first.receipt
    elsewhere = type(fake)(shutil.copytree(fake.root, tmp_path / "elsewhere"))
    assert elsewhere.gate(**MOON).receipt == first.receipt
    fake.write("lib.c", "int x;")
    assert fake.gate(**MOON).receipt != first.receipt
    assert len(list((fake.root / "reports").glob("*.json"))) == 3
    assert (
        first.source_documents["corpus/s.md"]
        == hashlib.sha256((fake.root / "corpus/s.md").read_bytes()).hexdigest()
    )


def test_shards_cover_the_selection_once_and_keep_bound_cases_together(fake):
    fake.suite(counted("a"), measured("b"), counted("c"), related("d", "b", "steps", maximumRatio=1))
    shards = [fake.gate(shard=(index, 4), **MOON) for index in (1, 2, 3, 4)]
    assert [[case.id for case in each.cases] for each in shards] == [["s/a"], ["s/b", "s/d"], ["s/c"], []]
    assert {each.status for each in shards} == {"passed"}


def test_it_runs_without_git(fake, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    fake.suite(counted())
    assert fake.gate(**MOON).status == "passed"
    assert fake.refusal(against="main").code == "git.missing"


def test_bounds_for_a_misspelled_profile_are_an_error_and_those_for_another_machine_are_not(fake):
    bounds = {"metrics": {"steps": {"maximum": 100, "unit": STEPS}}}
    fake.suite(
        *(
            measured(name, profiles={"moon-7": bounds, other: bounds})
            for name, other in (("a", "mono-7"), ("b", "moon-8"))
        )
    )
    assert codes(fake.gate(**MOON)) == [("error", "profile.misspelled"), PASSED]


def test_portable_is_defined_even_where_no_built_in_adapter_is_used(fake):
    fake.suite(counted())
    assert fake.gate(profiles=("portable", "moon-7")).status == "passed"


def test_an_adapter_cannot_excuse_itself_from_an_authored_case(fake):
    fake.code(observations={"s/b": {"status": "skipped", "detail": "too hard"}})
    fake.suite({"id": "a"}, {"id": "b"})
    assert fake.gate().status == "skipped"


def test_an_installed_copy_that_is_out_of_date_is_refused(fake):
    fake.write(".venv/pyvenv.cfg", "")
    fake.code(origins=[str(fake.write(".venv/lib/site-packages/pkg/core.py", "old")), str(fake.root)])
    fake.suite({"id": "a"})
    fake.write("lib/pkg/core.py", "old")
    assert fake.gate().status == "passed"
    fake.write("lib/pkg/core.py", "new")
    assert fake.gate().reason.code == "head.staleInstall"
