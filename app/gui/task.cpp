#include "app/gui/task.h"

#include "core/checks/inspect/kernel_accesses.h"
#include "core/checks/inspect/picture_choice.h"

#include <QCoreApplication>

#include <algorithm>

namespace stridescope::gui {
namespace {

using namespace compare;
using namespace inspect;
using namespace record;

struct TaskText {
    const char* id;
    const char* title;
    const char* purpose;
};

const TaskText& textOf(Task task) {
    static const std::array<TaskText, allTasks.size()> texts{{
        {"layout", QT_TRANSLATE_NOOP("Task", "Layout"),
         QT_TRANSLATE_NOOP("Task", "Shows how a tensor lies in memory, with the trace and all tensors.")},
        {"gradients", QT_TRANSLATE_NOOP("Task", "Gradients"),
         QT_TRANSLATE_NOOP("Task", "Shows gradients and values as heat maps, and where two targets differ.")},
        {"errors", QT_TRANSLATE_NOOP("Task", "Errors"),
         QT_TRANSLATE_NOOP("Task", "Shows the exception and its trace, for each target side by side.")},
        {"kernel", QT_TRANSLATE_NOOP("Task", "Kernel"),
         QT_TRANSLATE_NOOP("Task", "Shows a kernel's source, its findings, its threads and what they touched.")},
        {"model", QT_TRANSLATE_NOOP("Task", "Model"),
         QT_TRANSLATE_NOOP("Task", "Shows a model's modules, its autograd graph and all its tensors.")},
        {"own", QT_TRANSLATE_NOOP("Task", "Mine"),
         QT_TRANSLATE_NOOP("Task", "Shows the panels as you arranged them in an earlier version.")},
        {"debugger", QT_TRANSLATE_NOOP("Task", "Debugger"),
         QT_TRANSLATE_NOOP("Task", "Shows a kernel's variables and shared memory, and where a value came from.")},
    }};
    return texts[static_cast<size_t>(task)];
}

/// An op refused the sizes or strides of its operands, so their picture explains the error.
bool isAboutOperands(const Run& run) {
    const Failure& failure = *run.failure;
    if (failure.rejected)
        return true;
    if (run.status != Status::Error || failure.phase == Phase::Backward || failure.step < 0)
        return false;
    const Step& step = run.steps[failure.step];
    return step.calls.empty() && !step.inputs.empty() && failure.cause != ErrorCause::Comparison;
}

bool hasKernelFinding(const Run& run) {
    return std::ranges::any_of(run.findings, [](const Finding& finding) {
        return finding.severity != Severity::Note && finding.fileLine > 0 && finding.kind != FindingKind::PythonWarning;
    });
}

bool hasNestedModules(const Run& run) {
    return std::ranges::any_of(run.steps, [](const Step& step) { return !step.module.empty() && !step.isSetUp; });
}

bool hasGradients(const Run& run) {
    return !run.backwardPasses.empty();
}

} // namespace

QString taskId(Task task) {
    return QLatin1String(textOf(task).id);
}

QString taskTitle(Task task) {
    return QCoreApplication::translate("Task", textOf(task).title);
}

QString taskPurpose(Task task) {
    return QCoreApplication::translate("Task", textOf(task).purpose);
}

Task taskFor(const Result& result) {
    const Run& run = result.run();
    const Difference* difference = result.comparison.decisive();
    const bool differs = difference && difference->severity == Severity::Error;
    if (hasKernelFinding(run) || (run.failure && run.failure->cause == ErrorCause::NativeNotAllowed))
        return Task::Kernel;
    if (isUnfinishedText(run) || run.status == Status::Unsupported)
        return Task::Layout;
    if (differs && difference->values)
        return Task::Gradients;
    if (differs && difference->kind == FindingKind::OutcomeDiffers)
        return Task::Errors;
    if (run.failure)
        return isAboutOperands(run) ? Task::Layout : Task::Errors;
    if (!launchesOf(run).empty())
        return Task::Kernel;
    if (std::ranges::count(run.findings, FindingKind::NonFinite, &Finding::kind) > 0)
        return Task::Gradients;
    if (result.summary.tone != Summary::Good)
        return Task::Layout;
    if (hasNestedModules(run)) // without a backward pass, its graph would be empty
        return hasGradients(run) ? Task::Model : Task::Layout;
    return hasGradients(run) ? Task::Gradients : Task::Layout;
}

Panes panesFor(Task task) {
    constexpr Qt::Orientation beside = Qt::Horizontal;
    constexpr Qt::Orientation below = Qt::Vertical;
    switch (task) {
    case Task::Gradients:
        return {{"script", nullptr, beside, 37, 54},
                {"gradients",
                 "script",
                 beside,
                 63,
                 58,
                 {"values", "flow", "layers", "gradcheck", "errors", "sweep", "speed"}},
                {"trace", "script", below, 37, 46, {"builder", "findings", "output", "explain", "launch", "origin"}},
                {"layout", "gradients", below, 63, 42, {"graph", "tensors"}}};
    case Task::Errors:
        return {{"script", nullptr, beside, 37, 54},
                {"errors", "script", beside, 63, 100, {"layout"}},
                {"trace", "script", below, 37, 46, {"builder", "findings", "output", "explain", "launch", "origin"}}};
    case Task::Kernel:
        return {{"script", nullptr, beside, 44, 62},
                {"layout", "script", beside, 56, 55, {"graph", "errors", "sweep", "speed"}},
                {"findings", "script", below, 44, 38, {"trace", "builder", "output", "explain", "origin"}},
                {"launch", "layout", below, 56, 45, {"values", "gradients", "flow", "layers", "gradcheck"}}};
    case Task::Debugger:
        return {{"script", nullptr, beside, 50, 50},
                {"layout", "script", beside, 50, 60, {"graph", "errors", "sweep", "speed", "values", "gradients"}},
                {"variables", "script", below, 50, 29, {"findings", "trace", "builder", "output", "explain"}},
                {"shared", "variables", below, 50, 21, {"barriers"}},
                {"origin", "layout", below, 50, 40, {"launch", "tensors", "flow", "layers", "gradcheck"}}};
    case Task::Model:
        return {{"script", nullptr, beside, 37, 48},
                {"graph", "script", beside, 63, 62, {"layout", "errors", "sweep", "speed"}},
                {"trace", "script", below, 37, 52, {"builder", "findings", "output", "explain", "launch", "origin"}},
                {"tensors", "graph", below, 63, 38, {"values", "gradients", "flow", "layers", "gradcheck"}}};
    default:
        return {{"script", nullptr, beside, 37, 52},
                {"layout", "script", beside, 63, 68, {"graph", "errors", "sweep", "speed"}},
                {"trace", "script", below, 37, 48, {"builder", "findings", "output", "origin"}},
                {"tensors",
                 "layout",
                 below,
                 63,
                 32,
                 {"values", "gradients", "flow", "layers", "gradcheck", "explain", "launch"}}};
    }
}

Panes panesForLesson() {
    return {{"lesson", nullptr, Qt::Horizontal, 31, 100},
            {"layout", "lesson", Qt::Horizontal, 69, 57, {"graph", "errors", "sweep", "speed", "builder"}},
            {"script", "layout", Qt::Vertical, 35, 43},
            {"explain",
             "script",
             Qt::Horizontal,
             34,
             43,
             {"values", "gradients", "trace", "findings", "output", "launch", "flow", "layers", "gradcheck",
              "variables", "shared", "barriers", "origin"}}};
}

Panes panesForPresenting(bool showsLesson) {
    if (!showsLesson)
        return {{"script", nullptr, Qt::Horizontal, 100, 28}, {"layout", "script", Qt::Vertical, 100, 72}};
    return {{"lesson", nullptr, Qt::Horizontal, 36, 100},
            {"script", "lesson", Qt::Horizontal, 64, 28},
            {"layout", "script", Qt::Vertical, 64, 72}};
}

} // namespace stridescope::gui
