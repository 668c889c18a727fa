# What `cmake --install` puts in place.
include(${CMAKE_CURRENT_LIST_DIR}/Python.cmake)
