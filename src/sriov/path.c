// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The paths of a virtual function's QP. It chooses where they lead; we choose whom they come
 * from. The adapter learns a QP's port only at RTR, so its P_Key is mapped then.
 */

#include "private.h"

#define ADDRESS(field)	HW_OF(hw_address, field)

static const u32 address_fields[] = {
	ADDRESS(ADDRESS_HAS_GRH), ADDRESS(ADDRESS_PATH_BITS), ADDRESS(ADDRESS_LID),
	ADDRESS(ADDRESS_RATE), ADDRESS(ADDRESS_HOP_LIMIT), ADDRESS(ADDRESS_TRAFFIC_CLASS),
	ADDRESS(ADDRESS_FLOW_LABEL),
};

void hermon_copy_destination(struct hw_address *to, const struct hw_address *from)
{
	hermon_copy_fields(to, from, address_fields);
	memcpy(hw_bytes(to, ADDRESS_GID), hw_bytes(from, ADDRESS_GID), HERMON_GID_BYTES);
}

static struct hermon_vport *port_of(const struct hermon_vf_qp *qp, const struct hw_qp_path *path)
{
	return hermon_vport(qp->queue.vf, 1 + hw_get(path, PATH_SECOND_PORT));
}

static bool is_connected(const struct hermon_vf_qp *qp)
{
	u32 service = hw_get(&qp->context, QPC_SERVICE);

	return service != SERVICE_UD && service != SERVICE_MLX;
}

/* An entry that the function lacks is an empty one of the port's, which no packet matches. */
static int put_pkey(const struct hermon_vf_qp *qp, struct hw_qp_path *path, u32 index)
{
	struct hermon_vport *vport = port_of(qp, path);
	struct hermon_switch *sw = vport->sw;
	int real, empty;

	if (sw->link->ethernet)
		return 0;
	if (index >= HERMON_VF_PKEYS)
		return -EINVAL;
	mutex_lock(&sw->lock);
	real = hermon_vport_real_pkey(vport, index);
	for (empty = hermon_port_pkeys(sw->port) - 1; real < 0 && empty >= 0; empty--)
		if (!(sw->pkeys[empty] & PKEY_PARTITION))
			real = empty;
	mutex_unlock(&sw->lock);
	if (real >= 0)
		hw_put(path, PATH_PKEY_INDEX, real);
	return min(real, 0);
}

/* The function's index for the P_Key of a path, or @otherwise. */
static u32 own_pkey(const struct hermon_vf_qp *qp, const struct hw_qp_path *path, u32 otherwise)
{
	struct hermon_vport *vport = port_of(qp, path);
	int index;

	if (!vport || vport->sw->link->ethernet)
		return otherwise;
	mutex_lock(&vport->sw->lock);
	index = hermon_vport_find_pkey(vport, vport->sw->pkeys[hw_get(path, PATH_PKEY_INDEX)]);
	mutex_unlock(&vport->sw->lock);
	return index < 0 ? otherwise : index;
}

/* A QP that has a port stays on that type of link, and on Ethernet on that port. */
static int put_schedule(const struct hermon_vf_qp *qp, struct hw_qp_path *path,
			const struct hw_qp_path *chosen)
{
	struct hermon_vport *vport = port_of(qp, chosen), *old = qp->vport;

	if (!vport ||
	    (old && vport != old && (old->sw->link->ethernet || vport->sw->link->ethernet)))
		return -EINVAL;
	if (hw_get(&qp->context, QPC_SERVICE) == SERVICE_MLX && !vport->sw->link->ethernet)
		return -EPERM;
	if (qp->is_proxy && qp->queue.object.number != hermon_proxy_qpn(vport, 0) &&
	    qp->queue.object.number != hermon_proxy_qpn(vport, 1))
		return -EPERM;
	hw_put(path, PATH_SCHEDULE, SCHEDULE_DATA);
	hw_put(path, PATH_SECOND_PORT, hw_get(chosen, PATH_SECOND_PORT));
	if (vport->sw->link->ethernet)
		hw_put(path, PATH_PRIORITY, hw_get(chosen, PATH_PRIORITY));
	else
		hw_put(path, PATH_SL, hw_get(chosen, PATH_SL));
	return 0;
}

static int put_address(const struct hermon_vf_qp *qp, struct hw_qp_path *path,
		       const struct hw_qp_path *chosen)
{
	struct hermon_vport *vport = port_of(qp, path);

	if (is_connected(qp))
		hermon_copy_destination(&path->address, &chosen->address);
	if (!(qp->queue.vf->hdev->caps.static_rates & BIT(hw_get(&path->address, ADDRESS_RATE))))
		hw_put(&path->address, ADDRESS_RATE, 0);
	hw_put(path, PATH_FORCE_LOOPBACK, qp->is_proxy);
	return vport->sw->link->put_path(vport, qp, path, chosen);
}

/* After a migration only the adapter knows which path is the primary one. */
static int follow_migration(struct hermon_vf_qp *qp, struct hw_qpc *context)
{
	struct hw_qp_mailbox real;
	int err = hermon_vf_command(qp->queue.vf, .op = CMD_QUERY_QP,
				    .in_mod = qp->queue.source.number, HERMON_OUT(real));

	if (err || !port_of(qp, &real.context.primary))
		return err ? err : -EIO;
	context->primary = real.context.primary;
	qp->context.primary = real.context.primary;
	if (!qp->armed || hw_get(&real.context, QPC_MIGRATION) != MIGRATION_MIGRATED)
		return 0;
	qp->armed = false;
	qp->may_arm = false;
	return 0;
}

static int put_primary(struct hermon_vf_qp *qp, struct hw_qp_path *path,
		       const struct hw_qp_path *chosen, u32 take)
{
	int err = 0, set;

	if (take & TAKE_SCHEDULE)
		err = put_schedule(qp, path, chosen);
	if (!err && take & TAKE_PRIMARY_PATH)
		err = put_address(qp, path, chosen);
	if (!err && take & TAKE_PKEY_INDEX)
		err = put_pkey(qp, path, qp->pkey_index);
	if (err || !(take & TAKE_COUNTER_SET))
		return err;
	set = hermon_vf_counter_set(qp->queue.vf, hw_get(chosen, PATH_COUNTER_SET));
	if (set >= 0)
		hw_put(path, PATH_COUNTER_SET, set);
	return min(set, 0);
}

static int put_alternate(struct hermon_vf_qp *qp, struct hw_qpc *context,
			 const struct hw_qp_path *chosen)
{
	struct hw_qp_path *path = &context->alternate;
	int err;

	if (!is_connected(qp) || port_of(qp, &context->primary)->sw->link->ethernet ||
	    !hermon_can(&qp->queue.vf->hdev->caps, CAN_MIGRATE))
		return -EINVAL;
	err = put_schedule(qp, path, chosen);
	if (!err && port_of(qp, path)->sw->link->ethernet)
		err = -EINVAL;
	if (!err)
		err = put_address(qp, path, chosen);
	hw_put(path, PATH_ACK_TIMEOUT, hw_get(chosen, PATH_ACK_TIMEOUT));
	return err ? err : put_pkey(qp, path, hw_get(chosen, PATH_PKEY_INDEX));
}

/* Which parts of the paths a transition takes, from those that the function asks for. */
static u32 parts_taken(const struct hermon_vf_qp *qp, enum hermon_opcode op, u32 asked)
{
	u32 take = asked & TAKE_ALTERNATE_PATH;

	if (op == CMD_INIT2RTR_QP)
		return take | TAKE_PRIMARY_PATH | TAKE_SCHEDULE | TAKE_PKEY_INDEX |
		       TAKE_COUNTER_SET;
	if (!qp->vport || op == CMD_INIT2INIT_QP || op == CMD_SQERR2RTS_QP)
		return 0;
	if (op == CMD_SQD2SQD_QP)
		take |= asked & (TAKE_PRIMARY_PATH | TAKE_SCHEDULE | TAKE_PKEY_INDEX);
	/* The other port has its own table. */
	return take & TAKE_SCHEDULE ? take | TAKE_PKEY_INDEX : take;
}

/* A path that was never loaded is all zeros, which are the physical function's indexes. */
static u32 put_migration(const struct hermon_vf_qp *qp, enum hermon_opcode op, u32 take,
			 struct hw_qpc *context, const struct hw_qp_mailbox *chosen)
{
	u32 state = hw_get(&chosen->context, QPC_MIGRATION);

	hw_put(context, QPC_MIGRATION, MIGRATION_MIGRATED);
	if (!(hw_get(chosen, QP_OPTIONAL) & TAKE_MIGRATION) || !qp->vport ||
	    op == CMD_SQERR2RTS_QP || !(qp->may_arm || take & TAKE_ALTERNATE_PATH))
		return 0;
	if (state == MIGRATION_ARMED || state == MIGRATION_REARM)
		hw_put(context, QPC_MIGRATION, state);
	return TAKE_MIGRATION;
}

int hermon_vf_put_paths(struct hermon_vf_qp *qp, enum hermon_opcode op, struct hw_qp_mailbox *box,
			const struct hw_qp_mailbox *chosen)
{
	u32 asked = hw_get(chosen, QP_OPTIONAL), take = parts_taken(qp, op, asked);
	const struct hw_qp_path *primary = &chosen->context.primary;
	struct hw_qpc *context = &box->context;
	int err = qp->has_alternate ? follow_migration(qp, context) : 0;

	if (asked & TAKE_PKEY_INDEX && (!qp->vport || take & TAKE_PKEY_INDEX))
		qp->pkey_index = hw_get(primary, PATH_PKEY_INDEX);
	else if (qp->has_alternate)
		qp->pkey_index = own_pkey(qp, &context->primary, qp->pkey_index);
	if (is_connected(qp))
		hw_put(&context->primary, PATH_ACK_TIMEOUT, hw_get(primary, PATH_ACK_TIMEOUT));
	if (!err)
		err = put_primary(qp, &context->primary, primary, take);
	if (!err && take & TAKE_ALTERNATE_PATH)
		err = put_alternate(qp, context, &chosen->context.alternate);
	take |= put_migration(qp, op, take, context, chosen);
	hw_put(box, QP_OPTIONAL, hw_get(box, QP_OPTIONAL) | take);
	return err;
}

void hermon_vf_note_paths(struct hermon_vf_qp *qp, const struct hw_qp_mailbox *box)
{
	if (hw_get(box, QP_OPTIONAL) & TAKE_ALTERNATE_PATH) {
		qp->has_alternate = true;
		qp->may_arm = true;
	}
	if (hw_get(&box->context, QPC_MIGRATION) != MIGRATION_MIGRATED &&
	    hw_get(box, QP_OPTIONAL) & TAKE_MIGRATION)
		qp->armed = true;
}

static void show_path(struct hermon_vf_qp *qp, struct hw_qp_path *shown,
		      const struct hw_qp_path *real, u32 pkey_index)
{
	struct hermon_vport *vport = port_of(qp, real);
	u32 gid = hw_get(&real->address, ADDRESS_GID_INDEX);

	hermon_copy_destination(&shown->address, &real->address);
	memcpy(shown->mac, real->mac, sizeof(shown->mac));
	hw_put(shown, PATH_SCHEDULE, hw_get(real, PATH_SCHEDULE));
	hw_put(shown, PATH_ACK_TIMEOUT, hw_get(real, PATH_ACK_TIMEOUT));
	hw_put(shown, PATH_PKEY_INDEX, own_pkey(qp, real, pkey_index));
	if (vport && vport->sw->link->ethernet && is_connected(qp))
		hw_put(&shown->address, ADDRESS_GID_INDEX,
		       gid - hermon_eth_first_gid(vport->sw->port, qp->queue.vf->function));
}

void hermon_vf_show_paths(struct hermon_vf_qp *qp, struct hw_qpc *shown, const struct hw_qpc *real)
{
	hw_put(&shown->primary, PATH_PKEY_INDEX, qp->pkey_index);
	if (qp->vport)
		show_path(qp, &shown->primary, &real->primary, qp->pkey_index);
	if (qp->has_alternate && hw_get(&real->alternate, PATH_SCHEDULE))
		show_path(qp, &shown->alternate, &real->alternate, HERMON_VF_PKEYS - 1);
}

static bool is_allowed(struct hermon_vf_qp *qp, const struct hw_qp_path *path)
{
	struct hermon_vport *vport = port_of(qp, path);
	bool allowed;
	u16 pkey;

	if (vport->sw->link->ethernet)
		return true;
	mutex_lock(&vport->sw->lock);
	pkey = vport->sw->pkeys[hw_get(path, PATH_PKEY_INDEX)];
	allowed = !(pkey & PKEY_PARTITION) || hermon_vport_find_pkey(vport, pkey) >= 0;
	mutex_unlock(&vport->sw->lock);
	return allowed;
}

bool hermon_vf_paths_are_allowed(struct hermon_vf_qp *qp)
{
	if (qp->has_alternate &&
	    (follow_migration(qp, &qp->context) || !is_allowed(qp, &qp->context.alternate)))
		return false;
	return is_allowed(qp, &qp->context.primary);
}
