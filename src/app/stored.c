#include "stored.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "pmutop/base/memfile.h"
#include "pmutop/base/save.h"
#include "pmutop/base/sysfile.h"
#include "pmutop/base/text.h"

enum key {
	KEY_SET,
	KEY_BY,
	KEY_DELAY,
	KEY_SORT,
	KEY_MODE,
	KEY_IDLE,
	KEY_REVERSE,
	KEY_COMMAND_LINES,
	KEY_TREE,
	KEY_COUNT
};

static const char *const keys[KEY_COUNT] = {"set",  "by",      "delay",		"sort", "mode",
					    "idle", "reverse", "command_lines", "tree"};

struct stored {
	struct settings settings;
	int set;
};

static bool *flag_of(struct settings *settings, enum key key)
{
	bool *flags[] = {&settings->idle, &settings->reverse, &settings->command_lines,
			 &settings->tree};

	return flags[key - KEY_IDLE];
}

static int read_entry(struct stored *stored, const struct ini_entry *entry,
		      const struct catalog *catalog, struct diag *diag)
{
	struct settings *settings = &stored->settings;
	int choice, key = suggest_choose(entry->key, keys, KEY_COUNT, "key", diag);

	switch (key) {
	case KEY_SET:
		/* One that has been deleted since is no reason to lose the other settings. */
		stored->set = catalog_find_set(catalog, entry->value);
		return 0;
	case KEY_BY:
		choice = suggest_choose(entry->value, grouping_names, GROUPING_COUNT, "kind of row",
					diag);
		settings->by = choice < 0 ? BY_PROCESS : (enum grouping)choice;
		return choice;
	case KEY_MODE:
		choice = suggest_choose(entry->value, count_mode_names,
					ARRAY_SIZE(count_mode_names), "mode", diag);
		settings->mode = choice == MODE_USER ? MODE_USER : settings->mode;
		return choice;
	case KEY_DELAY:
		return settings_parse_delay(&settings->delay, entry->value, diag);
	case KEY_SORT:
		text_copy(settings->sort, sizeof settings->sort, entry->value);
		return 0;
	default:
		return key < 0 ? key
			       : ini_boolean(entry->value, flag_of(settings, (enum key)key), diag);
	}
}

static int read_settings(struct stored *stored, const char *path, const struct catalog *catalog,
			 struct diag *diag)
{
	static const char *const kinds[] = {"settings"};
	struct arena arena = {0};
	struct ini_file ini = {0};
	int error = sysfile_exists("%s", path) ? ini_read_file(&ini, path, &arena, diag) : 0;

	for (size_t s = 0; !error && s < ini.section_count; s++) {
		const struct ini_section *section = &ini.sections[s];
		int line = section->line,
		    result = suggest_choose(section->kind, kinds, 1, "section", diag);

		for (size_t i = 0; result >= 0 && i < section->entry_count; i++) {
			line = section->entries[i].line;
			result = read_entry(stored, &section->entries[i], catalog, diag);
		}
		if (result < 0) {
			diag_locate(diag, path, line);
			error = -EINVAL;
		}
	}
	arena_free(&arena);
	return error;
}

int stored_load_settings(struct settings *settings, int *set, const struct options *options,
			 const struct catalog *catalog, struct diag *diag)
{
	struct stored stored = {*settings, -1};
	char *path =
		catalog->user_folder ? xasprintf("%s/" SETTINGS_FILE, catalog->user_folder) : NULL;
	int error = path ? read_settings(&stored, path, catalog, diag) : 0;

	free(path);
	if (error)
		return error;
	stored.settings.idle |= settings->idle;
	if (options->by_given) {
		stored.settings.by = settings->by;
		stored.settings.tree = false;
	}
	if (options->delay_given)
		stored.settings.delay = settings->delay;
	if (options->mode_given)
		stored.settings.mode = settings->mode;
	if (*settings->sort) {
		text_copy(stored.settings.sort, sizeof settings->sort, settings->sort);
		stored.settings.reverse = false;
	}
	stored.settings.tree &= stored.settings.by == BY_PROCESS;
	*settings = stored.settings;
	*set = stored.set;
	return 0;
}

static int save_draft(struct memfile *draft, const char *path, unsigned flags, struct diag *diag)
{
	memfile_close(draft);

	int error = save_file(path, draft->bytes, draft->size, flags | SAVE_FOLDERS | SAVE_DURABLY,
			      diag);

	free(draft->bytes);
	return error;
}

static int refuse_without_folder(const struct catalog *catalog, struct diag *diag)
{
	return catalog->user_folder
		       ? 0
		       : diag_fail(diag, -ENOENT,
				   "nowhere to save: neither XDG_CONFIG_HOME nor HOME is set");
}

int stored_save_settings(const struct settings *settings, const struct catalog *catalog,
			 struct diag *diag)
{
	const struct set *set = catalog->sets.items[settings->set];
	struct stored old = {*settings, -1};
	struct memfile draft;
	struct diag fault;

	if (refuse_without_folder(catalog, diag))
		return -ENOENT;

	char *path = xasprintf("%s/" SETTINGS_FILE, catalog->user_folder);
	/* It may be a newer pmutop's, or hold an edit with one slip in it. */
	int error =
		read_settings(&old, path, catalog, &fault)
			? diag_fail(diag, -EINVAL, "not saved; first mend or remove %s", fault.text)
			: 0;

	if (!error) {
		memfile_open(&draft);
		fprintf(draft.stream, "; Written by pmutop's W key.\n\n[settings]\nformat = %d\n",
			INI_FORMAT);
		if (!set->ad_hoc)
			fprintf(draft.stream, "set = \"%s\"\n", set->name);
		fprintf(draft.stream, "by = %s\ndelay = %g\nsort = \"%s\"\n",
			grouping_names[settings->by], settings->delay, settings->sort);
		if (settings->chose_mode)
			fprintf(draft.stream, "mode = %s\n", count_mode_names[settings->mode]);
		old.settings = *settings;
		for (enum key key = KEY_IDLE; key < KEY_COUNT; key++)
			fprintf(draft.stream, "%s = %s\n", keys[key],
				*flag_of(&old.settings, key) ? "yes" : "no");
		error = save_draft(&draft, path, SAVE_REPLACE, diag);
	}
	if (!error)
		diag_set(diag, "settings saved in %s", path);
	free(path);
	return error;
}

static bool is_among(const char *const *names, size_t count, const char *name)
{
	while (count--)
		if (!strcmp(names[count], name))
			return true;
	return set_name_is_reserved(name);
}

/* "cycles:u" becomes "cycles_u", which a formula can hold. */
static const char *plain_name(const char *typed, const char *const *taken, size_t count,
			      struct arena *arena)
{
	char *stem = text_lower(
		arena_printf(arena, "%s%.50s", isalpha((unsigned char)*typed) ? "" : "e", typed));
	const char *name = stem;

	for (char *at = stem; *at; at++)
		*at = isalnum((unsigned char)*at) && isascii(*at) ? *at : '_';
	for (int copy = 2; is_among(taken, count, name); copy++)
		name = arena_printf(arena, "%s_%d", stem, copy);
	return name;
}

static void print_column(FILE *out, const struct set *set, size_t index, const char *const *names,
			 struct arena *arena)
{
	const struct set_column *column = &set->columns[index];
	struct formula_step *steps =
		arena_copy(arena, column->formula.steps, column->formula.count, sizeof *steps);

	for (size_t i = 0; i < column->formula.count; i++) {
		size_t event = 0;

		while (steps[i].op == FORMULA_NAME && event < set->event_count &&
		       strcmp(set->events[event].name, steps[i].name) != 0)
			event++;
		if (steps[i].op == FORMULA_NAME && event < set->event_count)
			steps[i].name = names[event];
	}
	if (index < set->event_count)
		fprintf(out, "\n[column %s_rate]\n", names[index]);
	else
		fprintf(out, "\n[column %s]\n", column->name);
	fprintf(out, "header = \"%s\"\nformula = %s\nunit = %s\nhelp = \"%s\"\n", column->header,
		formula_print(&(struct formula){steps, column->formula.count}, NULL, arena),
		unit_names[column->unit], column->help);
}

int stored_save_set(struct catalog *catalog, const struct set *events, const char *name,
		    struct diag *diag)
{
	const char *names[SET_MAX_EVENTS];
	struct arena arena = {0};
	struct memfile draft;

	if (refuse_without_folder(catalog, diag))
		return -ENOENT;
	if (!isalnum((unsigned char)*name) || strlen(name) > 64 ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")])
		return diag_fail(diag, -EINVAL,
				 "a set's name has up to 64 letters, digits, '_' and '-'");
	if (catalog_find_set(catalog, name) >= 0)
		return diag_fail(diag, -EEXIST, "there is already a set named '%s'", name);
	memfile_open(&draft);
	fprintf(draft.stream,
		"[set]\nformat = %d\nname = %s\ntitle = Picked events\ncommon = no\n\n[events]\n",
		INI_FORMAT, name);
	for (size_t i = 0; i < events->event_count; i++) {
		names[i] = plain_name(events->events[i].name, names, i, &arena);
		fprintf(draft.stream, "%s = %s\n", names[i], events->events[i].text);
	}
	for (size_t i = 0; i < events->column_count; i++)
		print_column(draft.stream, events, i, names, &arena);

	const char *path =
		arena_printf(&catalog->arena, "%s/sets/%s.ini", catalog->user_folder, name);
	int result = save_draft(&draft, path, 0, diag);

	if (!result)
		result = catalog_choose_set(catalog, path, diag);
	if (result >= 0)
		diag_set(diag, "saved in %s; use it with -s %s", path, name);
	arena_free(&arena);
	return result;
}
