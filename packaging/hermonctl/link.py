# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The link of each port, InfiniBand or Ethernet, and why one is down."""
from __future__ import annotations

from pathlib import Path
from typing import TypedDict

from .card import HERMON, Card, is_up, port_of
from .porttype import ETH, IB, PROTOCOLS, PortType, far_end, protocols
from .system import read
from .users import hidden_interfaces

# By logical state once the link is up, otherwise by physical state.
WHY_NOT_ACTIVE = {
    "INIT": "the link is up, but no subnet manager has configured it; start opensm on one host",
    "ARMED": "the subnet manager has not finished; if this lasts, read its log",
    "Polling": "nothing answers: check the cable, and that the far port is up and in "
               "InfiniBand mode",
    "Disabled": "the port is switched off, by ibportstate or by the subnet manager",
    "Sleep": "the port sleeps until the far end starts to poll",
    "PortConfigurationTraining": "the link is training; if this lasts, suspect the cable",
    "LinkErrorRecovery": "the link is recovering from errors; suspect the cable",
}
# By what the port senses at the far end.
WHY_NO_CARRIER = {
    "none": "nothing answers: check the cable, and that the far port is up",
    ETH: "the far end runs Ethernet too, but the link does not train; compare the speeds and "
         "auto-negotiation of both ends with ethtool, and try another cable",
    "unknown": "check the cable, and that the far port is up and in Ethernet mode",
}
WHY_FUNCTION_IS_DOWN = ("the card's link is up, but not this function's: check that a subnet "
                        "manager runs and has accepted its GUID, and its link state in the host's "
                        "`ip link`")
NO_ANSWER = "the adapter does not answer"


class Port(TypedDict):
    port: int
    state: str
    physical_state: str
    link_layer: str
    rate: str
    lid: int
    why: str | None     # why it is not ACTIVE
    type: str | None    # ib, eth or auto
    # Only root sees these two, under hermon.
    protocols: list[str] | None
    far_end: str | None
    # These three are for Ethernet.
    interface: str | None
    carrier: bool | None
    speed: int | None   # Mb/s


def rdma_port(number: int, path: Path | None) -> Port:
    """What the RDMA device says. An Ethernet port need not have one."""
    def attribute(name: str) -> str:
        return read(path / name) if path else ""

    state, physical = (attribute(name).partition(": ")[2] for name in ("state", "phys_state"))
    return Port(port=number, state=state, physical_state=physical,
                link_layer=attribute("link_layer"), rate=attribute("rate"),
                lid=int(attribute("lid") or "0", 16), why=None, type=None, protocols=None,
                far_end=None, interface=None, carrier=None, speed=None)


def add_ethernet(port: Port, interface: Path | None) -> None:
    port["link_layer"] = PROTOCOLS[ETH]
    if not interface:
        return
    port["interface"] = interface.name
    port["carrier"] = carrier = read(interface / "carrier") == "1"
    if carrier:
        speed = read(interface / "speed")   # -1 if unknown
        port["speed"] = int(speed) if speed.isdigit() else None
    port["state"] = "ACTIVE" if carrier else "DOWN"
    port["physical_state"] = port["physical_state"] or ("LinkUp" if carrier else "Disabled")


def wrong_protocol(card: Card, port: Port, persistent: bool) -> str:
    theirs = port["far_end"] or ""
    # The port's own interface has no link to lose. One on the other port deserves the refusal.
    only_own = {port_of(path) for path in card.interfaces if is_up(path)} == {port["port"]}
    options = " --persist" * persistent + " --even-if-up" * only_own
    return (f"the far end runs {PROTOCOLS[theirs]}; change that, or run "
            f"`hermonctl port{options} {card.address} {port['port']} {theirs}`")


def why_no_ethernet(card: Card, port: Port, types: dict[int, PortType]) -> str:
    if port["port"] in hidden_interfaces(card, types):
        return "its interface is in another network namespace; run status there"
    if not (name := port["interface"]):
        return "it has no interface; " + (
            "see dmesg" if card.driver == HERMON else "run `modprobe mlx4_en`")
    if not is_up(card.path / "net" / name):
        return f"the interface is not up, so the link is off; run `ip link set {name} up`"
    return "no carrier; " + WHY_NO_CARRIER.get(port["far_end"] or "", WHY_NO_CARRIER["unknown"])


def why_no_infiniband(card: Card, port: Port) -> str:
    state, physical = port["state"], port["physical_state"]
    if not state:
        return NO_ANSWER
    if card.virtual and (state, physical) == ("DOWN", "LinkUp"):
        return WHY_FUNCTION_IS_DOWN
    return WHY_NOT_ACTIVE.get(state if physical == "LinkUp" else physical,
                              f"the physical state is {physical}")


def port_links(card: Card, types: dict[int, PortType], diagnosis: dict[str, str], *,
               persistent: bool = False, failed: bool = False) -> list[Port]:
    """The ports of the RDMA device, and those that run Ethernet."""
    paths = {int(path.name): path for path in card.path.glob("infiniband/*/ports/*")}
    interfaces = card.ethernet_interfaces
    ethernet = {*interfaces, *(number for number, kind in types.items() if kind.running == ETH)}
    ports = [rdma_port(number, paths.get(number)) for number in sorted({*paths, *ethernet})]
    for port in ports:
        number = port["port"]
        port["type"] = types[number].choice if number in types else None
        port["protocols"] = protocols(diagnosis, number)
        port["far_end"] = far_end(diagnosis, number)
        if is_ethernet := number in ethernet or port["link_layer"] == PROTOCOLS[ETH]:
            add_ethernet(port, interfaces.get(number))
        if port["state"] == "ACTIVE":
            continue
        if port["far_end"] == (IB if is_ethernet else ETH):
            port["why"] = wrong_protocol(card, port, persistent)
        elif not is_ethernet:
            port["why"] = why_no_infiniband(card, port)
        else:
            # The interface outlives a failure, so its carrier would blame the cable.
            port["why"] = NO_ANSWER if failed else why_no_ethernet(card, port, types)
    return ports


def describe(port: Port) -> str:
    """The port's line in status."""
    if port["link_layer"] == PROTOCOLS[ETH]:
        speed = f"{port['speed'] / 1000:g} Gb/s" if port["speed"] else None
        facts = [port["link_layer"], port["interface"], speed]
    else:
        facts = [] if port["why"] else [port["rate"], f"LID {port['lid']}"]
    text = ", ".join(filter(None, [port["state"] or "unknown", *facts]))
    return f"{text}: {port['why']}" if port["why"] else text
