// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Questions to the firmware's subnet management agent, which keeps a port's tables. */

#include "private.h"

#define GUID_WAIT_JIFFIES	(5 * HZ)
#define GUID_POLL_MSECS		100
#define BROKEN_LSO_REVISION	0xa0

/* A Get. The answer replaces @smp, whose status the caller checks. */
int hermon_smp_exchange(struct hermon_port *port, struct ib_smp *smp)
{
	ib_init_query_mad(smp);
	return hermon_command(port->hdev, .op = CMD_MAD_IFC, .in_mod = port->number,
			      .op_mod = MAD_IFC_SKIP_M_KEY | MAD_IFC_SKIP_B_KEY,
			      HERMON_IN(*smp), HERMON_OUT(*smp));
}

int hermon_smp_get(struct hermon_port *port, __be16 attribute, u32 modifier,
		   union hw_smp_data *data)
{
	struct ib_smp smp = { .attr_id = attribute, .attr_mod = cpu_to_be32(modifier) };
	int err = hermon_smp_exchange(port, &smp);

	if (err)
		return err;
	if (smp.status)
		return -EOPNOTSUPP;
	memcpy(data, smp.data, sizeof(*data));
	return 0;
}

/* mlx4 serves a virtual function before mlx4_ib, if it has that module, has made it a GUID. */
static int read_node_info(struct hermon_port *port, union hw_smp_data *data)
{
	unsigned long deadline = jiffies + GUID_WAIT_JIFFIES;
	int err;

	for (;;) {
		err = hermon_smp_get(port, IB_SMP_ATTR_NODE_INFO, 0, data);
		if (err || port->hdev->caps.port_owner || time_after(jiffies, deadline) ||
		    hw_get64(&data->node_info, NODE_INFO_GUID))
			return err;
		msleep(GUID_POLL_MSECS);
	}
}

int hermon_node_read(struct hermon_port *port)
{
	struct hermon_node *node = &port->hdev->ports->node;
	union hw_smp_data data;
	int err;

	err = hermon_smp_get(port, IB_SMP_ATTR_NODE_DESC, 0, &node->description);
	if (err)
		return err;
	err = read_node_info(port, &data);
	if (err)
		return err;
	node->guid = hw_get64(&data.node_info, NODE_INFO_GUID);
	node->image_guid = hw_get64(&data.node_info, NODE_INFO_IMAGE_GUID);
	node->vendor = hw_get(&data.node_info, NODE_INFO_VENDOR);
	node->revision = hw_get(&data.node_info, NODE_INFO_REVISION);
	return 0;
}

const struct hermon_node *hermon_node(const struct hermon_dev *hdev)
{
	return &hdev->ports->node;
}

bool hermon_can_segment(const struct hermon_dev *hdev)
{
	return hdev->caps.log_lso_bytes && hermon_can(&hdev->caps, CAN_LONG_LSO_HEADER) &&
	       hermon_node(hdev)->revision != BROKEN_LSO_REVISION;
}

void hermon_node_announce_description(struct hermon_dev *hdev, const union hw_smp_data *text)
{
	if (hdev->caps.port_owner)
		hermon_command(hdev, .op = CMD_SET_NODE, .in_mod = SET_NODE_DESCRIPTION,
			       HERMON_IN(*text), .expect = { STATUS_BAD_OPCODE });
}

/* The RDMA core reads a table one entry at a time. */
static int read_cached(struct hermon_port *port, struct hermon_smp_cache *cache, __be16 attribute,
		       u32 modifier)
{
	u32 generation = atomic_read(&port->generation);
	int err;

	lockdep_assert_held(&port->lock);
	if (cache->generation == generation && cache->modifier == modifier)
		return 0;
	err = hermon_smp_get(port, attribute, modifier, &cache->data);
	/* The agent's table may be shorter than QUERY_PORT says. */
	if (err == -EOPNOTSUPP)
		memset(&cache->data, 0, sizeof(cache->data));
	else if (err)
		return err;
	cache->generation = generation;
	cache->modifier = modifier;
	return 0;
}

int hermon_port_read_gid(struct hermon_port *port, u32 index, __be64 *prefix, __be64 *guid)
{
	int err;

	mutex_lock(&port->lock);
	err = read_cached(port, &port->info, IB_SMP_ATTR_PORT_INFO, port->number);
	if (!err)
		err = read_cached(port, &port->guid_block, IB_SMP_ATTR_GUID_INFO,
				  index / SMP_GUIDS_PER_BLOCK);
	if (!err) {
		*prefix = cpu_to_be64(hw_get64(&port->info.data.port_info, PORT_INFO_GID_PREFIX));
		*guid = port->guid_block.data.guids[index % SMP_GUIDS_PER_BLOCK];
	}
	mutex_unlock(&port->lock);
	return err;
}

u32 hermon_port_pkeys(const struct hermon_port *port)
{
	return port->pkeys;
}

int hermon_port_read_pkey(struct hermon_port *port, u32 index, u16 *pkey)
{
	int err;

	if (index >= port->pkeys)
		return -EINVAL;
	mutex_lock(&port->lock);
	err = read_cached(port, &port->pkey_block, IB_SMP_ATTR_PKEY_TABLE,
			  index / SMP_PKEYS_PER_BLOCK);
	if (!err)
		*pkey = be16_to_cpu(port->pkey_block.data.pkeys[index % SMP_PKEYS_PER_BLOCK]);
	mutex_unlock(&port->lock);
	return err;
}

u32 hermon_port_lmc(const struct hermon_port *port)
{
	return READ_ONCE(port->lmc);
}

u32 hermon_port_lane(const struct hermon_port *port, u32 sl)
{
	return READ_ONCE(port->sl_to_vl) >> (60 - 4 * sl) & 0xf;
}

int hermon_port_read_sl_to_vl(struct hermon_port *port)
{
	union hw_smp_data data;
	int err = hermon_smp_get(port, IB_SMP_ATTR_SL_TO_VL_TABLE, 0, &data);

	if (!err)
		WRITE_ONCE(port->sl_to_vl, hw_get64(&data.sl_to_vl, SL_TO_VL_TABLE));
	/* Without the table, everything goes on lane 0. */
	return err == -EOPNOTSUPP ? 0 : err;
}
