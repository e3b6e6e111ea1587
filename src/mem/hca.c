// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives the adapter its tables: backs what the firmware reserves, then sends INIT_HCA. */

#include <linux/cache.h>
#include <linux/mm.h>
#include "private.h"

int hermon_mem_create(struct hermon_dev *hdev)
{
	hdev->mem = kvzalloc(sizeof(*hdev->mem), GFP_KERNEL);
	return hdev->mem ? 0 : -ENOMEM;
}

int hermon_profile_choose(struct hermon_dev *hdev)
{
	const char *too_low;

	/* Its table costs 8 MiB, and InfiniBand gains nothing from it. */
	hdev->mem->profile.managed = hdev->ethernet && hermon_can(&hdev->caps, CAN_MANAGE_STEERING);
	hdev->mem->profile.shared = hdev->vfs;
	too_low = hermon_profile_make(&hdev->mem->profile, &hdev->caps, totalram_pages(),
				      PAGE_SHIFT);
	if (too_low)
		dev_err(hdev->dev, "the firmware's limit on %s is too low to work with\n", too_low);
	return too_low ? -EPROTO : 0;
}

int hermon_tables_start(struct hermon_dev *hdev)
{
	struct hermon_mem *mem = hdev->mem;
	unsigned int id;
	int err;

	hermon_icm_init(hdev);
	for (id = 0; id < HERMON_TABLES; id++) {
		const struct hermon_table *table = &mem->profile.tables[id];

		err = hermon_icm_get(&mem->icm, table, 0, table->pinned, GFP_KERNEL);
		if (err) {
			hermon_icm_destroy(&mem->icm);
			return err;
		}
	}
	hermon_pools_init(hdev);
	hermon_mtts_init(hdev);
	return 0;
}

void hermon_tables_stop(struct hermon_dev *hdev)
{
	hermon_pools_destroy(hdev);
	hermon_icm_destroy(&hdev->mem->icm);
}

static void describe_tables(const struct hermon_profile *profile, struct hw_init_hca *box)
{
	const struct hermon_table *tables = profile->tables;

	hw_put64(box, HCA_CMPT_BASE, tables[TABLE_QP_CMPT].base);
	hw_put64(box, HCA_QPC_BASE, tables[TABLE_QPC].base);
	hw_put(box, HCA_LOG_QPS, tables[TABLE_QPC].log_entries);
	hw_put64(box, HCA_ALTC_BASE, tables[TABLE_ALTC].base);
	hw_put64(box, HCA_AUXC_BASE, tables[TABLE_AUXC].base);
	hw_put64(box, HCA_RDMARC_BASE, tables[TABLE_RDMARC].base);
	hw_put(box, HCA_LOG_RESPONDER_DEPTH, profile->log_responder_depth);
	hw_put64(box, HCA_SRQC_BASE, tables[TABLE_SRQC].base);
	hw_put(box, HCA_LOG_SRQS, tables[TABLE_SRQC].log_entries);
	hw_put64(box, HCA_CQC_BASE, tables[TABLE_CQC].base);
	hw_put(box, HCA_LOG_CQS, tables[TABLE_CQC].log_entries);
	hw_put64(box, HCA_EQC_BASE, tables[TABLE_EQC].base);
	hw_put64(box, HCA_DMPT_BASE, tables[TABLE_DMPT].base);
	hw_put(box, HCA_LOG_MPTS, tables[TABLE_DMPT].log_entries);
	hw_put64(box, HCA_MTT_BASE, tables[TABLE_MTT].base);
}

enum hermon_steering hermon_steering(const struct hermon_dev *hdev)
{
	const struct hermon_caps *caps = &hdev->caps;

	if (hdev->mem->profile.managed)
		return STEERING_MANAGED;
	if (hermon_can(caps, CAN_STEER_UNICAST) && hermon_can(caps, CAN_STEER_MULTICAST))
		return STEERING_B0;
	return STEERING_A0;
}

static void describe_steering(const struct hermon_dev *hdev, struct hw_init_hca *box)
{
	const struct hermon_table *table = &hdev->mem->profile.tables[TABLE_MCG];

	if (hermon_steering(hdev) == STEERING_MANAGED) {
		hw_put(box, HCA_MANAGED_STEERING, 1);
		hw_put64(box, HCA_RULE_BASE, table->base);
		hw_put(box, HCA_LOG_RULES, table->log_entries);
		hw_put(box, HCA_LOG_RULE_BYTES, ilog2(table->entry_bytes));
		hw_put(box, HCA_ETHERNET_RULES, HCA_RULE_KINDS);
		hw_put(box, HCA_IPOIB_RULES, HCA_RULE_KINDS);
		return;
	}
	hw_put(box, HCA_STEER_UNICAST, hermon_steering(hdev) == STEERING_B0);
	hw_put64(box, HCA_MCG_BASE, table->base);
	hw_put(box, HCA_LOG_MCGS, table->log_entries);
	hw_put(box, HCA_LOG_MCG_BYTES, ilog2(table->entry_bytes));
	hw_put(box, HCA_LOG_MCG_BUCKETS, HERMON_LOG_MCG_BUCKETS);
}

static void describe_features(const struct hermon_caps *caps, struct hw_init_hca *box)
{
	hw_put(box, HCA_VERSION, HCA_LAYOUT_VERSION);
	hw_put(box, HCA_LOG_CACHE_LINE, ilog2(cache_line_size() / 16));
	/* Meaning unknown; mlx4 sets it with the line size. */
	hw_put(box, HCA_CACHE_LINE_FLAG, 1);
	hw_put(box, HCA_BIG_ENDIAN_HOST, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	/* User space writes its own address vectors; this keeps them on the QP's port. */
	hw_put(box, HCA_CHECK_AV_PORT, 1);
	hw_put(box, HCA_CHECKSUM, hermon_can(caps, CAN_CHECKSUM));
	hw_put(box, HCA_COUNTER_SETS, hermon_can(caps, CAN_COUNTER_SETS));
	hw_put(box, HCA_RECOVERABLE_EVENT, hermon_can(caps, CAN_RECOVERABLE_EVENT));
	hw_put(box, HCA_CQE_64, hermon_can(caps, CAN_CQE_64));
	hw_put(box, HCA_EQE_64, hermon_can(caps, CAN_EQE_64));
	hw_put(box, HCA_WINDOWS, hermon_can(caps, CAN_WINDOWS) || hermon_can(caps, CAN_WINDOWS_2));
	hw_put(box, HCA_RSS_FRAGMENTS, hermon_can(caps, CAN_RSS_FRAGMENTS));
	hw_put(box, HCA_LOG_UARS, caps->uars.log_max);
}

static int send_init_hca(struct hermon_dev *hdev, struct hermon_cmd *cmd)
{
	struct hw_init_hca box = {};

	describe_tables(&hdev->mem->profile, &box);
	describe_steering(hdev, &box);
	describe_features(&hdev->caps, &box);
	if (hdev->caps.system_eqs) {
		hw_put(&box, HCA_LOG_EQS, HCA_USE_SYSTEM_EQS);
		hw_put(&box, HCA_SYSTEM_EQS, hdev->caps.system_eqs);
	} else {
		/* The table may have every function's EQs. This is the most for one. */
		hw_put(&box, HCA_LOG_EQS, min_t(u32, hdev->mem->profile.tables[TABLE_EQC].log_entries,
						hdev->caps.eqs.log_max));
	}
	cmd->op = CMD_INIT_HCA;
	cmd->in = &box;
	cmd->in_bytes = sizeof(box);
	return hermon_cmd_run(hdev, cmd);
}

int hermon_hca_init(struct hermon_dev *hdev)
{
	struct hermon_cmd first = { .expect = { STATUS_BAD_PARAMETER, STATUS_OVER_LIMIT } };
	struct hermon_profile *profile = &hdev->mem->profile;
	bool managed = profile->managed;
	int err;

	err = send_init_hca(hdev, &first);
	if (first.status != STATUS_BAD_PARAMETER && first.status != STATUS_OVER_LIMIT)
		return err;

	/* What mlx4 asks for by default fits where the other table was laid out. */
	profile->managed = false;
	profile->tables[TABLE_MCG].entry_bytes = HERMON_PROVEN_MCG_BYTES;
	err = send_init_hca(hdev, &(struct hermon_cmd){});
	if (!err && managed)
		dev_warn(hdev->dev, "the firmware refuses managed steering; falling back to none, without ntuple rules, flows and VXLAN offload\n");
	else if (!err)
		dev_warn(hdev->dev, "the firmware refuses large multicast entries; falling back to fewer QPs in a group\n");
	return err;
}

void hermon_hca_close(struct hermon_dev *hdev)
{
	hermon_teardown(hdev, .op = CMD_CLOSE_HCA);
}

int hermon_hca_query(struct hermon_dev *hdev)
{
	return hermon_query_adapter(hdev,
				    hermon_table_entries(&hdev->mem->profile.tables[TABLE_EQC]));
}

u32 hermon_log_responder_depth(const struct hermon_dev *hdev)
{
	return hdev->mem->profile.log_responder_depth;
}

u32 hermon_mcg_entry_bytes(const struct hermon_dev *hdev)
{
	return hdev->mem->profile.tables[TABLE_MCG].entry_bytes;
}

u32 hermon_special_qpn(const struct hermon_dev *hdev, u32 qp, u32 port)
{
	return hdev->mem->profile.special_qps + qp * HERMON_MAX_PORTS + port - 1;
}

u32 hermon_first_proxy_qpn(const struct hermon_dev *hdev)
{
	return hdev->mem->profile.special_qps + HERMON_SPECIAL_QPS;
}

int hermon_special_qps_enable(struct hermon_dev *hdev)
{
	return hermon_command(hdev, .op = CMD_CONF_SPECIAL_QP,
			      .in_mod = hdev->mem->profile.special_qps);
}

void hermon_special_qps_disable(struct hermon_dev *hdev)
{
	hermon_teardown(hdev, .op = CMD_CONF_SPECIAL_QP);
}
