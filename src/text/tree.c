#include "text/tree.h"

#include "base/sort.h"
#include "profile/causes.h"
#include "profile/schema.h"
#include "text/sections.h"

#include <string.h>

#define MOST_NODES 64
#define MOST_BRANCHES 4
#define DEEPEST 2
#define WHAT_COLUMNS 23
#define LINE_COLUMNS 43
/* Of the peak: what is worth a row, and a branch; and the same for --verbose. */
#define ROW_PART 100
#define BRANCH_PART 20
#define VERBOSE_PART 1000

/* Owners that read alike so far. */
struct node {
	uint64_t bytes;
	uint64_t count;
	const struct profile_owner **owners; /* the largest first */
	size_t owner_count;
	const struct profile_frame
		*frame; /* at which they part from their siblings; NULL for a root */
	const struct node *parent;
	size_t depth;
	bool is_split;
	bool is_sampled;
};

struct tree {
	struct node nodes[MOST_NODES];
	size_t count;
	struct arena *arena;
};

/* At step 0 that is what they are and the program's own line; after that, one frame of the stack.
 */
static bool are_alike(const struct profile_owner *one, const struct profile_owner *other,
                      size_t step)
{
	if (!step && (one->cause != other->cause || one->released != other->released ||
	              !same_text(one->name, other->name)))
		return false;
	return text_same_frame(text_nth_frame(&one->site, step),
	                       text_nth_frame(&other->site, step));
}

static uint64_t node_rank(const void *node)
{
	return ((const struct node *)node)->bytes;
}

/* Gives the groups that `step` makes of a node's owners, the largest first. */
static struct node *divide(struct tree *tree, const struct node *whole, size_t step, size_t *count)
{
	const struct profile_owner **rest =
		arena_array(tree->arena, whole->owner_count + 1, sizeof(void *));
	const struct profile_owner **taken =
		arena_array(tree->arena, whole->owner_count + 1, sizeof(void *));
	struct node *groups = arena_array(tree->arena, MOST_NODES, sizeof *groups);
	size_t left = rest && taken && groups ? whole->owner_count : 0;

	for (size_t i = 0; i < left; i++)
		rest[i] = whole->owners[i];
	for (*count = 0; left && *count < MOST_NODES;) {
		const struct profile_owner *first = rest[0];
		struct node group = { .owners = taken,
			              .frame = step ? text_nth_frame(&first->site, step) : NULL };
		size_t kept = 0;

		for (size_t i = 0; i < left; i++) {
			if (!are_alike(first, rest[i], step)) {
				rest[kept++] = rest[i];
				continue;
			}
			group.owners[group.owner_count++] = rest[i];
			group.bytes += rest[i]->peak_bytes;
			group.count += rest[i]->peak_count;
			group.is_sampled |= rest[i]->site.sampled;
		}
		left = kept;
		taken += group.owner_count;
		groups[(*count)++] = group;
	}
	sort_by_rank(groups, *count, sizeof *groups, node_rank);
	return groups;
}

static void add_branch(struct tree *tree, struct node *parent, struct node branch)
{
	branch.parent = parent;
	branch.depth = parent->depth + 1;
	tree->nodes[tree->count++] = branch;
}

/* Looks along the stack for the first frame at which two large parts of it go different ways.
 * Failing that, the one large part is told from the many small ones. */
static void split(struct tree *tree, struct node *node, uint64_t least_bytes, size_t room)
{
	struct node rest = *node;

	node->is_split = true;
	for (size_t step = 1; rest.owner_count > 1 && step <= rest.owners[0]->site.frame_count;
	     step++) {
		size_t count;
		struct node *groups = divide(tree, &rest, step, &count);

		for (size_t i = 0; count > 1 && groups[1].bytes >= least_bytes &&
		                   i < min_u64(count, min_u64(room, MOST_BRANCHES)) &&
		                   groups[i].bytes >= least_bytes;
		     i++)
			add_branch(tree, node, groups[i]);
		if (!count || (count > 1 && groups[1].bytes >= least_bytes))
			return;
		rest = count > 1 ? groups[0] : rest;
	}
	if (rest.frame && rest.bytes >= least_bytes &&
	    node->bytes - rest.bytes > node->bytes / ROW_PART)
		add_branch(tree, node, rest);
}

static struct node *heaviest_whole(struct tree *tree)
{
	struct node *heaviest = NULL;

	for (struct node *node = tree->nodes; node < END_OF(tree->nodes, tree->count); node++)
		if (!node->is_split && node->depth < DEEPEST &&
		    (!heaviest || node->bytes > heaviest->bytes))
			heaviest = node;
	return heaviest;
}

static const char *what_of(struct arena *arena, const struct node *node)
{
	const struct profile_owner *owner = node->owners[0];
	const char *noun = owner_noun(owner->cause);

	switch (owner->cause) {
	case OWNER_STACK:
		return arena_printf(arena, "stack of %s", or_unknown(owner->name));
	case OWNER_PADDING:
	case OWNER_HOLES:
		return cause_words[owner->cause];
	default:
		if (owner->name)
			return owner->name;
	}
	if (owner->cause == OWNER_DRIVER)
		return node->count && !owner->released ? "other objects" : "kept by the driver";
	if (owner->cause == OWNER_PROGRAM && !node->count)
		return "left by compiling";
	if (owner->cause == OWNER_COMMAND || owner->cause == OWNER_EVENT ||
	    owner->cause == OWNER_HEAP)
		return arena_printf(arena, "%s %ss",
		                    owner->cause == OWNER_COMMAND ? "pending"
		                    : owner->cause == OWNER_EVENT ? "finished"
		                                                  : "own",
		                    noun);
	return arena_printf(arena, "%s %s%s%s", COUNT(node->count),
	                    owner->released && owner->cause != OWNER_PINNED ? "released " : "",
	                    noun, plural(node->count));
}

/* A caller is shown only if it is that of all that matter. */
static size_t shared_frames(const struct node *node)
{
	for (size_t i = 1; i < node->owner_count; i++)
		if (node->owners[i]->peak_bytes > node->bytes / ROW_PART &&
		    !are_alike(node->owners[0], node->owners[i], 1))
			return 1;
	return 2;
}

static bool has_frame(const struct profile_site *site, const struct profile_frame *frame)
{
	for (size_t i = 0; i < site->frame_count; i++)
		if (text_same_frame(&site->frames[i], frame))
			return true;
	return false;
}

/* In stripped code a frame is only an offset. Then the nearest one with a name is shown, of those
 * that all the node's owners have, and none of its siblings. */
static const struct profile_frame *named_frame(const struct tree *tree, const struct node *node,
                                               const struct profile_frame *frame)
{
	const struct profile_site *site = &node->owners[0]->site;

	for (const struct profile_frame *named = node->frame ? frame : site->frames;
	     !frame->function && !frame->line && named < END_OF(site->frames, site->frame_count);
	     named++) {
		bool tells = named->function != NULL;

		for (size_t i = 1; tells && i < node->owner_count; i++)
			tells = has_frame(&node->owners[i]->site, named);
		for (const struct node *other = tree->nodes;
		     tells && node->parent && other < END_OF(tree->nodes, tree->count); other++)
			tells = other == node || other->parent != node->parent ||
			        !has_frame(&other->owners[0]->site, named);
		if (tells)
			return named;
	}
	return frame;
}

static void add_row(struct table *table, const char *size, size_t depth, const char *what,
                    struct strbuf *line)
{
	table_cell(table, "%s", size);
	table_cell(table, "%*s%.*s", (int)(2 * depth), "", (int)(WHAT_COLUMNS - 2 * depth), what);
	table_cell(table, "%*s%s", (int)(2 * depth), "", strbuf_text(line));
	table->arena.failed |= line->failed;
	strbuf_release(line);
}

/* Only the first keeper is shown, since the others are nearly always of its kind. */
static void add_rows(struct table *table, const struct tree *tree, const struct node *node,
                     uint64_t least_bytes, bool *has_keeper)
{
	const struct profile_owner *owner = node->owners[0];
	const struct profile_frame *own = text_own_frame(&owner->site);
	struct strbuf line = { 0 };

	if (node->frame) {
		strbuf_puts(&line, node->frame < own ? "via " : "from ");
		text_frame_within(&line, named_frame(tree, node, node->frame),
		                  LINE_COLUMNS - 2 * node->depth - line.length);
	} else if (!node->parent && own && named_frame(tree, node, own) != own) {
		text_frame_within(&line, named_frame(tree, node, own), LINE_COLUMNS);
	} else if (!node->parent && own) {
		text_site_within(&line, &owner->site, shared_frames(node), LINE_COLUMNS);
	}
	add_row(table,
	        arena_printf(tree->arena, "%s%s", node->is_sampled ? "~" : "", SIZE(node->bytes)),
	        node->depth, what_of(tree->arena, node), &line);
	if (!node->parent && owner->keeper.id && !*has_keeper && node->bytes >= least_bytes) {
		*has_keeper = true;
		text_site_within(&line, &owner->keeper, 2, LINE_COLUMNS - 2);
		add_row(table, "", 1,
		        arena_printf(tree->arena, "kept by %ss", or_unknown(owner->keeper.what)),
		        &line);
	}
	for (const struct node *child = tree->nodes; child < END_OF(tree->nodes, tree->count);
	     child++)
		if (child->parent == node)
			add_rows(table, tree, child, least_bytes, has_keeper);
}

static uint64_t owner_rank(const void *owner)
{
	return (*(const struct profile_owner *const *)owner)->peak_bytes;
}

static struct node whole_place(const struct profile *profile, size_t device, struct arena *arena)
{
	struct node whole = { .owners = arena_array(arena, profile->owner_count + 1,
		                                    sizeof(void *)) };

	for (const struct profile_owner *owner = profile->owners;
	     whole.owners && owner < END_OF(profile->owners, profile->owner_count); owner++)
		if ((owner->place == PLACE_HOST ? SIZE_MAX : owner->device_index) == device &&
		    !owner->folded && owner->peak_bytes && owner->cause != OWNER_COMPILER)
			whole.owners[whole.owner_count++] = owner;
	sort_by_rank(whole.owners, whole.owner_count, sizeof(void *), owner_rank);
	return whole;
}

void text_tree(struct strbuf *out, const struct profile *profile, size_t device,
               uint64_t peak_bytes, size_t most_rows, bool is_verbose)
{
	struct table table = { .align = "rll", .indent = 2 };
	struct tree tree = { .arena = &table.arena };
	struct node whole = whole_place(profile, device, tree.arena);
	uint64_t row_bytes = peak_bytes / (is_verbose ? VERBOSE_PART : ROW_PART);
	uint64_t branch_bytes = peak_bytes / (is_verbose ? ROW_PART : BRANCH_PART);
	uint64_t rest_bytes = peak_bytes;
	bool has_keeper = false;
	size_t count;
	struct node *roots = divide(&tree, &whole, 0, &count);
	size_t shown = 0;

	most_rows = min_u64(most_rows, MOST_NODES);
	/* Each turn gives rows to what is heaviest: the next root, or the branches of a node. */
	for (struct node *node; tree.count < most_rows;) {
		node = most_rows - tree.count > 1 ? heaviest_whole(&tree) : NULL;
		if (node && (shown == count || node->bytes > 2 * roots[shown].bytes ||
		             roots[shown].bytes <= row_bytes))
			split(&tree, node, branch_bytes, most_rows - tree.count);
		else if (shown < count && roots[shown].bytes > row_bytes)
			tree.nodes[tree.count++] = roots[shown++];
		else
			break;
	}
	for (const struct node *node = tree.nodes; node < END_OF(tree.nodes, tree.count); node++) {
		if (!node->parent)
			add_rows(&table, &tree, node,
			         is_verbose ? 0 : max_u64(branch_bytes, 4 * MIB), &has_keeper);
		rest_bytes = excess(rest_bytes, node->parent ? 0 : node->bytes);
	}
	if (rest_bytes > (is_verbose ? 0 : row_bytes)) {
		table_cell(&table, "%s", SIZE(rest_bytes));
		table_cell(&table, "the others");
	}
	table_finish(&table, out);
}
