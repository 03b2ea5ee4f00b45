"""Prints the table of docs/debugging.md: what each tool finds in the corpus.

    python3 tests/checker/measure.py BUILD/tests/checker/run_cases

Needs numba-cuda for the simulator, and a GPU and compute-sanitizer for that program's tools.
"""

import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
CASES = [line.split() for line in (CORPUS / "cases.txt").read_text().splitlines() if line[0] != "#"]
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
SHARDS = 3
SECONDS_TO_SIMULATE = 10

# By "INDEX:BAD", what the tool printed.
Outputs = dict[str, str]


def run_all(command: list[str], settings: dict[str, str], runs: list[str]) -> Outputs:
    """Starts the command again after each run that has ended it."""
    outputs: Outputs = {}
    while todo := [run for run in runs if run not in outputs]:
        text = subprocess.run(
            command + todo,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        parts = re.split(r"^CASE (\S+)\n", text, flags=re.MULTILINE)
        if len(parts) == 1:
            sys.exit(f"{command[0]} ran nothing:\n{text}")
        outputs.update(zip(parts[1::2], parts[2::2], strict=True))
    return outputs


def simulate_one(index: int, bad: int) -> None:
    import numba_kernels
    import numpy as np

    _, _, name, blocks, threads, *_ = CASES[index]
    x = np.arange(256, dtype="i4")
    state, fresh, out = np.zeros_like(x), np.empty_like(x), np.zeros_like(x)
    try:
        getattr(numba_kernels, name)[int(blocks), int(threads), 0, 128](
            bad, x.size, x, state, fresh, out
        )
    except Exception as error:
        print("FAILED", repr(error))
    else:
        print("SUM", out.sum())


def simulate(runs: list[str]) -> None:
    sys.path.insert(0, str(CORPUS))
    __import__("numba_kernels")
    for run in runs:
        print("CASE", run, flush=True)
        limit = threading.Timer(SECONDS_TO_SIMULATE, os._exit, [1])
        limit.start()
        simulate_one(*map(int, run.split(":")))
        limit.cancel()


def complains(output: str) -> bool:
    """The sanitizer's own lines count. That a GPU has failed by itself does not."""
    return bool(re.search(r"^=========     (at|and) |^========= (Error|Warning)", output, re.M))


def fails(output: str) -> bool:
    return "FAILED" in output


def print_results(tool: str, outputs: Outputs, reports: Callable[[str], bool]) -> dict[str, int]:
    """A fault counts as found only if the tool runs its twin without a word."""
    found: dict[str, int] = {}
    for index, (_, kind, name, _, _, total, *_) in enumerate(CASES):
        if f"{index}:0" not in outputs:
            continue
        twin, faulty = outputs[f"{index}:0"], outputs[f"{index}:1"]
        passes = not reports(twin) and f"SUM {total}\n" in twin
        found[kind] = found.get(kind, 0) + (passes and reports(faulty))
        verdict = "found" if reports(faulty) else "missed"
        print(tool, name, verdict if passes else f"twin: {' '.join(twin.split())[:200]}")
    return found


def main(runner: str) -> None:
    every = [f"{index}:{bad}" for index in range(len(CASES)) for bad in (0, 1)]
    in_numba = [run for run in every if CASES[int(run[:-2])][0] == "numba"]
    program = [runner, str(CORPUS)]
    simulator = [sys.executable, "-B", __file__, "--simulate"]
    tools = {
        "ferry": (program, {"FERRY_BACKEND": "cpu", "FERRY_CHECK": "all"}, every, fails),
        "simulator": (simulator, {"NUMBA_ENABLE_CUDASIM": "1"}, in_numba, fails),
    }
    for tool in SANITIZERS if shutil.which("compute-sanitizer") else []:
        command = ["compute-sanitizer", "--tool", tool, "--print-limit", "0", *program]
        command[1:1] = ["--show-backtrace", "no", "--report-api-errors", "no"]
        if tool == "memcheck":  # or an overrun may land in the next allocation
            command[1:1] = ["--padding", "1024"]
        tools[tool] = (command, {"FERRY_BACKEND": "cuda"}, every, complains)
    with ThreadPoolExecutor(len(tools) * SHARDS) as pool:
        shards = {
            tool: pool.map(
                partial(run_all, command, settings), [runs[i::SHARDS] for i in range(SHARDS)]
            )
            for tool, (command, settings, runs, _) in tools.items()
        }
        found = {}
        for tool, parts in shards.items():
            outputs = {run: text for part in parts for run, text in part.items()}
            found[tool] = print_results(tool, outputs, tools[tool][3])
    print("| Kind | Faults | In Numba |", " | ".join(tools), "|")
    for kind in dict.fromkeys(case[1] for case in CASES):
        languages = [case[0] for case in CASES if case[1] == kind]
        counts = [len(languages), languages.count("numba"), *(found[t][kind] for t in tools)]
        print(f"| {kind} |", " | ".join(map(str, counts)), "|")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--simulate"]:
        simulate(sys.argv[2:])
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
