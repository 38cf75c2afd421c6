file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpu_nvcc STATIC ${sources})
target_link_libraries(gpu_nvcc PUBLIC gpu_build gpu_ptx core_targets PRIVATE gpu_capture ${CMAKE_DL_LIBS})

file(GLOB headers CONFIGURE_DEPENDS headers/*.h)
embed_text_files(gpu_nvcc gpu/nvcc/own_headers.h stridescope::gpu::nvcc::ownHeader ${headers})

find_path(DWARF_INCLUDE_DIR dwarf.h REQUIRED)
target_include_directories(gpu_nvcc SYSTEM PRIVATE ${DWARF_INCLUDE_DIR})
