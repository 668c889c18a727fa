# Each test_name.c is one cmocka program. Those named test_kernels_* use small inputs only, and CI
# also runs them under Oclgrind; those named test_threads_* also run under ThreadSanitizer.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support*.c)
add_library(test_support STATIC ${support_sources} $<TARGET_OBJECTS:voxcl_objects>)
target_link_libraries(test_support PUBLIC voxcl_objects PkgConfig::cmocka)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
