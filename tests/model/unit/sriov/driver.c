// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enough of a PF's driver for the tests. */
#include "vfs.h"

#define EQC_PAGES	32	/* for 1024 contexts */

void map_eq_tables(struct rig *rig)
{
	u8 *list = rig_inbox(rig);
	unsigned int count = 0;

	for (u64 page = 1; page < EQC_PAGES; page++) {
		rig_block(list, count++, rig_icm_address(EQC) + page * PAGE, rig_alloc(PAGE), 0);
		rig_block(list, count++, rig_icm_address(EQ_CMPT) + page * PAGE, rig_alloc(PAGE),
			  0);
	}
	assert_ok(rig_boxed(rig, MAP_ICM, count));
}

void pf_rigs(const char *options)
{
	static const struct edit system_eqs[] = {
		{ INIT, FIELD(0x84, 4, 0), 0x1f }, { INIT, FIELD(0x88, 11, 0), 1024 }, {}
	};
	g_autofree char *all = g_strconcat(RIG_SMALL ",vfs=4,", options, NULL);

	link_rig(rig_new(all), system_eqs);
	map_eq_tables(a);
}

void enable_vfs(struct rig *rig, unsigned int count)
{
	if (count)
		rig_config_write(rig, SRIOV_COUNT, 2, count);
	rig_config_write(rig, SRIOV_CONTROL, 2, count ? VF_ENABLE | VF_MEMORY : 0);
}

u8 make_vf_eq(unsigned int function, u32 eqn, unsigned int vector)
{
	vf_config(function, 0x04, 0x0004);
	vf_config(function, HCA_CAP_MSIX + 2, 0x8000);
	rig_vf(a, function)->eq_ring = AS(function, rig_eq_context(a, RIG_LOG_EQES, vector));
	return rig_command(a, SW2HW_EQ, 0, eqn, a->inbox | function, 0);
}

const u8 *vf_event(unsigned int function, u32 index)
{
	const u8 *eqe = rig_memory(rig_vf(a, function)->eq_ring + index * EQE_BYTES);

	return get(eqe, EQE_OWNER) ? NULL : eqe;
}

void vf_rigs(const char *options)
{
	pf_rigs(options);
	enable_vfs(a, 2);
	assert_ok(make_vf_eq(1, EQ, 1));
	assert_ok(make_vf_eq(2, EQ, 2));
	assert_ok(bare(ARM_COMM_CHANNEL, 0));
}

u32 vf_read(unsigned int function, u32 offset)
{
	u8 data[4];

	hca_api.vf_bar_read(a->hca, function, offset, data, sizeof(data));
	return load32(data);
}

void vf_write(unsigned int function, u32 offset, u32 value)
{
	u8 data[4];

	store32(data, value);
	hca_api.vf_bar_write(a->hca, function, offset, data, sizeof(data));
}

void vf_config(unsigned int function, unsigned int offset, u16 value)
{
	u16 little = htole16(value);

	if (hca_api.vf_config_write(a->hca, function, offset, sizeof(value), value))
		memcpy(rig_vf(a, function)->config + offset, &little, sizeof(little));
}

/* The bus-master bit stays set, as it is once a host has restored it. */
void flr(unsigned int function)
{
	vf_config(function, HCA_CAP_EXPRESS + 8, 0x8000);
}

u64 vf_counter(unsigned int function, const char *name)
{
	g_autofree char *whole = g_strdup_printf("function%u.%s", function, name);

	return rig_counter(a, whole);
}

u8 bare(u16 opcode, u32 modifier)
{
	return rig_command(a, opcode, 0, modifier, 0, 0);
}

u8 copy(u64 from, u64 to, u32 bytes)
{
	return rig_command(a, ACCESS_MEM, 0, bytes, from, to);
}

const u8 *last_event(enum event_type type)
{
	const u8 *found = NULL;

	for (u32 i = 0, count = count_events(a); i < count; i++)
		if (get(a->event[i], EQE_TYPE) == type)
			found = a->event[i];
	a->events = 0;
	return found;
}

struct qp *prepare_vf_qp(unsigned int function, enum qp_service service)
{
	struct qp *qp = AS(function, prepare_qp(a, service));

	put(qp->context, PRIMARY(PATH_GID_INDEX), function);
	put(qp->context, CONTEXT_FORCE_GID, service == SERVICE_UD);
	return qp;
}

struct qp *start_as(unsigned int function, struct qp *qp)
{
	rig_act_as(a, function);
	start_qp(qp);
	rig_act_as(a, 0);
	return qp;
}

void post_as(unsigned int function, struct qp *qp, struct wqe w)
{
	rig_act_as(a, function);
	post(qp, w);
	rig_act_as(a, 0);
}

struct pair make_vf_pair(unsigned int from, unsigned int to, enum qp_service service)
{
	struct pair p;

	p.x = prepare_vf_qp(from, service);
	p.y = prepare_vf_qp(to, service);
	p.near = AS(from, make_region(a, MTU, ALL_RIGHTS));
	p.far = AS(to, make_region(a, MTU, ALL_RIGHTS));
	aim(p.x, p.y);
	aim(p.y, p.x);
	start_as(from, p.x);
	start_as(to, p.y);
	return p;
}
