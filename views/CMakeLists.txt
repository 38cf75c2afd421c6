find_library(QCUSTOMPLOT_LIBRARY NAMES QCustomPlotQt6 qcustomplot-qt6 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(views STATIC ${sources})
set_target_properties(views PROPERTIES AUTOMOC ON)
target_compile_definitions(views PRIVATE QCUSTOMPLOT_USE_LIBRARY)
target_link_libraries(views PUBLIC core_sweep core_compare core_gradcheck core_origin core_bench core_teach Qt6::Widgets PRIVATE ${QCUSTOMPLOT_LIBRARY} Qt6::PrintSupport)
