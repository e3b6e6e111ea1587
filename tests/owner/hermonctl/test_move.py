# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl take and release, on the mock machine."""
import os
import shutil
import signal

import pytest

from conftest import A, B, MISSING, Port, kernel_qp, put
from hermonctl import system


@pytest.mark.parametrize("name", [B, B.upper(), "0a:00.0", "0A:00.0", "a:00.0", "0:a:0.0",
                                  f"pci/{B}", "pci/a:00.0", "mlx4_10", "ib3"])
def test_take_moves_only_the_named_card(machine, name):
    put(machine.path(B) / "net/ib3", flags="0x1002")
    assert "until the next boot" in machine("take", name)
    assert (machine.driver(A), machine.driver(B)) == ("mlx4_core", "hermon")
    assert not system.SAVED.exists()


@pytest.mark.parametrize("name", ["", "2:00", "03:00.0", "../../x", "*", "mlx4_*", "a\n\x1b[2J",
                                  "1:20.0", "1:00.8", "pci/", "..", "usb/0000:01:00.0"])
def test_a_bad_name_moves_nothing(machine, name):
    text = machine("take", A, name, status=1)
    assert f"the cards are: {A}, {B}" in text and text.count("\n") == 1 and "\x1b" not in text
    assert machine.driver(A) == "mlx4_core"


def test_a_short_address_must_be_unique(machine):
    machine.plug("0001:01:00.0")
    assert "several PCI domains" in machine("take", "01:00.0", status=1)
    machine("take", "0001:01:00.0")
    assert machine.driver(A) == "mlx4_core"


def test_a_name_must_be_unique(machine):
    put(machine.path(B) / "net/mlx4_1", flags="0x1002")
    assert "names several cards" in machine("take", "mlx4_1", status=1)


def test_another_device_is_left_alone(machine):
    machine.plug("0000:05:00.0", device="0x1017", driver=None)
    assert "not an adapter that hermon drives" in machine("take", "05:00.0", status=1)
    machine("take", "--all")
    assert [machine.driver(x) for x in (A, B, "0000:05:00.0")] == ["hermon", "hermon", None]


@pytest.mark.parametrize("words", [[], ["take"], ["release", "--all", A], ["take", "--f", A],
                                   ["release", "--all", "--unbound"], ["take", "--unbound"]])
def test_usage(machine, words):
    assert "usage:" in machine(*words, status=2)


@pytest.mark.parametrize("words", [["take", A], ["release", A], ["selftest"], ["report"],
                                   ["port", A, "1", "eth"]])
def test_root_is_needed(machine, words):
    machine.uid = 1000
    assert "needs root" in machine(*words, status=1)


USES = {
    "process 7 (ib_write_bw) has it open": lambda m: m.open_node(7, "ib_write_bw", "uverbs1"),
    "process 8 (?[2J) has it open": lambda m: m.open_node(8, "\x1b[2J", "umad1"),
    "interface ib0 is up": lambda m: put(m.path(A) / "net/ib0", flags="0x1003"),
    "rdma_cm has 1 connected QP": lambda m: m.qps.append(kernel_qp()),
    "in another network namespace": lambda m: m.hide_device(A),
    "virtual functions": lambda m: m.enable(A, 1),
    "bound to vfio-pci": lambda m: (m.detach(A), m.attach(A, "vfio-pci")),
    "interface enp1s0d1 is up": lambda m: (m.fit(A, Port(), Port(stored="eth")),
                                           put(m.interface(A, 2), flags="0x1003")),
    "the interface of port 2 is in another network namespace": lambda m: (
        m.fit(A, Port(), Port(stored="eth")), shutil.rmtree(m.interface(A, 2))),
    "users in the kernel are unknown": lambda m: m.broken_commands.update(rdma="no rdma"),
}


@pytest.mark.parametrize("reason", USES)
def test_a_card_in_use_needs_force(machine, reason):
    USES[reason](machine)
    before = machine.driver(A)
    assert reason in machine("take", "--persist", A, status=1)
    assert (machine.driver(A), machine.override(A)) == (before, "")
    assert not system.SAVED.exists()
    machine("take", "--force", A)
    assert machine.driver(A) == "hermon"


def test_interfaces_that_are_up_can_be_given_up_alone(machine):
    put(machine.path(A) / "net/ib0", flags="0x1003")
    machine.qps.append(kernel_qp(type="UD", comm="ib_ipoib"))
    assert "With --even-if-up" in machine("take", A, status=1)
    machine.qps.append(kernel_qp())
    text = machine("take", "--even-if-up", A, status=1)
    assert "rdma_cm" in text and "ib0" not in text and "With --force" in text
    machine.qps.pop()
    machine("take", "--even-if-up", A)


@pytest.mark.parametrize("prepare, command, advice", [
    (USES["bound to vfio-pci"], ["take", A], "unbind it from vfio-pci"),
    (lambda m: m.broken_commands.update({"modprobe hermon": MISSING}), ["take", A], "cannot load"),
    (lambda m: put(system.SAVED.parent, cards=A), ["restore"], "stays with mlx4_core"),
])
def test_force_is_not_suggested_where_it_cannot_work(machine, prepare, command, advice):
    machine.open_node(7, "opensm", "umad1")
    prepare(machine)
    text = machine(*command, status=1)
    assert advice in text and "--force" not in text


def test_take_leaves_a_running_card_alone(machine):
    machine("take", A)
    machine("take", A)
    machine.hide_device(A)
    machine("take", "hermon1")
    assert not [command for command in machine.commands if "recover" in command]


@pytest.mark.parametrize("command", [["take", A], ["restore"]])
@pytest.mark.parametrize("health, device", [("error", False), ("error", True), ("healthy", False)])
def test_a_dead_card_is_restarted_or_the_command_fails(machine, command, health, device):
    machine("take", "--persist", A)
    machine.health, machine.recovers = health, False
    if not device:
        machine.remove_device(A)
    assert "does not start" in machine(*command, status=1)
    machine.broken_commands["devlink health recover"] = "Input/output error"
    assert "does not start: Input/output error" in machine(*command, status=1)
    machine.broken_commands, machine.recovers = {}, True
    machine(*command)
    assert machine.health == "healthy" and machine.port(A).exists()


def test_what_is_not_use(machine):
    machine.open_node(7, "ib_write_bw", "uverbs10")
    put(machine.path(A) / "net/ib0", flags="0x1002")
    machine.qps += [kernel_qp(type="GSI"), kernel_qp(type="SMI"), kernel_qp(ifname="mlx4_10"),
                    kernel_qp(type="UD", state="RESET")]
    machine("take", A)
    assert machine.driver(A) == "hermon"


def test_one_refusal_does_not_stop_the_others(machine):
    machine.open_node(7, "opensm", "umad1")
    machine("take", "--all", status=1)
    assert (machine.driver(A), machine.driver(B)) == ("mlx4_core", "hermon")


def test_a_failed_probe_gives_the_card_back(machine):
    machine.log(f"mlx4_core {A}: old news")
    machine.broken_probes.add("hermon")
    text = machine("take", "--persist", A, status=1)
    assert "cannot start the firmware" in text and "back with mlx4_core" in text
    assert "old news" not in text
    assert (machine.driver(A), machine.override(A)) == ("mlx4_core", "")
    assert not system.SAVED.exists()
    assert f"12.5: hermon_command: {A} QUERY_FW" in machine("report", "-o", "-")


def test_a_card_that_nobody_can_drive(machine):
    machine.broken_probes |= {"hermon", "mlx4_core"}
    assert "off and on" in machine("take", A, status=1)
    assert (machine.driver(A), machine.override(A)) == (None, "")


def test_an_interrupt_waits_for_the_move(machine):
    machine.during_probe = lambda: os.kill(os.getpid(), signal.SIGINT)
    # A background job starts with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    machine("take", A, status=130)
    signal.signal(signal.SIGINT, before)
    assert machine.driver(A) == "hermon"


def test_a_kernel_without_tracing(machine):
    system.INSTANCES.rmdir()
    machine.replace("INSTANCES", machine.root / "absent/instances")
    machine.probe = machine.attach
    machine("take", A)
    assert "not traced" in machine("report", "-o", "-")


@pytest.mark.parametrize("complaint, release, headers, advice", [
    (MISSING, "6.12.1-amd64", False, "Install linux-headers-6.12.1-amd64"),
    (MISSING, "6.12.1-amd64", True, "It is not built for"),
    (MISSING, "5.14.0-570.el9.x86_64", True, "It is not built for"),
    ("could not insert 'hermon': Key was rejected by service", "7.0", True, "mokutil --import"),
    ("could not insert 'hermon': Operation not permitted", "7.0", True, "Secure Boot"),
    ("could not insert 'hermon': Invalid argument", "7.0", True, "MLNX_OFED"),
])
def test_a_module_that_does_not_load(machine, complaint, release, headers, advice):
    machine.broken_commands["modprobe hermon"] = complaint
    machine.release = release
    if headers:
        put(system.KERNELS / release / "build")
    assert advice in machine("take", A, status=1)
    assert (machine.driver(A), machine.override(A)) == ("mlx4_core", "")


def test_release_undoes_take(machine):
    machine("take", "--all")
    machine("release", "hermon1")
    assert (machine.driver(A), machine.override(A)) == ("mlx4_core", "")
    assert system.MODULE.exists()
    machine("release", "--all")
    assert machine.driver(B) == "mlx4_core" and not system.MODULE.exists()


@pytest.mark.parametrize("words", [[A], ["--all"], ["--unbound"]])
def test_the_way_back_after_rmmod(machine, words):
    machine("take", A)
    machine.detach(A)
    machine.run("modprobe", "-r", "hermon")
    assert machine.override(A) == ""
    assert f"hermonctl release {A}" in machine("status", A)
    machine("release", *words)
    assert machine.driver(A) == "mlx4_core"


def test_unbound_moves_no_other_card(machine):
    machine("take", A)
    machine.detach(B)
    put(machine.path(B), driver_override="vfio-pci")
    machine("release", "--unbound")
    assert (machine.driver(A), machine.driver(B)) == ("hermon", None)


def test_a_refused_release_drops_an_earlier_versions_override(machine):
    machine("take", A)
    put(machine.path(A), driver_override="hermon")
    machine.open_node(7, "opensm", "umad1")
    machine("release", "--all", "--persist", status=1)
    assert (machine.driver(A), machine.override(A)) == ("hermon", "")


@pytest.mark.parametrize("installed", [False, True])
def test_a_forced_release_restarts_opensm_unless_udev_will(machine, installed):
    if not installed:
        system.BOOT_UNIT.unlink()
    machine("take", A)
    machine.open_node(7, "opensm", "umad1")
    assert "(opensm) has it open" in machine("release", A, status=1)
    assert machine.driver(A) == "hermon"
    machine("release", "--force", A)
    assert ("systemctl --no-block try-restart opensm.service" in machine.commands) != installed


def test_release_without_mlx4_keeps_the_card(machine):
    machine("take", A)
    machine.broken_commands["modprobe -a mlx4_core"] = "Module mlx4_core not found"
    assert "mlx4_core not found" in machine("release", A, status=1)
    assert machine.driver(A) == "hermon"


def test_commands_get_no_shell(machine):
    assert machine.real_run("echo", "$HOME; `id`") == "$HOME; `id`\n"
    with pytest.raises(system.Error, match="cannot run no-such-program"):
        machine.real_run("no-such-program")
    with pytest.raises(system.Error, match="status 1"):
        machine.real_run("false")
