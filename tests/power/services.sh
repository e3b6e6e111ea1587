#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Usage, in a guest with --systemd --no-sm: [PATIENCE=SECONDS] services.sh [STEP...]
# With the package, opensm and IPoIB come back by themselves after a reset, a reboot and an
# rmmod, and the manual's way back to mlx4 works. With STEPs there is no reboot.
# Adapter 0 belongs to ifupdown, and adapter 1 to systemd-networkd. Adapter 0 manages the subnet
# of the first ports, and adapter 1 that of the second.
# shellcheck disable=SC2317
# shellcheck source=tests/lab/tap.sh
. "$(dirname "$0")/../lab/tap.sh"

CARDS=(0000:01:00.0 0000:02:00.0)
# As udev names both the RDMA devices and their first interfaces.
NAMES=(ibp1s0 ibp2s0)
# Each has the address 198.51.N.1, where N is its place here.
INTERFACES=(ibp1s0 ibp1s0.8123 bond0 bond1 across ibp2s0 storage bond2)

eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-60}))
	until "$@" &>"$scratch/out"; do
		((SECONDS < deadline)) && sleep 1 && continue
		journalctl --no-pager -n 200 | grep -Ev 'OpenSM|VLAN challenged' | tail -n 80
		systemctl --no-pager list-jobs
		ps -L -o pid,stat,wchan:32,args -C opensm || true
		grep -h ERR /var/log/opensm.*.log | cut -d ' ' -f 7- | uniq | tail -n 20
		ip -br address
		ip -br link
		grep . /sys/class/infiniband/*/ports/*/state || true
		fail "never true: $*"
	done
}

# IPoIB has a carrier only once opensm has let it join its broadcast group.
all_is_up() {
	local addresses index status=0
	addresses=$(ip -br -4 address)
	for index in "${!INTERFACES[@]}"; do
		[[ $addresses =~ ${INTERFACES[index]}(@[^ ]+)?\ +UP\ +198\.51\.$index\.1/24 ]] && continue
		echo "${INTERFACES[index]} is not up" && status=1
	done
	((status == 0)) && [ "$(wc -w </sys/class/net/across/bonding/slaves)" = 2 ]
}

drivers_are() {
	[ "$(readlink /sys/bus/pci/devices/0000:0[12]:00.0/driver | sed 's|.*/||' | xargs)" = "$*" ]
}

# opensm_of ADAPTER: its process, or 0.
opensm_of() {
	local guids
	read -ra guids </root/guids
	systemctl show --value --property=MainPID "opensm@${guids[$1]}"
}

has_no_opensm() {
	[ "$(opensm_of "$1")" = 0 ]
}

# The three ways to write a bond: it names its ports, they name it, and one that outlives a card.
configure_ifupdown() {
	cat >/etc/network/interfaces.d/ipoib <<-EOF
		auto ibp1s0 ibp1s0.8123 bond0 ibp1s0.8124 bond1 ibp1s0.8125 ibp2s0.8125 across
		iface ibp1s0 inet static
		address 198.51.0.1/24
		iface ibp1s0.8123 inet static
		address 198.51.1.1/24
		iface bond0 inet static
		address 198.51.2.1/24
		bond-slaves ibp1s0d1
		bond-mode active-backup
		bond-miimon 100
		iface ibp1s0.8124 inet manual
		bond-master bond1
		iface bond1 inet static
		address 198.51.3.1/24
		bond-slaves none
		bond-mode active-backup
		bond-miimon 100
		iface ibp1s0.8125 inet manual
		iface ibp2s0.8125 inet manual
		iface across inet static
		address 198.51.4.1/24
		bond-slaves ibp1s0.8125 ibp2s0.8125
		bond-mode active-backup
		bond-miimon 100
	EOF
}

configure_networkd() (
	cd /etc/systemd/network
	network() {
		printf '%s\n' '[Match]' "Name=$1" '[Network]' "${@:2}" >"50-$1.network"
	}
	netdev() {
		printf '%s\n' '[NetDev]' "Name=$1" "${@:2}" >"50-$1.netdev"
	}
	network ibp2s0 Address=198.51.5.1/24 IPoIB=storage
	netdev storage Kind=ipoib '[IPoIB]' PartitionKey=0x8123
	network storage Address=198.51.6.1/24
	network ibp2s0d1 Bond=bond2
	netdev bond2 Kind=bond '[Bond]' Mode=active-backup MIIMonitorSec=100ms
	# networkd cannot start a DHCPv6 client on an IPoIB bond, and then gives the bond no address.
	network bond2 Address=198.51.7.1/24 IPv6AcceptRA=no
)

install_the_package() {
	# The lab supplies the module.
	touch /etc/dkms/no-autoinstall
	packaging/deb
	expect 0 dpkg --install build/hermon-dkms_*.deb
	configure_ifupdown
	configure_networkd
	eventually test -e "/sys/class/infiniband/${NAMES[1]}"
	echo "$(ibstat -p "${NAMES[0]}" | head -n 1) $(ibstat -p "${NAMES[1]}" | tail -n 1)" >/root/guids
	echo "PORTS='$(</root/guids)'" >/etc/default/opensm
	# Of two opensms that both try to make this, one fails.
	mkdir -p /var/cache/opensm
	echo 'sweep_interval 2' >/etc/opensm/opensm.conf
	printf '%s,ipoib:ALL=full;\n' Default=0x7fff a=0x0123 b=0x0124 c=0x0125 >/etc/opensm/partitions.conf
	systemctl enable --now systemd-networkd
	# The devices came before their rules. Nothing but those rules loads IPoIB.
	udevadm trigger --subsystem-match=infiniband
}

services_start() {
	# The lab masks opensm.
	rm /run/systemd/system/opensm.service
	systemctl daemon-reload
	systemctl start opensm
	eventually all_is_up
}

is_new() {
	local index
	read -r index <"/sys/class/net/${NAMES[$1]}/ifindex" && [ "$index" != "$2" ]
}

reset() {
	local index other
	index=$(<"/sys/class/net/${NAMES[$1]}/ifindex")
	other=$(opensm_of $((1 - $1)))
	hca-ctl -a "$1" fatal
	eventually is_new "$1" "$index"
	eventually all_is_up
	[ "$(opensm_of $((1 - $1)))" = "$other" ] || fail "the other card's opensm was restarted"
}

ifupdown_follows_a_reset() {
	reset 0
}

networkd_follows_a_reset() {
	reset 1
}

opensm_waits_for_its_adapter() {
	local other
	other=$(opensm_of 1)
	devlink health set "pci/${CARDS[0]}" reporter fw auto_recover false
	hca-ctl -a 0 fatal
	eventually has_no_opensm 0
	expect 0 hermonctl take "${CARDS[0]}"
	devlink health set "pci/${CARDS[0]}" reporter fw auto_recover true
	eventually all_is_up
	[ "$(opensm_of 1)" = "$other" ] || fail "the other card's opensm was restarted"
}

save_the_cards() {
	expect 0 hermonctl take --persist --all
}

the_saved_cards_were_stopped_and_taken() {
	drivers_are hermon hermon || fail "hermon lacks a card"
	[ "$(hca-ctl -a 0 get hard-resets.running)$(hca-ctl -a 1 get hard-resets.running)" = 00 ] ||
		fail "an adapter was running at the reboot"
}

rmmod_leaves_the_cards_to_mlx4() {
	# The cards return one by one, so loading hermon must not end mlx4's waivers yet.
	sed -i '/^install hermon/d' /etc/modprobe.d/lab.conf
	lab-driver rules mlx4
	rmmod hermon
	eventually drivers_are mlx4_core mlx4_core
	eventually all_is_up
	expect 0 hermonctl take --force --all
	lab-driver rules hermon
	eventually all_is_up
}

sudo() {
	"$@"
}

the_manuals_way_back_works() {
	sed -n '/^## Go back/,/^## /p' docs/first-run.md | grep '^sudo ' >"$scratch/steps"
	has steps 'hermonctl release'
	lab-driver rules mlx4
	# shellcheck source=/dev/null
	. "$scratch/steps" <<<y
	drivers_are mlx4_core mlx4_core || fail "mlx4 lacks a card"
	[[ ! -e /usr/sbin/hermonctl && ! -e /sys/module/hermon ]] || fail "hermon is still there"
	eventually all_is_up
}

steps() {
	local step
	for step; do
		run_tests "$step" || touch /root/failed
		echo "# $(cut -d . -f 1 /proc/uptime) s after the boot; violations:" \
			"$(hca-ctl -a 0 get violations) $(hca-ctl -a 1 get violations)"
	done
	[ ! -e /root/failed ]
}

if [ -e /root/rebooted ]; then
	steps the_saved_cards_were_stopped_and_taken services_start rmmod_leaves_the_cards_to_mlx4 \
		the_manuals_way_back_works
elif (($#)); then
	steps install_the_package services_start && steps "$@"
else
	steps install_the_package services_start ifupdown_follows_a_reset networkd_follows_a_reset \
		opensm_waits_for_its_adapter save_the_cards || exit
	touch /root/rebooted
	reboot
	sleep 600
fi
