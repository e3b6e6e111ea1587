// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the RDMA device from the verbs that the card can do, and registers it. */

#include "queue.h"

struct workqueue_struct *hermon_verbs_wq;

static const struct ib_device_ops identity_ops = {
	.owner = THIS_MODULE,
	/* rdma-core picks its mlx4 provider by this. */
	.driver_id = RDMA_DRIVER_MLX4,
};

static void choose_verbs(struct hermon_ib *ib)
{
	static const struct ib_device_ops *const always[] = {
		&identity_ops, &hermon_query_ops, &hermon_port_ops, &hermon_ucontext_ops,
		&hermon_pd_ops, &hermon_ah_ops, &hermon_mr_ops, &hermon_cq_ops, &hermon_srq_ops,
		&hermon_qp_ops, &hermon_mcast_ops, &hermon_mad_ops, &hermon_stats_ops,
		&hermon_detail_ops, &hermon_ipoib_ops,
	};
	struct ib_device *ibdev = &ib->ibdev;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(always); i++)
		ib_set_device_ops(ibdev, always[i]);
	compat_share_create_cq(ibdev);
	compat_describe_srqs(ibdev, hermon_describe_srq);
	if (hermon_can(ib->caps, CAN_XRC))
		ib_set_device_ops(ibdev, &hermon_xrcd_ops);
	if (hermon_offers_fast_register(ib))
		ib_set_device_ops(ibdev, &hermon_fast_mr_ops);
	if (hermon_can(ib->caps, CAN_WINDOWS) || hermon_can(ib->caps, CAN_WINDOWS_2))
		ib_set_device_ops(ibdev, &hermon_mw_ops);

	/* The later version keeps out libraries that know only 32-byte CQEs. */
	ibdev->ops.uverbs_abi_ver = hermon_can(ib->caps, CAN_CQE_64) ?
		MLX4_IB_UVERBS_ABI_VERSION : MLX4_IB_UVERBS_NO_DEV_CAPS_ABI_VERSION;
}

static void recheck(enum hermon_source_kind kind, struct hermon_source *source, u64 types)
{
	if (kind == SOURCE_QP)
		hermon_qp_recheck(container_of(source, struct hermon_qp, source), types);
	else if (kind == SOURCE_CQ)
		hermon_cq_recheck(container_of(source, struct hermon_cq, source), types);
	else
		hermon_srq_recheck(container_of(source, struct hermon_srq, source));
}

static int describe(struct hermon_ib *ib, struct hermon_events *events)
{
	struct ib_device *ibdev = &ib->ibdev;

	events->name_owner = hermon_source_owner;
	events->recheck = recheck;
	ib->events = events;
	ib->mem = events->mem;
	ib->fw = events->fw;
	ib->caps = &events->fw->caps;
	mutex_init(&ib->description_lock);
	mutex_init(&ib->users_lock);
	INIT_LIST_HEAD(&ib->users);
	INIT_LIST_HEAD(&ib->contexts);
	ib->mcast = hermon_mcast_alloc();
	ib->counters = kvcalloc(2 * HERMON_MAX_COUNTERS, sizeof(*ib->counters), GFP_KERNEL);
	if (!ib->mcast || !ib->counters)
		return -ENOMEM;

	ibdev->dev.parent = ib->fw->dev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = ib->caps->ports;
	ibdev->num_comp_vectors = hermon_completion_vectors(events);
	ibdev->local_dma_lkey = ib->caps->reserved_lkey;
	choose_verbs(ib);
	return hermon_read_node(ib) ?: hermon_ports_init(ib);
}

static void free_device(struct hermon_ib *ib)
{
	kvfree(ib->counters);
	kvfree(ib->mcast);
	ib_dealloc_device(&ib->ibdev);
}

static int start_named(struct hermon_verbs *verbs, const char *name, struct net *net)
{
	struct hermon_ib *ib = ib_alloc_device(hermon_ib, ibdev);
	int err;

	if (!ib)
		return -ENOMEM;
	err = describe(ib, verbs->events);
	if (err)
		goto free;
	ib->ibdev.use_cq_dim = verbs->adaptive_moderation;
	write_pnet(&ib->ibdev.coredev.rdma_net, net);
	hermon_flush_start(ib);
	err = ib_register_device(&ib->ibdev, name, ib->fw->dev);
	if (err)
		goto stop_flush;

	hermon_flush_set_registered(ib, true);
	hermon_port_events_start(ib);
	strscpy(verbs->name, dev_name(&ib->ibdev.dev), sizeof(verbs->name));
	verbs->ib = ib;
	return 0;

stop_flush:
	hermon_flush_stop(ib);
free:
	free_device(ib);
	return err;
}

/* The namespace that the device was in, with a reference. We hold none while it is down. */
static struct net *get_last_net(struct hermon_verbs *verbs)
{
	struct net *net, *found = NULL;

	rcu_read_lock();
	for_each_net_rcu(net)
		if (net->net_cookie == verbs->net_cookie)
			found = maybe_get_net(net);
	rcu_read_unlock();
	if (!found && verbs->net_cookie)
		dev_info(verbs->events->fw->dev, "its network namespace has gone; the RDMA device returns to the initial one\n");
	return found ?: get_net(&init_net);
}

int hermon_verbs_start(struct hermon_verbs *verbs)
{
	struct net *net = get_last_net(verbs);
	int err = -ENFILE;

	/* To the core, a name with a percent sign is a format. */
	if (*verbs->name && !strchr(verbs->name, '%'))
		err = start_named(verbs, verbs->name, net);
	/* That is how it says that the name is taken. */
	if (err == -ENFILE)
		err = start_named(verbs, "hermon%d", net);
	put_net(net);
	return err;
}

struct ib_device *hermon_verbs_device(const struct hermon_verbs *verbs)
{
	return &verbs->ib->ibdev;
}

/* The user may have renamed it. */
const char *hermon_verbs_name(const struct hermon_verbs *verbs)
{
	return verbs->ib->ibdev.name;
}

struct net *hermon_verbs_get_net(const struct hermon_verbs *verbs)
{
	struct net *net;

	rcu_read_lock();
	net = maybe_get_net(read_pnet(&verbs->ib->ibdev.coredev.rdma_net));
	rcu_read_unlock();
	return net;
}

static void remember_settings(struct hermon_verbs *verbs)
{
	struct net *net = hermon_verbs_get_net(verbs);

	strscpy(verbs->name, hermon_verbs_name(verbs), sizeof(verbs->name));
	verbs->adaptive_moderation = verbs->ib->ibdev.use_cq_dim;
	verbs->net_cookie = net ? net->net_cookie : 0;
	if (net)
		put_net(net);
}

/* Waits for every kernel consumer to let go. */
void hermon_verbs_stop(struct hermon_verbs *verbs)
{
	struct hermon_ib *ib = verbs->ib;

	/* The core must get no event once it has begun to unregister. */
	hermon_port_events_stop(ib);
	hermon_flush_set_registered(ib, false);
	remember_settings(verbs);
	ib_unregister_device(&ib->ibdev);
	hermon_flush_stop(ib);
	free_device(ib);
	verbs->ib = NULL;
}

int hermon_verbs_init(void)
{
	int err;

	hermon_verbs_wq = alloc_workqueue("hermon", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!hermon_verbs_wq)
		return -ENOMEM;
	err = ib_register_client(&hermon_trap_client);
	if (err)
		destroy_workqueue(hermon_verbs_wq);
	return err;
}

void hermon_verbs_exit(void)
{
	ib_unregister_client(&hermon_trap_client);
	destroy_workqueue(hermon_verbs_wq);
}
