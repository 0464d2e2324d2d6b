"""A small text library. `../build.py` edits it, one commit at a time."""

import re
from collections import Counter

TEXT = "It was the best of times, it was the worst of times; it was the age of wisdom. " * 40
WORDS = TEXT.lower().split()
STOP_WORDS = frozenset(["a", "an", "and", "as", "at", "by", "for", "in", "on", "or", "it", "of", "the"])
SPELLINGS = [(f"ligature {number}", "") for number in range(60)]


def tokenize():
    return len(re.findall(r"[a-z]+", TEXT.lower()))


def count_words():
    return Counter(WORDS).most_common(1)[0][1]


def drop_stop_words():
    return len([word for word in WORDS if word not in STOP_WORDS])


def normalize():
    text = TEXT
    for old, new in SPELLINGS:
        text = text.replace(old, new)
    return len(text)


def longest_word():
    return sorted(WORDS, key=lambda word: -len(word))[0]


def title_case():
    return len(" ".join([word.capitalize() for word in WORDS]))
