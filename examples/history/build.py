"""Build a dashboard from real runs of real commits, in about a minute.

    python examples/history/build.py site

A scratch repository gets the project beside this file and then one commit after another. Each is gated
against its parent and kept whatever the verdict. Some are slower, some faster, and many add one spelling
rule: no gate objects to that, but the history shows what it adds up to.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMITS = 36
EDITS = {
    8: (
        "Count words without Counter",
        "Counter(WORDS).most_common(1)[0][1]",
        "max(map(WORDS.count, set(WORDS)))",
    ),
    14: (
        "Find the longest word without sorting",
        "sorted(WORDS, key=lambda word: -len(word))[0]",
        "max(WORDS, key=len)",
    ),
    20: ("Accept apostrophes inside words", '"[a-z]+"', '"[a-z]+(?:\'[a-z]+)?"'),
    28: ("Ignore case in stop words", "if word not in STOP_WORDS", "if word.casefold() not in STOP_WORDS"),
}


def commit(root: Path, subject: str) -> None:
    git = ["git", "-c", "user.name=example", "-c", "user.email=example@example.invalid"]
    subprocess.run([*git, "add", "-A"], cwd=root, check=True)
    subprocess.run(
        [*git, "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", subject], cwd=root, check=True
    )


def perfgate(root: Path, *args: str) -> str:
    done = subprocess.run([sys.executable, "-m", "perfgate", *args], cwd=root, capture_output=True, text=True)
    if done.returncode == 2:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def start(root: Path) -> None:
    shutil.copytree(Path(__file__).with_name("project"), root)
    (root / ".gitignore").write_text("reports/\n__pycache__/\n")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    commit(root, "Start the library")


def build(root: Path, site: Path) -> None:
    start(root)
    library, rules = root / "textlib.py", 60
    for number in range(1, COMMITS + 1):
        another_rule = (f"Add spelling rule {rules + 1}", f"range({rules})", f"range({rules + 1})")
        subject, old, new = EDITS.get(number, another_rule)
        rules += number not in EDITS
        library.write_text(library.read_text().replace(old, new))
        commit(root, subject)
        verdict = perfgate(root, "run", "--against", "HEAD~1", "--profile", "portable", "--budget", "5")
        print(f"{number:2}/{COMMITS} {subject}: {verdict.splitlines()[-1]}", flush=True)
    print("\n" + perfgate(root, "history") + perfgate(root, "dashboard", "--output", str(site)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="where the dashboard goes")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the repository here, and keep it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERFGATE_CACHE"] = str(Path(scratch, "cache"))
        build(options.keep or Path(scratch, "textlib"), options.site.resolve())
