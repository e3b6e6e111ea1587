# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's storage protocols: the first guest writes to the second, and reads it back."""
import json

import pytest

from nodes import over_verbs
from storage import Iser, Nfs, Nvme, Srp

SIZE = 8 << 20


def fio(client, path):
    with over_verbs(2 * SIZE):
        client.run(f"""fio --name=check --filename={path} --size={SIZE} --rw=randwrite \
            --bsrange=4k-256k --ioengine=libaio --iodepth=16 --direct=1 --verify=crc32c \
            --verify_fatal=1 --verify_state_save=0 --output-format=json --output=/tmp/fio.json""")
    [job] = json.loads(client.run("cat /tmp/fio.json"))["jobs"]
    assert (job["error"], job["write"]["io_bytes"], job["read"]["io_bytes"]) == (0, SIZE, SIZE)


def test_nvme_over_fabrics(client, server):
    with Nvme(client, server) as disk:
        fio(client, disk.path)


def test_nfs(client, server):
    with Nfs(client, server) as nfs:
        fio(client, nfs.path)
        assert client.run(f"md5sum <{nfs.path}") == server.run(f"md5sum <{nfs.backing}")


@pytest.mark.infiniband
def test_srp(client, server):
    with Srp(client, server) as disk:
        fio(client, disk.path)


def test_iser(client, server):
    with Iser(client, server) as disk:
        fio(client, disk.path)
