// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets up the object layer's state. */

#include "private.h"

int hermon_objects_create(struct hermon_dev *hdev)
{
	struct hermon_objects *objects = kvzalloc(sizeof(*objects), GFP_KERNEL);

	if (!objects)
		return -ENOMEM;
	mutex_init(&objects->mcg_lock);
	hash_init(objects->by_gid);
	hdev->objects = objects;
	return 0;
}

static int start(struct hermon_dev *hdev, const struct hermon_group_ops *plain,
		 const struct hermon_group_ops *managed)
{
	struct hermon_objects *objects = hdev->objects;
	unsigned int i;

	objects->srqs_in_domain_0 = false;
	objects->group_ops = hermon_steering(hdev) == STEERING_MANAGED ? managed : plain;
	INIT_LIST_HEAD(&objects->listeners);
	for (i = 0; i < ARRAY_SIZE(objects->chains); i++)
		INIT_LIST_HEAD(&objects->chains[i]);
	return 0;
}

int hermon_objects_start(struct hermon_dev *hdev)
{
	return start(hdev, &hermon_group_table, &hermon_group_rules);
}

int hermon_remote_objects_start(struct hermon_dev *hdev)
{
	return start(hdev, &hermon_group_remote, &hermon_group_remote_rules);
}

void hermon_objects_stop(struct hermon_dev *hdev)
{
	hermon_groups_forget(hdev);
}
