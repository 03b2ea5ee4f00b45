"""Writes the results of `make bench` into docs/performance.md, and draws its chart.

    python3 bench/report.py build/bench.json

A run replaces the section of its own back end, between `<!-- cuda -->` or `<!-- cpu -->` and
`<!-- end -->`.
"""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent.parent / "docs"
PEERS = ("Numba", "CuPy", "PyTorch", "NumPy", "PoCL", "simulator")

Row = dict[str, Any]


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    digits = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, digits):,.{max(digits, 0)}f}"


def mebibytes(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1}f}"


def time_cell(row: Row, name: str) -> str:
    if name not in row["microseconds"]:
        return ""
    time = row["microseconds"][name]
    if time is None:
        return "refuses"
    spread = (time["high"] - time["low"]) / 2 / time["median"]
    return figure(time["median"]) + (f" ±{spread:.0%}" if name == "ferry" else "")


def ratios(row: Row) -> str:
    """What the row measures its targets by. The targets themselves are the benchmark's concern."""
    texts = (f"{figure(target['value'])} {target['what']}" for target in row["targets"])
    return "<br>".join(dict.fromkeys(text for text in texts if "MiB held" not in text))


def markdown(lines: list[list[str]]) -> list[str]:
    """A table, without its empty columns."""
    used = [column for column in zip(*lines, strict=True) if any(column[1:])]
    text = ["| " + " | ".join(line) + " |" for line in zip(*used, strict=True)]
    return [text[0], "|---" * len(used) + "|", *text[1:], ""]


def time_table(rows: list[Row]) -> list[str]:
    columns = ["ferry", *PEERS]
    lines = [["Workload", *columns, "For comparison", "ferry's result"]]
    for row in rows:
        others = [f"{time_cell(row, n)} {n}" for n in row["microseconds"] if n not in columns]
        times = [time_cell(row, name) for name in columns]
        lines.append([row["title"], *times, "<br>".join(others), ratios(row)])
    return markdown(lines)


def memory_table(rows: list[Row]) -> list[str]:
    names = list(dict.fromkeys(name for row in rows for name in row["mib"]))
    lines = [["The most memory that is held, in MiB", *names]]
    for row in rows:
        held = [mebibytes(row["mib"][name]) if name in row["mib"] else "" for name in names]
        lines.append([row["title"].removesuffix(": CPU time"), *held])
    return markdown(lines) if names else []


def losses(rows: list[Row]) -> list[str]:
    """The rows in which a peer is more than 2% faster."""
    lines = [["Workload", "ferry", "Faster peer"]]
    for row in rows:
        times = {name: time["median"] for name, time in row["microseconds"].items() if time}
        best = min((name for name in times if name in PEERS), key=times.__getitem__, default=None)
        if best and times.get("ferry", 0) > 1.02 * times[best]:
            lines.append([row["title"], figure(times["ferry"]), f"{figure(times[best])} {best}"])
    return ["### Where a peer wins", "", *markdown(lines)] if lines[1:] else []


def section(run: dict[str, Any]) -> str:
    machine = f"{run['device']}; {run['host']}" if run["backend"] == "cuda" else run["host"]
    text = [
        f"One run of `{run['command']}` with ferry {run['ferry']}, on {machine}.",
        f"Peers: {run.get('peers', 'none')}. Times are in microseconds.",
        "",
    ]
    # Other rows sum up those with a slash, and compiled-kernels.md has the speed-up by threads.
    rows = [row for row in run["rows"] if not re.search("/|^cpu-threads", row["id"])]
    for topic in dict.fromkeys(row["topic"] for row in rows):
        members = [row for row in rows if row["topic"] == topic]
        text += [f"### {topic}", "", *memory_table(members), *time_table(members)]
    return "\n".join(text + losses(rows))


class Chart:
    """Rate against size. Sizes are on a logarithmic axis."""

    WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 400, 56, 730, 48, 356
    SIZE_TICKS = ((2, "4 B"), (10, "1 KiB"), (15, "32 KiB"), (20, "1 MiB"), (25, "32 MiB"),
                  (30, "1 GiB"))  # fmt: skip

    def __init__(self, top_rate: float, title: str) -> None:
        self.top_rate = 10 * math.ceil(top_rate / 10)
        self.parts = ['<rect width="100%" height="100%" fill="white"/>']
        self.lines = 0
        self.text(self.LEFT, 24, title, "start")
        self.text(self.LEFT - 8, 24, "GB/s", "end")
        for rate in range(0, self.top_rate + 1, 10):
            self.rule(self.LEFT, self.y(rate), self.RIGHT, self.y(rate), 'stroke="#ddd"')
            self.text(self.LEFT - 8, self.y(rate) + 4, str(rate), "end")
        for power, label in self.SIZE_TICKS:
            self.rule(self.x(2**power), self.TOP, self.x(2**power), self.BOTTOM, 'stroke="#ddd"')
            self.text(self.x(2**power), self.BOTTOM + 20, label, "middle")

    def x(self, size: float) -> float:
        return self.LEFT + (self.RIGHT - self.LEFT) * (math.log2(size) - 2) / 30

    def y(self, rate: float) -> float:
        return self.BOTTOM - (self.BOTTOM - self.TOP) * rate / self.top_rate

    def text(self, x: float, y: float, words: str, anchor: str) -> None:
        self.parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>')

    def rule(self, x1: float, y1: float, x2: float, y2: float, style: str) -> None:
        self.parts.append(f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" {style}/>')

    def plot(self, label: str, rates: dict[int, float], color: str, dashes: str) -> None:
        style = f'fill="none" stroke="{color}" stroke-width="2" stroke-dasharray="{dashes}"'
        points = " ".join(f"{self.x(size):.1f},{self.y(rate):.1f}" for size, rate in rates.items())
        self.parts.append(f'<polyline points="{points}" {style}/>')
        self.lines += 1
        y = self.TOP + 20 * self.lines
        self.rule(self.LEFT + 16, y, self.LEFT + 48, y, style)
        self.text(self.LEFT + 56, y + 4, label, "start")

    def svg(self) -> str:
        start = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.WIDTH} {self.HEIGHT}"'
            ' font-family="sans-serif" font-size="13">'
        )
        return "\n".join([start, *self.parts, "</svg>", ""])


def chart(run: dict[str, Any]) -> str | None:
    curves = []
    for name, label, dashes in (("ferry", "ferry", "none"), ("raw", "plain driver call", "5 4")):
        for direction, color in (("upload", "#0072b2"), ("download", "#d55e00")):
            rates = {
                row["bytes"]: row["bytes"] / row["microseconds"][name]["median"] / 1e3
                for row in run["rows"]
                if row["id"].startswith(f"sweep-{direction}/")
            }
            if rates:
                curves.append((f"{label}, {direction}", rates, color, dashes))
    if not curves:
        return None
    top_rate = max(max(curve[1].values()) for curve in curves)
    drawing = Chart(top_rate, f"Pageable transfers, {run['device']}")
    for curve in curves:
        drawing.plot(*curve)
    return drawing.svg()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    page = DOCS / "performance.md"
    marked = re.compile(rf"(<!-- {run['backend']} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, count = marked.subn(
        lambda match: f"{match[1]}{section(run)}\n{match[2]}", page.read_text(encoding="utf-8")
    )
    if count != 1:
        sys.exit(f"{page} has no section for the {run['backend']} back end")
    page.write_text(text, encoding="utf-8")
    if drawing := chart(run):
        (DOCS / "performance.svg").write_text(drawing, encoding="utf-8")


if __name__ == "__main__":
    main()
