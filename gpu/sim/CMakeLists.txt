option(Boost_USE_STATIC_LIBS "Link Boost statically, since every shared library adds to the start of each run" ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# Kernels read packs of elements through pointers of another type, and carry pragmas for nvcc.
set_source_files_properties(${kernel_sources} PROPERTIES
    LANGUAGE CXX COMPILE_OPTIONS "-fno-strict-aliasing;-fno-math-errno;-Wno-unknown-pragmas")
add_library(gpu_sim STATIC block.cpp memory.cpp sim_driver.cpp ${kernel_sources})
target_link_libraries(gpu_sim PUBLIC gpu_launch PRIVATE Boost::context)
