# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""/etc/hermon/cards: the cards to take at boot, and their port types. See hermonctl(8)."""
from __future__ import annotations

import os
import re
from typing import NamedTuple

from .card import Card, full_address
from .porttype import IB, Choices, PortType, protocols
from .system import SAVED

IDENTITY_WORD = re.compile(r"(id|subsystem)=[0-9a-f]{4}:[0-9a-f]{4}|serial=[0-9a-f]{16}")
TYPE_WORD = re.compile(r"port([12])=(ib|eth|auto)")


class Line(NamedTuple):
    """Addresses alone, or one address with the card's identity and port types; then any comment."""

    text: str
    addresses: list[str]
    identity: dict[str, str]
    types: Choices
    # Unrecognised words. With no address, the whole line is ignored.
    stray: list[str]


def parse_line(text: str) -> Line:
    words = text.partition("#")[0].split()
    addresses = [address for address in map(full_address, words) if address]
    others = [word for word in words if not full_address(word)]
    identity = dict(word.split("=") for word in map(str.lower, others)
                    if IDENTITY_WORD.fullmatch(word))
    types = {int(match[1]): match[2] for word in others
             if (match := TYPE_WORD.fullmatch(word.lower()))}
    if len(others) == len(identity) + len(types) and (not others or len(addresses) == 1):
        return Line(text, addresses, identity, types, [])
    # Format 1 allowed a remark after an address. A mistyped identity must not match any card.
    if full_address(words[0]) and "=" not in "".join(others):
        return Line(text, addresses, {}, {}, others)
    return Line(text, [], {}, {}, words)


def stray_message(line: Line) -> str:
    about_types = re.search(r"(?i)port|\b(ib|eth|auto|infiniband|ethernet)\b", " ".join(line.stray))
    return (f"{line.text.strip()[:80]!r} "
            f"{'saves a card, whatever its other words say' if line.addresses else 'is ignored'}. "
            "A line has a PCI address, such as 01:00.0, and # starts a comment"
            + (". Types follow one address, once for each port, as in `port1=ib port2=eth`; "
               "a type is ib, eth or auto") * bool(about_types))


def overrides(later: Line, earlier: Line) -> bool:
    """Both lines can stand for one card, and they give a port different types."""
    return (later.addresses == earlier.addresses
            and all(earlier.identity.get(key, text) == text for key, text in later.identity.items())
            and any(earlier.types.get(port, kind) != kind for port, kind in later.types.items()))


class SavedCards:
    """The cards to take at boot. A rewrite changes only the lines of the cards concerned."""

    def __init__(self, strict: bool = False) -> None:
        """Unless strict, a file that cannot be opened is only one more problem."""
        self.failure = []
        try:
            text = SAVED.read_text("utf-8-sig", "surrogateescape")
        except FileNotFoundError:
            text = ""
        except OSError as error:
            if strict:
                raise
            text, self.failure = "", [f"{SAVED}: {error.strerror}, so saved cards are not shown"]
        self.lines = [parse_line(line) for line in text.removesuffix("\n").split("\n") if text]

    @property
    def addresses(self) -> set[str]:
        return {address for line in self.lines for address in line.addresses}

    def identities(self, card: Card) -> list[dict[str, str]]:
        return [line.identity for line in self.lines if card.address in line.addresses]

    def lines_of(self, card: Card) -> list[Line]:
        """As far as is known without reading the card."""
        known = card.identity
        return [line for line in self.lines if card.address in line.addresses
                and all(known[key] in ("", value) for key, value in line.identity.items())]

    def has(self, card: Card) -> bool:
        return bool(self.lines_of(card))

    def types(self, card: Card) -> Choices:
        """Only those that the file names."""
        return {port: kind for line in self.lines_of(card) for port, kind in line.types.items()}

    def types_at_boot(self, card: Card, types: dict[int, PortType],
                      diagnosis: dict[str, str]) -> Choices:
        """A port that a saved card's line does not name is InfiniBand if it can be.

        Without a diagnosis, a port is known to be able to run only what it runs now.
        """
        if not self.has(card):
            return {}
        return {port: IB for port, kind in types.items()
                if IB in (protocols(diagnosis, port) or [kind.running])} | self.types(card)

    @property
    def ignores_a_line(self) -> bool:
        return bool(self.failure) or any(line.stray and not line.addresses for line in self.lines)

    def problems(self) -> list[str]:
        problems, typed = list(self.failure), dict[int, Line]()
        for number, line in enumerate(self.lines, 1):
            if line.stray:
                problems.append(f"{SAVED}, line {number}: {stray_message(line)}")
            elif line.types:
                problems += [f"{SAVED}, line {number} overrides a port's type on line {other}; "
                             "keep one line for each card"
                             for other, earlier in typed.items() if overrides(line, earlier)]
                typed[number] = line
        return problems

    def add(self, card: Card, types: Choices) -> None:
        identity = card.identity
        # A serial number outlasts a change of firmware, which the subsystem's ID may not.
        keys = ("id", "subsystem" if identity["serial"] == "none" else "serial")
        self.rewrite({card.address}, " ".join([
            card.address, *(f"{key}={identity[key]}" for key in keys),
            *(f"port{port}={kind}" for port, kind in types.items())]))

    def rewrite(self, addresses: set[str], entry: str = "") -> None:
        """Drop these addresses, and put the entry where the first of them was."""
        texts = []
        for line in self.lines:
            others = [address for address in line.addresses if address not in addresses]
            if others == line.addresses:
                texts.append(line.text)
                continue
            kept, entry = [*others, entry] if entry else others, ""
            comment = "".join(line.text.partition("#")[1:])
            if line.stray:
                comment = " ".join(["#", *line.stray, comment])
            texts += [*kept[:-1], *filter(None, ["  ".join([*kept[-1:], comment]).strip()])]
        texts += [entry] if entry else []
        if texts != [line.text for line in self.lines]:
            store("".join(f"{text}\n" for text in texts))


def store(text: str) -> None:
    if not text.strip() and not SAVED.is_symlink():
        SAVED.unlink(missing_ok=True)
        return
    target = SAVED.resolve()
    target.parent.mkdir(exist_ok=True)
    draft = target.with_suffix(".new")
    with open(draft, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)


def mismatch_message(card: Card) -> str:
    return (f"the card at {card.address} is not the one that was saved there; to take this one at "
            f"boot, run `hermonctl take --persist {card.address}`")
