/* What the history keeps of more lives than it has room for. */
#include "memory/history.h"
#include "object/placement.h"
#include "suite.h"

#define ROOM 8192
#define DEVICES 3
#define SLOTS 600

static struct slot {
	struct life life;
	size_t device;
	uint64_t bytes;
} slots[2 * ROOM];

static uint64_t needs[DEVICES];
static struct arena arena;

static void start(struct slot *slot, size_t device, uint64_t bytes)
{
	lock_take(&owners_lock, RANK_OWNERS);
	*slot = (struct slot){ .life.made = history_advance(), .device = device, .bytes = bytes };
	placements[device].placed.bytes += bytes;
	needs[device] = max_u64(needs[device], placements[device].placed.bytes);
	history_arrive(&slot->life, device, bytes, NULL);
	lock_drop(&owners_lock);
}

static void end(struct slot *slot)
{
	placements[slot->device].placed.bytes -= slot->bytes;
	lock_take(&owners_lock, RANK_OWNERS);
	history_end(&slot->life);
	lock_drop(&owners_lock);
	slot->bytes = 0;
}

static struct profile_history described(void)
{
	struct profile_history history = { 0 };

	history_describe(&history, &arena);
	return history;
}

static uint64_t need_of(const struct profile_history *history, size_t device)
{
	uint64_t *changes = arena_array(&arena, history->ticks + 1, sizeof *changes);
	uint64_t floor_bytes = 0;
	uint64_t bytes = 0;
	uint64_t need = 0;

	for (size_t i = 0; i < history->life_count; i++) {
		const struct profile_life *life = &history->lives[i];

		changes[life->made] += life->device == device ? life->bytes : 0;
		changes[life->ended] -= life->device == device && life->ended ? life->bytes : 0;
	}
	for (size_t i = 0; i < history->floor_count; i++) {
		const struct profile_floor *floor = &history->floors[i];

		ck_assert(!i || floor->tick >= floor[-1].tick);
		if (floor->device == device) {
			changes[floor->tick] += floor->bytes - floor_bytes;
			floor_bytes = floor->bytes;
		}
	}
	for (size_t tick = 0; tick <= history->ticks; tick++)
		need = max_u64(need, bytes += changes[tick]);
	return need;
}

START_TEST(what_is_left_explains_each_device_s_need)
{
	uint64_t made = 0;
	uint64_t large = 0;

	for (uint64_t i = 0; i < 20 * ROOM; i++) {
		uint64_t draw = table_hash(table_hash(i + _i * MIB));
		struct slot *slot = &slots[draw % (_i % 2 ? SLOTS : 16)];
		uint64_t bytes = (draw >> 20) % 50 ? 1 + (draw >> 32) % KIB : GIB;

		if (slot->bytes) {
			end(slot);
			continue;
		}
		start(slot, (draw >> 12) % DEVICES, bytes);
		made++;
		large += bytes == GIB;
	}

	struct profile_history history = described();

	ck_assert_uint_eq(history.life_count + history.unlisted_lives, made);
	ck_assert_uint_ge(history.life_count, ROOM - 256);
	for (size_t i = 0; i < history.life_count; i++)
		large -= history.lives[i].bytes == GIB;
	ck_assert_uint_eq(large, 0);
	for (size_t device = 0; device < DEVICES; device++)
		ck_assert_uint_eq(need_of(&history, device), needs[device]);
}
END_TEST

START_TEST(a_crowd_that_is_released_at_once_is_still_listed)
{
	for (size_t i = 0; i < ARRAY_LENGTH(slots); i++)
		start(&slots[i], 0, KIB);
	for (size_t i = ARRAY_LENGTH(slots); i-- > 0;)
		end(&slots[i]);

	struct profile_history history = described();

	ck_assert_uint_ge(history.life_count, ROOM - 256);
	ck_assert_uint_eq(need_of(&history, 0), needs[0]);
}
END_TEST

START_TEST(a_long_life_outweighs_brief_ones_of_its_size)
{
	start(&slots[0], 0, KIB);
	for (size_t i = 0; i < 8 * ROOM; i++) {
		struct slot *slot = &slots[1 + i % SLOTS];

		if (slot->bytes)
			end(slot);
		start(slot, 0, KIB);
	}
	ck_assert_uint_eq(described().lives[0].made, slots[0].life.made);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, what_is_left_explains_each_device_s_need, 0, 6);
	tcase_add_test(tests, a_crowd_that_is_released_at_once_is_still_listed);
	tcase_add_test(tests, a_long_life_outweighs_brief_ones_of_its_size);
}
