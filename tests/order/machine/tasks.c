// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The clock and the scheduler. Tasks are coroutines, so a run repeats exactly and can fork. */
#include <setjmp.h>
#include <ucontext.h>

#include "private.h"

#define MAX_TASKS	16
#define STACK_BYTES	(512 << 10)
#define LONGEST_RUN	(600000 * MS)

/* swapcontext() makes a system call, so it only starts a task. */
struct task {
	void (*function)(void);
	jmp_buf place;
	enum side side;
	bool started, ended;
};

static struct task tasks[MAX_TASKS], *running;
static unsigned int task_count;
static jmp_buf scheduler;
static uint64_t now, earliest_deadline, quiet_at = NEVER;
static bool any_woken;

uint64_t machine_now(void)
{
	return now;
}

enum side this_side(void)
{
	return running ? running->side : HOST;
}

void task_move(enum side side)
{
	running->side = side;
}

void machine_touch(void)
{
	quiet_at = now + QUIET_TIME;
}

void machine_advance(uint64_t to)
{
	if (to > LONGEST_RUN)
		fault("it hangs");
	now = MAX(now, to);
	kernel_tick(now);
	if (now < quiet_at)
		return;
	quiet_at = NEVER;
	memory_settle();
	bus_settle();
}

void task_start(void (*function)(void))
{
	expect(task_count < MAX_TASKS);
	tasks[task_count].side = this_side();
	tasks[task_count++].function = function;
	any_woken = true;
}

void task_yield(uint64_t deadline)
{
	earliest_deadline = MIN(earliest_deadline, deadline);
	if (!_setjmp(running->place))
		_longjmp(scheduler, 1);
}

void task_woken(void)
{
	any_woken = true;
}

static void enter(void)
{
	running->function();
	running->ended = true;
	_longjmp(scheduler, 1);
}

static void resume(void)
{
	ucontext_t context;

	if (_setjmp(scheduler))
		return;
	if (running->started)
		_longjmp(running->place, 1);
	running->started = true;
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = g_malloc(STACK_BYTES), .ss_size = STACK_BYTES };
	makecontext(&context, enter, 0);
	setcontext(&context);
}

/* The adapter does all that it can before the next write reaches it, and time passes last. */
static void step(void)
{
	if (card_deadline() > now && bus_deliver())
		return;
	machine_advance(MIN(MIN(earliest_deadline, quiet_at), card_deadline()));
	card_run();
}

void machine_run(void (*function)(void))
{
	task_start(function);
	while (!tasks[0].ended) {
		any_woken = false;
		earliest_deadline = NEVER;
		for (running = tasks; running < tasks + task_count && !tasks[0].ended; running++)
			if (!running->ended)
				resume();
		if (!any_woken && !tasks[0].ended)
			step();
	}
}
