# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The switch, the ports on it, and their subnet manager."""
import re
import tempfile
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from labkit.testing import eventually
from support import lab
from support.kernel_log import KernelLog
from support.model import Adapter
from support.process import ask, run
from support.rdma import Port

SWITCH_GUID = 0x0002c90300200000
SWITCH_PORTS = 8
ACTIVE = 4
OTHER_PREFIX = 0xfec0000000001234
# mlx4 looks for a failure every five seconds, and the debug kernel is slow.
RECOVERY_TIMEOUT = 120

PORTS = [Port(index) for index in range(lab.ADAPTERS)]


def guid(port):
    return int(port.read("gids/0").replace(":", ""), 16) % 2**64


def prefix(port, index=0):
    return int(port.read(f"gids/{index}").replace(":", ""), 16) >> 64


def cached_prefix(port):
    """The RDMA core keeps it apart from the GIDs."""
    [link] = ask("rdma", "link", "show", f"{port.device}/{port.number}")
    return int(link["subnet_prefix"].replace(":", ""), 16)


def socket_of(port):
    """The number of the switch's port at the other end of the cable."""
    return port.adapter.index + 1


class Switch(Adapter):
    """It has the adapter's commands for counters and cables."""

    def __init__(self):
        super().__init__(0)

    def control(self, *words):
        return run("hca-ctl", "switch", *words)

    @property
    def lid(self):
        """A directed route needs no tables."""
        return int(re.search(r"^Lid:\.*(\d+)", PORTS[0].diagnose("smpquery", "-D", "portinfo",
                                                                 "0,1", 0), re.M)[1])


SWITCH = Switch()


def per_port(counts, name):
    """One of the switch's counters, for each adapter."""
    return [counts[f"port{socket_of(port)}.{name}"] for port in PORTS]


def fabric_test(*words):
    return run(lab.PROGRAMS / "fabric-test", *words).strip()


def all_to_all(ports=PORTS):
    """Verified traffic between each two of the ports. Returns the bytes from one to another."""
    return int(fabric_test("all-to-all", *ports))


def state_of(port):
    """None while there is no device, or it does not answer."""
    with suppress(OSError, ValueError):
        return port.state


def await_active():
    """Nothing prods the manager: the switch's traps must."""
    eventually(lambda: all(state_of(port) == "ACTIVE" for port in PORTS),
               "all adapters to be ACTIVE", RECOVERY_TIMEOUT, interval=0.1)
    eventually(lambda: set(per_port(SWITCH.counters(), "state")) == {ACTIVE},
               "the switch's ports to be ACTIVE")


def options_file(directory, **options):
    path = Path(directory, "opensm.conf")
    path.write_text("".join(f"{name} {value}\n"
                            for name, value in {"force_log_flush": "TRUE", **options}.items()))
    return path


def await_subnet_up(log):
    eventually(lambda: log.exists() and "SUBNET UP" in log.read_text(), "the manager's sweep", 60,
               interval=0.1)
    await_active()


def restart_manager(**options):
    """The options are those of opensm.conf."""
    with tempfile.TemporaryDirectory() as directory:
        run("lab-sm", "restart", "--config", options_file(directory, **options))
    await_active()


@contextmanager
def managed(**options):
    try:
        restart_manager(**options)
        yield
    finally:
        restart_manager()


def recover_under_mlx4(port):
    """
    mlx4 opens its ports before its RDMA device is ready. If the manager answers the switch's trap
    at once, IPoIB may never get a carrier. So the manager waits.
    """
    with KernelLog() as log, nullcontext() if port is PORTS[0] else lab.opensm_paused():
        port.adapter.control("fatal")
        eventually(lambda: log.lines("mlx4_restart_one was ended"), "the restart", RECOVERY_TIMEOUT,
                   interval=0.2)


def recover(port):
    """The card's firmware dies, and its driver starts it again."""
    if lab.DRIVER == "mlx4":
        recover_under_mlx4(port)
        return
    resets = port.adapter.get("resets")
    port.adapter.control("fatal")
    eventually(lambda: port.adapter.get("resets") > resets, "the reset", RECOVERY_TIMEOUT,
               interval=0.2)
