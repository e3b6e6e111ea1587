// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's containers and work queue, on GLib. */
#include <glib.h>

#define KEY	GSIZE_TO_POINTER

bool privileged;

void dev_err(struct device *dev, const char *format, ...)
{
}

void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

void list_add_tail(struct list_head *entry, struct list_head *head)
{
	*entry = (struct list_head){ head, head->prev };
	head->prev->next = entry;
	head->prev = entry;
}

static GQueue queued;

void queue_delayed_work(void *queue, struct delayed_work *work, unsigned long delay)
{
	if (!g_queue_find(&queued, work))
		g_queue_push_tail(&queued, work);
}

void cancel_delayed_work_sync(struct delayed_work *work)
{
	g_queue_remove(&queued, work);
}

void let_time_pass(void)
{
	for (int runs = 0; queued.length; runs++) {
		struct delayed_work *work = g_queue_pop_head(&queued);

		g_assert(runs < 1000);
		work->run(&work->work);
	}
}

static int compare(const void *a, const void *b)
{
	return ((size_t)a > (size_t)b) - ((size_t)a < (size_t)b);
}

static void add(struct xarray *xa, int set, unsigned long index, void *entry)
{
	xa->sets[set] = xa->sets[set] ?: g_tree_new(compare);
	g_tree_insert(xa->sets[set], KEY(index), entry);
}

int xa_insert(struct xarray *xa, unsigned long index, void *entry, gfp_t gfp)
{
	if (xa_load(xa, index))
		return -EBUSY;
	add(xa, XA_PRESENT, index, entry);
	return 0;
}

void *xa_load(struct xarray *xa, unsigned long index)
{
	return xa->sets[XA_PRESENT] ? g_tree_lookup(xa->sets[XA_PRESENT], KEY(index)) : NULL;
}

void xa_set_mark(struct xarray *xa, unsigned long index, int mark)
{
	add(xa, mark, index, xa_load(xa, index));
}

/* An empty array holds no memory, as in the kernel. */
void xa_clear_mark(struct xarray *xa, unsigned long index, int mark)
{
	if (xa->sets[mark] && g_tree_remove(xa->sets[mark], KEY(index)) &&
	    !g_tree_nnodes(xa->sets[mark]))
		g_clear_pointer(&xa->sets[mark], g_tree_destroy);
}

void *xa_erase(struct xarray *xa, unsigned long index)
{
	void *entry = xa_load(xa, index);

	for (int set = 0; set < XA_SETS; set++)
		xa_clear_mark(xa, index, set);
	return entry;
}

void *xa_next_in(struct xarray *xa, unsigned long *index, int set)
{
	GTreeNode *node = xa->sets[set] ? g_tree_lower_bound(xa->sets[set], KEY(*index)) : NULL;

	if (!node)
		return NULL;
	*index = (size_t)g_tree_node_key(node);
	return g_tree_node_value(node);
}

int ida_alloc_range(struct ida *ida, unsigned int first, unsigned int last, gfp_t gfp)
{
	for (unsigned int id = first; id <= last; id++)
		if (!xa_insert(&ida->taken, id, ida, gfp))
			return id;
	return -ENOSPC;
}

void ida_destroy(struct ida *ida)
{
	g_clear_pointer(&ida->taken.sets[XA_PRESENT], g_tree_destroy);
}
