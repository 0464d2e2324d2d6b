"""Which profiles an adapter can be measured under on a machine, and why not the others."""

from collections.abc import Iterable, Mapping
from difflib import ndiff
from fnmatch import fnmatchcase
from typing import NamedTuple

from perfgate.common.problems import some
from perfgate.corpus.settings import Profile, Requirements
from perfgate.judge.inputs import Machine, RunInputs
from perfgate.protocol.messages import Description

_DEFAULT = Profile()


class Offer(NamedTuple):
    name: str
    profile: Profile
    advertised: str
    """The adapter's ID behind the name; empty if there is none."""
    misfit: str
    """Why the profile cannot be used here; empty if it can."""


def offer(name: str, files: Mapping[str, Profile], description: Description, machine: Machine) -> Offer:
    profile = files.get(name, _DEFAULT)
    offered = description.performance_profiles
    accepted = [each for glob in profile.accepts for each in offered if fnmatchcase(each, glob)]
    if not profile.accepts and name in offered:
        accepted = [name]
    if not accepted:
        wanted = ", ".join(profile.accepts) or name
        return Offer(name, profile, "", f"the adapter offers {some(offered) or 'nothing'}, not {wanted}")
    return Offer(name, profile, accepted[0], _misfit(profile.machine, machine))


def offers(inputs: RunInputs, adapter: str) -> list[Offer]:
    """The selected profiles in order or, with none selected, the ones that the adapter advertises."""
    description = inputs.head.descriptions[adapter]
    names = inputs.options.profiles or description.performance_profiles
    return [offer(name, inputs.profiles, description, inputs.machine) for name in names]


def defined(files: Iterable[str], descriptions: Iterable[Description]) -> list[str]:
    """Every profile name that a file or an adapter defines."""
    advertised = (name for description in descriptions for name in description.performance_profiles)
    return list(dict.fromkeys([*files, *advertised]))


def undefined(inputs: RunInputs) -> list[str]:
    known = defined(inputs.profiles, inputs.head.descriptions.values())
    return [name for name in inputs.options.profiles if name not in known]


def misspelled(inputs: RunInputs) -> dict[str, tuple[str, str]]:
    """Names in bounds that nothing defines and that are a slip of the pen from one that something does.

    Any other undefined name may be the ID of another machine, and those differ in digits or in much.
    """
    known = sorted(defined(inputs.profiles, inputs.head.descriptions.values()))
    written = {name for case in inputs.cases if case.performance for name in case.performance.profiles}
    slips = {}
    for name in written.difference(known):
        for meant in known:
            edits = [each[2] for each in ndiff(name, meant) if each[0] in "+-"]
            if len(edits) <= min(2, len(meant) // 3) and not any(map(str.isdigit, edits)):
                slips[name] = name, meant
    return slips


def _misfit(needs: Requirements, machine: Machine) -> str:
    for field in ("os", "architecture", "cpu"):
        wanted, found = getattr(needs, field), getattr(machine, field)
        if not fnmatchcase(found.lower(), wanted.lower()):
            return f"it needs {field} {wanted}, and this machine has {found}"
    if machine.cores < needs.minimum_cores:
        return f"it needs {needs.minimum_cores} cores, and this machine has {machine.cores}"
    if machine.memory_mib < needs.minimum_memory_mib:
        return f"it needs {needs.minimum_memory_mib} MiB of memory, and this machine has {machine.memory_mib}"
    return ""
