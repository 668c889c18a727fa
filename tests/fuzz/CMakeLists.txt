# Each fuzz_NAME.c is a libFuzzer target, whose seeds come from seeds.py. tests/fuzz/run builds and
# runs them; any other build only compiles them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(format NRRD TIFF PNG)
  string(TOLOWER ${format} name)
  if(NOT VOXCL_${format})
    list(FILTER targets EXCLUDE REGEX "fuzz_${name}\\.c$")
  endif()
endforeach()

if(NOT VOXCL_SANITIZE MATCHES fuzzer)
  add_library(fuzz_sources OBJECT harness.c ${targets})
  target_link_libraries(fuzz_sources PRIVATE voxcl_objects)
  return()
endif()

add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PUBLIC voxcl_objects)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_harness voxcl_objects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
