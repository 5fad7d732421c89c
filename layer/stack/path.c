#include "stack/path.h"

#include "store/pool.h"

#include <string.h>

struct kept_text {
	struct table_node node;
	const char *text;
};

struct kept_frame {
	struct table_node node;
	struct site_frame frame;
};

static struct table texts;
static struct table kept_frames;
static struct table paths;

static void *find_or_add(struct table *table, uintptr_t key, size_t bytes)
{
	struct table_shard *shard = table_lock(table, key);
	void *record = table_find(shard, key);

	if (!record)
		record = table_add(shard, key, bytes);
	table_unlock(shard);
	return record;
}

static uintptr_t text_key(const char *text)
{
	return hash_bytes(HASH_START, text, strlen(text)) | 1;
}

static uintptr_t pair_key(uintptr_t one, uintptr_t other)
{
	return table_pair((const void *)one, (const void *)other);
}

static uintptr_t frame_key(const struct site_frame *frame)
{
	return pair_key(frame->module ? (uintptr_t)frame->module
	                              : pair_key(text_key(frame->file), text_key(frame->function)),
	                frame->offset);
}

static const char *keep_text(const char *text)
{
	struct kept_text *kept = find_or_add(&texts, text_key(text), sizeof *kept);

	if (kept && !kept->text)
		kept->text = lasting_copy(text);
	return kept ? kept->text : NULL;
}

static struct site_frame *keep_frame(const struct site_frame *frame, uintptr_t key)
{
	struct kept_frame *kept = find_or_add(&kept_frames, key, sizeof *kept);

	if (!kept)
		return NULL;
	if (!kept->frame.module && !kept->frame.file) {
		struct site_frame copy = *frame;

		if (!copy.module && (!(copy.file = keep_text(frame->file)) ||
		                     !(copy.function = keep_text(frame->function))))
			return NULL;
		kept->frame = copy;
	}
	return &kept->frame;
}

struct path *path_find(const struct site_frame *frames, size_t count)
{
	uintptr_t key = 0;

	while (count--)
		key = pair_key(key, frame_key(&frames[count]));
	return table_get(&paths, key);
}

struct path *path_add(const struct site_frame *frames, size_t count)
{
	struct path *caller = NULL;
	uintptr_t key = 0;

	while (count--) {
		uintptr_t own_key = frame_key(&frames[count]);

		key = pair_key(key, own_key);

		struct path *path = find_or_add(&paths, key, sizeof *path);

		if (path && !path->frame) {
			path->caller = caller;
			path->frame = keep_frame(&frames[count], own_key);
		}
		if (!path || !path->frame)
			return NULL;
		caller = path;
	}
	return caller;
}
