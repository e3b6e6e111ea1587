# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A card's PCIe link against its best, found without reading a card that may be in reset."""
from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from .card import HERMON, MODELS, Card, id_pair
from .system import read

CHIP_LANES = 8
# QEMU's ports answer for their link by reading the card, even one that is passed through.
QEMU_PORTS = {"1b36:000c", "8086:3420", "104c:8233"}
# Where these chips keep the PCI Express capability in configuration space, and its ID.
EXPRESS_OFFSET, EXPRESS_ID = 0x60, 0x10
LINK_SPEEDS = {1: 2.5, 2: 5.0, 3: 8.0}


class Link(TypedDict):
    speed: float    # GT/s
    width: int


class LinkStatus(TypedDict):
    current: Link
    best: Link
    limit: str | None


def link_of_port(port: Path, kind: str) -> Link | None:
    speed = re.match(r"[\d.]+", read(port / f"{kind}_link_speed"))
    width = int(read(port / f"{kind}_link_width") or "0")
    return Link(speed=float(speed[0]), width=width) if speed and width else None


def link_of_register(value: int) -> Link | None:
    """Link Capabilities and Link Status have these fields in the same places."""
    speed = LINK_SPEEDS.get(value & 0xf)
    return Link(speed=speed, width=value >> 4 & 0x3f) if speed else None


def links(card: Card) -> tuple[Link | None, Link | None, Link | None]:
    """The current link, the card's best and the slot's best.

    The card's own link attributes in sysfs would read it even during a reset.
    """
    port = card.path.resolve().parent
    if (port / "current_link_speed").exists() and id_pair(port) not in QEMU_PORTS:
        best = Link(speed=MODELS[card.pci_id].link_speed, width=CHIP_LANES)
        return link_of_port(port, "current"), best, link_of_port(port, "max")
    if card.driver == HERMON and os.geteuid() == 0:
        with suppress(OSError):
            capability, maximum, current = card.config(EXPRESS_OFFSET, "<B11xI2xH")
            if capability == EXPRESS_ID:
                return link_of_register(current), link_of_register(maximum), None
    return None, None, None


def is_below(link: Link, *limits: Link) -> bool:
    """In speed or in width, it is below all of the limits."""
    return (all(link["speed"] < limit["speed"] for limit in limits)
            or all(link["width"] < limit["width"] for limit in limits))


def link_status(card: Card) -> LinkStatus | None:
    # The link is its card's.
    if card.virtual:
        return None
    current, best, slot = links(card)
    if not current or not best:
        return None
    if not is_below(current, best):
        limit = None
    elif not slot:
        limit = "the host's slot may be the limit"
    elif is_below(current, best, slot):
        limit = ("less than card and slot can do, if the board has all its lanes: reseat it, and "
                 "check the BIOS")
    else:
        limit = "the slot can do no more"
    return LinkStatus(current=current, best=best, limit=limit)
