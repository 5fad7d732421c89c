/* SVM and USM: storage that is known by any address within it. The program's threads. */
#pragma once

#include "memory/buffer.h"

/* Kernels have been allowed to follow pointers, so storage may be in use where none is seen. */
extern atomic_bool svm_is_indirect;

/* Ends the creation. */
struct buffer *svm_add(const void *address, const struct buffer_origin *origin,
                       struct creation *creation);

/* `address` may be any value at all. */
struct buffer *svm_find(struct thread *thread, const void *address);

/* Before the call that frees it. With a queue, it lasts until the command that is to come there. */
void svm_free(const void *address, cl_command_queue queue);
