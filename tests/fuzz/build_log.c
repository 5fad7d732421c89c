/* The input is a build log, PTX or build options. Its first quoted word is the kernel's name. */
#include "fuzz.h"
#include "kernels/nvidia.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	const char *quote = strchr(text, '\'');
	char *kernel = quote ? fuzz_text(quote + 1, strcspn(quote + 1, "'")) : fuzz_text("k", 1);
	size_t length = strlen(text);
	struct compiled_kernel compiled;

	if (nvidia_read_log(text, kernel, &compiled))
		REQUIRE(strstr(text, kernel) && strstr(text, "register"));
	if (nvidia_register_cap(text))
		REQUIRE(strstr(text, "maxrregcount"));
	if (nvidia_isolate(text, kernel))
		REQUIRE(strstr(text, kernel));
	REQUIRE(strlen(text) == length);
	free(kernel);
	free(text);
	return 0;
}
