# These need only the command line, so they also run under the sanitizers.
foreach(names "[_a-d]*" "[e-l]*" "[m-r]*" "[!_a-r]*")
    add_test(NAME "selftest.${names}" COMMAND stridescope selftest --only ${names})
    add_test(NAME "selftest.sim.${names}" COMMAND stridescope selftest --on sim --only ${names})
endforeach()
if(NOT STRIDESCOPE_QT_TESTS)
    file(GLOB scripts CONFIGURE_DEPENDS scripts/*.py)
    foreach(script IN LISTS scripts)
        cmake_path(GET script STEM name)
        add_test(NAME script.${name} COMMAND stridescope run ${script} --timeout 300)
    endforeach()
    return()
endif()

find_package(Qt6 REQUIRED COMPONENTS Test)
set_source_files_properties(support/suite.cpp bench/cold_start.cpp
    PROPERTIES COMPILE_DEFINITIONS STRIDESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The optimiser would only make the tests slower to compile.
add_compile_options(-O0)

add_library(test_support STATIC support/suite.cpp support/engine.cpp)
target_link_libraries(test_support PUBLIC worker_gpus core_selftest core_export Qt6::Test)

# One program for many suites, since linking is slow; each test_NAME.cpp registers the suite NAME.
function(add_suites program)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_executable(${program} ${sources})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    target_link_libraries(${program} PRIVATE test_support)
    add_dependencies(${program} stridescope)
    foreach(source IN LISTS sources)
        if(source MATCHES "/test_([a-z_]+)\\.cpp$")
            add_test(NAME ${CMAKE_MATCH_1} COMMAND ${program} ${CMAKE_MATCH_1})
            set_tests_properties(${CMAKE_MATCH_1} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
        endif()
    endforeach()
endfunction()

add_suites(test_core core/*.cpp gpu/*.cpp app/*.cpp)
set_source_files_properties(gpu/test_simulator.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
if(STRIDESCOPE_GUI)
    add_suites(test_window views/*.cpp)
    target_link_libraries(test_window PRIVATE window)
endif()

add_executable(bench_cold_start bench/cold_start.cpp)
target_link_libraries(bench_cold_start PRIVATE core_run)
