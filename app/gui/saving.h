#pragma once

class QMainWindow;

namespace stridescope::panels {
class Focus;
} // namespace stridescope::panels

/// What the window writes besides the script. Each asks where to save, and shows what goes wrong.
namespace stridescope::gui {

class RunController;

/// Of the tensor in focus, or of its gradient.
void saveValues(QMainWindow& window, const panels::Focus& focus, RunController& controller, bool ofGradient);
/// The latest result, as a saved run.
void saveRun(QMainWindow& window, const panels::Focus& focus, RunController& controller);

} // namespace stridescope::gui
