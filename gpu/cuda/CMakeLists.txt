# CMake before 3.25.2 does not know how to ask nvcc for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
add_library(gpu_cuda_kernels STATIC ${kernel_sources})
# The project's own options are for GCC. The kernels use constexpr functions of the standard library.
# Their PTX is left uncompressed, so that a test can run these very objects on the simulated GPU.
set_target_properties(gpu_cuda_kernels PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF UNITY_BUILD OFF
    COMPILE_OPTIONS "--expt-relaxed-constexpr;-Xfatbin=-compress=false")

add_library(gpu_cuda STATIC assumptions.cpp cublas.cpp cuda_driver.cpp)
# A program chooses its CUDA runtime: NVIDIA's for the worker, and our stand-in for a test.
target_link_libraries(gpu_cuda PUBLIC gpu_launch PRIVATE gpu_build gpu_cuda_kernels CUDA::toolkit ${CMAKE_DL_LIBS})
