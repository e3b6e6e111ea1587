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


@dataclass
class Row:
    title: str
    key: str
    column: str
    # What the floor's device leaves out: firmware's time, or the bytes of ICM.
    unavoidable: float = 0
    per: int = 1
    has_ratio: bool = True


def pair(title: str, key: str) -> list[Row]:
    return [Row(f"{title}, {count}", key.format(count), "instructions", per=count)
            for count in (1, 16)]


DATA_PATH = [
    *pair("`post_send` RC send", "rc_send.{}.post_send"),
    *pair("`post_send` RDMA write", "write.{}.post_send"),
    *pair("`post_send` UD send", "ud_send.{}.post_send"),
    *pair("`post_send` fast registration", "register.{}.post_send"),
    *pair("`post_recv`", "rc_send.{}.post_recv"),
    *pair("`post_srq_recv`", "srq.{}.post_recv"),
    *pair("`poll_cq` send", "rc_send.{}.poll_send"),
    *pair("`poll_cq` RC receive", "rc_send.{}.poll_recv"),
    *pair("`poll_cq` UD receive", "ud_send.{}.poll_recv"),
    *pair("`poll_cq` SRQ receive", "srq.{}.poll_recv"),
    Row("interrupt to completion handler", "interrupt.entry", "instructions"),
    Row("the whole interrupt handler", "interrupt.exit", "instructions"),
    Row("IPoIB packet, end to end", "ipoib", "instructions"),
    Row("NVMe read, end to end", "nvme", "instructions"),
]

ETHERNET = [
    Row("Ethernet: a UDP packet of 1 KiB, alone", "ethernet.alone", "instructions"),
    Row("Ethernet: a UDP frame of 64 bytes, in bursts", "ethernet.udp", "instructions"),
    Row("Ethernet: 1 MiB of TCP", "ethernet.tcp", "instructions"),
    Row("Ethernet: a frame that XDP drops", "ethernet.xdp.drop", "instructions"),
    Row("Ethernet: a frame that XDP returns", "ethernet.xdp.return", "instructions"),
]

CONTROL_PATH = [
    # The provider queries the port for each connection.
    *(Row(f"{kind} connection on an empty table, {title}", f"connection.{kind}.{key}", "ns",
          commands * COMMAND_NS)
      for kind, commands in (("user", 7), ("kernel", 6))
      for title, key in [("mean", "mean"), ("99.9th percentile", "tail")]),
    *(Row(f"region of {title}", f"region.{key}", "ns", 2 * COMMAND_NS)
      for title, key in [("4 KiB", "4k"), ("64 MiB", "64m"), ("1 GiB, huge pages", "1g")]),
    Row("open, query and close", "open", "ns", COMMAND_NS),
    Row("of that, all but the port's query", "open.device", "ns"),
    Row("`insmod` to a device", "load", "ns"),
]

# To relay a command takes three of the firmware's, one for each mailbox, and the command itself.
# WRITE_MTT is the host's own work, and takes 510 pages.
VIRTUAL_FUNCTION = [
    Row("VF: user connection on an empty table", "vf.connection.user.mean", "ns", 42 * COMMAND_NS),
    Row("VF: user connection beside 1,000 QPs", "vf.connection.beside", "ns"),
    Row("VF: region of 4 KiB", "vf.region.4k", "ns", (9 + 4) * COMMAND_NS),
    Row("VF: region of 64 MiB", "vf.region.64m", "ns", (9 + 4 * 33) * COMMAND_NS),
]

# For the plot: the table "One more" has these figures.
BESIDE_OTHERS = [
    Row("one more QP beside 1,000", "scale.qps.1000", "ns"),
    Row("one more region beside 1,000", "scale.regions.1000", "ns"),
]

HOLDINGS = [
    Row("commands from `insmod` to a device", "load", "commands"),
    Row("bytes held when idle, in all", "idle.all", "bytes"),
    Row("bytes held when idle, outside the firmware's areas", "idle", "bytes"),
    # Its five contexts with room for 16 reads, or its key; and a translation for each page.
    Row("bytes for each QP", "memory.qps", "bytes", 256 + 1 + 64 + 16 * 32 + 64 + 2 * 8),
    Row("bytes for each region", "memory.regions", "bytes", 64 + 8),
    Row("bytes for an Ethernet port that is up", "ethernet.up", "bytes"),
    Row("its commands in an idle second", "ethernet.idle", "commands"),
    # What is left is about zero, so its ratio means nothing.
    Row("bytes left of each QP once destroyed", "memory.qps.left", "bytes", has_ratio=False),
    Row("bytes left of each region once destroyed", "memory.regions.left", "bytes",
        has_ratio=False),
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
        key = row.key.replace(".tail", ".mean").removeprefix("vf.")
        floor = self.floor[key][row.column] + row.unavoidable if key in self.floor else None
        return self.hermon[row.key][row.column], self.mlx4[row.key][row.column], floor

    def comparison(self, row: Row, unit: int = 1) -> list[str]:
        ours, theirs, floor = self.values(row)
        ratio = f"{ours / theirs:.2f}" if row.has_ratio else "–"
        return [row.title, *(number(value and value / unit / row.per)
                             for value in (ours, theirs, floor)), ratio]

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
                    yield [{"qps": "QP"}.get(kind, "region"), name, *map(number, costs),
                           f"{max(costs) / costs[0]:.2f}"]

    def text(self) -> str:
        heads = ["hermon", "mlx4", "Floor", "Ratio"]
        hardware = ["Commands", "Register reads", "Register writes", "Barriers", "Interrupts"]
        times = "noticed", "noticed_most", "active", "active_most"
        return "\n".join(filter(None, [
            table(["Instructions for each request", *heads, *hardware],
                  [self.comparison(row) + self.hardware(row) for row in self.measured(DATA_PATH)]),
            table(["Instructions, end to end", *heads, "Elapsed, ns", "Register writes",
                   "Interrupts"],
                  [[*self.comparison(row),
                    *(self.both(row, column) for column in ("ns", "writes", "interrupts"))]
                   for row in self.measured(ETHERNET)]),
            *(table([title, *heads, "Instructions", *hardware],
                    [[*self.comparison(row, 1000), self.both(row, "instructions"),
                      *self.hardware(row)] for row in self.measured(rows)])
              for title, rows in [("Elapsed, µs", CONTROL_PATH),
                                  ("Elapsed at both ends, µs", VIRTUAL_FUNCTION)]),
            table(["Count", *heads], [self.comparison(row) for row in self.measured(HOLDINGS)]),
            table(["One more, µs", "Driver", "1,000 live", "10,000", "100,000", "Fragmented",
                   "Growth"], list(self.scale())),
            table(["Recovery, s", "Failure to detection, mean", "Longest",
                   "Detection to ACTIVE, mean", "Longest"],
                  [[name, *(f"{figures['recovery'][key]:.2f}" for key in times)]
                   for name, figures in (("hermon", self.hermon), ("mlx4", self.mlx4))
                   if "recovery" in figures]),
        ]))

    def plot(self) -> str:
        every = DATA_PATH + ETHERNET + CONTROL_PATH + VIRTUAL_FUNCTION + BESIDE_OTHERS + HOLDINGS
        rows = [row for row in self.measured(every) if row.has_ratio]
        points = "".join(
            f'"{row.title.replace("`", "")}" {ours / theirs} '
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
  $rows using 3:0 with points pointtype 7 pointsize 0.5 linecolor "black" title "floor"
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
