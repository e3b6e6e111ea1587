# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's mstflint, mstconfig and mstvpd on adapter b, beside its driver."""
import hashlib
import mmap
import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from faults import card
from labkit.testing import eventually, expect
from support import lab
from support.cards import CARDS
from support.process import Background, fields, run
from support.rdma import start_case

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

CARD = CARDS[lab.CARD]
IS_CONNECTX3 = CARD.part_id in (0x1003, 0x1007)
HAS_SETTINGS = CARD.firmware >= (2, 31, 5000)
needs_flash = pytest.mark.skipif(not IS_CONNECTX3, reason="these tools begin with ConnectX-3")
needs_settings = pytest.mark.skipif(not HAS_SETTINGS, reason="this firmware stores no settings")

WRITES = "flash.programs", "flash.erases", "flash.settings-stored"
WAITING = "waiting for a firmware tool"


def tool(program, *words, debian=12):
    root = f"/cache/mstflint/{debian}/usr"
    return ["env", f"LD_LIBRARY_PATH={root}/lib/x86_64-linux-gnu", f"{root}/bin/{program}", *words]


def flint(port, *words, **options):
    return tool("mstflint", "-d", port.pci.name, *words, **options)


def config(port, *words, **options):
    return tool("mstconfig", "-d", port.pci.name, *words, **options)


def refusal(status, command):
    done = expect(status, *command)
    return done.stdout + done.stderr


def settings_in(text):
    return dict(re.findall(r"^ +([A-Z_0-9]+) +(\S+) *$", text, re.MULTILINE))


def image_start(port, **options):
    text = run(*flint(port, "verify", **options))
    assert "(Full Image) - OK" in text and "Image is bootable" in text
    return int(re.search(r"Start address: (\w+)", text)[1], 16)


def assert_is_in_flash(port, image, start):
    data = image.read_bytes()
    assert len(data) == int.from_bytes(data[0x30:0x34]) > 8192
    assert hashlib.sha256(data).hexdigest() == \
        port.adapter.control("flash-digest", start, len(data)).strip()


def check_query(port, scratch, **options):
    shown, info = fields(run(*flint(port, "query", **options))), port.devinfo()
    node, first, second, system = (int(word, 16) for word in shown["GUIDs"].split())
    assert shown["FW Version"] == info["fw_ver"]
    assert "FW Version(Running)" not in shown
    assert shown["PSID"] == info["board_id"]
    assert shown["Device ID"] == info["vendor_part_id"]
    assert [node, system, first, second] == [
        int((port.device_path / name).read_text().strip().replace(":", "")[-16:], 16)
        for name in ("node_guid", "sys_image_guid", "ports/1/gids/0", "ports/2/gids/0")]


def check_image(port, scratch, **options):
    run(*flint(port, "ri", scratch / "image.bin", **options))
    assert_is_in_flash(port, scratch / "image.bin", image_start(port, **options))


def assert_settings(port, text):
    shown = settings_in(text)
    assert [shown["LINK_TYPE_P1"], shown["LINK_TYPE_P2"]] == ["IB(1)", "IB(1)"]
    assert port.read("link_layer") == "InfiniBand"
    assert 2 ** (20 + int(shown["LOG_BAR_SIZE"])) == (port.pci / "resource2").stat().st_size
    total = port.pci / "sriov_totalvfs"
    if total.exists():
        assert [shown["SRIOV_EN"], shown["NUM_OF_VFS"]] == ["True(1)", total.read_text().strip()]
    else:
        assert shown["SRIOV_EN"] == "False(0)"


def check_settings(port, scratch):
    assert_settings(port, run(*config(port, "query")))


def check_vpd(port, scratch, **options):
    shown = fields(run(*tool("mstvpd", port.pci.name, **options)))
    listed = fields(run("lspci", "-vv", "-s", port.pci.name))
    assert [shown["ID"], shown["PN"], shown["SN"]] == [
        listed["Product Name"], listed["[PN] Part number"], listed["[SN] Serial number"]]
    assert shown["PN"] == lab.CARD


CHECKS = [check_vpd, check_query, check_image] + [check_settings] * HAS_SETTINGS


@pytest.fixture(autouse=True)
def semaphores_are_freed(b):
    yield
    assert not b.adapter.control("semaphores")


def reload(port):
    return Background("devlink", "dev", "reload", port.handle)


@contextmanager
def one_reset(a, b):
    before = b.adapter.get("resets")
    yield
    eventually(lambda: b.adapter.get("resets") > before, "the reset", card.TIMEOUT)
    card.works_again(a, b)


@contextmanager
def reloading(a, b):
    with one_reset(a, b), reload(b) as devlink:
        yield
        devlink.finish()


@contextmanager
def recovering(a, b):
    with one_reset(a, b):
        b.adapter.control("fatal")
        yield


@contextmanager
def under_way(port, command, counter, steps):
    """The tool runs, and has made the model's counter grow by so many steps."""
    goal = port.adapter.get(counter) + steps
    with Background(*command) as running:
        eventually(lambda: port.adapter.get(counter) >= goal, "the tool to start its work")
        assert running.process.poll() is None
        yield running


@needs_flash
def test_tools_during_traffic(a, b, tmp_path):
    with start_case(a, b, "fault.carry_on") as traffic:
        traffic.await_line("running")
        for check in CHECKS:
            with b.adapter.growth() as grown:
                check(b, tmp_path)
            assert grown["port1.rx_bytes"] and grown["port1.tx_bytes"]
            assert not any(grown[name] for name in (*WRITES, "resets"))
        traffic.tell()
        traffic.finish()


@needs_flash
@pytest.mark.parametrize("reset", [reloading, recovering])
def test_tools_after_a_reset(a, b, tmp_path, reset):
    with reset(a, b):
        pass
    for check in CHECKS:
        check(b, tmp_path)


@needs_flash
@pytest.mark.parametrize("variant", ["write-only-window", "vendor-capability", "mapped-mailbox=0"])
def test_other_ways_into_the_card(b, tmp_path, variant):
    with b.adapter.settings(variant), b.adapter.growth() as grown:
        check_query(b, tmp_path)
        if HAS_SETTINGS:
            check_settings(b, tmp_path)
    assert grown["registers.by-window"]


@needs_flash
def test_tools_without_a_driver(a, b, tmp_path):
    card.unbind(b)
    try:
        with b.adapter.growth() as grown:
            check_image(b, tmp_path)
        assert grown["registers.reads"] > grown["flash.transactions"] > grown["registers.by-window"]
        if HAS_SETTINGS:
            assert "Driver might be down" in refusal(3, config(b, "query"))
    finally:
        card.bind(b)
    card.works_again(a, b)


@needs_flash
@pytest.mark.hermon
@pytest.mark.parametrize("reset", [reloading, recovering])
def test_a_reset_lets_a_reader_finish(a, b, tmp_path, reset):
    image = tmp_path / "image.bin"
    with b.adapter.settings("image-kib=200"):
        with under_way(b, flint(b, "ri", image), "flash.transactions", 200) as reader, reset(a, b):
            reader.finish()
        assert_is_in_flash(b, image, 0)


@needs_flash
@pytest.mark.hermon
def test_a_probe_lets_a_reader_finish(a, b, tmp_path):
    """This reader has mapped BAR 0, and would die of the driver's claim on that."""
    image = tmp_path / "image.bin"
    card.unbind(b)
    with b.adapter.settings("image-kib=600"), one_reset(a, b):
        with under_way(b, flint(b, "ri", image), "flash.transactions", 200) as reader:
            card.bind(b)
            reader.finish()
        assert_is_in_flash(b, image, 0)


@needs_flash
def test_a_reset_lets_an_update_finish(a, b, tmp_path):
    image = tmp_path / "image.bin"
    run(*flint(b, "ri", image))
    old_start = image_start(b)
    with b.adapter.settings("flash-delay=3000"):
        with under_way(b, flint(b, "-i", image, "-y", "burn"), "flash.erases", 1) as writer, \
                reloading(a, b):
            assert "Restoring signature                     - OK" in writer.finish()
    assert image_start(b) != old_start
    assert_is_in_flash(b, image, image_start(b))
    check_query(b, tmp_path)


@needs_flash
@pytest.mark.hermon
def test_a_reset_lets_a_tools_command_finish(a, b, kernel_log):
    """The model reports a semaphore that is freed under its holder, or a driver that keeps it."""
    with b.adapter.settings("reset-keeps-semaphores"):
        b.adapter.control("hold-semaphore", 600_000, "tool-hcr")
        resets = b.adapter.get("resets")
        with reloading(a, b):
            try:
                card.said(kernel_log, WAITING)
                assert b.adapter.get("resets") == resets
            finally:
                b.adapter.control("hold-semaphore", 0, "tool-hcr")


@needs_flash
@pytest.mark.hermon
@pytest.mark.parametrize("restart", [lambda port: run("devlink", "dev", "reload", port.handle),
                                     card.rebind], ids=["reload", "probe"])
def test_a_tool_that_was_killed_delays_a_reset_once(a, b, kernel_log, restart):
    timeout = card.COMMAND_TIMEOUT.read_text()
    card.COMMAND_TIMEOUT.write_text("2")
    for name in "tool-session", "tool-hcr":
        b.adapter.control("hold-semaphore", 600_000, name)
    try:
        with one_reset(a, b):
            restart(b)
    finally:
        for name in "tool-session", "tool-hcr":
            b.adapter.control("hold-semaphore", 0, name)
        card.COMMAND_TIMEOUT.write_text(timeout)
    card.said(kernel_log, "a firmware tool has not finished in 10 seconds", times=1)


@needs_flash
def test_clear_semaphore_frees_the_card_of_a_killed_tool(b, tmp_path):
    with b.adapter.settings("image-kib=200"):
        with under_way(b, flint(b, "ri", tmp_path / "image.bin"), "flash.transactions", 200):
            pass
        assert "tool-session" in b.adapter.control("semaphores")
        run(*flint(b, "--clear_semaphore"))
        assert not b.adapter.control("semaphores")


def is_locked_out(running):
    return Path(f"/proc/{running.process.pid}/wchan").read_text() == "pci_wait_cfg"


@pytest.mark.hermon
@pytest.mark.parametrize("reset", [reloading, recovering])
def test_a_tool_that_starts_during_a_reset_waits_until_the_firmware_runs(a, b, reset):
    command, answer = (flint(b, "query"), "FW Version") if IS_CONNECTX3 else \
        (["setpci", "-s", b.pci.name, "VENDOR_ID"], "15b3")
    resets, accesses = b.adapter.get("resets"), b.adapter.get("registers.by-window")
    b.adapter.control("delay-command", "RUN_FW", 8000)
    with reset(a, b):
        eventually(lambda: b.adapter.get("resets") > resets, "the reset", interval=0)
        with Background(*command) as waiting:
            eventually(lambda: not b.adapter.get("faults-armed"), "RUN_FW")
            eventually(lambda: is_locked_out(waiting), "the tool to wait")
            assert b.adapter.get("registers.by-window") == accesses
            assert answer in waiting.finish()


@pytest.mark.hermon
@pytest.mark.skipif("iomem=relaxed" in Path("/proc/cmdline").read_text(),
                    reason="the kernel allows it")
def test_tools_cannot_map_the_registers_of_a_card_in_use(b):
    with open(b.pci / "resource0", "r+b") as bar, pytest.raises(OSError, match="Invalid"):
        mmap.mmap(bar.fileno(), 4096)


@needs_settings
def test_a_stored_setting_outlives_a_reset(a, b):
    with b.adapter.growth() as grown:
        run(*config(b, "-y", "set", "LINK_TYPE_P2=ETH"))
    try:
        assert grown["flash.settings-stored"] == 1
        with reloading(a, b):
            pass
        assert settings_in(run(*config(b, "query")))["LINK_TYPE_P2"] == "ETH(2)"
    finally:
        run(*config(b, "-y", "reset"))
    assert_settings(b, run(*config(b, "query")))


@needs_flash
def test_a_locked_card_restarts_and_opens_to_its_key(a, b, tmp_path, kernel_log):
    with b.adapter.settings("access-key=0x1234", "locked"):
        assert "HW access is disabled" in refusal(1, flint(b, "query"))
        with reloading(a, b):
            pass
        assert not kernel_log.lines(WAITING)
        run(*flint(b, "hw_access", "enable", "1234"))
        check_query(b, tmp_path)


def change_port_type(a, b):
    """There and back, on a port that can run both."""
    def set_type(name):
        if lab.DRIVER == "hermon":
            run("devlink", "port", "set", f"{b.handle}/2", "type", name)
        else:
            run("modprobe", "mlx4_en")
            (b.pci / "mlx4_port2").write_text(f"{name}\n")

    with b.adapter.settings("port2=vpi"):
        card.rebind(b)
        set_type("eth")
        [interface] = eventually(lambda: list(b.pci.glob("net/*")), "the interface")
        mac = (interface / "address").read_text().strip()
        set_type("ib")
    card.rebind(b)
    card.works_again(a, b)
    return mac


@needs_flash
def test_the_driver_writes_nothing_to_flash(a, b):
    digest = b.adapter.control("flash-digest")
    with b.adapter.growth() as grown:
        mac = change_port_type(a, b)
        for reset in reloading, recovering:
            with reset(a, b):
                pass
    assert grown["resets"] >= 4
    assert not any(grown[name] for name in (*WRITES, "flash.transactions", "tool-commands"))
    assert b.adapter.control("flash-digest") == digest
    assert fields(run(*flint(b, "query")))["MACs"].split()[1] == mac.replace(":", "")


@needs_flash
def test_debian_13s_tools(b, tmp_path):
    for check in check_query, check_image, check_vpd:
        check(b, tmp_path, debian=13)
    assert "Unsupported device" in refusal(3, config(b, "query", debian=13))
    with b.adapter.settings("vendor-capability"):
        refusal(-signal.SIGSEGV, flint(b, "query", debian=13))


@pytest.mark.skipif(IS_CONNECTX3, reason="about the older cards")
@pytest.mark.parametrize("debian", [12, 13])
def test_older_cards_are_refused(b, debian):
    assert "Cannot open Device" in refusal(1, flint(b, "query", debian=debian))
    assert "Failed to open device" in refusal(3, tool("mstvpd", b.pci.name, debian=debian))


@pytest.mark.hermon
def test_the_tools_want_a_pci_address(b):
    assert "Unable to parse device name" in refusal(1, tool("mstflint", "-d", b.device, "query"))
    assert "Unable to parse device name" in refusal(3, tool("mstvpd", b.device))
