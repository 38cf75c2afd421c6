file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpu_debug STATIC ${sources})
target_link_libraries(gpu_debug PUBLIC gpu_capture gpu_nvcc)
target_include_directories(gpu_debug SYSTEM PRIVATE ${DWARF_INCLUDE_DIR})
