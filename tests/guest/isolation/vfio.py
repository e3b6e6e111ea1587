# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A PCI function in user space, through vfio-pci: its registers, its memory and its reset."""
import ctypes
import fcntl
import mmap
import os
import select
import socket
import struct
from contextlib import ExitStack
from pathlib import Path

from support.sriov import store

(SET_IOMMU, SET_CONTAINER, GET_DEVICE, GET_REGION, SET_IRQS, RESET, MAP_DMA) = (
    ord(";") << 8 | 100 + number for number in (2, 4, 6, 8, 10, 11, 13))
TYPE1_V2, READ_AND_WRITE, EVENTFD_TRIGGER, RELEASE_REQUEST = 3, 3, 0x24, 4
BAR2, CONFIG = 2, 7
PCI_COMMAND, PCI_MEMORY, PCI_MASTER = 4, 2, 4

PAGE = 4096
# Above 4 GiB, so that both halves of an address count.
MEMORY_START, MEMORY_BYTES = 5 << 32, 4 << 20


class Device(ExitStack):
    def __init__(self, pci):
        super().__init__()
        store(pci / "driver_override", "vfio-pci")
        store(Path("/sys/bus/pci/drivers_probe"), pci.name)
        container = self.own(os.open("/dev/vfio/vfio", os.O_RDWR))
        group = self.own(os.open(f"/dev/vfio/{(pci / 'iommu_group').resolve().name}", os.O_RDWR))
        fcntl.ioctl(group, SET_CONTAINER, struct.pack("i", container))
        fcntl.ioctl(container, SET_IOMMU, TYPE1_V2)
        self.memory = mmap.mmap(-1, MEMORY_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        fcntl.ioctl(container, MAP_DMA, struct.pack("IIQQQ", 32, READ_AND_WRITE, address,
                                                    MEMORY_START, MEMORY_BYTES))
        self.fd = self.own(fcntl.ioctl(group, GET_DEVICE, bytearray(f"{pci.name}\0".encode())))
        self.release_request = self.own(os.eventfd(0))
        fcntl.ioctl(self.fd, SET_IRQS, struct.pack("5Ii", 24, EVENTFD_TRIGGER, RELEASE_REQUEST,
                                                   0, 1, self.release_request))
        size, offset = self.region(BAR2)
        self.bar = self.enter_context(mmap.mmap(self.fd, size, offset=offset))
        # An item of this view is one access of 32 bits.
        self.words = self.enter_context(memoryview(self.bar).cast("I"))
        self.allow_dma(True)

    def own(self, fd):
        self.callback(os.close, fd)
        return fd

    def region(self, index):
        info = fcntl.ioctl(self.fd, GET_REGION, struct.pack("4I2Q", 32, 0, index, 0, 0, 0))
        return struct.unpack("4I2Q", info)[4:]

    def allow_dma(self, allowed):
        os.pwrite(self.fd, struct.pack("<H", PCI_MEMORY | PCI_MASTER * allowed),
                  self.region(CONFIG)[1] + PCI_COMMAND)

    def reset(self):
        fcntl.ioctl(self.fd, RESET)

    def is_wanted_back(self):
        return bool(select.select([self.release_request], [], [], 0)[0])

    def read_register(self, offset):
        return socket.ntohl(self.words[offset // 4])

    def write_register(self, offset, value):
        self.words[offset // 4] = socket.htonl(value)

    def read(self, address, count):
        return self.memory[address - MEMORY_START:address - MEMORY_START + count]

    def write(self, address, data):
        self.memory[address - MEMORY_START:address - MEMORY_START + len(data)] = data
