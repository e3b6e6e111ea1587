#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# As work.sh, with Ethernet on port 1.
set -euo pipefail

step() {
	hca-ctl -a 0 mark "$1"
}

has_rules() {
	[ "$(hca-ctl -a 0 get managed-steering)" = 1 ]
}

reach() {
	ping -c 1 -i 0.2 -w 30 "$1" >/dev/null
}

# Runs a command at both ends, with % as the end's number.
both() {
	ip "${@//%/1}"
	ip -n far "${@//%/2}"
}

tcp() {
	ip netns exec far socat -u TCP-LISTEN:5000,reuseaddr /dev/null &
	reach "$1"
	head -c 1M /dev/zero | socat -u - "TCP:$1:5000,retry=50,interval=0.1"
	wait $!
}

step up
ip netns add far
far=(/sys/bus/pci/devices/0000:02:00.0/net/*)
ip link set "${far[0]##*/}" netns far name eth0
both address add 192.0.2.%/28 dev eth0
both link set eth0 up
tcp 192.0.2.2

step vlan
both link add vlan link eth0 up type vlan id 5
both address add 192.0.2.2%/28 dev vlan
tcp 192.0.2.22
both link delete vlan

step vxlan
both link add vxlan up type vxlan id 5 dev eth0 group 239.0.0.1 dstport 4789
both address add 192.0.2.4%/28 dev vxlan
tcp 192.0.2.42
both link delete vxlan

step filters
bridge fdb add 02:00:00:00:00:99 dev eth0
for mode in allmulticast promisc; do
	ip link set eth0 $mode on
	reach 192.0.2.2
	ip link set eth0 $mode off
done
if has_rules; then
	ethtool -N eth0 flow-type udp4 dst-port 7000 action 1 loc 0
fi

step settings
ethtool -A eth0 rx off
dcb pfc set dev eth0 prio-pfc 3:on
ethtool -m eth0 >/dev/null
ip link set eth0 mtu 9000
tcp 192.0.2.2

step verbs
ip -n far link set eth0 netns 1 name far
ip link set far mtu 9000 up
devices=(/sys/class/infiniband/*)
until [ "$(cat "${devices[@]/%//ports/1/state}" | grep -c ACTIVE)" = 2 ]; do
	sleep 0.1
done
# IPv6 joins its groups a moment after the link is up, which must not fall into a later step.
for name in eth0 far; do
	until ip -6 address show dev $name scope link -tentative | grep -q inet6; do
		sleep 0.1
	done
done
cases=(transfer.{rc,uc,ud}_inline_send multicast.members_come_and_go)
if has_rules; then
	cases+=(raw.{checksums,by_port,default,sniffer} rss.by_port)
fi
for name in "${cases[@]}"; do
	step "$name"
	"$LAB_BIN/verbs-test" "${devices[0]##*/}:1" "${devices[1]##*/}:1" "$name"
done

step unload
lab-driver unload
