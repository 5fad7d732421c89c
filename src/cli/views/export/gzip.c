#include "cli/views/export/gzip.h"

#include <limits.h>
#include <zlib.h>

/* Added to the window's size, it asks for gzip's header. */
#define WITH_GZIP_HEADER 16

void gzip_append(struct strbuf *out, const struct strbuf *plain)
{
	z_stream stream = { .next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length };
	char block[64 * KIB];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
	                          MAX_WBITS + WITH_GZIP_HEADER, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		stream.next_out = (Bytef *)block;
		stream.avail_out = sizeof block;
		status = deflate(&stream, Z_FINISH);
		strbuf_append(out, block, sizeof block - stream.avail_out);
	}
	deflateEnd(&stream);
	out->failed |= plain->failed || plain->length > UINT_MAX || status != Z_STREAM_END;
}
