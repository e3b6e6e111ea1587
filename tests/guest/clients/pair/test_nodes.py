# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The checks that the other tests rely on do notice a fall-back."""
import pytest

from nodes import over_the_cable, over_verbs

PINGS, BYTES = 10, 20000


def ping(node, address):
    node.run(f"ping -q -c {PINGS} -i 0.05 -s {BYTES} {address}")


def test_ethernet_is_not_the_cable(client, server):
    with pytest.raises(AssertionError, match="another way"), over_the_cable(PINGS * BYTES):
        ping(client, f"node{server.number}")


def test_ip_is_not_verbs(client, server):
    with pytest.raises(AssertionError, match="another way"), over_verbs(PINGS * BYTES):
        ping(client, server.address)
