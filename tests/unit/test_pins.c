#include "queue/pin.h"
#include "suite.h"

#define PINS 1000

static struct pins pins;
static struct pin each[PINS];

static void end_up_to(bool is_watched, uint64_t commands)
{
	for (struct pin *pin; (pin = pins_find_ended(&pins, is_watched, commands));)
		pins_remove(pin);
}

START_TEST(pins_end_by_last_use_whatever_the_order_of_release)
{
	lock_take(&pins_lock, RANK_PINS);
	for (uint64_t i = 0; i < PINS; i++) {
		each[i].bytes = 10;
		pins_add(&pins, &each[i], i * 37 % PINS + 1);
	}
	for (uint64_t commands = 0; commands <= PINS; commands += 125) {
		end_up_to(false, commands);
		ck_assert_uint_eq(pins.bytes, 10 * (PINS - commands));
	}
	ck_assert_uint_eq(pins.peak_bytes, 10 * (uint64_t)PINS);
	ck_assert_uint_eq(all_pinned_bytes, 0);
}

START_TEST(a_guess_ends_no_pin_whose_end_will_be_seen)
{
	struct progress progress = { .out_of_order = true };

	lock_take(&pins_lock, RANK_PINS);
	each[0].is_watched = true;
	pins_add(&pins, &each[0], 5);
	pins_add(&pins, &each[1], 5);
	progress_pass(&progress, (struct mark){ 10, 0 });
	end_up_to(true, pin_horizon(&progress, true));
	end_up_to(false, pin_horizon(&progress, false));
	ck_assert(each[0].pins && !each[1].pins);
}

START_TEST(each_site_has_its_share)
{
	lock_take(&pins_lock, RANK_PINS);
	for (uint64_t i = 0; i < PINS; i++) {
		each[i] = (struct pin){ .site = &each[i % 100], .bytes = i % 100 };
		pins_add(&pins, &each[i], i);
	}
	end_up_to(false, PINS / 2 - 1);
	for (uint64_t i = 0; i < 100; i++)
		ck_assert_uint_eq(share_find(&pins.sites, &each[i])->bytes, 5 * i);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, pins_end_by_last_use_whatever_the_order_of_release);
	tcase_add_test(tests, a_guess_ends_no_pin_whose_end_will_be_seen);
	tcase_add_test(tests, each_site_has_its_share);
}
