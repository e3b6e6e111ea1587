# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""/etc/hermon/cards and hermonctl restore, on the mock machine."""
import json

import pytest

from conftest import A, B, MISSING, Port, kernel_qp, put, reboot, save
from hermonctl import system

LINE_A = f"{A} id=15b3:1003 serial=0002c90300a1b201 port1=ib port2=ib"
LINE_B = f"{B} id=15b3:1003 serial=0002c90300a1b20a port1=ib port2=ib"


def taken(machine):
    return [address for address in (A, B) if machine.driver(address) == "hermon"]


def test_persist(machine):
    machine("take", "--persist", A)
    machine("take", B)
    reboot(machine)
    machine("restore")
    assert (machine.driver(A), machine.driver(B)) == ("hermon", None)
    machine("release", "--persist", A)
    assert not system.SAVED.exists()


def test_restore_without_the_module_leaves_the_card_to_mlx4(machine):
    machine("take", "--persist", A)
    reboot(machine)
    machine.broken_commands["modprobe hermon"] = MISSING
    machine("restore", status=1)
    machine.probe(A, "mlx4_core")
    assert "hermon should take it at boot" in machine("status", A)


def test_restore_takes_from_an_initramfs_unless_it_is_in_use(machine):
    machine("take", "--persist", "--all")
    machine("release", "--all")
    machine.fit(B, Port(), Port(stored="eth"))
    machine.qps.append(kernel_qp())
    machine("restore", status=1)
    assert (machine.driver(A), machine.driver(B)) == ("mlx4_core", "hermon")


def test_persist_needs_the_unit(machine):
    system.BOOT_UNIT.unlink()
    assert "make install" in machine("take", "--persist", A, status=1)
    assert machine.driver(A) == "mlx4_core"


def test_a_busy_or_absent_card_can_be_forgotten(machine):
    machine("take", "--persist", "--all")
    machine.path(B).unlink()
    machine("release", "--persist", "0A:00.0")
    assert system.SAVED.read_text() == f"{LINE_A}\n"
    machine.open_node(7, "opensm", "umad1")
    machine("release", "--persist", A, status=1)
    assert machine.driver(A) == "hermon" and not system.SAVED.exists()


@pytest.mark.parametrize("content", [
    f"{A}\n{B}\n", f"{A} {B}", "01:00.0\r\n0A:00.0\r\n", "\n\t01:00.0 \n\n0a:00.0\n01:00.0\n"])
def test_a_file_of_the_first_format_opens_whole(machine, content):
    save(content)
    machine("restore")
    assert taken(machine) == [A, B] and system.SAVED.read_bytes() == content.encode()


def test_a_remark_of_the_first_format_is_named_and_becomes_a_comment(machine):
    save("01:00.0 Storage, left\n0A:00.0\n")
    assert "cards, line 1: '01:00.0 Storage, left' saves a card" in machine("restore")
    assert taken(machine) == [A, B]
    machine("take", "--persist", A)
    assert system.SAVED.read_text() == f"{LINE_A}  # Storage, left\n0A:00.0\n"


@pytest.mark.parametrize("content", [
    f"{A}\n# 0a:00.0 stays with mlx4\n", "1:00.0", "01:00.0#storage", "01:00.0 # not 0a:00.0",
    "\ufeff01:00.0\n", f"pci/{A}", "01:00.0\xa0\n", b"# M\xfcller: 0a:00.0\n01:00.0",
    "# page\f0a:00.0\u20280a:00.0\n01:00.0", LINE_A.upper().replace(" ", "\t")])
def test_lines_as_people_write_them(machine, content):
    save(content)
    assert machine("restore") == f"{A} is with hermon\n"
    assert taken(machine) == [A]


@pytest.mark.parametrize("line", [
    "0a:00", "ib0", "not 0a:00.0", "; 0a:00.0", "0a:00.0 seriall=1", "0a:00.0,", "\x1b[2J\0",
    "0a:00.0 serial=12", "id=15b3:1003", f"{A} {B} id=15b3:1003", f"{LINE_B} id=15b3:1007"])
def test_an_unreadable_line_is_named_and_kept(machine, line):
    save(f"# cards\n\n{line}\n{A}\n")
    assert "cards, line 3: " in machine("restore", status=1)
    assert taken(machine) == [A]
    for command in ["status"], ["status", "--json"], ["release", "--all", "--persist"]:
        text = machine(*command)
        assert "cards, line 3: " in text and "\x1b" not in text
    assert system.SAVED.read_text() == f"# cards\n\n{line}\n"


def test_comments_survive_a_rewrite(machine):
    head = b"# M\xfcller's rack\n\n"
    save(head + b"1:00.0 0b:00.0#storage\n  # 0a:00.0 stays with mlx4")
    machine("take", "--persist", "--all")
    assert system.SAVED.read_bytes() == head + (
        f"0000:0b:00.0\n{LINE_A}  #storage\n  # 0a:00.0 stays with mlx4\n{LINE_B}\n").encode()
    machine("release", "--persist", "--all")
    assert system.SAVED.read_bytes() == head + b"#storage\n  # 0a:00.0 stays with mlx4\n"


def test_a_linked_file_stays_linked(machine):
    target = machine.root / "cards"
    target.write_text(f"{B}\n")
    system.SAVED.parent.mkdir()
    system.SAVED.symlink_to(target)
    machine("take", "--persist", A)
    assert target.read_text() == f"{B}\n{LINE_A}\n"
    machine("release", "--persist", "--all")
    assert system.SAVED.is_symlink() and target.read_text() == ""


def test_a_file_that_does_not_open(machine):
    system.SAVED.mkdir(parents=True)
    assert "saved cards are not shown" in machine("status")
    assert "Is a directory" in machine("restore", status=1)
    machine("take", A)
    machine("release", A)


def test_a_card_saved_by_address_alone_gains_its_identity(machine):
    save(f"{A}\n")
    machine.fit(A, Port(), Port(stored="eth"))
    machine("restore")
    assert f"take --persist {A}" in machine("status")
    machine("take", "--persist", A)
    assert system.SAVED.read_text() == f"{LINE_A}\n" and "note" not in machine("status")


SWAPS = {
    "serial": lambda m: m.set_serial(A, 0x0002c90300ffffff),
    "no serial": lambda m: m.set_serial(A, None),
    "model": lambda m: put(m.path(A), device="0x1007"),
}


@pytest.mark.parametrize("swap", SWAPS)
@pytest.mark.parametrize("from_initramfs", [False, True])
def test_another_card_in_a_saved_slot_is_left_to_mlx4(machine, swap, from_initramfs):
    machine("take", "--persist", "--all")
    reboot(machine)
    SWAPS[swap](machine)
    if from_initramfs:
        machine.mlx4_loaded = True
        machine.attach(A, "mlx4_core")
    assert "not the one that was saved" in machine("restore", status=1)
    assert machine.driver(A) == ("mlx4_core" if from_initramfs else None)
    assert machine.override(A) == "" and taken(machine) == [B]
    text = machine("status", A)
    assert "not the one that was saved" in text and "hermon at boot" not in text
    assert "until the next boot" in machine("take", A)
    machine("take", "--persist", A)
    reboot(machine)
    machine("restore")
    assert taken(machine) == [A, B]


@pytest.mark.parametrize("serial", [None, 0, 2**64 - 1])
def test_a_card_without_a_serial_number_is_known_by_its_board(machine, serial):
    machine.set_serial(A, serial)
    machine("take", "--persist", A)
    assert system.SAVED.read_text() == f"{A} id=15b3:1003 subsystem=15b3:0050 port1=ib port2=ib\n"
    reboot(machine)
    machine("restore")
    reboot(machine)
    put(machine.path(A), subsystem_device="0x0077")
    machine("restore", status=1)
    assert taken(machine) == []


def test_status_shows_a_missing_card(machine):
    machine("take", "--persist", "--all")
    machine.path(B).unlink()
    assert f"{B}  saved, but missing" in machine("status")
    assert json.loads(machine("status", "--json"))["missing"] == [B]
    assert f"{B} was saved, but is missing" in machine("restore", status=1)


def test_the_report_has_no_serial_number(machine):
    machine("take", "--persist", A)
    assert "a1b201" not in machine("report", "-o", "-")
