# For a build by pip. It sets `missing_packages` to the Debian packages that this machine lacks. If there are any, the
# wheel gets a note in place of the program, which the Python package shows when the program is needed.
set(missing_packages)

function(need_header header package)
    find_path(folder_of_${package} ${header} PATH_SUFFIXES openblas-pthread openblas)
    if(NOT folder_of_${package})
        set(missing_packages ${missing_packages} ${package} PARENT_SCOPE)
    endif()
endfunction()

need_header(absl/container/inlined_vector.h libabsl-dev)
need_header(boost/context/fiber.hpp libboost-context-dev)
need_header(CLI/CLI.hpp libcli11-dev)
need_header(elfutils/libdw.h libdw-dev)
need_header(fmt/format.h libfmt-dev)
need_header(cblas.h libopenblas-dev)
need_header(simdjson.h libsimdjson-dev)
need_header(nlohmann/json.hpp nlohmann-json3-dev)
need_header(zlib.h zlib1g-dev)
if(NOT STRIDESCOPE_VECTOR_MATHS)
    list(APPEND missing_packages libsleef-dev)
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
    list(APPEND missing_packages g++-12)
endif()

if(missing_packages)
    list(JOIN missing_packages " " names)
    set(note "The program was not built, because these system packages are missing (by their names on Debian and Ubuntu): \
${names}. Install them, and then install stridescope again with pip's --force-reinstall --no-cache-dir.")
    message(WARNING ${note})
    file(WRITE ${PROJECT_BINARY_DIR}/not-built.txt "${note}\n")
    install(FILES ${PROJECT_BINARY_DIR}/not-built.txt DESTINATION .)
endif()

# auditwheel bundles and renames only the libraries that something links to. So the program loads an empty library of
# ours, which links to the real one.
set(STRIDESCOPE_BLAS_LIBRARY libstridescope-openblas.so)
set(STRIDESCOPE_DW_LIBRARY libstridescope-dw.so)
