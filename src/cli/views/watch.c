#include "cli/views/watch.h"

#include "cli/record/fate.h"
#include "cli/symbols/lines.h"

static bool has_changed(const struct stat *one, const struct stat *other)
{
	return one->st_ino != other->st_ino || one->st_size != other->st_size ||
	       one->st_ctim.tv_sec != other->st_ctim.tv_sec ||
	       one->st_ctim.tv_nsec != other->st_ctim.tv_nsec;
}

void watch_refresh(struct watch *watch)
{
	struct stat file = { 0 };
	struct record fresh = { 0 };
	bool tried = watch->latest.label || watch->failed.error;

	/* First, so that a record which it wrote just before its end is still noticed. */
	fate_look_up(&watch->latest);
	if (stat(watch->path, &file) != 0)
		file = (struct stat){ 0 };
	if (tried && !has_changed(&file, &watch->file))
		return;
	watch->file = file;
	record_release(&watch->failed);
	if (!fate_load(&fresh, watch->path)) {
		watch->failed = fresh;
		return;
	}
	lines_add(&(struct record_set){ &fresh, 1 });
	record_release(&watch->previous);
	watch->previous = watch->latest;
	watch->latest = fresh;
}

void watch_release(struct watch *watch)
{
	record_release(&watch->latest);
	record_release(&watch->previous);
	record_release(&watch->failed);
}
