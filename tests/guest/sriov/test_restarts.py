# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A busy virtual function comes back by itself after its physical function has restarted."""
import pytest

from support import lab
from support.process import Background, run
from support.sriov import PHYSICAL, PHYSICAL_DRIVER, TIMEOUT, registered_anew, start_ports
from traffic import check_everything

pytestmark = pytest.mark.timeout(400)

CAUSES = {"failure": lambda port: port.adapter.control("fatal"),
          "reload": lambda port: run("devlink", "dev", "reload", port.handle)}


def restart(cause, vf):
    far = PHYSICAL[1 - vf.adapter.index]
    with registered_anew(vf.physical, vf), \
            Background("env", "RDMAV_ALLOW_DISASSOC_DESTROY=1", lab.PROGRAMS / "verbs-test", far,
                       vf, "fault.until_fatal") as user:
        assert user.line() == "running"
        CAUSES[cause](vf.physical)
        assert user.line(TIMEOUT) == "closed"
        user.tell()
        user.finish()


# opensm runs on adapter 0. When adapter 1 restarts, it still has that one's GUIDs and groups.
@pytest.mark.parametrize("adapter", [0, 1], ids=["with_the_manager", "alone"])
@pytest.mark.parametrize("cause, driver", [
    ("failure", "hermon"),
    pytest.param("reload", "hermon", marks=pytest.mark.hermon),
    pytest.param("failure", "mlx4", marks=pytest.mark.hermon),
    pytest.param("reload", "mlx4", marks=pytest.mark.hermon),
])
def test_restart(own, cause, driver, adapter):
    vf, far = own(driver, adapter), PHYSICAL[1 - adapter]
    check_everything(vf, far)
    identity = vf.read("gids/0")
    restart(cause, vf)
    if adapter == 0:
        start_ports()
    assert any(bytes.fromhex(vf.node_guid.replace(":", ""))), "librdmacm needs a node GUID"
    check_everything(vf, far)
    assert vf.driver == driver
    # mlx4 draws new addresses whenever it starts.
    assert PHYSICAL_DRIVER == "mlx4" or vf.read("gids/0") == identity
