#!/usr/bin/env python3
"""Measure the time that ts adds to one Bash call in the real Claude Code, in paired calls.

usage: scripts/hosts/added_time.py [SESSIONS [CALLS]]    (default: 5 and 30; as root)

TS names the binary (default: the release build). A call lasts from the mock model sending it to
the model receiving its result. One session of each kind is open at once and they take turns, so
each call is paired with one that a session without ts made a moment before or after.
tokf is measured too when it is on PATH.
"""

import os
import shutil
import statistics
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from drivers import drive
from install import PACKAGES, REPOSITORY
from mock_model import Result, Step
from sandbox import Sandbox

LINES = ("true", "git status")
PLAIN = "none"
# The mode of `ts setup`, and whether the mod stays.
KINDS = {
    "auto, with the mod": ("auto", True),
    "auto, hooks alone": ("auto", False),
    "rewrite, hooks alone": ("rewrite", False),
}
WARM_UP = 3
# A host goes on working for a moment after it has sent its request.
PAUSE_SECONDS = 0.03
CHANGES = """for n in $(seq 200); do echo 1 > module_$n.py; done; git add .; git commit -qm add
for n in $(seq 100); do echo 2 > module_$n.py; done; touch notes.txt"""


def in_turns(
    boxes: Mapping[str, Sandbox], lines: Sequence[str]
) -> dict[str, list[Result]]:
    """Plays `lines` in a session of each box, with only one call under way at any time."""
    turn = threading.Barrier(len(boxes), timeout=120)

    def wait_for_turn(place: int, number: int, _seen: list[Result]) -> str:
        # Each goes first in turn. Every call, of any session, is followed by one meeting.
        before = (place + number // len(LINES)) % len(boxes)
        earlier = (place + (number - 1) // len(LINES)) % len(boxes)
        for _ in range(before + (len(boxes) - earlier if number else 1)):
            turn.wait()
        time.sleep(PAUSE_SECONDS)
        return lines[number]

    def play(place: int, box: Sandbox) -> list[Result]:
        def leave(_seen: list[Result]) -> str:
            last = (place + (len(lines) - 1) // len(LINES)) % len(boxes)
            for _ in range(len(boxes) - last):
                turn.wait()
            return "true"

        steps: list[Step] = [
            partial(wait_for_turn, place, n) for n in range(len(lines))
        ]
        return drive(box, [*steps, leave]).results[:-1]

    with ThreadPoolExecutor(len(boxes)) as pool:
        return dict(zip(boxes, pool.map(play, range(len(boxes)), boxes.values())))


def report(boxes: Mapping[str, Sandbox], sessions: int, calls: int) -> None:
    lines = LINES * (WARM_UP + calls)
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(sessions):
        for kind, results in in_turns(boxes, lines).items():
            if kind != PLAIN and "git restore" in results[1].text:
                sys.exit(f"with {kind}, `git status` gave:\n{results[1].text}")
            timed = list(zip(lines, results, strict=True))[WARM_UP * len(LINES) :]
            for line, result in timed:
                times.setdefault((kind, line), []).append(result.seconds * 1000)
    print(f"Claude Code {PACKAGES['claude'][1]}, {sessions * calls} pairs a row\n")
    print("| Line | Mode | Without ts: median | Added: median | Added: quartiles |")
    print("|---|---|--:|--:|--:|")
    for line in LINES:
        plain = times[PLAIN, line]
        for kind in (kind for kind in boxes if kind != PLAIN):
            added = [b - a for a, b in zip(plain, times[kind, line], strict=True)]
            low, middle, high = statistics.quantiles(added)
            print(
                f"| `{line}` | {kind} | {statistics.median(plain):.1f} ms"
                f" | {middle:.1f} ms | {low:.1f} to {high:.1f} ms |"
            )


def set_up_tokf(box: Sandbox, program: str) -> None:
    shutil.copy(program, box.bin / "tokf")
    box.run("tokf hook install --global")


def main() -> None:
    sessions = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    calls = int(sys.argv[2]) if len(sys.argv) > 2 else 30
    os.environ.setdefault("TS", str(REPOSITORY / "target/release/ts"))
    tokf = shutil.which("tokf")
    with ExitStack() as stack:
        kinds = [PLAIN, *KINDS, *(["tokf"] if tokf else [])]
        boxes = {it: stack.enter_context(Sandbox("claude")) for it in kinds}
        for box in boxes.values():
            box.run(CHANGES)
        for kind, (mode, has_mod) in KINDS.items():
            boxes[kind].set_up_ts("--mode", mode)
            if not has_mod:
                shutil.rmtree(boxes[kind].path("~/.claude/skills/ts"))
        if tokf:
            set_up_tokf(boxes["tokf"], tokf)
        report(boxes, sessions, calls)


if __name__ == "__main__":
    main()
