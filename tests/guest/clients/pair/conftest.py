# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The first guest is the client and the second the server, unless a test asks for both ways."""
import pytest

from nodes import Node


@pytest.fixture(scope="session")
def nodes():
    """Both guests, with IP up: the connection manager finds its way by IP address."""
    pair = Node(1), Node(2)
    for node in pair:
        node.start_ip()
    pair[0].wait_for(f"ping -c 1 -W 1 {pair[1].address}")
    return pair


@pytest.fixture
def client(nodes):
    return nodes[0]


@pytest.fixture
def server(nodes):
    return nodes[1]


@pytest.fixture(params=["forth", "back"])
def both_ways(request, nodes):
    """A client and a server; with --driver hermon,mlx4 each driver plays each part."""
    return nodes if request.param == "forth" else nodes[::-1]
