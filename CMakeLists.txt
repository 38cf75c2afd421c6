cmake_minimum_required(VERSION 3.25)
project(stridescope VERSION 0.1.0 LANGUAGES CXX)

option(STRIDESCOPE_GUI "Build the window" ON)
option(STRIDESCOPE_CUDA "Build the CUDA worker if nvcc is there" ON)
option(STRIDESCOPE_QT_TESTS "Build the Qt Test suites and the benchmarks" ON)
set(STRIDESCOPE_SANITIZERS "" CACHE STRING "Passed to -fsanitize, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# These are loaded on first use, by name.
set(STRIDESCOPE_BLAS_LIBRARY libopenblas.so.0)
set(STRIDESCOPE_DW_LIBRARY libdw.so.1)

# glibc has had erf, expm1, log1p and tanh for vectors since 2.35. SLEEF has them under the same names.
include(CheckLibraryExists)
check_library_exists(mvec _ZGVbN2v_erf "" STRIDESCOPE_GLIBC_HAS_VECTOR_ERF)
if(STRIDESCOPE_GLIBC_HAS_VECTOR_ERF)
    set(STRIDESCOPE_VECTOR_MATHS mvec)
else()
    find_library(STRIDESCOPE_VECTOR_MATHS sleefgnuabi)
endif()

if(SKBUILD)
    include(packaging/wheel/requirements.cmake)
    if(missing_packages)
        return()
    endif()
endif()

set(STRIDESCOPE_HAS_CUDA OFF)
if(STRIDESCOPE_CUDA)
    find_package(CUDAToolkit 12.0 QUIET)
    if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas)
        set(STRIDESCOPE_HAS_CUDA ON)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
        # Machine code serves every GPU of the same major version. The driver compiles the PTX for any later one.
        set(architectures 75 80-real 90-real)
        if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
            list(APPEND architectures 100-real 120-real)
        endif()
        set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs that nvcc compiles for")
        set(CMAKE_CUDA_RUNTIME_LIBRARY None) # only the worker links it, by name
        enable_language(CUDA)
    endif()
endif()

find_program(CCACHE ccache)
if(CCACHE)
    # With relative paths, two checkouts share their results.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Integer tensors wrap on overflow, as PyTorch's do. Op records leave out the fields that they do not need.
add_compile_options(-fwrapv -Wall -Wextra -Wno-missing-field-initializers)
if(STRIDESCOPE_SANITIZERS)
    add_compile_options(-fsanitize=${STRIDESCOPE_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${STRIDESCOPE_SANITIZERS})
endif()
include_directories(${PROJECT_SOURCE_DIR})

include(packaging/embed.cmake)

add_subdirectory(core)
if(STRIDESCOPE_SANITIZERS MATCHES fuzzer)
    add_subdirectory(gpu/checker)
    add_subdirectory(gpu/ptx)
    add_subdirectory(tests/fuzz)
    return()
endif()

add_subdirectory(gpu)
if(STRIDESCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport)
    add_subdirectory(views)
endif()
add_subdirectory(app)

# These have no loops over a tensor's elements. Optimising them less takes a quarter off their time to compile.
foreach(target core_audit core_bench core_edit core_gradcheck core_report core_selftest core_shrink core_teach gpu_build
        gpu_extension gpu_native gpu_nvcc gpu_program stridescope window)
    if(TARGET ${target})
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
endforeach()

if(SKBUILD)
    add_subdirectory(packaging/wheel)
    return()
elseif(NOT STRIDESCOPE_SANITIZERS)
    add_subdirectory(packaging)
endif()

enable_testing()
add_subdirectory(tests)
