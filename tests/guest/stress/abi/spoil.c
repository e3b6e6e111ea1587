// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Spoils valid calls: one field at a time through all its edges, or several at random. */
#include "abi.h"

#define SMALL_VALUES 12
#define CALLS_PER_SESSION 400
#define MOST_SPOILS 3

static bool is_private(const struct field *field)
{
	return field->offset >= offsetof(struct call, driver);
}

/* Small values, the advertised limits that are no power of two, then each 2^n and neighbours. */
static bool odd_number(const struct field *field, size_t index, uint64_t *value)
{
	const struct ibv_device_attr *limits = &device.device.orig_attr;
	const uint64_t edges[] = { limits->max_qp_wr, limits->max_qp_wr + 1, UINT64_MAX };
	size_t small = field->bytes == 1 && is_private(field) ? UINT8_MAX + 1 : SMALL_VALUES;
	size_t step = index - small - ARRAY_SIZE(edges), bit = 4 + step / 3;

	if (index < small)
		*value = index;
	else if (index - small < ARRAY_SIZE(edges))
		*value = edges[index - small];
	else if (bit < field->bytes * 8)
		*value = (1ULL << bit) + step % 3 - 1;
	else
		return false;
	return true;
}

/* Gives a field its odd value number @index; returns false past the last. */
static bool spoil_field(struct call *call, const struct field *field, size_t index, uint64_t *value)
{
	void *place = (void *)call + field->offset;

	*value = 0;
	memcpy(value, place, field->bytes);
	if (!(field->type == ADDRESS ? odd_address(index, *value, value) :
				       odd_number(field, index, value)))
		return false;
	memcpy(place, value, field->bytes);
	return true;
}

static size_t count_values(const struct field *field)
{
	struct call scratch = {};
	size_t count = 0;
	uint64_t value;

	while (spoil_field(&scratch, field, count, &value))
		count++;
	return count;
}

static size_t count_fields(const struct verb *verb)
{
	size_t count = 0;

	while (verb->fields && verb->fields[count].name)
		count++;
	return count;
}

/* Performs valid calls until one comes up in which the field counts. */
static struct call call_that_uses(const struct verb *verb, const struct field *field)
{
	struct call call = valid_call(verb);

	if (is_roce() && field->attribute & MIGRATION_ATTRIBUTES)
		call.core.modify.attr_mask |= field->attribute;
	while (field->attribute && !(call.core.modify.attr_mask & field->attribute)) {
		perform_valid(&call);
		call = valid_call(verb);
	}
	return call;
}

static void sweep_field(const struct verb *verb, const struct field *field, enum path path)
{
	size_t values = count_values(field);
	uint64_t value;

	for (size_t index = 0; index < values; index++) {
		struct call call = call_that_uses(verb, field);

		if (path != PATHS)
			call.path = path;
		spoil_field(&call, field, index, &value);
		doing("%s with %s %#lx by path %d", verb->name, field->name, value, call.path);
		perform_spoilt(&call);
	}
}

enum framing { REQUEST_LENGTH, DIRTY_TAIL, ANSWER_LENGTH, ANSWER_FAULT, FRAMINGS };

/* A fault after a change would leave us unsure of the object, so it is kept to new ones. */
static void spoil_framing(struct call *call, enum framing how, size_t bytes)
{
	const struct verb *verb = call->verb;

	bytes -= bytes % length_unit(call);
	if (how == REQUEST_LENGTH || how == DIRTY_TAIL)
		call->driver_bytes = bytes;
	if (how == DIRTY_TAIL && bytes > verb->driver_bytes)
		call->driver.bytes[bytes - 1] = 1;
	if (how == ANSWER_LENGTH)
		call->driver_answer_bytes = bytes;
	if (how == ANSWER_FAULT && verb->makes)
		call->answer_room = bytes;
}

/* From nothing to two words more than is needed. */
static size_t longest(const struct verb *verb, enum framing how)
{
	const size_t spare = 2 * sizeof(uint64_t);

	if (how == ANSWER_FAULT)
		return verb->answer_bytes + verb->driver_answer_bytes;
	return (how == ANSWER_LENGTH ? verb->driver_answer_bytes : verb->driver_bytes) + spare;
}

static void sweep_framing(const struct verb *verb, enum framing how, enum path path)
{
	size_t bytes = how == DIRTY_TAIL ? verb->driver_bytes : 0;

	while (bytes <= longest(verb, how) && (how != ANSWER_FAULT || verb->makes)) {
		struct call call = valid_call(verb);

		if (path != PATHS)
			call.path = path;
		doing("%s with framing %d at %zu bytes by path %d", verb->name, how, bytes,
		      call.path);
		spoil_framing(&call, how, bytes);
		perform_spoilt(&call);
		bytes += path == PATHS ? 1 : length_unit(&call);
	}
}

/* Everything that only the driver reads. With PATHS, each call takes any path. */
static void sweep_private(const struct verb *verb, enum path path)
{
	for (enum framing how = 0; how < FRAMINGS; how++)
		sweep_framing(verb, how, path);
	for (size_t i = 0; i < count_fields(verb); i++)
		if (is_private(&verb->fields[i]))
			sweep_field(verb, &verb->fields[i], path);
}

void sweep_private_fields(const struct run *run)
{
	const struct verb *verb;

	session_init(run);
	session_open();
	for (size_t i = 0; (verb = verb_at(i)); i++)
		if (verb->driver_bytes || verb->driver_answer_bytes)
			sweep_private(verb, PATHS);
	session_close();
	report_tallies();
}

/* The core has put its own fields into one form before the driver sees them. */
void sweep_all_fields(const struct run *run)
{
	const struct verb *verb;

	session_init(run);
	for (size_t i = 0; (verb = verb_at(i)); i++) {
		session_open();
		for (enum path path = 0; path < count_paths(verb); path++)
			sweep_private(verb, path);
		for (size_t j = 0; j < count_fields(verb); j++)
			if (!is_private(&verb->fields[j]))
				sweep_field(verb, &verb->fields[j], PATHS);
		session_close();
	}
	report_tallies();
}

static void spoil_at_random(struct call *call)
{
	const struct verb *verb = call->verb;
	size_t fields = count_fields(verb);
	const struct field *field;
	uint64_t value;

	if (!fields || one_in(5)) {
		enum framing how = random_below(FRAMINGS);

		spoil_framing(call, how, random_below(longest(verb, how) + 1));
		return;
	}
	field = &verb->fields[random_below(fields)];
	/* Most large values are refused alike, so small ones get half of the turns. */
	spoil_field(call, field,
		    random_below(field->type == NUMBER && one_in(2) ? SMALL_VALUES :
								      count_values(field)), &value);
}

/* A verb comes up the more often, the more fields it has. */
static const struct verb *random_verb(void)
{
	const struct verb *verb, *chosen = NULL;
	size_t total = 0;

	for (size_t i = 0; (verb = verb_at(i)); i++) {
		size_t weight = count_fields(verb) + MOST_SPOILS;

		total += weight;
		if (random_below(total) < weight)
			chosen = verb;
	}
	return chosen;
}

void random_requests(const struct run *run)
{
	session_init(run);
	session_open();
	for (unsigned long i = 1; i <= run->amount; i++) {
		struct call call = valid_call(random_verb());
		unsigned int spoils = random_below(MOST_SPOILS + 1);

		doing("request %lu, %s by path %d", i, call.verb->name, call.path);
		for (unsigned int j = 0; j < spoils; j++)
			spoil_at_random(&call);
		if (spoils)
			perform_spoilt(&call);
		else
			perform_valid(&call);
		if (i % CALLS_PER_SESSION == 0) {
			session_close();
			session_open();
		}
	}
	session_close();
	report_tallies();
}
