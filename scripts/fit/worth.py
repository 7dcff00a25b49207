#!/usr/bin/env python3
"""Fits the weights that say how likely a line of a long output is to explain its failure.

    python3 scripts/fit/worth.py LOGS

LOGS is a folder with a NAME.log for each failed run, and a NAME.txt with the lines of it
that say why it failed. The script builds a `ts` that prints the signals of each line that a
budget would have to judge, fits a softmax over each log's lines, and rewrites
src/compress/engine/worth/weights.rs. It needs numpy.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[2]
WORTH = Path("src/compress/engine/worth")
# This pull towards zero keeps the weights from learning the habits of a few projects.
PULL = 3.0
STEPS = 12
# Of a long log, about this many unlabelled lines are drawn, and weighted to stand for the rest.
DRAWN = 1000

SCORING = "scores[at] += weighed(first, values);"
RECORDING = "rows[at][first..].iter_mut().zip(values).for_each(|(a, b)| *a += b);"
SCORES = "let mut scores = vec![0.0; pieces.len()];"
ROWS = (
    "let mut rows = vec![[0.0_f32; WEIGHTS.len()]; pieces.len()]; let scores = [0.0];"
)
CHANCES = "let chances = chances(&scores);"
PRINTING = """
    let texts = Vec::from_iter(pieces.iter().map(|it| format!("{}{}", it.owner, it.text)));
    std::fs::write("texts.json", serde_json::to_string(&texts).unwrap()).unwrap();
    let bytes = rows.as_flattened().iter().flat_map(|value| value.to_le_bytes());
    std::fs::write("rows", Vec::from_iter(bytes)).unwrap();
    if !rows.is_empty() { std::process::exit(0); }
"""


@dataclass
class Log:
    signals: Floats
    # Each line's share of the labels. The shares sum to one.
    wanted: Floats
    # The logarithm of how many lines each stands for.
    offsets: Floats


def replace_once(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if text.count(old) != 1:
        sys.exit(f"{path.name} no longer has `{old}` once: update this script")
    path.write_text(text.replace(old, new))


def build() -> Path:
    """Builds a `ts` that writes the signals to its folder, under a name of its own."""
    copy = ROOT / "target/fit"
    shutil.rmtree(copy, ignore_errors=True)
    for folder in ["src", "build", "processors", "plugin"]:
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(ROOT / file, copy)
    replace_once(copy / "Cargo.toml", 'name = "ts"', 'name = "ts-signals"')
    replace_once(copy / WORTH / "mod.rs", SCORING, RECORDING)
    replace_once(copy / WORTH / "mod.rs", SCORES, ROWS)
    replace_once(copy / WORTH / "mod.rs", CHANCES, PRINTING + CHANCES)
    command = ["cargo", "build", "--locked", "--target-dir", str(ROOT / "target")]
    subprocess.run(command, cwd=copy, check=True)
    return ROOT / "target/debug/ts-signals"


def read(binary: Path, path: Path, random: np.random.Generator) -> Log | None:
    """Returns nothing for a log that fits the budget, or has no labelled line left."""
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(
            [binary, "compress", "./ci.sh", "--exit-code", "1"],
            input=path.read_bytes(),
            stdout=subprocess.DEVNULL,
            cwd=home,
            env={"HOME": home},
            check=True,
        )
        if not Path(home, "rows").exists():
            return None
        texts = json.loads(Path(home, "texts.json").read_text())
        signals = np.fromfile(Path(home, "rows"), np.float32).reshape(len(texts), -1)
    lines = [" ".join(text.split()) for text in texts]
    wanted = np.zeros(len(lines))
    for label in path.with_suffix(".txt").read_text().split("\n"):
        folded = " ".join(label.split())
        places = [at for at, line in enumerate(lines) if folded and folded in line]
        # A label that stands in many places says little about any of them.
        wanted[places] += max(len(places), 1) ** -1.5
    if not wanted.any():
        return None
    shares = np.where(wanted > 0, 1.0, min(1.0, DRAWN / len(lines)))
    drawn = random.random(len(lines)) < shares
    return Log(
        signals[drawn].astype(np.float64),
        wanted[drawn] / wanted.sum(),
        -np.log(shares[drawn]),
    )


def fit(logs: list[Log]) -> Floats:
    """Takes Newton's steps, each no longer than one."""
    weights = np.zeros(logs[0].signals.shape[1])
    for _ in range(STEPS):
        slope = PULL * weights
        curvature = PULL * np.eye(len(weights))
        for log in logs:
            scores = log.signals @ weights + log.offsets
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            centred = log.signals - chances @ log.signals
            slope -= log.wanted @ centred
            curvature += (centred.T * chances) @ centred
        step = np.linalg.solve(curvature, slope)
        weights = weights - step / max(1.0, float(np.abs(step).max()))
    return weights


def write(weights: Floats) -> None:
    """Replaces the numbers in the table, and keeps its rows and comments."""
    path = ROOT / WORTH / "weights.rs"
    head, table = path.read_text().split("= [", 1)
    number = re.compile(r"-?\d+\.\d+(?=,)")
    if len(number.findall(table)) != len(weights):
        sys.exit(f"weights.rs must hold {len(weights)} numbers, each before a comma")
    values = iter(weights)
    path.write_text(head + "= [" + number.sub(lambda _: f"{next(values):.2f}", table))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("logs", type=Path)
    paths = sorted(parser.parse_args().logs.glob("*.log"))
    unlabelled = [path.name for path in paths if not path.with_suffix(".txt").exists()]
    if not paths or unlabelled:
        parser.error(f"it takes a NAME.txt beside each NAME.log: {unlabelled[:3]}")
    binary = build()
    random = np.random.default_rng(0)
    logs = [log for path in paths if (log := read(binary, path, random))]
    if not logs:
        sys.exit("no log is over the budget")
    write(fit(logs))
    print(f"fitted to the {len(logs)} of {len(paths)} logs that are over the budget")


if __name__ == "__main__":
    main()
