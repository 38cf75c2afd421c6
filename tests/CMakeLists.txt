# Adds all that a target links, directly or not, to the list `linked`.
function(collect_links target)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    foreach(library IN LISTS libraries)
        if(TARGET ${library} AND NOT library IN_LIST linked)
            list(APPEND linked ${library})
            collect_links(${library})
        endif()
    endforeach()
    set(linked ${linked} PARENT_SCOPE)
endfunction()
if(STRIDESCOPE_GUI)
    collect_links(stridescope-gui)
endif()
set(check_directions -P ${CMAKE_CURRENT_SOURCE_DIR}/dependencies.cmake)
add_test(NAME dependencies COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DWINDOW_LINKS=${linked}" ${check_directions})

set(wrong ${CMAKE_CURRENT_BINARY_DIR}/wrong_directions)
file(WRITE ${wrong}/core/CMakeLists.txt "add_core_library(base)\nadd_core_library(plan)\n")
file(WRITE ${wrong}/core/base/a.h "#include \"core/plan/b.h\"\n#include <QString>\n")
file(WRITE ${wrong}/views/c.h "#include \"core/engine/d.h\"\n")
add_test(NAME dependencies.wrong COMMAND ${CMAKE_COMMAND} -DROOT=${wrong} -DWINDOW_LINKS=core_eval ${check_directions})
set_tests_properties(dependencies.wrong PROPERTIES PASS_REGULAR_EXPRESSION "core/plan/b.h.*QString.*core/engine/d.h.*core_eval")

# These need only the command line, so they also run under the sanitizers.
foreach(names "[_a-d]*" "[e-l]*" "[m-r]*" "[!_a-r]*")
    add_test(NAME "selftest.${names}" COMMAND stridescope selftest --only ${names})
    if(NOT STRIDESCOPE_SANITIZERS)
        add_test(NAME "selftest.sim.${names}" COMMAND stridescope selftest --on sim --only ${names})
    endif()
endforeach()
if(STRIDESCOPE_SANITIZERS)
    # These reach every kernel, in a tenth of the time.
    add_test(NAME selftest.sim.large COMMAND stridescope selftest --on sim --only large_*)
endif()
if(NOT STRIDESCOPE_QT_TESTS)
    file(GLOB scripts CONFIGURE_DEPENDS scripts/*.py data/check_files.py)
    foreach(script IN LISTS scripts)
        cmake_path(GET script STEM name)
        add_test(NAME script.${name} COMMAND stridescope run ${script} --timeout 300)
    endforeach()
    return()
endif()

find_package(Qt6 REQUIRED COMPONENTS Test)
set_source_files_properties(support/suite.cpp bench/cold_start.cpp bench/pytorch_answer.cpp bench/sweep_speed.cpp bench/kernel_speed.cpp
    bench/model_speed.cpp bench/kernel_sweep.cpp PROPERTIES COMPILE_DEFINITIONS STRIDESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The optimiser would only make the tests slower to compile.
add_compile_options(-O0)

add_library(test_support STATIC support/suite.cpp support/engine.cpp support/processes.cpp support/ptx_arithmetic.cpp
    support/model_cases.cpp support/sweeps.cpp)
target_link_libraries(test_support PUBLIC ptx_launcher worker_gpus core_selftest core_report core_picture Qt6::Test)

# One program for many suites, since linking is slow; each test_NAME.cpp registers the suite NAME.
function(add_suites program)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_executable(${program} ${sources})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    target_link_libraries(${program} PRIVATE test_support)
    add_dependencies(${program} stridescope)
    foreach(source IN LISTS sources)
        if(source MATCHES "/test_([a-z_]+)\\.cpp$")
            set(suite ${CMAKE_MATCH_1})
            add_test(NAME ${suite} COMMAND ${program} ${suite})
            set_tests_properties(${suite} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
            file(STRINGS ${source} uses_pytorch REGEX SS_NEEDS_PYTORCH)
            if(uses_pytorch)
                set_tests_properties(${suite} PROPERTIES LABELS pytorch)
            endif()
        endif()
    endforeach()
endfunction()

# Each file of python/ is a suite for pytest, with a process of its own.
file(GLOB python_suites CONFIGURE_DEPENDS python/test_*.py)
foreach(source IN LISTS python_suites)
    string(REGEX REPLACE ".*/test_([a-z_]+)\\.py$" "python.\\1" suite ${source})
    add_test(NAME ${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${PROJECT_BINARY_DIR} ${source})
    set_tests_properties(${suite} PROPERTIES LABELS pytorch SKIP_RETURN_CODE 77)
endforeach()

add_subdirectory(fuzz)
add_suites(test_core core/*.cpp gpu/*.cpp app/*.cpp pytorch/*.cpp)
target_link_libraries(test_core PRIVATE fuzz_readers)
set_source_files_properties(gpu/test_simulator.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
target_link_libraries(test_core PRIVATE gpu_nvcc gpu_ptx)
if(STRIDESCOPE_HAS_CUDA)
    # The CUDA worker on the stand-in runtime, for the suite own_backend. It finds the stand-in under cuBLAS's name too.
    set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
    add_executable(stand_in_worker)
    # The stand-in comes before the libraries that call it, where the linker would drop it as unused.
    target_link_libraries(stand_in_worker PRIVATE cuda_worker stridescope-cudart)
    target_link_options(stand_in_worker PRIVATE LINKER:--no-as-needed)
    set_target_properties(stand_in_worker PROPERTIES OUTPUT_NAME stridescope-cuda RUNTIME_OUTPUT_DIRECTORY ${stand_in})
    add_custom_command(TARGET stand_in_worker POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
        $<TARGET_FILE:stridescope-cudart> ${stand_in}/libcublas.so.${CUDAToolkit_VERSION_MAJOR})
    add_library(runtime_faults MODULE support/runtime_faults.cpp)
    set_target_properties(runtime_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in})
    add_dependencies(test_core stand_in_worker runtime_faults)
endif()
if(STRIDESCOPE_GUI)
    add_library(window_driver STATIC support/window_driver.cpp)
    target_link_libraries(window_driver PUBLIC window Qt6::Test)
    add_suites(test_window views/*.cpp)
    target_link_libraries(test_window PRIVATE window_driver)

    # Compiled in every build, so that the linter sees it.
    set(invoke _ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv)
    add_library(thread_annotations OBJECT support/thread_annotations.cpp)
    target_compile_definitions(thread_annotations PRIVATE SS_INVOKE_SYMBOL="${invoke}")
    target_link_libraries(thread_annotations PUBLIC Qt6::Core)
    target_link_options(thread_annotations INTERFACE LINKER:--wrap=${invoke})
    if(STRIDESCOPE_SANITIZERS STREQUAL thread)
        # The window's threads without the engine, whose fibres and OpenMP ThreadSanitizer cannot follow.
        add_executable(test_threads views/main.cpp views/test_faults.cpp views/test_journeys.cpp views/test_data_window.cpp
            support/suite.cpp support/processes.cpp)
        set_target_properties(test_threads PROPERTIES AUTOMOC ON)
        target_link_libraries(test_threads PRIVATE thread_annotations window_driver)
    endif()

    foreach(tool bench/window_speed bench/kernel_speed bench/large_gradients bench/model_speed tools/screenshots)
        cmake_path(GET tool STEM name)
        add_executable(${name} ${tool}.cpp)
        target_link_libraries(${name} PRIVATE window_driver)
        add_dependencies(${name} stridescope)
    endforeach()
    target_link_libraries(kernel_speed PRIVATE test_support gpu_nvcc)
    target_link_libraries(screenshots PRIVATE test_support)
endif()

add_executable(bench_pytorch_answer bench/pytorch_answer.cpp)
target_link_libraries(bench_pytorch_answer PRIVATE core_targets)

add_executable(bench_sweep_speed bench/sweep_speed.cpp)
target_link_libraries(bench_sweep_speed PRIVATE core_sweep)
# It runs the sweep's code in its own process, and the linker would give that its unoptimised copies of templates.
target_compile_options(bench_sweep_speed PRIVATE -O2)

add_executable(bench_kernel_sweep bench/kernel_sweep.cpp)
target_link_libraries(bench_kernel_sweep PRIVATE core_sweep)

add_executable(bench_debugger bench/debugger_speed.cpp)
target_link_libraries(bench_debugger PRIVATE core_origin)

add_executable(bench_cold_start bench/cold_start.cpp)
target_link_libraries(bench_cold_start PRIVATE core_targets)

add_executable(bench_scaling bench/scaling.cpp)
target_link_libraries(bench_scaling PRIVATE core_compare core_bench)

find_library(OPENBLAS_LIBRARY openblas REQUIRED)
add_executable(bench_engine_speed bench/engine_speed.cpp)
target_include_directories(bench_engine_speed SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR})
target_link_libraries(bench_engine_speed PRIVATE core_targets ${OPENBLAS_LIBRARY})
