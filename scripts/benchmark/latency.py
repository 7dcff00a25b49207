"""What ts adds to one command. Each round times every variant, so drift hits all alike."""

import json
import os
import shlex
import shutil
import sqlite3
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import ROOT, TS, Bench, median_difference, print_table

ROUNDS = int(os.environ.get("ROUNDS", "30"))
RUNS = 10
LINE = "git status"
RECORDED_RUNS = 100_000
# Otherwise each run after the first would be met as a repeat, and its original be there already.
# The host makes a new output file for each call.
FORGET = (
    "cd ~/.local/state/token-saver;"
    " rm -f sessions-v1/*/*/* originals-v1/* ~/tmp/*/*/*/ts/* ~/tmp/*/*/*/tasks/* ~/cwd"
)


def make_repository(bench: Bench) -> None:
    """With enough changes that the status is shortened and stored."""
    names = [f"project/src/billing/module_{n}.py" for n in range(120)]
    for name in names:
        bench.write(name, "value = 1\n")
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    for args in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "start"]):
        bench.run(["git", *args])
    for name in names[::2]:
        bench.write(name, "value = 22\n")
    bench.write("project/notes.txt", "new\n")
    # Or git would read every file again each time, as they are as new as its index.
    for name in names:
        os.utime(bench.home / name, (1e9, 1e9))
    bench.run(["git", "status"])


@dataclass
class Played:
    """One call as lines of a script, and a script that comes before it and is not timed."""

    steps: list[str]
    prepare: str

    def milliseconds(self, bench: Bench) -> float:
        # The last line keeps sh from becoming the last command, which it would do for only some.
        argv = ["sh", "-c", "\n".join([*self.steps, ":"])]
        return bench.milliseconds(argv, RUNS, prepare=self.prepare)


class Claude:
    """Plays one Bash call of Claude Code: its hooks, its shell and its output file.

    The host's own work is in no row: starting a hook's shell, or carrying an event to the mod.
    """

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        session = f"tmp/claude-{os.getuid()}/app/session"
        self.output = bench.write(f"{session}/tasks/b.output", "")
        bench.write(
            ".claude/settings.json", '{"permissions":{"allow":["Bash(git:*)"]}}'
        )
        self.env_file = bench.write("env.sh", "")
        bench.env |= {
            "TMPDIR": str(bench.home / "tmp"),
            "CLAUDE_CODE_SESSION_ID": "session",
            "CLAUDE_ENV_FILE": str(self.env_file),
        }
        start = self.payload("session-start-startup")
        bench.run([TS, "hook", "claude"], start.read_bytes())

    def payload(
        self, event: str, line: str = LINE, shown: str = "", **more: bool
    ) -> Path:
        fields = json.loads((ROOT / f"tests/payloads/claude/{event}.json").read_text())
        fields |= {
            "session_id": "session",
            "cwd": str(self.bench.folder),
            "transcript_path": f"{self.bench.home}/.claude/projects/app/session.jsonl",
            "permission_mode": "default",
            "tool_use_id": "toolu_1",
            "tool_input": {"command": line},
            **more,
        }
        if "tool_response" in fields:
            fields["tool_response"]["stdout"] = shown.strip()
        text = json.dumps(fields)
        return self.bench.write(f"{event}-{abs(hash(text))}.json", text)

    @contextmanager
    def held_process(self) -> Iterator[None]:
        """The one process that the mod keeps for a session, behind two named pipes."""
        ends = []
        for name in ("requests", "replies"):
            os.mkfifo(self.bench.home / name)
            ends.append(os.open(self.bench.home / name, os.O_RDWR))
        argv = [TS, "hook-stream", "claude"]
        held = subprocess.Popen(argv, stdin=ends[0], stdout=ends[1], env=self.bench.env)
        try:
            yield
        finally:
            held.kill()
            held.wait()
            for name, end in zip(("requests", "replies"), ends, strict=True):
                os.close(end)
                (self.bench.home / name).unlink()

    def shell(self, line: str, reads_env_file: bool) -> str:
        startup = self.env_file.read_text() if reads_env_file else ":\n"
        script = (
            f"{startup}: && eval {shlex.quote(line)} < /dev/null && pwd -P >| ~/cwd"
        )
        return f"{shlex.join(['/bin/bash', '-c', script])} >> {self.output} 2>&1"

    def expect_short(self, shown: str) -> None:
        if shown == self.bench.run(LINE.split()) or "module_8.py" not in shown:
            raise SystemExit(f"`{LINE}` was not shortened:\n{shown}")

    def by_hooks(self, hook: list[str], has_post: bool, in_place: bool) -> Played:
        """It is played once, to see that it works."""
        self.bench.run(["sh", "-c", FORGET])
        before = f"{shlex.join(hook)} < {self.payload('pre-tool-use')}"
        line = LINE
        if reply := self.bench.run(["sh", "-c", before]):
            line = json.loads(reply)["hookSpecificOutput"]["updatedInput"]["command"]
        steps = [before, self.shell(line, in_place)]
        self.bench.run(["sh", "-c", steps[-1]])
        shown = self.output.read_text()
        self.expect_short(shown)
        if has_post:
            after = self.payload("post-tool-use", line, shown)
            steps.append(f"{shlex.join(hook)} < {after}")
            self.bench.run(["sh", "-c", steps[-1]])
        return Played(steps, FORGET)

    def by_mod(self, is_first_of_turn: bool) -> Played:
        """The first call is handed over. A later one starts without waiting for a reply."""

        def steps(shown: str, waits: bool = True) -> list[str]:
            before, after = (
                shlex.quote(self.payload(it, LINE, shown, is_from_mod=True).read_text())
                for it in ("pre-tool-use", "post-tool-use")
            )
            hear = "read -r reply < ~/replies"
            shell = self.shell(LINE, reads_env_file=True)
            return [
                f"printf '%s\\n' {before} > ~/requests",
                *([hear, shell] if waits else [shell, hear]),
                f"printf '%s\\n' {after} > ~/requests",
                hear,
            ]

        prepare = f"({FORGET}; rm -f sessions-v1/*/bypass)"
        self.bench.run(["sh", "-c", "\n".join([prepare, *steps("")])])
        short = self.output.read_text()
        self.expect_short(short)
        if is_first_of_turn:
            return Played(steps(short), prepare)
        later = Played(
            steps(self.bench.run(LINE.split()), waits=False),
            "\n".join([prepare, *steps(short), f"({FORGET})"]),
        )
        script = [later.prepare, *later.steps, 'printf %s "$reply"']
        reply = json.loads(self.bench.run(["sh", "-c", "\n".join(script)]))
        self.expect_short(reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"])
        return later


def in_rounds(variants: dict[str, Callable[[], float]]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in variants}
    names = list(variants)
    for turn in range(ROUNDS):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(variants[name]())
    return times


def hooks(bench: Bench, claude: Claude) -> None:
    empty = bench.home / "empty"
    source = bench.write("empty.rs", "fn main() {}")
    subprocess.run(["rustc", "-O", "-Cstrip=symbols", "-o", empty, source], check=True)
    before = claude.payload("pre-tool-use")
    after = claude.payload("post-tool-use", shown="M a.py\n[ts] 3 lines cut")
    hook = [TS, "hook", "claude"]
    announce = f"{shlex.join(hook)} < {before}"
    cases = {
        "An empty Rust program": ([str(empty)], before, announce),
        "PreToolUse, auto mode": (hook, before, f"{shlex.join(hook)} < {after}"),
        "PreToolUse, rewrite mode": (
            [*hook, "--rewrite"],
            before,
            f"{shlex.join(hook)} < {after}",
        ),
        "PostToolUse": (hook, after, announce),
    }
    times = in_rounds(
        {
            name: partial(bench.milliseconds, argv, RUNS, stdin, prepare)
            for name, (argv, stdin, prepare) in cases.items()
        }
    )
    base = times["An empty Rust program"]
    print_table(
        ["One hook call", "Time", "Times the empty program"],
        (
            [
                name,
                f"{statistics.median(own):.2f} ms",
                f"{statistics.median(b / a for a, b in zip(base, own, strict=True)):.1f}",
            ]
            for name, own in times.items()
        ),
    )


def wrap(bench: Bench) -> None:
    rows = []
    for line in ("true", LINE, "git diff"):
        times = in_rounds(
            {
                name: partial(bench.milliseconds, [*argv, line], RUNS, prepare=FORGET)
                for name, argv in (("bash", ["/bin/bash", "-c"]), ("ts", [TS, "wrap"]))
            }
        )
        plain, added = (
            statistics.median(times["bash"]),
            median_difference(*times.values()),
        )
        rows.append([f"`{line}`", f"{plain:.1f} ms", f"{added:.1f} ms"])
    print_table(["Line", "`bash -c`", "Added by `ts wrap`"], rows)


def whole_calls(bench: Bench, claude: Claude, title: str) -> None:
    hook = [TS, "hook", "claude"]
    calls = {
        "plain": Played([claude.shell(LINE, reads_env_file=False)], FORGET),
        "ts with the mod": claude.by_mod(is_first_of_turn=False),
        "ts with the mod, a turn's first call": claude.by_mod(is_first_of_turn=True),
        "ts, auto mode, hooks alone": claude.by_hooks(hook, True, in_place=True),
        "ts, rewrite mode": claude.by_hooks([*hook, "--rewrite"], True, in_place=False),
    }
    if shutil.which("tokf"):
        tokf = ["tokf", "hook", "handle"]
        calls["tokf"] = claude.by_hooks(tokf, has_post=False, in_place=False)
    times = in_rounds(
        {name: partial(call.milliseconds, bench) for name, call in calls.items()}
    )
    plain = times.pop("plain")
    added = {name: median_difference(plain, own) for name, own in times.items()}
    print_table(
        [
            f"`{LINE}` ({statistics.median(plain):.1f} ms), {title}",
            "Added",
            "Of tokf's",
        ],
        (
            [
                name,
                f"{own:.1f} ms",
                f"{own / added['tokf']:.2f}" if "tokf" in added else "-",
            ]
            for name, own in added.items()
        ),
    )


def fill_ledger(bench: Bench) -> None:
    with closing(sqlite3.connect(bench.state / "ledger.sqlite")) as ledger, ledger:
        row = ledger.execute("SELECT * FROM runs LIMIT 1").fetchone()[1:]
        insert = f"INSERT INTO runs VALUES (NULL{', ?' * len(row)})"
        ledger.executemany(insert, [row] * RECORDED_RUNS)


def main(bench: Bench) -> None:
    make_repository(bench)
    claude = Claude(bench)
    hooks(bench, claude)
    wrap(bench)
    with claude.held_process():
        whole_calls(bench, claude, "with a new ledger")
        fill_ledger(bench)
        whole_calls(bench, claude, f"with {RECORDED_RUNS:,} runs on record")
