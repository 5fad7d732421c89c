/* ICD loaders: which one a program would get, what it can do, and which drivers it would open.
 * All is read from files; no loader's code runs. Main thread only. */
#pragma once

#include "cli/launch/program.h"

#define LOADER_NAME "libOpenCL.so.1"
#define LOADER_LINK_NAME "libOpenCL.so"

struct loader {
	const char *path; /* NULL if there is none */
	bool layers;      /* it starts the layers in OPENCL_LAYERS */
	bool ocl_icd;     /* or else Khronos' loader or a relative, such as CUDA's */
	bool filenames;   /* it reads OCL_ICD_FILENAMES */
	const char *vendors_directory;
};

/* `path` may be NULL. */
struct loader loader_inspect(struct arena *arena, const char *path);

/* The loader among the libraries that a program starts with, or NULL. */
const char *loader_among(const struct strings *libraries);

/* A loader that supports layers: the system's own, or else one on LD_LIBRARY_PATH. */
struct loader loader_with_layers(struct arena *arena);

struct drivers {
	struct strings libraries; /* as the loader hands them to dlopen, in its order */
	struct strings sources;   /* for each, the file or variable that names it */
};

/* The drivers that the loader would try under the present environment. */
struct drivers loader_drivers(struct arena *arena, const struct loader *loader);

/* Makes `directory` register just these drivers, and sets the environment so that every loader
 * reads it and nothing else. False with errno set. */
bool loader_register(struct arena *arena, const char *directory, const struct strings *libraries);
