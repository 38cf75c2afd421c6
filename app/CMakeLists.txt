find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_library(worker_gpus STATIC cli/gpus.cpp)
target_link_libraries(worker_gpus PUBLIC core_worker core_targets gpu_program gpu_native)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/gpus.cpp$")
add_executable(stridescope ${cli_sources})
target_compile_definitions(stridescope PRIVATE STRIDESCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stridescope PRIVATE worker_gpus gpu_debug gpu_extension core_selftest core_report CLI11::CLI11
    nlohmann_json::nlohmann_json)

add_custom_target(headless DEPENDS stridescope)
if(STRIDESCOPE_HAS_CUDA)
    # All of the worker but the CUDA runtime, so that a test can link the same code to the stand-in.
    add_library(cuda_worker OBJECT cuda/main.cpp)
    target_link_libraries(cuda_worker PUBLIC core_worker gpu_cuda gpu_program gpu_native)
    add_executable(stridescope-cuda)
    # The runtime must follow the kernels on the linker's command line, or else be taken whole.
    target_link_libraries(stridescope-cuda PRIVATE cuda_worker "$<LINK_LIBRARY:WHOLE_ARCHIVE,CUDA::cudart_static>")
    add_dependencies(headless stridescope-cuda)
endif()

if(STRIDESCOPE_GUI)
    # All of the window but main(), so that the tests drive the same code. It runs no script itself.
    file(GLOB gui_sources CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
    list(FILTER gui_sources EXCLUDE REGEX "/main.cpp$")
    add_library(window STATIC ${gui_sources})
    set_target_properties(window PROPERTIES AUTOMOC ON)
    target_link_libraries(window PUBLIC views core_report Threads::Threads)
    file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/examples/* ${PROJECT_SOURCE_DIR}/resources/icons/*
        ${PROJECT_SOURCE_DIR}/resources/lessons/* ${PROJECT_SOURCE_DIR}/resources/templates/*)
    qt_add_resources(window resources BASE ${PROJECT_SOURCE_DIR}/resources PREFIX / FILES ${resources})
    file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
    qt_add_resources(window manual BASE ${PROJECT_SOURCE_DIR}/docs PREFIX /manual FILES ${manual})

    add_executable(stridescope-gui gui/main.cpp)
    target_compile_definitions(stridescope-gui PRIVATE STRIDESCOPE_VERSION="${PROJECT_VERSION}")
    target_link_libraries(stridescope-gui PRIVATE window)
    add_dependencies(stridescope-gui stridescope)
endif()
