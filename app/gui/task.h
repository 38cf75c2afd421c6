#pragma once

#include "core/checks/compare/result.h"

#include <QString>

#include <array>

/// The tasks that the window has an arrangement of panels for, what lies where in each, and which one fits a result.
namespace stridescope::gui {

/// `Own` is the single arrangement that version 0.1 stored. It is offered only to a user who has one.
/// `Debugger` is offered once the kernel debugger has been started.
enum class Task { Layout, Gradients, Errors, Kernel, Model, Own, Debugger };

inline constexpr std::array allTasks{Task::Layout, Task::Gradients, Task::Errors,  Task::Kernel,
                                     Task::Model,  Task::Own,       Task::Debugger};

/// For settings and object names: "gradients".
QString taskId(Task task);
QString taskTitle(Task task);
/// One sentence on what it shows.
QString taskPurpose(Task task);

/// The task whose panels say most about this result.
Task taskFor(const compare::Result& result);

/// One rectangle of the window. It is made by splitting an earlier one.
struct Pane {
    const char* panel;
    const char* splitFrom = nullptr;
    Qt::Orientation direction = Qt::Horizontal;
    int widthPercent = 100;
    int heightPercent = 100;
    std::vector<const char*> guests; ///< These panels start closed, and open as tabs here.
};

using Panes = std::vector<Pane>;

Panes panesFor(Task task);
Panes panesForLesson();
Panes panesForPresenting(bool showsLesson);

} // namespace stridescope::gui
