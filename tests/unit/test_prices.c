/* What a command is taken to cost, by what its blocks asked for; and whose blocks are followed. */
#include "command/charge.h"
#include "heap/prices.h"
#include "suite.h"

static struct prices prices;

static uint64_t price(uint64_t asked_bytes, bool is_known)
{
	uint64_t bytes = 0;

	ck_assert(price_find(&prices, asked_bytes, &bytes) == is_known);
	return bytes;
}

START_TEST(commands_that_alternate_keep_their_own_prices)
{
	ck_assert(!price_learn(&prices, 0, 0));
	ck_assert(!price_learn(&prices, 1000, 700));
	ck_assert(!price_learn(&prices, 1200, 320));
	ck_assert_uint_eq(price(0, true), 0);
	ck_assert_uint_eq(price(1000, true), 700);
	ck_assert_uint_eq(price(1200, true), 320);
}
END_TEST

START_TEST(a_chunk_that_was_never_measured_is_taken_to_last)
{
	price_learn(&prices, 100, 0);
	price_learn(&prices, 1000, 700);
	ck_assert_uint_eq(price(1000 + 8192, false), 700 + 8192);
	ck_assert_uint_eq(price(50, false), 0);
}
END_TEST

START_TEST(a_sample_that_disagrees_is_news_and_becomes_the_price)
{
	price_learn(&prices, 1000, 700);
	ck_assert(price_learn(&prices, 1000, 716));
	ck_assert(!price_learn(&prices, 1000, 200));
	ck_assert_uint_eq(price(1000, true), 200);
}
END_TEST

START_TEST(the_oldest_price_makes_room)
{
	for (uint64_t i = 0; i <= PRICES; i++)
		price_learn(&prices, 100 * i, i);
	price(0, false);
	ck_assert_uint_eq(price(100, true), 1);
}
END_TEST

START_TEST(a_claim_keeps_others_from_being_followed_until_it_ends_or_lapses)
{
	static struct queue queue;

	ck_assert(charge_follows(&queue, MIB, false));
	charge_claim(&queue, MIB);
	ck_assert(!charge_follows(&queue, MIB + KIB, false));
	ck_assert(charge_follows(&queue, MIB + HEAP_SAMPLE_BYTES, false));
	charge_unclaim(&queue);
	ck_assert(charge_follows(&queue, MIB + KIB, false));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, commands_that_alternate_keep_their_own_prices);
	tcase_add_test(tests, a_chunk_that_was_never_measured_is_taken_to_last);
	tcase_add_test(tests, a_sample_that_disagrees_is_news_and_becomes_the_price);
	tcase_add_test(tests, the_oldest_price_makes_room);
	tcase_add_test(tests, a_claim_keeps_others_from_being_followed_until_it_ends_or_lapses);
}
