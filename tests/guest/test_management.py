# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Subnet management, traps and counters."""
import fcntl
import os
import struct
from pathlib import Path

import pytest

from labkit.testing import eventually
from support import lab
from support.cards import CARDS
from support.process import fields, run
from support.rdma import EventWatch, check_traffic, run_cases

IS_SM = 1 << 1
SRQ_LIMIT = 0x14
GET, SET, GET_RESPONSE, QP1_QKEY = 0x01, 0x02, 0x81, 0x80010000
UMAD_REGISTER_AGENT, UMAD_ENABLE_PKEY = 0xc01c1b01, 0x1b03


# Smoke tests, because cards differ in whether firmware reports these changes.
@pytest.mark.smoke
@pytest.mark.parametrize("case", [
    "lid_change", "client_reregister", "pkey_change", "guid_change", "sl_to_vl_change",
    # mlx4 follows the prefix only with firmware's help.
    pytest.param("prefix_change", marks=pytest.mark.hermon),
])
def test_change_by_the_manager(a, b, case):
    with lab.opensm_paused():
        run_cases(a, b, f"management.{case}")


@pytest.mark.smoke
def test_a_set_that_changes_nothing_is_no_event(a, b):
    with lab.opensm_paused(), EventWatch(b) as watch:
        a.diagnose("ibportstate", b.lid, b.number, "smlid", a.lid)
        b.adapter.inject(SRQ_LIMIT, 0, watch.numbers["srq"])
        assert watch.line() == "SRQ limit reached: srq"


def mad_device(port, kind):
    [name] = (path.parent.name for path in Path("/sys/class/infiniband_mad").glob(f"{kind}*/ibdev")
              if path.read_text().strip() == port.device
              and int((path.parent / "port").read_text()) == port.number)
    return f"/dev/infiniband/{name}"


def request(port, lid, mad_class, method):
    """To QP1, until it is answered. The tools would also query each device of this host."""
    with open(mad_device(port, "umad"), "r+b", buffering=0) as device:
        fcntl.ioctl(device, UMAD_ENABLE_PKEY)
        agent = fcntl.ioctl(device, UMAD_REGISTER_AGENT, struct.pack("20xB7x", 1))[:4]
        address = struct.pack("=4xI8x", 20000) + struct.pack("!IIH34x", 1, QP1_QKEY, lid)
        device.write(agent + address + struct.pack("!4B252x", 1, mad_class, 1, method))
        assert device.read(512)[len(agent + address) + 3] == GET_RESPONSE


def test_which_classes_of_request_go_to_the_firmware(a, b, no_sweeps):
    """Those of performance, congestion and the vendor. The RDMA core answers the others."""
    lid = b.lid
    for mad_class, commands in {0x04: 1, 0x21: 1, 0x09: 1, 0x0a: 1, 0x05: 0, 0x0b: 0}.items():
        before = b.adapter.get("commands.MAD_IFC")
        for method in GET, SET:
            request(a, lid, mad_class, method)
        assert b.adapter.get("commands.MAD_IFC") - before == 2 * commands, hex(mad_class)


@pytest.mark.smoke
@pytest.mark.sample
def test_cable_pulled_and_plugged(a, b):
    with EventWatch(b) as watch:
        with a.adapter.cable_cut(1):
            watch.await_event("port error: port 1")
            assert (a.state, b.state) == ("DOWN", "DOWN")
            assert b.read("phys_state") == "2: Polling"
            run("lab-sm", "stop")
        # No event tells of this state.
        b.await_state("INIT")
        run("lab-sm", "start")
        watch.await_event("port active: port 1")
    check_traffic(a, b)


@pytest.mark.sample
def test_node_description(a, b):
    path = b.device_path / "node_desc"
    before = path.read_text().rstrip("\n")
    try:
        path.write_text("a new name")
        assert a.diagnose("smpquery", "nodedesc", b.lid).endswith(".a new name\n")
    finally:
        path.write_text(before)


def test_restarted_manager_has_swept(a, b, tmp_path):
    """Or its events would come during whatever runs next."""
    def has_partition():
        with lab.opensm_paused():
            return "0x8123" in a.diagnose("smpquery", "pkeys", b.lid)

    partitions = tmp_path / "partitions.conf"
    partitions.write_text("Default=0x7fff,ipoib:ALL=full;\nOther=0x123:ALL=full;\n")
    try:
        run("lab-sm", "restart", "--Pconfig", partitions)
        assert has_partition()
    finally:
        run("lab-sm", "restart")
    assert not has_partition()


def test_capability_change_reaches_the_manager_as_a_trap(a, b):
    def mask():
        return int(fields(a.diagnose("smpquery", "portinfo", b.lid))["CapMask"], 16)

    before = mask()
    run("lab-sm", "restart")
    with open("/var/log/opensm.1.log") as log:
        log.seek(0, os.SEEK_END)
        with open(mad_device(b, "issm")):
            assert mask() == before | IS_SM != before
            assert int(b.read("cap_mask"), 16) == before | IS_SM
            eventually(lambda: any("num:144" in line and f"LID:{b.lid} " in line for line in log),
                       "trap 144 in opensm's log")
    assert mask() == before


def test_performance_counters(a, b):
    def read_all():
        basic = fields(a.diagnose("perfquery", b.lid, b.number))
        extended = fields(a.diagnose("perfquery", "-x", b.lid, b.number))
        return [int(basic["PortRcvData"]), int(extended["PortRcvData"]),
                int(b.read("counters/port_rcv_data"))]

    a.diagnose("perfquery", "-R", b.lid, b.number)
    before = read_all()
    run_cases(a, b, "transfer.rc_write")
    payload_words = 5 * 2**20 // 4
    for old, new in zip(before, read_all()):
        assert payload_words < new - old < 1.1 * payload_words


@pytest.mark.parametrize("case, requester, responder", [
    ("error.remote_key_write", "sq_num_rae", "rq_num_rae"),
    ("error.misaligned_atomic", "sq_num_rire", "rq_num_rire"),
    ("error.rnr_exhausted", "sq_num_rnr", "rq_num_rnr"),
])
def test_diagnostic_counters(a, b, case, requester, responder):
    paths = [a.device_path / "hw_counters" / requester, b.device_path / "hw_counters" / responder]
    if "port_diagnostics" in CARDS[lab.CARD].features:
        paths += [a.path / "hw_counters" / requester, b.path / "hw_counters" / responder]
    before = {path: int(path.read_text()) for path in paths}
    run_cases(a, b, case)
    eventually(lambda: all(int(path.read_text()) > before[path] for path in paths), "each counter")
