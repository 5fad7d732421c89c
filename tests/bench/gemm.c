/* A workload of matrix products by CLBlast. A unit is one product. */
#include "rig.h"
#include "stopwatch.h"

#include <clblast_c.h>
#include <stdlib.h>

#define SIDE ((size_t)256)

static void multiply(struct session *session, cl_mem factor, cl_mem product, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo,
		                   SIDE, SIDE, SIDE, 1, factor, 0, SIDE, factor, 0, SIDE, 0,
		                   product, 0, SIDE, &session->queue, NULL));
		CHECK(clFinish(session->queue));
	}
}

static void gemm(void)
{
	const size_t bytes = SIDE * SIDE * sizeof(float);
	struct session session = session_open(NULL);
	void *values = host_array(bytes, 0x3c); /* each float is about 0.011 */
	cl_mem factor = session_buffer(&session, bytes, values);
	cl_mem product = session_buffer(&session, bytes, values);

	free(values);
	multiply(&session, factor, product, 1);
	stopwatch_start();
	multiply(&session, factor, product, parameter("units", 1));
	stopwatch_stop();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "gemm", gemm } };

	return scenario_main(argc, argv, scenarios, ARRAY_LENGTH(scenarios));
}
