# Each is built where its headers are. See standin.h.
if cc.has_header('libdrm/i915_drm.h')
  subdir('intel')
endif
# The driver is built against ROCm 5.7 or later, whose headers have this.
if cc.has_header_symbol('hsa/hsa_ext_amd.h', 'HSA_AMD_AGENT_INFO_NUM_XCC')
  subdir('amd')
endif
