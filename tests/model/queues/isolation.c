// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What crosses from one function to another. The card trusts the PF's driver, and is not known
 * to check any of this, so the model reports it and carries on.
 */
#include "ethernet/ethernet.h"

/* By the drivers' convention, only the QPs that carry MADs between functions have these. */
#define FIRST_RESERVED_QKEY	0xffff0000u
#define PROXIES_PER_PORT	2

u64 function_objects(const struct function *owner)
{
	u64 count = owner->eqs;

	for (enum object_kind kind = 0; kind < KINDS; kind++)
		count += owner->hca->queues->stats.owned[owner->number][kind];
	return count;
}

static bool has_vfs(const struct hca *hca)
{
	return hca->functions[1];
}

void isolation_check_mtt(const struct function *owner, u64 first, u64 count)
{
	struct hca *hca = owner->hca;
	const struct function *other;
	const struct run *run;

	if (!has_vfs(hca))
		return;
	other = eq_sharing_mtt(owner, first, count);
	LIST_FOREACH(run, &hca->queues->runs, link) {
		u64 start = run->offset / MTT_BYTES;

		if (run->owner != owner && start < first + count && first < start + run->owned)
			other = run->owner;
	}
	if (other)
		violation(hca, RULE_SHARED_MTT,
			  "function %u uses some of the %" PRIu64 " MTT entries from %#" PRIx64,
			  other->number, count, first);
}

static void check_queue(const struct object *object, enum object_kind kind, u32 number)
{
	const struct object *queue = object_find(object->owner->hca, kind, number);

	if (queue && queue->owner != object->owner)
		violation(object->owner->hca, RULE_FOREIGN_QUEUE,
			  "%s %#x uses %s %#x of function %u",
			  object_types[object->kind].name, object->number, object_types[kind].name,
			  number, queue->owner->number);
}

/* 0 unless the object takes part in XRC: mlx4 gives every other SRQ one and the same domain. */
static u32 xrcd_of(const struct object *object)
{
	if (object->kind == KIND_SRQ)
		return get(object->context, SRQC_CQ) ? get(object->context, SRQC_XRCD) : 0;
	if (get(object->context, QPC_SERVICE) == SERVICE_XRC)
		return get(object->context, QPC_XRCD);
	return 0;
}

static const struct object *find_sharing_xrcd(const struct object *object, enum object_kind kind)
{
	const struct table *table = &object->owner->hca->queues->tables[kind];

	for (u32 slot = 0; slot < table->size; slot++) {
		const struct object *other = table->slots[slot];

		if (other && other->owner != object->owner && xrcd_of(other) == xrcd_of(object))
			return other;
	}
	return NULL;
}

static void check_xrcd(const struct object *object)
{
	const struct object *other;

	if (!xrcd_of(object))
		return;
	other = find_sharing_xrcd(object, KIND_SRQ) ?: find_sharing_xrcd(object, KIND_QP);
	if (other)
		violation(object->owner->hca, RULE_SHARED_XRCD,
			  "function %u uses XRC domain %u too",
			  other->owner->number, xrcd_of(object));
}

static void check_uar(const struct object *object, u32 field)
{
	if (object->owner->number && get(object->context, field) < EQ_UAR_PAGES)
		violation(object->owner->hca, RULE_VF_UAR, "%s %#x has UAR page %" PRIu64,
			  object_types[object->kind].name, object->number,
			  get(object->context, field));
}

void isolation_check_new(const struct object *object)
{
	const u8 *context = object->context;

	if (!has_vfs(object->owner->hca))
		return;
	if (object->kind == KIND_CQ) {
		check_uar(object, CQC_UAR);
	} else if (object->kind == KIND_SRQ) {
		check_queue(object, KIND_CQ, get(context, SRQC_CQ));
		check_xrcd(object);
	} else if (object->kind == KIND_QP) {
		check_uar(object, QPC_UAR);
		check_queue(object, KIND_CQ, get(context, QPC_SEND_CQ));
		check_queue(object, KIND_CQ, get(context, QPC_RECEIVE_CQ));
		if (get(context, QPC_USES_SRQ))
			check_queue(object, KIND_SRQ, get(context, QPC_SRQN));
		check_xrcd(object);
	}
}

static bool has_reserved_qkey(const struct qp *qp)
{
	return qp_is_datagram(qp) && qpc(qp, QPC_QKEY) >= FIRST_RESERVED_QKEY;
}

/*
 * The PF's driver chooses the proxies' numbers, so the card can tell one only by its context:
 * forced loopback, and a reserved Q_Key that no other VF has.
 */
static bool is_proxy(const struct qp *qp)
{
	unsigned int siblings = 0;

	if (!has_reserved_qkey(qp) || !qpc(qp, PRIMARY(PATH_FORCE_LOOPBACK)))
		return false;
	for (u32 slot = 0; slot < qp->hca->queues->tables[KIND_QP].size; slot++) {
		const struct qp *other = object_in_slot(qp->hca, KIND_QP, slot);

		if (!other || other == qp || !other->proxy)
			continue;
		if (other->object.owner == qp->object.owner)
			siblings += qp_port(other) == qp_port(qp);
		else if (qpc(other, QPC_QKEY) == qpc(qp, QPC_QKEY))
			return false;
	}
	return siblings < PROXIES_PER_PORT;
}

static const char *find_privilege(const struct qp *qp)
{
	const u8 *alternate = qp->context + QPC_ALTERNATE;

	if (qpc(qp, QPC_SERVICE) == SERVICE_MLX && (!qp->raw || !qp_on_ethernet(qp)))
		return "builds its own InfiniBand headers";
	if (qpc(qp, PRIMARY(PATH_NO_PKEY_CHECK)) || get(alternate, PATH_NO_PKEY_CHECK))
		return "skips the P_Key check";
	if (qpc(qp, PRIMARY(PATH_FORCE_LOOPBACK)) || get(alternate, PATH_FORCE_LOOPBACK))
		return "forces loopback";
	return has_reserved_qkey(qp) ? "has a reserved Q_Key" : NULL;
}

/* On Ethernet the PF's driver divides the GID table as it likes. */
static void check_gid(const struct qp *qp, const u8 *path)
{
	if (qpc(qp, QPC_SERVICE) == SERVICE_UD && !get(path, PATH_FORCE_GID))
		violation(qp->hca, RULE_FOREIGN_GID,
			  "QP %#x lets its address vectors choose the GID",
			  qp->object.number);
	else if (!qp_on_ethernet(qp) && get(path, PATH_GID_INDEX) != qp->object.owner->number)
		violation(qp->hca, RULE_FOREIGN_GID, "QP %#x has GID index %" PRIu64,
			  qp->object.number, get(path, PATH_GID_INDEX));
}

void isolation_check_qp(struct qp *qp, u32 taken)
{
	const char *privilege;

	if (!qp->object.owner->number || !qp->has_primary)
		return;
	privilege = find_privilege(qp);
	qp->proxy = is_proxy(qp);
	if (qp->proxy)
		return;
	if (privilege)
		violation(qp->hca, RULE_NOT_A_PROXY, "QP %#x %s", qp->object.number, privilege);
	if (taken & OPT_PRIMARY && qpc(qp, QPC_SERVICE) != SERVICE_MLX)
		check_gid(qp, qp->context + QPC_PRIMARY);
	if (taken & OPT_ALTERNATE && !qp_is_datagram(qp))
		check_gid(qp, qp->context + QPC_ALTERNATE);
}
