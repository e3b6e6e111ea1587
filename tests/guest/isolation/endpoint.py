# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Enough of a data path to see what a stand-in's QP sends, and what reaches it."""
import struct
from types import SimpleNamespace

from . import protocol as p
from .protocol import Layout, Service
from .standin import PD, QKEY, wait
from .vfio import PAGE

SENDS, SEND_BYTES, RECEIVES, RECEIVE_BYTES = 32, 128, 16, 512
SEND, SIGNAL, SEND_DOORBELL, ERROR, GRH_BYTES = 0x0a, 0xc, 0x14, 0x1e, 40
BAD_KEY, NO_ICRC = 0x100, 2
DATAGRAM = Layout(48, loopback=(0, 31, 31), port=(0, 25, 24), pd=(0, 23, 0), grh=(4, 23, 23),
                  lid=(4, 15, 0), gid_index=(8, 22, 16), hops=(8, 7, 0), gid=(0x10, 127, 0),
                  qp=(0x20, 23, 0), qkey=(0x24, 31, 0))
CQE = Layout(32, length=(0x14, 31, 0), syndrome=(0x18, 7, 0), pending=(0x1c, 7, 7),
             sent=(0x1c, 6, 6), opcode=(0x1c, 4, 0))


def pointer(count, key, address):
    return struct.pack(">IIQ", count, key, address)


class Endpoint:
    """A QP in RESET with a CQ of its own. No ring wraps."""

    def __init__(self, driver, service, **fields):
        self.driver, self.service, self.sent = driver, service, 0
        cq = driver.new_cq()
        self.cq, self.cq_ring = driver.make(cq), driver.ring_of(cq)
        self.first = driver.new_qp(service, send_cq=self.cq, receive_cq=self.cq, **fields)
        self.number, self.ring = self.first.modifier, driver.ring_of(self.first)
        self.buffers = driver.pages(RECEIVES * RECEIVE_BYTES // PAGE)

    def bring_up(self, *last, **fields):
        self.driver.bring_up(self.first, *last, **fields)
        self.driver.write(self.ring + PAGE, b"".join(
            pointer(RECEIVE_BYTES, self.driver.key, self.buffers + index * RECEIVE_BYTES)
            for index in range(RECEIVES)))
        self.driver.write(self.first.fields["record"], RECEIVES.to_bytes(4))
        return self

    def transition(self, op, **fields):
        return self.driver.transition(op, self.first, **fields)

    def completions(self, sent):
        ring, size = self.driver.read(self.cq_ring, PAGE), self.driver.cqe_bytes
        found = []
        for end in range(size, PAGE + 1, size):
            if ring[end - 1] & 0x80:
                break
            found.append(CQE.unpack(ring[end - CQE.size:end]))
        return [entry for entry in found if entry.sent == sent]

    def send(self, data, key=None, address=None, srq=0, **destination):
        """Returns the syndrome, or 0. Only a datagram has a destination, and only XRC an SRQ."""
        driver = self.driver
        if address is None:
            address = driver.pages()
            driver.write(address, data)
        segments = pointer(len(data), key or driver.key, address)
        if self.service == Service.UD:
            defaults = dict(port=p.INFINIBAND, pd=PD, lid=driver.lid, qkey=QKEY)
            segments = DATAGRAM.pack(**defaults | destination) + segments
        assert self.sent < SENDS
        slot = self.ring + self.sent * SEND_BYTES
        flags = struct.pack(">I4x", srq << 8 | SIGNAL)
        if self.service == Service.MLX:
            # By this copy of the destination, the adapter decides whether to loop the frame back.
            flags = struct.pack(">2sH4s", data[:2], SIGNAL | NO_ICRC, data[2:6])
        driver.write(slot + 4, (1 + len(segments) // 16).to_bytes(4) + flags + segments)
        driver.write(slot, SEND.to_bytes(4))
        driver.write_register(p.FIRST_UAR * PAGE + SEND_DOORBELL, self.number << 8)
        self.sent += 1
        assert wait(lambda: len(self.completions(sent=1)) == self.sent), "a send does not complete"
        last = self.completions(sent=1)[-1]
        return last.syndrome if last.opcode == ERROR else 0

    def packets(self):
        skip = GRH_BYTES if self.service == Service.UD else 0
        found = [self.driver.read(self.buffers + index * RECEIVE_BYTES, entry.length)
                 for index, entry in enumerate(self.completions(sent=0)) if entry.opcode != ERROR]
        return [SimpleNamespace(source_gid=int.from_bytes(data[8:24]), data=data[skip:])
                for data in found]

    def received(self):
        return [packet.data for packet in self.packets()]

    def received_up_to(self, last):
        """Packets keep their order, so whatever was sent before and is not here was dropped."""
        assert wait(lambda: last in self.received(), 30), f"only {self.received()} arrived"
        return self.received()
