# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Firmware that could have virtual functions, but has them off: --model sriov=0."""
import pytest

from support import lab
from support.sriov import PHYSICAL, start_ports
from traffic import check_verbs


@pytest.mark.hermon
def test_the_probe_says_how_to_switch_it_on(kernel_log):
    lab.unload_driver()
    lab.load_driver()
    for port in PHYSICAL:
        assert not (port.pci / "sriov_numvfs").exists()
        [line] = kernel_log.lines(f"{port.pci.name}: SR-IOV is off in the firmware")
        assert f"mstconfig -d {port.pci.name} set SRIOV_EN=1 NUM_OF_VFS=" in line
    start_ports()
    check_verbs(*PHYSICAL)
