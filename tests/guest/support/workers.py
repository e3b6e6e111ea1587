# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Threads that move numbered blocks of random data, and check each."""
import math
import mmap
import os
import random
import socket
import threading

BLOCK, BLOCKS = 16384, 256
PAUSE = 0.05


def block(seed, number):
    return random.Random(seed + number).randbytes(BLOCK)


def receive_block(stream):
    received = b""
    # A signal cuts even MSG_WAITALL short.
    while len(received) < BLOCK:
        if not (part := stream.recv(BLOCK - len(received), socket.MSG_WAITALL)):
            raise ConnectionError
        received += part
    return received


def lost_writes(backing, seed, done):
    """The acknowledged writes that a target lacks, but for those a later one may have replaced."""
    with open(backing, "rb", buffering=0) as store:
        # A target writes past the page cache.
        os.posix_fadvise(store.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return [number for number in range(max(done - BLOCKS + 1, 0), done)
                if os.pread(store.fileno(), BLOCK, number % BLOCKS * BLOCK) != block(seed, number)]


class Worker(threading.Thread):
    """Repeats step() until told to stop, or until its I/O fails. It idles at limit."""

    def __init__(self):
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self.seed = random.getrandbits(32) << 32
        self.done, self.limit = 0, math.inf
        self.io_error = self.corruption = None

    def step(self):
        """Whether the block came back as it went."""
        data = block(self.seed, self.done)
        return self.round_trip(data) == data

    def run(self):
        try:
            while not self.stopping.wait(PAUSE):
                if self.done >= self.limit:
                    continue
                if not self.step():
                    self.corruption = self.done
                    return
                self.done += 1
        except OSError as error:
            self.io_error = error


class Writer(Worker):
    """Writes each block to a disk or a file, and reads it back, past the page cache."""

    def __init__(self):
        super().__init__()
        self.buffer = mmap.mmap(-1, BLOCK)
        self.fd = None

    def round_trip(self, data):
        offset = self.done % BLOCKS * BLOCK
        self.buffer[:] = data
        self.transfer(os.pwritev, offset)
        self.buffer[:] = bytes(BLOCK)
        self.transfer(os.preadv, offset)
        return self.buffer[:]

    def transfer(self, call, offset):
        """A removed disk has a size of 0, so a read ends with no error and no data."""
        if (count := call(self.fd, [self.buffer], offset)) != BLOCK:
            raise OSError(f"{call.__name__} moved {count} of {BLOCK} bytes")
