/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A weakly ordered host with one adapter in it, as the kernel's side sees it. That side has
 * the kernel's headers and this one the C library's, so only plain types pass between them.
 */
#ifndef ORDER_MACHINE_H
#define ORDER_MACHINE_H

#define NEVER		(~0UL)
#define US		1000UL
#define MS		(1000 * US)
/* Whatever is still under way completes once the CPU has been quiet for so long. */
#define QUIET_TIME	MS

/*
 * Each PCI function has a CPU and memory of its own, so that one driver's barriers do nothing for
 * the other. Memory, registers and interrupts below are those of the running task's side.
 */
enum side { HOST, GUEST, SIDES };

/* memory.c: what the adapter can reach. A block is aligned to its size, up to 256 KiB. */
void *shared_alloc(unsigned long bytes);
/* From now on the bus refuses the adapter. */
void shared_free(void *cpu, unsigned long bytes);
unsigned long shared_bus(const void *cpu);
void *shared_cpu(unsigned long bus);
/* Of a streaming mapping: while the CPU owns it, the adapter must keep off. */
void shared_set_owner(void *cpu, unsigned long bytes, _Bool cpu_owns);

/* What a barrier orders. */
enum {
	FENCE_LOADS = 1,
	FENCE_STORES = 2,
	FENCE_LOADS_TO_STORES = 4,
	/* Registers count, and not only memory. */
	FENCE_IO = 8,
};

void cpu_fence(unsigned int what);
/* The next store is a release. */
void cpu_release(void);

/* hooks.c */
void *cpu_memcpy(void *to, const void *from, unsigned long bytes);
void *cpu_memset(void *to, int value, unsigned long bytes);

/* bus.c */
enum io_type { TYPE_CACHED, TYPE_COMBINING, TYPE_UNCACHED };

void *io_map(unsigned int bar, unsigned long offset, unsigned long bytes, enum io_type type);
/* Values are little-endian, as for writel(). */
void io_write(const void *reg, unsigned long value, unsigned int bytes, _Bool ordered);
unsigned long io_read(const void *reg, unsigned int bytes, _Bool ordered);
/* How many writes have reached a BAR. */
unsigned long io_writes(void);
/* The CPU has left its outermost spinlock, which any other CPU may take next. */
void io_unlock(void);
unsigned int config_read(unsigned int offset, unsigned int bytes);
void config_write(unsigned int offset, unsigned int bytes, unsigned int value);

/* card.c */
struct card_facts {
	unsigned int vendor, device, vectors, express, msix, sriov;
	unsigned long bar_bytes[3];
};

/* @options are the model's. Each port is cabled to itself. */
void card_plug(const char *options);
struct card_facts card_facts(void);
/* A line of hca-ctl. Returns the number that the reply starts with. */
__attribute__((format(printf, 1, 2))) unsigned long card_control(const char *format, ...);
/* Lets the adapter do all that it can at once, with the writes that have reached it. */
void card_run(void);
/* The same, after each of the writes that are on their way. No task runs meanwhile. */
void card_catch_up(void);
/* Returns a vector that has fired, or -1. INTx is vector 0. */
int card_take_interrupt(void);
/* An Ethernet frame, without its FCS, arrives at port 2. */
void card_receive(const void *frame, unsigned long bytes);
/* The oldest frame that has left port 2, without its FCS; or NULL. */
const void *card_take_frame(unsigned long *bytes);

/* tasks.c: tasks take turns, and the adapter works only when all of them wait. */
unsigned long machine_now(void);
enum side this_side(void);
void task_move(enum side side);
/* On this side. */
void task_start(void (*function)(void));
void task_yield(unsigned long deadline);
void task_woken(void);

/* Returns whether the condition held before the deadline. Once true, it is not tried again. */
#define wait_until(condition, deadline) ({					\
	_Bool __held;								\
										\
	while (!(__held = (condition)) && machine_now() < (deadline))		\
		task_yield(deadline);						\
	task_woken();								\
	__held;									\
})

/* explore.c */
/* Runs @episode once for each way in which its accesses can be late, and then in order. */
void explore(const char *name, void (*episode)(void));
/* For a long episode: only in order, which is enough to find a data race. */
void look_for_races(const char *name, void (*episode)(void));
/* Whether this run has a late access. */
_Bool run_has_late_access(void);
__attribute__((format(printf, 1, 2), noreturn)) void fault(const char *format, ...);
void scenario_add(const char *name, void (*function)(void));

/* A scenario starts with no adapter, in a process of its own. */
#define SCENARIO(name)								\
	static void name(void);							\
	__attribute__((constructor)) static void add_##name(void)		\
	{									\
		scenario_add(#name, name);					\
	}									\
	static void name(void)

#define expect(condition) \
	((condition) ? (void)0 : fault("%s:%d: expected %s", __FILE__, __LINE__, #condition))

/* The kernel's side provides these. */
void kernel_boot(void);
void kernel_tick(unsigned long now);

#endif
