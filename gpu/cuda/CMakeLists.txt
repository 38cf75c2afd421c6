# CMake before 3.25.2 does not know how to ask nvcc for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
add_library(gpu_cuda_kernels STATIC ${kernel_sources})
# The project's own options are for GCC. The kernels use constexpr functions of the standard library.
set_target_properties(gpu_cuda_kernels PROPERTIES
    CUDA_STANDARD 20 CUDA_EXTENSIONS OFF UNITY_BUILD OFF COMPILE_OPTIONS --expt-relaxed-constexpr)

add_library(gpu_cuda STATIC cublas.cpp cuda_driver.cpp)
target_link_libraries(gpu_cuda PUBLIC gpu_launch PRIVATE gpu_cuda_kernels CUDA::cudart_static ${CMAKE_DL_LIBS})
