# What is installed, and the packages that CPack makes of it. The programs find each other as neighbours and hold their
# own resources, so any prefix will do.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATAROOTDIR})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(made ${CMAKE_CURRENT_BINARY_DIR})
set(STRIDESCOPE_MAINTAINER "The stridescope maintainers <maintainers@stridescope.example>" CACHE STRING
    "Whom the packages name")

# Debian wants one, and the changes are in git.
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${made}/changelog "stridescope (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
    "  * See the project's git history.\n\n -- ${STRIDESCOPE_MAINTAINER}  ${now}\n")
file(READ ${PROJECT_SOURCE_DIR}/LICENSE terms)
file(READ ${PROJECT_SOURCE_DIR}/LICENSES/MIT.txt mit)
string(REPLACE "LICENSES/GPL-3.0-or-later.txt" "/usr/share/common-licenses/GPL-3" terms "${terms}")
string(REPLACE "LICENSES/MIT.txt" "below" terms "${terms}")
file(WRITE ${made}/copyright "${terms}\n${mit}")

set(usage_files)
foreach(form man bash zsh fish)
    add_custom_command(OUTPUT ${form} COMMAND stridescope --usage ${form} > ${form} DEPENDS stridescope)
    list(APPEND usage_files ${form})
endforeach()
add_custom_command(OUTPUT man.gz COMMAND gzip -9nc man > man.gz DEPENDS man)
add_custom_command(OUTPUT changelog.gz COMMAND gzip -9nc changelog > changelog.gz DEPENDS ${made}/changelog)
add_custom_target(installed_files ALL DEPENDS ${usage_files} man.gz changelog.gz)

function(install_program name component)
    install(TARGETS ${name} COMPONENT ${component})
    install(FILES ${made}/man.gz TYPE MAN RENAME man1/${name}.1.gz COMPONENT ${component})
endfunction()

install_program(stridescope main)
install(TARGETS stridescope-cudart stridescope-launch LIBRARY DESTINATION lib/stridescope) # the programs look there on any system
install(DIRECTORY ../app/python/stridescope_gpu DESTINATION lib/stridescope/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../gpu/runtime/pytorch DESTINATION lib/stridescope)
install(FILES ${made}/bash DESTINATION ${data}/bash-completion/completions RENAME stridescope)
install(FILES ${made}/zsh DESTINATION ${data}/zsh/vendor-completions RENAME _stridescope)
install(FILES ${made}/fish DESTINATION ${data}/fish/vendor_completions.d RENAME stridescope.fish)
install(DIRECTORY ../resources/examples ../resources/lessons DESTINATION ${data}/stridescope PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md ${made}/copyright ${made}/changelog.gz TYPE DOC)
if(STRIDESCOPE_GUI)
    install_program(stridescope-gui main)
    install(FILES desktop/stridescope.desktop DESTINATION ${data}/applications)
    install(FILES desktop/mime.xml DESTINATION ${data}/mime/packages RENAME stridescope.xml)
    install(FILES desktop/metainfo.xml DESTINATION ${data}/metainfo RENAME org.stridescope.stridescope.metainfo.xml)
    install(FILES ../resources/icons/stridescope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
endif()
if(STRIDESCOPE_HAS_CUDA)
    install_program(stridescope-cuda cuda)
    install(FILES ${made}/copyright ${made}/changelog.gz DESTINATION ${data}/doc/stridescope-cuda COMPONENT cuda)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT ${STRIDESCOPE_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for debugging tensors")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME stridescope)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "Runs PyTorch code, and shows each tensor over its storage, its gradient and
every step. It finds the layout that breaks the code, says why in a sentence,
and writes a reproducer. It needs neither Python nor a GPU.")
# These are loaded at run time, so no program lists them. A user's kernel needs the compiler.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libopenblas0-pthread | libopenblas0, libdw1")
if(STRIDESCOPE_GUI)
    string(APPEND CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS ", qt6-qpa-plugins, libqt6svg6, fonts-dejavu-core")
    if(Qt6_VERSION VERSION_GREATER_EQUAL 6.7) # Debian 13 moved them out of libqt6svg6
        string(APPEND CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS ", qt6-svg-plugins")
    endif()
endif()
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "g++")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "openssh-client, stridescope-cuda")

# The driver and cuBLAS may come from Debian, from NVIDIA or from conda, so neither is required.
set(CPACK_DEBIAN_CUDA_PACKAGE_NAME stridescope-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "This is the worker that runs scripts on an NVIDIA GPU. It holds NVIDIA's CUDA
runtime, and uses the system's driver and cuBLAS ${CUDAToolkit_VERSION_MAJOR}.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "stridescope (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_PACKAGE_SUGGESTS "libcublas${CUDAToolkit_VERSION_MAJOR}, nvidia-driver")
include(CPack)
