# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
The kernel's storage protocols, from a client to memory on a server. Each target listens on any
address, since a listener on one goes with the device.
"""
from contextlib import ExitStack

from labkit.testing import eventually

CONFIGFS = "/sys/kernel/config"


class Storage(ExitStack):
    """Within the block, path on the client leads to backing on the server."""

    def __init__(self, client, server):
        super().__init__()
        self.client, self.server = client, server

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            self.export()
            self.connect()
            self.callback(self.disconnect)
            undo.pop_all()
        return self

    def may_lose_disk(self, node):
        """Whether the client may have to connect again once node has lost its RDMA device."""
        return False

    def repair_target(self):
        """What the server's operator must do once its RDMA device is back."""


class Nfs(Storage):
    path, backing = "/mnt/file", "/srv/export/file"

    def export(self):
        self.server.run(f"""modprobe -a nfsd rpcrdma
            mkdir -p /srv/export
            mount -t tmpfs export /srv/export
            touch {self.backing}
            mount -t nfsd nfsd /proc/fs/nfsd
            exportfs -o rw,fsid=0,insecure,no_root_squash {self.client.address}:/srv/export""")
        self.callback(self.server.run, "rpc.nfsd 0; exportfs -ua; umount /proc/fs/nfsd /srv/export")
        self.enter_context(self.server.background("rpc.mountd --foreground -N 3"))
        # Without nfsdcld, newer kernels cannot end the grace period early.
        self.server.run("""rpc.nfsd -N 3 --rdma=20049 --grace-time 10
                           echo Y >/proc/fs/nfsd/v4_end_grace || sleep 10""")

    def connect(self):
        self.client.run(f"""modprobe -a rpcrdma nfsv4
            mount -t nfs4 -o vers=4.2,proto=rdma,port=20049 {self.server.address}:/ /mnt""")

    def disconnect(self):
        self.client.run("umount /mnt")


class Disk(Storage):
    """sysfs is a pattern for the client's block device."""

    def configure(self, modules, script):
        self.server.run(f"""modprobe -a brd configfs {modules}
            mountpoint -q {CONFIGFS} || mount -t configfs none {CONFIGFS}
            cd {CONFIGFS}
            {script}""")

    @property
    def path(self):
        """Its node is there a moment before it can be opened."""
        def find():
            status, name = self.client.ask(
                f"set -- {self.sysfs}; [ -e $1 ] && : </dev/${{1##*/}} && echo /dev/${{1##*/}}")
            return status == 0 and name.strip()

        return eventually(find, f"the disk {self.sysfs}")

    def await_no_disk(self):
        self.client.wait_for(f"[ ! -e {self.sysfs} ]")


class Nvme(Disk):
    NQN = "nqn.2014-08.org.example:lab"
    backing, sysfs = "/dev/ram0", "/sys/block/nvme?n1"

    def export(self):
        subsystem = f"subsystems/{self.NQN}"
        self.configure("nvmet-rdma", f"""cd nvmet
            mkdir {subsystem} {subsystem}/namespaces/1 ports/1
            echo 1 >{subsystem}/attr_allow_any_host
            printf {self.backing} >{subsystem}/namespaces/1/device_path
            echo 1 >{subsystem}/namespaces/1/enable
            echo rdma >ports/1/addr_trtype
            echo ipv4 >ports/1/addr_adrfam
            echo 0.0.0.0 >ports/1/addr_traddr
            echo 4420 >ports/1/addr_trsvcid
            ln -s $PWD/{subsystem} ports/1/subsystems""")
        self.callback(self.server.run, f"""cd {CONFIGFS}/nvmet
            rm ports/1/{subsystem}
            rmdir ports/1 {subsystem}/namespaces/1 {subsystem}""")

    def connect(self):
        self.client.run(f"""modprobe nvme-rdma
            nvme connect -t rdma -a {self.server.address} -s 4420 -n {self.NQN} \
                --reconnect-delay 1""")

    def disconnect(self):
        self.client.run(f"nvme disconnect -n {self.NQN}")

    def may_lose_disk(self, node):
        """The controller goes with the device, unless it has already begun to reconnect."""
        return node is self.client


class Scsi(Disk):
    """A disk of LIO, the kernel's SCSI target."""

    def export_store(self, fabric):
        self.store = f"{CONFIGFS}/target/core/iblock_0/{fabric}"
        self.configure(f"target_core_iblock {fabric}", f"""mkdir -p {self.store}
            echo udev_path={self.backing} >{self.store}/control
            echo 1 >{self.store}/enable""")
        self.callback(self.server.run, f"rmdir {self.store}")


def gid(node):
    return node.run(f"cat /sys/class/infiniband/*/ports/{node.port}/gids/0 | tr -d :").strip()


class Srp(Scsi):
    """By InfiniBand's own login: the target is found through its management agent."""

    backing = "/dev/ram1"
    sysfs = "/sys/class/srp_remote_ports/*/device/../target*/*/block/*"

    def export(self):
        self.export_store("ib_srpt")
        self.group = f"{CONFIGFS}/target/srpt/0x{gid(self.server)}/tpgt_1"
        self.acl = f"{self.group}/acls/0x{0:016x}{gid(self.client)[16:]}"
        self.add_port()
        self.callback(self.remove_port)

    def add_port(self):
        self.server.run(f"""mkdir -p {self.group}/lun/lun_0 {self.acl}/lun_0
            ln -s {self.store} {self.group}/lun/lun_0/disk
            ln -s {self.group}/lun/lun_0 {self.acl}/lun_0/disk
            echo 1 >{self.group}/enable""")

    def remove_port(self):
        self.server.run(f"""echo 0 >{self.group}/enable
            rm {self.acl}/lun_0/disk {self.group}/lun/lun_0/disk
            rmdir {self.acl}/lun_0 {self.acl} {self.group}/lun/lun_0 {self.group} \
                {self.group.rpartition("/")[0]}""")

    def find_target(self):
        umad = self.client.run(f"grep -lx {self.client.port} /sys/class/infiniband_mad/umad*/port")
        self.client.wait_for(f"ibsrpdm -c -d /dev/infiniband/{umad.split('/')[-2]} |"
                             f"grep dgid={gid(self.server)},pkey=ffff >/tmp/target")
        return self.client.run("cat /tmp/target").strip()

    def connect(self):
        """By default, I/O fails once the target has been away for 15 s."""
        self.client.run("modprobe ib_srp reconnect_delay=1 fast_io_fail_tmo=off; modprobe sd_mod")
        self.client.run(f"""echo {self.find_target()} |
                tee /sys/class/infiniband_srp/*-{self.client.port}/add_target""")

    def disconnect(self):
        self.client.run("echo 1 | tee /sys/class/srp_remote_ports/*/delete")
        self.await_no_disk()

    def may_lose_disk(self, node):
        return node is self.client

    def repair_target(self):
        """The port in configfs belongs to the device that has gone."""
        self.remove_port()
        self.add_port()


class SrpByAddress(Srp):
    """Through the RDMA connection manager."""

    SERVICE = 5555

    def export(self):
        super().export()
        setting = f"{CONFIGFS}/target/srpt/discovery_auth/rdma_cm_port"
        self.server.run(f"echo {self.SERVICE} >{setting}")
        self.callback(self.server.run, f"echo 0 >{setting}")

    def find_target(self):
        guid = self.server.run("cat /sys/class/infiniband/*/node_guid | tr -d :").strip()
        return f"id_ext={guid},ioc_guid={guid},dest={self.server.address}:{self.SERVICE}"


class Iser(Scsi):
    IQN = "iqn.2014-08.org.example:lab"
    backing = "/dev/ram2"
    sysfs = "/sys/class/iscsi_session/*/device/target*/*/block/*"

    def export(self):
        self.export_store("ib_isert")
        target = f"{CONFIGFS}/target/iscsi/{self.IQN}"
        self.server.run(f"""mkdir -p {target}/tpgt_1
            cd {target}/tpgt_1
            mkdir lun/lun_0 np/0.0.0.0:3260
            ln -s {self.store} lun/lun_0/disk
            echo 1 >np/0.0.0.0:3260/iser
            echo 0 >attrib/authentication
            echo 0 >attrib/demo_mode_write_protect
            echo 1 >attrib/generate_node_acls
            echo 1 >enable""")
        self.callback(self.server.run, f"""cd {target}
            echo 0 >tpgt_1/enable
            rm tpgt_1/lun/lun_0/disk
            rmdir tpgt_1/lun/lun_0 tpgt_1/np/0.0.0.0:3260 tpgt_1 {target}""")

    def manage(self, *requests):
        self.client.run("\n".join(
            f"iscsiadm -m node -T {self.IQN} -p {self.server.address} -I iser {request}"
            for request in requests))

    def connect(self):
        self.client.run("modprobe -a ib_iser sd_mod")
        self.enter_context(self.client.background("iscsid --foreground"))
        self.client.wait_for("grep -q ISCSIADM /proc/net/unix")
        self.manage("-o new", "--login")

    def disconnect(self):
        self.manage("--logout", "-o delete")
