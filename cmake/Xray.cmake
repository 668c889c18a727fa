# Scans in XML, and attenuation. Without xraylib, phantoms are rendered by density alone.
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
target_link_libraries(voxcl_dependencies INTERFACE PkgConfig::expat)

pkg_check_modules(xraylib QUIET IMPORTED_TARGET libxrl>=4)
set(has_xraylib OFF)
if(xraylib_FOUND)
  set(has_xraylib ON)
endif()
optional_format(XRAYLIB libxrl ${has_xraylib} src/model/material_*.c)
if(VOXCL_XRAYLIB)
  target_link_libraries(voxcl_dependencies INTERFACE PkgConfig::xraylib)
endif()
