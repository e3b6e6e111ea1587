# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One running QEMU, and the frames that its agent (../guest/agent.c) exchanges with us."""
import os
import socket
import struct
import subprocess
from collections.abc import Iterator
from enum import IntEnum

from . import machine
from .options import Options

HEADER = struct.Struct("<HH")
MAX_PAYLOAD = 32764


class Frame(IntEnum):
    HELLO = 0    # the agent asks how to start; the answer holds the terminal's size, if any
    INPUT = 1    # the agent asks for input; an empty answer is its end
    OUTPUT = 2
    ERROR = 3
    EXIT = 4     # the command's status and the kernel's taint


class Guest:
    def __init__(self, options: Options, node: int, violations: int,
                 cable: int | None, ethernet: int | None) -> None:
        self.node = node
        self.log = bytearray()
        self.taint = 0
        self._unread = bytearray()
        self.agent, agent = socket.socketpair()
        self.console, console = socket.socketpair()
        monitor = socket.socketpair()
        backend = None
        if options.virtio_peer:
            ethernet, backend = (end.detach() for end in socket.socketpair())
        wiring = machine.Wiring(agent.fileno(), console.fileno(), violations,
                                (monitor[0].fileno(), monitor[1].fileno()), cable, ethernet,
                                backend)
        inherited = [wiring.agent, wiring.console, violations, *wiring.monitor, cable, ethernet,
                     backend, options.trace, options.pcap]
        self.process = subprocess.Popen(
            machine.command(options, node, wiring), stdin=subprocess.DEVNULL, stdout=2,
            pass_fds=[fd for fd in inherited if fd is not None], start_new_session=True)
        for end in agent, console, *monitor:
            end.close()

    def send(self, kind: Frame, payload: bytes) -> None:
        self.agent.sendall(HEADER.pack(kind, len(payload)) + payload)

    def receive(self) -> Iterator[tuple[int, bytes]]:
        """The frames that have arrived. Raises EOFError once QEMU has gone."""
        data = self.agent.recv(1 << 16)
        if not data:
            raise EOFError
        self._unread += data
        while len(self._unread) >= HEADER.size:
            kind, length = HEADER.unpack_from(self._unread)
            end = HEADER.size + length
            if len(self._unread) < end:
                return
            payload = bytes(self._unread[HEADER.size:end])
            del self._unread[:end]
            yield kind, payload

    def read_console(self, copy: int | None) -> bool:
        """Returns False at the end."""
        data = self.console.recv(1 << 16)
        self.log += data
        if copy is not None:
            os.write(copy, data)
        return bool(data)

    def stop(self, copy: int | None) -> None:
        self.process.kill()
        self.process.wait()
        while self.read_console(copy):
            pass

    def console_lines(self) -> list[str]:
        return self.log.decode(errors="replace").splitlines()
