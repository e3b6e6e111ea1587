# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# libFuzzer on the model, in the lab's tree. T=NAME picks one of the targets.
#
#   make check                a short run of each, with SEED=1
#   make long [MINUTES=10]    a long one with a new seed; it keeps its finds in O/corpus
#   make coverage             the lines of the model that the inputs in O/corpus reach

O ?= ../../build/fuzz
MODEL ?= ../model
T := registers mailboxes contexts wqes packets ethernet-commands ethernet-wqes frames \
	functions switch
SEED := 1
MINUTES := 10

# The recorded tests that each target starts from, and the length of its short run.
registers := adapter 1000
mailboxes := adapter 1000
contexts := queues 5000
wqes := queues 5000
packets := queues 5000
ethernet-commands := ethernet 2000
ethernet-wqes := ethernet 2000
frames := ethernet 2000
functions := sriov 2000
switch := switch 5000

out := $(abspath $(O))
CC := clang
CFLAGS := -std=gnu11 -g -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Werror -D_GNU_SOURCE -I$(MODEL) -MMD -MP \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
LDLIBS := $(shell pkg-config --libs glib-2.0) -lz
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
LINK = $(CC) -fuse-ld=lld -o $@ $^ $(LDLIBS)

model := hca.c $(addsuffix /*.c,core pci firmware queues links ethernet switch)
adapter_tests := unit/*.c
queues_tests := unit/host.c unit/driver.c unit/report.c unit/queues/*.c
ethernet_tests := unit/host.c unit/driver.c unit/report.c unit/ethernet/*.c \
	$(patsubst %,unit/queues/%.c,driver link wqes)
sriov_tests := unit/host.c unit/driver.c unit/report.c unit/sriov/*.c \
	$(patsubst %,unit/queues/%.c,driver link wqes)
switch_tests := unit/host.c unit/driver.c unit/report.c unit/switch/*.c

objects = $(patsubst $(MODEL)/%.c,$(out)/$(1)/%.o,$(wildcard $(addprefix $(MODEL)/,$(2))))
own = $(patsubst %,$(out)/own/%.o,memory script $(1))
fuzzer := $(call own,fuzz host mend mutate play play_switch)
seeds = $(out)/seeds/$(word 1,$($(1)))
fuzz = $(out)/fuzz --target=$(1) -max_len=65536 -timeout=20 -artifact_prefix=$(out)/$(1)-

# One input frees less than this, and a small quarantine is quicker.
export ASAN_OPTIONS := quarantine_size_mb=16
export UBSAN_OPTIONS := print_stacktrace=1

.PHONY: check long coverage
.SECONDARY:
.SECONDEXPANSION:

check: $(addprefix check-,$(T))
long: $(addprefix long-,$(T))
coverage: $(addprefix coverage-,$(T))

check-%: $(out)/fuzz $$(call seeds,$$*)
	@rm -rf $(out)/short/$* && mkdir -p $(out)/short/$*
	@$(call fuzz,$*) -seed=$(SEED) -reload=0 -runs=$(word 2,$($*)) \
		$(out)/short/$* $(call seeds,$*) \
		2>$(out)/$*.log || { grep -v '^#[0-9]' $(out)/$*.log; echo 'not ok - $*'; exit 1; }
	@echo "ok - $*, seed $(SEED): $$(grep DONE $(out)/$*.log | tr -d '#')"

long-%: $(out)/fuzz $$(call seeds,$$*)
	@mkdir -p $(out)/corpus/$*
	$(call fuzz,$*) -max_total_time=$$((60 * $(MINUTES))) $(out)/corpus/$* $(call seeds,$*)

coverage-%: $(out)/cover $$(call seeds,$$*)
	@mkdir -p $(out)/corpus/$*
	LLVM_PROFILE_FILE=$(out)/$*.profraw $< --target=$* -runs=0 -verbosity=0 \
		$(out)/corpus/$* $(call seeds,$*)
	llvm-profdata merge -o $(out)/$*.profdata $(out)/$*.profraw
	llvm-cov report --show-region-summary=false --instr-profile=$(out)/$*.profdata $<

$(out)/fuzz: $(fuzzer) $(call objects,guided,$(model))
	$(LINK) $(SANITIZE) -fsanitize=fuzzer

$(out)/cover: $(fuzzer) $(call objects,covered,$(model))
	$(LINK) -fprofile-instr-generate -fsanitize=fuzzer

$(out)/record-%: $(call own,record wrap wrap_switch) $$(call objects,plain,$$($$*_tests)) \
		$(call objects,guided,$(model))
	$(LINK) $(SANITIZE) -lcmocka -Wl,--wrap=hca_api,--wrap=switch_api

$(out)/seeds/%: $(out)/record-%
	@rm -rf $@ $@.new && mkdir -p $@.new
	cd $@.new && $< >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.new $@

$(out)/guided/%.o: $(MODEL)/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -O1 $(SANITIZE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(out)/covered/%.o: $(MODEL)/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -O1 -fprofile-instr-generate -fcoverage-mapping -c -o $@ $<

$(out)/plain/%.o: $(MODEL)/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

$(out)/own/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -O2 -c -o $@ $<

-include $(shell find $(out) -name '*.d' 2>/dev/null)
