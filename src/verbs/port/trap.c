// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware cannot send. It passes its traps to our own QP0, and we post them onward. */

#include "../device.h"

static void trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	rdma_destroy_ah(wc->send_buf->ah, 0);
	ib_free_send_mad(wc->send_buf);
}

/* Traps are rare, so ask where the subnet manager is rather than keep track. */
static struct ib_ah *address_manager(struct hermon_ib_port *port, struct ib_pd *pd)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB };
	union hw_smp_data data;
	const struct hw_smp_port_info *info = &data.port_info;
	int err;

	err = hermon_smp_get(port->hw, IB_SMP_ATTR_PORT_INFO, port->number, &data);
	if (err)
		return ERR_PTR(err);
	if (!hw_get(info, PORT_INFO_SM_LID))
		return ERR_PTR(-ENOENT);
	rdma_ah_set_port_num(&attr, port->number);
	rdma_ah_set_dlid(&attr, hw_get(info, PORT_INFO_SM_LID));
	rdma_ah_set_sl(&attr, hw_get(info, PORT_INFO_SM_SL));
	return rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
}

static void send_trap(struct hermon_ib_port *port, struct ib_mad_agent *agent,
		      const struct ib_mad *trap)
{
	struct ib_ah *ah = address_manager(port, agent->qp->pd);
	struct ib_mad_send_buf *buf;

	if (IS_ERR(ah))
		return;
	buf = ib_create_send_mad(agent, agent->qp->qp_num, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		goto destroy_ah;
	buf->ah = ah;
	memcpy(buf->mad, trap, sizeof(*trap));
	if (!ib_post_send_mad(buf, NULL))
		return;

	ib_free_send_mad(buf);
destroy_ah:
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

/* A trap is a datagram: one that cannot be sent is dropped. */
void hermon_trap_forward(struct hermon_ib_port *port, const struct ib_mad *trap)
{
	unsigned int qp = trap->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED;

	/* Sending a directed-route SMP could come straight back to process_mad. */
	if (trap->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	mutex_lock(&port->agents_lock);
	if (port->agents[qp])
		send_trap(port, port->agents[qp], trap);
	mutex_unlock(&port->agents_lock);
}

static struct ib_mad_agent *swap_agent(struct hermon_ib_port *port, unsigned int qp,
				       struct ib_mad_agent *agent)
{
	mutex_lock(&port->agents_lock);
	swap(agent, port->agents[qp]);
	mutex_unlock(&port->agents_lock);
	return agent;
}

static void remove_agents(struct ib_device *ibdev, void *unused)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct ib_mad_agent *agent;
	u32 port, qp;

	for (port = 1; port <= ib->caps->ports; port++) {
		for (qp = 0; qp <= 1; qp++) {
			agent = swap_agent(hermon_ib_port(ib, port), qp, NULL);
			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

static int add_agents(struct ib_device *ibdev)
{
	struct hermon_ib *ib = to_ib(ibdev);
	struct ib_mad_agent *agent;
	u32 port, qp;

	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;
	for (port = 1; port <= ib->caps->ports; port++) {
		for (qp = 0; qp <= 1 && rdma_cap_ib_smi(ibdev, port); qp++) {
			agent = ib_register_mad_agent(&ib->ibdev, port,
						      qp ? IB_QPT_GSI : IB_QPT_SMI,
						      NULL, 0, trap_sent, NULL, NULL, 0);
			if (IS_ERR(agent)) {
				ibdev_err(ibdev, "cannot forward the firmware's traps: %pe\n",
					  agent);
				remove_agents(ibdev, NULL);
				return PTR_ERR(agent);
			}
			swap_agent(hermon_ib_port(ib, port), qp, agent);
		}
	}
	return 0;
}

/* A client, as the core rebuilds its MAD ports whenever the device changes its namespace. */
struct ib_client hermon_trap_client = {
	.name = KBUILD_MODNAME, .add = add_agents, .remove = remove_agents,
};
