/* Launching a kernel. Nearly every launch is a repeat: the same kernel on the same queue as one
 * before it, for which the driver asks for the same memory. Those take a short way of their own.
 * The program's threads. */
#pragma once

#include "command/command.h"

/* The hook of clEnqueueNDRangeKernel. */
cl_int CL_API_CALL launch_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 WAIT_LIST);
