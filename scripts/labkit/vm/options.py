# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The options of scripts/vm. Their help is the reference, which docs/lab.md does not repeat."""
import argparse
import os
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .. import ARM_KERNEL, CARDS, KERNELS, LabError, cli

DEFAULT_TIMEOUT = 1800
DRIVERS = ("hermon", "mlx4", "none")


@dataclass
class Options:
    """What the half in the tree is told, with the defaults filled in."""

    drivers: list[str]  # one for each guest
    kernel: str
    card: str
    card_settings: str  # for the model, from --card-from
    model: list[str]
    seed: str
    append: list[str]
    cpus: int
    memory: str
    iommu: bool
    intx: bool
    icount: bool
    parallel: bool
    kvm: bool
    suspend: bool
    no_sm: bool
    virtio_peer: int | None
    systemd: bool
    nodes: int
    adapters: int  # in each guest
    switch: bool
    ipxe: str | None
    share: str | None
    # The tree cannot see the host's files, so these three are open descriptors.
    trace: int | None
    pcap: int | None
    console: int | None
    timeout: int
    build_only: bool
    terminal: bool

    @property
    def arm(self) -> bool:
        return self.kernel == ARM_KERNEL


class Report(NamedTuple):
    file: str
    number: int | None


def matching(pattern: str, description: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise argparse.ArgumentTypeError(f"{value!r} is not {description}")
        return value
    return check


def drivers(value: str) -> list[str]:
    return list(map(cli.one_of(*DRIVERS), value.split(",", 1)))


def directory(value: str) -> str:
    if not os.path.isdir(value):
        raise argparse.ArgumentTypeError(f"{value!r} is not a directory")
    return os.path.realpath(value)


def ipxe_script(value: str) -> str:
    """iPXE would take any other file for a program, and wait at its prompt."""
    if not os.path.isfile(value) or not os.access(value, os.R_OK):
        raise argparse.ArgumentTypeError(f"cannot read {value!r}")
    with open(value, "rb") as file:
        if not re.match(rb"#![ig]pxe\s", file.read(8)):
            raise argparse.ArgumentTypeError(f"the first bytes of {value!r} are not #!ipxe")
    return os.path.realpath(value)


def output(value: str) -> str:
    """Only a check: a refusal must leave the file as it was."""
    if os.path.exists(value):
        writable = not os.path.isdir(value) and os.access(value, os.W_OK)
    else:
        writable = bool(value) and os.access(os.path.join(os.path.dirname(value), "."), os.W_OK)
    if not writable:
        raise argparse.ArgumentTypeError(f"cannot write to {value!r}")
    return value


def report(value: str) -> Report:
    """A file's own name may end in a colon and digits."""
    found = Report(value, None)
    if not os.path.exists(value) and (parts := re.fullmatch(r"(?s)(.+):([0-9]{1,9})", value)):
        found = Report(parts[1], int(parts[2]))
    if os.path.isdir(found.file) or not os.access(found.file, os.R_OK):
        raise argparse.ArgumentTypeError(f"cannot read {found.file!r}")
    return found


def add_adapter_options(parser: cli.Parser) -> None:
    add = parser.add_argument_group("the driver and the adapters").add_argument
    add("--driver", type=drivers, default="hermon", metavar="|".join(DRIVERS),
        help="default hermon. With none, modprobe hermon or modprobe mlx4_ib loads one")
    add("--card", type=cli.one_of(*CARDS), metavar="|".join(CARDS), help="default cx3")
    add("--card-from", type=report, metavar="REPORT[:N]",
        help="the card in a file from hermonctl report: card N, counted from 0, or else the first "
             "that has capabilities. See docs/model.md")
    add("--model", type=matching("[a-z0-9_-]+=[^,]*", "NAME=VALUE"), action="append", default=[],
        metavar="NAME=VALUE",
        help="a setting of the model, such as ports=1, or vfs=8 for firmware that offers so many "
             "virtual functions; hca-ctl settings lists them. seed is random unless given or "
             "under --icount, and is shown when a run fails")
    add("--switch", action="store_true",
        help="cable port 1 of every adapter to one InfiniBand switch. Port 2 joins adapters 0 and "
             "1, 2 and 3, and so on")
    add("--adapters", type=matching("[2-8]", "a number from 2 to 8"), metavar="N",
        help="default 2; more need --switch")
    add("--intx", action="store_true", help="adapters without MSI-X")
    add("--no-sm", action="store_true", help="no opensm, so InfiniBand ports stay in INIT")
    add("--virtio-peer", type=cli.one_of("1", "2"), metavar="1|2",
        help="cable this port of adapter 0 to a virtio-net device in the guest, named virtio. "
             "The same port of adapter 1 then has no cable")


def add_machine_options(parser: cli.Parser) -> None:
    add = parser.add_argument_group("the machine").add_argument
    add("--kernel", type=cli.one_of(*KERNELS), default="6.12", metavar="|".join(KERNELS),
        help=f"default 6.12. {ARM_KERNEL} is 6.12 with 16 KiB pages, on an arm64 machine that has "
             "fewer programs")
    add("--append", type=matching(r'[^\s"]+', "one word without quotation marks"),
        action="append", default=[], metavar="WORD",
        help="an argument for the kernel, such as swiotlb=force")
    add("--cpus", type=matching("[1-9][0-9]?", "a number from 1 to 99"), metavar="N",
        help="default 2")
    add("--memory", type=matching("[1-9][0-9]*[MGmg]?", "a size such as 512M or 2G"),
        default="2G", metavar="SIZE", help="default 2G")
    add("--iommu", action="store_true", help="a strict IOMMU")
    add("--icount", action="store_true",
        help="one CPU; a nanosecond is one instruction, and the clock jumps over idle time")
    add("--parallel", action="store_true",
        help="a host thread for each CPU, for races. By default the CPUs take turns on one")
    add("--kvm", action="store_true", help="KVM in place of emulation; untested")
    add("--suspend", action="store_true",
        help="allow suspend to RAM; the guest wakes a second later. The root, being 9p, does not "
             "survive it")
    add("--systemd", action="store_true",
        help="systemd and udev, on a root that survives a reboot. COMMAND runs again after each "
             "boot")
    add("--nodes", type=cli.one_of("1", "2"), default="1", metavar="1|2",
        help="2 gives two guests, each with one adapter and one CPU. COMMAND runs on the first. "
             "--driver may name one for each: hermon,mlx4")
    add("--ipxe", type=ipxe_script, metavar="SCRIPT",
        help="with --nodes 2, the second guest starts in iPXE and runs SCRIPT")


def add_run_options(parser: cli.Parser) -> None:
    add = parser.add_argument_group("the run").add_argument
    add("--share", type=directory, metavar="DIR", help="DIR appears at /share, writable")
    add("--trace", type=output, metavar="FILE", help="decoded firmware commands and events")
    add("--pcap", type=output, metavar="FILE", help="the packets on the cables, for Wireshark")
    add("--console", type=output, metavar="FILE", help="the guest's console")
    add("--timeout", type=matching("[0-9]{1,9}", "a number of seconds"), metavar="SECONDS",
        help=f"counted from the start of the boot. Default {DEFAULT_TIMEOUT}, and none for a "
             "shell; 0 is none")
    add("--build-only", action="store_true", help="build what the run needs, and do not boot")


def model_settings(given: argparse.Namespace) -> dict[str, str]:
    return dict(setting.split("=", 1) for setting in given.model)


def peer_conflicts(given: argparse.Namespace) -> dict[str, bool]:
    port, settings = given.virtio_peer, model_settings(given)
    # A report has port types of its own, and until a driver loads they can be changed.
    may_be_ethernet = given.card_from or given.driver == ["none"]
    protocol = settings.get(f"port{port}", "eth" if may_be_ethernet else "ib")
    return {
        "--virtio-peer excludes --nodes 2": given.nodes == "2",
        "--virtio-peer 1 excludes --switch": port == "1" and given.switch,
        "--icount cannot wait for the frames of --virtio-peer": given.icount,
        "--virtio-peer 2 needs a card with two ports": port == "2" and settings.get("ports") == "1",
        f"--virtio-peer needs an Ethernet port: add --model port{port}=eth": protocol == "ib",
    }


def check_conflicts(given: argparse.Namespace) -> None:
    conflicts = {
        "two drivers need --nodes 2": len(given.driver) > int(given.nodes),
        "--adapters excludes --nodes 2": given.adapters and given.nodes == "2",
        "more than two adapters need --switch":
            given.adapters not in (None, "2") and not given.switch,
        "--switch needs InfiniBand on port 1":
            given.switch and model_settings(given).get("port1") == "eth",
        "--ipxe needs --nodes 2": given.ipxe and given.nodes == "1",
        "--card excludes --card-from": given.card and given.card_from,
        "--icount has one CPU": given.icount and given.cpus not in (None, "1"),
        "--icount excludes --kvm and --parallel": given.icount and (given.kvm or given.parallel),
        "--icount cannot keep the clocks of two guests together":
            given.icount and given.nodes == "2",
        f"--kernel {ARM_KERNEL} excludes --kvm, --suspend, --systemd and --ipxe":
            given.kernel == ARM_KERNEL
            and (given.kvm or given.suspend or given.systemd or given.ipxe),
        "--kvm: cannot open /dev/kvm": given.kvm and not os.access("/dev/kvm", os.W_OK),
    }
    if given.virtio_peer:
        conflicts |= peer_conflicts(given)
    for reason, applies in conflicts.items():
        if applies:
            raise LabError(reason)


def parse(words: list[str]) -> argparse.Namespace:
    parser = cli.Parser(
        "scripts/vm", "[OPTION...] [-- COMMAND [ARG...]]",
        "Boot a guest with two adapters cabled to each other, load the driver, start opensm, "
        "wait until its InfiniBand ports are ACTIVE, and run COMMAND as root, or a shell.",
        "The exit status is COMMAND's; 124 after a time-out; 125 if the lab failed, the kernel "
        "warned or the model saw a violation. docs/lab.md describes the guest.")
    for add_options in add_adapter_options, add_machine_options, add_run_options:
        add_options(parser)
    end = words.index("--") if "--" in words else len(words)
    given, others = parser.parse_known_args(words[:end])
    if others and others[0].startswith("-"):
        parser.error(f"unknown option {others[0]}")
    if others:
        raise LabError(f"unexpected argument {others[0]!r}: put -- before the command")
    check_conflicts(given)
    given.command = words[end + 1:]
    return given


def complete(given: argparse.Namespace, **prepared: object) -> Options:
    """Fill in the defaults that depend on other options, and what launch.py has prepared."""
    nodes, terminal = int(given.nodes), not given.command and os.isatty(0)
    fields = vars(given) | prepared | {
        "nodes": nodes,
        "adapters": int(given.adapters or 2 // nodes),
        "terminal": terminal,
        "virtio_peer": int(given.virtio_peer) if given.virtio_peer else None,
        "drivers": (given.driver * 2)[:nodes],
        "cpus": int(given.cpus or (1 if given.icount or nodes == 2 else 2)),
        "timeout": int(given.timeout or (0 if terminal else DEFAULT_TIMEOUT)),
        # Junk and hashes differ from run to run, so that nothing comes to rely on them.
        "seed": next((setting for setting in given.model if setting.startswith("seed=")),
                     f"seed={1 if given.icount else random.getrandbits(31)}"),
    }
    return Options(**{name: fields[name] for name in Options.__annotations__})
