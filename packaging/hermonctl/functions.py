# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A card's virtual functions as its host sees them: their count, quotas and partitions."""
from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from .binding import ensure_running, log_since
from .card import Card
from .system import Error, read, write

MOST_FUNCTIONS, MOST_PKEYS = 126, 32
# A P_Key without its membership bit, which is the subnet manager's to give.
PARTITION_MASK = 0x7fff
DEFAULT_PKEYS = (0x7fff,)
# mstconfig cannot change the settings of older cards.
CONFIGURABLE = "15b3:1003", "15b3:1007"
Partitions = dict[tuple[int, int], tuple[int, ...]]     # P_Keys, by function and port


class Quota(TypedDict):
    used: int
    guaranteed: int
    limit: int


class Function(TypedDict):
    """The last three are known only while hermon runs the card."""

    number: int
    address: str
    driver: str | None
    state: str | None   # active once a driver has started it, here or in a guest; else idle
    quotas: dict[str, Quota]
    pkeys: dict[str, list[str]]     # by port


def most_functions(card: Card) -> int:
    return int(read(card.path / "sriov_totalvfs") or "0")


def quotas(function: Card) -> dict[str, Quota]:
    rows = map(str.split, read(function.path / "hermon/usage").splitlines())
    return {name: Quota(used=int(used), guaranteed=int(guaranteed), limit=int(limit))
            for name, used, guaranteed, limit in rows}


def pkey_files(function: Card) -> dict[int, Path]:
    return {int(path.name[4]): path
            for path in sorted(function.path.glob("hermon/port[12]_pkeys"))}


def read_pkeys(path: Path) -> tuple[int, ...]:
    """Not read(): an adapter that is down must not pass for a function with no partition."""
    return tuple(int(word, 16) for word in path.read_text().split())


def pkey_words(pkeys: tuple[int, ...]) -> list[str]:
    return [f"0x{pkey:04x}" for pkey in pkeys]


def function_status(number: int, function: Card) -> Function:
    pkeys = {}
    with suppress(OSError):
        pkeys = {str(port): pkey_words(read_pkeys(path))
                 for port, path in pkey_files(function).items()}
    return Function(number=number, address=function.address, driver=function.driver,
                    state=read(function.path / "hermon/state") or None, quotas=quotas(function),
                    pkeys=pkeys)


def partitions(card: Card) -> Partitions:
    found = {}
    for number, function in card.functions.items():
        try:
            for port, path in pkey_files(function).items():
                found[number, port] = read_pkeys(path)
        except OSError as error:
            raise Error(f"cannot read the partitions of {function}: {error.strerror}") from None
    return found


def partition_failures(card: Card, wanted: Partitions) -> Iterator[str]:
    functions = card.functions
    for (number, port), pkeys in sorted(wanted.items()):
        if not (function := functions.get(number)):
            continue
        if not (path := pkey_files(function).get(port)):
            yield f"{function} has no port {port} to give partitions"
            continue
        try:
            if read_pkeys(path) != pkeys:
                write(path, " ".join(pkey_words(pkeys)))
        except OSError as error:
            yield f"port {port} of {function} cannot have its partitions: {error.strerror}"


def set_partitions(card: Card, wanted: Partitions) -> None:
    """Set all that can be set, for the functions that exist, and then fail if any could not."""
    if failures := list(partition_failures(card, wanted)):
        raise Error("\n".join(failures))


def how_to_offer(card: Card, count: int) -> str:
    return f"run `mstconfig -d {card.address} set SRIOV_EN=1 NUM_OF_VFS={count}`, then reboot"


def check_count(card: Card, count: int) -> None:
    if card.virtual:
        raise Error(f"{card} is a virtual function; only a card has any of its own")
    most = most_functions(card)
    if count <= most:
        return
    if count > MOST_FUNCTIONS:
        raise Error(f"{card} cannot have {count} virtual functions: its firmware offers {most}, "
                    f"and no card has more than {MOST_FUNCTIONS}")
    if card.pci_id not in CONFIGURABLE:
        raise Error(f"the firmware of {card} offers {most or 'no'} virtual functions")
    if most:
        raise Error(f"the firmware of {card} offers only {counted(most)}; for more, "
                    + how_to_offer(card, count))
    raise Error(f"SR-IOV is off in the firmware of {card}; to switch it on, "
                + how_to_offer(card, count))


def counted(count: int) -> str:
    return f"{count or 'no'} virtual function{'s' * (count != 1)}"


def write_count(card: Card, count: int) -> None:
    """The kernel changes a count only to or from 0."""
    if card.functions:
        write(card.path / "sriov_numvfs", "0")
    if count:
        write(card.path / "sriov_numvfs", str(count))


def go_back(card: Card, count: int, pkeys: Partitions) -> str:
    """Return the outcome, in words."""
    if len(card.functions) == count:
        return f"It still has {counted(count)}."
    try:
        write_count(card, count)
        set_partitions(card, pkeys)
    except OSError as error:
        return f"It could not go back to {counted(count)} either: {error.strerror}."
    except Error as error:
        return f"It has {counted(count)} again, but {error}."
    return f"It has {counted(count)} again, without what `ip link` had set for them."


def set_count(card: Card, count: int, saved: Partitions) -> None:
    """This restarts the card. Functions keep their partitions, and new ones get the saved ones."""
    before, seen = len(card.functions), card.log()
    pkeys = saved | partitions(card) if count else {}
    try:
        write_count(card, count)
    except OSError as error:
        failure = f"{card} cannot have {counted(count)}: {error.strerror}{log_since(card, seen)}"
        # A card that fails to start without its functions has still lost them.
        raise Error(f"{failure}\n{go_back(card, before, pkeys)}" if count else failure) from None
    ensure_running(card)
    set_partitions(card, pkeys)
