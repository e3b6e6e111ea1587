# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A virtual function's driver that sends whatever it is told to. It polls for everything."""
import struct
import time
from types import SimpleNamespace

from support.sriov import TIMEOUT

from . import protocol as p
from .protocol import Command, Kind, Op, Service, with_mailbox
from .vfio import MEMORY_BYTES, MEMORY_START, PAGE, Device

REQUEST, REPLY, FLAGS = 0, 4, 0xc
TOGGLE, START_AGAIN, RESET_REQUEST, OFFLINE = 1 << 31, 1 << 17, 1 << 16, 1 << 9
RESET, ENABLE, POST = 0, 4, 5
REVISION = 1
VHCR, INBOX, OUTBOX, FIRST_FREE = (MEMORY_START + page * PAGE for page in range(4))
VHCR_FORMAT = struct.Struct(">QI4xQH2xBBH")
WANT_EVENT, UNTOUCHED = 0x40, 0xa5
STALE_TOGGLE_SECONDS = 5

PD, QKEY, ALL_RIGHTS, LOCAL_RIGHTS = 100, 0x1234, 0x1f, 3
SOFTWARE_OWNS, FREE = 0xf, 3
MULTICAST = 0xff12401bffff << 80


class Evicted(Exception):
    """The physical function says to start again."""


class Refused(AssertionError):
    """A command that should have been run."""


def wait(condition, seconds=TIMEOUT):
    """It sleeps, as the emulated CPUs may be taking turns with the one that has the answer."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.0005)
    return value or condition()


class StandIn(Device):
    def __init__(self, function):
        super().__init__(function.pci)
        self.function = function
        self.commands = 0
        self.gives_up = lambda: False

    def await_adapter(self, condition, what):
        assert wait(lambda: condition() or self.gives_up()), f"{self.function!r} waits for {what}"
        if self.gives_up():
            raise Evicted

    # The channel.

    def is_answered(self):
        return not (self.read_register(REQUEST) ^ self.read_register(REPLY)) & TOGGLE

    def post(self, kind, parameter=0):
        self.write_register(REQUEST, ~self.read_register(REPLY) & TOGGLE | kind << 16 | parameter)

    def request(self, kind, parameter=0):
        self.post(kind, parameter)
        self.await_adapter(self.is_answered, f"the answer to request {kind}")
        reply = self.read_register(REPLY)
        if reply & START_AGAIN:
            raise Evicted
        return reply

    def stop(self):
        """Gives back everything."""
        if not wait(self.is_answered, STALE_TOGGLE_SECONDS):
            self.write_register(REQUEST, 0)
            self.write_register(REPLY, 0)
        self.await_adapter(lambda: not self.read_register(FLAGS) & OFFLINE, "the offline bit")
        if self.request(RESET) >> 8 & 0xff != REVISION:
            raise Evicted

    def connect(self, vhcr=VHCR):
        self.stop()
        self.next_free = FIRST_FREE
        for kind in range(1, ENABLE + 1):
            self.request(kind, vhcr >> 16 * (ENABLE - kind) & 0xffff)

    def ask_for_reset(self):
        self.write_register(FLAGS, self.read_register(FLAGS) ^ RESET_REQUEST)

    # Commands.

    def prepare(self, command, inbox=INBOX, outbox=OUTBOX, event=False):
        if command.layout:
            data = command.layout.pack(command.noise, **command.fields) + command.tail
            self.write(INBOX, data.ljust(PAGE, b"\0"))
        self.write(OUTBOX, bytes([UNTOUCHED]) * PAGE)
        self.write(VHCR, VHCR_FORMAT.pack(
            inbox if command.layout else command.value, command.modifier, outbox, 0xffff,
            UNTOUCHED, WANT_EVENT * event, command.op_modifier << 12 | command.op))
        self.commands += 1

    def status(self, command, **options):
        self.prepare(command, **options)
        self.request(POST)
        _, _, result, _, status, _, _ = VHCR_FORMAT.unpack(self.read(VHCR, VHCR_FORMAT.size))
        if status == UNTOUCHED:
            raise Evicted
        self.result = result & 0xffffffff
        return status

    def run(self, command, **options):
        status = self.status(command, **options)
        if status:
            raise Refused(f"status {status:#x} for {command}")
        return self.result

    def make(self, command):
        self.run(command)
        return command.modifier

    def output(self, command):
        self.run(command)
        return self.read(OUTBOX, PAGE)

    def query(self, layout, *command):
        return layout.unpack(self.output(Command(*command)))

    def refuses(self, *commands):
        """And writes no output."""
        assert commands
        for command in commands:
            assert self.status(command), f"accepted: {command}"
            assert set(self.read(OUTBOX, PAGE)) == {UNTOUCHED}, f"output for {command}"

    def accepts_only(self, command, **wrong):
        """Refuses the command with any one of these lists' values, and then runs it as it is."""
        self.refuses(*(command.but(**{name: value})
                       for name, values in wrong.items() for value in values))
        return self.make(command)

    def attribute(self, attribute, block=0):
        return self.output(p.get_attribute(attribute, block))[p.SMP_DATA:2 * p.SMP_DATA]

    def port(self, number):
        return self.query(p.PORT, Op.QUERY_PORT, number)

    def special_qps(self, port=p.INFINIBAND):
        return self.query(p.FUNCTION_PORT, Op.QUERY_FUNC_CAP, port, 1)

    def qp(self, number):
        return self.query(p.QPC, Op.QUERY_QP, number)

    def start(self):
        """With one EQ, one CQ, and a key for all its memory."""
        self.connect()
        self.hca = self.query(p.HCA, Op.QUERY_HCA)
        self.caps = self.query(p.FUNCTION, Op.QUERY_FUNC_CAP, 1 << 31)
        self.lid = int.from_bytes(self.attribute(p.PORT_INFO)[16:18])
        self.eqe_bytes, self.cqe_bytes = 32 << self.hca.long_eqes, 32 << self.hca.long_cqes
        self.rings = {}
        command = self.new_eq(self.caps.first_eq)
        self.eq, self.eq_ring = self.make(command), self.ring_of(command)
        self.cq = self.make(self.new_cq())
        self.key = self.make_key(self.new_key(physical=1, start=0, length=2**64 - 1))
        return self

    @property
    def gid(self):
        return int.from_bytes(self.attribute(p.PORT_INFO)[8:16] + self.attribute(p.GUID_INFO)[:8])

    def events(self):
        """All that the first EQ has had, each as its type and the word after it."""
        ring = self.read(self.eq_ring, PAGE)
        entries = (ring[end - 32:end] for end in range(self.eqe_bytes, PAGE + 1, self.eqe_bytes))
        return [(entry[1], int.from_bytes(entry[5:8])) for entry in entries if entry[31] < 0x80]

    # Objects. Each new_ method reserves what one needs, and returns the command that makes it.

    def room(self):
        return MEMORY_START + MEMORY_BYTES - self.next_free

    def pages(self, count=1, fill=0):
        address = self.next_free
        self.next_free += count * PAGE
        self.write(address, bytes([fill]) * count * PAGE)
        return address

    def reserve(self, kind):
        number = self.run(p.allocate(kind, 1 << 32 | 1 if kind == Kind.QP else 0))
        if kind in (Kind.QP, Kind.KEY):
            self.run(p.back(kind, number))
        return number

    def translations(self, order=0, fill=0):
        """A run over new pages, as the byte offset that contexts take."""
        first, start = self.run(p.allocate(Kind.MTT, order)), self.pages(1 << order, fill)
        self.run(p.write_mtt(first, range(start, self.next_free, PAGE)))
        self.rings[first * p.MTT_BYTES] = start
        return first * p.MTT_BYTES

    def ring_of(self, command):
        return self.rings[command.fields["mtt"]]

    def new_eq(self, number):
        return with_mailbox(Op.SW2HW_EQ, number, p.EQC, state=9, mtt=self.translations(),
                            log_entries=7 - self.hca.long_eqes)

    def new_cq(self):
        return with_mailbox(Op.SW2HW_CQ, self.reserve(Kind.CQ), p.CQC, uar=p.FIRST_UAR, eq=self.eq,
                            log_entries=7 - self.hca.long_cqes, mtt=self.translations(),
                            record=self.pages())

    def new_srq(self, **fields):
        number = self.reserve(Kind.SRQ)
        return with_mailbox(Op.SW2HW_SRQ, number, p.SRQC, number=number, log_entries=7, pd=PD,
                            log_stride=1, mtt=self.translations(), record=self.pages(), **fields)

    def new_key(self, **fields):
        key = self.reserve(Kind.KEY)
        return with_mailbox(Op.SW2HW_MPT, key % (1 << self.hca.log_keys), p.MPT, key=key, pd=PD,
                            status=SOFTWARE_OWNS, region=1, rights=LOCAL_RIGHTS).but(**fields)

    def new_region(self):
        """Of two pages, at address 0."""
        return self.new_key(mtt=self.translations(1), log_page=12, length=2 * PAGE)

    def new_fast_region(self):
        return self.new_key(status=FREE, fast=1, invalidate=1, entries=2, mtt=self.translations(1))

    def make_key(self, command):
        """As work requests name it."""
        self.run(command)
        return command.fields["key"] << 8 & 0xffffffff | command.fields["key"] >> 24

    def new_qp(self, service=Service.RC, number=None, **fields):
        """Each ring fills one page: 32 sends of 128 bytes, then 256 receives of 16."""
        return with_mailbox(
            Op.RST2INIT, number or self.reserve(Kind.QP), p.QPC, service=service, pd=PD,
            migration=p.MIGRATED, uar=p.FIRST_UAR, send_cq=self.cq, receive_cq=self.cq,
            log_sends=5, log_send_stride=3, log_receives=8, mtt=self.translations(1, 0xff),
            record=self.pages(), qkey=QKEY, counter=p.NO_COUNTER, mtu=3, log_message=11,
        ).but(**fields)

    def transition(self, op, first, **fields):
        """Of the QP that the command first makes. Its paths lead to itself."""
        if first.fields["service"] == Service.MLX:
            own = dict(schedule=p.schedule(p.ETHERNET), link=1, mtu=7, log_message=31)
        else:
            own = dict(peer=first.modifier, lid=self.lid, schedule=p.schedule(p.INFINIBAND),
                       alternate_lid=self.lid, alternate_schedule=p.schedule(p.INFINIBAND))
        return first.but(op=op, **own | fields)

    def bring_up(self, first, last=Op.RTR2RTS, **fields):
        """Runs the transitions up to and including last."""
        self.run(first)
        steps = [Op.RST2INIT, Op.INIT2RTR, Op.RTR2RTS, Op.RTS2SQD]
        for op in steps[1:steps.index(last) + 1]:
            self.run(self.transition(op, first, **fields))
        if last == Op.RTS2SQD:
            assert wait(lambda: self.qp(first.modifier).state == p.State.DRAINED)
        return first.modifier

    def populate(self):
        """One of each kind in use, and one number of each that is only reserved."""
        own = SimpleNamespace(eq=self.eq, cq=self.cq, xrcd=self.reserve(Kind.XRCD),
                              counter=self.run(p.allocate(Kind.COUNTER, port=1)))
        own.srq = self.make(self.new_srq(xrcd=own.xrcd, cq=self.cq))
        region = self.new_region()
        own.key, own.mtt = self.make(region), region.fields["mtt"]
        own.qp = self.bring_up(self.new_qp(Service.UD))
        self.run(p.attach(own.qp, MULTICAST | 1))
        own.idle = {kind: self.reserve(kind) for kind in (Kind.QP, Kind.CQ, Kind.SRQ, Kind.KEY)}
        own.idle_mtt = self.translations(1)
        return own

    def inspect(self, own):
        """What its own queries show of what populate() made, and that nothing has gone."""
        self.run(p.write_mtt(own.idle_mtt // p.MTT_BYTES, [self.rings[own.idle_mtt]]))
        return [self.query(layout, op, number) for layout, op, number in [
            (p.EQC, Op.QUERY_EQ, own.eq), (p.CQC, Op.QUERY_CQ, own.cq),
            (p.SRQC, Op.QUERY_SRQ, own.srq), (p.MPT, Op.QUERY_MPT, own.key),
            (p.QPC, Op.QUERY_QP, own.qp)]], held(self.function)


def usage(function):
    """For each table, what the function has, is guaranteed and may have."""
    lines = map(str.split, (function.pci / "hermon/usage").read_text().splitlines())
    return {name: SimpleNamespace(held=int(has), least=int(least), most=int(most))
            for name, has, least, most in lines}


def held(function):
    return {name: table.held for name, table in usage(function).items() if table.held}
