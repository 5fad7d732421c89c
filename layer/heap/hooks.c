#include "heap/hooks.h"

#include "heap/callers.h"
#include "heap/mappings.h"
#include "heap/nodes.h"
#include "heap/notes.h"

#include <string.h>
#include <sys/mman.h>

#define CALLER __builtin_return_address(0)

/* Declares a hook, and the variable that holds what it forwards to. */
#define HOOK(result, name, parameters)    \
	static void *_Atomic real_##name; \
	static result hook_##name parameters
#define REAL(name) ((__typeof__(&hook_##name))PEEK(real_##name))

/* A block that passes goes straight on, with no frame of ours. The rest is in a second function. */
#define SLOWLY static __attribute__((noinline))
#define UNPACK(...) __VA_ARGS__

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                  \
	HOOK(void *, name, parameters);                                                \
	SLOWLY void *noting_##name(UNPACK parameters, const void *caller)              \
	{                                                                              \
		if (!note_overdraft(bytes))                                            \
			return REAL(name) arguments;                                   \
		return note_block(REAL(name) arguments, bytes, ORIGIN_MALLOC, caller); \
	}                                                                              \
	static void *hook_##name parameters                                            \
	{                                                                              \
		return note_passes(bytes) ? REAL(name) arguments                       \
		                          : noting_##name(UNPACK arguments, CALLER);   \
	}

/* Forgetting comes first: once freed, the address may be another thread's. */
#define FORGETTER(name, parameters, arguments, passes) \
	HOOK(void, name, parameters);                  \
	SLOWLY void noting_##name parameters           \
	{                                              \
		note_free(address);                    \
		REAL(name) arguments;                  \
	}                                              \
	static void hook_##name parameters             \
	{                                              \
		if (passes)                            \
			REAL(name) arguments;          \
		else                                   \
			noting_##name arguments;       \
	}
#define DEALLOCATOR(name, parameters, arguments) \
	FORGETTER(name, parameters, arguments, note_free_passes(address))

/* A failed realloc leaves its block forgotten, which only makes a figure too low. */
#define REALLOCATOR(name, parameters, arguments, bytes)                                     \
	HOOK(void *, name, parameters)                                                      \
	{                                                                                   \
		uint64_t old_bytes = note_reallocation(address);                            \
		if (old_bytes)                                                              \
			heap_thread.scope.regrown_bytes += min_u64(old_bytes, bytes);       \
		return note_allocation(REAL(name) arguments, bytes, ORIGIN_MALLOC, CALLER); \
	}

#define DUPLICATOR(name, parameters, arguments)                                                   \
	HOOK(char *, name, parameters)                                                            \
	{                                                                                         \
		char *copy = REAL(name) arguments;                                                \
		return note_allocation(copy, copy ? strlen(copy) + 1 : 0, ORIGIN_MALLOC, CALLER); \
	}

/* The call may throw, so nothing must need undoing after it. */
#define OPERATOR_NEW(name, parameters, arguments)                                         \
	static atomic_bool calls_hook_##name;                                             \
	HOOK(void *, name, parameters);                                                   \
	static __attribute__((noinline)) void *noting_##name(UNPACK parameters,           \
	                                                     const void *caller)          \
	{                                                                                 \
		int64_t budget_bytes = heap_thread.budget.bytes;                          \
		heap_thread.latest = NULL;                                                \
		return note_new(REAL(name) arguments, bytes, caller, budget_bytes,        \
		                &calls_hook_##name);                                      \
	}                                                                                 \
	static void *hook_##name parameters                                               \
	{                                                                                 \
		return PEEK(calls_hook_##name) ? REAL(name) arguments                     \
		                               : noting_##name(UNPACK arguments, CALLER); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#define MAPPER(name, offset_type)                                                                \
	HOOK(void *, name,                                                                       \
	     (void *wanted, size_t length, int protection, int flags, int file, offset_type at)) \
	{                                                                                        \
		void *address = REAL(name)(wanted, length, protection, flags, file, at);         \
		if (address != MAP_FAILED)                                                       \
			mappings_note_new(address, length, protection, flags, file, CALLER);     \
		return address;                                                                  \
	}

/* Where the C++ library is hooked too, its call of malloc has dealt with the block already, and
 * always will. Where it is not, it may have freed an earlier block at this address out of sight. */
static inline void *note_new(void *address, size_t bytes, const void *caller, int64_t budget_bytes,
                             atomic_bool *calls_hook)
{
	if (heap_thread.latest || heap_thread.budget.bytes != budget_bytes) {
		if (address && heap_thread.latest == address)
			POKE(*calls_hook, true);
		return address;
	}
	if (!note_free_passes(address))
		note_free(address);
	return note_allocation(address, bytes, ORIGIN_NEW, caller);
}

/* clang-format off */
ALLOCATOR(malloc, (size_t bytes), (bytes), bytes)
ALLOCATOR(calloc, (size_t count, size_t bytes), (count, bytes), count * bytes)
ALLOCATOR(memalign, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
ALLOCATOR(valloc, (size_t bytes), (bytes), bytes)
REALLOCATOR(realloc, (void *address, size_t bytes), (address, bytes), bytes)
REALLOCATOR(reallocarray, (void *address, size_t count, size_t bytes), (address, count, bytes), count * bytes)
DUPLICATOR(strdup, (const char *text), (text))
DUPLICATOR(strndup, (const char *text, size_t most), (text, most))
DEALLOCATOR(free, (void *address), (address))
DEALLOCATOR(free_sized, (void *address, size_t bytes), (address, bytes))
DEALLOCATOR(free_aligned_sized, (void *address, size_t alignment, size_t bytes), (address, alignment, bytes))
MAPPER(mmap, off_t)
MAPPER(mmap64, off64_t)

/* The extra arguments are sizes, alignments and references to std::nothrow: all one word. */
#define NEW_1(name) OPERATOR_NEW(name, (size_t bytes), (bytes))
#define NEW_2(name) OPERATOR_NEW(name, (size_t bytes, uintptr_t a), (bytes, a))
#define NEW_3(name) OPERATOR_NEW(name, (size_t bytes, uintptr_t a, uintptr_t b), (bytes, a, b))
#define DELETE_1(name) DEALLOCATOR(name, (void *address), (address))
#define DELETE_2(name) DEALLOCATOR(name, (void *address, uintptr_t a), (address, a))
#define DELETE_3(name) DEALLOCATOR(name, (void *address, uintptr_t a, uintptr_t b), (address, a, b))
#define OPERATORS(X) \
	X(NEW_1, Znwm) X(NEW_1, Znam) \
	X(NEW_2, ZnwmRKSt9nothrow_t) X(NEW_2, ZnamRKSt9nothrow_t) \
	X(NEW_2, ZnwmSt11align_val_t) X(NEW_2, ZnamSt11align_val_t) \
	X(NEW_3, ZnwmSt11align_val_tRKSt9nothrow_t) X(NEW_3, ZnamSt11align_val_tRKSt9nothrow_t) \
	X(DELETE_1, ZdlPv) X(DELETE_1, ZdaPv) \
	X(DELETE_2, ZdlPvm) X(DELETE_2, ZdaPvm) \
	X(DELETE_2, ZdlPvRKSt9nothrow_t) X(DELETE_2, ZdaPvRKSt9nothrow_t) \
	X(DELETE_2, ZdlPvSt11align_val_t) X(DELETE_2, ZdaPvSt11align_val_t) \
	X(DELETE_3, ZdlPvmSt11align_val_t) X(DELETE_3, ZdaPvmSt11align_val_t)
#define DEFINE_OPERATOR(shape, name) shape(name)
OPERATORS(DEFINE_OPERATOR)
/* clang-format on */

HOOK(int, posix_memalign, (void **address, size_t alignment, size_t bytes));

SLOWLY int noting_posix_memalign(void **address, size_t alignment, size_t bytes, const void *caller)
{
	bool is_noted = note_overdraft(bytes);
	int error = REAL(posix_memalign)(address, alignment, bytes);

	if (is_noted && !error)
		note_block(*address, bytes, ORIGIN_MALLOC, caller);
	return error;
}

static int hook_posix_memalign(void **address, size_t alignment, size_t bytes)
{
	return note_passes(bytes) ? REAL(posix_memalign)(address, alignment, bytes)
	                          : noting_posix_memalign(address, alignment, bytes, CALLER);
}

HOOK(int, munmap, (void *address, size_t length))
{
	mappings_note_end(address, length);
	return REAL(munmap)(address, length);
}

/* Only these two flags come with a last argument. */
HOOK(void *, mremap, (void *address, size_t length, size_t new_length, int flags, void *wanted))
{
	return mappings_remap(PEEK(real_mremap), address, length, new_length, flags,
	                      flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? wanted : NULL, CALLER);
}

HOOK(int, mprotect, (void *address, size_t length, int protection))
{
	int result = REAL(mprotect)(address, length, protection);

	if (result == 0)
		mappings_note_protection(address, length, protection, CALLER);
	return result;
}

/* The third argument of any request is one word. */
HOOK(int, ioctl, (int file, unsigned long request, void *argument))
{
	int (*real)(int, unsigned long, ...) = PEEK(real_ioctl);

	nodes_note_request(file, request, argument);

	int result = real(file, request, argument);

	if (result == 0)
		nodes_note_answer(file, request, argument, CALLER);
	return result;
}

void (*_Atomic heap_on_exit)(void);

HOOK(void, _exit, (int status))
{
	heap_on_exit();
	REAL(_exit)(status);
}

HOOK(void, _Exit, (int status))
{
	heap_on_exit();
	REAL(_Exit)(status);
}

/* dlopen finds a library by its caller's run path, and knows its caller by the return address. So
 * this hook takes note, and then jumps, which C cannot promise to do. */
static void *_Atomic real_dlopen;
void hook_dlopen(void) __attribute__((visibility("hidden")));
void *heap_before_dlopen(const char *path) __attribute__((used));

void *heap_before_dlopen(const char *path)
{
	callers_expect(path);
	return PEEK(real_dlopen);
}

/* clang-format off */
#define TRAMPOLINE(body) \
	__asm__(".pushsection .text\n.p2align 4\n.globl hook_dlopen\n.hidden hook_dlopen\n" \
	        ".type hook_dlopen, %function\nhook_dlopen:\n.cfi_startproc\n" body \
	        ".cfi_endproc\n.size hook_dlopen, .-hook_dlopen\n.popsection\n")
#if defined(__x86_64__)
TRAMPOLINE("endbr64\n"
           "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\n"
           "mov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n"
           "call heap_before_dlopen\n"
           "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\n"
           "add $24, %rsp\n.cfi_adjust_cfa_offset -24\n"
           "jmp *%rax\n");
#elif defined(__aarch64__)
TRAMPOLINE("hint 34\n" /* bti c */
           "stp x29, x30, [sp, -32]!\n.cfi_adjust_cfa_offset 32\n.cfi_offset 30, -24\n"
           "stp x0, x1, [sp, 16]\n"
           "bl heap_before_dlopen\n"
           "mov x16, x0\nldp x0, x1, [sp, 16]\n"
           "ldp x29, x30, [sp], 32\n.cfi_adjust_cfa_offset -32\n.cfi_restore 30\n"
           "br x16\n");
#else
#error "clqmem's allocation hooks know only x86-64 and AArch64"
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the prefix is joined to a string. */
#define ENTRY(prefix, name, family) { prefix #name, family, (void (*)(void))hook_##name, &real_##name },
#define LIST_OPERATOR(shape, name) ENTRY("_", name, FAMILY_NEW)
const struct heap_hook heap_hooks[] = {
	ENTRY("", malloc, FAMILY_MALLOC)
	ENTRY("", calloc, FAMILY_MALLOC)
	ENTRY("", memalign, FAMILY_MALLOC)
	ENTRY("", aligned_alloc, FAMILY_MALLOC)
	ENTRY("", posix_memalign, FAMILY_MALLOC)
	ENTRY("", valloc, FAMILY_MALLOC)
	ENTRY("", realloc, FAMILY_MALLOC)
	ENTRY("", reallocarray, FAMILY_MALLOC)
	ENTRY("", strdup, FAMILY_MALLOC)
	ENTRY("", strndup, FAMILY_MALLOC)
	ENTRY("", free, FAMILY_MALLOC)
	ENTRY("", free_sized, FAMILY_SIZED_FREE)
	ENTRY("", free_aligned_sized, FAMILY_SIZED_FREE)
	ENTRY("", mmap, FAMILY_MMAP)
	ENTRY("", mmap64, FAMILY_MMAP)
	ENTRY("", munmap, FAMILY_MMAP)
	ENTRY("", mremap, FAMILY_MMAP)
	ENTRY("", mprotect, FAMILY_MMAP)
	ENTRY("", ioctl, FAMILY_IOCTL)
	ENTRY("", dlopen, FAMILY_DLOPEN)
	ENTRY("", _exit, FAMILY_EXIT)
	ENTRY("", _Exit, FAMILY_EXIT)
	OPERATORS(LIST_OPERATOR)
};
/* clang-format on */

const size_t heap_hook_count = ARRAY_LENGTH(heap_hooks);
