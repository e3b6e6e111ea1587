// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the devlink tool shows and does: versions, tables, parameters and a restart. */

#include <hermon/compat.h>
#include <hermon/net.h>
#include "adapter.h"

static int get_info(struct devlink *devlink, struct devlink_info_req *request,
		    struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = hermon_of_devlink(devlink);
	struct hermon_dev *hdev = &adapter->hdev;
	char version[sizeof("65535.65535.65535")];
	int err;

	mutex_lock(&adapter->lock);
	snprintf(version, sizeof(version), "%u.%u.%u", hdev->id.major, hdev->id.minor,
		 hdev->id.subminor);
	err = compat_devlink_name_driver(request);
	if (!err)
		err = devlink_info_version_running_put(request, DEVLINK_INFO_VERSION_GENERIC_FW,
						       version);
	if (!err)
		err = devlink_info_version_running_put(request,
						       DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
						       hdev->id.board_id);
	mutex_unlock(&adapter->lock);
	return err;
}

/* In the order of their ids, from 1. */
static const struct {
	const char *name;
	enum hermon_resource resource;
} tables[HERMON_RESOURCES] = {
	{ "qps", RESOURCE_QPS },
	{ "cqs", RESOURCE_CQS },
	{ "srqs", RESOURCE_SRQS },
	{ "keys", RESOURCE_KEYS },
	{ "pds", RESOURCE_PDS },
	{ "xrcds", RESOURCE_XRCDS },
	{ "doorbell_pages", RESOURCE_UAR_PAGES },
	{ "multicast_overflow", RESOURCE_GROUPS },
	{ "translations", RESOURCE_MTTS },
};

static u64 read_occupancy(void *data)
{
	const struct hermon_listed_table *table = data;

	return hermon_resource_used(table->hdev, table->resource);
}

static int list_tables(struct hermon_adapter *adapter)
{
	struct devlink_resource_size_params fixed;
	unsigned int i;
	int err;

	devl_resources_unregister(adapter->devlink);
	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		u32 size = hermon_resource_size(&adapter->hdev, tables[i].resource);

		devlink_resource_size_params_init(&fixed, size, size, 1,
						  DEVLINK_RESOURCE_UNIT_ENTRY);
		err = devl_resource_register(adapter->devlink, tables[i].name, size, i + 1,
					     DEVLINK_RESOURCE_ID_PARENT_TOP, &fixed);
		if (err)
			return err;
		adapter->tables[i] = (struct hermon_listed_table){ &adapter->hdev, tables[i].resource };
		devl_resource_occ_get_register(adapter->devlink, i + 1, read_occupancy,
					       &adapter->tables[i]);
	}
	return 0;
}

/* Shows whether the adapter runs, and with which RDMA device. */
void hermon_devlink_update(struct hermon_adapter *adapter)
{
	bool running = hermon_is_running(adapter);

	lockdep_assert_held(&adapter->lock);
	hermon_links_show_device(adapter, running ? hermon_verbs_device(&adapter->hdev) : NULL);

	/* After a new failure the worker has reported, or is about to. */
	if (running && hermon_failed(&adapter->hdev))
		return;
	if (running && adapter->recovering) {
		devlink_health_reporter_recovery_done(adapter->health);
		adapter->recovering = false;
	}
	devlink_health_reporter_state_update(adapter->health,
					     running ? DEVLINK_HEALTH_REPORTER_STATE_HEALTHY :
						       DEVLINK_HEALTH_REPORTER_STATE_ERROR);
}

/* It has work at the first start, a reload or a change of type. */
int hermon_devlink_describe(struct hermon_dev *hdev)
{
	struct hermon_adapter *adapter = hermon_adapter_of(hdev);
	int err;

	if (adapter->described && !hermon_links_are_stale(adapter))
		return 0;
	adapter->described = false;
	if (!adapter->may_describe)
		return -ERESTART;
	err = list_tables(adapter);
	if (!err)
		err = hermon_links_list(adapter);
	adapter->described = !err;
	return err;
}

static int check_mtu(struct devlink *devlink, u32 id, compat_param_value value,
		     struct netlink_ext_ack *extack)
{
	u32 bytes = compat_param(value).vu32;

	if (ib_mtu_enum_to_int(ib_mtu_int_to_enum(bytes)) == bytes)
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "The MTU must be 256, 512, 1024, 2048 or 4096");
	return -EINVAL;
}

#define MTU_PARAM(port) \
	DEVLINK_PARAM_DRIVER(PARAM_PORT_##port##_MTU, "port" #port "_mtu", \
			     DEVLINK_PARAM_TYPE_U32, BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), \
			     NULL, NULL, check_mtu)

static int check_offload(struct devlink *devlink, u32 id, compat_param_value value,
			 struct netlink_ext_ack *extack)
{
	if (!compat_param(value).vbool || hermon_can_offload_ipoib(&hermon_of_devlink(devlink)->hdev))
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "It needs a physical function with RSS, and a kernel with page pools");
	return -EOPNOTSUPP;
}

/* These take effect at a reload. A smaller MTU leaves an older card buffers for more lanes. */
static const struct devlink_param reload_params[] = {
	MTU_PARAM(1),
	MTU_PARAM(2),
	DEVLINK_PARAM_DRIVER(PARAM_IPOIB_OFFLOAD, "ipoib_offload", DEVLINK_PARAM_TYPE_BOOL,
			     BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, check_offload),
};

static int register_params(struct devlink *devlink)
{
	int err = devlink_params_register(devlink, reload_params, ARRAY_SIZE(reload_params));
	unsigned int i;

	if (err)
		return err;
	err = devlink_params_register(devlink, hermon_type_params, ARRAY_SIZE(hermon_type_params));
	if (err) {
		devlink_params_unregister(devlink, reload_params, ARRAY_SIZE(reload_params));
		return err;
	}
	devl_lock(devlink);
	for (i = 0; i < HERMON_MAX_PORTS; i++)
		compat_param_set(devlink, PARAM_PORT_1_MTU + i,
				 .vu32 = ib_mtu_enum_to_int(IB_MTU_4096));
	compat_param_set(devlink, PARAM_IPOIB_OFFLOAD, .vbool = false);
	devl_unlock(devlink);
	return 0;
}

static void apply_params(struct hermon_adapter *adapter)
{
	union devlink_param_value value;
	unsigned int i;

	for (i = 0; i < HERMON_MAX_PORTS; i++)
		if (!devl_param_driverinit_value_get(adapter->devlink, PARAM_PORT_1_MTU + i, &value))
			hermon_port_limit_mtu(hermon_port(&adapter->hdev, i + 1),
					      ib_mtu_int_to_enum(value.vu32));
	if (!devl_param_driverinit_value_get(adapter->devlink, PARAM_IPOIB_OFFLOAD, &value))
		adapter->hdev.ipoib_offload = value.vbool;
}

int hermon_devlink_start(struct hermon_adapter *adapter, struct netlink_ext_ack *extack)
{
	/* The operator may have updated the flash of an adapter that was down. */
	int err = hermon_start_locked(adapter, true);

	if (err == -EBUSY)
		NL_SET_ERR_MSG_MOD(extack, "A kernel consumer holds the RDMA device; the adapter restarts when it lets go");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "The adapter did not start; the kernel log says why");
	return err;
}

static int reload_down(struct devlink *devlink, bool netns_change,
		       enum devlink_reload_action action,
		       enum devlink_reload_limit limit, struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = hermon_of_devlink(devlink);

	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "Use \"rdma dev set\" to change the namespace");
		return -EOPNOTSUPP;
	}
	if (hermon_stop(adapter, LEVEL_OWNED)) {
		/* No reload_up follows an error, and the adapter must not stay down. */
		hermon_devlink_start(adapter, extack);
		return -EBUSY;
	}
	/* devlink insists. */
	hermon_links_unlist(adapter);
	return 0;
}

static int reload_up(struct devlink *devlink, enum devlink_reload_action action,
		     enum devlink_reload_limit limit, u32 *performed,
		     struct netlink_ext_ack *extack)
{
	struct hermon_adapter *adapter = hermon_of_devlink(devlink);

	*performed = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT);
	apply_params(adapter);
	return hermon_devlink_start(adapter, extack);
}

static const struct devlink_ops ops = {
	.info_get = get_info,
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = reload_down,
	.reload_up = reload_up,
	COMPAT_PORT_TYPE_SET(hermon_set_port_type)
};

/* The instance holds only a pointer, because its memory must be contiguous. */
int hermon_devlink_register(struct hermon_adapter *adapter)
{
	int err;

	adapter->devlink = devlink_alloc(&ops, sizeof(adapter), adapter->hdev.dev);
	if (!adapter->devlink)
		return -ENOMEM;
	*(struct hermon_adapter **)devlink_priv(adapter->devlink) = adapter;
	err = hermon_reporters_create(adapter);
	if (err)
		goto free;
	err = register_params(adapter->devlink);
	if (err)
		goto destroy_reporters;
	compat_devlink_allow_reload(adapter->devlink);
	devlink_register(adapter->devlink);
	devlink_health_reporter_state_update(adapter->health, DEVLINK_HEALTH_REPORTER_STATE_ERROR);
	return 0;

destroy_reporters:
	hermon_reporters_destroy(adapter);
free:
	devlink_free(adapter->devlink);
	return err;
}

void hermon_devlink_unregister(struct hermon_adapter *adapter)
{
	devl_lock(adapter->devlink);
	hermon_links_unlist(adapter);
	devl_unlock(adapter->devlink);
	devlink_unregister(adapter->devlink);
	devlink_params_unregister(adapter->devlink, hermon_type_params,
				  ARRAY_SIZE(hermon_type_params));
	devlink_params_unregister(adapter->devlink, reload_params, ARRAY_SIZE(reload_params));
	devlink_resources_unregister(adapter->devlink);
	hermon_reporters_destroy(adapter);
	devlink_free(adapter->devlink);
}
