#include "base/installed.h"

#include <string.h>
#include <unistd.h>

#define PREFIX_BYTES 384

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* A conda prefix may be anywhere, and is known by its list of packages. */
static bool in_conda_prefix(const char *path)
{
	static const char *const folders[] = {
		"/lib/", "/lib64/", "/include/", "/x86_64-conda-", "/aarch64-conda-",
	};
	static const char mark[] = "/conda-meta";
	char name[PREFIX_BYTES + sizeof mark];

	for (const char *at = path; at && at - path < PREFIX_BYTES; at = strchr(at + 1, '/')) {
		for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
			if (!starts_with(at, folders[i]))
				continue;
			memcpy(mempcpy(name, path, (size_t)(at - path)), mark, sizeof mark);
			if (access(name, F_OK) == 0)
				return true;
		}
	}
	return false;
}

bool installed_file(const char *path)
{
	/* Clang reaches the C++ headers from its own folder; Rust's library was built in /rustc. */
	static const char *const roots[] = {
		"/lib/",           "/lib64/",           "/usr/lib/",           "/usr/lib64/",
		"/usr/include/",   "/usr/bin/../lib",   "/usr/bin/../include", "/rustc/",
		"/usr/local/lib/", "/usr/local/lib64/", "/usr/local/include/", "/usr/src/rustc-",
	};
	static const char *const folders[] = {
		"/site-packages/",   "/dist-packages/", "/lib/python3.",        "/lib64/python3.",
		"/.cargo/registry/", "/.cargo/git/",    "/.rustup/toolchains/",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(roots); i++)
		if (starts_with(path, roots[i]))
			return true;
	for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return *path == '/' && in_conda_prefix(path);
}

bool installed_python_code(const char *file, const char *function)
{
	if (*file != '<')
		return installed_file(file);
	/* Either `python -c`, or a method that a library has written, as dataclasses does. */
	if (strcmp(file, "<string>") == 0)
		return !function || strcmp(function, "<module>") != 0;
	return !starts_with(file, "<stdin") && !strstr(file, "python-input-");
}

bool installed_interpreter(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	return starts_with(name, "python3") || starts_with(name, "libpython3") ||
	       strcmp(name, "python") == 0;
}
