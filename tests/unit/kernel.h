/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The few kernel helpers that the driver's pure files use, for the host. */
#ifndef HERMON_TESTS_UNIT_KERNEL_H
#define HERMON_TESTS_UNIT_KERNEL_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16, __be16;
typedef uint32_t u32, __be32;
typedef uint64_t u64, __be64;

#define be32_to_cpu		be32toh
#define cpu_to_be32		htobe32
#define static_assert		_Static_assert
#define BUILD_BUG_ON_ZERO(bad)	((int)sizeof(struct { int:(-!!(bad)); }))
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define BIT(n)			(1UL << (n))
#define GENMASK(high, low)	((~0UL >> (63 - (high))) & (~0UL << (low)))
#define GENMASK_ULL		GENMASK
#define ALIGN(x, to)		(((x) + (to) - 1) / (to) * (to))
#define DIV_ROUND_UP(x, by)	(((x) + (by) - 1) / (by))
#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min3(a, b, c)		min(min(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp(x, low, high)	min(max(x, low), high)
#define clamp_t(type, x, low, high) clamp((type)(x), (type)(low), (type)(high))

/* As in the kernel, undefined for 0; here UBSan says so. */
static inline int ilog2(u64 x)
{
	return 63 - __builtin_clzll(x);
}

static inline int order_base_2(u64 x)
{
	return x > 1 ? ilog2(x - 1) + 1 : 0;
}

static inline u64 roundup_pow_of_two(u64 x)
{
	return 1ULL << (ilog2(2 * x - 1));
}

static inline bool is_power_of_2(u64 x)
{
	return x && !(x & (x - 1));
}

#endif
