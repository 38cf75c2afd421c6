add_library(gpu_lines STATIC line_table.cpp)
target_link_libraries(gpu_lines PUBLIC core_layout PRIVATE ${CMAKE_DL_LIBS})

# Only its header: the library is loaded on first use.
find_path(LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)
target_include_directories(gpu_lines SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
target_compile_definitions(gpu_lines PRIVATE STRIDESCOPE_DW_LIBRARY="${STRIDESCOPE_DW_LIBRARY}")
