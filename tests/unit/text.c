#include "pmutop/base/text.h"

#include "pmutop/base/suggest.h"
#include "pmutop/base/units.h"
#include "pmutop/proc/cgroup_name.h"
#include "unit.h"

TEST(no_random_name_gets_a_control_to_the_terminal)
{
	uint64_t seed = 3;

	for (int i = 0; i < 5000; i++) {
		char name[17] = {0}, fitted[128];
		int room = (int)next_random(&seed, 20);

		for (size_t at = 0; at < 16; at++)
			name[at] =
				(char)(next_random(&seed, 3) ? next_random(&seed, 255) + 1 : 0xc2);
		assert_in_range(text_fit(fitted, sizeof fitted, name, room), 0, room);
		assert_true(text_is_utf8(fitted));
		for (const char *at = fitted; *at;) {
			uint32_t character = text_next(&at);

			assert_true(character >= 0x20 && (character < 0x7f || character > 0x9f));
		}
	}
}

TEST(wide_characters_are_not_cut_in_half)
{
	char fitted[32];

	assert_int_equal(text_width("日本語"), 6);
	assert_int_equal(text_fit(fitted, sizeof fitted, "日本語", 5), 4);
	assert_string_equal(fitted, "日本");
}

TEST(numbers_keep_three_digits_and_only_zero_reads_zero)
{
	static const struct {
		double number;
		enum unit unit;
		const char *text;
	} cases[] = {
		{1.21e9, UNIT_RATE, "1.21G"}, {402e3, UNIT_RATE, "402k"},
		{999.6, UNIT_RATE, "1.00k"},  {0, UNIT_RATE, "0"},
		{0.41, UNIT_RATIO, "0.41"},   {50.44, UNIT_RATIO, "50.4"},
		{0.001, UNIT_RATIO, "<0.01"}, {25, UNIT_PERCENT, "25.0"},
		{0.01, UNIT_PERCENT, "<0.1"}, {5600, UNIT_PERCENT, "5600"},
		{7, UNIT_COUNT, "7"},	      {-2500, UNIT_RATE, "-2.50k"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(units_number(cases[i].number, cases[i].unit).text,
				    cases[i].text);
	assert_string_equal(
		units_value((struct value){.number = 13, .coverage = 0.5F}, UNIT_PERCENT).text,
		"~13.0");
	assert_string_equal(units_value(value_missing(MISSING_DENIED), UNIT_RATE).text, "-");
	assert_string_equal(units_whole(1234567).text, "1,234,567");
}

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(cgroups_get_the_names_that_people_use)
{
	static const char *const cases[][2] = {
		{"/", "/"},
		{"/batch/job7", "/batch/job7"},
		{"/system.slice/db.service", "db.service"},
		{"/system.slice/db.service/workers", "db.service/workers"},
		{"/user.slice/user-1000.slice/session-3.scope", "session-3.scope"},
		{"/machine.slice/machine-qemu\\x2d1\\x2dweb.scope", "machine-qemu-1-web.scope"},
		{"/system.slice/docker-" ID ".scope", "docker:0123456789ab"},
		{"/docker/" ID, "docker:0123456789ab"},
		{"/machine.slice/libpod-" ID ".scope/container", "podman:0123456789ab"},
		{"/kubepods.slice/kubepods-pod1.slice/cri-containerd-" ID ".scope",
		 "pod:0123456789ab"},
		{"/lxc.payload.web", "lxc:web"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = cgroup_readable_name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
		free(name);
	}
}
