import pytest

from perfgate.driver import archive
from perfgate.judge.inputs import Fault, Shard
from perfgate.report.codec import encode
from tests.reports.builders import invoke, report_of, timed

NAMES = ("s/a", "s/b", "s/c")


def shard(index, ratio=1, *, count=3, selection=NAMES, name=None, options=None, base=None, **fields):
    options = {"shard": Shard(index=index, count=count, selection=selection), **(options or {})}
    entry = timed(name or NAMES[index - 1], ratio)
    return encode(report_of(entry, base=base or {}, options=options, seed=index, **fields))


@pytest.fixture
def merge(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return lambda *shards: invoke(
        "merge", *(project.write(f"{n}.json", data) for n, data in enumerate(shards))
    )


def test_shards_in_any_order_make_one_report_that_replays(project, merge):
    status, output = merge(shard(3), shard(1), shard(2))
    assert status == 0 and output.splitlines()[-1].startswith("PASSED: 3 passed")
    merge(shard(1), shard(2), shard(3))
    [path] = archive.archived(project.root / "reports")
    report = archive.load_evidence(path)
    assert tuple(case.id for case in report.cases) == tuple(report.measurement_evidence) == NAMES


def test_one_failed_shard_fails_the_gate(merge):
    status, output = merge(shard(1), shard(2, 1.5), shard(3))
    assert status == 1 and "rerun: perfgate run --against main --case s/b" in output


@pytest.mark.parametrize(
    ("third", "said"),
    [
        (None, "merge.missing] Only 2 of 3 shards are here, without 3/3"),
        (shard(2), "merge.repeated] Shard 2/3 is also in"),
        (shard(3, tree="another commit"), "in the source tree"),
        (shard(3, base={"tree": "another base"}), "in the base"),
        (shard(3, count=4), "in the number of shards"),
        (shard(3, selection=(*NAMES, "s/d")), "in the selected cases"),
        (shard(3, options={"tolerance": "0.5"}), "in the options"),
        (shard(3, documents={"corpus/s.md": "0"}), "in the bytes of corpus/s.md"),
        (encode(report_of(timed("s/c"), base={})), "It is not a shard"),
        (shard(3, 2).replace(b'"status":"failed"', b'"status":"passed"'), "replay.diverged"),
        (shard(3, fault=Fault(code="run.interrupted", message="", interrupted=True)), "report.noReceipt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_missing_repeated_or_foreign_shard_is_refused(project, merge, third, said):
    status, output = merge(shard(1), shard(2), *filter(None, [third]))
    assert status == 2 and said in output
    assert not archive.archived(project.root / "reports")


def test_a_refused_merge_leaves_no_earlier_report_in_its_place(project, merge):
    paths = [project.write(f"{index}.json", shard(index)) for index in (1, 2, 3)]
    assert invoke("merge", *paths, "--output", "all.json")[0] == invoke("replay", "all.json")[0] == 0
    assert invoke("merge", *paths, "--output", paths[0])[0] == 2 and paths[0].exists()
    assert invoke("merge", *paths[1:], "--output", "all.json")[0] == 2
    assert not (project.root / "all.json").exists()


def test_shards_that_leave_out_a_case_are_an_error(merge):
    status, output = merge(shard(1), shard(2), shard(3, name="s/b"))
    assert status == 2 and "shard.incomplete" in output
