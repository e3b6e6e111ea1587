# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Cases written in C, as pytest's parameters."""
import pytest

MARKERS = {"smoke", "sample", "slow", "hermon", "infiniband", "ethernet"}


def self_contained(listing):
    """
    Each line is a case's name and its tags: a marker, a feature that the card needs, or "driven"
    for a case that another test runs. conftest.py rejects a feature that no card has.
    """
    return [pytest.param(name, marks=[getattr(pytest.mark, tag) if tag in MARKERS
                                      else pytest.mark.needs(tag) for tag in tags])
            for name, *tags in map(str.split, listing.splitlines()) if "driven" not in tags]
