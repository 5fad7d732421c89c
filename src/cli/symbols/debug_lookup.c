#include "cli/symbols/debug_lookup.h"

#include "base/arena.h"
#include "cli/base/compare.h"
#include "cli/base/message.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>

#define MAX_TREE_DEPTH 256

struct answer {
	Dwarf *dwarf;
	uint64_t address;
	struct source_places places;
};

/* The functions around an address, outermost first: a real one, then those inlined into it. */
struct scopes {
	Dwarf_Die items[DEBUG_MAX_INLINED];
	size_t count;
};

/* Where the real functions of one unit lie. */
struct unit_index {
	const void *unit;
	struct function_range {
		Dwarf_Addr start;
		Dwarf_Addr end;
		Dwarf_Die function;
	} * ranges;
	size_t count;
	size_t capacity;
};

enum cover {
	COVER_NONE,
	COVER_REAL,
	COVER_DISCARDED,
};

static void *answers;
static void *indexes;
static struct arena arena;

/* Code that the linker discarded stays described, as if at address 0, and may overlap real code. */
static enum cover find_cover(Dwarf_Die *entry, uint64_t address)
{
	enum cover cover = COVER_NONE;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (address < start || address >= end)
			continue;
		if (start <= 1)
			return COVER_DISCARDED;
		cover = COVER_REAL;
	}
	return cover;
}

/* dwarf_addrdie needs .debug_aranges, which clang leaves out. With -gsplit-dwarf the lines are in
 * `unit`, and the functions in another file's `tree`. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit, Dwarf_Die *tree)
{
	uint8_t type;

	for (Dwarf_CU *each = NULL;
	     dwarf_get_units(dwarf, each, &each, NULL, &type, unit, NULL) == 0;) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    find_cover(unit, address) != COVER_REAL)
			continue;
		if (type != DW_UT_skeleton ||
		    dwarf_cu_info(each, NULL, NULL, NULL, tree, NULL, NULL, NULL) != 0 ||
		    !tree->addr)
			*tree = *unit;
		return true;
	}
	return false;
}

static void index_function(struct unit_index *index, Dwarf_Die *function)
{
	struct function_range range = { .function = *function };
	Dwarf_Addr base;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(function, at, &base, &range.start, &range.end)) > 0;) {
		if (range.start <= 1)
			continue;
		if (index->count == index->capacity) {
			index->capacity = 2 * index->capacity + 16;
			index->ranges = need_memory(
				reallocarray(index->ranges, index->capacity, sizeof range));
		}
		index->ranges[index->count++] = range;
	}
}

/* A function may be described inside one that does not hold its code, as a lambda is; so the whole
 * tree is searched, which dwarf_getscopes does not do. */
static void index_tree(struct unit_index *index, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die entry;

	if (depth > MAX_TREE_DEPTH || dwarf_child(parent, &entry) != 0)
		return;
	do {
		if (dwarf_tag(&entry) == DW_TAG_subprogram)
			index_function(index, &entry);
		index_tree(index, &entry, depth + 1);
	} while (dwarf_siblingof(&entry, &entry) == 0);
}

static int compare_indexes(const void *one, const void *other)
{
	return compare_numbers((uintptr_t)((const struct unit_index *)one)->unit,
	                       (uintptr_t)((const struct unit_index *)other)->unit);
}

static bool find_function(Dwarf_Die *tree, uint64_t address, Dwarf_Die *function)
{
	const struct unit_index key = { .unit = tree->addr };
	struct unit_index **known = tfind(&key, &indexes, compare_indexes);
	struct unit_index *index = known ? *known : NULL;

	if (!index) {
		index = need_memory(malloc(sizeof *index));
		*index = key;
		index_tree(index, tree, 0);
		need_memory(tsearch(index, &indexes, compare_indexes));
	}
	for (size_t i = 0; i < index->count; i++) {
		if (address >= index->ranges[i].start && address < index->ranges[i].end) {
			*function = index->ranges[i].function;
			return true;
		}
	}
	return false;
}

static bool find_scopes(Dwarf_Die *parent, uint64_t address, struct scopes *scopes, unsigned depth)
{
	Dwarf_Die entry;

	if (depth > MAX_TREE_DEPTH || dwarf_child(parent, &entry) != 0)
		return false;
	do {
		int tag = dwarf_tag(&entry);

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    find_cover(&entry, address) == COVER_REAL &&
		    scopes->count < DEBUG_MAX_INLINED) {
			scopes->items[scopes->count++] = entry;
			find_scopes(&entry, address, scopes, depth + 1);
			return true;
		}
		if (find_scopes(&entry, address, scopes, depth + 1))
			return true;
	} while (dwarf_siblingof(&entry, &entry) == 0);
	return false;
}

static const char *full_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!file || file[0] == '/' || !folder || folder[0] != '/')
		return file;
	return arena_printf(&arena, "%s/%s", folder, file);
}

static struct source_place place_of_address(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;

	if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
		return (struct source_place){ 0 };
	return (struct source_place){
		.file = full_path(unit, dwarf_linesrc(row, NULL, NULL)),
		.line = (uint64_t)line,
	};
}

static struct source_place place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word file;
	Dwarf_Word line;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return (struct source_place){ 0 };
	return (struct source_place){
		.file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL)),
		.line = line,
	};
}

static const char *linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

static struct source_places find_places(Dwarf *dwarf, uint64_t address)
{
	struct scopes scopes = { .count = 0 };
	Dwarf_Die unit;
	Dwarf_Die tree;
	size_t count = 0;

	if (!find_unit(dwarf, address, &unit, &tree))
		return (struct source_places){ 0 };
	if (find_function(&tree, address, &scopes.items[0]))
		find_scopes(&scopes.items[scopes.count++], address, &scopes, 0);

	struct source_place *places =
		need_memory(arena_array(&arena, scopes.count + 1, sizeof *places));
	struct source_place place = place_of_address(&unit, address);

	/* A compiler gives line 0 to code that it has merged from several lines. */
	do {
		Dwarf_Die *scope = scopes.count ? &scopes.items[--scopes.count] : NULL;

		place.function = scope ? dwarf_diename(scope) : NULL;
		place.linkage_name = scope ? linkage_name(scope) : NULL;
		if (place.file && place.line)
			places[count++] = place;
		if (scopes.count)
			place = place_of_call(&unit, scope);
	} while (scopes.count);
	return (struct source_places){ places, count };
}

static int compare_answers(const void *one_answer, const void *other_answer)
{
	const struct answer *one = one_answer;
	const struct answer *other = other_answer;
	int order = compare_numbers((uintptr_t)one->dwarf, (uintptr_t)other->dwarf);

	return order ? order : compare_numbers(one->address, other->address);
}

struct source_places debug_lookup(Dwarf *dwarf, uint64_t address)
{
	const struct answer key = { .dwarf = dwarf, .address = address };
	struct answer **known = tfind(&key, &answers, compare_answers);

	if (known)
		return (*known)->places;

	struct answer *answer = need_memory(arena_array(&arena, 1, sizeof *answer));

	*answer = key;
	answer->places = find_places(dwarf, address);
	need_memory(tsearch(answer, &answers, compare_answers));
	return answer->places;
}
