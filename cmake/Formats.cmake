# The file formats that need an optional library. Each is on when its library is found.

# Declares the option VOXCL_<name>, and the macro VOXCL_WITH_<name>. The remaining arguments are
# the sources that are left out without the library.
function(optional_format name library found)
  option(VOXCL_${name} "Support ${name} files, through ${library}" ${found})
  if(VOXCL_${name} AND NOT found)
    message(FATAL_ERROR "VOXCL_${name} is on, but ${library} was not found")
  endif()
  target_compile_definitions(voxcl_dependencies INTERFACE VOXCL_WITH_${name}=$<BOOL:${VOXCL_${name}}>)
  if(NOT VOXCL_${name})
    file(GLOB unused ${ARGN})
    set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()

find_package(PNG QUIET)
optional_format(PNG libpng "${PNG_FOUND}" src/io/png.c)
if(VOXCL_PNG)
  target_link_libraries(voxcl_dependencies INTERFACE PNG::PNG)
endif()
