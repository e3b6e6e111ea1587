#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In a guest with --systemd --no-sm: opensm and IPoIB's addresses come back by themselves
# after a reset. Adapter 0 has opensm and belongs to ifupdown; adapter 1 to systemd-networkd.
set -euo pipefail

# As udev names both the RDMA devices and their first interfaces.
NAMES=(ibp1s0 ibp2s0)

eventually() {
	local deadline=$((SECONDS + 60))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) && sleep 1 && continue
		journalctl --no-pager -n 60
		systemctl --no-pager list-jobs
		ps -L -o pid,stat,wchan:32,args -C opensm || true
		ip address
		grep . /sys/class/infiniband/*/ports/1/state
		echo "never true: $*" && exit 1
	done
}

say() {
	echo "$* ($(cut -d . -f 1 /proc/uptime) s)" >&2
}

# IPoIB has a carrier only once opensm has let it join its broadcast group.
is_up() {
	grep -q ACTIVE "/sys/class/infiniband/${NAMES[$1]}/ports/1/state" &&
		ip address show "${NAMES[$1]}" | tr -d '\n' | grep -q "LOWER_UP.* 198.51.10$1.1/24"
}

is_new() {
	local index
	read -r index <"/sys/class/net/${NAMES[$1]}/ifindex" && [ "$index" != "$2" ]
}

configure() {
	cp packaging/*.rules /etc/udev/rules.d
	cp packaging/hermon-ifup@.service /etc/systemd/system
	install -D -m 644 packaging/opensm-stop.conf /etc/systemd/system/opensm@.service.d/hermon.conf
	printf 'auto %s\niface %s inet static\naddress 198.51.100.1/24\n' "${NAMES[0]}"{,} \
		>/etc/network/interfaces.d/ipoib
	printf '[Match]\nName=%s\n[Network]\nAddress=198.51.101.1/24\n' "${NAMES[1]}" \
		>/etc/systemd/network/50-ipoib.network
	eventually test -e "/sys/class/infiniband/${NAMES[0]}"
	echo "PORTS=$(ibstat -p "${NAMES[0]}" | head -n 1)" >/etc/default/opensm
	echo 'sweep_interval 2' >/etc/opensm/opensm.conf
	udevadm control --reload
}

say "booted"
[ -e /root/rebooted ] || configure
# The lab masks opensm.
rm /run/systemd/system/opensm.service
systemctl daemon-reload
# The devices came before their rules. Nothing but those rules loads IPoIB.
[ -e /root/rebooted ] || udevadm trigger --subsystem-match=infiniband
systemctl start opensm systemd-networkd
eventually is_up 0
eventually is_up 1
say "configured"

if [ -e /root/rebooted ]; then
	for adapter in 0 1; do
		[ "$(hca-ctl -a $adapter get hard-resets.running)" = 0 ]
	done
	echo "ACTIVE after the reboot" && exit
fi

for adapter in 0 1; do
	index=$(<"/sys/class/net/${NAMES[adapter]}/ifindex")
	hca-ctl -a $adapter fatal
	eventually is_new $adapter "$index"
	eventually is_up 0
	eventually is_up 1
	echo "restored after a reset of adapter $adapter"
	say "reset"
done
touch /root/rebooted
reboot
sleep 600
