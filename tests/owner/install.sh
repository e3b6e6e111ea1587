#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Usage: tests/owner/sandbox tests/owner/install.sh [TEST...]
# make deb and make install, with the real dpkg, DKMS and compiler, but no running kernel.
# shellcheck source=tests/lab/tap.sh
. "$(dirname "$0")/../lab/tap.sh"
[[ $PWD = /hermon && -z $(ls /sys) ]] || fail "run this through tests/owner/sandbox"

OLD=$(</cache/kernel-6.1/release) NEW=$(</cache/kernel-6.12/release)

# A clone of the working tree, on a machine with no kernels.
prepare() {
	dpkg --purge hermon-dkms &>/dev/null
	rm -rf /lib/modules/* /sys/* /usr/src/* /var/lib/dkms/hermon
	mkdir "$scratch/origin" "$scratch/bin"
	cp -r Kbuild LICENSE Makefile README.md docs include packaging scripts src "$scratch/origin"
	cd "$scratch/origin" || exit
	git init -q . && git add . && git -c user.name=lab -c user.email=lab@invalid commit -qm all
	git clone -q "file://$PWD" "$scratch/my clone"
	cd "$scratch/my clone" || exit
	PATH=$scratch/bin:$PATH
	boot "$1"
}

# boot RELEASE: what uname says from now on.
boot() {
	# shellcheck disable=SC2016
	printf '#!/bin/sh\n[ "$1" != -r ] || exec echo %s\nexec /usr/bin/uname "$@"\n' "$1" \
		>"$scratch/bin/uname"
	chmod +x "$scratch/bin/uname"
}

# add_kernel 6.1|6.12: its headers, and the modules that hermon needs.
add_kernel() {
	local release
	release=$(<"/cache/kernel-$1/release")
	mkdir "/lib/modules/$release"
	ln -s "/cache/kernel-$1/build" "/lib/modules/$release"
	(cd "/cache/kernel-$1/lib/modules/$release" &&
		cp -r --parents modules.{order,builtin*} kernel/drivers/infiniband/core "/lib/modules/$release")
	depmod "$release"
}

# pretend_kernel RELEASE OPTION...: only its configuration.
pretend_kernel() {
	mkdir -p "/lib/modules/$1/build/include"
	printf 'CONFIG_%s=y\n' "${@:2}" >"/lib/modules/$1/build/.config"
}

is_loadable() {
	expect 0 modprobe --set-version "$1" --show-depends hermon
	has out "^insmod /lib/modules/${1//+/.}/updates/.*hermon.ko(.xz)? claim=0"
	expect 0 modinfo -k "$1" hermon
	has out "^vermagic: +${1//+/.} "
	lacks out '^alias:'
}

is_gone() {
	expect 0 find /etc /usr/{sbin,src,libexec,share/{doc,man},lib/{modules,modprobe.d,systemd,udev}} \
		/var/lib/dkms -name '*hermon*'
	lacks out .
}

test_the_package_follows_a_kernel_upgrade() {
	prepare "$OLD"
	add_kernel 6.1
	expect 0 make deb
	expect 0 dpkg --install build/hermon-dkms_*.deb
	has err 'no card has moved'
	is_loadable "$OLD"
	has out "^version: +$(dpkg-query -W -f '${Version}' hermon-dkms)$"
	expect 0 hermonctl --version
	has out "^hermonctl $(dpkg-query -W -f '${Version}' hermon-dkms)$"
	expect 0 dpkg-reconfigure hermon-dkms

	add_kernel 6.12
	expect 0 /etc/kernel/header_postinst.d/dkms "$NEW"
	is_loadable "$NEW"
	pretend_kernel 5.10.0 64BIT INFINIBAND_USER_ACCESS NET_DEVLINK
	expect 0 /etc/kernel/header_postinst.d/dkms 5.10.0

	mkdir /etc/hermon && echo 0000:01:00.0 >/etc/hermon/cards
	expect 0 dpkg --purge hermon-dkms
	is_gone
}

test_a_later_commit_upgrades_the_package() {
	prepare "$NEW"
	expect 0 make deb
	expect 0 dpkg --install build/hermon-dkms_*.deb
	mkdir /etc/hermon && echo 0000:01:00.0 >/etc/hermon/cards
	GIT_COMMITTER_DATE="$(($(date +%s) + 60)) -1100" \
		git -c user.name=lab -c user.email=lab@invalid commit -q --allow-empty -m later
	expect 0 make deb
	expect 0 dpkg --install --refuse-downgrade build/hermon-dkms_*.deb
	expect 0 dkms status
	[ "$(<"$scratch/out")" = "hermon/$(packaging/version): added" ] || fail "not the new version alone"
	[ -s /etc/hermon/cards ] || fail "the saved cards are lost"
	expect 2 make install
	has err 'the package hermon-dkms is installed'
	expect 0 dpkg --purge hermon-dkms
	is_gone
}

test_install_without_dkms() {
	prepare "$NEW"
	add_kernel 6.12
	mv /usr/sbin/dkms /usr/sbin/dkms.away
	trap 'mv /usr/sbin/dkms.away /usr/sbin/dkms' EXIT
	expect 0 make install
	has err 'after each kernel upgrade'
	is_loadable "$NEW"
	expect 0 make uninstall
	is_gone
}

test_install_says_what_to_do() {
	prepare 6.8.0-1
	pretend_kernel 5.15.0 64BIT INFINIBAND_USER_ACCESS NET_DEVLINK
	pretend_kernel 6.2.0 64BIT NET_DEVLINK
	mkdir -p /sys/firmware/efi/efivars
	printf '\6\0\0\0\0' >/sys/firmware/efi/efivars/SecureBoot-8be4df61
	expect 0 make install
	has err 'Install linux-headers-6.8.0-1'
	has err 'Linux 5.15.0 is not supported. Install and boot 6.1'
	has err 'Linux 6.2.0 lacks CONFIG_INFINIBAND_USER_ACCESS'
	lacks err 'Secure Boot'

	printf '\6\0\0\0\1' >/sys/firmware/efi/efivars/SecureBoot-8be4df61
	pretend_kernel 9.0.0 64BIT INFINIBAND_USER_ACCESS NET_DEVLINK
	expect 2 make install
	has err 'the build for Linux 9.0.0 failed.*update hermon'
	has err 'Secure Boot is on'
	expect 0 make uninstall
	is_gone
}

test_destdir_only_copies() {
	prepare "$NEW"
	expect 0 make install DESTDIR="$scratch/a root"
	is_gone
	expect 0 "$scratch/a root/usr/sbin/hermonctl" status
	expect 0 mandoc -T lint -W warning "$scratch/a root/usr/share/man/man8/hermonctl.8"
	expect 0 udevadm verify "$scratch/a root"/usr/lib/udev/rules.d/*
	expect 0 make uninstall DESTDIR="$scratch/a root"
	expect 0 find "$scratch/a root" ! -type d
	lacks out .
}

run_tests "$@"
