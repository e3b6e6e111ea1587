# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Costs that are counted. Those that take a clock are in tests/bench."""
import pytest

from support import lab
from support.cards import CARDS, QDR

pytestmark = pytest.mark.hermon


def test_only_the_port_is_asked_of_firmware(b):
    """ibv_devinfo opens the device, and queries it, a port and the port's GIDs."""
    # Only a vendor's attribute tells QDR from FDR10.
    queries = 2 if CARDS[lab.CARD].rate == QDR else 1
    with lab.opensm_paused(), b.adapter.growth() as grown:
        b.devinfo()
    assert (grown["commands.MAD_IFC"], grown["commands"]) == (queries, queries)
