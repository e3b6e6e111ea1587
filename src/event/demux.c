// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What each type of event means, which class it belongs to, and who hears of it. */

#include <linux/bitfield.h>
#include <hermon/trace.h>
#include "private.h"

#define log_event(events, ...)	dev_warn_ratelimited((events)->hdev->dev, __VA_ARGS__)

static void dump(struct hermon_events *events, const struct hw_eqe *eqe)
{
	atomic_long_inc(&events->unknown);
	log_event(events, "unknown event, type %#04x subtype %#04x: %*phN\n",
		  hw_get(eqe, EQE_TYPE), hw_get(eqe, EQE_SUBTYPE), (int)sizeof(*eqe), eqe);
}

static void on_command(struct hermon_events *events, const struct hermon_event_kind *kind,
		       const struct hw_eqe *eqe)
{
	if (!hermon_cmd_answer(events->hdev, hw_get(eqe, EQE_COMMAND_TOKEN),
			       hw_get(eqe, EQE_COMMAND_STATUS), hw_get64(eqe, EQE_COMMAND_OUTPUT)))
		atomic_long_inc(&events->stale);
}

/* Apart, so that a process's flood cannot hide an error of the kernel's. */
static bool may_log_error(const struct hermon_source *source)
{
	static DEFINE_RATELIMIT_STATE(user, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);
	static DEFINE_RATELIMIT_STATE(kernel, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);

	return __ratelimit(source->user ? &user : &kernel);
}

static void deliver(struct hermon_events *events, const struct hermon_event_kind *kind,
		    const struct hw_eqe *eqe, const char *error)
{
	static const char *const kinds[] = {
		[SOURCE_QP] = "QP", [SOURCE_CQ] = "CQ", [SOURCE_SRQ] = "SRQ",
	};
	u32 number = hw_get(eqe, EQE_QUEUE);
	struct hermon_source *source = hermon_source_find(events->hdev, kind->source, number);

	if (!source) {
		atomic_long_inc(&events->stale);
		return;
	}
	if (source->ops->forward) {
		source->ops->forward(source, eqe);
		return;
	}
	if (error && may_log_error(source)) {
		struct hermon_owner owner;

		source->ops->name_owner(source, &owner);
		dev_warn(events->hdev->dev, "%s 0x%06x: %s (vendor byte 0x%02x, data %*phN); owner %s\n",
			 kinds[kind->source], number, error, hw_get(eqe, EQE_VENDOR_BYTE),
			 EQE_DATA_BYTES, hw_bytes(eqe, EQE_DATA), owner.name);
	}
	source->ops->handle(source, hw_get(eqe, EQE_TYPE));
}

static void on_queue(struct hermon_events *events, const struct hermon_event_kind *kind,
		     const struct hw_eqe *eqe)
{
	deliver(events, kind, eqe, kind->text);
}

static void on_cq_error(struct hermon_events *events, const struct hermon_event_kind *kind,
			const struct hw_eqe *eqe)
{
	u32 syndrome = hw_get(eqe, EQE_SYNDROME);

	if (syndrome == CQ_ERROR_OVERRUN)
		deliver(events, kind, eqe, "overrun: more completions than entries");
	else if (syndrome == CQ_ERROR_ACCESS)
		deliver(events, kind, eqe, "the adapter could not write to it");
	else
		deliver(events, kind, eqe, "error of unknown kind");
}

static void on_port(struct hermon_events *events, const struct hermon_event_kind *kind,
		    const struct hw_eqe *eqe)
{
	u32 type = hw_get(eqe, EQE_TYPE);

	if (atomic_notifier_call_chain(&events->on_port_event, type, (void *)eqe) == NOTIFY_BAD)
		dump(events, eqe);
}

void hermon_port_events_listen(struct hermon_dev *hdev, struct notifier_block *listener)
{
	atomic_notifier_chain_register(&hdev->events->on_port_event, listener);
}

void hermon_port_events_unlisten(struct hermon_dev *hdev, struct notifier_block *listener)
{
	atomic_notifier_chain_unregister(&hdev->events->on_port_event, listener);
}

static void on_notice(struct hermon_events *events, const struct hermon_event_kind *kind,
		      const struct hw_eqe *eqe)
{
	log_event(events, "%s (subtype %#04x, data %*phN)\n", kind->text,
		  hw_get(eqe, EQE_SUBTYPE), EQE_DATA_BYTES, hw_bytes(eqe, EQE_DATA));
}

/* Whoever serves the virtual functions takes it with NOTIFY_STOP. */
static void on_function(struct hermon_events *events, const struct hermon_event_kind *kind,
			const struct hw_eqe *eqe)
{
	if (atomic_notifier_call_chain(&events->on_port_event, hw_get(eqe, EQE_TYPE),
				       (void *)eqe) != NOTIFY_STOP)
		on_notice(events, kind, eqe);
}

/* The error buffer, not this entry, says whether the firmware is dead. */
static void on_fatal(struct hermon_events *events, const struct hermon_event_kind *kind,
		     const struct hw_eqe *eqe)
{
	on_notice(events, kind, eqe);
	hermon_fw_watchdog_kick(events->hdev);
}

static void on_fexch(struct hermon_events *events, const struct hermon_event_kind *kind,
		     const struct hw_eqe *eqe)
{
	log_event(events, "Fibre Channel exchange (FEXCH) error: port %u, exchange %u, syndrome %u\n",
		  hw_get(eqe, EQE_FEXCH_PORT), hw_get(eqe, EQE_FEXCH_EXCHANGE),
		  hw_get(eqe, EQE_SYNDROME));
}

static void on_warning(struct hermon_events *events, const struct hermon_event_kind *kind,
		       const struct hw_eqe *eqe)
{
	if (hw_get(eqe, EQE_SUBTYPE) == WARNING_TEMPERATURE)
		hermon_warn(events->hdev,
			    "temperature is %u C, over the limit of %u C; check the airflow",
			    hw_get(eqe, EQE_TEMPERATURE), hw_get(eqe, EQE_TEMPERATURE_LIMIT));
	else
		dump(events, eqe);
}

static void on_recoverable(struct hermon_events *events, const struct hermon_event_kind *kind,
			   const struct hw_eqe *eqe)
{
	u32 subtype = hw_get(eqe, EQE_SUBTYPE);

	if (subtype == RECOVERABLE_BAD_CABLE)
		hermon_warn(events->hdev, "bad cable on port %u", hw_get(eqe, EQE_PORT));
	else if (subtype == RECOVERABLE_ODD_CABLE)
		hermon_warn(events->hdev, "unsupported cable");
	else
		dump(events, eqe);
}

static void on_service_request(struct hermon_events *events, const struct hermon_event_kind *kind,
			       const struct hw_eqe *eqe)
{
	atomic_inc(&events->service_requests);
	queue_work(system_long_wq, &events->service_work);
}

/* The one known request serves an Ethernet sideband. Each must still be answered. */
void hermon_refuse_services(struct work_struct *work)
{
	struct hermon_events *events = container_of(work, struct hermon_events, service_work);
	struct hw_op_request box;

	while (atomic_add_unless(&events->service_requests, -1, 0)) {
		int err = hermon_command(events->hdev, .op = CMD_GET_OP_REQ, HERMON_OUT(box));

		if (err)
			continue;
		log_event(events, "the firmware asked for service %#x, which hermon does not offer\n",
			  hw_get(&box, OP_REQ_REQUEST));
		hermon_command(events->hdev, .op = CMD_GET_OP_REQ, .op_mod = OP_REQ_ACKNOWLEDGE,
			       .in_mod = OP_REQ_REFUSED |
					 FIELD_PREP(OP_REQ_ANSWER_TOKEN,
						    hw_get(&box, OP_REQ_TOKEN)));
	}
}

#define QUEUE(name, source)		{ "event_" name, CLASS_QUEUE, on_queue, NULL, source }
#define ERROR(name, source, text)	{ "event_" name, CLASS_ERROR, on_queue, text, source }
#define DEVICE(name, handle)		{ "event_" name, CLASS_DEVICE, handle }
#define NOTICE(name, text)		{ "event_" name, CLASS_DEVICE, on_notice, text }
#define FUNCTION(name, text)		{ "event_" name, CLASS_DEVICE, on_function, text }

/* Completions are not here: each goes to the EQ that its CQ names. */
const struct hermon_event_kind hermon_event_kinds[EVENT_TYPES] = {
	[EVENT_COMMAND]		= { "event_command", CLASS_COMMAND, on_command },

	[EVENT_PATH_MIGRATED]	= QUEUE("path_migrated", SOURCE_QP),
	[EVENT_ESTABLISHED]	= QUEUE("established", SOURCE_QP),
	[EVENT_SQ_DRAINED]	= QUEUE("sq_drained", SOURCE_QP),
	[EVENT_LAST_WQE]	= QUEUE("last_wqe", SOURCE_QP),
	[EVENT_SRQ_LIMIT]	= QUEUE("srq_limit", SOURCE_SRQ),

	[EVENT_CQ_ERROR]	= { "event_cq_error", CLASS_ERROR, on_cq_error, NULL, SOURCE_CQ },
	[EVENT_QP_FATAL]	= ERROR("qp_fatal", SOURCE_QP,
					"fatal work queue error, such as a malformed request"),
	[EVENT_MIGRATION_FAILED] = ERROR("migration_failed", SOURCE_QP, "path migration failed"),
	[EVENT_INVALID_REQUEST]	= ERROR("invalid_request", SOURCE_QP,
					"the peer sent an invalid request: too long, or not allowed"),
	[EVENT_ACCESS_VIOLATION] = ERROR("access_violation", SOURCE_QP,
					 "access violation: the peer used a wrong key, address or right"),
	[EVENT_SRQ_FATAL]	= ERROR("srq_fatal", SOURCE_SRQ, "fatal error"),
	[EVENT_CONTEXT_FATAL]	= { "event_context_fatal", CLASS_ERROR, on_notice,
				    "fatal error in a queue context" },
	[EVENT_FEXCH_ERROR]	= { "event_fexch_error", CLASS_ERROR, on_fexch },

	[EVENT_PORT_STATE]	= DEVICE("port_state", on_port),
	[EVENT_PORT_CHANGE]	= DEVICE("port_change", on_port),
	[EVENT_WARNING]		= DEVICE("warning", on_warning),
	[EVENT_RECOVERABLE]	= DEVICE("recoverable_error", on_recoverable),
	[EVENT_SERVICE_REQUEST]	= DEVICE("service_request", on_service_request),
	[EVENT_DEVICE_FATAL]	= { "event_device_fatal", CLASS_DEVICE, on_fatal,
				    "the firmware announces a catastrophic error" },
	[EVENT_ECC_ERROR]	= NOTICE("ecc_error", "ECC error in the adapter"),
	[EVENT_EQ_OVERFLOW]	= NOTICE("eq_overflow", "event queue overflow: events were lost"),
	[EVENT_GPIO]		= NOTICE("gpio", "a GPIO pin changed"),
	[EVENT_SPOOF_CHECK]	= NOTICE("spoof_check", "Ethernet spoof check failed"),
	[EVENT_VF_CHANNEL]	= FUNCTION("vf_channel", "message from a virtual function"),
	[EVENT_VIRTUAL_PORT]	= NOTICE("virtual_port", "virtual Ethernet port update"),
	[EVENT_VF_RESET]	= FUNCTION("vf_reset", "a virtual function was reset"),
};

void hermon_demux(struct hermon_events *events, const struct hermon_eq *eq,
		  const struct hw_eqe *eqe)
{
	u32 type = hw_get(eqe, EQE_TYPE);

	trace_hermon_event(events->hdev, eq->number, eqe);
	if (type >= EVENT_TYPES || !hermon_event_kinds[type].name) {
		dump(events, eqe);
		return;
	}
	atomic_long_inc(&events->by_type[type]);
	hermon_event_kinds[type].handle(events, &hermon_event_kinds[type], eqe);
}
