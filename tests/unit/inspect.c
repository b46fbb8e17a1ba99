#include "config.h"
#include "unit.h"

#ifdef HAVE_ZYDIS
#include "../../src/inspect/callgrind.h"

/* Two blocks: "nop; nop; jmp" and "pause; ret". */
__asm__(".text\n.type two_blocks, @function\ntwo_blocks: nop\nnop\njmp 1f\n1: pause\nret\n.size "
	"two_blocks, . - two_blocks");

static struct spot find_blocks(struct shelf *shelf)
{
	struct spot spot = {.image = shelf_open(shelf, "/proc/self/exe")};

	vec_each(function, &spot.image->functions)
		if (function->name && !strcmp(function->name, "two_blocks"))
			spot.function = function;
	if (!spot.function)
		abort();
	spot.address = spot.function->start;
	return spot;
}

static double count_of(const struct mix *mix, const char *mnemonic)
{
	struct findings findings = {0};
	double count = 0;

	mix_report(mix, &findings, 1, 0);
	vec_each(entry, &findings.listings[0].entries)
		count += strcmp(entry->name, mnemonic) != 0 ? 0 : entry->figures[FIGURE_COUNT];
	findings_free(&findings);
	return count;
}

TEST(a_sample_is_shared_by_its_block_or_by_what_branch_records_show)
{
	struct shelf shelf = {0};
	struct mix plain = {0}, widened = {0};
	struct spot first = find_blocks(&shelf), second = first;

	second.address += 4;

	const struct stretch stretches[] = {{second, second.address + 2},
					    {first, first.address + 2}};

	mix_add_sample(&plain, &first, NULL, 0, 30);
	mix_add_sample(&widened, &first, stretches, 2, 30);
	assert_true(count_of(&plain, "nop") == 20 && count_of(&plain, "pause") == 0);
	assert_true(count_of(&widened, "nop") == 12 && count_of(&widened, "pause") == 6);
	mix_free(&plain);
	mix_free(&widened);
	shelf_free(&shelf);
}

TEST(the_cost_after_a_call_is_the_callees_and_not_counted_again)
{
	struct shelf shelf = {0};
	struct mix mix = {0};
	unsigned long long nop = find_blocks(&shelf).address;
	char *text = xasprintf(
		"ob=/proc/self/exe\nfn=x\n%#llx 7\ncalls=1 0x1\n%#llx 999\nob=???\n0x10 3\n0xz\n",
		nop, nop);
	FILE *dump = fmemopen(text, strlen(text), "r");

	assert_int_equal(callgrind_read(dump, &mix, &shelf), 8);
	assert_true(count_of(&mix, "nop") == 7 && mix.total == 10 && mix.decoded == 7);
	fclose(dump);
	free(text);
	mix_free(&mix);
	shelf_free(&shelf);
}
#endif
