"""The code under test."""


def unique(addresses: list[str]) -> list[str]:
    """Each address once, in its first spelling and in order. Case makes no difference."""
    kept = []
    seen = set()
    for address in addresses:
        if address.lower() not in seen:
            seen.add(address.lower())
            kept.append(address)
    return kept
