# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running programs."""
import json
import re
import select
import subprocess
from pathlib import Path

from labkit.testing import eventually, expect


def run(*command, timeout=150):
    """Return the output of a command that must succeed."""
    return expect(0, *command, timeout=timeout).stdout


def ask(tool, *words):
    """The answer of a tool of iproute2."""
    return json.loads(run(tool, "-j", *words))


def fields(text):
    """Read the lines "name: value" and "Name:.....value" of the RDMA tools; the first wins."""
    pairs = re.findall(r"^[ \t]*([^:\n]+?)[ \t]*:[. \t]*(.*?)[ \t]*$", text, re.MULTILINE)
    return dict(reversed(pairs))


def all_answered(ping_output, count):
    """Only with -w does ping wait long for its last reply, and then it may send more requests."""
    answered = re.findall(r"bytes from .* icmp_seq=(\d+) ", ping_output)
    return set(range(1, count + 1)) <= set(map(int, answered))


class Background:
    """A program that runs beside the test, and is killed if the test leaves early."""

    def __init__(self, *command):
        self.process = subprocess.Popen([str(word) for word in command], bufsize=0,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process:
            self.process.kill()

    def line(self, timeout=30):
        """The next line of output, or None if none comes."""
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            return None
        return self.process.stdout.readline().decode().rstrip("\n")

    def await_line(self, pattern, timeout=30):
        lines = []
        while not lines or not re.search(pattern, lines[-1]):
            lines.append(self.line(timeout))
            assert lines[-1] or lines[-1] == "" and self.process.poll() is None, \
                "\n".join([f'no line with "{pattern}" after:', *lines[:-1]])

    def tell(self, text="\n"):
        self.process.stdin.write(text.encode())

    def finish(self, timeout=150):
        """Wait for success, and return the rest of the output."""
        output = self.process.communicate(timeout=timeout)[0].decode()
        assert self.process.returncode == 0, f"{' '.join(self.process.args)}\n{output}"
        return output

    def await_listening(self, tcp_port):
        entry = re.compile(rf":{tcp_port:04X} 0+:0000 0A ")

        def listening():
            assert self.process.poll() is None, self.process.stdout.read().decode()
            return any(entry.search(table.read_text()) for table in Path("/proc/net").glob("tcp*"))

        eventually(listening, f"a server on port {tcp_port}")
