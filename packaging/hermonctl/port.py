# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl port: showing, setting and saving the type of a port."""
from __future__ import annotations

import os
from contextlib import nullcontext

from .binding import ensure_running
from .card import HERMON, NO_CARDS, Card, chosen_cards, find_card
from .move import Request, exclusive, open_saved, require_boot_unit
from .porttype import (AUTO, PROTOCOLS, Choices, PortType, cache_choices, choices, far_end,
                       may_restart, port_types, protocols, set_types)
from .saved import SavedCards
from .system import Error, columns, say
from .users import Change, unless_in_use

EVERY_PORT = "all"
HEADINGS = "CARD", "PORT", "TYPE", "AT BOOT", "CAN RUN", "FAR END"


def chosen_ports(card: Card, types: dict[int, PortType], port: str) -> list[int]:
    if port == EVERY_PORT:
        return list(types)
    if int(port) not in types:
        raise Error(f"{card.address} has no port {port}; see `hermonctl status {card.address}`")
    return [int(port)]


def card_rows(card: Card, port: str, saved: SavedCards) -> list[tuple[str, ...]]:
    types = port_types(card)
    if not types:
        return [(card.address, *[""] * (len(HEADINGS) - 1))]
    diagnosis = card.diagnose("fw") if card.driver == HERMON and os.geteuid() == 0 else {}
    at_boot = saved.types_at_boot(card, types, diagnosis)
    return [(card.address, str(number), str(types[number]), at_boot.get(number, ""),
             ",".join(protocols(diagnosis, number) or []), far_end(diagnosis, number) or "")
            for number in chosen_ports(card, types, port)]


def show_ports(names: list[str], port: str) -> bool:
    saved = open_saved(strict=False)
    rows = [row for card in chosen_cards(names) for row in card_rows(card, port, saved)]
    say(columns([HEADINGS, *rows]) if rows else NO_CARDS)
    return True


def check_protocols(card: Card, wanted: Choices) -> None:
    """Before the check for users, so that nobody stops them for a type that the port lacks."""
    diagnosis = card.diagnose("fw")
    for port, choice in wanted.items():
        if (possible := protocols(diagnosis, port)) and choice not in (AUTO, *possible):
            raise Error(f"port {port} of {card.address} can only run {PROTOCOLS[possible[0]]}")


def change_types(card: Card, wanted: Choices, request: Request) -> None:
    check_protocols(card, wanted)
    guard = unless_in_use(card, request.even_if_up, request.force, Change.TYPES)
    with guard if may_restart(port_types(card), wanted) else nullcontext():
        try:
            set_types(card, wanted)
        finally:
            cache_choices(card)
    ensure_running(card)


def set_port(request: Request, port: str, choice: str) -> bool:
    with exclusive():
        saved, card = open_saved(strict=request.persist), find_card(request.names[0])
        if card.virtual:
            raise Error(f"{card} is a virtual function; set the type on its card, on the host")
        if card.driver != HERMON:
            raise Error(f"{card.address} is not with hermon; see `hermonctl take`")
        if request.persist:
            require_boot_unit()
        # A card that has stopped may list no ports.
        if not port_types(card):
            ensure_running(card)
        before = port_types(card)
        wanted = dict.fromkeys(chosen_ports(card, before, port), choice)
        change_types(card, wanted, request)
        after = port_types(card)
        for number, kind in after.items():
            if number in wanted:
                say(f"port {number} of {card.address} is {kind}")
            elif number in before and kind.choice != before[number].choice:
                say(f"port {number} of {card.address} is {kind} too, as its ports must agree")
        if request.persist:
            card.cache_serial()
            saved.add(card, choices(after))
            say(f"{card.address} is with hermon after each boot, with these types: "
                + ", ".join(f"port {number} {kind.choice}" for number, kind in after.items()))
    return True
