// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Addresses. A handle is plain data, ready to be copied into a WQE; no command makes one. */

#include <hermon/hw/qp.h>
#include "device.h"

/* The fastest limit that the card has and that does not exceed @rate. */
static u32 encode_rate(const struct hermon_caps *caps, enum ib_rate rate)
{
	enum ib_rate candidate, best = IB_RATE_PORT_CURRENT;

	/* The field cannot express FDR and later, which need no limit on these links. */
	if (rate < IB_RATE_2_5_GBPS || rate > IB_RATE_120_GBPS)
		return 0;
	for (candidate = IB_RATE_2_5_GBPS; candidate <= IB_RATE_120_GBPS; candidate++)
		if (caps->static_rates & BIT(candidate + ROUTE_RATE_OFFSET) &&
		    ib_rate_to_mult(candidate) <= ib_rate_to_mult(rate) &&
		    ib_rate_to_mult(candidate) > ib_rate_to_mult(best))
			best = candidate;
	return best ? best + ROUTE_RATE_OFFSET : 0;
}

/* The part that an address vector and a QP's path have in common. */
void hermon_route_encode(struct hermon_ib *ib, void *route, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	hw_put(route, ROUTE_LID, rdma_ah_get_dlid(attr));
	hw_put(route, ROUTE_PATH_BITS, rdma_ah_get_path_bits(attr));
	hw_put(route, ROUTE_RATE, encode_rate(ib->caps, rdma_ah_get_static_rate(attr)));
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;
	hw_put(route, ROUTE_HAS_GRH, 1);
	hw_put(route, ROUTE_GID_INDEX, grh->sgid_index);
	hw_put(route, ROUTE_HOP_LIMIT, grh->hop_limit);
	hw_put(route, ROUTE_TRAFFIC_CLASS, grh->traffic_class);
	hw_put(route, ROUTE_FLOW_LABEL, grh->flow_label);
	memcpy(route + hw_offset(ROUTE_GID), &grh->dgid, sizeof(grh->dgid));
}

void hermon_route_decode(const void *route, struct rdma_ah_attr *attr)
{
	u32 rate = hw_get(route, ROUTE_RATE);

	memset(attr, 0, sizeof(*attr));
	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, hw_get(route, ROUTE_LID));
	rdma_ah_set_path_bits(attr, hw_get(route, ROUTE_PATH_BITS));
	rdma_ah_set_static_rate(attr, rate > ROUTE_RATE_OFFSET ? rate - ROUTE_RATE_OFFSET : 0);
	if (!hw_get(route, ROUTE_HAS_GRH))
		return;
	rdma_ah_set_grh(attr, NULL, hw_get(route, ROUTE_FLOW_LABEL), hw_get(route, ROUTE_GID_INDEX),
			hw_get(route, ROUTE_HOP_LIMIT), hw_get(route, ROUTE_TRAFFIC_CLASS));
	rdma_ah_set_dgid_raw(attr, (void *)route + hw_offset(ROUTE_GID));
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibah->device);
	struct hermon_av *av = &to_ah(ibah)->av;
	u32 port = rdma_ah_get_port_num(init->ah_attr);

	/* On a failed adapter too: without a handle, ib_cm cannot begin to disconnect. */
	if (!hermon_port_usable(ib, port))
		return -EINVAL;
	hw_put(av, AV_PORT, port);
	hw_put(av, AV_PD, to_pd(ibah->pd)->number);
	hw_put(av, AV_SL, rdma_ah_get_sl(init->ah_attr));
	hermon_route_encode(ib, av, init->ah_attr);
	return 0;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	const struct hermon_av *av = &to_ah(ibah)->av;

	hermon_route_decode(av, attr);
	rdma_ah_set_port_num(attr, hw_get(av, AV_PORT));
	rdma_ah_set_sl(attr, hw_get(av, AV_SL));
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
