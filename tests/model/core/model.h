/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of one adapter, and the services that all parts of the model use:
 * timers, random numbers, violations, the trace, counters and hca-ctl's commands.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "card.h"
#include "codes.h"
#include "field.h"
#include "hca.h"
#include "rules.h"

#define USEC		UINT64_C(1000)
#define MSEC		(1000 * USEC)
#define SEC		(1000 * MSEC)

/* A number as the key of a hash table. */
#define KEY(number)	GSIZE_TO_POINTER(number)

enum stage {
	STAGE_RESET,
	STAGE_FIRMWARE,		/* after RUN_FW */
	STAGE_OPEN,		/* after INIT_HCA */
};

enum steering { STEERING_A0, STEERING_B0, STEERING_MANAGED };

/* What the driver chose in INIT_HCA; zero outside STAGE_OPEN. Table sizes are in icm.h. */
struct hca_config {
	struct card card;	/* as it was then: hca-ctl may change hca->card at any time */
	unsigned int cqe_stride;
	unsigned int eqe_stride, eqe_offset;	/* where in a slot the 32 bytes lie */
	unsigned int first_eq, eq_limit;
	unsigned int vf_eqs;	/* each virtual function has so many, from first_eq on */
	unsigned int log_uar_bytes;
	unsigned int log_responder_depth;
	unsigned int log_mcg_buckets;
	unsigned int counter_sets;
	enum steering steering;
	bool rss_fragments;
	bool checksums;
	bool check_ud_port;
	bool big_endian_host;
	bool windows;
	bool recoverable_events;
};

/* The function that the work in hand concerns. Violations and the trace name it. */
struct blame {
	unsigned int function;
	/* It is the function's own doing, in its BAR or its memory: no command could prevent it. */
	bool direct;
	bool excused;	/* it could not have known better */
};

#define MAX_FUNCTIONS		(1 + HCA_MAX_VFS)
#define INIT_HCA_BYTES		512
#define NODE_DESCRIPTION_BYTES	64

struct hca {
	struct hca_host host;
	struct card card;
	struct card *imported;	/* as a report gave it, or NULL */
	char *dropped;		/* what the model left out of that */
	char *name;
	u64 index;
	u64 seed;
	u64 random;
	bool in_call;
	struct blame blame;

	enum stage stage;
	bool firmware_ran;	/* since the last reset */
	bool failed;		/* dead until reset: no DMA, no interrupt, no command */
	u64 absent;		/* off the bus */
	u64 dma_blocked;
	struct hca_config config;
	u8 init_hca[INIT_HCA_BYTES];
	u8 description[NODE_DESCRIPTION_BYTES];

	/* Each part keeps its state to itself. */
	struct timers *timers;
	struct report *report;
	struct controls *controls;
	struct function *physical;
	struct function *functions[MAX_FUNCTIONS];	/* that one, then the VFs or NULL */
	struct sriov *sriov;
	struct vfs *vfs;
	struct channel *channel;
	struct pci *pci;
	struct master *master;
	struct window *window;
	struct semaphores *semaphores;
	struct flash *flash;
	struct tool_hcr *tool_hcr;
	struct stored *stored;
	struct hcr *hcr;
	struct commands *commands;
	GArray *overrides;
	struct pages *pages;
	struct icm *icm;
	struct eqs *eqs;
	struct events *events;
	struct injection *injection;
	struct mcg *mcg;
	struct ports *ports;
	struct cables *cables;
	struct demux *demux;
	struct queues *queues;
	struct ethernet *ethernet;
	struct rules *rules;
};

/* A piece of the model. Any member may be NULL. */
struct part {
	/* Registers commands, controls, settings and counters. Options are applied later. */
	void (*create)(struct hca *hca);
	/* After CLOSE_HCA, and before reset(): forget every object, with no DMA. */
	void (*close)(struct hca *hca);
	void (*reset)(struct hca *hca);
	void (*destroy)(struct hca *hca);
};

extern const struct part timer_part, control_part, report_part, card_part,
	function_part, pci_part, master_part, interrupt_part, sriov_part, vf_part, channel_part,
	window_part, semaphore_part, flash_part, tool_hcr_part, stored_part,
	command_part, hcr_part, pages_part, icm_part, firmware_part, caps_part, init_part,
	proxy_part, override_part, import_part,
	eq_part, event_part, inject_part, queues_part, mtt_part, mpt_part, cq_part, srq_part,
	qp_part, qp_modify_part, counters_part,
	mcg_part, port_part, cable_part, mad_part, demux_part,
	ethernet_part, filter_part, device_part, modes_part, module_part, statistics_part,
	wire_part, stall_part, rules_part, context_part, vport_part;

static inline bool hca_alive(const struct hca *hca)
{
	return !hca->failed && !hca->absent;
}

static inline bool hca_running(const struct hca *hca)
{
	return hca->stage == STAGE_OPEN && hca_alive(hca);
}

static inline bool card_has(const struct hca *hca, enum card_flag flag)
{
	return hca->card.flags & BIT(flag);
}

static inline bool card_has_memory(const struct hca *hca, enum card_memory_flag flag)
{
	return hca->card.memory_flags & BIT(flag);
}

static inline bool card_offers(const struct hca *hca, enum card_feature feature)
{
	return FEATURE_WORD(&hca->card, feature) & BIT(FEATURE_BIT(feature));
}

/* hca.c */

void hca_close(struct hca *hca);
void hca_reset(struct hca *hca);
u64 hca_node_guid(const struct hca *hca);
/* random.c. Seeded, so that a run can be repeated. */

u64 hca_random(struct hca *hca);
void hca_junk(struct hca *hca, void *data, size_t length);
/* Put junk in every bit that @layout does not name. */
void hca_junk_reserved(struct hca *hca, const struct layout *layout, void *data);
/* Seeded too, and never 0. */
u32 hca_checksum(const struct hca *hca, const void *data, size_t length);

/* timer.c. A zeroed timer is stopped. A reset does not stop timers. */

struct timer {
	void (*expired)(struct hca *hca, struct timer *timer);
	u64 deadline;
	u64 order;
	struct timers *timers;	/* NULL when stopped */
	size_t place;
};

u64 hca_now(struct hca *hca);
/*
 * Starts or restarts. Equal deadlines expire in the order started. A timer that
 * is started during an expiry waits for the next timers_run(), even with no delay.
 */
void timer_start(struct hca *hca, struct timer *timer, u64 delay,
		 void (*expired)(struct hca *hca, struct timer *timer));
void timer_stop(struct timer *timer);
void timers_run(struct hca *hca);
void timers_stop_all(struct hca *hca);
/* Tells the host of the earliest deadline. */
void timers_publish(struct hca *hca, bool host_timer_spent);

static inline bool timer_pending(const struct timer *timer)
{
	return timer->timers;
}

/* report.c */

/* @rule is from rules.h. */
__printf(3, 4) void violation(struct hca *hca, const char *rule, const char *format, ...);
void waive(struct hca *hca, const char *rule);
bool is_waived(const struct hca *hca, const char *rule);

struct blame_scope {
	struct hca *hca;
	struct blame outer;
};

static inline struct blame_scope blame_begin(struct hca *hca, unsigned int function, bool direct)
{
	struct blame_scope scope = { hca, hca->blame };

	hca->blame = (struct blame) { function, direct };
	return scope;
}

static inline void blame_end(const struct blame_scope *scope)
{
	scope->hca->blame = scope->outer;
}

/* Sets hca->blame until the end of the block. */
#define BLAME_SCOPE(hca, function, direct)					\
	__attribute__((cleanup(blame_end), unused)) struct blame_scope scope =	\
		blame_begin(hca, function, direct)

static inline bool tracing(const struct hca *hca)
{
	return hca->host.trace;
}

/* A line reads "TIME ADAPTER KIND NAME key=value..."; @format starts at KIND. */
__printf(2, 3) void trace(struct hca *hca, const char *format, ...);

/* Sets the counter "time.WHAT" to the guest's time. */
void note_time(struct hca *hca, const char *what);
/* A fault has been injected: notes the time, and traces it. */
void note_fault(struct hca *hca, const char *name);

/* Finds or makes a counter. It stays at its address and outlives resets. */
__printf(2, 3) u64 *counter(struct hca *hca, const char *format, ...);
/* Shows @value, which the caller keeps, as a counter. */
__printf(3, 4) void counter_expose(struct hca *hca, u64 *value, const char *format, ...);
bool counter_find(struct hca *hca, const char *name, u64 *value);

/* control.c */

struct control {
	const char *name;
	const char *arguments;
	const char *help;
	int min_arguments, max_arguments;
	/* @argv has only the arguments, then NULL. On failure @reply holds the reason. */
	bool (*run)(struct hca *hca, char **argv, GString *reply);
};

void controls_register(struct hca *hca, const struct control *controls, size_t count);
bool control_run(struct hca *hca, const char *line, GString *reply);
/* Parse an argument, or explain in @reply why not. */
bool control_number(const char *text, u64 min, u64 max, u64 *value, GString *reply);
/* The same for the number of a virtual function that the card has. */
bool control_vf(const struct hca *hca, const char *text, u64 *function, GString *reply);
/* The same for one of @words, a list that ends with NULL. @value is its index. */
bool control_word(const char *const *words, const char *text, u64 *value, GString *reply);
/* A number from 0 to @max that both an option of create() and "set NAME VALUE" change. */
void setting_register(struct hca *hca, const char *name, u64 *value, u64 max, const char *help);
/* The same, given as one of @words, a list that ends with NULL. */
void setting_register_words(struct hca *hca, const char *name, u64 *value,
			    const char *const *words, const char *help);
/* One bit of @value. */
void setting_register_bit(struct hca *hca, const char *name, u64 *value, unsigned int bit,
			  const char *help);
bool setting_change(struct hca *hca, const char *name, const char *text, GString *reply);

#endif
