# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One host's card dies and is started again, while the others carry on."""
import re
import signal
import time
from contextlib import ExitStack, suppress

import pytest

from ipoib_hosts import MTUS, adopt, await_answer, ipoib_hosts
from labkit.testing import eventually
from subnet import (PORTS, RECOVERY_TIMEOUT, SWITCH, all_to_all, await_active, per_port, recover,
                    restart_manager, state_of)
from support import lab
from support.net import transfer
from support.process import Background

pytestmark = pytest.mark.timeout(400)


class Pinger(Background):
    def __init__(self, source, target):
        with source.host.entered():
            super().__init__("ping", "-D", "-n", "-i", 0.2, target.ipv4)

    def stop(self):
        """The sequence number and the time of each reply."""
        self.process.send_signal(signal.SIGINT)
        output = self.process.communicate()[0].decode()
        return {int(number): float(when) for when, number
                in re.findall(r"^\[(.*)\] \d+ bytes from .* icmp_seq=(\d+) ", output, re.M)}

    def first_reply_after(self, moment):
        while (line := self.line(60)) is not None:
            if (found := re.match(r"\[(.*)\] \d+ bytes from", line)) and float(found[1]) > moment:
                return float(found[1])
        pytest.fail("the host does not answer")


def never_ask_again(interface):
    """A peer that needs ARP to time out then waits in vain, however slow the machine."""
    for name in "base_reachable_time", "delay_first_probe_time":
        interface.host.run("sysctl", f"net.ipv4.neigh.{interface.name}.{name}=3600")


def active_since(port):
    """By the model's clock, as a time of day. If anything it is too early."""
    now = time.time()
    return now - (int(port.adapter.control("now")) - port.adapter.get("time.port1-active")) / 1e9


def configure_again(interface, mode):
    """The interface goes with the RDMA device, and a new one comes to the first namespace."""
    def has_come():
        with suppress(OSError):
            return "0\n" in (path.read_text() for path in port.pci.glob("net/*/dev_port"))

    port = interface.port
    eventually(has_come, "the new interface", RECOVERY_TIMEOUT, interval=0.1)
    return adopt(interface.host, port, mode)


@pytest.mark.parametrize("mode", [pytest.param("datagram", marks=pytest.mark.smoke), "connected"])
def test_peers_keep_their_links_and_reach_the_host_again(mode):
    # opensm ignores a switch that has sent ten traps with no pause of five seconds.
    restart_manager()
    with ipoib_hosts(mode) as hosts, ExitStack() as stack:
        victim = hosts.pop(2)
        for peer in hosts:
            never_ask_again(peer)
            await_answer(peer, victim)
        await_answer(hosts[1], hosts[2])
        pingers = [stack.enter_context(Pinger(peer, victim)) for peer in hosts]
        bystanders = stack.enter_context(Pinger(hosts[1], hosts[2]))
        downs = [peer.carrier_changes for peer in hosts]

        with SWITCH.growth() as grown:
            recover(victim.port)
            victim = configure_again(victim, mode)
            await_active()
            active = active_since(victim.port)
            if lab.DRIVER == "mlx4":
                # Its IPoIB address may have changed. The host's own ARP requests tell the peers.
                for peer in hosts:
                    await_answer(victim, peer)
            seconds = [pinger.first_reply_after(active) - active for pinger in pingers]
        print("seconds from ACTIVE to each peer's first reply:", *(f"{s:.2f}" for s in seconds))

        assert per_port(grown, "link_downed") == [port is victim.port for port in PORTS]
        assert [peer.carrier_changes for peer in hosts] == downs
        replies = bystanders.stop()
        assert sorted(replies) == list(range(1, len(replies) + 1))
        assert max(replies.values()) > active
        for peer in hosts:
            transfer(peer, victim, victim.ipv4, 4 * MTUS[mode])
    all_to_all()


def test_the_managers_host_recovers():
    """The switch keeps its tables, so the others need no manager meanwhile."""
    with SWITCH.growth() as grown:
        recover(PORTS[0])
        all_to_all(PORTS[1:])
        eventually(lambda: state_of(PORTS[0]) == "INIT" and
                   any(PORTS[0].pci.glob("infiniband_verbs/*")), "the link", RECOVERY_TIMEOUT)
        assert {port.state for port in PORTS[1:]} == {"ACTIVE"}
        restart_manager()
    assert per_port(grown, "link_downed") == [port is PORTS[0] for port in PORTS]
    all_to_all()
