#include "pmutop/pmu/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "pmutop/base/text.h"
#include "sources.h"

enum { MAX_EVENT_TEXT = 512 };

bool event_parse_raw(const char *text, uint64_t *config)
{
	bool raw = *text == 'r' || *text == 'R', prefixed = !strncasecmp(text + raw, "0x", 2);
	const char *digits = text + raw + (prefixed ? 2 : 0);
	size_t length = strspn(digits, "0123456789abcdefABCDEF");

	if (!(raw || prefixed) || !length || length > 16 || digits[length])
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

/* Cuts ":u", ":k" and the like off @text and notes them. perf's :p matters only to sampling. */
static void cut_modifiers(char *text, struct event_code *modifiers)
{
	for (;;) {
		char *mark = text + strlen(text);

		while (mark > text && strchr("ukpUKP", mark[-1]))
			mark--;
		if (!*mark || mark == text || !strchr(":/", mark[-1]))
			return;
		if (mark[-1] == '/' && strchr(text, '/') == mark - 1)
			return;
		modifiers->user |= strpbrk(mark, "uU") != NULL;
		modifiers->kernel |= strpbrk(mark, "kK") != NULL;
		mark[mark[-1] == ':' ? -1 : 0] = '\0';
	}
}

char *event_bare_name(const char *text)
{
	char *name = xstrdup(text);

	cut_modifiers(name, &(struct event_code){0});
	return name;
}

static const struct definition *find_definition(const struct core_kind *kind, const char *dotted)
{
	vec_each(item, &kind->definitions) {
		const struct definition *definition = *item;

		if (definition->encoding && !strcasecmp(definition->name, dotted))
			return definition;
		for (size_t i = 0; i < ARRAY_SIZE(definition->vendor_names); i++)
			if (definition->vendor_names[i] &&
			    !strcasecmp(definition->vendor_names[i], dotted))
				return definition;
	}
	return NULL;
}

struct lookup {
	const struct machine *machine;
	const struct core_kind *kind;
	bool use_cpu_file; /* false inside a CPU file, where it could go round in circles */
	struct diag *diag;
};

static int encode_name(struct event_code *out, const char *name, const struct lookup *lookup)
{
	char *dotted = text_replace(name, ":", ".");
	const struct definition *definition =
		lookup->use_cpu_file ? find_definition(lookup->kind, dotted) : NULL;
	int error = generic_encode(out, dotted);

	free(dotted);
	if (!error)
		return 0;
	/* The CPU file comes before libpfm, which has some of these events wrong. */
	if (definition)
		return event_of_definition(out, definition, lookup->machine, lookup->kind,
					   lookup->diag);
	*out = (struct event_code){.type = lookup->kind->type, .on_core = true};
	if (event_parse_raw(name, &out->config[0]))
		return 0;
	error = sysfs_encode_alias(out, name, lookup->machine, lookup->kind, lookup->diag);
	if (error == -ENOENT)
		error = vendor_encode(out, name, lookup->kind);
	if (error == -ENOENT && strchr(name, ':')) {
		char *before = xstrndup(name, strcspn(name, ":"));
		bool is_generic = !generic_encode(out, before) && !strpbrk(before, "_");

		free(before);
		if (is_generic)
			return diag_fail(lookup->diag, -EINVAL,
					 "unknown modifier '%.20s'; there are :u and :k",
					 strchr(name, ':'));
		error = tracepoint_encode(out, name, lookup->diag);
	}
	return error;
}

/* An event that needs a leader needs it however it was spelled. */
static const char *find_leader(const struct event_code *code, const struct core_kind *kind)
{
	uint64_t config;

	vec_each(item, &kind->definitions)
		if ((*item)->leader && code->type == kind->type &&
		    event_parse_raw((*item)->encoding, &config) && config == code->config[0])
			return (*item)->leader;
	return NULL;
}

static int encode(struct event_code *out, const char *text, const struct lookup *lookup)
{
	struct event_code modifiers = {0};
	char name[MAX_EVENT_TEXT];
	int error;

	if (strlen(text) >= sizeof name)
		return diag_fail(lookup->diag, -EINVAL, "an event is at most %d bytes long",
				 MAX_EVENT_TEXT - 1);

	text_copy(name, sizeof name, text);
	cut_modifiers(name, &modifiers);
	if (!strncasecmp(name, "insn:", strlen("insn:"))) {
		*out = (struct event_code){.os_only = true};
		text_copy(out->mnemonic, sizeof out->mnemonic, text_lower(name + strlen("insn:")));
		if (!*out->mnemonic || modifiers.kernel)
			return diag_fail(lookup->diag, -EINVAL,
					 "write insn:MNEMONIC, such as insn:rdtsc; it counts user "
					 "mode only");
		return 0;
	}
	if (strchr(name, '/'))
		error = sysfs_encode_terms(out, name, lookup->machine, lookup->kind, lookup->diag);
	else
		error = *name ? encode_name(out, name, lookup) : -ENOENT;
	if (error)
		return error;

	if (out->os_only && (modifiers.user || modifiers.kernel))
		return diag_fail(lookup->diag, -EINVAL,
				 "the kernel's accounts cannot be limited to one mode");

	bool generic = out->type == PERF_TYPE_HARDWARE || out->type == PERF_TYPE_HW_CACHE;

	if (generic && machine_is_hybrid(lookup->machine))
		out->config[0] |= (uint64_t)lookup->kind->type << 32;
	generic_classify(out);
	if (modifiers.user || modifiers.kernel) {
		out->user = modifiers.user;
		out->kernel = modifiers.kernel;
	}
	if (!out->leader)
		out->leader = find_leader(out, lookup->kind);
	return 0;
}

int event_parse(struct event_code *out, const char *text, const struct machine *machine,
		const struct core_kind *kind, struct diag *diag)
{
	return encode(out, text, &(struct lookup){machine, kind, true, diag});
}

int event_of_definition(struct event_code *out, const struct definition *definition,
			const struct machine *machine, const struct core_kind *kind,
			struct diag *diag)
{
	int error = encode(out, definition->encoding, &(struct lookup){machine, kind, false, diag});

	if (error == -ENOENT)
		error = diag_fail(diag, -EINVAL, "unknown event '%.80s'", definition->encoding);
	if (error == -EINVAL)
		diag_locate(diag, definition->file, definition->line);
	if (!error && definition->leader)
		out->leader = definition->leader;
	return error;
}

void event_each_known(const struct machine *machine, const struct core_kind *kind,
		      event_visitor *visit, void *context)
{
	generic_each(visit, context);
	vec_each(item, &kind->definitions) {
		const char *name = (*item)->name,
			   *vendor_name = (*item)->vendor_names[0] ? (*item)->vendor_names[0] : "";

		if ((*item)->encoding)
			visit(&(struct known_event){name, "cpu file", name, vendor_name,
						    vendor_describe(vendor_name)},
			      context);
	}
	if (machine->is_local)
		sysfs_each(machine, kind, visit, context);
	vendor_each(visit, context);
}

static void offer(const struct known_event *event, void *suggester)
{
	suggest_offer(suggester, event->name);
	if (*event->vendor_name)
		suggest_offer(suggester, event->vendor_name);
}

void event_suggest(const struct machine *machine, struct suggester *suggester)
{
	for (size_t i = 0; i < machine->kind_count; i++)
		event_each_known(machine, &machine->kinds[i], offer, suggester);
	if (strchr(suggester->typed, ':'))
		event_each_tracepoint(offer, suggester);
}
