# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Binding one card to a driver, with a way back if that fails."""
from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .card import MLX4, Card
from .porttype import Choices, choices, is_all_ethernet, known_types, set_types
from .system import INSTANCES, PCI, STATE, Error, read, run, say, write


@contextmanager
def command_trace(card: Card) -> Iterator[None]:
    """Keep the commands for report. A kernel that cannot trace is no reason to stop."""
    instance, note = INSTANCES / f"hermonctl-{os.getpid()}", ""
    try:
        instance.mkdir()
        for event in "hermon_command", "hermon_state":
            write(instance / "events/hermon" / event / "filter", f'device == "{card.address}"')
            write(instance / "events/hermon" / event / "enable", "1")
    except OSError as error:
        note = f"not traced: {error}"
    try:
        yield
    finally:
        lines = re.findall(r"\d+\.\d+: hermon_.*", read(instance / "trace"))
        with suppress(OSError):
            instance.rmdir()
        with suppress(OSError):
            (STATE / f"{card.address}.trace").write_text(note or "\n".join(lines))


@contextmanager
def driver_override(card: Card, driver: str) -> Iterator[None]:
    """Unbind any other driver, and keep all others from binding.

    The override must not outlast the move: it would keep mlx4 away after an rmmod.
    """
    write(card.path / "driver_override", driver)
    try:
        if card.driver not in (None, driver):
            write(card.path / "driver/unbind", card.address)
        yield
    finally:
        write(card.path / "driver_override", "")


def load_mlx4() -> None:
    run("modprobe", "-a", MLX4, "mlx4_ib")
    try:
        run("modprobe", "mlx4_en")
    except Error as error:
        # A kernel built without it must still get its cards back.
        say(f"under mlx4, Ethernet ports will have no interface: {error}", error=True)


def bind(card: Card, driver: str) -> None:
    if driver == MLX4:
        load_mlx4()
    with driver_override(card, driver):
        if not card.driver:
            write(PCI / "drivers" / driver / "bind", card.address)
    if card.driver != driver:
        raise OSError(0, "the driver declined it")


def log_since(card: Card, seen: list[str]) -> str:
    return "".join(f"\n  {line}" for line in card.log() if line not in seen)


def go_back(card: Card, driver: str, types: Choices) -> str:
    """Return the outcome, in words."""
    try:
        bind(card, driver)
    except (Error, OSError):
        return f"It could not go back to {driver} either. Switch the machine off and on."
    try:
        set_types(card, types)
    except Error as error:
        return f"The card is back with {driver}, but {error}."
    return f"The card is back with {driver}."


def move(card: Card, driver: str, types: Choices) -> None:
    """Bind the card to the driver and set these types or, failing that, leave it as it was."""
    before, types_before, seen = card.driver or MLX4, choices(known_types(card)), card.log()
    try:
        bind(card, driver)
        set_types(card, types)
        return
    except (Error, OSError) as error:
        failure = f"{driver} cannot drive {card.address}: {getattr(error, 'strerror', error)}"
    failure += log_since(card, seen)
    outcome = go_back(card, before, types_before)
    raise Error(f"{failure}\n{outcome} `hermonctl report` records what happened.")


def is_running(card: Card) -> bool:
    """A failed adapter keeps its RDMA device until the last user has closed it.

    One with only Ethernet ports may have none at all.
    """
    if not (card.rdma or card.in_other_namespace or is_all_ethernet(known_types(card))):
        return False
    with suppress(Error):
        return card.health()["state"] == "healthy"
    return True


def ensure_running(card: Card) -> None:
    """Unlike a reload, this leaves alone a card that has just come back by itself."""
    if is_running(card):
        return
    seen = card.log()
    why = "it is still in error" if card.ethernet_interfaces else "it has no RDMA device"
    try:
        with command_trace(card):
            run("devlink", "health", "recover", card.handle, "reporter", "fw")
    except Error as error:
        why = str(error)
    if not is_running(card):
        raise Error(f"{card.address} is with hermon, but does not start: {why}"
                    f"{log_since(card, seen)}\n`hermonctl report` records what happened, and "
                    f"`hermonctl release {card.address}` gives the card to mlx4.")
