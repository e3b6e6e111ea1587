// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The PTP clock of an adapter. Its counter runs free and cannot be set, so time and rate are
 * kept here. While the adapter is down, the host's clock stands in for the counter.
 */

#include <hermon/hw/cq.h>
#include "private.h"

/* Steps of under 2 ppb. The multiplier then needs so fast a counter, and overflows in a minute. */
#define RATE_SHIFT		28
#define LEAST_MHZ		70
#define REFRESH_JIFFIES		(10 * HZ)
#define MAX_ADJUST_PPB		100000000
#define SCALED_PPM		(1000000LL << 16)
#define STAMP_CARRY		BIT(16)

static struct hermon_clock *clock_of(struct ptp_clock_info *info)
{
	return container_of(info, struct hermon_clock, info);
}

static u64 read_cycles(compat_cyclecounter *counter)
{
	struct hermon_nets *nets = container_of(counter, struct hermon_nets, clock.counter);
	struct hermon_clock *clock = &nets->clock;
	ktime_t now = ktime_get_raw();
	u64 cycles;

	if (!clock->live || !hermon_read_clock(nets->hdev, &cycles))
		cycles = clock->cycles + mul_u64_u32_div(now - clock->read_at, clock->mhz,
							 NSEC_PER_USEC);
	clock->cycles = cycles;
	clock->read_at = now;
	return cycles;
}

static void set_rate(struct hermon_clock *clock)
{
	s64 nominal = div_u64((u64)NSEC_PER_USEC << RATE_SHIFT, clock->mhz);
	s64 change = mul_u64_u64_div_u64(nominal, abs(clock->scaled_ppm), SCALED_PPM);

	clock->counter.mult = clock->scaled_ppm < 0 ? nominal - change : nominal + change;
}

static bool is_usable(const struct hermon_dev *hdev)
{
	return hermon_has_clock(hdev) && READ_ONCE(hdev->id.clock_mhz) >= LEAST_MHZ;
}

void hermon_clock_follow(struct hermon_nets *nets, bool live)
{
	struct hermon_clock *clock = &nets->clock;
	unsigned long flags;
	u64 now;

	live = live && is_usable(nets->hdev);
	spin_lock_irqsave(&clock->lock, flags);
	if (live != clock->live || (live && clock->mhz != nets->hdev->id.clock_mhz)) {
		now = clock->mhz ? timecounter_read(&clock->time) : ktime_get_real_ns();
		clock->live = live;
		if (live)
			clock->mhz = max_t(u32, READ_ONCE(nets->hdev->id.clock_mhz), LEAST_MHZ);
		set_rate(clock);
		timecounter_init(&clock->time, &clock->counter, now);
	}
	spin_unlock_irqrestore(&clock->lock, flags);
}

/* Whether a carry is missing is unknown, but no frame is stamped in the future. */
ktime_t hermon_clock_time(struct hermon_nets *nets, u64 cycles)
{
	struct hermon_clock *clock = &nets->clock;
	unsigned long flags;
	ktime_t time;

	spin_lock_irqsave(&clock->lock, flags);
	if (unlikely(!(cycles % STAMP_CARRY)) &&
	    ((read_cycles(&clock->counter) - cycles) & CQE_TIMESTAMP_MASK) >= STAMP_CARRY)
		cycles += STAMP_CARRY;
	time = ns_to_ktime(timecounter_cyc2time(&clock->time, cycles));
	spin_unlock_irqrestore(&clock->lock, flags);
	return time;
}

static int get_time(struct ptp_clock_info *info, struct timespec64 *time,
		    struct ptp_system_timestamp *system)
{
	struct hermon_clock *clock = clock_of(info);

	spin_lock_irq(&clock->lock);
	ptp_read_system_prets(system);
	*time = ns_to_timespec64(timecounter_read(&clock->time));
	ptp_read_system_postts(system);
	spin_unlock_irq(&clock->lock);
	return 0;
}

static int set_time(struct ptp_clock_info *info, const struct timespec64 *time)
{
	struct hermon_clock *clock = clock_of(info);

	spin_lock_irq(&clock->lock);
	timecounter_init(&clock->time, &clock->counter, timespec64_to_ns(time));
	spin_unlock_irq(&clock->lock);
	return 0;
}

static int adjust_time(struct ptp_clock_info *info, s64 delta)
{
	struct hermon_clock *clock = clock_of(info);

	spin_lock_irq(&clock->lock);
	timecounter_adjtime(&clock->time, delta);
	spin_unlock_irq(&clock->lock);
	return 0;
}

static int adjust_rate(struct ptp_clock_info *info, long scaled_ppm)
{
	struct hermon_clock *clock = clock_of(info);

	spin_lock_irq(&clock->lock);
	timecounter_read(&clock->time);
	clock->scaled_ppm = scaled_ppm;
	set_rate(clock);
	spin_unlock_irq(&clock->lock);
	return 0;
}

static long refresh(struct ptp_clock_info *info)
{
	struct timespec64 unused;

	get_time(info, &unused, NULL);
	return REFRESH_JIFFIES;
}

void hermon_clock_init(struct hermon_nets *nets)
{
	struct hermon_clock *clock = &nets->clock;

	spin_lock_init(&clock->lock);
	clock->counter = (struct cyclecounter){
		.read = read_cycles, .mask = CQE_TIMESTAMP_MASK, .shift = RATE_SHIFT,
	};
	clock->info = (struct ptp_clock_info){
		.owner = THIS_MODULE, .name = KBUILD_MODNAME, .max_adj = MAX_ADJUST_PPB,
		.gettimex64 = get_time, .settime64 = set_time, .adjtime = adjust_time,
		.adjfine = adjust_rate, .do_aux_work = refresh,
	};
}

/* A device without a clock is still of use. */
void hermon_clock_register(struct hermon_nets *nets)
{
	struct hermon_clock *clock = &nets->clock;
	struct ptp_clock *ptp;

	if (clock->ptp || !is_usable(nets->hdev))
		return;
	/* It has not been refreshed while it was not registered. */
	clock->mhz = 0;
	clock->live = false;
	hermon_clock_follow(nets, true);
	ptp = ptp_clock_register(&clock->info, nets->hdev->dev);
	if (IS_ERR(ptp))
		dev_warn(nets->hdev->dev, "cannot register the PTP clock: %pe\n", ptp);
	if (IS_ERR_OR_NULL(ptp))
		return;
	clock->ptp = ptp;
	ptp_schedule_worker(ptp, REFRESH_JIFFIES);
}

void hermon_clock_unregister(struct hermon_nets *nets)
{
	if (nets->clock.ptp)
		ptp_clock_unregister(nets->clock.ptp);
	nets->clock.ptp = NULL;
}

int hermon_get_ts_info(struct net_device *netdev, struct kernel_ethtool_ts_info *info)
{
	struct ptp_clock *ptp = to_net(netdev)->hdev->nets->clock.ptp;

	ethtool_op_get_ts_info(netdev, info);
	if (!ptp)
		return 0;
	info->so_timestamping |= SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
				 SOF_TIMESTAMPING_RAW_HARDWARE;
	info->phc_index = ptp_clock_index(ptp);
	info->tx_types = BIT(HWTSTAMP_TX_OFF) | BIT(HWTSTAMP_TX_ON);
	info->rx_filters = BIT(HWTSTAMP_FILTER_NONE) | BIT(HWTSTAMP_FILTER_ALL);
	return 0;
}
