# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: report.py FOLDER [PAGE]

Turn the figures in FOLDER into report.md, which is also printed, and ratios.svg.
With PAGE, also put both into the documentation.
"""
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Figures = dict[str, dict[str, float]]

MARK = "<!-- tests/bench/run --publish -->\n"
COMMAND_NS = 20000
# Where a floor lies above its target, and for regions in any case.
NEAR_FLOOR = 1.15
SCALE_GROWTH = 1.1


@dataclass
class Row:
    title: str
    key: str
    column: str
    target: float | None = None
    # What the floor's device leaves out: firmware's time, or the bytes of ICM.
    unavoidable: float = 0
    per: int = 1
    near_floor: bool = False


def pair(title: str, key: str, target: float | None) -> list[Row]:
    return [Row(f"{title}, {count}", key.format(count), "instructions", target, per=count)
            for count in (1, 16)]


DATA_PATH = [
    *pair("`post_send` RC send", "rc_send.{}.post_send", 0.6),
    *pair("`post_send` RDMA write", "write.{}.post_send", 0.6),
    *pair("`post_send` UD send", "ud_send.{}.post_send", 0.6),
    *pair("`post_send` fast registration", "register.{}.post_send", 0.6),
    *pair("`post_recv`", "rc_send.{}.post_recv", 1.0),
    *pair("`post_srq_recv`", "srq.{}.post_recv", 1.0),
    *pair("`poll_cq` send", "rc_send.{}.poll_send", 0.7),
    *pair("`poll_cq` RC receive", "rc_send.{}.poll_recv", 0.7),
    *pair("`poll_cq` UD receive", "ud_send.{}.poll_recv", 0.7),
    *pair("`poll_cq` SRQ receive", "srq.{}.poll_recv", 0.7),
    Row("interrupt to completion handler", "interrupt.entry", "instructions", 0.7),
    Row("the whole interrupt handler", "interrupt.exit", "instructions"),
    Row("IPoIB packet, end to end", "ipoib", "instructions"),
    Row("NVMe read, end to end", "nvme", "instructions"),
]

CONTROL_PATH = [
    # The provider queries the port for each connection.
    *(Row(f"{kind} connection, {title}", f"connection.{kind}.{key}", "ns", target,
          commands * COMMAND_NS)
      for kind, commands in (("user", 7), ("kernel", 6))
      for title, key, target in [("mean", "mean", 0.33), ("99.9th percentile", "tail", 0.5)]),
    *(Row(f"region of {title}", f"region.{key}", "ns", 1.0, 2 * COMMAND_NS, near_floor=True)
      for title, key in [("4 KiB", "4k"), ("64 MiB", "64m"), ("1 GiB, huge pages", "1g")]),
    Row("open, query and close", "open", "ns", 1.0, COMMAND_NS),
    Row("of that, all but the port's query", "open.device", "ns"),
    Row("`insmod` to a device", "load", "ns", 1.0),
]

HOLDINGS = [
    Row("commands from `insmod` to a device", "load", "commands", 0.25),
    Row("bytes held when idle", "idle", "bytes", 0.2),
    # Its five contexts with room for 16 reads, or its key; and a translation for each page.
    Row("bytes for each QP", "memory.qps", "bytes", 0.6, 256 + 1 + 64 + 16 * 32 + 64 + 2 * 8),
    Row("bytes for each region", "memory.regions", "bytes", 0.6, 64 + 8),
    Row("bytes left of each QP once destroyed", "memory.qps.left", "bytes"),
    Row("bytes left of each region once destroyed", "memory.regions.left", "bytes"),
]


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}".removesuffix(".0")


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines) if rows else ""


class Report:
    def __init__(self, folder: Path) -> None:
        self.hermon, self.mlx4, self.floor = (
            {key: figures for path in folder.glob(f"{subject}.*.json")
             for key, figures in json.loads(path.read_text()).items()}
            for subject in ("hermon", "mlx4", "floor"))

    def measured(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row.key in self.hermon and row.key in self.mlx4]

    def values(self, row: Row) -> tuple[float, float, float | None]:
        # The slowest of the floor's own rounds are no lower bound for a driver's.
        key = row.key.replace(".tail", ".mean")
        floor = self.floor[key][row.column] + row.unavoidable if key in self.floor else None
        return self.hermon[row.key][row.column], self.mlx4[row.key][row.column], floor

    def verdict(self, row: Row) -> str:
        ours, theirs, floor = self.values(row)
        if row.target is None:
            return "–"
        if floor and floor > row.target * theirs:
            met = ours <= NEAR_FLOOR * floor
            return f"{row.target} is below the floor; {ours / floor:.2f} × floor: " + \
                ("met" if met else "**missed**")
        met = ours <= row.target * theirs
        if floor and row.near_floor:
            return f"{row.target}; {ours / floor:.2f} × floor: " + \
                ("met" if met and ours <= NEAR_FLOOR * floor else "**missed**")
        return f"{row.target}: " + ("met" if met else "**missed**")

    def comparison(self, row: Row, unit: int = 1) -> list[str]:
        ours, theirs, floor = self.values(row)
        # What is left is about zero, so its ratio means nothing.
        ratio = "–" if row.key.endswith(".left") else f"{ours / theirs:.2f}"
        return [row.title, *(number(value and value / unit / row.per)
                             for value in (ours, theirs, floor)), ratio, self.verdict(row)]

    def both(self, row: Row, *columns: str) -> str:
        return " / ".join(number(sum(subject[row.key][column] for column in columns))
                          for subject in (self.hermon, self.mlx4))

    def hardware(self, row: Row) -> list[str]:
        return [self.both(row, "commands"), self.both(row, "reads"), self.both(row, "writes"),
                "–" if row.key == "load" else self.both(row, "barriers"),
                self.both(row, "interrupts")]

    def scale(self) -> Iterator[list[str]]:
        for kind in "qps", "regions":
            for name, figures in ("hermon", self.hermon), ("mlx4", self.mlx4):
                keys = [f"scale.{kind}.{step}" for step in (1000, 10000, 100000, "fragmented")]
                if keys[0] in figures:
                    costs = [figures[key]["ns"] / 1000 for key in keys]
                    growth = max(costs) / costs[0]
                    verdict = "met" if growth <= SCALE_GROWTH else "**missed**"
                    yield [{"qps": "QP"}.get(kind, "region"), name, *map(number, costs),
                           f"{growth:.2f}" + (f": {verdict}" if name == "hermon" else "")]

    def text(self) -> str:
        heads = ["hermon", "mlx4", "Floor", "Ratio", "Target"]
        hardware = ["Commands", "Register reads", "Register writes", "Barriers", "Interrupts"]
        times = "noticed", "noticed_most", "active", "active_most"
        return "\n".join(filter(None, [
            table(["Instructions for each request", *heads, *hardware],
                  [self.comparison(row) + self.hardware(row) for row in self.measured(DATA_PATH)]),
            table(["Elapsed, µs", *heads, "Instructions", *hardware],
                  [[*self.comparison(row, 1000), self.both(row, "instructions"),
                    *self.hardware(row)] for row in self.measured(CONTROL_PATH)]),
            table(["Count", *heads], [self.comparison(row) for row in self.measured(HOLDINGS)]),
            table(["One more, µs", "Driver", "1,000 live", "10,000", "100,000", "Fragmented",
                   "Growth"], list(self.scale())),
            table(["Recovery, s", "Death to detection, mean", "Longest",
                   "Detection to ACTIVE, mean", "Longest"],
                  [[name, *(f"{figures['recovery'][key]:.2f}" for key in times)]
                   for name, figures in (("hermon", self.hermon), ("mlx4", self.mlx4))
                   if "recovery" in figures]),
        ]))

    def plot(self) -> str:
        rows = [row for row in self.measured(DATA_PATH + CONTROL_PATH + HOLDINGS) if row.target]
        points = "".join(
            f'"{row.title.replace("`", "")}" {ours / theirs} {row.target} '
            f'{floor / theirs if floor else "NaN"}\n'
            for row in rows for ours, theirs, floor in [self.values(row)])
        return subprocess.run(["gnuplot"], text=True, check=True, stdout=subprocess.PIPE, input=f"""
$rows << END
{points}END
set terminal svg size 820,{90 + 20 * len(rows)} noenhanced font "sans,12" background "white"
set key above
set border 3
set tics nomirror
set grid x
set xlabel "cost, as a share of mlx4's"
plot [0:1.1] [{len(rows)}:-1] \\
  $rows using 2:0:(0):2:($0-0.3):($0+0.3):ytic(1) with boxxyerror fill solid noborder \\
    linecolor "#7aa6d6" title "hermon", \\
  $rows using 3:0 with points pointtype 2 linecolor "#b2182b" title "target", \\
  $rows using 4:0 with points pointtype 7 pointsize 0.5 linecolor "black" title "floor"
""").stdout


def publish(report: Report, page: Path) -> None:
    before, _, after = page.read_text().split(MARK)
    page.write_text(f"{before}{MARK}\n{report.text()}\n{MARK}{after}")
    page.with_suffix(".svg").write_text(report.plot())


def main() -> None:
    folder = Path(sys.argv[1])
    report = Report(folder)
    (folder / "report.md").write_text(report.text())
    print(report.text(), end="")
    if report.measured(HOLDINGS):
        (folder / "ratios.svg").write_text(report.plot())
    if sys.argv[2:]:
        publish(report, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
