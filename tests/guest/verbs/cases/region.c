// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: addresses, page sizes and re-registration. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <linux/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cases.h"

#define HUGE_PAGE (2 * MIB)
#define HUGE_BYTES (4 * HUGE_PAGE)
#define LENGTH (2 * PAGE)
#define NOBODY 65534
#define ZERO_BASED (FULL_ACCESS | IBV_ACCESS_ZERO_BASED)

static void write_to(struct pair *p, uint64_t address, uint32_t key, size_t length,
		     enum ibv_wc_status status)
{
	static uint64_t seed;
	struct request request;

	fill_pattern(p->tx.buffer, length, ++seed);
	prepare(&request, &p->tx, IBV_WR_RDMA_WRITE, length);
	request.wr.wr.rdma.remote_addr = address;
	request.wr.wr.rdma.rkey = key;
	execute(&p->tx, &request, status);
}

/* Registers @length bytes at @start under the address @iova, and fills them from afar. */
static void fill_through(struct pair *p, uint8_t *start, size_t length, uint64_t iova, bool pause)
{
	struct ibv_mr *mr = made(ibv_reg_mr_iova(p->rx.side->pd, start, length, iova, FULL_ACCESS));

	if (pause)
		pause_at("registered");
	start[-1] = UNTOUCHED;
	start[length] = UNTOUCHED;
	write_to(p, iova, mr->rkey, length, IBV_WC_SUCCESS);
	check_bytes(start, p->tx.buffer, length);
	check_untouched(start - 1, 1);
	check_untouched(start + length, 1);
	must(ibv_dereg_mr(mr));
}

/*
 * The process's address and the region's agree in their low 31 bits, but for variant pages. Where
 * they do not, mlx4 picks too large a page whenever the memory is contiguous, and maps the wrong
 * bytes.
 */
static void other_address(const struct test *t)
{
	const size_t offset = 0x123, bytes = 2 * LENGTH, moved = t->variant * PAGE;
	uint8_t *pages = mmap((void *)(1UL << 40) + moved, bytes, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	struct pair p;

	check(pages != MAP_FAILED);
	pair_open(&p, t->a, t->b, t->options);
	fill_through(&p, pages + offset, LENGTH, offset, false);
	fill_through(&p, pages + offset, LENGTH, 0xfedcba9880000000 + offset, false);
	pair_close(&p);
	must(munmap(pages, bytes));
}

/* The region starts and ends in the middle of a huge page; variant moves its address by pages. */
static void huge_pages(const struct test *t)
{
	uint8_t *pages = mmap(NULL, HUGE_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_HUGE_2MB, -1, 0);
	/* An IOMMU aligns the first mapped page, so there it must be the first of a huge page. */
	const size_t offset = (getenv("LAB_IOMMU") ? 0 : HUGE_PAGE / 2) + 5;
	const size_t length = HUGE_BYTES - HUGE_PAGE, moved = t->variant * PAGE;
	struct pair p;

	check(pages != MAP_FAILED);
	pair_open(&p, t->a, t->b, (struct options){ .buffer_bytes = length });
	pause_at("ready");
	fill_through(&p, pages + offset, length, (uintptr_t)pages + offset + moved, true);
	pair_close(&p);
	must(munmap(pages, HUGE_BYTES));
}

/* Enough translation entries to span several mappings of the adapter's table. */
static void large(const struct test *t)
{
	const size_t bytes = 160 * MIB, stride = 4 * MIB - 4 * KIB;
	uint8_t *pages = alloc_pages(bytes);
	struct ibv_mr *mr = made(ibv_reg_mr(t->b->pd, pages, bytes, FULL_ACCESS));
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	for (size_t end = bytes; end > stride; end -= stride) {
		doing("up to byte %zu", end);
		write_to(&p, (uintptr_t)pages + end - LENGTH, mr->rkey, LENGTH, IBV_WC_SUCCESS);
		check_bytes(pages + end - LENGTH, p.tx.buffer, LENGTH);
	}
	pair_close(&p);
	must(ibv_dereg_mr(mr));
	must(munmap(pages, bytes));
}

static void read_only_pages(const struct test *t)
{
	uint8_t *pages = alloc_pages(LENGTH);
	struct request request;
	struct ibv_mr *mr;
	struct pair p;

	fill_pattern(pages, LENGTH, 1);
	must(mprotect(pages, LENGTH, PROT_READ));
	check(!ibv_reg_mr(t->b->pd, pages, LENGTH, IBV_ACCESS_LOCAL_WRITE));
	mr = made(ibv_reg_mr(t->b->pd, pages, LENGTH, IBV_ACCESS_REMOTE_READ));
	pair_open(&p, t->a, t->b, t->options);
	prepare(&request, &p.tx, IBV_WR_RDMA_READ, LENGTH);
	request.wr.wr.rdma.remote_addr = (uintptr_t)pages;
	request.wr.wr.rdma.rkey = mr->rkey;
	execute(&p.tx, &request, IBV_WC_SUCCESS);
	check_bytes(p.tx.buffer, pages, LENGTH);
	pair_close(&p);
	must(ibv_dereg_mr(mr));
}

static void rereg_translation(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * LENGTH);
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	write_to(&p, (uintptr_t)p.rx.buffer, p.rx.mr->rkey, LENGTH, IBV_WC_SUCCESS);
	must(ibv_rereg_mr(p.rx.mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages + 9, LENGTH, 0));
	write_to(&p, (uintptr_t)pages + 9, p.rx.mr->rkey, LENGTH, IBV_WC_SUCCESS);
	check_bytes(pages + 9, p.tx.buffer, LENGTH);
	write_to(&p, (uintptr_t)p.rx.buffer, p.rx.mr->rkey, LENGTH, IBV_WC_REM_ACCESS_ERR);
	pair_close(&p);
}

static int rereg_access(struct ibv_mr *mr, int access)
{
	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, access);
}

static void rereg_rights(const struct test *t)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	must(rereg_access(p.rx.mr, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	write_to(&p, (uintptr_t)p.rx.buffer, p.rx.mr->rkey, LENGTH, IBV_WC_SUCCESS);
	check_bytes(p.rx.buffer, p.tx.buffer, LENGTH);
	must(rereg_access(p.rx.mr, IBV_ACCESS_LOCAL_WRITE));
	write_to(&p, (uintptr_t)p.rx.buffer, p.rx.mr->rkey, LENGTH, IBV_WC_REM_ACCESS_ERR);
	pair_close(&p);
}

/* Pages pinned for reading must not become writable by a change of rights. */
static void rereg_read_only_pages(const struct test *t)
{
	uint8_t *pages = alloc_pages(LENGTH);
	struct ibv_mr *mr;

	must(mprotect(pages, LENGTH, PROT_READ));
	mr = made(ibv_reg_mr(t->b->pd, pages, LENGTH, IBV_ACCESS_REMOTE_READ));
	check(rereg_access(mr, FULL_ACCESS));
	must(ibv_dereg_mr(mr));
}

static int rereg_pages(struct ibv_mr *mr, void *start, size_t length)
{
	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, start, length, 0);
}

static void check_writable(const struct test *t, struct ibv_mr *mr, uint8_t *start)
{
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	write_to(&p, (uintptr_t)start, mr->rkey, LENGTH, IBV_WC_SUCCESS);
	check_bytes(start, p.tx.buffer, LENGTH);
	pair_close(&p);
}

enum history { AS_REGISTERED, TWO_MAPPINGS, MOVED, PROTECTED_SINCE };

/* The pages are never touched: pinned for reading, they would be the kernel's page of zeros. */
static void rereg_adds_write(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * LENGTH), *start = pages;
	struct ibv_mr *mr;

	if (t->variant == TWO_MAPPINGS)
		must(madvise(pages + PAGE, PAGE, MADV_DONTFORK));
	mr = made(ibv_reg_mr(t->b->pd, start, LENGTH, IBV_ACCESS_REMOTE_READ));
	if (t->variant == MOVED) {
		start += LENGTH;
		must(rereg_pages(mr, start, LENGTH));
	}
	if (t->variant == PROTECTED_SINCE)
		must(mprotect(start, LENGTH, PROT_READ));
	must(rereg_access(mr, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_LOCAL_WRITE));
	must(rereg_access(mr, FULL_ACCESS));
	check_writable(t, mr, start);
	must(ibv_dereg_mr(mr));
}

/* The right to write belongs to the pages, and does not follow a region to others. */
static void rereg_to_read_only_pages(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * LENGTH);
	struct ibv_mr *mr;

	must(mprotect(pages + LENGTH, LENGTH, PROT_READ));
	mr = made(ibv_reg_mr(t->b->pd, pages, LENGTH, IBV_ACCESS_REMOTE_READ));
	must(rereg_pages(mr, pages + LENGTH, LENGTH));
	check(rereg_access(mr, IBV_ACCESS_LOCAL_WRITE));
	must(ibv_dereg_mr(mr));

	mr = made(ibv_reg_mr(t->b->pd, pages, LENGTH, FULL_ACCESS));
	check(rereg_pages(mr, pages + LENGTH, LENGTH));
	must(ibv_dereg_mr(mr));
}

/* mlx4 refuses both the first region and its move. */
static void rereg_partly_read_only_pages(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * LENGTH);
	struct ibv_mr *mr;

	must(mprotect(pages + LENGTH, LENGTH, PROT_READ));
	mr = made(ibv_reg_mr(t->b->pd, pages, 2 * LENGTH, IBV_ACCESS_REMOTE_READ));
	check(rereg_access(mr, IBV_ACCESS_LOCAL_WRITE));
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS, NULL,
			  pages, LENGTH, FULL_ACCESS));
	check_writable(t, mr, pages);
	must(ibv_dereg_mr(mr));
}

static struct rlimit lower_limit(size_t lockable_bytes)
{
	struct rlimit before;

	must(getrlimit(RLIMIT_MEMLOCK, &before));
	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ lockable_bytes, before.rlim_max }));
	must(seteuid(NOBODY));
	return before;
}

static void restore_limit(struct rlimit before)
{
	must(seteuid(0));
	must(setrlimit(RLIMIT_MEMLOCK, &before));
}

/* The limit on locked memory holds the old pages or the new, but not both. */
static void rereg_near_the_limit(const struct test *t)
{
	const size_t bytes = MIB;
	uint8_t *pages = alloc_pages(2 * bytes);
	struct rlimit before = lower_limit(bytes + bytes / 2);
	struct ibv_mr *mr = made(ibv_reg_mr(t->b->pd, pages, bytes, FULL_ACCESS));

	check(!ibv_reg_mr(t->b->pd, pages + bytes, bytes, FULL_ACCESS) && errno == ENOMEM);
	must(rereg_pages(mr, pages + bytes, bytes));
	check_writable(t, mr, pages + bytes);
	check(rereg_pages(mr, pages, 2 * bytes));
	must(ibv_dereg_mr(mr));
	must(ibv_dereg_mr(made(ibv_reg_mr(t->b->pd, pages, bytes, FULL_ACCESS))));
	restore_limit(before);
}

/* The old pages would have to go first, but the new ones are not there, or are read-only. */
static void rereg_to_nowhere_near_the_limit(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * MIB);
	struct rlimit before = lower_limit(MIB + MIB / 2);
	struct ibv_mr *mr = made(ibv_reg_mr(t->b->pd, pages, MIB, FULL_ACCESS));

	must(mprotect(pages + 2 * MIB - PAGE, PAGE, PROT_NONE));
	check(rereg_pages(mr, pages + MIB, MIB));
	must(mprotect(pages + 2 * MIB - PAGE, PAGE, PROT_READ));
	check(rereg_pages(mr, pages + MIB, MIB));
	restore_limit(before);
	check_writable(t, mr, pages);
	must(ibv_dereg_mr(mr));
}

/* These need two translations, whereas neighbouring pages might make one larger page. */
static void *one_page_twice(void)
{
	uint8_t *pages = alloc_pages(2 * PAGE);
	FILE *file = made(tmpfile());
	int fd = fileno(file);

	must(ftruncate(fd, PAGE));
	for (uint8_t *at = pages; at < pages + 2 * PAGE; at += PAGE)
		check(mmap(at, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == at);
	must(fclose(file));
	return pages;
}

/* The test fills the table of translations meanwhile. */
static void rereg_in_a_full_table(const struct test *t)
{
	uint8_t *pages = alloc_pages(2 * PAGE);
	struct ibv_mr *mr = made(ibv_reg_mr(t->b->pd, pages, PAGE, FULL_ACCESS));
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	pause_at("registered");
	check(!ibv_reg_mr(t->b->pd, pages + PAGE, PAGE, FULL_ACCESS) && errno == ENOMEM);
	/* A move that cannot fit leaves the region as it was. */
	check(rereg_pages(mr, one_page_twice(), 2 * PAGE));
	write_to(&p, (uintptr_t)pages, mr->rkey, PAGE, IBV_WC_SUCCESS);
	check_bytes(pages, p.tx.buffer, PAGE);
	must(rereg_pages(mr, pages + PAGE, PAGE));
	write_to(&p, (uintptr_t)pages + PAGE, mr->rkey, PAGE, IBV_WC_SUCCESS);
	check_bytes(pages + PAGE, p.tx.buffer, PAGE);
	must(ibv_dereg_mr(mr));
	pair_close(&p);
}

/* The RDMA core refuses one at the start of a page, which would pin nothing. */
static void empty(const struct test *t)
{
	struct ibv_mr *mr;
	uint8_t *start;
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	start = p.rx.buffer + 16;
	mr = made(ibv_reg_mr(t->b->pd, start, 0, FULL_ACCESS));
	write_to(&p, (uintptr_t)start, mr->rkey, 0, IBV_WC_SUCCESS);
	write_to(&p, (uintptr_t)start, mr->rkey, 1, IBV_WC_REM_ACCESS_ERR);
	check_untouched(p.rx.buffer, PAGE);
	must(rereg_pages(mr, start, LENGTH));
	check_writable(t, mr, start);
	must(ibv_dereg_mr(mr));
	pair_close(&p);
}

static void check_zero_based(struct pair *p, const struct ibv_mr *mr, const uint8_t *start)
{
	write_to(p, 9, mr->rkey, LENGTH - 9, IBV_WC_SUCCESS);
	check_bytes(start + 9, p->tx.buffer, LENGTH - 9);
}

static void zero_based(const struct test *t)
{
	struct ibv_mr *mr;
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	/* Where the host's pages are larger, this is inside one. */
	mr = made(ibv_reg_mr(t->b->pd, p.rx.buffer + 4 * KIB, LENGTH, ZERO_BASED));
	check_zero_based(&p, mr, p.rx.buffer + 4 * KIB);
	check_untouched(p.rx.buffer, 4 * KIB + 9);
	write_to(&p, (uintptr_t)mr->addr, mr->rkey, 1, IBV_WC_REM_ACCESS_ERR);
	must(ibv_dereg_mr(mr));

	/* The adapter takes the offset in the first page from the region's address. */
	check(!ibv_reg_mr(t->b->pd, p.rx.buffer + 16, LENGTH, ZERO_BASED));
	check_eq(errno, EINVAL);
	pair_close(&p);
}

static void rereg_zero_based(const struct test *t)
{
	const int both = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS;
	uint8_t *pages = alloc_pages(2 * LENGTH);
	struct ibv_mr *mr;
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	mr = p.rx.mr;
	must(ibv_rereg_mr(mr, both, NULL, pages, LENGTH, ZERO_BASED));
	check_zero_based(&p, mr, pages);
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages + PAGE, LENGTH, 0));
	check_zero_based(&p, mr, pages + PAGE);
	must(rereg_access(mr, ZERO_BASED & ~IBV_ACCESS_REMOTE_READ));
	check_zero_based(&p, mr, pages + PAGE);

	/* Both leave the region as it was. */
	check(rereg_access(mr, FULL_ACCESS));
	check(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages + 16, LENGTH, 0));
	check_zero_based(&p, mr, pages + PAGE);

	must(ibv_rereg_mr(mr, both, NULL, pages, LENGTH, FULL_ACCESS));
	write_to(&p, (uintptr_t)pages, mr->rkey, LENGTH, IBV_WC_SUCCESS);
	check_bytes(pages, p.tx.buffer, LENGTH);
	pair_close(&p);
}

static void rereg_pd(const struct test *t)
{
	struct ibv_pd *other = made(ibv_alloc_pd(t->b->context));
	struct ibv_mr *mr;
	struct pair p;

	pair_open(&p, t->a, t->b, t->options);
	mr = made(ibv_reg_mr(other, p.rx.buffer, LENGTH, FULL_ACCESS));
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, t->b->pd, NULL, 0, 0));
	write_to(&p, (uintptr_t)p.rx.buffer, mr->rkey, LENGTH, IBV_WC_SUCCESS);
	check_bytes(p.rx.buffer, p.tx.buffer, LENGTH);
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	write_to(&p, (uintptr_t)p.rx.buffer, mr->rkey, LENGTH, IBV_WC_REM_ACCESS_ERR);
	must(ibv_dereg_mr(mr));
	must(ibv_dealloc_pd(other));
	pair_close(&p);
}

const struct test_case region_cases[] = {
	{ "other_address", other_address },
	{ "other_address_by_odd_pages", other_address, .variant = 3, .tags = "hermon" },
	{ "huge_pages", huge_pages, .tags = DRIVEN },
	{ "huge_pages_other_address", huge_pages, .variant = 3, .tags = DRIVEN },
	{ "large", large },
	{ "empty", empty },
	{ "read_only_pages", read_only_pages, .tags = "smoke" },
	{ "rereg_translation", rereg_translation, .tags = "smoke sample" },
	{ "rereg_rights", rereg_rights },
	{ "rereg_read_only_pages", rereg_read_only_pages },
	{ "rereg_adds_write", rereg_adds_write, {}, AS_REGISTERED },
	{ "rereg_adds_write_to_two_mappings", rereg_adds_write, {}, TWO_MAPPINGS },
	{ "rereg_adds_write_after_a_move", rereg_adds_write, {}, MOVED },
	{ "rereg_adds_write_after_mprotect", rereg_adds_write, {}, PROTECTED_SINCE },
	{ "rereg_to_read_only_pages", rereg_to_read_only_pages },
	{ "rereg_partly_read_only_pages", rereg_partly_read_only_pages, .tags = "hermon" },
	{ "rereg_near_the_limit", rereg_near_the_limit },
	{ "rereg_to_nowhere_near_the_limit", rereg_to_nowhere_near_the_limit, .tags = "hermon" },
	{ "rereg_in_a_full_table", rereg_in_a_full_table, .tags = DRIVEN },
	{ "rereg_pd", rereg_pd },
	/* mlx4 accepts the flag, and ignores it. */
	{ "zero_based", zero_based, .tags = "hermon" },
	{ "rereg_zero_based", rereg_zero_based, .tags = "hermon" },
	{}
};
