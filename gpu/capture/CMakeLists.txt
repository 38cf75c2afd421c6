file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpu_capture STATIC ${sources})
target_link_libraries(gpu_capture PUBLIC gpu_ptx core_record)
set_target_properties(gpu_capture PROPERTIES POSITION_INDEPENDENT_CODE ON) # for the stand-in runtime
