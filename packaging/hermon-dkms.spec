# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# packaging/rpm builds this, and defines the version.
Name: hermon-dkms
Version: %{hermon_version}
Release: %{hermon_revision}
Summary: InfiniBand and Ethernet driver for Mellanox ConnectX to ConnectX-3 Pro
License: GPL-2.0-only OR Linux-OpenIB
BuildArch: noarch
Requires: dkms >= 3.0.10, iproute, kmod, python3 >= 3.9, util-linux
Requires(preun): dkms, iproute, kmod, python3
Recommends: rdma-core, libibverbs
Suggests: ethtool, libibverbs-utils, infiniband-diags, opensm, perftest

%global source_dir /usr/src/hermon-%{version}

%description
The source of the hermon module, which DKMS builds for each kernel, and
hermonctl, which moves a card between mlx4 and hermon. Installing this
package takes no card from mlx4.

%install
%{_sourcedir}/packaging/stage %{buildroot} %{version}

%preun
# An upgrade leaves the cards running on the old module.
[ "$1" != 0 ] || %{source_dir}/setup release
%{source_dir}/setup unbuild

%postun
if [ "$1" = 0 ]; then
	rm -rf /etc/hermon
	[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
fi

%posttrans
# Not at the post step: in an upgrade the old package's preun comes after that, and would
# remove the new module if the two have the same version.
%{source_dir}/setup build

%files
%{source_dir}
/usr/lib/modprobe.d/hermon.conf
/usr/lib/systemd/system/hermon*.service
/usr/lib/systemd/system/opensm@.service.d
/usr/lib/systemd/system/sysinit.target.wants/hermon.service
/usr/lib/udev/rules.d/81-hermon.rules
/usr/libexec/hermon
/usr/sbin/hermonctl
/usr/share/doc/hermon
/usr/share/hermon
/usr/share/man/man8/hermonctl.8*
