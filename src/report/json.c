/* JSON Lines. docs/output.md describes each key. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "formats.h"
#include "pmutop/base/clock.h"
#include "pmutop/base/text.h"

enum { STREAM_FORMAT = 1 };

/* jansson refuses invalid UTF-8, which would drop the key. */
static json_t *text(const char *value)
{
	if (!value)
		return json_null();

	char *clean = text_clean(value, TEXT_DATA);
	json_t *string = json_string(clean);

	free(clean);
	return string;
}

static json_t *number(double value)
{
	return value == floor(value) && fabs(value) < 9e18 ? json_integer((json_int_t)value)
							   : json_real(value);
}

static void put(json_t *object, const char *key, json_t *value)
{
	char *clean = text_is_utf8(key) ? NULL : text_clean(key, TEXT_DATA);

	if (json_object_set_new_nocheck(object, clean ? clean : key, alloc_check(value)))
		alloc_check(NULL);
	free(clean);
}

static void append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, alloc_check(value)))
		alloc_check(NULL);
}

/* Adds an empty object or array under @key, and lends it back to be filled. */
static json_t *nest(json_t *object, const char *key, json_t *container)
{
	put(object, key, container);
	return container;
}

/* Pure ASCII without DEL, so that no name can drive a terminal that shows the stream. */
static int print_bytes(const char *bytes, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == 0x7f)
			fputs("\\u007f", out);
		else
			putc_unlocked(bytes[i], out);
	}
	return 0;
}

static void print(FILE *out, json_t *value)
{
	if (json_dump_callback(value, print_bytes, out,
			       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY))
		alloc_check(NULL);
	json_decref(value);
}

static json_t *describe_column(const struct plan *plan, const struct plan_column *column)
{
	json_t *object = alloc_check(json_object());
	struct arena arena = {0};

	put(object, "name", text(column->name));
	put(object, "header", text(column->header));
	put(object, "unit", text(unit_names[column->unit]));
	put(object, "formula", text(column->text));
	put(object, "help", text(column->help));
	put(object, "priority", json_integer(column->priority));
	if (column->missing) {
		put(object, "missing", text(missing_name(column->missing)));
	} else {
		put(object, "events_formula",
		    text(plan_expand_formula(plan, column, false, &arena)));
		put(object, "slots_formula", text(plan_expand_formula(plan, column, true, &arena)));
	}
	if (column->only)
		put(object, "partial", text(column->only));
	if (column->repeats)
		put(object, "repeats", json_true());
	arena_free(&arena);
	return object;
}

static json_t *describe_group(const struct plan *plan, const struct plan_group *group)
{
	json_t *object = alloc_check(json_object());

	put(object, "source", text(group->source == SOURCE_OS ? "proc" : "perf"));
	put(object, "core", group->kind == NO_KIND ? json_null() : json_integer(group->kind));

	json_t *events = nest(object, "events", json_array());

	for (size_t i = 0; i < group->slot_count; i++)
		append(events, text(plan->slots.items[group->first_slot + i].name));
	return object;
}

static json_t *describe_count(const struct plan *plan, const struct plan_count *count)
{
	json_t *object = alloc_check(json_object());

	put(object, "name", text(count->name));
	put(object, "perf", text(count->spelling));

	json_t *slots = nest(object, "slots", json_array());

	for (size_t kind = 0; kind < (count->on_core ? plan->machine->kind_count : 1); kind++)
		append(slots, count->slots[kind] == NO_SLOT ? json_null()
							    : json_integer(count->slots[kind]));
	if (count->missing)
		put(object, "missing", text(missing_name(count->missing)));
	if (count->only)
		put(object, "partial", text(count->only));
	return object;
}

static void describe_plan(json_t *header, const struct plan *plan)
{
	put(header, "set", text(plan->set->name));
	put(header, "title", text(plan->set->title));
	put(header, "headline", text(plan->columns.items[plan->headline].name));

	json_t *columns = nest(header, "columns", json_array()),
	       *cores = nest(header, "cores", json_array());
	json_t *groups = nest(header, "groups", json_array()),
	       *events = nest(header, "events", json_array());

	vec_each(column, &plan->columns)
		append(columns, describe_column(plan, column));
	for (size_t kind = 0; kind < plan->machine->kind_count; kind++)
		append(cores, text(plan->machine->kinds[kind].label));
	vec_each(group, &plan->groups)
		append(groups, describe_group(plan, group));
	vec_each(count, &plan->counts)
		append(events, describe_count(plan, count));
}

static void print_header(FILE *out, const struct report *report, const struct table *table,
			 const struct status *status)
{
	json_t *header = alloc_check(json_object());

	put(header, "type", text("header"));
	put(header, "format", json_integer(STREAM_FORMAT));
	put(header, "host", text(status->host));
	put(header, "cpu", text(status->cpu_id));
	put(header, "cpu_title", text(status->cpu_title));
	put(header, "cache_level", text(table->plan->machine->kinds[0].cache_level));
	put(header, "cpu_count", json_integer(status->cpu_count));
	put(header, "collector", text(status->collector));
	put(header, "mode", text(count_mode_names[table->plan->mode]));
	put(header, "by", text(grouping_names[table->by]));
	put(header, "delay", json_real(status->delay));
	if (report->command)
		put(header, "command", text(report->command));
	describe_plan(header, table->plan);

	json_t *notices = nest(header, "notices", json_array());

	for (size_t i = 0; i < NOTICE_KINDS; i++)
		if (status->notices[i])
			append(notices, text(status->notices[i]));
	print(out, header);
	fputc('\n', out);
}

static void put_identity(json_t *object, const struct row *row, enum grouping by)
{
	if (!grouping_has_ids(by)) {
		put(object, "name", text(row->name));
		if (row->cgroup)
			put(object, "cgroup", text(row->cgroup));
		return;
	}
	put(object, "pid", json_integer(row->pid));
	if (by == BY_THREAD)
		put(object, "tid", json_integer(row->tid));
	put(object, "start", json_integer((json_int_t)row->thread_start));
	put(object, "ppid", json_integer(row->ppid));
	put(object, "comm", text(row->name));
	if (by == BY_THREAD) {
		put(object, "process_start", json_integer((json_int_t)row->start));
		put(object, "process_comm",
		    text(row->process_name ? row->process_name : row->name));
	}
	put(object, "user", text(user_name(row->uid)));
	put(object, "uid", row->uid == NO_USER ? json_null() : json_integer(row->uid));
	put(object, "cgroup", text(row->cgroup));
	put(object, "exited", json_boolean(row->exited));
}

static json_t *describe_counts(const struct tally *tally, const struct plan *plan, int kind)
{
	json_t *counts = alloc_check(json_object());

	vec_each(count, &plan->counts) {
		struct value value = tally_count(tally, plan, count, kind);

		if (kind == NO_KIND || (count->on_core && count->slots[kind] != NO_SLOT))
			put(counts, count->name,
			    value.missing ? json_null() : number(round(value.number)));
	}
	return counts;
}

static void put_metrics(json_t *object, const struct row *row, const struct plan *plan)
{
	json_t *metrics = nest(object, "metrics", json_object());

	put(object, "coverage", json_real(tally_coverage(row->tally, plan)));

	json_t *estimated = nest(object, "estimated", json_object()),
	       *missing = nest(object, "missing", json_object());
	json_t *partial =
		machine_is_hybrid(plan->machine) ? nest(object, "partial", json_object()) : NULL;

	for (size_t i = 0; i < plan->columns.count; i++) {
		const struct plan_column *column = &plan->columns.items[i];
		struct value value = row->values[i];

		put(metrics, column->name, value.missing ? json_null() : json_real(value.number));
		if (value.missing)
			put(missing, column->name, text(missing_name(value.missing)));
		else if (value.coverage < 1)
			put(estimated, column->name, json_real(value.coverage));
		if (partial && column->only)
			put(partial, column->name, text(column->only));
	}
}

/* The raw sums, from which a reader can regroup rows and get exactly what we would. */
static json_t *describe_tally(const struct tally *tally, const struct plan *plan)
{
	json_t *groups = alloc_check(json_array());

	for (size_t i = 0; i < plan->groups.count; i++) {
		const double *fields = tally_group(tally, plan, i);
		json_t *group = json_array();

		append(groups, group);
		for (size_t f = 0; f < TALLY_SLOTS + SLOT_FIELDS * plan->groups.items[i].slot_count;
		     f++)
			append(group, f == TALLY_GAP ? text(missing_name((enum missing)fields[f]))
						     : number(fields[f]));
	}
	return groups;
}

static json_t *describe_row(const struct row *row, const struct table *table)
{
	const struct plan *plan = table->plan;
	json_t *object = alloc_check(json_object());

	if (row->name)
		put_identity(object, row, table->by);
	put(object, "cpu_seconds", json_real(row->tally->cpu_ns / NS_PER_SECOND));
	if (row->tally->uncounted_ns > 0)
		put(object, "uncounted_seconds",
		    json_real(row->tally->uncounted_ns / NS_PER_SECOND));
	put(object, "counts", describe_counts(row->tally, plan, NO_KIND));
	if (machine_is_hybrid(plan->machine)) {
		json_t *cores = nest(object, "counts_by_core", json_object());

		for (size_t kind = 0; kind < plan->machine->kind_count; kind++)
			put(cores, plan->machine->kinds[kind].label,
			    describe_counts(row->tally, plan, (int)kind));
	}
	put_metrics(object, row, plan);
	put(object, "tally", describe_tally(row->tally, plan));
	return object;
}

static json_t *describe_tasks(const struct sample *sample)
{
	json_t *tasks = alloc_check(json_object());

	put(tasks, "ran", number((double)sample->ran));
	put(tasks, "counted", number((double)sample->counted));
	put(tasks, "denied", number((double)sample->denied));
	put(tasks, "left_out", number((double)sample->left_out));
	put(tasks, "overflowed", number((double)sample->overflowed));
	return tasks;
}

/* Row by row, since a tree of thousands of rows would take tens of megabytes. */
static void print_tick(FILE *out, const struct table *table, const row_list *rows)
{
	fprintf(out, "{\"type\":\"tick\",\"time\":\"%s\",\"seconds\":",
		format_time(table->sample.time).text);
	print(out, json_real(table->sample.seconds));
	fputs(",\"rows\":[", out);
	vec_each(row, rows) {
		if (row != rows->items)
			fputc(',', out);
		print(out, describe_row(*row, table));
	}
	fputs("],\"total\":", out);
	print(out, describe_row(&table->total, table));
	fputs(",\"tasks\":", out);
	print(out, describe_tasks(&table->sample));
	fputs(",\"self_seconds\":", out);
	print(out, json_real(clock_seconds(table->sample.overhead_ns)));
	fputs("}\n", out);
}

static void print_summary(FILE *out, const struct report *report, const struct table *table,
			  const struct row *total)
{
	json_t *summary = alloc_check(json_object());

	(void)report;
	put(summary, "type", text("summary"));
	put(summary, "seconds", json_real(table->summary_seconds));
	put(summary, "total", describe_row(total, table));
	print(out, summary);
	fputc('\n', out);
}

const struct format json_format = {print_header, print_tick, print_summary};
