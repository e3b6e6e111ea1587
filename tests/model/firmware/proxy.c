// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands with which the PF's driver reaches into a virtual function. */
#include <inttypes.h>

#include "pci/sriov.h"
#include "queues/event.h"

#define ACCESS_FUNCTION		0x7f
#define ACCESS_UNIT		256
/* One real card took nearly 10 s to give up on an address. */
#define SLOW_FAILURE		(9900 * MSEC)

enum { GENERATED_EQ = FIELD(0, 25, 16), GENERATED_FUNCTION = FIELD(0, 7, 0) };

/* One end of a copy. */
struct place {
	struct function *function;
	u64 address;
};

static bool find_place(struct hca *hca, const struct command *command, u64 parameter,
		       struct place *place)
{
	place->address = parameter & ~(u64)ACCESS_FUNCTION;
	if (place->address % PAGE_BYTES)
		return refuse(hca, false, RULE_ACCESS_MEM, "%#" PRIx64 " does not start a page",
			      place->address);
	place->function = function_named(hca, command, parameter & ACCESS_FUNCTION);
	return place->function;
}

static enum status access_mem(struct hca *hca, struct command *command)
{
	u32 bytes = command->in_modifier;
	struct place from, to;
	u8 data[PAGE_BYTES];

	if (!sriov_offered(hca))
		return command_not_offered(hca, command);
	g_string_append_printf(command->notes, " to=0x%" PRIx64, command->out_address);
	if (!bytes || bytes % ACCESS_UNIT || bytes > sizeof(data))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_ACCESS_MEM, "a copy of %u bytes",
			      bytes);
	if (!find_place(hca, command, command->in_value, &from) ||
	    !find_place(hca, command, command->out_address, &to))
		return STATUS_BAD_PARAMETER;

	hca->blame.function = from.function->number ?: to.function->number;
	vf_try_resume(from.function);
	vf_try_resume(to.function);
	if (!dma_read(from.function, from.address, data, bytes) ||
	    !dma_write(to.function, to.address, data, bytes)) {
		channel_interrupt(hca->functions[hca->blame.function], false);
		return STATUS_INTERNAL;
	}
	channel_note_copy(from.function, from.address, false);
	channel_note_copy(to.function, to.address, true);
	return STATUS_OK;
}

static bool is_unreachable(struct hca *hca, u64 parameter)
{
	unsigned int number = parameter & ACCESS_FUNCTION;

	if (!number || number > hca->sriov->served)
		return false;
	vf_try_resume(hca->functions[number]);
	return !dma_enabled(hca->functions[number]) ||
	       !dma_reaches(hca->functions[number], parameter - number);
}

static u64 access_cost(struct hca *hca, const struct command *command)
{
	if (!hca->sriov->slow_failure)
		return 0;
	if (is_unreachable(hca, command->in_value) || is_unreachable(hca, command->out_address))
		return SLOW_FAILURE;
	return 0;
}

static const struct layout_field eqe_fields[] = {
	NAMED(EQE_TYPE), NAMED(EQE_SUBTYPE), NAMED(EQE_DATA),
};

static const struct layout eqe_layout = PARTIAL_LAYOUT(EQE_BYTES - sizeof(u32), eqe_fields);

static enum status gen_eqe(struct hca *hca, struct command *command)
{
	u8 modifier[sizeof(u32)], eqe[EQE_BYTES];
	const struct function *function;
	u32 eqn;

	if (!sriov_offered(hca))
		return command_not_offered(hca, command);
	store32(modifier, command->in_modifier);
	eqn = get(modifier, GENERATED_EQ);
	function = function_named(hca, command, get(modifier, GENERATED_FUNCTION));
	if (!function)
		return STATUS_BAD_PARAMETER;
	hca->blame.function = function->number;
	if (!eq_owned(hca, eq_id(function, eqn)))
		return refuse(hca, STATUS_BAD_STATE, RULE_GEN_EQE, "GEN_EQE to EQ %u", eqn);
	hca_junk(hca, eqe, sizeof(eqe));
	memcpy(eqe, command->in, eqe_layout.size);
	eq_deliver(hca, eq_id(function, eqn), eqe);
	return STATUS_OK;
}

static const struct command_type commands[] = {
	{ "ACCESS_MEM", 0x02e, .run = access_mem, .cost = access_cost },
	{ "GEN_EQE", 0x058, .in = &eqe_layout, .run = gen_eqe },
};

static void create(struct hca *hca)
{
	commands_register(hca, commands, ARRAY_SIZE(commands));
	setting_register(hca, "slow-access-failure", &hca->sriov->slow_failure, 1,
			 "ACCESS_MEM takes 9.9 s if it cannot reach a VF's memory");
}

const struct part proxy_part = { .create = create };
