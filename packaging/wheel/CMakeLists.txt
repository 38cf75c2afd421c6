# What the wheel holds under stridescope/_native. It is laid out as any other prefix is.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(name openblas dw)
    find_library(${name}_library ${name} REQUIRED)
    add_library(stridescope-${name} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(stridescope-${name} PRIVATE -Wl,--no-as-needed ${${name}_library})
endforeach()

set_target_properties(stridescope PROPERTIES INSTALL_RPATH $ORIGIN/../lib/stridescope)
set_target_properties(stridescope-cudart PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS stridescope RUNTIME DESTINATION bin)
install(TARGETS stridescope-cudart stridescope-launch stridescope-openblas stridescope-dw LIBRARY DESTINATION lib/stridescope)
install(DIRECTORY ../../app/python/stridescope_gpu DESTINATION lib/stridescope/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../../gpu/runtime/pytorch DESTINATION lib/stridescope)
