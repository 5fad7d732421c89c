// Enqueues through the C++ bindings.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace app
{
void submit(cl::CommandQueue &queue, cl::KernelFunctor<cl::Buffer> &increment, cl::Buffer &cells)
{
	increment(cl::EnqueueArgs(queue, cl::NDRange(1)), cells); // the launch
}
} // namespace app

int main()
{
	cl::Context context(CL_DEVICE_TYPE_ALL);
	cl::CommandQueue queue(context);
	cl::Program program(context, "kernel void increment(global int *n) { ++*n; }");

	if (program.build("") != CL_SUCCESS)
		return 1;

	cl::KernelFunctor<cl::Buffer> increment(program, "increment");
	cl::Buffer cells(context, CL_MEM_READ_WRITE, sizeof(cl_int));

	for (int i = 0; i < 10000; i++)
		app::submit(queue, increment, cells);
	return queue.finish() != CL_SUCCESS;
}
