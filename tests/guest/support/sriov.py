# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Virtual functions, in a guest with --model vfs=N.

With --driver hermon, that drives the physical functions. With --driver none, mlx4 does, and is
loaded here: it takes the count as a parameter. Either driver may have each virtual function.
"""
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from labkit.testing import eventually

from . import lab
from .net import Home, Interface, interface_name, ip
from .process import run
from .rdma import Port

DRIVERS = "hermon", "mlx4"
PHYSICAL_DRIVER = "hermon" if lab.DRIVER == "hermon" else "mlx4"
MODULES = {"hermon": ["hermon"], "mlx4": ["mlx4_core", "mlx4_ib", *["mlx4_en"] * lab.ETHERNET]}
PHYSICAL = Port(0), Port(1)
# mlx4 as a virtual function may learn of a restart only from a command's time-out, after 70 s.
TIMEOUT = 120


def store(path, value):
    """Unbuffered, or a refused write would be tried again on closing."""
    with open(path, "wb", buffering=0) as file:
        file.write(f"{value}\n".encode())


def in_bytes(guid):
    """From the form of sysfs to that of "ip link"."""
    return bytes.fromhex(guid.replace(":", "")).hex(":")


class Function(Port):
    """A port of virtual function number index, counted from 0 as "ip link" does."""

    def __init__(self, adapter, index, number=1):
        super().__init__(adapter, number)
        self.index = index
        self.physical = Port(adapter, number)
        device, function = divmod(index + 1, 8)
        self.pci = self.pci.with_name(f"0000:0{adapter + 1}:{device:02x}.{function}")

    def __repr__(self):
        return self.pci.name

    @property
    def driver(self):
        with suppress(FileNotFoundError):
            return (self.pci / "driver").readlink().name.removesuffix("_core")

    def bind(self, driver):
        """Afresh, even if that driver has it. The model waives its known faults, and no others."""
        if not all(Path("/sys/module", name).exists() for name in MODULES[driver]):
            run("modprobe", "-a", *MODULES[driver])
        run("lab-driver", "bind", driver, self.pci.name)
        return self

    def unbind(self):
        if self.driver:
            store(self.pci / "driver/unbind", self.pci.name)

    @property
    def node_guid(self):
        return in_bytes((self.device_path / "node_guid").read_text())

    @property
    def port_guid(self):
        return in_bytes(self.read("gids/0").split(":", 4)[-1])

    def counters(self, prefix=""):
        """The model's, for this function alone."""
        own = f"function{self.index + 1}."
        words = self.adapter.control("counters", own + prefix).split()
        return {name.removeprefix(own): int(count) for name, count in zip(words[::2], words[1::2])}

    def configure(self, *words):
        """On InfiniBand this and settings need ib_ipoib."""
        run("ip", "link", "set", interface_name(self.physical), "vf", self.index, *words)

    @property
    def settings(self):
        return interface_of(self.physical).show()["vfinfo_list"][self.index]


def interface_of(port):
    """In the first namespace; net.moved() takes it to another."""
    return Interface(Home(0), interface_name(port), port)


def state_of(port):
    """None while there is no device, or it does not answer."""
    with suppress(OSError, ValueError):
        return port.state


def registration(port):
    """None while there is no RDMA device. Each new one has a directory with a new number."""
    with suppress(OSError, ValueError):
        return port.device_path.stat().st_ino


@contextmanager
def registered_anew(*ports):
    """The block makes their drivers start again. Wait for that."""
    before = list(map(registration, ports))
    yield
    for port, old in zip(ports, before):
        eventually(lambda: registration(port) not in (old, None) and state_of(port),
                   f"the new device of {port.pci.name}", TIMEOUT, interval=0.2)


def is_up(port):
    """An Ethernet port is ACTIVE only while its interface is up, and a restart may replace that."""
    if lab.ETHERNET and state_of(port) == "DOWN":
        with suppress(AssertionError, OSError):
            interface_of(port).set("up")
    return state_of(port) == "ACTIVE"


def await_active(*ports):
    def active():
        nonlocal next_sweep
        if not lab.ETHERNET and time.monotonic() > next_sweep and \
                "INIT" in map(state_of, PHYSICAL):
            # There is no switch to tell opensm of the link.
            lab.signal_opensm(signal.SIGHUP)
            next_sweep = time.monotonic() + 1
        return all([is_up(port) for port in ports])

    next_sweep = 0
    eventually(active, f"{[port.pci.name for port in ports]} to be ACTIVE", TIMEOUT, interval=0.1)


def start_ports():
    """opensm must be started anew whenever adapter 0 has been."""
    if lab.ETHERNET:
        await_active(*PHYSICAL)
    else:
        run("lab-sm", "restart")


def stop_manager():
    """IPoIB leaves its groups first: with no manager, its device would take ten seconds to go."""
    ip(*(f"link set {path.parent.name} down" for path in Path("/sys/class/net").glob("*/pkey")))
    run("lab-sm", "stop")


def count_of(port):
    return int((port.pci / "sriov_numvfs").read_text())


def set_count(port, count):
    """Under hermon. It restarts the adapter."""
    store(port.pci / "sriov_numvfs", count)


def set_counts(counts):
    with ThreadPoolExecutor() as pool:
        list(pool.map(set_count, PHYSICAL, counts))


def functions_of(port):
    return [Function(port.adapter.index, index) for index in range(count_of(port))]


def disable():
    stop_manager()
    functions = [function for port in PHYSICAL for function in functions_of(port)]
    for function in functions:
        function.unbind()
    if PHYSICAL_DRIVER == "hermon":
        set_counts((0, 0))
    else:
        lab.unload_driver("hermon")
    lab.unload_driver("mlx4")
    if functions and PHYSICAL_DRIVER == "hermon":
        run("lab-driver", "rules", "hermon", *(function.pci.name for function in functions))
    for port in PHYSICAL:
        store(port.pci / "sriov_drivers_autoprobe", 1)


@contextmanager
def enabled(near, far=0):
    """
    That many functions on adapters 0 and 1, with no driver, and the physical ports ACTIVE. mlx4
    gives both adapters the first count, which may be in any form that its num_vfs takes.
    No opensm runs after the block.
    """
    with ExitStack() as stack:
        stack.callback(disable)
        stop_manager()
        for port in PHYSICAL:
            store(port.pci / "sriov_drivers_autoprobe", 0)
        if PHYSICAL_DRIVER == "hermon":
            set_counts((near, far))
        else:
            run("modprobe", "mlx4_core", f"num_vfs={near}", f"probe_vf={near}")
            lab.load_driver("mlx4")
        start_ports()
        yield


def started(driver, adapter, index):
    """That function, ACTIVE under that driver. It is left alone if the driver has it already."""
    function = Function(adapter, index)
    if function.driver != driver:
        function.bind(driver)
    await_active(function)
    return function
