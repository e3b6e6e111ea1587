# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The commands of a virtual function and their mailboxes. Nothing here comes from the driver."""
from enum import IntEnum
from types import SimpleNamespace
from typing import NamedTuple

Op = IntEnum("Op", dict(
    QUERY_DEV_CAP=0x03, QUERY_FW=0x04, QUERY_ADAPTER=0x06, INIT_PORT=0x09, CLOSE_PORT=0x0a,
    QUERY_HCA=0x0b, SET_PORT=0x0c, SW2HW_MPT=0x0d, QUERY_MPT=0x0e, HW2SW_MPT=0x0f, WRITE_MTT=0x11,
    MAP_EQ=0x12, SW2HW_EQ=0x13, HW2SW_EQ=0x14, QUERY_EQ=0x15, SW2HW_CQ=0x16, HW2SW_CQ=0x17,
    QUERY_CQ=0x18, RST2INIT=0x19, INIT2RTR=0x1a, RTR2RTS=0x1b, RTS2RTS=0x1c, SQERR2RTS=0x1d,
    TO_ERROR=0x1e, RTS2SQD=0x1f, SQD2RTS=0x20, TO_RESET=0x21, QUERY_QP=0x22, MAD_IFC=0x24,
    MODIFY_CQ=0x2c, INIT2INIT=0x2d, SYNC_TPT=0x2f, NOP=0x31, SUSPEND_QP=0x32, UNSUSPEND_QP=0x33,
    SW2HW_SRQ=0x35, HW2SW_SRQ=0x36, QUERY_SRQ=0x37, SQD2SQD=0x38, CONFIG_DEV=0x3a,
    ACCESS_REG=0x3b, ARM_SRQ=0x40, QUERY_PORT=0x43, SET_VLAN_FLTR=0x47, SET_MCAST_FLTR=0x48,
    DUMP_ETH_STATS=0x49, HEALTH_CHECK=0x50, QUERY_IF_STAT=0x54, UPDATE_QP=0x61, FLOW_ATTACH=0x65,
    FLOW_DETACH=0x66, ALLOC_RES=0xf00, FREE_RES=0xf01, PROMISC=0xf08, QUERY_FUNC_CAP=0xf0a,
    QP_ATTACH=0xf0b))
Kind = IntEnum("Kind", dict(QP=0, CQ=1, SRQ=2, XRCD=3, KEY=4, MTT=5, MAC=6, VLAN=7, COUNTER=9))
Service = IntEnum("Service", dict(RC=0, UC=1, UD=3, XRC=6, MLX=7))
State = IntEnum("State", dict(RESET=0, INIT=1, RTR=2, RTS=3, SEND_ERROR=4, DRAINED=5, ERROR=6))

RESERVE, RESERVE_AND_BACK, BACK = range(3)
FIRST_STEP = {Kind.QP: RESERVE, Kind.XRCD: RESERVE, Kind.KEY: RESERVE, Kind.COUNTER: RESERVE}
TAKE_ALTERNATE, TAKE_PKEY, TAKE_QKEY, TAKE_PRIMARY, TAKE_MIGRATION, TAKE_SCHEDULE, TAKE_COUNTER = (
    1 << bit for bit in (0, 4, 5, 7, 10, 16, 20))
REARM, MIGRATED = 1, 3
MTT_BYTES, MTT_PRESENT, MOST_MTTS_WRITTEN = 8, 1, 510
FIRST_UAR, NO_COUNTER, FIRST_RESERVED_QKEY, OWN_QKEY = 128, 0xff, 0xffff0000, 1 << 31
XRC_MARK, ATTACH_ETHERNET = 1 << 23, 1 << 28
INFINIBAND, ETHERNET = 1, 2
GENERAL_SETTINGS, GID_TABLE, LINK_LOCAL = 0, 5, 0xfe80 << 112


def schedule(port):
    return 0x83 | port - 1 << 6


class Layout:
    """A field is its word's offset, its top bit and its bottom bit. It may span several words."""

    def __init__(self, size, **fields):
        self.size = size
        self.fields = {name: (8 * (size - offset - 4 * (1 + top // 32)) + bottom, top - bottom + 1)
                       for name, (offset, top, bottom) in fields.items()}

    def width(self, name):
        return self.fields[name][1]

    def mask(self, *names):
        return sum((1 << width) - 1 << shift for shift, width in map(self.fields.get, names))

    def pack(self, noise=0, **values):
        """noise has the bits to invert, as one number."""
        bits = 0
        for name, value in values.items():
            shift, width = self.fields[name]
            assert not value >> width, f"{name} cannot be {value:#x}"
            bits |= value << shift
        return (bits ^ noise).to_bytes(self.size)

    def unpack(self, data):
        bits = int.from_bytes(data[:self.size])
        return SimpleNamespace(**{name: bits >> shift & (1 << width) - 1
                                  for name, (shift, width) in self.fields.items()})


def ring(offset):
    return dict(log_page=(offset, 29, 24), mtt=(offset, 39, 0))


def path(prefix, start):
    fields = dict(loopback=(0, 31, 31), any_pkey=(0, 14, 14), pkey_index=(0, 6, 0),
                  counter=(4, 31, 24), grh=(4, 23, 23), path_bits=(4, 22, 16), lid=(4, 15, 0),
                  timeout=(8, 31, 27), link=(8, 26, 24), force_gid=(8, 23, 23),
                  gid_index=(8, 22, 16), rate=(8, 11, 8), gid=(0x10, 127, 0),
                  schedule=(0x20, 31, 24), vlan_index=(0x20, 23, 16), tagged=(0, 30, 30),
                  mac=(0x24, 47, 0))
    return {prefix + name: (start + offset, *bits) for name, (offset, *bits) in fields.items()}


EQC = Layout(64, status=(0, 31, 28), state=(0, 11, 8), page_offset=(8, 11, 5),
             log_entries=(0xc, 28, 24), vector=(0x14, 9, 0), **ring(0x18))
CQC = Layout(64, status=(0, 31, 28), page_offset=(8, 11, 5), log_entries=(0xc, 28, 24),
             uar=(0xc, 23, 0), period=(0x10, 31, 16), count=(0x10, 15, 0), eq=(0x14, 8, 0),
             record=(0x38, 63, 0), **ring(0x18))
SRQC = Layout(48, log_entries=(0, 27, 24), number=(0, 23, 0), log_stride=(4, 26, 24),
              xrcd=(4, 15, 0), page_offset=(8, 29, 24), cq=(8, 23, 0), pd=(0x18, 23, 0),
              limit=(0x1c, 31, 16), record=(0x28, 63, 0), **ring(0x10))
MPT = Layout(64, status=(0, 31, 28), bind=(0, 15, 15), rights=(0, 14, 10), physical=(0, 9, 9),
             region=(0, 8, 8), key=(8, 31, 0), fast=(0xc, 27, 27), invalidate=(0xc, 25, 25),
             pd=(0xc, 23, 0), start=(0x10, 63, 0), length=(0x18, 63, 0),
             use_offset=(0x28, 23, 23), length_64=(0x28, 22, 22), mtt=(0x2c, 39, 0),
             entries=(0x34, 31, 0), log_page=(0x38, 20, 0), first_byte=(0x3c, 20, 0))
# The mailbox of a transition, in which the context starts at 8.
QPC = Layout(256, take=(0, 31, 0), state=(8, 31, 28), service=(8, 23, 16), rss=(8, 13, 13),
             migration=(8, 12, 11), pd=(0xc, 23, 0), mtu=(0x10, 31, 29),
             log_message=(0x10, 28, 24), log_receives=(0x10, 22, 19),
             log_receive_stride=(0x10, 18, 16), log_sends=(0x10, 14, 11),
             log_send_stride=(0x10, 10, 8), uar=(0x14, 23, 0), peer=(0x1c, 23, 0),
             **path("", 0x20), **path("alternate_", 0x4c), log_requests=(0x78, 23, 21),
             send_cq=(0x84, 23, 0), log_responses=(0x98, 23, 21), page_offset=(0x98, 11, 6),
             no_credits=(0x98, 4, 4), xrcd=(0xa0, 15, 0), receive_cq=(0xa4, 23, 0),
             record=(0xa8, 63, 0), qkey=(0xb0, 31, 0), has_srq=(0xb4, 24, 24), srq=(0xb4, 23, 0),
             rate_limit=(0xc4, 31, 16), **ring(0xd0))
# Over the paths of an RSS QP.
RSS = Layout(256, log_qps=(0x44, 27, 24), first_qp=(0x44, 23, 0), default_qp=(0x48, 23, 0),
             udp_qp=(0x78, 23, 0))
RSS.fields |= QPC.fields
MTT_LIST = Layout(16, first=(0, 63, 0))
GROUP = Layout(16, gid=(0, 127, 0))
ADDRESS_KEY = Layout(16, port=(4, 23, 16), unicast=(4, 1, 1), mac=(8, 47, 0))
PORT_SETTINGS = Layout(256, flags=(0, 31, 0), capabilities=(4, 31, 0))
MAD = Layout(256, version=(0, 31, 24), group=(0, 23, 16), group_version=(0, 15, 8),
             method=(0, 7, 0), status=(4, 31, 16), transaction=(8, 63, 0),
             attribute=(0x10, 31, 16), block=(0x14, 31, 0))
GET, SET, SEND, DELETE, RESPONSE = 1, 2, 3, 0x15, 0x80
NODE_INFO, GUID_INFO, PORT_INFO, PKEY_TABLE, SMP_DATA = 0x11, 0x14, 0x15, 0x16, 64

HCA = Layout(512, log_qps=(0x34, 4, 0), log_srqs=(0x4c, 4, 0), log_cqs=(0x54, 4, 0),
             long_cqes=(0x58, 30, 30), long_eqes=(0x58, 29, 29), log_responses=(0x94, 2, 0),
             log_keys=(0xf8, 5, 0), log_uars=(0x128, 11, 8))
FUNCTION = Layout(256, end_eq=(0x2c, 23, 0), first_eq=(0x30, 23, 0), qps=(0x50, 23, 0),
                  cqs=(0x54, 23, 0), srqs=(0x58, 23, 0), keys=(0x60, 23, 0),
                  translations=(0x64, 23, 0), groups=(0x68, 23, 0))
FUNCTION_PORT = Layout(256, may_use_qp0=(0xc, 27, 27), tunnel0=(0x10, 23, 0), proxy0=(0x14, 23, 0),
                       tunnel1=(0x18, 23, 0), proxy1=(0x1c, 23, 0))
PORT = Layout(256, up=(0, 31, 31), pkeys=(0xc, 31, 16), gids=(0xc, 15, 0), mac=(0x10, 47, 0))


class Command(NamedTuple):
    """With a layout it has an input mailbox: those fields with the noise, and then the tail."""
    op: int
    modifier: int = 0
    op_modifier: int = 0
    value: int = 0
    layout: Layout | None = None
    fields: dict = {}
    noise: int = 0
    tail: bytes = b""

    def but(self, **changes):
        """Takes both the members above and the layout's fields."""
        members = {name: changes.pop(name) for name in self._fields if name in changes}
        return self._replace(**{"fields": self.fields | changes} | members)

    def __repr__(self):
        fields = "".join(f" {name}={value:#x}" for name, value in self.fields.items())
        return (f"{getattr(self.op, 'name', hex(self.op))}({self.modifier:#x}, {self.op_modifier}, "
                f"{self.value:#x}){fields}" + f" noise={self.noise:#x}" * bool(self.noise))


def with_mailbox(op, modifier, layout, **fields):
    return Command(op, modifier, layout=layout, fields=fields)


def allocate(kind, value=0, port=0):
    return Command(Op.ALLOC_RES, kind | port << 8, FIRST_STEP.get(kind, RESERVE_AND_BACK), value)


def free(kind, number, high=0, port=0):
    return allocate(kind, high << 32 | number, port).but(op=Op.FREE_RES)


def back(kind, number):
    return Command(Op.ALLOC_RES, kind, BACK, number)


def write_mtt(first, addresses):
    return with_mailbox(Op.WRITE_MTT, len(addresses), MTT_LIST, first=first).but(
        tail=b"".join((address | MTT_PRESENT).to_bytes(MTT_BYTES) for address in addresses))


def attach(qp, gid):
    return with_mailbox(Op.QP_ATTACH, qp, GROUP, gid=gid).but(op_modifier=1)


def steer(qp, mac):
    return with_mailbox(Op.QP_ATTACH, ATTACH_ETHERNET | qp, ADDRESS_KEY, port=ETHERNET,
                        unicast=1 - (mac >> 40 & 1), mac=mac).but(op_modifier=1)


def set_ethernet(setting, gid=0):
    return with_mailbox(Op.SET_PORT, setting << 8 | ETHERNET, GROUP, gid=gid).but(op_modifier=1)


def get_attribute(attribute, block=0):
    return with_mailbox(Op.MAD_IFC, INFINIBAND, MAD, version=1, group=1, group_version=1,
                        method=GET, attribute=attribute, block=block).but(op_modifier=3)
