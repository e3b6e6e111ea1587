# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""sriov_numvfs, and the identities that the functions get."""
import pytest

from support import lab
from support.process import run
from support.sriov import (DRIVERS, PHYSICAL, await_active, count_of, disable, enabled,
                           functions_of, interface_of, set_count, start_ports, started,
                           stop_manager)
from traffic import check_everything, check_rping, check_verbs, linked

pytestmark = [pytest.mark.hermon, pytest.mark.usefixtures("network")]

NEAR, FAR = PHYSICAL


def enabled_in_model(port):
    return int(dict(word.split("=") for word in port.adapter.control("vfs").split())["enabled"])


def test_off_until_asked():
    lab.unload_driver()
    lab.load_driver()
    start_ports()
    for port in PHYSICAL:
        assert int((port.pci / "sriov_totalvfs").read_text()) > 0
        assert count_of(port) == enabled_in_model(port) == 0
        assert not interface_of(port).show().get("vfinfo_list")
    check_verbs(NEAR, FAR)


def test_up_and_down():
    """On adapter 1, so that opensm stays. hermon takes the functions without being told to."""
    start_ports()
    resets = NEAR.adapter.get("resets")
    try:
        for count in 2, 0, 5, 0:
            set_count(FAR, count)
            functions = functions_of(FAR)
            assert len(functions) == enabled_in_model(FAR) == count
            assert len(list(FAR.pci.glob("virtfn*"))) == count
            assert [function.driver for function in functions] == ["hermon"] * count
            await_active(NEAR, FAR, *functions)
            assert len(interface_of(FAR).show().get("vfinfo_list", [])) == count
            check_everything([FAR, *functions][-1], NEAR)
        assert (count_of(NEAR), NEAR.adapter.get("resets")) == (0, resets)
    finally:
        disable()


@pytest.mark.ethernet
def test_roce_v2_is_off_only_while_there_are_functions(kernel_log):
    def has_v2(port):
        return "RoCE v2" in run("ibv_devinfo", "-v", "-d", port.device)

    with enabled(1):
        check_rping(*linked(NEAR, started("mlx4", 0, 0)))
        assert has_v2(FAR) and not has_v2(NEAR)
        assert len(kernel_log.lines("RoCE v2 is off")) == 1
    linked(NEAR, FAR)
    assert has_v2(NEAR)


def test_unloading_takes_the_functions_away():
    with enabled(2):
        functions = [started(driver, 0, index) for index, driver in enumerate(DRIVERS)]
        check_everything(*functions)
        stop_manager()
        lab.unload_driver()
        try:
            assert enabled_in_model(NEAR) == 0
            assert not any(function.pci.exists() for function in functions)
            assert not NEAR.adapter.held()
        finally:
            lab.load_driver()


def identities(drivers):
    """What each of two functions on each adapter finds itself to be, which ip must show too."""
    found = []
    with enabled(2, 2):
        for adapter in 0, 1:
            for index, driver in enumerate(drivers):
                function = started(driver, adapter, index)
                if lab.ETHERNET:
                    own = {"address": interface_of(function).mac}
                else:
                    own = {"node guid": function.node_guid, "port guid": function.port_guid}
                assert own.items() <= function.settings.items()
                found += own.values()
    return found


def test_identities_outlast_the_module():
    first = identities(DRIVERS)
    assert len(set(first)) == len(first)
    lab.unload_driver()
    lab.load_driver()
    assert identities(DRIVERS[::-1]) == first
