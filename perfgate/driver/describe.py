"""What each adapter offers here, and which cases each profile covers."""

from collections.abc import Iterator

import msgspec

from perfgate.common.problems import some
from perfgate.common.record import Json
from perfgate.driver.gate import opened
from perfgate.driver.options import RunRequest
from perfgate.driver.project import Project
from perfgate.judge.plan import declared
from perfgate.judge.profiles import offer


def describe_project(project: Project, request: RunRequest) -> Json:
    with opened(project, request) as gate:
        cases = gate.corpus.cases
        used = dict.fromkeys([*(case.adapter for case in cases), *project.config.adapters])
        adapters = []
        for name in [request.adapter] if request.adapter else list(used) or ["python", "command"]:
            description = gate.sites["head"].adapter(name).description
            covered: dict[str, list[str]] = {}
            for case in cases:
                if case.performance and name in (case.adapter, request.adapter):
                    for profile in case.performance.profiles:
                        covered.setdefault(profile, []).append(case.id)
            profiles = []
            for profile in dict.fromkeys([*description.performance_profiles, *project.profiles, *covered]):
                found = offer(profile, project.profiles, description, gate.machine)
                profiles.append(
                    {
                        "id": profile,
                        "description": found.profile.description,
                        "advertised": found.advertised or None,
                        "fits": not found.misfit,
                        "reason": found.misfit or None,
                        "selected": profile in project.config.profiles,
                        "metrics": list(declared(description, found.advertised)) if found.advertised else [],
                        "cases": covered.get(profile, []),
                    }
                )
            adapters.append({"name": name, **msgspec.to_builtins(description), "profiles": profiles})
        return {"machine": msgspec.to_builtins(gate.machine), "adapters": adapters}


def description_lines(described: Json) -> Iterator[str]:
    yield "This machine: {os} {architecture}, {cpu}, {cores} cores, {memoryMib} MiB".format(
        **described["machine"]
    )
    for adapter in described["adapters"]:
        yield "\nAdapter {name}: {implementation[id]} {implementation[version]}".format(**adapter)
        yield f"  capabilities: {', '.join(adapter['capabilities']) or 'none'}"
        if checks := adapter.get("checks"):
            yield f"  correctness: {checks}"
        for metric in adapter.get("metrics", ()):
            traits = [trait for trait in ("primary", "exact") if metric.get(trait)]
            traits += ["higher is better"] * (metric.get("direction") == "higher")
            traits += [f"only as a ratio under {name}" for name in metric.get("pairedOnly", ())]
            yield f"  metric {metric['id']:<20} {metric['unit']:<16} {', '.join(traits)}".rstrip()
        for profile in adapter["profiles"]:
            fit = "fits here" if profile["fits"] else f"does not fit: {profile['reason']}"
            yield f"  profile {profile['id']}{' (selected)' * profile['selected']}: {fit}"
            if profile["description"]:
                yield f"    {profile['description']}"
            if profile["advertised"] not in (None, profile["id"]):
                yield f"    measured as {profile['advertised']}"
            yield f"    bounds in: {some(profile['cases']) or 'no case'}"
        for note in adapter.get("notes", ()):
            yield f"  note: {note}"
