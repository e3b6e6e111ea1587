# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What QEMU adds to the model, as a kernel with no driver sees it. Needs --iommu --parallel."""
import mmap
import os
import random
import re
import subprocess
from contextlib import suppress
from multiprocessing import Process
from pathlib import Path

import pytest

from labkit.complaints import KERNEL_COMPLAINT
from labkit.testing import eventually, expect
from support.model import waived
from support.process import run

HCR, CHIP_ID = 0x80680, 0xf0014
COMMAND, MEMORY_DECODE, BUS_MASTER = 4, 2, 4


def bar_address(port, bar):
    return int((port.pci / "resource").read_text().splitlines()[bar].split()[0], 16)


def is_assigned(port, bar):
    with suppress(OSError):
        return (port.pci / f"resource{bar}").exists() and bar_address(port, bar)


def await_assigned(port, bar):
    eventually(lambda: is_assigned(port, bar), f"BAR {bar} to have an address")


def enumerate_again(port):
    (port.pci / "remove").write_text("1")
    Path("/sys/bus/pci/rescan").write_text("1")


def setpci(port, word):
    return run("setpci", "-s", port.pci.name, word).strip()


def register(port, offset, *value):
    """Read or write a word of BAR 0. Its bytes are reversed."""
    return run("busybox", "devmem", bar_address(port, 0) + offset, 32, *value).strip()


def is_obeyed(port, command):
    return not subprocess.call(["hca-ctl", "-a", str(port.adapter.index), command])


def test_a_bar_that_does_not_decode_reads_as_all_ones(b):
    setpci(b, f"COMMAND={MEMORY_DECODE}")
    assert register(b, CHIP_ID) == "0xF5010000"
    setpci(b, "COMMAND=0")
    assert register(b, CHIP_ID) == "0xFFFFFFFF"


def compute_a_while():
    """The race needs a CPU that is running between two accesses, not waiting in one."""
    sum(range(random.randrange(5000)))


def toggle_decoding(port):
    with (port.pci / "config").open("r+b") as config:
        for value in [MEMORY_DECODE, 0] * 1000:
            os.pwrite(config.fileno(), bytes([value]), COMMAND)
            for _ in range(4):
                compute_a_while()


def test_a_card_answers_while_another_cpu_changes_the_memory_map(a, b):
    for steady, changing in (a, b), (b, a):
        setpci(steady, f"COMMAND={MEMORY_DECODE}")
        changer, answers = Process(target=toggle_decoding, args=[changing]), set()
        with (steady.pci / "resource0").open("r+b") as bar, \
                memoryview(mmap.mmap(bar.fileno(), 0)).cast("I") as words:
            changer.start()
            while changer.is_alive():
                answers.add(words[CHIP_ID // 4])
                compute_a_while()
        setpci(steady, "COMMAND=0")
        assert changer.exitcode == 0
        assert answers == {0xF5010000}


def test_a_pulled_card_leaves_unasked_and_comes_back(b, kernel_log):
    assert "in already" in expect(1, "hca-ctl", "-a", b.adapter.index, "plug").stderr
    b.adapter.control("pull")
    eventually(lambda: not b.pci.exists(), "the function to go")
    assert kernel_log.lines("Card not present")
    assert not kernel_log.lines("[Bb]utton")
    eventually(lambda: is_obeyed(b, "plug"), "the slot to be free")
    await_assigned(b, 2)
    assert setpci(b, "VENDOR_ID") == "15b3"


@pytest.mark.parametrize("method", ["flr", "bus"])
def test_a_reset_through_sysfs_reaches_the_card(b, method):
    (b.pci / "reset_method").write_text(method)
    with b.adapter.growth() as grown:
        (b.pci / "reset").write_text("1")
    (b.pci / "reset_method").write_text("default")
    assert grown["hard-resets"] == 1


@pytest.mark.parametrize("bar", [0, 2])
def test_an_oversized_bar_stays_unassigned(b, bar):
    with b.adapter.setting("oversized-bar", bar, "none"):
        enumerate_again(b)
        assert b.pci.exists() and not is_assigned(b, bar)
    enumerate_again(b)
    await_assigned(b, 0)
    await_assigned(b, 2)


@pytest.fixture
def quiet_console():
    """On the console, a complaint would fail the run."""
    run("dmesg", "--console-level", 1)
    yield
    run("dmesg", "--console-level", 7)


def test_the_iommu_refuses_dma_and_the_model_hears_of_it(b, kernel_log, quiet_console):
    """QUERY_FW, with its mailbox in the second MiB: memory, but not mapped for the card."""
    before = b.adapter.get("dma.refused")
    # No driver has reset the card, since power-on or since a reset through sysfs.
    rules = "user-abi.3-dma-failed", "pci.5-command-before-reset", "pci.13-function-level-reset"
    with waived([b], rules):
        setpci(b, f"COMMAND={MEMORY_DECODE | BUS_MASTER}")
        for index, word in enumerate([0, 0, 0, 0, 0x1000, 0, 0x0400a000]):
            register(b, HCR + 4 * index, word)
        eventually(lambda: b.adapter.get("dma.refused") == before + 1, "the refusal")
        eventually(lambda: kernel_log.lines("DMA Write.* fault addr 0x100000"), "the fault")
        setpci(b, "COMMAND=0")
    assert all(line.startswith("DMAR:") for line in kernel_log.lines(KERNEL_COMPLAINT))
    kernel_log.clear()


def test_the_monitor_deletes_a_card_and_adds_its_like(b):
    def serial_number():
        [found] = re.findall("Serial Number.*", run("lspci", "-vs", b.pci.name))
        return found

    before = serial_number()
    run("lab-monitor", "device_del", "hca1")
    eventually(lambda: not is_obeyed(b, "now"), "the card to go")
    run("lab-monitor", "device_add", "hca,id=hca1,bus=slot1,slot=1")
    await_assigned(b, 2)
    assert serial_number() == before
