#pragma once

#include <functional>

class QAction;

namespace stridescope::panels {
class Focus;
} // namespace stridescope::panels

/// The window's menus. Each function adds one to the menu bar, and joins its commands to the objects that do the work.
namespace stridescope::gui {

class Commands;
class Course;
class FileOpener;
class Presentation;
class RunController;
class ScriptRunner;
class SweepFlow;
class TextDisplay;
class Workbench;

void addFileMenu(Commands& commands, FileOpener& opener, Workbench& workbench, ScriptRunner& runner,
                 const panels::Focus& focus, RunController& controller);
void addEditMenu(Commands& commands, FileOpener& opener, Workbench& workbench);
void addViewMenu(Commands& commands, Workbench& workbench, TextDisplay& text,
                 const std::function<void()>& toggleStartPage);
void addRunMenu(Commands& commands, ScriptRunner& runner, SweepFlow& sweeps, panels::Focus& focus);
void addDebugMenu(Commands& commands, Workbench& workbench);
void addLearnMenu(Commands& commands, Course& course, Workbench& workbench, Presentation& presentation);
void addHelpMenu(Commands& commands);

} // namespace stridescope::gui
