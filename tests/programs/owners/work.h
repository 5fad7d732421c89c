/* The steps that the programs of this folder are made of. Errors end the program. One thread. */
#pragma once

#include "rig.h"

enum storage_kind {
	STORAGE_BUFFER,
	STORAGE_IMAGE,
	STORAGE_SVM,
	STORAGE_DEVICE_USM,
	STORAGE_HOST_USM,
};

extern struct rig rig;

/* From the parameter `kind`. It is what the three storage functions deal in. */
extern enum storage_kind storage_kind;

void work_begin(void);

/* Waits, and releases what work_begin made. */
void work_end(void);

/* An image takes `bytes` in rows of 4 KiB. */
void *storage_make(size_t bytes);

/* One launch, which does not block. An image gets a write before it. */
void storage_use(void *storage);
void storage_release(void *storage);

/* Zeros, for the handles of one pile. */
void **handles(size_t count);
void release_all(void **storage, size_t count);

void finish(void);

/* A blocking read of a buffer's first word. */
void read_back(cl_mem buffer);

/* Has the layer, if there is one, judge the program as it stands. So no test depends on when the
 * layer's own thread happens to look. */
void show_layer(void);

/* What the process has taken from malloc, and from beneath a driver on a stand-in. */
int64_t host_bytes_in_use(void);
