"""The peak memory of ts on very large output."""

import os
import shlex

from bench import TS, Bench, print_table

OUTPUTS = {
    "1 GB of passing tests": (
        "cargo test",
        "yes 'test a::b ... ok' | head -c 1000000000",
    ),
    "1 GB of numbers, one a line": ("./report", "seq 200000000 | head -c 1000000000"),
    "1 GB of source": ("cat main.c", "yes 'int main(void);' | head -c 1000000000"),
    "One line of 200 MB": (
        "./report",
        "yes 'a word' | tr -d '\\n' | head -c 200000000",
    ),
    "One JSON line of 200 MB": (
        "curl -s localhost",
        "printf [; yes '{\"id\":1},' | tr -d '\\n' | head -c 199999998; echo '1]'",
    ),
}


def peak(bench: Bench, line: str, before: str = "") -> str:
    # GNU time, because a child of Python starts with Python's own peak.
    report = bench.home / "peak"
    timed = (
        f"{before} env time -f %M -o {report} {shlex.quote(TS)} {line} > /dev/null 2>&1"
    )
    bench.run(["bash", "-c", timed])
    bench.run([TS, "prune", "--all"])
    return f"{int(report.read_text().split()[-1]) * 1024 / 1e6:.0f} MB"


def row(bench: Bench, name: str, line: str, producer: str) -> list[str]:
    program = line.split()[0].removeprefix("./")
    for folder in ("bin", "project"):
        bench.write(f"{folder}/{program}", f"#!/bin/sh\n{producer}\n").chmod(0o755)
    return [
        name,
        peak(bench, f"wrap {shlex.quote(line)}"),
        peak(bench, f"compress {shlex.quote(line)}", f"({producer}) |"),
    ]


def main(bench: Bench) -> None:
    bench.env["PATH"] = f"{bench.home}/bin:{bench.env['PATH']}"
    outputs = dict(OUTPUTS)
    if "LOGS" in os.environ:
        logs = shlex.quote(os.path.abspath(os.environ["LOGS"]))
        outputs["The real logs, as one output"] = ("./ci", f"cat {logs}/*")
    print_table(
        ["Peak memory on", "`ts wrap`", "`ts compress`"],
        (row(bench, name, *output) for name, output in outputs.items()),
    )
