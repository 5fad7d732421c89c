#include "cli/launch/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The relative path from bindir to libdir, which stays true if the installation is moved. */
static const char *way_to_libdir(struct arena *arena)
{
	struct strings from = strings_split(arena, CLQMEM_BINDIR, "/");
	struct strings to = strings_split(arena, CLQMEM_LIBDIR, "/");
	const char *way = ".";
	size_t shared = 0;

	while (shared < min_u64(from.count, to.count) &&
	       strcmp(from.items[shared], to.items[shared]) == 0)
		shared++;
	for (size_t i = shared; i < from.count; i++)
		way = arena_printf(arena, "%s/..", way);
	for (size_t i = shared; i < to.count; i++)
		way = arena_printf(arena, "%s/%s", way, to.items[i]);
	return way;
}

static const char *find_layer(struct arena *arena)
{
	const char *self = path_real(arena, "/proc/self/exe");
	const char *home = self ? path_parent(arena, self) : CLQMEM_BINDIR;
	const char *const directories[] = {
		ends_with(home, "/src/cli") ? arena_printf(arena, "%s/../../layer", home) : NULL,
		arena_printf(arena, "%s/%s", home, way_to_libdir(arena)),
		home,
		CLQMEM_LIBDIR,
	};
	const char *layer = NULL;

	for (size_t i = 0; !layer && i < ARRAY_LENGTH(directories); i++)
		if (directories[i])
			layer = path_real(arena,
			                  arena_printf(arena, "%s/" LAYER_NAME, directories[i]));
	return layer;
}

/* Programs open the loader under either name, and the two can lead to different files. */
static void choose_for_dlopen(struct arena *arena, struct plan *plan)
{
	struct loader versioned =
		loader_inspect(arena, program_resolve(arena, &plan->program, LOADER_NAME));
	struct loader plain =
		loader_inspect(arena, program_resolve(arena, &plan->program, LOADER_LINK_NAME));
	bool plain_decides = !versioned.path || (versioned.layers && plain.path && !plain.layers);

	plan->usual = plain_decides ? plain : versioned;
	plan->used = versioned.layers ? versioned : plan->usual;
}

struct plan plan_make(struct arena *arena, const char *program, const char *loader)
{
	struct plan plan = { .layer = find_layer(arena), .program = program_find(arena, program) };

	plan.libraries = program_libraries(arena, &plan.program, NULL);
	plan.usual = loader_inspect(arena, loader_among(&plan.libraries.found));
	plan.used = plan.usual;
	plan.links_loader = plan.usual.path != NULL;
	if (!plan.links_loader)
		choose_for_dlopen(arena, &plan);

	struct loader better = plan.used;

	if (loader)
		better = loader_inspect(arena, path_real(arena, loader));
	else if (plan.used.path && !plan.used.layers)
		better = loader_with_layers(arena);
	plan.preload = better.layers && (loader || !plan.usual.layers) &&
	               plan.program.kind != PROGRAM_FOREIGN;
	if (plan.preload)
		plan.used = better;
	return plan;
}

/* Loaders read different variables, and a change of loader must not change the drivers. */
struct drivers plan_drivers(struct arena *arena, const struct plan *plan)
{
	struct drivers usual = loader_drivers(arena, &plan->usual);

	return plan->usual.path && usual.libraries.count ? usual
	                                                 : loader_drivers(arena, &plan->used);
}

/* Adds `item` to a variable that holds a list, at its start or its end. */
static bool extend(struct arena *arena, const char *name, const char *item, bool first)
{
	const char *rest = variable(name);

	if (rest)
		item = arena_printf(arena, "%s:%s", first ? item : rest, first ? rest : item);
	return setenv(name, item, 1) == 0;
}

/* Our layer goes first: loaders split OPENCL_LAYERS in place, so a child process inherits only
 * its first entry. */
static bool add_layer(struct arena *arena, const char *layer, const char *scratch)
{
	struct strings others = strings_split(arena, variable("OPENCL_LAYERS"), ":");
	const char *list = layer;

	if (strchr(layer, ':')) {
		list = arena_printf(arena, "%s/" LAYER_NAME, scratch);
		if (symlink(layer, list) != 0)
			return false;
	}
	for (size_t i = 0; i < others.count; i++)
		if (strcmp(path_base(others.items[i]), LAYER_NAME) != 0 &&
		    !path_same_file(others.items[i], layer))
			list = arena_printf(arena, "%s:%s", list, others.items[i]);
	return setenv("OPENCL_LAYERS", list, 1) == 0;
}

static bool keep_drivers(struct arena *arena, const struct plan *plan, const char *scratch)
{
	struct strings wanted = plan_drivers(arena, plan).libraries;
	struct strings given = loader_drivers(arena, &plan->used).libraries;
	bool same = wanted.count == given.count;

	for (size_t i = 0; same && i < wanted.count; i++)
		same = strcmp(wanted.items[i], given.items[i]) == 0;
	if (!same && !loader_register(arena, arena_printf(arena, "%s/vendors", scratch), &wanted))
		return false;

	/* Only ocl-icd sorts platforms, which would change the one that a program takes first. */
	return !plan->usual.path || plan->usual.ocl_icd ||
	       setenv("OCL_ICD_PLATFORM_SORT", "none", 0) == 0;
}

static bool preload_loader(struct arena *arena, const struct plan *plan, const char *scratch)
{
	const char *loader = path_real(arena, plan->used.path);
	const char *links = arena_printf(arena, "%s/loader", scratch);
	const char *link = arena_printf(arena, "%s/" LOADER_NAME, links);
	struct strings preloaded = strings_split(arena, variable("LD_PRELOAD"), ": ");

	/* A preloaded library matches only its soname; dlopen("libOpenCL.so") needs a link. */
	if (!loader || mkdir(links, S_IRWXU) != 0 || symlink(loader, link) != 0 ||
	    symlink(loader, arena_printf(arena, "%s/" LOADER_LINK_NAME, links)) != 0 ||
	    !extend(arena, "LD_LIBRARY_PATH", links, true))
		return false;

	/* AddressSanitizer refuses to start behind any preloaded library, lest it hide malloc. */
	if (!extend(arena, "ASAN_OPTIONS", "verify_asan_link_order=0", true))
		return false;

	/* Last, so that the user's own preloads see the calls; but first if one is a loader. */
	return extend(arena, "LD_PRELOAD", strpbrk(loader, ": ") ? link : loader,
	              loader_among(&preloaded) != NULL);
}

bool plan_apply(struct arena *arena, const struct plan *plan, const char *scratch)
{
	if (plan->layer && !add_layer(arena, plan->layer, scratch))
		return false;
	return !plan->preload ||
	       (keep_drivers(arena, plan, scratch) && preload_loader(arena, plan, scratch));
}
