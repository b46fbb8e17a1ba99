#include "unit.h"

static struct value evaluate(const char *text)
{
	struct arena arena = {0};
	struct formula formula;
	struct diag diag;

	assert_int_equal(formula_parse(&formula, text, &arena, &diag), 0);

	struct value value = formula_evaluate(&formula, NULL);

	arena_free(&arena);
	return value;
}

static struct diag refusal(const char *text)
{
	struct arena arena = {0};
	struct formula formula;
	struct diag diag;

	assert_true(formula_parse(&formula, text, &arena, &diag) < 0);
	arena_free(&arena);
	return diag;
}

TEST(formulas_follow_the_usual_precedence)
{
	assert_near(evaluate("1 + 2 * 3").number, 7);
	assert_near(evaluate("10 - 4 - 3").number, 3);
	assert_near(evaluate("24 / 4 / 2").number, 3);
	assert_near(evaluate("-(1 + 2) * -2").number, 6);
	assert_near(evaluate("MAX(1, min(5, 3)) + 1.5e2 + .5").number, 153.5);
}

TEST(a_formula_never_gives_nan_or_infinity)
{
	assert_int_equal(evaluate("1 / (2 - 2)").missing, MISSING_ZERO_DENOMINATOR);
	assert_int_equal(evaluate("max(0, 0 / 0)").missing, MISSING_ZERO_DENOMINATOR);
	assert_int_equal(evaluate("1e308 * 10").missing, MISSING_OVERFLOW);
}

TEST(bad_formulas_are_refused_with_a_cause)
{
	static const char *const bad[] = {"",	   "1 +",     "(1",    "1)",	"a b",
					  "min(1", "sqrt(4)", "1 $ 2", "2 ** 3"};
	char deep[200] = {0};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_true(strlen(refusal(bad[i]).text) > 10);
	memset(deep, '(', 64);
	deep[64] = '1';
	memset(deep + 65, ')', 64);
	assert_near(evaluate(deep).number, 1);
	memmove(deep + 1, deep, 129);
	deep[130] = ')';
	assert_contains(refusal(deep).text, "64");
}

/* Writes a random expression and returns its value, worked out by the compiler's arithmetic. */
static double invent(char **at, uint64_t *seed, int depth)
{
	uint64_t choice = depth ? next_random(seed, 5) : 4;

	if (choice == 4) {
		*(*at)++ = (char)('1' + next_random(seed, 9));
		return (*at)[-1] - '0';
	}
	*(*at)++ = '(';

	double left = invent(at, seed, depth - 1);

	*(*at)++ = "+-*/"[choice];

	double right = invent(at, seed, choice == 3 ? 0 : depth - 1);

	*(*at)++ = ')';
	return choice == 0   ? left + right
	       : choice == 1 ? left - right
	       : choice == 2 ? left * right
			     : left / right;
}

TEST(a_printed_formula_reads_back_with_the_same_value)
{
	uint64_t seed = 7;

	for (int i = 0; i < 500; i++) {
		char text[1024] = {0}, *at = text;
		double expected = invent(&at, &seed, 5);
		struct arena arena = {0};
		struct formula formula;
		struct diag diag;

		assert_true(evaluate(text).number == expected);
		assert_int_equal(formula_parse(&formula, text, &arena, &diag), 0);
		assert_true(fabs(evaluate(formula_print(&formula, NULL, &arena)).number -
				 expected) < 1e-6);
		arena_free(&arena);
	}
}
