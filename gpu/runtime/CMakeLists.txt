# The stand-in for libcudart and cuBLAS. It needs nothing of NVIDIA's to build. The programs find it at
# ../lib/stridescope from their own folder, here as after installing.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(stridescope-cudart SHARED ${library_sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
target_link_libraries(stridescope-cudart PRIVATE gpu_capture gpu_lines core_record)
target_link_options(stridescope-cudart PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic)
set_target_properties(stridescope-cudart PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/stridescope LINK_DEPENDS ${exports})
foreach(library core_base core_layout core_plan core_record gpu_checker gpu_lines gpu_ptx)
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${library} PRIVATE -fno-semantic-interposition) # or nothing in them could be inlined
endforeach()

file(GLOB program_sources CONFIGURE_DEPENDS program/*.cpp)
add_library(gpu_program STATIC ${program_sources})
target_link_libraries(gpu_program PUBLIC core_record PRIVATE gpu_nvcc core_targets)
add_dependencies(gpu_program stridescope-cudart)

# The simulated GPU for PyTorch lies beside the runtime: its Python package, and the C++ that is compiled on the user's
# machine, since it must match their PyTorch.
function(copy_beside_runtime folder destination)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
    list(FILTER names EXCLUDE REGEX __pycache__)
    foreach(name IN LISTS names)
        set(copy ${PROJECT_BINARY_DIR}/lib/stridescope/${destination}/${name})
        add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_COMMAND} -E copy ${folder}/${name} ${copy}
            DEPENDS ${folder}/${name})
        list(APPEND copies ${copy})
    endforeach()
    set(copies ${copies} PARENT_SCOPE)
endfunction()
copy_beside_runtime(${PROJECT_SOURCE_DIR}/app/python/stridescope_gpu python/stridescope_gpu)
copy_beside_runtime(${CMAKE_CURRENT_SOURCE_DIR}/pytorch pytorch)
add_custom_target(pytorch_gpu_files DEPENDS ${copies})
add_dependencies(gpu_program pytorch_gpu_files)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.cpp)
add_library(gpu_extension STATIC ${extension_sources})
target_link_libraries(gpu_extension PUBLIC gpu_build PRIVATE gpu_program gpu_nvcc)
