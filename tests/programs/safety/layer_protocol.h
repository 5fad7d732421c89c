/* The entry points that loaders have had since 2025, which older OpenCL headers lack. */
#pragma once

#include <CL/cl_layer.h>

#define DISPATCH_ENTRIES ((cl_uint)(sizeof(cl_icd_dispatch) / sizeof(void *)))

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                             cl_uint *entries_ret,
                                             const cl_icd_dispatch **dispatch_ret,
                                             const cl_properties *properties);
cl_int CL_API_CALL clDeinitLayer(void);
