"""The steps that `--against` adds to a run: laying out another version, and hearing its side."""

from msgspec.structs import replace

from perfgate.common.problems import error
from perfgate.driver import against, origins
from perfgate.driver.checkout import (
    Version,
    check_out,
    commit_version,
    resolve_base,
    resolve_commit,
)
from perfgate.driver.gathering import Gate
from perfgate.driver.site import Site, build_recipe
from perfgate.judge.inputs import Base, Side


def find_base(gate: Gate) -> Version | None:
    request = gate.request
    if request.against is None or not request.measure:
        return None
    if not request.against.strip():
        raise error("against.empty", "--against is empty. If it comes from a variable, that is not set.")
    if request.head:
        return find_commit(gate, request.against)
    return resolve_base(gate.working, request.against, gate.project.config.paths.reports)


def find_commit(gate: Gate, ref: str) -> Version:
    return commit_version(gate.working, resolve_commit(gate.project.root, ref))


def stage(gate: Gate, side: str, version: Version) -> tuple[dict[str, str], dict[str, str]]:
    """Make `version` one side. Returns the benchmark sources, and those of them that it had to be given."""
    sources = against.benchmark_sources(gate.project, gate.working, gate.listing)
    overlay = against.overlay(sources, version.tree)
    site = gate.sites[side] = _site(gate, side, version, overlay)
    gate.sides[side] = Side(tree=site.tree.digest)
    gate.commits[side] = version.commit
    return sources, overlay


def hear_base(gate: Gate, version: Version) -> Base:
    """Build the base, check its correctness, and make sure that each side ran its own code."""
    gate.progress("Checking out the base", 0, 1)
    sources, overlaid = stage(gate, "base", version)
    gate.describe("base")
    pristine = _site(gate, "base", version, {}) if overlaid else gate.sites["base"]
    former = against.read_former(gate.project, gate.corpus, gate.listing, gate.request, pristine)
    trees = {side: site.tree for side, site in gate.sites.items()}
    head = gate.sides["head"]
    # If all of the project that an adapter loaded is benchmark source, that is the code under test too.
    inseparable = {name: own for name, own in head.origins.items() if sources.keys() >= set(own)}
    excluded = {}
    for case in gate.cases:
        mixed = (
            *gate.embedded.get(case.id, ()),
            *(() if case.discovered else inseparable.get(case.adapter, ())),
        )
        if reason := against.embedded(mixed, trees["head"], version.tree):
            excluded[case.id] = reason
    skipped = {name for name, seen in head.observations.items() if seen["status"] == "skipped"}
    wanted = (case for case in gate.cases if case.performance or case.id in skipped)
    gate.observe("base", gate.runnable("base", (case for case in wanted if case.id not in excluded)))
    for name, loaded in gate.loaded.items():
        if len(loaded) == len(trees):
            origins.check_sides(name, loaded, trees, gate.working)
    base = against.describe_base(
        gate.sides["base"], head, former, gate.listing, gate.cases, gate.request.cases
    )
    edited = {name: old for name, old in former.profiles.items() if old != gate.project.profiles.get(name)}
    own = version.tree
    return replace(
        base,
        self_check=(own.digest, base.side.artifacts) == (head.tree, head.artifacts),
        replaced=tuple(sorted(path for path in overlaid if own.prefix + path in own.files)),
        excluded=excluded,
        profiles=edited,
    )


def _site(gate: Gate, side: str, version: Version, overlay: dict[str, str]) -> Site:
    names = {*gate.listing.discoveries, *(case.adapter for case in gate.cases)}
    checkout = check_out(version, gate.working, overlay, build_recipe(gate.project.config, names))
    gate.ledger.secrets.add_place(checkout.tree.root)
    return gate.site(side, checkout)
