# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-m := hermon.o

hermon-y := \
	$(addprefix src/fw/, caps.o cmd.o hcr.o names.o port.o query.o reset.o state.o) \
	$(addprefix src/mem/, buf.o hca.o icm.o loan.o mtt.o pool.o profile.o quota.o range.o \
		uar.o) \
	$(addprefix src/event/, completion.o counters.o demux.o eq.o irq.o rescue.o route.o \
		source.o) \
	$(addprefix src/verbs/, account.o ah.o cq.o cq_error.o cq_event.o cq_poll.o cq_resize.o \
		detail.o device.o flush.o ipoib.o mad.o mcast.o mpt.o mr.o pd.o port.o port_event.o \
		qp.o qp_event.o qp_modify.o qp_query.o qp_recv.o qp_send.o qp_special.o query.o \
		ring.o selftest.o shape.o srq.o stats.o trap.o ucontext.o user.o work.o) \
	$(addprefix src/pci/, bringup.o devlink.o errors.o function.o health.o main.o reporters.o)

ccflags-y := -I$(src)/include -I$(obj)

# Feature probes. The first run has no probe in it, so that a broken compiler is an error
# and not a kernel without features. Naming the release makes another kernel probe again.
try-probe = $(CC) $(c_flags) -w -fsyntax-only $<
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(try-probe) && { \
	echo "/* Found in $(KERNELRELEASE) */"; \
	for name in $$(sed -n 's/^.ifdef PROBE_//p' $<); do \
		if $(try-probe) -DPROBE_$$name 2>/dev/null; then \
			echo "$(pound)define HAVE_$$name"; \
		fi; \
	done; } > $@

$(obj)/hermon_features.h: $(src)/src/probes.c FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/, $(hermon-y)): $(obj)/hermon_features.h
targets += hermon_features.h
GCOV_PROFILE_hermon_features.o := n
