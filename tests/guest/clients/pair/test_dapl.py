# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""uDAPL, through the RDMA connection manager (cma) and through its own over a socket (scm)."""
import pytest

from nodes import over_verbs

pytestmark = pytest.mark.infiniband

DAPL = "env LD_LIBRARY_PATH=/cache/dapl/usr/lib/x86_64-linux-gnu /cache/dapl/usr/bin/"


@pytest.fixture(params=["cma", "scm"])
def provider(request, nodes):
    for node in nodes:
        library, argument = {"cma": ("libdaplofa.so.2", "ib0 0"),
                             "scm": ("libdaploscm.so.2", f"{node.device} 1")}[request.param]
        node.run(f"""echo 'lab u2.0 nonthreadsafe default {library} dapl.2.0 "{argument}" ""' \
                     >/etc/dat.conf""")
    return request.param


def address(provider, server):
    return server.address if provider == "cma" else f"node{server.number}"


def test_dapltest(provider, client, server):
    """-V checks the data of every send, RDMA write and RDMA read."""
    with server.background(f"{DAPL}dapltest -T S -D lab") as job:
        job.await_output("Service Point Ready")
        with over_verbs(20 * 4 * 8192):
            output = client.run(f"""{DAPL}dapltest -T T -D lab -s {address(provider, server)} \
                -V -i 20 client SR 4096 2 client RW 4096 2 server RR 4096 2 server SR 4096 2""")
    assert "Total WQE" in output and "rror" not in output, output


def test_dtest(provider, client, server):
    with server.background(f"{DAPL}dtest -P lab -b 65536") as job, over_verbs(2 * 65536):
        job.await_output("waiting for")
        outputs = (client.run(f"{DAPL}dtest -P lab -b 65536 -h {address(provider, server)}"),
                   job.finish())
    for output in outputs:
        assert "DAPL Test Complete. PASSED" in output, output
