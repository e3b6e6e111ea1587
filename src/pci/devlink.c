// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the devlink tool shows and does: versions, tables, ports, parameters and a restart. */

#include <hermon/compat.h>
#include "adapter.h"

static int get_info(struct devlink *devlink, struct devlink_info_req *request,
		    struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = hermon_of_devlink(devlink);
	struct hermon_fw *fw = &hdev->fw;
	char version[sizeof("65535.65535.65535")];
	int err;

	mutex_lock(&hdev->lock);
	snprintf(version, sizeof(version), "%u.%u.%u", fw->major, fw->minor, fw->subminor);
	err = compat_devlink_name_driver(request) ?:
	      devlink_info_version_running_put(request, DEVLINK_INFO_VERSION_GENERIC_FW, version) ?:
	      devlink_info_version_running_put(request, DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
					       fw->board_id);
	mutex_unlock(&hdev->lock);
	return err;
}

static u64 read_count(void *count)
{
	return READ_ONCE(*(u32 *)count);
}

static int add_table(struct devlink *devlink, u64 id, const char *name, u32 size, u32 *used)
{
	struct devlink_resource_size_params fixed;
	int err;

	devlink_resource_size_params_init(&fixed, size, size, 1, DEVLINK_RESOURCE_UNIT_ENTRY);
	err = devl_resource_register(devlink, name, size, id, DEVLINK_RESOURCE_ID_PARENT_TOP, &fixed);
	if (!err)
		devl_resource_occ_get_register(devlink, id, read_count, used);
	return err;
}

static int list_tables(struct hermon_dev *hdev)
{
	struct hermon_mem *mem = &hdev->mem;
	const struct hermon_table *mtt = &mem->profile.tables[TABLE_MTT];
	const struct {
		const char *name;
		struct hermon_pool *pool;
	} pools[] = {
		{ "qps", &mem->qps }, { "cqs", &mem->cqs }, { "srqs", &mem->srqs },
		{ "keys", &mem->keys }, { "pds", &mem->pds }, { "xrcds", &mem->xrcds },
		{ "doorbell_pages", &mem->uar_pages }, { "multicast_overflow", &mem->mcgs },
	};
	unsigned int i;
	int err = 0;

	devl_resources_unregister(hdev->devlink);
	for (i = 0; i < ARRAY_SIZE(pools) && !err; i++)
		err = add_table(hdev->devlink, i + 1, pools[i].name,
				hermon_pool_size(pools[i].pool) + pools[i].pool->fixed, &pools[i].pool->used);
	return err ?: add_table(hdev->devlink, i + 1, "translations",
				hermon_table_entries(mtt) - mtt->pinned, &mem->mtts.used);
}

static bool is_listed(const struct devlink_port *port)
{
	return port->devlink;
}

/* Shows whether there is an RDMA device. */
void hermon_devlink_update(struct hermon_dev *hdev)
{
	struct ib_device *ibdev = hdev->running ? hermon_verbs_device(&hdev->verbs) : NULL;
	unsigned int i;

	lockdep_assert_held(&hdev->lock);
	for (i = 0; i < HERMON_MAX_PORTS; i++)
		if (is_listed(&hdev->ports[i]) && hdev->shown_device != ibdev)
			devlink_port_type_ib_set(&hdev->ports[i], ibdev);
	hdev->shown_device = ibdev;

	/* After a new failure the worker has reported, or is about to. */
	if (ibdev && hermon_failed(&hdev->fw))
		return;
	if (ibdev && hdev->recovering) {
		devlink_health_reporter_recovery_done(hdev->health);
		hdev->recovering = false;
	}
	devlink_health_reporter_state_update(hdev->health,
					     ibdev ? DEVLINK_HEALTH_REPORTER_STATE_HEALTHY :
						     DEVLINK_HEALTH_REPORTER_STATE_ERROR);
}

static void unlist_ports(struct hermon_dev *hdev)
{
	struct devlink_port *port;

	mutex_lock(&hdev->lock);
	for (port = hdev->ports; port < hdev->ports + HERMON_MAX_PORTS; port++) {
		if (!is_listed(port))
			continue;
		devlink_port_type_clear(port);
		devl_port_unregister(port);
		memset(port, 0, sizeof(*port));
	}
	hdev->described = false;
	mutex_unlock(&hdev->lock);
}

static int list_port(struct hermon_dev *hdev, u32 number)
{
	struct devlink_port_attrs attrs = {
		.flavour = DEVLINK_PORT_FLAVOUR_PHYSICAL, .phys.port_number = number,
	};
	struct devlink_port *port = &hdev->ports[number - 1];
	int err;

	if (is_listed(port) || !hermon_port_caps(&hdev->fw, number)->infiniband)
		return 0;
	devlink_port_attrs_set(port, &attrs);
	err = devl_port_register(hdev->devlink, port, number);
	if (err)
		memset(port, 0, sizeof(*port));
	else
		devlink_port_type_ib_set(port, hdev->shown_device);
	return err;
}

/* After the first start, or the first since a reload, which finds the tables' sizes and the ports. */
static int describe(struct hermon_dev *hdev)
{
	u32 port;
	int err = 0;

	devl_assert_locked(hdev->devlink);
	mutex_lock(&hdev->lock);
	if (hdev->running && !hdev->described) {
		err = list_tables(hdev);
		for (port = 1; port <= hdev->fw.caps.ports && !err; port++)
			err = list_port(hdev, port);
		hdev->described = !err;
	}
	mutex_unlock(&hdev->lock);
	return err;
}

int hermon_devlink_describe(struct hermon_dev *hdev)
{
	int err;

	devl_lock(hdev->devlink);
	err = describe(hdev);
	devl_unlock(hdev->devlink);
	return err;
}

static int check_mtu(struct devlink *devlink, u32 id, compat_param_value value,
		     struct netlink_ext_ack *extack)
{
	u32 bytes = compat_param_u32(value);

	if (ib_mtu_enum_to_int(ib_mtu_int_to_enum(bytes)) == bytes)
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "The MTU must be 256, 512, 1024, 2048 or 4096");
	return -EINVAL;
}

#define MTU_PARAM(port) \
	DEVLINK_PARAM_DRIVER(DEVLINK_PARAM_GENERIC_ID_MAX + (port), "port" #port "_mtu", \
			     DEVLINK_PARAM_TYPE_U32, BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), \
			     NULL, NULL, check_mtu)

/* A smaller MTU leaves an older card buffers for more lanes. */
static const struct devlink_param mtu_params[HERMON_MAX_PORTS] = { MTU_PARAM(1), MTU_PARAM(2) };

static int register_params(struct devlink *devlink)
{
	int err = devlink_params_register(devlink, mtu_params, ARRAY_SIZE(mtu_params));
	unsigned int i;

	if (err)
		return err;
	devl_lock(devlink);
	for (i = 0; i < ARRAY_SIZE(mtu_params); i++)
		compat_param_set_u32(devlink, mtu_params[i].id, ib_mtu_enum_to_int(IB_MTU_4096));
	devl_unlock(devlink);
	return 0;
}

static void apply_params(struct hermon_dev *hdev)
{
	union devlink_param_value value;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mtu_params); i++)
		if (!devl_param_driverinit_value_get(hdev->devlink, mtu_params[i].id, &value))
			hermon_port_caps(&hdev->fw, i + 1)->mtu_limit = ib_mtu_int_to_enum(value.vu32);
}

int hermon_devlink_start(struct hermon_dev *hdev, struct netlink_ext_ack *extack)
{
	int err = hermon_start(hdev);

	if (err == -EBUSY)
		NL_SET_ERR_MSG_MOD(extack, "A kernel consumer holds the RDMA device; the adapter restarts when it lets go");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "The adapter did not start; the kernel log says why");
	return err ?: describe(hdev);
}

static int reload_down(struct devlink *devlink, bool netns_change, enum devlink_reload_action action,
		       enum devlink_reload_limit limit, struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = hermon_of_devlink(devlink);

	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "Use \"rdma dev set\" to change the namespace");
		return -EOPNOTSUPP;
	}
	if (hermon_stop(hdev, LEVEL_OWNED)) {
		/* No reload_up follows an error, and the adapter must not stay down. */
		hermon_devlink_start(hdev, extack);
		return -EBUSY;
	}
	/* devlink insists. */
	unlist_ports(hdev);
	return 0;
}

static int reload_up(struct devlink *devlink, enum devlink_reload_action action,
		     enum devlink_reload_limit limit, u32 *performed, struct netlink_ext_ack *extack)
{
	struct hermon_dev *hdev = hermon_of_devlink(devlink);

	*performed = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT);
	apply_params(hdev);
	return hermon_devlink_start(hdev, extack);
}

static const struct devlink_ops ops = {
	.info_get = get_info,
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = reload_down,
	.reload_up = reload_up,
};

/* The instance holds only a pointer, because its memory must be contiguous. */
int hermon_devlink_register(struct hermon_dev *hdev)
{
	int err;

	hdev->devlink = devlink_alloc(&ops, sizeof(hdev), hdev->fw.dev);
	if (!hdev->devlink)
		return -ENOMEM;
	*(struct hermon_dev **)devlink_priv(hdev->devlink) = hdev;
	err = hermon_reporters_create(hdev);
	if (err)
		goto free;
	err = register_params(hdev->devlink);
	if (err)
		goto destroy_reporters;
	compat_devlink_allow_reload(hdev->devlink);
	devlink_register(hdev->devlink);
	devlink_health_reporter_state_update(hdev->health, DEVLINK_HEALTH_REPORTER_STATE_ERROR);
	return 0;

destroy_reporters:
	hermon_reporters_destroy(hdev);
free:
	devlink_free(hdev->devlink);
	return err;
}

void hermon_devlink_unregister(struct hermon_dev *hdev)
{
	devl_lock(hdev->devlink);
	unlist_ports(hdev);
	devl_unlock(hdev->devlink);
	devlink_unregister(hdev->devlink);
	devlink_params_unregister(hdev->devlink, mtu_params, ARRAY_SIZE(mtu_params));
	devlink_resources_unregister(hdev->devlink);
	hermon_reporters_destroy(hdev);
	devlink_free(hdev->devlink);
}
