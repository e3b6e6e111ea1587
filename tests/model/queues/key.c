// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory access through keys, and the work requests that change what a key means. */
#include "pci/sriov.h"
#include "queues.h"

#define MAX_FAST_LOG_PAGE	31

/* Where a range lies: at an offset in a run, or at the owner's bus address if run is NULL. */
struct place {
	struct function *owner;
	const struct run *run;
	u64 at;
};

static u32 rotated(u32 key)
{
	return key >> 8 | key << 24;
}

static bool is_free(const struct mpt *mpt)
{
	return get(mpt->entry, MPT_STATUS) == MPT_FREE;
}

static bool covers(const struct mpt *mpt, u64 address, u64 length)
{
	u64 start = mpt->zero_based ? 0 : get(mpt->entry, MPT_START);
	u64 size = get(mpt->entry, MPT_LENGTH);

	if (address < start || (length && length - 1 > UINT64_MAX - address))
		return false;
	return get(mpt->entry, MPT_LENGTH64) ||
	       (length <= size && address - start <= size - length);
}

/* The entry that the key's index selects, if it is in the PD; the tag may differ. */
static struct mpt *find_by_index(struct authority who, u32 key)
{
	struct mpt *mpt = mpt_for_key(who.qp->hca, key);

	if (!mpt || get(mpt->entry, MPT_INDEX) != key >> 8 || mpt->pd != who.pd ||
	    mpt->object.owner != who.qp->object.owner)
		return NULL;
	return mpt;
}

static struct mpt *find_valid(struct authority who, u32 key)
{
	struct mpt *mpt = find_by_index(who, key);

	return mpt && !is_free(mpt) && get(mpt->entry, MPT_KEY) == rotated(key) ? mpt : NULL;
}

static bool window_serves(const struct mpt *window, const struct qp *qp)
{
	return !get(window->entry, MPT_TYPE2) || get(window->entry, MPT_QPN) == qp->object.number;
}

/* The function whose reserved L_Key this is, or NULL. Each has the dMPT entry after the last. */
static struct function *reserved_key_owner(const struct hca *hca, u32 key)
{
	const struct card *card = limits(hca);
	u32 above = key - card->reserved_lkey;

	if (!(card->memory_flags & BIT(MEM_RESERVED_LKEY)) || !key || (u8)above ||
	    above >> 8 > hca->sriov->enabled)
		return NULL;
	return hca->functions[above >> 8];
}

static bool locate(struct authority who, enum access_right right, const struct sge *range,
		   struct place *place)
{
	struct hca *hca = who.qp->hca;
	struct mpt *mpt;

	*place = (struct place){ reserved_key_owner(hca, range->key), NULL, range->address };
	if (place->owner)
		return !(right & RIGHTS_REMOTE) && qpc(who.qp, QPC_RESERVED_LKEY) &&
		       (place->owner == who.qp->object.owner || hca->sriov->foreign_lkey);
	mpt = find_valid(who, range->key);
	if (!mpt || !(get(mpt->entry, MPT_RIGHTS) & right) ||
	    !covers(mpt, range->address, range->length))
		return false;
	if (!get(mpt->entry, MPT_REGION)) {
		if (!(right & RIGHTS_REMOTE) || !mpt->region || !window_serves(mpt, who.qp))
			return false;
		if (mpt->zero_based)
			place->at += get(mpt->entry, MPT_START);
		mpt = mpt->region;
	}
	place->owner = mpt->object.owner;
	if (!get(mpt->entry, MPT_PHYSICAL)) {
		place->run = &mpt->object.run;
		place->at -= get(mpt->entry, MPT_START);
	}
	return true;
}

/* A range of no bytes needs no key. */
bool key_allows(struct authority who, enum access_right right, const struct sge *range)
{
	struct place place;

	return !range->length || locate(who, right, range, &place);
}

bool key_read(struct authority who, enum access_right right, const struct sge *range, void *buf)
{
	struct place place;

	if (!range->length)
		return true;
	if (!locate(who, right, range, &place))
		return false;
	return place.run ? run_read(place.run, place.at, buf, range->length) :
			   dma_read(place.owner, place.at, buf, range->length);
}

bool key_write(struct authority who, enum access_right right, const struct sge *range,
	       const void *buf)
{
	struct place place;

	if (!range->length)
		return true;
	if (!locate(who, right, range, &place))
		return false;
	return place.run ? run_write(place.run, place.at, buf, range->length) :
			   dma_write(place.owner, place.at, buf, range->length);
}

/* The next piece, of at most len bytes, from offset *at of a list that is long enough. */
static struct sge next_piece(const struct sge **list, u64 *at, size_t len)
{
	struct sge piece;

	for (; *at >= (*list)->length; ++*list)
		*at -= (*list)->length;
	piece = **list;
	piece.address += *at;
	piece.length = MIN(len, piece.length - *at);
	if (piece.data)
		piece.data += *at;
	*at += piece.length;
	return piece;
}

bool list_gather(struct authority who, const struct sge *list, u64 at, void *buf, size_t len)
{
	for (size_t done = 0; done < len;) {
		struct sge piece = next_piece(&list, &at, len - done);

		if (piece.data)
			memcpy((u8 *)buf + done, piece.data, piece.length);
		else if (!key_read(who, RIGHT_LOCAL_READ, &piece, (u8 *)buf + done))
			return false;
		done += piece.length;
	}
	return true;
}

bool list_scatter(struct authority who, const struct sge *list, u64 at, const void *buf, size_t len)
{
	for (size_t done = 0; done < len;) {
		struct sge piece = next_piece(&list, &at, len - done);

		if (!key_write(who, RIGHT_LOCAL_WRITE, &piece, (const u8 *)buf + done))
			return false;
		done += piece.length;
	}
	return true;
}

bool key_invalidate(struct authority who, u32 key, bool remote)
{
	struct mpt *mpt = find_by_index(who, key);

	if (!mpt || !get(mpt->entry, MPT_INVALIDATE) ||
	    (remote && !get(mpt->entry, MPT_REMOTE_INVALIDATE)))
		return false;
	if (is_free(mpt))
		return true;
	if (get(mpt->entry, MPT_KEY) != rotated(key) || get(mpt->entry, MPT_WINDOWS))
		return false;
	if (!get(mpt->entry, MPT_REGION) &&
	    (!get(mpt->entry, MPT_TYPE2) || (remote && !window_serves(mpt, who.qp))))
		return false;
	mpt_unbind(mpt);
	put(mpt->entry, MPT_STATUS, MPT_FREE);
	object_store(&mpt->object);
	return true;
}

static bool load_page_list(struct qp *qp, struct run *run, u64 list, u64 pages)
{
	struct hca *hca = qp->hca;
	u64 entries[FAST_REGISTER_MAX_PAGES + 1];
	size_t bytes = roundup(pages * MTT_BYTES, CHUNK);

	if (pages > FAST_REGISTER_MAX_PAGES || list % CHUNK ||
	    list % PAGE_BYTES + bytes > PAGE_BYTES) {
		queue_violation(hca, RULE_PAGE_LIST, "a list of %" PRIu64 " pages at %#" PRIx64
				" is too long, misaligned or across a page boundary", pages, list);
		return false;
	}
	/* The defect's extent is unknown. mlx4 gets there only with a list that fills the page. */
	if (list % PAGE_BYTES && list % PAGE_BYTES + bytes == PAGE_BYTES)
		queue_violation(hca, RULE_LIST_AT_PAGE_END,
				"a list of %" PRIu64 " pages at %#" PRIx64
				" reaches the last 64 bytes of its page", pages, list);
	return (!pages || dma_read(qp->object.owner, list, entries, bytes)) &&
	       run_fill(run, entries, pages);
}

bool key_fast_register(struct qp *qp, const u8 *wqe)
{
	struct mpt *mpt = find_by_index(qp_authority(qp), get(wqe, FAST_KEY));
	u64 length = get(wqe, FAST_LENGTH), first_byte, pages;
	unsigned int shift = get(wqe, FAST_LOG_PAGE);

	if (!mpt || !is_free(mpt) || !get(mpt->entry, MPT_FAST) || !mpt->object.run.owned ||
	    (get(wqe, FAST_RIGHTS) & RIGHTS_REMOTE && !get(mpt->entry, MPT_FAST_REMOTE)) ||
	    shift < limits(qp->hca)->log_min_page || shift > MAX_FAST_LOG_PAGE)
		return false;
	first_byte = get(wqe, FAST_USE_OFFSET) ? get(wqe, FAST_OFFSET) :
						 get(wqe, FAST_START) % (1ull << shift);
	pages = length ? pages_for(first_byte, length, shift) : 0;
	if (pages > mpt->object.run.owned ||
	    !load_page_list(qp, &mpt->object.run, get(wqe, FAST_LIST), pages))
		return false;

	mpt->object.run.page_shift = shift;
	mpt->object.run.first_byte = first_byte;
	put(mpt->entry, MPT_STATUS, MPT_VALID);
	put(mpt->entry, MPT_KEY, rotated(get(wqe, FAST_KEY)));
	put(mpt->entry, MPT_RIGHTS, get(wqe, FAST_RIGHTS));
	put(mpt->entry, MPT_BIND, get(wqe, FAST_BIND));
	put(mpt->entry, MPT_START, get(wqe, FAST_START));
	put(mpt->entry, MPT_LENGTH, length);
	put(mpt->entry, MPT_LOG_PAGE, shift);
	object_store(&mpt->object);
	return true;
}

static struct mpt *region_to_bind(struct qp *qp, const u8 *wqe)
{
	struct mpt *region = find_valid(qp_authority(qp), get(wqe, BIND_REGION_KEY));

	if (!region || !get(region->entry, MPT_REGION) || !get(region->entry, MPT_BIND) ||
	    !covers(region, get(wqe, BIND_START), get(wqe, BIND_LENGTH)))
		return NULL;
	if (get(wqe, BIND_RIGHTS) & (RIGHT_REMOTE_WRITE | RIGHT_ATOMIC) &&
	    !(get(region->entry, MPT_RIGHTS) & RIGHT_LOCAL_WRITE))
		return NULL;
	return region;
}

bool key_bind(struct qp *qp, const u8 *wqe)
{
	struct mpt *window = find_by_index(qp_authority(qp), get(wqe, BIND_KEY)), *region = NULL;
	bool type2 = get(wqe, BIND_TYPE2);

	if (!window || get(window->entry, MPT_REGION) || get(window->entry, MPT_TYPE2) != type2 ||
	    (type2 ? !is_free(window) : get(wqe, BIND_ZERO_BASED)))
		return false;
	/* Length 0 unbinds a type 1 window. */
	if (type2 || get(wqe, BIND_LENGTH)) {
		region = region_to_bind(qp, wqe);
		if (!region)
			return false;
	}
	mpt_unbind(window);
	if (region) {
		put(region->entry, MPT_WINDOWS, get(region->entry, MPT_WINDOWS) + 1);
		object_store(&region->object);
		put(window->entry, MPT_PARENT_KEY, get(region->entry, MPT_KEY));
	}
	window->region = region;
	window->zero_based = get(wqe, BIND_ZERO_BASED);
	put(window->entry, MPT_STATUS, MPT_VALID);
	put(window->entry, MPT_KEY, rotated(get(wqe, BIND_KEY)));
	put(window->entry, MPT_RIGHTS, get(wqe, BIND_RIGHTS) & RIGHTS_REMOTE);
	put(window->entry, MPT_QPN, type2 ? qp->object.number : 0);
	put(window->entry, MPT_START, get(wqe, BIND_START));
	put(window->entry, MPT_LENGTH, get(wqe, BIND_LENGTH));
	object_store(&window->object);
	return true;
}
