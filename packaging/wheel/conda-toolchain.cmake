# Builds with the packages of conda-packages.txt, in the environment that STRIDESCOPE_WHEEL_TOOLS names, and with no
# header or library of this machine.
set(tools $ENV{STRIDESCOPE_WHEEL_TOOLS})
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-c++)
set(CMAKE_FIND_ROOT_PATH ${tools} ${tools}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(Boost_USE_STATIC_LIBS OFF CACHE BOOL "conda-forge has only shared ones")
set(Iconv_IS_BUILT_IN OFF) # the header of conda-forge's libiconv hides glibc's

# A system with that glibc has a libstdc++ from before C++20. Our own copy is hidden from whatever else is loaded.
foreach(kind EXE MODULE SHARED)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static-libstdc++ -pthread -Wl,--exclude-libs,libstdc++.a")
endforeach()
