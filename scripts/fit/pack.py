#!/usr/bin/env python3
"""Fit the weights by which `ts pack` ranks chunks to the commits of git repositories.

A task is a commit that changes one to three source files. Its message is the query,
and the chunks of its parent that it changed are the answer. The weights are fitted as
a softmax over each task's chunks, and every third task is held out. It prints them
beside those in src/code/pack/signals.rs, and changes neither ts nor the repositories.

`ts pack --explain` names signals but gives no values. So this builds a copy of the
source, in target/fit, with one more statement that prints them. The weights that
choose files are not fitted, because chunks exist only for files already chosen.
"""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from operator import mul
from pathlib import Path

from algebra import dot, solve

ROOT = Path(__file__).resolve().parents[2]
PACK = Path("src/code/pack")
SOURCE = re.compile(r"\.(rs|py|go|java|cs|[jt]sx?|[ch]|[ch]pp|cc)$")
MOST_FILES = 3
BUDGET_TOKENS = 5000
BYTES_PER_TOKEN = 4
# The weights for tests, prose, recent change and exact names are chosen, not fitted.
SET_BY_HAND = {
    "Test",
    "WantedTest",
    "Text",
    "Aside",
    "Recent",
    "PathNamed",
    "SymbolNamed",
}
# This pull towards the current weights settles those that the tasks hardly exercise.
PULL = 0.5
MOST_STEPS = 30

PRINT_SIGNALS = """
    for (item, signals) in items.iter().zip(&signals) {
        let source = &candidates[item.file].file.source;
        eprintln!("{}", serde_json::json!({
            "path": source.path,
            "first": item.chunk.first,
            "last": item.chunk.last,
            "size": source.lines(item.chunk.first, item.chunk.last).len(),
            "signals": signals.values(),
        }));
    }
"""
EXPOSE_SIGNALS = "\nimpl Signals { pub fn values(&self) -> &[f32] { &self.0 } }\n"


@dataclass
class Chunk:
    path: str
    first: int
    last: int
    size: int
    signals: list[float]


@dataclass
class Hunk:
    """The lines of the parent that a commit changed."""

    path: str
    first: int
    last: int

    def touches(self, chunk: Chunk) -> bool:
        overlaps = chunk.first <= self.last and self.first <= chunk.last
        return overlaps and chunk.path == self.path


@dataclass
class Task:
    chunks: list[Chunk]
    # Each chunk's share of the hunks that the candidates hold. The shares sum to one.
    wanted: list[float]

    def chances(self, weights: list[float]) -> list[float]:
        """A score is for each token, so a chunk's chance grows with its size."""
        scores = [dot(chunk.signals, weights) for chunk in self.chunks]
        best = max(scores)
        odds = [
            max(chunk.size, 1) * math.exp(score - best)
            for chunk, score in zip(self.chunks, scores)
        ]
        total = sum(odds)
        return [value / total for value in odds]

    def loss(self, weights: list[float]) -> float:
        pairs = zip(self.wanted, self.chances(weights))
        return -sum(share * math.log(chance) for share, chance in pairs if share)

    def recall(self, weights: list[float]) -> float:
        """The share of the wanted chunks that fit the budget, taken best first."""
        room = BUDGET_TOKENS * BYTES_PER_TOKEN
        found = 0.0
        pairs = zip(self.chunks, self.wanted)
        for chunk, share in sorted(pairs, key=lambda it: -dot(it[0].signals, weights)):
            if chunk.size <= room:
                room -= chunk.size
                found += share
        return found


def current_weights() -> dict[str, float]:
    """Reads the chunk weight, which is the second number in each row of the table."""
    table = (ROOT / PACK / "signals.rs").read_text()
    rows = re.findall(r"Signal::(\w+),[^\d\n-]*-?[\d.]+,[^\d\n-]*(-?[\d.]+)", table)
    return {name: float(weight) for name, weight in rows}


def replace_once(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if text.count(old) != 1:
        sys.exit(f"{path.name} no longer has `{old}` once: update this script")
    path.write_text(text.replace(old, new))


def build() -> Path:
    """Builds a `ts` that prints every chunk's signals, under a name of its own."""
    copy = ROOT / "target/fit"
    shutil.rmtree(copy, ignore_errors=True)
    for folder in ["src", "build", "processors", "plugin"]:
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(ROOT / file, copy)
    replace_once(copy / "Cargo.toml", 'name = "ts"', 'name = "ts-signals"')
    last_signals = "add_edges(&mut signals, &items);"
    replace_once(copy / PACK / "rank.rs", last_signals, last_signals + PRINT_SIGNALS)
    with (copy / PACK / "signals.rs").open("a") as signals:
        signals.write(EXPOSE_SIGNALS)
    command = ["cargo", "build", "--locked", "--target-dir", str(ROOT / "target")]
    subprocess.run(command, cwd=copy, check=True)
    return ROOT / "target/debug/ts-signals"


def git(folder: Path, *args: str) -> str:
    command = ["git", "-C", str(folder), "-c", "core.quotePath=false", *args]
    return subprocess.check_output(command).decode(errors="replace")


def source_hunks(clone: Path, commit: str) -> list[Hunk]:
    diff = git(clone, "diff-tree", "-p", "-U0", "--diff-filter=M", f"{commit}^", commit)
    hunks = []
    path = ""
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            path = line.rpartition(" b/")[2]
        elif SOURCE.search(path) and (found := re.match(r"@@ -(\d+)(?:,(\d+))?", line)):
            # An insertion changes no old line, so it counts for the one before it.
            first = max(int(found[1]), 1)
            length = max(int(found[2] or 1), 1)
            hunks.append(Hunk(path, first, first + length - 1))
    return hunks


def ranked_chunks(binary: Path, clone: Path, commit: str) -> list[Chunk]:
    query = git(clone, "log", "-1", "--format=%B", commit)
    git(clone, "checkout", "--quiet", "--force", "--detach", f"{commit}^")
    done = subprocess.run(
        [binary, "pack", f"--query={query}", f"--max-tokens={BUDGET_TOKENS}"],
        env={"HOME": str(clone.parent), "PATH": os.environ["PATH"]},
        cwd=clone,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode not in (0, 1):
        print(f"left out {commit}: {done.stderr[-200:].strip()}", file=sys.stderr)
        return []
    lines = done.stderr.split("\n")
    return [Chunk(**json.loads(line)) for line in lines if line.startswith("{")]


def tasks_of(binary: Path, repository: Path, most: int) -> list[Task]:
    tasks: list[Task] = []
    missed = 0
    with tempfile.TemporaryDirectory() as home:
        clone = Path(home, "clone")
        git(Path(home), "clone", "--quiet", "--shared", str(repository), str(clone))
        commits = git(clone, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD")
        for commit in commits.split():
            if len(tasks) == most:
                break
            hunks = source_hunks(clone, commit)
            if not 1 <= len({hunk.path for hunk in hunks}) <= MOST_FILES:
                continue
            chunks = ranked_chunks(binary, clone, commit)
            touches = [sum(hunk.touches(it) for hunk in hunks) for it in chunks]
            total = sum(touches)
            if total == 0:
                missed += 1
                continue
            tasks.append(Task(chunks, [count / total for count in touches]))
    note = f"{len(tasks)} tasks, and {missed} with no hunk in a chosen file"
    print(f"{repository}: {note}", file=sys.stderr)
    return tasks


def newton_step(
    tasks: list[Task], weights: list[float], start: list[float], free: list[int]
) -> list[float]:
    """Returns what to take from each weight. Only those at `free` move."""
    slope = [PULL * (weights[at] - start[at]) for at in free]
    curvature = [[PULL if a == b else 0.0 for b in free] for a in free]
    for task in tasks:
        chances = task.chances(weights)
        columns = [[chunk.signals[at] for chunk in task.chunks] for at in free]
        means = [dot(column, chances) for column in columns]
        for a, column in enumerate(columns):
            slope[a] += means[a] - dot(column, task.wanted)
            weighted = list(map(mul, column, chances))
            for b, other in enumerate(columns):
                curvature[a][b] += dot(weighted, other) - means[a] * means[b]
    step = dict(zip(free, solve(curvature, slope)))
    return [step.get(at, 0.0) for at in range(len(weights))]


def fit(tasks: list[Task], current: dict[str, float]) -> list[float]:
    start = list(current.values())
    free = [at for at, name in enumerate(current) if name not in SET_BY_HAND]

    def cost(weights: list[float]) -> float:
        pull = PULL / 2 * math.dist(weights, start) ** 2
        return pull + sum(task.loss(weights) for task in tasks)

    weights = start
    for _ in range(MOST_STEPS):
        step = newton_step(tasks, weights, start, free)
        # Far from the minimum a whole step can overshoot.
        tries = [
            [weight - change / divisor for weight, change in zip(weights, step)]
            for divisor in (1, 2, 4, 16)
        ]
        best = min(tries, key=cost)
        if cost(best) > cost(weights) - 1e-4:
            break
        weights = best
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path, help="local clones")
    parser.add_argument(
        "--commits", type=int, default=40, help="tasks for each (default: 40)"
    )
    args = parser.parse_args()
    for path in args.repositories:
        if not path.is_dir():
            parser.error(f"there is no folder {path}")
    current = current_weights()
    binary = build()
    tasks: list[Task] = []
    for path in args.repositories:
        tasks += tasks_of(binary, path.resolve(), args.commits)
    if len(tasks) < 3:
        sys.exit("it takes at least three tasks")
    if len(tasks[0].chunks[0].signals) != len(current):
        sys.exit("the table in signals.rs has changed its form: update this script")

    held_out = tasks[2::3]
    training = [task for at, task in enumerate(tasks) if at % 3 != 2]
    fitted = fit(training, current)
    print("| Signal | Current | New |\n|---|--:|--:|")
    for (name, old), new in zip(current.items(), fitted):
        print(f"| {name} | {old} | {'set' if name in SET_BY_HAND else f'{new:.1f}'} |")
    print("\n| Tasks, weights | Tasks | Loss | Changed chunks in the budget |")
    print("|---|--:|--:|--:|")
    for label, part in [("Fitted", training), ("Held out", held_out)]:
        for age, weights in [("current", list(current.values())), ("new", fitted)]:
            loss = statistics.mean(task.loss(weights) for task in part)
            recall = statistics.mean(task.recall(weights) for task in part)
            print(f"| {label}, {age} | {len(part)} | {loss:.2f} | {recall:.0%} |")


if __name__ == "__main__":
    main()
