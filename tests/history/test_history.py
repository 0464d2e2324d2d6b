import json
import os

import pytest
from msgspec.structs import replace

from perfgate.common.problems import PerfgateError
from perfgate.corpus.model import Bound, Bounds, Performance, Relation
from perfgate.driver import archive as files
from perfgate.driver.files import cache_dir
from perfgate.history import index
from perfgate.history.output import as_lines
from perfgate.judge.inputs import Fault, ImportedCase, ImportedInputs, ImportedMetric, MergedInputs, Shard
from tests.history.archives import Archive, inputs, steps


@pytest.fixture
def archive(project):
    return Archive(project.root)


def text(archive):
    return "\n".join(line.text for line in as_lines(archive.load(), everything=False))


def imported(value, unit="ms", **environment):
    case = ImportedCase(id="bench[x]", metrics={"run.elapsed": ImportedMetric(unit=unit, value=str(value))})
    return ImportedInputs(runner="test", format="hyperfine", environment=environment, cases=(case,))


def test_the_command_prints_steps_and_names_damaged_files_beside_clean_json(project, archive):
    for value in [100] * 6 + [120] * 6:
        archive.add(value)
    archive.add(500).write_bytes(b"{")
    done = project.perfgate("history", "--json")
    (series,) = json.loads(done.stdout)
    assert (series["case"], series["metric"], steps(series)) == ("s/a", "run.elapsed", [(6, 1.2)])
    assert (done.returncode, "archive.altered" in done.stderr) == (0, True)
    assert "+20.0%   100 us → 120 us" in project.perfgate("history", "--case", "s/*").stdout


def test_an_empty_archive_says_how_to_fill_it(archive):
    assert archive.series() == []
    assert "No measurements yet" in text(archive)


def test_a_mistyped_case_or_branch_is_an_error(archive):
    archive.count(1)
    with pytest.raises(PerfgateError, match='Did you mean "s/a"'):
        archive.load(cases=["s/b"])
    with pytest.raises(PerfgateError, match=r"history\.unknownBranch"):
        archive.load(branch="--all")


def test_runs_go_in_commit_order_and_a_step_names_its_commits(project, archive):
    commits = [project.commit(f"change {number}") for number in range(6)]
    for number, value in ((5, 30), (0, 10), (4, 20), (1, 10)):
        archive.count(value, context={"commit": commits[number]})
    assert steps(archive.only()) == [(2, 2), (3, 1.5)]
    assert f"{commits[1][:7]}..{commits[4][:7]}   3 commits" in text(archive)
    assert f"{commits[5][:7]}   change 5" in text(archive)
    project.git("checkout", "-q", commits[1])
    assert steps(archive.only()) == [(2, 2), (3, 1.5)]


def test_commits_that_git_lacks_go_by_time(project, archive):
    known = project.commit()
    for commit, value in (("a" * 40, 1), (known, 2), ("b" * 40, 6)):
        archive.count(value, context={"commit": commit, "branch": "main"})
    assert steps(archive.only()) == [(1, 2), (2, 3)]


def test_other_branches_stay_out_until_asked_for_or_merged(project, archive):
    archive.count(10, context={"commit": project.commit(), "branch": "main"})
    project.git("checkout", "-q", "-b", "topic")
    archive.count(20, context={"commit": project.commit("topic"), "branch": "topic"})
    archive.count(90, context={"commit": "f" * 40, "branch": "deleted"})
    project.git("checkout", "-q", "main")
    assert archive.only()["runs"] == 1
    assert "2 runs of commits that are not on this branch" in archive.load().timeline.notes[0]
    assert steps(archive.only(branch="topic")) == [(1, 2)]
    project.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
    assert steps(archive.only()) == [(1, 2)]


def test_uncommitted_changes_are_never_blamed_on_the_commit(project, archive):
    first = project.commit()
    archive.count(10, context={"commit": first})
    archive.count(50, context={"commit": first, "dirty": True})
    assert f"{first[:7]}+   with uncommitted changes" in text(archive)
    archive.count(10, context={"commit": project.commit()})
    assert (archive.only()["runs"], steps(archive.only())) == (2, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cpu": "New CPU"}, "machine: Old CPU ×2, linux x86_64 → New CPU"),
        ({"case": {"input": {"size": 2}}}, "workload"),
        ({"case": {"directives": {"steps": []}}}, "workload"),
    ],
)
def test_numbers_that_are_not_comparable_break_the_line(archive, change, cause):
    for value, options in [(100, {})] * 5 + [(200, change)] * 5:
        archive.add(value, **options)
    series = archive.only()
    assert (steps(series), [each["index"] for each in series["breaks"]]) == ([], [5])
    assert series["breaks"][0]["cause"].startswith(cause)


def test_two_kinds_of_runner_in_turn_make_two_lines_that_each_show_the_step(archive):
    for run in range(20):
        archive.add((100, 300)[run % 2] * (1.2 if run >= 10 else 1), cpu=f"CPU {run % 2}")
    assert steps(archive.only()) == [(10, 1.2), (11, 1.2)]
    assert "+20.0% WORSE" in text(archive)


def test_a_portable_count_survives_a_new_machine_and_version_which_its_step_mentions(archive):
    archive.count(10, profile="portable")
    archive.count(15, profile="portable", cpu="New CPU", version="2", case={"title": "New", "line": 9})
    assert (steps(archive.only()), archive.only()["breaks"]) == ([(1, 1.5)], [])
    assert "version of a: 1 → 2" in text(archive)


def test_a_renamed_case_keeps_its_history_and_its_old_name_can_be_used_again(archive):
    archive.count(10, name="s/a")
    archive.count(20, name="s/b", case={"former_ids": ("s/a",)})
    archive.count(60, name="s/c", case={"former_ids": ("s/b",)})
    archive.count(7, name="s/a")
    assert {each["case"]: steps(each) for each in archive.series()} == {"s/a": [], "s/c": [(1, 2), (2, 3)]}


def test_paired_ratios_chain_across_changing_hardware(archive):
    for run in range(12):
        archive.pair(
            1.2 if run == 7 else 1, f"c{run + 1}", f"c{run}", speed=1 + run % 3, cpu=f"CPU {run % 3}"
        )
    series = archive.only()
    assert (series["paired"], steps(series), series["breaks"]) == (True, [(7, 1.2)], [])
    assert series["latest"] == pytest.approx(1.2, abs=0.02)


@pytest.mark.parametrize("runs", [4, 14])
def test_ratios_to_one_fixed_base_are_not_multiplied(archive, runs):
    for run in range(runs):
        archive.pair(1.3 if run >= runs // 2 else 1, f"c{run}", "release")
    assert steps(archive.only()) == [(runs // 2, 1.3)]


def test_a_chain_breaks_at_a_base_that_only_a_dirty_tree_measured(archive):
    archive.pair(1.5, "c1", "c0", dirty=True)
    archive.pair(1.2, "c2", "c1")
    series = archive.only()
    assert series["breaks"] == [{"index": 1, "cause": "no earlier run measured its base"}]
    assert (steps(series), round(series["latest"], 2)) == ([(0, 1.5), (1, 1.2)], 1.2)


def test_slowdowns_that_each_pass_the_gate_show_as_drift(archive):
    for run in range(12):
        path = archive.pair(1.02, f"c{run + 1}", f"c{run}")
        assert files.load(path).status == "passed"
    (drift,) = archive.only()["drifts"]
    assert (drift["previousCommit"], drift["commit"]) == ("c0", "c12")
    assert drift["ratio"] == pytest.approx(1.02**12, rel=0.02)


def test_a_case_bound_to_another_has_a_series_of_their_ratio(archive):
    relation = Relation(metric="run.elapsed", to="s/b", maximum_ratio="9")
    bound = Performance(profiles={"portable": Bounds(relative=(relation,))})
    run = inputs({"s/a": 50, "s/b": 1}, base={"s/a": 100, "s/b": 1}, profile="portable")
    cases = (replace(run.cases[0], performance=bound), replace(run.cases[1], performance=None))
    samples = {"s/a": {"relative:s/b": run.samples["s/a"]["base"]}}
    archive.store(replace(run, base=None, cases=cases, samples=samples))
    assert (archive.only()["metric"], round(archive.only()["latest"], 2)) == ("run.elapsed / s/b", 0.5)


def test_imported_results_are_marked_converted_and_not_joined_across_machines(archive):
    for each in [imported(100)] * 4 + [imported(0.15, "s")] * 4 + [imported(1, "s", cpu="New")] * 4:
        archive.store(each)
    series = archive.only()
    assert (series["imported"], steps(series)) == (True, [(4, 1.5)])
    assert series["breaks"] == [{"index": 8, "cause": "cpu: none → New"}]


def test_a_merged_report_and_its_shards_count_once(archive):
    names = ("s/a", "s/b")
    shards = tuple(
        inputs({name: 10}, metric="run.calls", shard=Shard(index=number, count=2, selection=names))
        for number, name in enumerate(names, 1)
    )
    for shard in shards:
        archive.store(shard)
    assert [each["runs"] for each in archive.series()] == [1, 1]
    archive.store(MergedInputs(shards=shards))
    archive.store(MergedInputs(shards=shards))
    assert [each["runs"] for each in archive.series()] == [1, 1]


def test_bad_files_are_named_and_hide_nothing_even_once_cached(archive):
    good, later_damaged = archive.count(10), archive.count(99)
    assert archive.only()["runs"] == 2
    later_damaged.write_bytes(later_damaged.read_bytes().replace(b'"99"', b'"11"'))
    archive.count(50, fault=Fault(code="run.interrupted", message="", interrupted=True))
    for data in (b"[]", good.read_bytes().replace(b'"measured":"10"', b'"measured":"NaN"')):
        (archive.directory / files.name_for(data)).write_bytes(data)
    (archive.directory / "mine.json").write_bytes(good.read_bytes())
    codes = ["archive.altered", "history.interrupted", "history.unnamed", *["report.malformed"] * 2]
    assert sorted(problem.code for problem in archive.load().problems) == codes
    assert archive.only()["runs"] == 1


def test_the_index_reads_only_new_reports_and_rebuilds_itself(archive, monkeypatch, tmp_path):
    monkeypatch.setenv("PERFGATE_CACHE", str(tmp_path / "cache"))
    first, _ = archive.count(10), archive.count(20)
    archive.load()
    new, read, read_view = archive.count(60), [], index.read_view
    monkeypatch.setattr(index, "read_view", lambda path: read.append(path) or read_view(path))
    first.unlink()
    assert (steps(archive.only()), read) == ([(1, 3)], [new])
    (cache,) = (cache_dir() / "history").iterdir()
    cache.write_bytes(cache.read_bytes()[:-45] + bytes(45))
    assert steps(archive.only()) == [(1, 3)]
    monkeypatch.setenv("PERFGATE_CACHE", os.fspath(new))  # No directory can be made there.
    assert steps(archive.only()) == [(1, 3)]


@pytest.mark.parametrize(
    ("metric", "values", "worse", "better"),
    [
        ("run.calls", [10, 10, 15], "+50.0%", None),
        ("run.calls", [0, 0, 4], "from zero", None),
        ("run.calls", [4, 4, 0], None, "-100.0%"),
        ("run.calls", [10, 15, 15, 15, 10], None, "-33.3%"),
        ("run.calls", [10, 10, 1, 10, 10], None, None),
        ("run.calls", [10, 20, 20, 20, 12], "+20.0%", "-40.0%"),
        ("run.rate", [10, 10, 5], "-50.0%", None),
    ],
)
def test_a_series_stands_against_the_best_and_worst_level_it_held(archive, metric, values, worse, better):
    for value in values:
        archive.add(value, metric=metric)
    (story,) = archive.load().stories
    assert [shift and shift.net.percent for shift in (story.worse, story.better)] == [worse, better]


@pytest.mark.parametrize(("value", "near"), [(100, None), (109, pytest.approx(0.9))])
def test_a_value_is_near_its_bound_once_it_has_used_most_of_the_room(archive, value, near):
    archive.count(value, bound=Bound(unit="count/iteration", reference="100", tolerance_relative="0.1"))
    assert archive.load().stories[0].near == near


def test_the_worst_series_comes_first_and_names_stay_text(archive):
    for values in ({"a": 10, "b\x1b[2J\n::error::": 10}, {"a": 11, "b\x1b[2J\n::error::": 30}):
        archive.store(inputs(values, metric="run.calls"))
    assert text(archive).startswith("b\\x1b[2J\\n::error::   run.calls")


def test_one_runs_noise_is_not_handed_down_a_chain(archive):
    for run, ratio in enumerate([1, 1.003, 1.003, 1, 1.003, 1]):
        archive.pair(ratio, f"c{run + 1}", f"c{run}")
    assert archive.only()["latest"] == pytest.approx(1, abs=0.002)


def test_last_keeps_only_the_latest_runs(archive):
    for value in (1, 2, 6):
        archive.count(value)
    assert steps(archive.only(last=2)) == [(1, 3)]


def test_without_git_every_run_counts_whatever_branch_it_names(archive):
    for number, value in enumerate((1, 2, 6)):
        archive.count(value, context={"commit": f"c{number}", "branch": "main"})
    assert steps(archive.only()) == [(1, 2), (2, 3)]


def test_the_time_of_a_wrong_result_is_no_point(archive):
    run = inputs({"s/a": 1})
    wrong = replace(run.samples["s/a"]["bound"], wrong={"status": "rejected", "diagnostics": []})
    archive.add(100)
    archive.store(replace(run, samples={"s/a": {"bound": wrong}}))
    assert archive.only()["runs"] == 1


def test_numbers_of_any_size_give_valid_json_and_short_text(archive):
    for value in ("1e-300", "1e-60", "1e300"):
        for _ in range(4):
            archive.store(imported(value))
    assert len(json.loads(json.dumps(archive.only(), allow_nan=False))["changes"]) >= 1
    assert max(map(len, text(archive).splitlines())) < 130
