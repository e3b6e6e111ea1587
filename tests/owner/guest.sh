#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In the guest of tests/owner/package, once for each of four boots: what an owner does, on
# a machine where mlx4 has both cards. Boots are slow, so a failed step does not end the run.
# shellcheck disable=SC2317
# shellcheck source=tests/lab/tap.sh
. "$(dirname "$0")/../lab/tap.sh"
cd /root || exit

A=0000:01:00.0 B=0000:02:00.0

drivers_are() {
	local found
	found=$(readlink /sys/bus/pci/devices/{$A,$B}/driver | sed 's|.*/||' | xargs)
	[ "$found" = "$*" ] || fail "the drivers are '$found', not '$*'"
}

eventually() {
	local deadline=$((SECONDS + 45))
	until "$@" &>/dev/null; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.5
	done
}

# What scripts read, under the names that udev gives.
identity() {
	eventually test -e /sys/class/infiniband/ibp1s0 -a -e /sys/class/net/ibp1s0
	eventually test -e /sys/bus/pci/devices/$A/infiniband_mad
	grep . /sys/class/infiniband/ibp1s0/{fw_ver,hca_type,hw_rev,board_id,node_guid}
	ibstat ibp1s0 | grep -E 'CA|version|GUID|ports'
}

install_takes_no_card() {
	eventually test -e /sys/class/infiniband/ibp2s0
	drivers_are mlx4_core mlx4_core
	identity >identity.mlx4
	# Only the package may supply hermon. mlx4 runs beside it, so the model's waivers stay.
	rm -r /hermon/{src,include,packaging,Kbuild,scripts/hermonctl} /lib/modules/*
	sed -i '/^install hermon/d' /etc/modprobe.d/lab.conf
	tar -C /lib/modules -xf /share/6.12.tar
	tar -C /var/lib/dkms -xf /share/compiled.tar
	expect 0 dpkg --install /share/hermon-dkms_*.deb
	expect 0 modprobe hermon
	[ "$(</sys/module/hermon/parameters/claim)" = N ] || fail "hermon claims cards"
	drivers_are mlx4_core mlx4_core
	rmmod hermon
}

a_card_in_use_is_refused() {
	ip link set ibp1s0 up
	trap 'ip link set ibp1s0 down' EXIT
	exec 7<>"/dev/infiniband/$(ls /sys/bus/pci/devices/$A/infiniband_verbs)"
	expect 1 hermonctl take ibp1s0 7>&-
	has err 'interface ibp1s0 is up'
	has err "process $BASHPID .* has it open"
	drivers_are mlx4_core mlx4_core
}

fault_has_struck() {
	[ "$(hca-ctl -a 1 get faults-armed)" = 0 ]
}

a_failed_probe_gives_the_card_back() {
	hca-ctl -a 1 fail-command INIT_HCA 1
	# The probe tries once more, after a reset that takes a second.
	(eventually fault_has_struck && hca-ctl -a 1 fail-command INIT_HCA 1) &
	expect 1 hermonctl take 02:00.0
	has err 'INIT_HCA.* failed'
	has err 'back with mlx4_core'
	drivers_are mlx4_core mlx4_core
	expect 0 hermonctl report -o - $B
	has out "hermon_command: $B INIT_HCA .*status=0x01"
}

the_card_looks_as_it_did() {
	expect 0 hermonctl take --persist 01:00.0
	drivers_are hermon mlx4_core
	identity | diff identity.mlx4 -
	eventually grep -q INIT /sys/class/infiniband/ibp1s0/ports/1/state
	expect 0 hermonctl status
	cp "$scratch/out" /share/status.txt
	has out 'port 1 +INIT: .*no subnet manager'
	has out 'health +healthy'
	has out 'qps +[1-9][0-9]* of [1-9]'
	lacks out note
}

the_name_mlx4_0_can_be_kept() {
	# The rule as the manual gives it.
	grep '^ACTION.*NAME_FIXED' /hermon/docs/from-mlx4.md | sed "s/$A/$B/" \
		>/etc/udev/rules.d/59-rdma-name.rules
	trap 'rm /etc/udev/rules.d/59-rdma-name.rules' EXIT
	udevadm control --reload
	expect 0 hermonctl take $B
	udevadm settle
	drivers_are hermon hermon
	expect 0 ibv_devinfo -d mlx4_0
}

selftest_and_report() {
	local guid
	lab-sm start
	trap 'lab-sm stop' EXIT
	expect 0 hermonctl selftest ibp1s0
	cp "$scratch/out" /share/selftest.txt
	for name in commands events vector_0 loopback_1; do
		has out "$name +passed"
	done
	expect 0 hermonctl report -o - $A
	cp "$scratch/out" /share/report.json
	has out '"QUERY_DEV_CAP": "[0-9a-f]{512}"'
	has out '"QUERY_PORT_1": "[0-9a-f]{32}0+"'
	has out "hermon_command: $A RUN_FW"
	guid=$(</sys/class/infiniband/ibp1s0/node_guid)
	lacks out "$guid|${guid//:/}"
}

# From here, an interface in another namespace shows only as a QP.
users_out_of_sight_are_found() {
	lab-sm start
	trap 'lab-sm stop; ip netns delete hidden' EXIT
	ip netns add hidden
	ip link set ibp1s0 netns hidden up
	expect 1 hermonctl release $A
	has err 'process [0-9]+ .opensm. has it open'
	has err "the kernel's .*ib_ipoib.* has 1 connected QP"
}

only_the_saved_card_is_taken() {
	eventually test -e /sys/class/infiniband/ibp2s0
	drivers_are hermon mlx4_core
	identity | diff identity.mlx4 -
	expect 0 dmesg
	has out "mlx4_core.*$B"
	lacks out "mlx4_core.*$A"
}

perftest() {
	local server
	lab-sm start
	trap 'lab-sm stop' EXIT
	ulimit -l unlimited
	timeout 60 ib_write_bw -F -n 10 -d ibp2s0 &
	server=$!
	eventually grep -qi ":4853 .* 0A " /proc/net/tcp /proc/net/tcp6
	expect 0 timeout 60 ib_write_bw -F -n 10 -d ibp1s0 localhost
	has out '^ 65536 +10 +[0-9]'
	wait $server
}

a_new_kernel_gets_the_module() {
	local release
	release=$(</share/kernel/release)
	ln -s /share/kernel /cache/kernel-latest
	tar -C /lib/modules -xf /share/latest.tar
	expect 0 /etc/kernel/header_postinst.d/dkms "$release"
	expect 0 modinfo -k "$release" hermon
	expect 0 kexec --load /share/kernel/vmlinuz --initrd=/share/kernel/initramfs --reuse-cmdline
}

the_new_kernel_runs() {
	[ "$(uname -r)" = "$(</share/kernel/release)" ] || fail "this is $(uname -r)"
}

without_the_module_mlx4_has_the_card() {
	eventually test -e /sys/class/infiniband/ibp1s0
	drivers_are mlx4_core mlx4_core
	expect 0 journalctl -b -u hermon
	has out 'It is not built for Linux .*dkms autoinstall'
	expect 0 dkms autoinstall
	expect 0 systemctl restart hermon
}

purge_gives_the_card_back() {
	drivers_are hermon mlx4_core
	expect 0 dpkg --purge hermon-dkms
	drivers_are mlx4_core mlx4_core
	identity | diff identity.mlx4 -
	expect 0 find /etc /sys/module -maxdepth 1 -name 'hermon*'
	lacks out .
	expect 0 find /lib/modules/ -name 'hermon*'
	lacks out .
}

steps() {
	local step
	for step; do
		run_tests "$step" || touch failed
		echo "# $(cut -d . -f 1 /proc/uptime) s after the boot"
	done
}

echo >>boots
case $(wc -l <boots) in
1)
	steps install_takes_no_card
	[ ! -e failed ] || exit 1
	steps a_card_in_use_is_refused a_failed_probe_gives_the_card_back the_card_looks_as_it_did \
		the_name_mlx4_0_can_be_kept selftest_and_report users_out_of_sight_are_found
	[ -e /etc/hermon/cards ] && systemctl reboot && sleep 600
	;;
2)
	steps only_the_saved_card_is_taken perftest a_new_kernel_gets_the_module
	[ "$(</sys/kernel/kexec_loaded)" = 1 ] && systemctl kexec && sleep 600
	;;
3)
	steps the_new_kernel_runs only_the_saved_card_is_taken perftest
	# A reboot starts the first kernel again.
	dkms uninstall "hermon/$(dpkg-query -W -f '${Version}' hermon-dkms)" \
		-k "$(</cache/kernel-6.12/release)" >/dev/null && systemctl reboot && sleep 600
	;;
4)
	steps without_the_module_mlx4_has_the_card purge_gives_the_card_back
	[ ! -e failed ]
	;;
esac
