// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shares out the tables. A part of each is the kernel's alone. Of the rest, a user
 * without CAP_SYS_RESOURCE must leave the last sixteenth to users who hold less.
 *
 * With virtual functions, half of that rest is divided evenly among all functions. Beyond
 * its part, a virtual function may take up to half of what the host's users may have.
 */

#include <linux/capability.h>
#include "private.h"

#define FRACTION		16
/* Enough for management, IPoIB and a storage client, if the table is small. */
#define LEAST_KERNEL_PART	1024U

u32 hermon_process_part(u32 size)
{
	return size - max(size / FRACTION, min(LEAST_KERNEL_PART, size / 4));
}

/* Whether the caller, who has @held of the @used, may have @count more. */
bool hermon_share_allows(u32 limit, u32 used, u32 held, u32 count)
{
	u32 left = limit - used - count;

	if (used > limit || count > limit - used)
		return false;
	return left >= limit / FRACTION || held + count <= left || capable(CAP_SYS_RESOURCE);
}

void hermon_quota_init(struct hermon_dev *hdev, enum hermon_resource resource, const char *name,
		       u32 limit)
{
	struct hermon_quota *quota = &hdev->mem->quotas[resource];

	*quota = (struct hermon_quota){ .name = name };
	/* Each function has its own of these two. */
	if (hdev->vfs && resource != RESOURCE_PDS && resource != RESOURCE_UAR_PAGES)
		quota->floor = limit / 2 / (hdev->vfs + 1);
	quota->limit = limit - quota->floor * hdev->vfs;
	spin_lock_init(&quota->lock);
}

u32 hermon_resource_size(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	const struct hermon_table *mtt = &hdev->mem->profile.tables[TABLE_MTT];

	if (resource == RESOURCE_MTTS)
		return hermon_table_entries(mtt) - mtt->pinned;
	return hdev->mem->pools[resource].size;
}

u32 hermon_resource_used(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	if (resource == RESOURCE_MTTS)
		return READ_ONCE(hdev->mem->mtts.used);
	return READ_ONCE(hdev->mem->pools[resource].used);
}

u32 hermon_resource_limit(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	return hdev->mem->quotas[resource].limit;
}

u32 hermon_function_floor(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	return hdev->mem->quotas[resource].floor;
}

u32 hermon_function_ceiling(const struct hermon_dev *hdev, enum hermon_resource resource)
{
	return hdev->mem->quotas[resource].floor + hdev->mem->quotas[resource].limit / 2;
}

static u32 above_floor(const struct hermon_quota *quota, u32 held)
{
	return held - min(held, quota->floor);
}

/* It logs nothing, as its caller can name the function. */
static int charge_function(struct hermon_dev *hdev, enum hermon_resource resource, u32 *held,
			   u32 count)
{
	struct hermon_quota *quota = &hdev->mem->quotas[resource];
	bool allowed = count <= hermon_function_ceiling(hdev, resource) - *held;
	u32 shared = above_floor(quota, *held + count) - above_floor(quota, *held);

	spin_lock(&quota->lock);
	if (shared && (u64)quota->used + shared > quota->limit - quota->limit / FRACTION)
		allowed = false;
	if (allowed) {
		quota->used += shared;
		*held += count;
	}
	spin_unlock(&quota->lock);
	return allowed ? 0 : -ENOMEM;
}

/* The kernel is never refused here, but what it takes is no longer there for processes. */
int hermon_charge(struct hermon_dev *hdev, enum hermon_resource resource,
		  struct hermon_account *account, u32 count)
{
	struct hermon_quota *quota = &hdev->mem->quotas[resource];
	u32 used, held = 0;
	bool allowed = true;

	if (account && account->function)
		return charge_function(hdev, resource, &account->held[resource], count);
	spin_lock(&quota->lock);
	used = quota->used;
	if (account) {
		held = account->held[resource];
		allowed = hermon_share_allows(quota->limit, used, held, count);
		if (allowed)
			account->held[resource] += count;
	}
	if (allowed)
		quota->used += count;
	spin_unlock(&quota->lock);
	if (allowed)
		return 0;
	dev_warn_ratelimited(hdev->dev, "the table of %s is full for this user, who has %u and wants %u; %u of %u are in use\n",
			     quota->name, held, count, used, quota->limit);
	return -ENOMEM;
}

void hermon_uncharge(struct hermon_dev *hdev, enum hermon_resource resource,
		     struct hermon_account *account, u32 count)
{
	struct hermon_quota *quota = &hdev->mem->quotas[resource];

	spin_lock(&quota->lock);
	if (account && account->function)
		quota->used -= min(count, above_floor(quota, account->held[resource]));
	else
		quota->used -= count;
	if (account)
		account->held[resource] -= count;
	spin_unlock(&quota->lock);
}
