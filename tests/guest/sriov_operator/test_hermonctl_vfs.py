# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl and virtual functions on the real kernel. They are adapter b's; opensm runs on a."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.process import Background, run

pytestmark = pytest.mark.hermon

PROGRAM = "/hermon/scripts/hermonctl"
SAVED = Path("/etc/hermon/cards")
BOOT_UNIT = Path("/usr/lib/systemd/system/hermon.service")
DEVICES = Path("/sys/bus/pci/devices")
CARD, VF0, VF1, VF2 = (f"0000:02:00.{function}" for function in range(4))
TABLES = {"qps", "srqs", "cqs", "keys", "xrcds", "groups", "translations"}
NOBODY = 65534


def hermonctl(*words, status=0, user=0, within=()):
    done = subprocess.run([*within, PROGRAM, *words], capture_output=True, text=True, user=user)
    print(*words, "\n", done.stdout + done.stderr)
    assert done.returncode == status
    return done.stdout + done.stderr


def status(name=CARD, **options):
    [shown] = json.loads(hermonctl("status", "--json", name, **options))["cards"]
    return shown


def functions():
    return status(user=NOBODY)["sriov"]["functions"]


def pkeys(address):
    return DEVICES / address / "hermon/port1_pkeys"


def unbind(address):
    (DEVICES / address / "driver/unbind").write_text(address)


@pytest.fixture(autouse=True)
def installed():
    """As much of the package as --persist asks for."""
    BOOT_UNIT.touch()
    yield
    BOOT_UNIT.unlink()
    shutil.rmtree(SAVED.parent, ignore_errors=True)
    hermonctl("vfs", "--force", CARD, "0")


def test_status_follows_each_functions_driver_and_quotas():
    hermonctl("vfs", CARD, "3")
    run("lab-driver", "rules", "mlx4", VF1)
    unbind(VF2)
    (DEVICES / VF2 / "driver_override").write_text("vfio-pci")
    hermonctl("release", VF1)
    assert [(each["address"], each["driver"], each["state"]) for each in functions()] == [
        (VF0, "hermon", "active"), (VF1, "mlx4_core", "active"), (VF2, None, "idle")]
    for function in functions():
        cqs = function["quotas"]["cqs"]
        assert set(function["quotas"]) == TABLES and 0 < cqs["guaranteed"] <= cqs["limit"]
        assert (cqs["used"] > 0) == (function["state"] == "active")
    assert f"{VF1}, driver mlx4_core, active" in hermonctl("status")
    assert f"vf 0 of {CARD}, active" in hermonctl("status", VF0)
    report = json.loads(hermonctl("report", "-o", "-"))
    assert [card["address"] for card in report["cards"]] == ["0000:01:00.0", CARD]

    run("modprobe", "vfio-pci")
    assert functions()[2]["driver"] == "vfio-pci"
    assert f"vf 2, {VF2}: it is bound to vfio-pci" in hermonctl("vfs", CARD, "0", status=1)
    unbind(VF1)
    run("lab-driver", "rules", "hermon", VF1)
    hermonctl("take", VF1)
    assert functions()[1]["driver"] == "hermon"
    run("rmmod", "vfio-pci", "mlx4_en", "mlx4_ib", "mlx4_core")


def test_a_refusal_restarts_nothing(b):
    hermonctl("vfs", CARD, "1")
    [node] = (DEVICES / VF0).glob("infiniband_verbs/*")
    hold = f"exec 3</dev/infiniband/{node.name}; echo open; read x"
    with b.adapter.growth() as grown:
        with Background("sh", "-c", hold) as user:
            assert user.line() == "open"
            assert f"vf 0, {VF0}: process" in hermonctl("vfs", CARD, "2", status=1)
        assert "NUM_OF_VFS=9" in hermonctl("vfs", CARD, "9", status=1)
        assert "it has virtual functions" in hermonctl("release", CARD, status=1)
        hermonctl("vfs", CARD, "1")
    assert grown["resets"] == 0


def test_the_count_and_partitions_outlast_a_change_and_a_boot(b):
    hermonctl("port", CARD, "2", "eth")
    hermonctl("vfs", CARD, "2")
    pkeys(VF0).write_text("\n")
    pkeys(VF1).write_text("0x7fff 0x8001\n")
    hermonctl("vfs", "--persist", CARD, "3")
    assert SAVED.read_text().split()[4:] == [
        "port2=eth", "vfs=3", "vf0.port1_pkeys=none", "vf1.port1_pkeys=0x7fff,0x0001"]
    unbind(CARD)
    hermonctl("restore")
    assert [each["pkeys"]["1"] for each in functions()] == [[], ["0x7fff", "0x0001"], ["0x7fff"]]
    assert [port["link_layer"] for port in status(VF2)["ports"]] == ["InfiniBand", "Ethernet"]
    assert status()["notes"] == []
    with b.adapter.growth() as grown:
        hermonctl("restore")
    assert grown["resets"] == 0
    hermonctl("vfs", CARD, "0")
    hermonctl("port", CARD, "2", "auto")


def test_a_machine_that_sees_only_a_function(tmp_path):
    """As sysfs is in a guest: no card, and no link to one."""
    hermonctl("vfs", CARD, "1")
    (tmp_path / VF0).mkdir()
    for path in (DEVICES / VF0).resolve().iterdir():
        if path.name not in ("physfn", "hermon"):
            (tmp_path / VF0 / path.name).symlink_to(path)
    guest = "unshare", "-m", "sh", "-c", f'mount --bind {tmp_path} {DEVICES} && exec "$0" "$@"'
    [shown] = json.loads(hermonctl("report", "-o", "-", within=guest))["cards"]
    assert (shown["address"], shown["virtual"], shown["parent"]) == (VF0, True, None)
    assert (shown["health"]["state"], shown["notes"]) == ("healthy", [])
    assert "virtual function (15b3:1004)" in hermonctl("status", within=guest)
    hermonctl("take", "--persist", "--all", within=guest)
    assert SAVED.read_text().startswith(f"{VF0} id=15b3:1004 ")
    unbind(VF0)
    assert hermonctl("restore", within=guest) == f"{VF0} is with hermon\n"
    assert " 0 failed" in hermonctl("selftest", within=guest)
