/* Compression, by zlib. Any thread. */
#pragma once

#include "base/strbuf.h"

/* Appends `plain` as a gzip file. */
void gzip_append(struct strbuf *out, const struct strbuf *plain);
