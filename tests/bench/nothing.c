/* A layer that does nothing: what any layer costs. */
#include <CL/cl_layer.h>

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
	if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
		return CL_INVALID_VALUE;
	*(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
	if (param_value_size_ret)
		*param_value_size_ret = sizeof(cl_layer_api_version);
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
	*num_entries_ret = num_entries;
	*layer_dispatch_ret = target_dispatch;
	return CL_SUCCESS;
}
