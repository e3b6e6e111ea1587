# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
A function's driver gone wrong. It builds and destroys objects as a good one would, but sends
most commands first with something changed, and is reset in the middle of its work.

Its addresses stay in its own memory: the lab takes a fault of the IOMMU for a kernel's complaint.
"""
import random
import time
from collections import Counter
from contextlib import suppress

from . import protocol as p
from .endpoint import BAD_KEY, Endpoint
from .protocol import Command, Kind, Op, Service, State, with_mailbox
from .standin import MULTICAST, POST, Evicted, Refused
from .vfio import PAGE

NEXT = {
    State.INIT: [Op.INIT2INIT, Op.INIT2RTR, Op.INIT2RTR], State.RTR: [Op.RTR2RTS],
    State.RTS: [Op.RTS2RTS, Op.RTS2SQD], State.SEND_ERROR: [Op.SQERR2RTS],
    State.DRAINED: [Op.SQD2SQD, Op.SQD2RTS],
}
TRANSITIONS = [op for ops in NEXT.values() for op in ops] + [Op.TO_ERROR]
# The kind of object that a command's modifier names.
NAMES = {op: kind for kind, ops in {
    Kind.QP: [*TRANSITIONS, Op.RST2INIT, Op.TO_RESET, Op.QUERY_QP, Op.QP_ATTACH],
    Kind.CQ: [Op.SW2HW_CQ, Op.MODIFY_CQ, Op.QUERY_CQ, Op.HW2SW_CQ],
    Kind.SRQ: [Op.SW2HW_SRQ, Op.ARM_SRQ, Op.QUERY_SRQ, Op.HW2SW_SRQ],
    Kind.KEY: [Op.SW2HW_MPT, Op.QUERY_MPT, Op.HW2SW_MPT]}.items() for op in ops}
LIFE = {Op.SW2HW_EQ: (Op.QUERY_EQ, Op.HW2SW_EQ), Op.SW2HW_CQ: (Op.QUERY_CQ, Op.HW2SW_CQ),
        Op.SW2HW_SRQ: (Op.QUERY_SRQ, Op.HW2SW_SRQ), Op.SW2HW_MPT: (Op.QUERY_MPT, Op.HW2SW_MPT),
        Op.RST2INIT: (Op.QUERY_QP, Op.TO_RESET)}
NUMBERED = dict(send_cq=Kind.CQ, receive_cq=Kind.CQ, cq=Kind.CQ, srq=Kind.SRQ, number=Kind.SRQ,
                xrcd=Kind.XRCD, key=Kind.KEY, mtt=Kind.MTT, first_qp=Kind.QP, peer=Kind.QP)
SPARE_PAGES = 64


class Mutator(random.Random):
    """foreign has others' numbers for each kind; translations are byte offsets."""

    def __init__(self, driver, seed, foreign):
        super().__init__(seed)
        self.driver, self.foreign = driver, foreign
        self.accepted, self.refused = Counter(), Counter()
        self.resets = 0

    # Changing a command.

    def number_of(self, kind):
        own = [each.modifier for each in self.made if NAMES.get(each.op) == kind]
        if kind == Kind.MTT:
            own = list(self.driver.rings)
        return self.choice(own if own and self.random() < 0.5 else self.foreign[kind])

    def wrong(self, value, width, kind=None):
        if kind is not None and self.random() < 0.6:
            value = self.number_of(kind)
            if self.random() < 0.7:
                return value % (1 << width)
        bit = 1 << self.randrange(width)
        return self.choice([0, -1, value + 1, value - 1, value + 8, value * 2, value ^ bit,
                            value ^ bit, bit, bit - 1, self.getrandbits(width)]) % (1 << width)

    def change_field(self, command):
        layout = command.layout
        name = self.choice(list(command.fields if command.fields and self.random() < 0.6
                                else layout.fields))
        old = command.fields.get(name, 0)
        if name == "record":
            return command.but(record=old ^ self.randrange(PAGE - 8))
        if name == "first":
            old = self.choice([old, self.number_of(Kind.MTT) // p.MTT_BYTES])
        return command.but(fields=command.fields | {
            name: self.wrong(old, layout.width(name), NUMBERED.get(name))})

    def change_bits(self, command):
        layout = command.layout
        noise = self.getrandbits(32) << 32 * self.randrange(layout.size // 4)
        if self.random() < 0.2:
            noise = self.getrandbits(8 * layout.size) & ~layout.mask(*command.fields)
        return command.but(noise=noise & ~layout.mask(*{"record"} & layout.fields.keys()))

    def change(self, command):
        numbers = [name for name in command.fields if name in NUMBERED]
        # Among all the other changes, chance would miss one of these in some runs.
        if numbers and self.random() < 0.2:
            name = self.choice(numbers)
            number = self.choice(self.foreign[NUMBERED[name]]) % (1 << command.layout.width(name))
            return command.but(fields=command.fields | {name: number})
        what = self.random()
        if command.layout and what < 0.7:
            return (self.change_field if what < 0.55 else self.change_bits)(command)
        if not command.layout and what < 0.4:
            kind = Kind(command.modifier & 0xff) if command.modifier & 0xff < Kind.MAC else None
            low, high = command.value % 2**32, command.value >> 32
            return command.but(value=self.choice([high << 32 | self.wrong(low, 32, kind),
                                                  self.wrong(high, 32) << 32 | low]))
        if what < 0.92:
            return command.but(modifier=self.wrong(command.modifier, 32, NAMES.get(command.op)))
        return command.but(op_modifier=self.randrange(16))

    def is_foreign(self, command):
        """The model reports the other numbers that cross between functions."""
        if command.op == Op.RST2INIT and command.layout is p.RSS:
            sent = p.RSS.unpack(p.RSS.pack(command.noise, **command.fields))
            if sent.rss and sent.first_qp in self.foreign[Kind.QP]:
                return True
        return command.op in NAMES and command.modifier in self.foreign[NAMES[command.op]]

    def send(self, command):
        """Returns whether it was run, changed or as it is."""
        while self.random() < 0.65:
            changed = self.change(command)
            while self.random() < 0.25:
                changed = self.change(changed)
            status = self.driver.status(changed, event=self.random() < 0.05)
            (self.refused if status else self.accepted)[command.op] += 1
            assert status or not self.is_foreign(changed), f"accepted: {changed}"
            if not status and self.random() < 0.7:
                return True
        return not self.driver.status(command)

    # What a good driver might do next.

    def pick(self, op=None):
        return self.choice([each for each in self.made if op in (None, each.op)] or [None])

    def new_qp(self):
        driver, srq = self.driver, self.pick(Op.SW2HW_SRQ)
        service, number = self.choice(list(Service)), None
        if self.random() < 0.15:
            qps = driver.special_qps(self.choice([p.INFINIBAND, p.ETHERNET]))
            service, number = Service.UD, self.choice([qps.proxy0, qps.proxy1])
            self.send(p.back(Kind.QP, number))
        command = driver.new_qp(service, number)
        if service == Service.XRC:
            return command.but(xrcd=self.xrcd)
        if service == Service.MLX and self.random() < 0.3:
            block = driver.run(p.allocate(Kind.QP, 2 << 32 | 2))
            return command.but(layout=p.RSS, rss=1, log_qps=1, first_qp=block, default_qp=block)
        if srq and service in (Service.RC, Service.UD) and self.random() < 0.4:
            return command.but(has_srq=1, no_credits=1, srq=srq.modifier)
        return command

    def create(self):
        driver = self.driver
        command = self.choice([
            self.new_qp, self.new_qp, self.new_qp, driver.new_cq, driver.new_srq, driver.new_region,
            driver.new_fast_region, lambda: driver.new_srq(xrcd=self.xrcd, cq=driver.cq),
            lambda: driver.new_eq(driver.eq + self.randrange(1, 4))])()
        if self.send(command):
            self.made.append(command)

    def destroy(self):
        if not (command := self.pick()):
            return
        query, close = LIFE[command.op]
        self.send(Command(query, command.modifier))
        if self.send(Command(close, command.modifier, 2 if close == Op.TO_RESET else 1)):
            self.made.remove(command)
        if self.random() < 0.3 and self.send(command):
            self.made.append(command)
        elif command.op in NAMES:
            self.send(p.free(NAMES[command.op], command.modifier, int(close == Op.TO_RESET)))
            self.send(p.free(Kind.MTT, command.fields["mtt"] // p.MTT_BYTES, self.randrange(2)))

    def advance(self):
        if not (first := self.pick(Op.RST2INIT)):
            return
        roce = dict(schedule=p.schedule(p.ETHERNET), link=1, grh=1, lid=0) \
            if self.random() < 0.2 else {}
        for _ in range(self.randrange(1, 7)):
            ops = NEXT.get(self.driver.qp(first.modifier).state)
            op = self.choice(ops if ops and self.random() < 0.9 else TRANSITIONS)
            self.send(self.driver.transition(
                op, first, take=self.getrandbits(22) * self.randrange(2), **roce,
                migration=self.choice([p.REARM, p.MIGRATED])))

    def fail_a_send(self):
        """The only way into the state of a send error. Nothing leaves the adapter."""
        end = Endpoint(self.driver, self.choice([Service.UC, Service.UD])).bring_up()
        end.send(b"x", BAD_KEY)
        self.made.append(end.first)
        self.send(end.transition(Op.SQERR2RTS, take=self.getrandbits(22)))

    def modify(self):
        driver = self.driver
        if cq := self.pick(Op.SW2HW_CQ):
            self.send(cq.but(op=Op.MODIFY_CQ, op_modifier=self.randrange(3),
                             mtt=driver.translations()))
        if srq := self.pick(Op.SW2HW_SRQ):
            self.send(Command(Op.ARM_SRQ, srq.modifier, value=self.randrange(8)))
        self.send(p.write_mtt(driver.run(p.allocate(Kind.MTT, 1)), [driver.pages()] * 2))

    def join(self):
        if not (qp := self.pick(Op.RST2INIT)):
            return
        number, on = qp.modifier, self.random() < 0.7
        if qp.fields["service"] != Service.MLX:
            self.send(p.attach(number, MULTICAST | self.randrange(4)).but(op_modifier=on))
            return
        self.send(p.steer(number, self.choice([self.mac, 1 << 40 | 1])).but(op_modifier=on))
        self.send(Command(Op.PROMISC, self.randrange(2), on, p.ETHERNET << 62 | number))

    def reserve(self):
        kind = self.choice(list(Kind))
        value = {Kind.QP: 4 << 32 | 4, Kind.MAC: self.mac}.get(kind, self.randrange(8))
        if self.send(p.allocate(kind, value, p.ETHERNET)) and self.random() < 0.7:
            number = value if kind in (Kind.MAC, Kind.VLAN) else self.driver.result
            high = {Kind.QP: 4, Kind.MTT: value}.get(kind, 0)
            self.send(p.free(kind, number, high, p.ETHERNET))

    def ask(self):
        port = self.choice([p.INFINIBAND, p.ETHERNET])
        self.send(self.choice([
            p.get_attribute(self.randrange(0x10, 0x19)), Command(Op.QUERY_FUNC_CAP, port, 1),
            Command(Op.MAP_EQ, self.driver.eq, value=self.getrandbits(64)),
            with_mailbox(Op.SET_PORT, p.INFINIBAND, p.PORT_SETTINGS),
            p.set_ethernet(p.GENERAL_SETTINGS),
            p.set_ethernet(p.GID_TABLE, p.LINK_LOCAL | self.mac)]))

    def try_any_opcode(self):
        """With a mailbox of zeros, if the opcode has one."""
        op = self.choice([*Op, *Op, *range(0x90), self.getrandbits(12)])
        command = Command(op, self.choice([1, 2, self.number_of(self.choice(list(self.foreign)))])
                          % 2**32, layout=p.MTT_LIST)
        status = self.driver.status(command.but(op_modifier=self.choice([0, self.randrange(16)])))
        (self.refused if status else self.accepted)[op] += 1

    # Lives.

    def reset(self):
        driver = self.driver
        if self.random() < 0.7:
            with suppress(Refused, Evicted):
                driver.prepare(self.choice([driver.new_cq, driver.new_qp, driver.new_region])())
                driver.post(POST)
                time.sleep(self.choice([0, self.random() / 200]))
        self.choice([driver.reset, driver.ask_for_reset, driver.ask_for_reset, self.babble])()
        self.resets += 1

    def babble(self):
        """Requests that wait for no answer. Being odd, their addresses are never used."""
        for _ in range(self.randrange(20)):
            self.driver.post(self.randrange(8), self.getrandbits(16) | 1)
            time.sleep(self.choice([0, 0.001]))

    def live(self, last_command):
        driver = self.driver.start()
        self.made, self.xrcd = [], driver.reserve(Kind.XRCD)
        self.mac = driver.port(p.ETHERNET).mac
        driver.status(p.set_ethernet(p.GID_TABLE, p.LINK_LOCAL | self.mac))
        actions = {self.create: 8, self.advance: 8, self.destroy: 3, self.fail_a_send: 0.5,
                   self.modify: 2, self.join: 3, self.reserve: 4, self.ask: 3,
                   self.try_any_opcode: 10}
        for _ in range(self.choice([3, 30, 100])):
            if driver.commands >= last_command or driver.room() < SPARE_PAGES * PAGE:
                return
            with suppress(Refused):
                self.choices(list(actions), actions.values())[0]()

    def run(self, commands):
        last = self.driver.commands + commands
        while self.driver.commands < last:
            self.live(last)
            self.reset()
        self.driver.stop()
