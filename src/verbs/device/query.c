// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the device says of itself. All of it is known in advance, so none costs a command. */

#include <hermon/obj/mcg.h>
#include "../queue.h"

bool hermon_offers_fast_register(const struct hermon_ib *ib)
{
	return hermon_can(ib->caps, CAN_FAST_REGISTER) &&
	       hermon_can(ib->caps, CAN_LOCAL_INVALIDATE) &&
	       hermon_can(ib->caps, CAN_REMOTE_INVALIDATE);
}

/* The firmware vouches for the 4 KiB around the clock, not for a larger page. */
bool hermon_offers_clock(const struct hermon_ib *ib)
{
	return ib->hdev->id.clock && PAGE_SIZE == HERMON_PAGE_BYTES;
}

static void report_features(struct hermon_ib *ib, struct ib_device_attr *attr)
{
	static const struct {
		enum hermon_capability capability;
		u64 flag;
	} features[] = {
		{ CAN_COUNT_BAD_PKEYS, IB_DEVICE_BAD_PKEY_CNTR },
		{ CAN_COUNT_BAD_QKEYS, IB_DEVICE_BAD_QKEY_CNTR },
		{ CAN_MIGRATE, IB_DEVICE_AUTO_PATH_MIG },
		{ CAN_CHECK_AV_PORT, IB_DEVICE_UD_AV_PORT_ENFORCE },
		{ CAN_CHECKSUM, IB_DEVICE_UD_IP_CSUM },
		{ CAN_XRC, IB_DEVICE_XRC },
		{ CAN_WINDOWS, IB_DEVICE_MEM_WINDOW },
	};
	const struct hermon_caps *caps = ib->caps;
	unsigned int i;

	attr->device_cap_flags = IB_DEVICE_CHANGE_PHY_PORT | IB_DEVICE_PORT_ACTIVE_EVENT |
				 IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN;
	for (i = 0; i < ARRAY_SIZE(features); i++)
		if (hermon_can(caps, features[i].capability))
			attr->device_cap_flags |= features[i].flag;
	if (hermon_can(caps, CAN_WINDOWS_2))
		attr->device_cap_flags |= hermon_can(caps, CAN_WINDOWS_2B) ?
			IB_DEVICE_MEM_WINDOW_TYPE_2B : IB_DEVICE_MEM_WINDOW_TYPE_2A;
	if (hermon_offers_fast_register(ib)) {
		attr->device_cap_flags |= IB_DEVICE_MEM_MGT_EXTENSIONS;
		attr->max_fast_reg_page_list_len = FAST_REGISTER_MAX_PAGES;
	}

	attr->kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK;
	if (hermon_can(caps, CAN_RESERVED_LKEY))
		attr->kernel_cap_flags |= IBK_LOCAL_DMA_LKEY;
	if (hermon_can_segment(ib->hdev))
		attr->kernel_cap_flags |= IBK_UD_TSO;

	attr->atomic_cap = hermon_can(caps, CAN_ATOMICS) ? IB_ATOMIC_HCA : IB_ATOMIC_NONE;
	attr->masked_atomic_cap = attr->atomic_cap;
	if (hermon_can(caps, CAN_TIMESTAMP)) {
		attr->timestamp_mask = CQE_TIMESTAMP_MASK;
		attr->hca_core_clock = READ_ONCE(ib->hdev->id.clock_mhz) * 1000ULL;
	}
}

static void report_ethernet(struct hermon_ib *ib, struct ib_device_attr *attr)
{
	if (hermon_offers_raw_packets(ib))
		attr->device_cap_flags |= IB_DEVICE_RAW_IP_CSUM;
	if (hermon_offers_flows(ib))
		attr->device_cap_flags |= IB_DEVICE_MANAGED_FLOW_STEERING;
	if (!hermon_offers_rss(ib))
		return;
	attr->max_wq_type_rq = attr->max_qp;
	attr->rss_caps.supported_qpts = BIT(IB_QPT_RAW_PACKET);
	attr->rss_caps.max_rwq_indirection_tables = attr->max_qp;
	attr->rss_caps.max_rwq_indirection_table_size = 1U << ib->caps->log_rss_qps;
	if (hermon_can(ib->caps, CAN_KEEP_FCS))
		attr->raw_packet_caps = IB_RAW_PACKET_CAP_SCATTER_FCS;
}

static void report_limits(struct hermon_ib *ib, struct ib_device_attr *attr)
{
	const struct hermon_caps *caps = ib->caps;
	u32 port;

	attr->max_qp = hermon_resource_limit(ib->hdev, RESOURCE_QPS);
	attr->max_qp_wr = hermon_max_requests(caps);
	attr->max_send_sge = caps->sges;
	attr->max_recv_sge = caps->sges;
	attr->max_sge_rd = min_t(u32, caps->sges, WQE_MAX_READ_SGES);
	attr->max_qp_rd_atom = 1 << hermon_log_responder_depth(ib->hdev);
	attr->max_qp_init_rd_atom = 1 << caps->log_requester_depth;
	attr->max_res_rd_atom = attr->max_qp_rd_atom * attr->max_qp;
	attr->max_cq = hermon_resource_limit(ib->hdev, RESOURCE_CQS);
	attr->max_cqe = caps->cqes - 1;
	attr->cq_caps.max_cq_moderation_count = U16_MAX;
	attr->cq_caps.max_cq_moderation_period = U16_MAX;
	attr->max_srq = hermon_resource_limit(ib->hdev, RESOURCE_SRQS);
	attr->max_srq_wr = caps->srq_wqes - 1;
	attr->max_srq_sge = caps->sges - 1;
	attr->max_mr = hermon_resource_limit(ib->hdev, RESOURCE_KEYS);
	attr->max_mw = ib->ibdev.ops.alloc_mw ? attr->max_mr : 0;
	attr->max_mr_size = U64_MAX;
	attr->page_size_cap = GENMASK(MTT_MAX_PAGE_SHIFT, caps->log_smallest_page);
	attr->max_pd = hermon_resource_limit(ib->hdev, RESOURCE_PDS);
	attr->max_ah = INT_MAX;
	attr->max_mcast_grp = hermon_resource_limit(ib->hdev, RESOURCE_GROUPS);
	attr->max_mcast_qp_attach = hermon_mcg_max_members(ib->hdev);
	attr->max_total_mcast_qp_attach = attr->max_mcast_grp * attr->max_mcast_qp_attach;
	for (port = 1; port <= caps->ports; port++)
		attr->max_pkeys = max_t(u32, attr->max_pkeys, hermon_ib_port(ib, port)->pkeys);
}

/* The provider does not clear its buffer, so all that it has room for is written. */
static int report_to_provider(struct hermon_ib *ib, struct ib_udata *udata)
{
	struct mlx4_uverbs_ex_query_device_resp response = {};
	int err = hermon_user_request(udata, NULL, 0);

	if (err || !udata->outlen)
		return err;
	response.response_length = min(udata->outlen, sizeof(response));
	response.max_inl_recv_sz = hermon_max_inline_scatter(ib->caps);
	if (hermon_offers_clock(ib)) {
		response.comp_mask = MLX4_IB_QUERY_DEV_RESP_MASK_CORE_CLOCK_OFFSET;
		response.hca_core_clock_offset = offset_in_page(ib->hdev->id.clock);
	}
	if (hermon_offers_rss(ib)) {
		response.rss_caps.rx_hash_function = MLX4_IB_RX_HASH_FUNC_TOEPLITZ;
		response.rss_caps.rx_hash_fields_mask = hermon_rss_fields(ib);
	}
	if (hermon_offers_raw_packets(ib) && hermon_can_segment(ib->hdev)) {
		response.tso_caps.max_tso = 1U << ib->caps->log_lso_bytes;
		response.tso_caps.supported_qpts = BIT(IB_QPT_RAW_PACKET);
	}
	return hermon_user_respond(udata, &response, response.response_length);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	struct hermon_ib *ib = to_ib(ibdev);
	const struct hermon_identity *id = &ib->hdev->id;
	const struct hermon_node *node = hermon_node(ib->hdev);

	memset(attr, 0, sizeof(*attr));
	attr->fw_ver = (u64)id->major << 32 | (u32)id->minor << 16 | id->subminor;
	attr->sys_image_guid = cpu_to_be64(node->image_guid);
	attr->vendor_id = node->vendor;
	attr->vendor_part_id = ib->hdev->pdev->device;
	attr->hw_ver = node->revision;
	attr->local_ca_ack_delay = ib->caps->ack_delay;
	report_features(ib, attr);
	report_limits(ib, attr);
	report_ethernet(ib, attr);
	if (!udata)
		return 0;
	return report_to_provider(ib, udata);
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	struct hermon_ib *ib = to_ib(ibdev);
	union hw_smp_data description;

	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	if (!mask)
		return 0;
	mutex_lock(&ib->description_lock);
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	memcpy(description.text, change->node_desc, sizeof(description.text));
	hermon_node_announce_description(ib->hdev, &description);
	mutex_unlock(&ib->description_lock);
	return 0;
}

static void firmware_version(struct ib_device *ibdev, char *text)
{
	const struct hermon_identity *id = &to_ib(ibdev)->hdev->id;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", id->major, id->minor, id->subminor);
}

static struct hermon_dev *hdev_of(struct device *dev)
{
	return rdma_device_to_drv_device(dev, struct hermon_ib, ibdev)->hdev;
}

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "MT%u\n", hdev_of(dev)->pdev->device);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%x\n", hermon_node(hdev_of(dev))->revision);
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t board_id_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%s\n", hdev_of(dev)->id.board_id);
}
static DEVICE_ATTR_RO(board_id);

static struct attribute *identity_attrs[] = {
	&dev_attr_hca_type.attr, &dev_attr_hw_rev.attr, &dev_attr_board_id.attr, NULL
};

static const struct attribute_group identity_group = { .attrs = identity_attrs };

const struct ib_device_ops hermon_query_ops = {
	.query_device = query_device,
	.modify_device = modify_device,
	.get_dev_fw_str = firmware_version,
	.device_group = &identity_group,
};
