/* Events in the terms of a PMU that the kernel describes: cpu/event=0xb1,umask=1/ or msr/tsc/. */
#include <errno.h>
#include <string.h>

#include "pmutop/base/sysfile.h"
#include "pmutop/base/text.h"
#include "sources.h"

struct encoder {
	struct event_code *code;
	const char *pmu;
	struct diag *diag;
};

static int apply_terms(struct encoder *encoder, char *terms, bool allow_alias);

static int config_index(const char *word)
{
	static const char *const words[] = {"config", "config1", "config2"};

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++)
		if (!strcmp(word, words[i]))
			return i;
	return -1;
}

/* Spreads @value over the bits that a format such as "config:0-7,32-35" names. */
static int apply_format(struct encoder *encoder, char *format, const char *term, uint64_t value)
{
	int index = config_index(strsep(&format, ":"));
	int width = 0;

	if (index < 0 || !format)
		return diag_fail(encoder->diag, -EOPNOTSUPP,
				 "the term '%s' is in a field that pmutop cannot set", term);
	for (int bit = 0; bit < 64; bit++) {
		if (!cpu_list_has(format, bit))
			continue;
		encoder->code->config[index] &= ~(1ULL << bit);
		encoder->code->config[index] |= (value & 1) << bit;
		value >>= 1;
		width++;
	}
	return value ? diag_fail(encoder->diag, -EINVAL,
				 "the value of '%s' does not fit in its %d bits", term, width)
		     : 0;
}

static void suggest_from(const char *folder, const char *typed, struct diag *diag)
{
	static const char *const parts[] = {"", "/format", "/events"};
	struct suggester suggester = {.typed = typed};
	struct arena arena = {0};

	for (size_t i = *folder ? 1 : 0; i < (*folder ? ARRAY_SIZE(parts) : 1); i++) {
		name_list names = sysfile_list(&arena, PMU_DEVICES "/%s%s", folder, parts[i]);

		vec_each(name, &names)
			suggest_offer(&suggester, *name);
		vec_free(&names);
	}
	suggest_append(&suggester, "", diag);
	arena_free(&arena);
}

static int apply_term(struct encoder *encoder, char *text, bool allow_alias)
{
	char *term = text_lower(text_trim(strsep(&text, "="))), content[256];
	int index = config_index(term);
	uint64_t value = 1;

	if (!strcmp(term, "name") || !strcmp(term, "period"))
		return 0;
	if (text && !text_to_u64(text_trim(text), &value))
		return diag_fail(encoder->diag, -EINVAL,
				 "'%.40s' is not a number, in the term '%.40s'", text, term);
	if (index >= 0) {
		encoder->code->config[index] = value;
		return 0;
	}
	if (sysfile_read(content, sizeof content, PMU_DEVICES "/%s/format/%s", encoder->pmu, term) >
	    0)
		return apply_format(encoder, content, term, value);
	if (!text && allow_alias &&
	    sysfile_read(content, sizeof content, PMU_DEVICES "/%s/events/%s", encoder->pmu, term) >
		    0)
		return apply_terms(encoder, content, false);
	if (!text && event_parse_raw(term, &encoder->code->config[0]))
		return 0;
	diag_set(encoder->diag, "the PMU '%s' has no term or event '%.40s'", encoder->pmu, term);
	suggest_from(encoder->pmu, term, encoder->diag);
	return -EINVAL;
}

static int apply_terms(struct encoder *encoder, char *terms, bool allow_alias)
{
	int error = 0;

	for (char *term; !error && (term = strsep(&terms, ","));)
		error = apply_term(encoder, term, allow_alias);
	return error;
}

static bool is_core_pmu(const struct machine *machine, const char *pmu)
{
	for (size_t i = 0; i < machine->kind_count; i++)
		if (!strcmp(machine->kinds[i].pmu, pmu))
			return true;
	return !strcmp(pmu, "cpu");
}

static int encode(struct encoder *encoder, char *terms, const struct machine *machine,
		  const struct core_kind *kind)
{
	struct event_code *code = encoder->code;

	*code = (struct event_code){.on_core = is_core_pmu(machine, encoder->pmu)};
	if (code->on_core && !machine->has_pmu)
		return diag_fail(encoder->diag, -EOPNOTSUPP,
				 "the kernel has no core PMU to explain the terms");
	/* "cpu" stands for each kind of core, whatever the kernel calls it. */
	if (code->on_core && strcmp(encoder->pmu, "cpu") != 0 &&
	    strcmp(encoder->pmu, kind->pmu) != 0)
		return -ENOENT;
	if (code->on_core)
		encoder->pmu = kind->pmu;

	long type = sysfile_number(-1, PMU_DEVICES "/%s/type", encoder->pmu);

	if (type < 0) {
		diag_set(encoder->diag, "this machine has no PMU named '%.40s'", encoder->pmu);
		suggest_from("", encoder->pmu, encoder->diag);
		return -EINVAL;
	}
	code->type = (uint32_t)type;
	if (code->on_core && !generic_encode(&(struct event_code){0}, terms) &&
	    !sysfile_exists(PMU_DEVICES "/%s/events/%s", encoder->pmu, terms))
		return generic_encode(code, terms);
	return apply_terms(encoder, terms, true);
}

int sysfs_encode_terms(struct event_code *out, const char *text, const struct machine *machine,
		       const struct core_kind *kind, struct diag *diag)
{
	char *copy = xstrdup(text), *rest = copy;
	struct encoder encoder = {.code = out, .pmu = text_lower(strsep(&rest, "/")), .diag = diag};
	char *terms = strsep(&rest, "/");
	int error;

	if (!rest || *rest || !*terms || !*copy || *copy == '.')
		error = diag_fail(diag, -EINVAL, "expected PMU/TERM=VALUE,.../ with both slashes");
	else
		error = encode(&encoder, terms, machine, kind);
	free(copy);
	return error;
}

int sysfs_encode_alias(struct event_code *out, const char *name, const struct machine *machine,
		       const struct core_kind *kind, struct diag *diag)
{
	char *lower = text_lower(xstrdup(name));
	struct encoder encoder = {.code = out, .pmu = kind->pmu, .diag = diag};
	bool exists = machine->is_local && !strchr(lower, '.') &&
		      sysfile_exists(PMU_DEVICES "/%s/events/%s", kind->pmu, lower);
	int error = exists ? encode(&encoder, lower, machine, kind) : -ENOENT;

	free(lower);
	return error;
}

void sysfs_each(const struct machine *machine, const struct core_kind *kind, event_visitor *visit,
		void *context)
{
	struct arena arena = {0};
	name_list pmus = sysfile_list(&arena, PMU_DEVICES);

	vec_each(pmu, &pmus) {
		/* A PMU with a cpumask counts a whole package, never a task. */
		if (sysfile_exists(PMU_DEVICES "/%s/cpumask", *pmu) ||
		    (is_core_pmu(machine, *pmu) && strcmp(*pmu, kind->pmu) != 0))
			continue;

		name_list names = sysfile_list(&arena, PMU_DEVICES "/%s/events", *pmu);

		vec_each(name, &names) {
			const char *spelling = arena_printf(&arena, "%s/%s/", *pmu, *name);

			if (!strchr(*name, '.'))
				visit(&(struct known_event){spelling, "sysfs", spelling, "", ""},
				      context);
		}
		vec_free(&names);
	}
	vec_free(&pmus);
	arena_free(&arena);
}
