# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In the lab's tree: the benchmark's programs and modules, for kernel 6.12.

out := /hermon/build/bench
kernel := /cache/kernel-6.12

.PHONY: all programs
all: programs $(addprefix $(out)/,hermon.s mlx4_core.s mlx4_ib.s)
programs: $(addprefix $(out)/,work traffic kernel/floor.ko)

# For finding the drivers' barriers.
$(out)/hermon.s: /hermon/build/6.12/modules/hermon.ko | $(out)/work
	objdump -d -j .text --no-show-raw-insn $< >$@

$(out)/mlx4_%.s: $(kernel)/release | $(out)/work
	objdump -d -j .text --no-show-raw-insn \
		$$(find $(kernel)/lib/modules/*/kernel/ -name mlx4_$*.ko) >$@

$(out)/work $(out)/traffic: $(out)/%: %.c need.h ../guest/kverbs/meter.h ../qemu/channel.h
	mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Wextra -Wno-missing-field-initializers -Werror -I.. -o $@ $< \
		-libverbs -Wl,--no-as-needed -lmlx4

# Kbuild before 6.13 writes beside the sources, so it is given links to them.
$(out)/kernel/floor.ko: $(wildcard kernel/*) ../guest/kverbs/meter.h ../qemu/channel.h
	mkdir -p $(@D)
	ln -sf $(abspath $(wildcard kernel/*)) $(@D)
	$(MAKE) -C $(kernel)/build M=$(@D) CONFIG_DEBUG_INFO_BTF_MODULES= modules
