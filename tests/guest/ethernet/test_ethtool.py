# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What ethtool and dcb show and set."""
import os

import pytest

from labkit.testing import eventually, expect
from support import lab
from support.cards import CARDS
from support.net import check_both_ways, ping
from support.process import fields

# Without these words, Debian 13's ethtool -X sets a byte that Linux 6.1 refuses.
NO_TRANSFORM = "xfrm", "none"
# For one quantum.
PAUSE_FRAME = "0180c2000001" "020000000001" "8808" "0001" "0001"
CHANGES = {
    "small_rings": ("-G", "rx 256 tx 128", "rx 1024 tx 1024"),
    "large_rings": ("-G", "rx 8192 tx 8192", "rx 1024 tx 1024"),
    "odd_channels": ("-L", "rx 3 tx 4", "rx 1 tx 1"),
    "stripping": ("-K", "rxvlan off", "rxvlan on"),
}


def speed(interface):
    return fields(interface.host.run("ethtool", interface))["Speed"]


@pytest.mark.smoke
def test_identity(left):
    shown = fields(left.ethtool("-i"))
    assert shown["firmware-version"] == ".".join(map(str, CARDS[lab.CARD].firmware))
    assert shown["bus-info"] == left.port.pci.name
    assert speed(left) == ("10000Mb/s" if lab.CARD in ("cx1", "cx2") else "40000Mb/s")


@pytest.mark.parametrize("change", CHANGES)
def test_traffic_after_a_change(left, right, change):
    with left.changed(*CHANGES[change]):
        left.await_carrier()
        check_both_ways(left, right)


@pytest.mark.hermon
def test_no_change_loses_the_link(left, right):
    """The adapter's count of port events would include those of its InfiniBand port."""
    before = left.carrier_changes, right.carrier_changes
    with left.port.adapter.growth() as grown:
        for change in CHANGES.values():
            with left.changed(*change):
                ping(left, right.ipv4)
        for mtu in 9000, 1500:
            left.set("mtu", mtu)
            ping(left, right.ipv4)
    assert (left.carrier_changes, right.carrier_changes) == before
    assert grown["commands.CLOSE_PORT"] == 0
    assert grown["commands.SW2HW_CQ"] > 0


@pytest.mark.hermon
@pytest.mark.parametrize("command, skip", [
    ("SW2HW_CQ", 1), ("MODIFY_CQ", 0), ("RTR2RTS_QP", 0), ("RST2INIT_QP", 2), ("INIT2RTR_QP", 2)])
def test_old_settings_stay_if_the_new_cannot_be_had(left, right, command, skip):
    """With one ring each way, the third QP is the RSS QP."""
    left.ethtool("-L", "rx", 1, "tx", 1)
    left.ethtool("-C", "adaptive-rx", "off")
    with left.port.adapter.growth() as grown, left.host.entered():
        left.port.adapter.control("fail-command", command, 3, skip)
        assert "Invalid argument" in expect(81, "ethtool", "-G", left, "rx", 512).stderr
    left.ethtool("-C", "adaptive-rx", "on")
    assert left.ask("-g")["rx"] == 1024
    assert grown["resets"] == 0 == grown["objects.qp"] == grown["objects.cq"]
    check_both_ways(left, right)


def test_coalescing(left, right):
    """An interrupt for either direction polls both."""
    slow = "rx-usecs 5000 rx-frames 1000 tx-usecs 5000 tx-frames 1000"
    usual = "rx-usecs 32 rx-frames 44 tx-usecs 50 tx-frames 16"
    with left.changed("-C", f"adaptive-rx off {slow}", f"adaptive-rx on {usual}"):
        assert left.ask("-c")["rx-usecs"] == 5000
        times = left.host.run("ping", "-q", "-c", 3, "-i", 0.02, right.ipv4)
        assert float(times.split(" = ")[1].split("/")[0]) >= 5


def test_rss_key(left, right):
    key = os.urandom(40)
    left.ethtool("-X", "hkey", key.hex(":"), *NO_TRANSFORM)
    assert key.hex(":") in left.ethtool("-x")
    left.await_carrier()
    check_both_ways(left, right)


def test_uneven_rss_table_is_refused(left):
    with left.changed("-L", "rx 4", "rx 1"), left.host.entered():
        left.ethtool("-X", "default", *NO_TRANSFORM)
        expect(1, "ethtool", "-X", left, "weight", 1, 3, *NO_TRANSFORM)


def test_pause(left):
    with left.changed("-A", "rx off tx on", "rx on tx on"):
        shown = left.ask("-a")
    assert (shown["rx"], shown["tx"]) == (False, True)


@pytest.mark.parametrize("setting, obeyed", [("on", 1), ("off", 0)])
def test_the_port_obeys_pause_frames_as_set(left, setting, obeyed):
    with left.changed("-A", f"rx {setting}", "rx on"), left.port.adapter.growth() as grown:
        left.port.adapter.control("frame", 1, PAUSE_FRAME, "length=60")
    assert grown["port1.rx_pauses"] == obeyed


def test_pfc_replaces_pause(left, right):
    left.host.run("dcb", "pfc", "set", "dev", left, "prio-pfc", "3:on")
    try:
        assert "3:on" in left.host.run("dcb", "pfc", "show", "dev", left)
        assert not left.ask("-a")["rx"]
        ping(left, right.ipv4)
    finally:
        left.host.run("dcb", "pfc", "set", "dev", left, "prio-pfc", "all:off")
        left.ethtool("-A", "rx", "on", "tx", "on")


@pytest.mark.needs("link_modes")
def test_speed(left, right):
    with left.changed("-s", "speed 10000 autoneg off", "speed 40000 autoneg off"):
        eventually(lambda: speed(left) == speed(right) == "10000Mb/s", "the lower speed")
        ping(left, right.ipv4)
    eventually(lambda: speed(left) == "40000Mb/s", "the first speed")


@pytest.mark.parametrize("module, identifier", [("qsfp", "0x0d"), ("sfp", "0x03")])
def test_module(left, module, identifier):
    with left.port.adapter.settings(f"module1={module}"):
        assert fields(left.ethtool("-m"))["Identifier"].startswith(identifier)


# mlx4 reads only the first page.
@pytest.mark.hermon
def test_a_qsfp_has_pages(left):
    dump = left.ethtool("-m", "page", 3, "offset", 128, "length", 2)
    assert dump.split()[-2:] == [f"{75:02x}", "00"]


@pytest.mark.parametrize("module", ["no-eeprom", "no-cable", "no-cage"])
def test_no_module(left, module):
    with left.port.adapter.settings(f"module1={module}"), left.host.entered():
        expect(1, "ethtool", "-m", left, "hex", "on", "length", 16)


@pytest.mark.needs("beacon")
def test_identify(left):
    with left.port.adapter.growth() as grown:
        left.ethtool("-p", 1)
    assert grown["commands.SET_PORT"] == 2
    assert left.port.adapter.get("port1.beacon") == 0


@pytest.mark.smoke
def test_self_test(left):
    assert "The test result is PASS" in left.ethtool("-t")


def test_self_test_sees_a_cut_cable(left):
    with left.port.adapter.cable_cut(1), left.host.entered():
        left.await_carrier(False)
        assert "The test result is FAIL" in expect(2, "ethtool", "-t", left, "online").stdout


@pytest.mark.hermon
def test_standard_statistics(left, right):
    def received():
        return right.ask("-S", "--all-groups")["eth-mac"]["FramesReceivedOK"]

    before = received()
    ping(left, right.ipv4, count=20)
    assert 20 <= received() - before < 40


@pytest.mark.hermon
def test_port_counters_wrap(right):
    def errors():
        return right.ask("-S", "--all-groups")["eth-mac"]["FrameCheckSequenceErrors"]

    before = errors()
    for step in 1, 2, 3:
        right.port.adapter.control("count", 1, "bad_fcs", 2**31)
        assert errors() - before == step * 2**31
