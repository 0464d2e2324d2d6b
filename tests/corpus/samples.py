"""Suites for the parser's, the oracle's and the editor's tests."""

from textwrap import dedent

from perfgate.corpus.suite import parse_suite, scan_suite

FRONT = "---\nformatVersion: 1\nsuiteId: s\nadapter: python\n---\n"
SUITE = (
    FRONT
    + """
# Téxt

## Test: Counting `wörds`

Prose.

```yaml case
id: count
input:
  call: words:count
  args: ["tö be", {$source: text}]
performance:
  iterations: 1000
```

```text source text
or not
```

```yaml expect
value: {tö: 1, be: 1.5}
performance:
  profiles:
    ci:
      metrics:
        run.elapsed: {unit: µs/iteration, reference: 1.90, toleranceRelative: 0.1}  # wörth 1.90
        run.memory: {reference: 640, unit: B, maximum: 1024}
    8-core:
      metrics:
        run.elapsed:
          reference: "1.90"
          unit: us/iteration
          toleranceAbsolute: 0.5
```

```text snapshot
first

  thïrd
```

## Test: Second

```yaml case
id: second
```

```yaml expect
stdout: "2\\n"
```
"""
)


def suite_text(case="id: a", expect=None, more=""):
    text = f"{FRONT}\n## Test: A\n\n```yaml case\n{dedent(case).strip()}\n```\n"
    if expect is not None:
        text += f"\n```yaml expect\n{dedent(expect).strip()}\n```\n"
    return text + more


def one_case(*args, **kwargs):
    (case,) = parse_suite(suite_text(*args, **kwargs).encode(), "s.md").cases
    return case


def problems(text):
    return scan_suite(text if isinstance(text, bytes) else text.encode(), "s.md").problems


def codes(text):
    return [problem.code.removeprefix("corpus.") for problem in problems(text)]
