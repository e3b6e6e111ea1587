# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the operator does to a virtual function on Ethernet."""
import os
import socket
import struct
from contextlib import ExitStack, contextmanager

import pytest

from support.net import BROADCAST, frame
from support.process import run
from support.sriov import PHYSICAL, await_active, interface_of, registered_anew
from traffic import address, await_answer, check_everything, check_rping, check_tcp, linked

pytestmark = [pytest.mark.hermon, pytest.mark.ethernet]

NEAR, FAR = PHYSICAL
MAC, FOREIGN_MAC = "02:11:22:33:44:55", "02:66:66:66:66:66"
VLAN, OTHER_VLAN, PRIORITY = 7, 8, 3
ALL_TYPES, SOL_PACKET, PACKET_AUXDATA = 3, 263, 8
UNTAGGED, LOST = 0, None


def tag_on_arrival(sender, receiver, tag=None, source=None, good_tag=None):
    """Or LOST, if it has not come before a later frame with the sender's address and good_tag."""
    probe, marker, arrived = os.urandom(16), os.urandom(16), LOST
    with sender.frames() as out, receiver.host.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as into:
        into.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        into.bind((receiver.name, ALL_TYPES))
        own = sender.mac
        out.send(frame(BROADCAST, probe, tag, source or own))
        out.send(frame(BROADCAST, marker, good_tag, own))
        while True:
            data, [(*_, details)], *_ = into.recvmsg(2048, 64)
            if marker in data:
                return arrived
            if probe in data:
                [arrived] = struct.unpack_from("H", details, 16)


def configure_and_restart(vf, *words):
    """The function's driver starts again by itself."""
    with registered_anew(vf):
        vf.configure(*words)
    # Only so does its link-local address follow its MAC, as its first GID does.
    interface_of(vf).set("down")
    await_active(vf)


@contextmanager
def changed(vf, name, value, back):
    configure_and_restart(vf, name, value)
    try:
        yield
    finally:
        configure_and_restart(vf, name, back)


def test_mac(vf):
    """Zero asks for the first one again."""
    first = interface_of(vf).mac
    with changed(vf, "mac", MAC, bytes(6).hex(":")):
        assert vf.settings["address"] == interface_of(vf).mac == MAC
        check_everything(vf, FAR)
    assert vf.settings["address"] == interface_of(vf).mac == first


def test_spoof_check_is_on_by_default(vf, neighbour):
    assert vf.settings["spoofchk"] is True
    sender, *receivers = linked(vf, neighbour, NEAR, FAR)
    for receiver in receivers:
        assert tag_on_arrival(sender, receiver) == UNTAGGED
        for source in FOREIGN_MAC, receivers[0].mac:
            assert tag_on_arrival(sender, receiver, source=source) is LOST


def test_with_spoof_check_the_mac_stays(vf, driver):
    interface, _ = linked(vf, FAR)
    first = interface.mac
    try:
        with pytest.raises(AssertionError, match="RTNETLINK answers"):
            interface.set("address", FOREIGN_MAC)
        assert interface.mac == first
    finally:
        # mlx4 has given up its address before it asks for the other.
        if driver == "mlx4":
            vf.bind(driver)
    check_everything(vf, FAR)


def test_without_spoof_check(vf, neighbour):
    with changed(vf, "spoofchk", "off", "on"):
        assert (vf.settings["spoofchk"], neighbour.settings["spoofchk"]) == (False, True)
        free, checked, far = linked(vf, neighbour, FAR)
        assert tag_on_arrival(free, far, source=FOREIGN_MAC) == UNTAGGED
        assert tag_on_arrival(checked, far, source=FOREIGN_MAC) is LOST
        first = free.mac
        free.set("address", FOREIGN_MAC)
        check_tcp(*linked(FAR, vf))
        free.set("address", first)
    assert tag_on_arrival(*linked(vf, FAR), source=FOREIGN_MAC) is LOST


@pytest.fixture
def far_vlan(four_functions):
    """The far port's address moves to its interface for VLAN. It admits OTHER_VLAN as well."""
    parent = interface_of(FAR)
    run("ip", "-4", "address", "flush", "dev", parent)
    with ExitStack() as stack:
        tagged, _ = (stack.enter_context(parent.host.link(f"vlan{vlan}", "up", "link", parent,
                                                          "type", "vlan", "id", vlan))
                     for vlan in (VLAN, OTHER_VLAN))
        tagged.port = FAR
        yield address(tagged)


@contextmanager
def in_vlan(vf, vlan, priority=0):
    vf.configure("vlan", vlan, "qos", priority)
    try:
        yield
    finally:
        vf.configure("vlan", 0)


def test_vlan(vf, far_vlan):
    near, far = address(interface_of(vf)), interface_of(FAR)
    near.await_carrier()
    assert tag_on_arrival(near, far, OTHER_VLAN) == OTHER_VLAN
    with in_vlan(vf, VLAN, PRIORITY):
        assert vf.settings["vlan_list"] == [{"vlan": VLAN, "qos": PRIORITY}]
        assert tag_on_arrival(near, far) == PRIORITY << 13 | VLAN
        assert tag_on_arrival(near, far, OTHER_VLAN) is LOST
        for tag, arrives in (VLAN, UNTAGGED), (None, LOST), (OTHER_VLAN, LOST):
            assert tag_on_arrival(far, near, tag, good_tag=VLAN) == arrives
        await_answer(near, far_vlan)
        check_tcp(far_vlan, near)
        with FAR.adapter.growth() as grown:
            check_rping(near, far_vlan)
            check_rping(far_vlan, near)
        assert grown["port1.rx_roce_tagged"] == grown["port1.rx_roce"] > 0
    assert vf.settings["vlan_list"] == [{}]
    assert tag_on_arrival(near, far) == tag_on_arrival(far, near) == UNTAGGED


def test_neighbours_in_a_vlan(vf, neighbour):
    with in_vlan(vf, VLAN), in_vlan(neighbour, VLAN):
        ends = linked(vf, neighbour)
        check_tcp(*ends)
        check_rping(*ends)


def test_disabled_link(vf, neighbour):
    assert vf.settings["link_state"] == "auto"
    near, far = linked(vf, FAR)
    probe = os.urandom(16)
    with near.frames() as into, far.frames() as out:
        vf.configure("state", "disable")
        try:
            assert vf.settings["link_state"] == "disable"
            near.await_carrier(False)
            out.send(frame(near.mac, probe))
            check_everything(neighbour, FAR)
        finally:
            vf.configure("state", "auto")
        near.await_carrier()
        out.send(frame(near.mac, b"later"))
        assert b"later" in into.recv(2048)
    check_everything(vf, FAR)


def test_enabled_link_outlasts_the_cable(own, driver, vf, neighbour):
    follower = own("mlx4" if driver == "hermon" else "hermon")
    *_, following = linked(vf, neighbour, follower)
    with ExitStack() as stack:
        for function in vf, neighbour:
            function.configure("state", "enable")
            stack.callback(function.configure, "state", "auto")
            assert function.settings["link_state"] == "enable"
        with NEAR.adapter.cable_cut(1):
            following.await_carrier(False)
            check_tcp(*linked(vf, neighbour))
    check_everything(follower, FAR)


@pytest.mark.parametrize("words, error", [
    ("mac 03:00:00:00:00:01", "Invalid argument"),
    ("mac {neighbour}", "Address already in use"),
    ("mac {physical}", "Address already in use"),
    ("vlan 4095 qos 1", "Invalid argument"),
    ("vlan 7 qos 8", "Invalid argument"),
    ("vlan 7 proto 802.1ad", "Protocol not supported"),
], ids=["group", "neighbours", "physical", "vlan", "qos", "802.1ad"])
def test_bad_settings_are_refused(own, words, error):
    vf, neighbour = own("hermon"), own("hermon", nth=1)
    before = vf.settings
    with pytest.raises(AssertionError, match=error):
        vf.configure(*words.format(neighbour=interface_of(neighbour).mac,
                                   physical=interface_of(NEAR).mac).split())
    assert {**vf.settings, "stats": None} == {**before, "stats": None}
