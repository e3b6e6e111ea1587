# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl selftest: running the driver's self-test through devlink, and checking links."""
from __future__ import annotations

from collections import Counter

from .card import HERMON, Card, chosen_cards
from .link import port_links
from .porttype import ETH, PROTOCOLS, port_types
from .system import STATE, Error, say

# The tests that rest on what docs/hardware.md lists as not yet done on a real card.
UNCONFIRMED = {
    "commands": "command completions on an event queue of their own",
    "events": "an SRQ in an XRC domain of its own",
    "vector": "completion event queues made on demand",
    "loopback": "completion event queues made on demand",
}


def ethernet_links(card: Card) -> dict[str, str]:
    """A missing link is no failure: the cable or the far end may be at fault."""
    return {f"link_{port['port']}": f"inconclusive: {port['why']}" if port["why"] else "passed"
            for port in port_links(card, port_types(card), card.diagnose("fw"))
            if port["link_layer"] == PROTOCOLS[ETH]}


def selftest(names: list[str]) -> bool:
    cards = [card for card in chosen_cards(names) if names or card.driver == HERMON]
    if not cards or any(card.driver != HERMON for card in cards):
        raise Error("only a card that is with hermon can be tested; see `hermonctl take`")
    verdicts: Counter[str] = Counter()
    STATE.mkdir(exist_ok=True)
    for card in cards:
        results = {}
        try:
            results = card.diagnose("selftest") or {"selftest": "failed: no test ran"}
            results |= ethernet_links(card)
        except Error as error:
            results["selftest"] = f"failed: {error}"
        lines = []
        for name, result in results.items():
            verdict = result.partition(":")[0]
            verdicts[verdict if verdict in ("passed", "inconclusive") else "failed"] += 1
            untried = UNCONFIRMED.get(name.partition("_")[0])
            lines.append(f"{name:<11} {result}" + f"  [unconfirmed: {untried}]" * bool(untried))
        say("\n  ".join([card.address, *lines]))
        (STATE / f"{card.address}.selftest").write_text("\n".join(lines))
    say(", ".join(f"{verdicts[word]} {word}" for word in ("passed", "failed", "inconclusive")))
    say("No physical card has yet confirmed what is marked. Please send `hermonctl report`.")
    return not verdicts["failed"]
