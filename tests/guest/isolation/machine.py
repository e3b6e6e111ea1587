# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Who has which of adapter b's functions, and what the tests ask the model about them."""
from contextlib import contextmanager

from support.sriov import Function

GUEST, NEIGHBOUR, SPARE, DRIVEN = FUNCTIONS = [Function(1, index) for index in range(4)]
FAILED = "the adapter has failed"
# These find something unprepared that is the function's own to fill, or to empty at any time:
# a translation, one of its RoCE GIDs, or a QP that its RSS QP spreads to. A path MTU above the
# port's loses only its own packets, and the host may yet raise the port's.
OWN_AFFAIRS = ("user-abi.3-short-run", "memory.4-bad-mtt-entry", "events.1-eq-mtt-entry",
               "roce.3-path-entry", "ethernet.15-rss-range", "roce.4-path-mtu")
# The kernel's default rate limit.
BURST_LINES, BURST_SECONDS = 10, 5


def control(function, verb, *words):
    function.adapter.control(verb, function.index + 1, *words)


@contextmanager
def careless(function):
    """The model lets it harm itself. What the physical function passes on is still checked."""
    control(function, "distrust")
    control(function, "waive-for", *OWN_AFFAIRS)
    try:
        yield
    finally:
        control(function, "trust")


def in_hardware(function):
    return {name: count for name, count in function.counters("objects").items() if count}


def most_lines(seconds):
    """That one function may cause in that time. Each burst may end with a count of the rest."""
    return (BURST_LINES + 1) * (seconds // BURST_SECONDS + 2)
