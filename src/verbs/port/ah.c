// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Addresses. A handle is plain data, ready to be copied into a WQE; no command makes one. */

#include "../device.h"

void hermon_encode_grh(struct hw_address *address, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;
	hw_put(address, ADDRESS_HAS_GRH, 1);
	hw_put(address, ADDRESS_GID_INDEX, grh->sgid_index);
	hw_put(address, ADDRESS_HOP_LIMIT, grh->hop_limit);
	hw_put(address, ADDRESS_TRAFFIC_CLASS, grh->traffic_class);
	hw_put(address, ADDRESS_FLOW_LABEL, grh->flow_label);
	memcpy(hw_bytes(address, ADDRESS_GID), &grh->dgid, sizeof(grh->dgid));
}

void hermon_decode_grh(const struct hw_address *address, struct rdma_ah_attr *attr)
{
	if (!hw_get(address, ADDRESS_HAS_GRH))
		return;
	rdma_ah_set_grh(attr, NULL, hw_get(address, ADDRESS_FLOW_LABEL),
			hw_get(address, ADDRESS_GID_INDEX),
			hw_get(address, ADDRESS_HOP_LIMIT), hw_get(address, ADDRESS_TRAFFIC_CLASS));
	rdma_ah_set_dgid_raw(attr, hw_bytes(address, ADDRESS_GID));
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibah->device);
	struct hw_av *av = &to_ah(ibah)->av;
	u32 number = rdma_ah_get_port_num(init->ah_attr);
	struct hermon_ib_port *port;

	/* On a failed adapter too: without a handle, ib_cm cannot begin to disconnect. */
	if (!hermon_may_name_port(ib, number))
		return -EINVAL;
	hw_put(av, AV_PORT, number);
	hw_put(av, AV_PD, to_pd(ibah->pd)->number);
	port = hermon_ib_port(ib, number);
	return port->link->encode_ah(port, to_ah(ibah), init->ah_attr);
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	u32 number = hw_get(&to_ah(ibah)->av, AV_PORT);

	memset(attr, 0, sizeof(*attr));
	hermon_ib_port(to_ib(ibah->device), number)->link->decode_ah(to_ah(ibah), attr);
	rdma_ah_set_port_num(attr, number);
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops hermon_ah_ops = {
	.create_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hermon_ah, ibah),
};
