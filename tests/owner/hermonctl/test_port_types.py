# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Port types across take, release and a boot, and hermonctl port, on the mock machine."""
import shutil

import pytest

from conftest import A, B, Port, put, reboot, save, status
from hermonctl import system

IDENTITY = f"{A} id=15b3:1003 serial=0002c90300a1b201"


def choose_under_mlx4(machine, *choices, address=A):
    for number, choice in enumerate(choices, 1):
        machine.set_mlx4_type(address, number, choice)


def table(machine, *words):
    return [" ".join(line.split()) for line in machine("port", *words).splitlines()
            if line.startswith("0000:")]


@pytest.mark.parametrize("ports, choices, types", [
    ([{}, {"stored": "eth"}], [], ["ib", "eth"]),
    ([{}, {"stored": "eth"}], ["eth", "ib"], ["eth", "ib"]),
    ([{"senses": True, "far_end": "eth"}, {"senses": True}], [], ["auto (eth)", "auto (ib)"]),
    ([{"senses": True, "far_end": "eth"}] * 2, ["eth", "ib"], ["eth", "ib"]),
    ([{}, {}], ["auto"], ["auto (ib)", "ib"]),
    ([{"protocols": "ib"}, {"protocols": "eth"}], [], ["ib", "eth"]),
    ([{}], ["eth"], ["eth"]),
])
def test_the_types_follow_a_card(machine, ports, choices, types):
    machine.fit(A, *(Port(**port) for port in ports))
    choose_under_mlx4(machine, *choices)
    assert machine("take", A) == f"{A} is with hermon, until the next boot\n"
    assert machine.types(A) == types
    assert machine("release", A) == f"{A} is with mlx4_core\n"
    assert machine.types(A) == types and "modprobe mlx4_en" in machine.commands


def test_pinning_the_running_types_restarts_nothing(machine):
    machine("take", A)
    assert (machine.types(A), machine.restarts) == (["ib", "ib"], 0)


def test_ports_that_must_agree_follow_a_card(machine):
    machine.must_agree = True
    machine("take", A)
    assert f"port 1 of {A} is eth too" in machine("port", A, "2", "eth")
    machine("release", A)
    assert machine.types(A) == ["eth", "eth"]
    machine("take", A)
    assert machine.types(A) == ["eth", "eth"]


def test_an_auto_port_that_changes_is_mentioned(machine):
    choose_under_mlx4(machine, "eth")
    choose_under_mlx4(machine, "auto")
    assert f"port 1 of {A} is auto, and now runs InfiniBand, not Ethernet" in machine("take", A)


def test_mlx4_is_not_given_auto_for_a_port_that_cannot_sense(machine):
    machine.fit(A, Port("ib"), Port("eth"))
    machine("take", A)
    machine("port", A, "all", "auto")
    machine("release", A)
    assert (machine.types(A), machine.mlx4_refusals) == (["ib", "eth"], 0)


def test_a_failed_probe_gives_the_types_back_too(machine):
    choose_under_mlx4(machine, "eth", "auto")
    machine.broken_probes.add("hermon")
    assert "back with mlx4_core." in machine("take", A, status=1)
    assert machine.types(A) == ["eth", "auto (ib)"]


def test_a_failed_release_keeps_the_types(machine):
    choose_under_mlx4(machine, "eth")
    machine("take", A)
    machine.broken_probes.add("mlx4_core")
    assert "back with hermon." in machine("release", A, status=1)
    assert machine.types(A) == ["eth", "ib"]


def test_a_module_without_port_types_gets_no_ethernet_card(machine):
    """An upgrade leaves the earlier module loaded."""
    machine.has_type_parameters = False
    choose_under_mlx4(machine, "ib", "eth")
    assert f"port 2 of {A} cannot be set to eth" in machine("take", "--persist", "--all", status=1)
    assert (machine.driver(A), machine.types(A)) == ("mlx4_core", ["ib", "eth"])
    assert machine.driver(B) == "hermon"
    assert system.SAVED.read_text().split()[::4] == [B, "port2=ib"]


def test_a_type_that_mlx4_refuses_does_not_close_the_way_back(machine):
    machine("take", A)
    machine("port", A, "2", "eth")
    machine.ports[A][2].protocols = "ib"
    text = machine("release", A, status=1)
    assert "cannot be set to eth: Operation not supported" in text and "is with mlx4_core" in text
    assert machine.driver(A) == "mlx4_core"


def test_release_without_mlx4_en(machine):
    machine("take", A)
    machine.broken_commands["modprobe mlx4_en"] = "Module mlx4_en not found"
    assert "Ethernet ports will have no interface" in machine("release", A)
    assert machine.driver(A) == "mlx4_core"


def test_release_without_devlink_gives_the_last_known_types(machine):
    choose_under_mlx4(machine, "eth")
    machine("take", A)
    machine.broken_commands["devlink"] = "cannot run devlink"
    machine("release", A)
    assert (machine.driver(A), machine.types(A)) == ("mlx4_core", ["eth", "ib"])


@pytest.mark.parametrize("command", [["release", "--unbound"], ["take", "--all"]])
def test_the_types_outlast_an_rmmod(machine, command):
    choose_under_mlx4(machine, "eth")
    machine("take", "--all")
    machine("port", B, "2", "eth")
    for address in A, B:
        machine.detach(address)
    machine.mlx4_loaded = False
    machine(*command)
    assert (machine.types(A), machine.types(B)) == (["eth", "ib"], ["ib", "eth"])


def test_release_leaves_alone_the_types_of_a_card_that_mlx4_has(machine):
    machine("take", A)
    machine.detach(A)
    machine.attach(A, "mlx4_core")
    choose_under_mlx4(machine, "eth")
    machine("release", A)
    assert machine.types(A) == ["eth", "ib"]


def test_take_gives_a_card_without_a_driver_its_saved_types(machine):
    save(f"{A} port2=eth")
    machine.detach(A)
    machine("take", A)
    assert machine.types(A) == ["ib", "eth"]


def test_show(machine):
    machine.fit(A, Port(senses=True, far_end="ib"), Port("eth"))
    machine("take", "--persist", A)
    machine.detach(B)
    assert table(machine) == [f"{A} 1 auto (ib) auto ib,eth ib", f"{A} 2 eth eth eth unknown",
                              f"{B} - - - - -"]
    machine.uid = 1000
    machine.attach(B, "mlx4_core")
    assert table(machine, "enp1s0d1", "2") == [f"{A} 2 eth eth - -"]
    assert table(machine, B) == [f"{B} 1 ib - - -", f"{B} 2 ib - - -"]


def test_set(machine):
    machine("take", A)
    assert machine("port", "1:00.0", "2", "ETH") == f"port 2 of {A} is eth\n"
    assert machine.types(A) == ["ib", "eth"] and not system.SAVED.exists()
    assert f"port 2 of {A} is auto (ib)" in machine("port", A, "2", "auto")
    machine("port", A, "all", "eth")
    assert machine.types(A) == ["eth", "eth"]


@pytest.mark.parametrize("words, code, message", [
    ([A, "3", "eth"], 2, "invalid choice"), ([A, "0"], 2, "invalid choice"),
    ([A, "eth"], 2, "invalid choice"), ([A, "1", "ethernet"], 2, "invalid choice"),
    (["--persist", A, "1"], 2, "only with a CARD, a PORT and a TYPE"),
    (["--persist", A, "2", "ib"], 1, "has no port 2"), ([A, "2"], 1, "has no port 2"),
    (["--persist", A, "1", "eth"], 1, "can only run InfiniBand"),
    (["--persist", B, "1", "eth"], 1, "is not with hermon"),
    (["", "1", "eth"], 1, "no card has"),
])
def test_a_bad_request_changes_nothing(machine, words, code, message):
    machine.fit(A, Port("ib"))
    machine("take", A)
    machine.open_node(7, "opensm", "umad1")
    assert message in machine("port", *words, status=code)
    assert (machine.types(A), machine.types(B)) == (["ib"], ["ib", "ib"])
    assert not system.SAVED.exists()


@pytest.mark.parametrize("option, use", [
    ("--force", lambda m: m.open_node(7, "opensm", "umad1")),
    ("--even-if-up", lambda m: put(m.path(A) / "net/ib0", flags="0x1003"))])
def test_only_a_change_that_may_restart_the_card_minds_its_users(machine, option, use):
    machine.fit(A, Port(senses=True), Port())
    machine("take", A)
    use(machine)
    machine("port", A, "1", "ib")
    for choice in "eth", "auto":
        assert f"With {option} the card restarts" in machine("port", A, "2", choice, status=1)
    assert machine.types(A) == ["ib", "ib"]
    machine("port", option, A, "2", "eth")
    assert machine.types(A) == ["ib", "eth"]


def test_a_type_that_the_driver_refuses_is_not_saved(machine):
    machine("take", "--persist", A)
    machine.broken_commands["devlink dev param set"] = "Error: hermon: The adapter did not start."
    assert "did not start" in machine("port", "--persist", A, "2", "eth", status=1)
    assert system.SAVED.read_text() == f"{IDENTITY} port1=ib port2=ib\n"


def test_saving_a_type_needs_the_unit(machine):
    machine("take", A)
    system.BOOT_UNIT.unlink()
    assert "make install" in machine("port", "--persist", A, "2", "eth", status=1)
    assert machine.types(A) == ["ib", "ib"]


def test_saved_types_return_at_boot(machine):
    machine.fit(A, Port(senses=True, far_end="eth"), Port())
    save(f"{A}  # storage\n")
    machine("take", "--persist", A)
    assert system.SAVED.read_text() == f"{IDENTITY} port1=auto port2=ib  # storage\n"
    machine("port", "--persist", A, "2", "eth")
    assert system.SAVED.read_text() == f"{IDENTITY} port1=auto port2=eth  # storage\n"
    assert status(machine)["notes"] == []
    machine("port", A, "1", "ib")
    assert "port 1 is ib now, but auto at boot" in machine("status", A)
    reboot(machine)
    machine("restore")
    assert machine.types(A) == ["auto (eth)", "eth"]


# As the two released versions of hermonctl wrote a card, and as their manuals let people write one.
@pytest.mark.parametrize("line", [f"{A}\n", f"{IDENTITY}\n", "01:00.0 storage", f"{B} {A}",
                                  f"{A} id=15b3:1003 subsystem=15b3:0050  # storage\n"])
@pytest.mark.parametrize("second, types", [("ib eth", ["ib", "ib"]), ("eth", ["ib", "auto (eth)"])])
@pytest.mark.parametrize("driver", [None, "mlx4_core", "hermon"])
def test_a_line_without_types_keeps_its_infiniband_ports(machine, line, second, types, driver):
    machine.fit(A, Port(senses=True, far_end="eth"), Port(second, stored="eth"))
    reboot(machine)
    machine.run("modprobe", "hermon", "claim=0")
    if driver:
        machine.attach(A, driver)
    save(line)
    machine("restore")
    assert (machine.driver(A), machine.types(A)) == ("hermon", types)
    assert system.SAVED.read_text() == line
    assert table(machine, A, "1") == [f"{A} 1 ib ib ib,eth eth"]


@pytest.mark.parametrize("line, agree, types", [
    ("port2=eth", False, ["ib", "eth"]),
    ("PORT2=Auto\tport1=ETH\r\n", False, ["eth", "auto (eth)"]),
    ("port1=eth", True, ["eth", "eth"]), ("port1=ib port2=auto", True, ["ib", "ib"])])
def test_types_as_people_write_them(machine, line, agree, types):
    machine.must_agree = agree
    machine.fit(A, Port(stored="eth"), Port(stored="eth"))
    save(f"01:00.0 {line}")
    assert machine("restore") == f"{A} is with hermon\n"
    assert machine.types(A) == types


@pytest.mark.parametrize("words", [
    "port1=ethernet", "port3=eth", "port1 = eth", "port1=", "port1=ib port1=eth", "port1=eth, x",
    "port1=ib,port2=eth", "port1=eth storage", f"{B} port1=eth", "type=eth"])
def test_a_mistyped_type_is_explained_and_kept(machine, words):
    save(f"{A} {words}\n")
    text = machine("restore", status=1)
    assert "line 1: " in text and "as in `port1=ib port2=eth`" in text
    assert machine.driver(A) == "mlx4_core"
    machine("take", "--persist", A)
    assert system.SAVED.read_text() == f"{A} {words}\n{IDENTITY} port1=ib port2=ib\n"


def test_a_type_in_plain_words_is_explained(machine):
    save(f"{A} eth\n")
    assert "as in `port1=ib port2=eth`" in machine("restore")
    assert machine.types(A) == ["ib", "ib"]


def test_two_lines_for_one_slot(machine):
    other = f"{A} serial=0002c90300ffffff port1=eth\n"
    save(f"{IDENTITY} port1=ib port2=eth\n{other}")
    assert machine("restore") == f"{A} is with hermon\n"
    assert machine.types(A) == ["ib", "eth"]
    save(f"{IDENTITY} port2=eth\n{A} port2=auto\n")
    assert "line 2 overrides a port's type on line 1" in machine("restore")
    assert machine.types(A) == ["ib", "auto (ib)"]


@pytest.mark.parametrize("ports, agree, words, message, types", [
    (["ib eth", "ib"], False, "port2=eth", "lacks that type", ["ib", "auto (ib)"]),
    (["ib eth"], False, "port1=ib port2=eth", "no such port", ["ib"]),
    (["ib eth"] * 2, True, "port1=eth port2=ib", "must have the same type", ["ib", "ib"])])
def test_an_impossible_saved_type_stops_nothing_else(machine, ports, agree, words, message, types):
    machine.must_agree = agree
    machine.fit(A, *(Port(protocols, stored="eth") for protocols in ports))
    save(f"{A} {words}\n{B}\n")
    assert message in machine("restore", status=1)
    assert (machine.driver(A), machine.driver(B), machine.types(A)) == ("hermon", "hermon", types)
    assert machine.override(A) == ""


def test_restore_does_not_restart_a_card_in_use(machine):
    machine("take", A)
    save(f"{A} port2=eth")
    machine.open_node(7, "opensm", "umad1")
    assert "keeps its port types" in machine("restore", status=1)
    assert machine.types(A) == ["ib", "ib"]
    shutil.rmtree(system.PROC / "7")
    machine("restore")
    assert machine.types(A) == ["ib", "eth"]
