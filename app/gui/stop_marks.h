#pragma once

#include "app/gui/editor_tabs.h"
#include "views/common/focus.h"

/// Joins the kernel debugger to the editors.
namespace stridescope::gui {

/// Brings the line of the debugger's stop to the front, and puts its values beside the lines.
void markStop(EditorTabs& files, panels::Focus& focus);

record::CodePlace cursorPlaceIn(const EditorTabs& files);

} // namespace stridescope::gui
