# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl vfs, and the other commands among virtual functions, on the mock machine."""
import json
import re

import pytest

from conftest import A, B, CHECKOUT, Port, kernel_qp, put, reboot, save, status
from hermonctl import functions, system

VF0, VF1, VF2 = "0000:01:00.1", "0000:01:00.2", "0000:01:00.3"
LINE = f"{A} id=15b3:1003 serial=0002c90300a1b201 port1=ib port2=ib"
PASSED = "0000:05:00.0"


@pytest.fixture
def host(machine):
    """A is with hermon, and offers 16 functions. B has SR-IOV switched off."""
    put(machine.path(A), sriov_totalvfs=16)
    machine("take", A)
    return machine


@pytest.fixture
def guest(machine):
    for address in A, B:
        machine.detach(address)
        machine.path(address).unlink()
        del machine.ports[address]
    machine.plug(PASSED, device="0x1004")
    machine.set_serial(PASSED, None)
    machine.fit(PASSED, Port(protocols="ib"), Port(protocols="eth"))
    return machine


def pkeys(machine, address, port=1):
    return machine.path(address) / f"hermon/port{port}_pkeys"


def lend(machine, address):
    machine.detach(address)
    machine.attach(address, "vfio-pci")


def test_a_count_is_set_through_zero(host):
    assert host("vfs", A, "2") == f"{A} has 2 virtual functions, until the next boot\n"
    host("vfs", A, "2")
    assert "not what `ip link` set" in host("vfs", A, "12")
    assert len(host.functions(A)) == 12
    assert f"{A} has no virtual functions" in host("vfs", A, "0")
    assert host.counts_written == [2, 0, 12, 0] and not system.SAVED.exists()


def test_the_list(host):
    host("vfs", "--persist", A, "3")
    host("vfs", A, "1")
    host.uid = 1000
    assert host("vfs").splitlines() == [
        "CARD          ENABLED  AT BOOT  OFFERED",
        f"{A}  1        3        16",
        f"{B}  0        -        0",
        f"to switch SR-IOV on for {B}, run `mstconfig -d {B} set SRIOV_EN=1 NUM_OF_VFS=8`, "
        "then reboot"]
    assert "needs root" in host("vfs", A, "2", status=1)


@pytest.mark.parametrize("words", [
    ["--persist"], ["--force", A], [A, "-1"], [A, "two"], [A, ""], [A, "1.5"], [A, "0x4"],
    [A, "\u0664"], [A, "9" * 5000], [A, "1", "2"]])
def test_usage(host, words):
    assert "usage:" in host("vfs", *words, status=2)


@pytest.mark.parametrize("card, count, complaint", [
    (B, "4", f"run `mstconfig -d {B} set SRIOV_EN=1 NUM_OF_VFS=4`, then reboot"),
    (A, "17", f"offers only 16 virtual functions; for more, run `mstconfig -d {A} set"),
    (A, "127", "no card has more than 126"),
    (VF1, "1", f"{VF1} (vf 1 of {A}) is a virtual function"),
    ("0000:03:00.0", "1", "the firmware of 0000:03:00.0 offers no virtual functions\n"),
    ("0000:04:00.0", "1", "is not with hermon")])
def test_a_count_that_cannot_be_changes_nothing(host, card, count, complaint):
    host.plug("0000:03:00.0", device="0x673c")
    host.plug("0000:04:00.0")
    put(host.path("0000:04:00.0"), sriov_totalvfs=8)
    host("vfs", "--persist", A, "2")
    assert complaint in host("vfs", "--persist", card, count, status=1)
    assert host.counts_written == [2] and system.SAVED.read_text() == f"{LINE} vfs=2\n"


def test_the_limits_are_the_drivers():
    source = "".join(path.read_text() for path in CHECKOUT.glob("include/hermon/**/*.h"))
    limits = dict(re.findall(r"#define HERMON_(MAX_VFS|VF_PKEYS)\s+(\d+)", source))
    assert limits == {"MAX_VFS": str(functions.MOST_FUNCTIONS),
                      "VF_PKEYS": str(functions.MOST_PKEYS)}


USES = {
    "\n  process 7 (opensm) has it open": lambda m: m.open_node(7, "opensm", "umad1"),
    f"vf 1, {VF1}: process 8 (rping) has it open": lambda m: m.open_node(8, "rping", "uverbs201"),
    f"vf 0, {VF0}: the kernel's rdma_cm has 1":
        lambda m: m.qps.append(kernel_qp(ifname="mlx4_101")),
    f"Stop whatever uses {VF1} (vf 1 of {A}), and unbind it from vfio-pci": lambda m: lend(m, VF1),
}


@pytest.mark.parametrize("reason", USES)
def test_a_change_is_refused_while_the_card_or_a_function_is_in_use(host, reason):
    host("vfs", A, "2")
    USES[reason](host)
    assert reason in host("vfs", "--persist", "--even-if-up", A, "0", status=1)
    assert host.functions(A) == [VF0, VF1] and not system.SAVED.exists()
    host("vfs", "--persist", A, "2")
    host("vfs", "--force", A, "0")
    assert host.counts_written == [2, 0]


def test_a_functions_interface_can_be_given_up_alone(host):
    host("vfs", A, "1")
    put(host.path(VF0) / "net/ib4", flags="0x1003")
    text = host("vfs", A, "2", status=1)
    assert f"vf 0, {VF0}: interface ib4 is up" in text and "With --even-if-up" in text
    host("vfs", "--even-if-up", A, "2")


def test_functions_keep_their_partitions_when_the_count_changes(host):
    host("vfs", A, "2")
    pkeys(host, VF0).write_text("\n")
    pkeys(host, VF1, 2).write_text("0x0001 0x0002\n")
    host("vfs", A, "3")
    assert [pkeys(host, *place).read_text() for place in ((VF0, 1), (VF1, 2), (VF2, 1))] == [
        "\n", "0x0001 0x0002\n", "0x7fff\n"]


def test_a_count_that_fails_goes_back(host):
    host("vfs", "--persist", A, "2")
    pkeys(host, VF1).write_text("0x0005\n")
    host.impossible_counts.add(16)
    text = host("vfs", "--persist", A, "16", status=1)
    assert "try pci=realloc" in text and "It has 2 virtual functions again" in text
    assert pkeys(host, VF1).read_text() == "0x0005\n"
    assert system.SAVED.read_text() == f"{LINE} vfs=2\n"
    host.impossible_counts.add(2)
    assert "could not go back" in host("vfs", A, "16", status=1)
    assert "It still has no virtual functions" in host("vfs", A, "16", status=1)


def test_partitions_that_cannot_be_read_are_not_lost(host):
    host("vfs", A, "2")
    for path in pkeys(host, VF1), host.path(VF1) / "hermon/usage":
        path.unlink()
        path.mkdir()
    for count in "2", "3":
        assert f"partitions of {VF1} (vf 1 of {A})" in host("vfs", "--persist", A, count, status=1)
    assert host.counts_written == [2] and not system.SAVED.exists()
    assert f"{VF1}, driver mlx4_core, active\n" in host("status", A)
    assert status(host)["sriov"]["functions"][1]["quotas"] == {}


def test_status_shows_each_function_under_its_card(host):
    host("vfs", A, "11")
    host("take", VF0)
    lend(host, VF2)
    host.detach("0000:01:00.4")
    put(host.path("0000:01:00.4") / "hermon", state="idle")
    pkeys(host, VF1, 2).write_text("0x7fff 0x0001\n")
    host.uid = 1000
    text = host("status")
    assert re.findall(r"^\S+", text, re.M) == [A, B]
    assert re.findall(r"^  vf (\d+) ", text, re.M) == [str(number) for number in range(11)]
    assert re.search(r"virtual functions +11 of 16\n", text)
    for line in (f"{VF0}, driver hermon, active", f"{VF2}, driver vfio-pci, active",
                 f"{VF1}, driver mlx4_core, active, port 2 P_Keys 0x7fff 0x0001",
                 "0000:01:00.4, driver none, idle"):
        assert re.search(rf"{line}\n +qps 8 of 65536, cqs 3 of 8192\n", text)
    assert status(host)["sriov"]["functions"][1] == {
        "number": 1, "address": VF1, "driver": "mlx4_core", "state": "active",
        "quotas": {"qps": {"used": 8, "guaranteed": 4096, "limit": 65536},
                   "cqs": {"used": 3, "guaranteed": 512, "limit": 8192}},
        "pkeys": {"1": ["0x7fff"], "2": ["0x7fff", "0x0001"]}}
    assert status(host, B)["sriov"] is None


def test_status_of_one_function(host):
    host("vfs", A, "2")
    put(host.port(VF1), state="1: DOWN")
    text = host("status", "mlx4_201")
    assert text.startswith(f"{VF1}  ConnectX-3 or ConnectX-3 Pro virtual function (15b3:1004)")
    assert f"vf 1 of {A}, active" in text and "8 of 65536, 4096 guaranteed" in text
    assert "accepted its GUID" in text and "PCIe" not in text


def test_status_of_the_functions_of_mlx4(machine):
    put(machine.path(A), sriov_totalvfs=8)
    machine.enable(A, 1)
    assert f"{VF0}, driver mlx4_core\n" in machine("status", A)


def test_the_report_has_the_functions_and_their_messages(host):
    host("vfs", A, "2")
    host.log(f"mlx4_core {VF1}: lost 0002:c903:00a1:b2c3")
    report = json.loads(host("report", "-o", "-"))
    ours, _ = report["cards"]
    assert [function["address"] for function in ours["sriov"]["functions"]] == [VF0, VF1]
    assert report["format"] == 1 and ours["kernel_log"] == [
        f"[0.000] mlx4_core {VF1}: lost <masked>"]


def test_all_does_not_mean_a_cards_functions(host):
    host("vfs", A, "2")
    host.detach(VF1)
    host("take", "--persist", "--all")
    host("release", "--unbound")
    assert (host.driver(VF0), host.driver(VF1)) == ("mlx4_core", None)
    for text in system.SAVED.read_text(), host("port"), host("selftest"):
        assert A in text and VF0 not in text and VF1 not in text


@pytest.mark.parametrize("words", [["release", A], ["port", A, "2", "eth"]])
def test_functions_keep_their_card_from_a_move_or_a_restart(host, words):
    host("vfs", A, "1")
    assert f"`hermonctl vfs {A} 0` removes the functions" in host(*words, status=1)
    assert host.driver(VF0) == "mlx4_core" and host.types(A) == ["ib", "ib"]


@pytest.mark.parametrize("words", [["--all"], [A, VF0]])
def test_a_function_is_released_before_its_card(host, words):
    host("vfs", A, "1")
    host("take", VF0)
    assert host("release", "--force", *words) == (
        f"{VF0} is with mlx4_core\n{A} is with mlx4_core\n")


def test_mlx4_gets_back_only_the_functions_that_hermon_had(machine):
    machine.enable(A, 2)
    machine("take", VF0)
    for address in VF0, VF1:
        machine.detach(address)
    machine("release", "--unbound")
    assert (machine.driver(VF0), machine.driver(VF1)) == ("mlx4_core", None)


def test_a_guest_treats_its_function_as_the_card(guest):
    assert guest("status").startswith(f"{PASSED}  ConnectX-3 or ConnectX-3 Pro virtual function")
    assert guest("vfs") == f"{PASSED} is a virtual function\n"
    guest("take", "--persist", "--all")
    assert system.SAVED.read_text() == f"{PASSED} id=15b3:1004 subsystem=15b3:0050\n"
    shown = status(guest, PASSED)
    assert (shown["virtual"], shown["parent"], shown["notes"]) == (True, None, [])
    assert "on the host" in guest("port", PASSED, "1", "eth", status=1)
    assert "2 passed" in guest("selftest")
    guest("release", "--all")
    assert guest.driver(PASSED) == "mlx4_core"
    guest("restore")
    guest.open_node(7, "rping", "uverbs5")
    guest("restore")
    assert guest.driver(PASSED) == "hermon"


def test_the_count_and_partitions_come_back_after_the_types(host):
    host("port", A, "2", "eth")
    host("vfs", A, "3")
    pkeys(host, VF0).write_text("0x7fff 0x0001\n")
    pkeys(host, VF2).write_text("\n")
    assert "now and after each boot" in host("vfs", "--persist", A, "3")
    assert system.SAVED.read_text() == LINE.replace("2=ib", "2=eth") + (
        " vfs=3 vf0.port1_pkeys=0x7fff,0x0001 vf2.port1_pkeys=none\n")
    reboot(host)
    host("restore")
    assert [port.protocols for port in host.ports[VF0].values()] == ["ib", "eth"]
    assert [pkeys(host, address).read_text() for address in host.functions(A)] == [
        "0x7fff 0x0001\n", "0x7fff\n", "\n"]
    host("restore")
    assert host.counts_written == [3, 3] and status(host)["notes"] == []
    host("vfs", "--persist", A, "0")
    assert system.SAVED.read_text() == LINE.replace("2=ib", "2=eth") + "\n"


def test_each_command_saves_only_its_own_settings(host):
    save(f"{LINE} vfs=2 vf1.port2_pkeys=0x0009  # tenants\n")
    host("take", "--persist", A)
    host("port", "--persist", A, "1", "eth")
    host("port", A, "1", "ib")
    host("vfs", "--persist", A, "3")
    assert system.SAVED.read_text() == LINE.replace("1=ib", "1=eth") + (
        " vfs=3 vf1.port2_pkeys=0x0009  # tenants\n")


def test_status_says_what_a_boot_would_lose(host):
    host("vfs", "--persist", A, "2")
    pkeys(host, VF1).write_text("0x0005\n")
    assert "the partitions of vf 1 are not those at boot" in host("status")
    host("vfs", A, "1")
    assert "it has 1 virtual function now, but 2 at boot" in host("status")


def test_a_function_on_the_host_can_be_saved_once_its_card_is(host):
    host("vfs", A, "2")
    assert f"first run `hermonctl vfs --persist {A} 2`" in host("take", "--persist", VF1, status=1)
    host("vfs", "--persist", A, "2")
    host("take", "--persist", VF1)
    reboot(host)
    host("restore")
    assert (host.driver(VF0), host.driver(VF1)) == (None, "hermon")
    assert "missing" not in host("status")


def test_restore_restarts_no_card_that_is_in_use(host):
    save(f"{A} vfs=2\n")
    host.qps.append(kernel_qp(ifname="hermon1"))
    assert "keeps its number of virtual functions" in host("restore", status=1)
    assert host.counts_written == []


def test_a_line_without_a_count_leaves_the_functions_alone(host):
    host("vfs", A, "2")
    save(f"{A}\n")
    host("restore")
    assert host.counts_written == [2]


def test_a_saved_count_that_the_firmware_lacks_stops_nothing_else(machine):
    put(machine.path(B), sriov_totalvfs=8)
    save(f"{A} vfs=4\n{B} vfs=1\n")
    assert f"mstconfig -d {A} set SRIOV_EN=1 NUM_OF_VFS=4" in machine("restore", status=1)
    assert machine.driver(A) == "hermon" and len(machine.functions(B)) == 1


def test_a_port_that_a_function_lacks_is_named(host):
    host("release", A)
    host.fit(A, Port())
    save(f"{A} vfs=2 vf0.port2_pkeys=1 vf1.port1_pkeys=2\n")
    assert f"{VF0} (vf 0 of {A}) has no port 2" in host("restore", status=1)
    assert pkeys(host, VF1).read_text() == "0x0002\n"


@pytest.mark.parametrize("words", [
    "VFS=2\tVF1.PORT1_PKEYS=0X7FFF,0X8001\r", "vf01.port1_pkeys=ffff,1,8001 port1=ib vfs=02"])
def test_words_as_people_write_them(host, words):
    save(f"1:00.0 {words}\n")
    assert host("restore") == f"{A} is with hermon\n"
    assert pkeys(host, VF1).read_text() == "0x7fff 0x0001\n"


@pytest.mark.parametrize("word", [
    "vfs=", "vfs=-1", "vfs=two", "vfs=1000", "vfs=\u0664", "num_vfs=4", "vf1.port3_pkeys=1",
    "vf1.port1_pkeys=", "vf1.port1_pkeys=0x8000", "vf1.port1_pkeys=0x10000", "vf1.port1_pkeys=1,",
    "vf1.port1_pkeys=none,1", "vf1.pkeys=1",
    "vf1.port1_pkeys=" + ",".join(str(pkey) for pkey in range(1, 34))])
def test_a_bad_word_is_named_and_kept(host, word):
    line = f"{LINE} vf0.port1_pkeys=5 {word}\n"
    save(line)
    assert f"{word[:80]!r} is not understood" in host("restore", status=1)
    assert host.counts_written == []
    host("vfs", "--persist", A, "1")
    assert system.SAVED.read_text() == f"{line}{LINE} vfs=1\n"


@pytest.mark.parametrize("text, problem", [
    (f"{A} vfs 2", "as in `vfs=4 "),
    (f"{A} vfs=2 vfs=3", "each word once"),
    (f"{A} vfs=2 vf0.port1_pkeys=0x7fff 0x8001", "is ignored"),
    (f"{A} vfs=2 vf2.port1_pkeys=1", "line 1 gives partitions to vf 2, but has vfs=2"),
    (f"{A} vfs=2\n{A} vfs=3", "line 2 overrides the number of virtual functions on line 1")])
def test_a_doubtful_line_gets_a_warning(host, text, problem):
    save(text)
    assert problem in host("status")


def test_a_file_of_the_first_release_gains_a_count(host):
    save(f"{A}\n{B}\n")
    host("restore")
    host("vfs", "--persist", A, "2")
    assert system.SAVED.read_text() == f"{A} id=15b3:1003 serial=0002c90300a1b201 vfs=2\n{B}\n"
    reboot(host)
    host("restore")
    assert host.functions(A) == [VF0, VF1] and host.driver(B) == "hermon"
