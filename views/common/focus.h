#pragma once

#include "core/checks/compare/result.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "core/picture/annotation.h"
#include "core/record/debug_state.h"
#include "core/record/op_info.h"

#include <QObject>

#include <array>
#include <memory>

namespace stridescope::panels {

using ResultPointer = std::shared_ptr<const compare::Result>;

/// Marks on the picture of one tensor of one script. They show only while that is pictured.
struct Remark {
    std::string script;
    std::string tensor;
    picture::Annotation annotation;
    std::optional<Layout> layout; ///< If it holds only while the tensor has this one.
};

/// What the panels show: one result, and one current step, tensor and element in it. They follow this, and never call
/// each other.
class Focus final : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// The newest result, which says how the script stands now.
    const ResultPointer& latest() const { return m_latest; }
    /// The result that the pictures are of. While the script is half typed, that is an earlier one.
    const ResultPointer& pictured() const { return m_pictured; }
    bool isPictureStale() const { return m_pictured != m_latest && !m_isPreview; }
    bool isPreview() const { return m_isPreview; }
    /// The script, a kernel or a target has changed since the newest result was run.
    bool isOutdated() const { return m_isOutdated; }
    void setOutdated(bool isOutdated);
    /// The result whose steps the trace shows.
    const ResultPointer& traced() const { return m_isTraceStale ? m_pictured : m_latest; }
    void show(ResultPointer result, bool replacesPicture);
    /// Pictures two runs that are still being judged. All else stays until `show`.
    void preview(ResultPointer unjudged);
    void clear();

    /// Of the pictured result's subject, as they were after the current step. At the end of a run that was refused a
    /// view, that view is the last.
    const std::vector<record::NamedTensor>& tensors() const { return m_tensors[m_pictured ? m_pictured->subject : 0]; }
    const record::NamedTensor* tensor() const;
    const record::NamedTensor* tensorOn(int side, const std::string& name) const;
    const std::string& tensorName() const { return m_tensorName; }
    /// The name may be one that only the next result will have.
    void setTensor(const std::string& name);

    /// The chosen one among the visits of the pictured run, or -1. `tensors` then has the locals of its call.
    int visit() const { return m_visit; }
    /// Goes to just after that visit, and makes `name`, or else the most fitting tensor that it bound, current.
    void setVisit(int visit, const std::string& name = {});
    /// The same, and shows its line.
    void goToVisit(int visit, const std::string& name = {});
    /// What a click on a line does. Of the times that the line ran, it takes the one in the current call, or else the
    /// nearest. `file` is 0 for the script, and `word` is the name under the pointer, if there is one.
    void setLine(int file, int line, const std::string& word = {});

    /// An index into the current tensor.
    const std::optional<Dims>& element() const { return m_element; }
    void setElement(const std::optional<Dims>& index);

    /// The current row of the aligned traces; -1 for the end of the run.
    int row() const { return m_row; }
    /// The subject's step at that row, or one inside it.
    int step() const { return m_step; }
    bool showsTheEnd() const { return (m_row < 0 && m_visit < 0) || traced() != m_pictured; }
    /// Also makes what that step gave the current tensor.
    void setRow(int row, int innerStep = -1);
    /// The same, and shows its line.
    void goToRow(int row, int innerStep = -1);
    /// From the end, on goes to the first step and back to the last.
    void stepBy(int rows);
    /// Goes to the step, tensor and element that the verdict is about.
    void showTrouble();
    /// Goes to the step and the line of one side's finding, and to its thread.
    void showFinding(const Finding& finding, int side);

    /// The cell of the current tensor's storage that was last pointed at.
    std::optional<int64_t> cell() const { return m_cell; }
    void setCell(std::optional<int64_t> cell);
    /// Of a user's kernel: that of the current step, or else the most telling. Null if the pictured run has none.
    const KernelTrace* launch() const;
    /// Its step, or -1.
    int launchStep() const;
    const inspect::AccessFilter& accessFilter() const { return m_accessFilter; }
    void setAccessFilter(const inspect::AccessFilter& filter);
    /// Whether a kernel's file is the script, as that of a Triton kernel or of `load_inline` may be.
    bool isScript(const std::string& path) const;
    /// Asks for a line of a kernel's source to be shown.
    void requestKernelLine(const std::string& path, int line);

    /// Where the kernel debugger has stopped; null while it is not in use.
    const record::DebugState* stop() const { return m_stop.get(); }
    /// Also goes to that step's launch, to the thread, and to the tensor that it accesses.
    void setStop(int step, std::shared_ptr<const record::DebugState> stop);
    /// That thread's most telling access on its line, or null.
    const record::DebugAccess* stopAccess() const;
    /// Moves the debugger, and starts it if need be. Without a step it is the launch that it is in, or else `launch`.
    void debug(const record::DebugCommand& command, int step = -1) { emit debugRequested(command, step); }
    /// Of the pictured run.
    bool canDebug(const Finding& finding) const;
    void debugFinding(const Finding& finding);

    /// The cell that was last clicked, whose accesses the debugger can go to.
    const std::optional<record::MemoryCell>& chosenCell() const { return m_chosenCell; }
    const QString& chosenCellName() const { return m_chosenCellName; }
    void chooseCell(const std::optional<record::MemoryCell>& cell, const QString& name = {});
    /// What a click on the current element does, or on the current cell if that is no element.
    void pickElement(bool ofGradient);

    void annotate(Remark remark);
    /// Null unless one applies to the current tensor.
    const picture::Annotation* annotation() const;

    const std::vector<record::OpInfo>& ops() const { return m_ops; }
    void setOps(std::vector<record::OpInfo> ops) { m_ops = std::move(ops); }

signals:
    void resultChanged();
    /// The current tensor is another one, or is seen at another moment.
    void tensorChanged();
    void elementChanged();
    void stepChanged();
    void cellChanged();
    void annotationChanged();
    /// Other accesses of the launch are to be shown.
    void accessesChanged();
    /// A panel asks for this place in the script to be shown.
    void lineRequested(int line);
    /// The same for a file that the script imports.
    void fileLineRequested(const QString& path, int line);
    void outdatedChanged();
    void stopChanged();
    void chosenCellChanged();
    void debugRequested(const stridescope::record::DebugCommand& command, int step);
    /// The user wants to know where this element came from.
    void elementPicked(const stridescope::record::TensorSnapshot& tensor, const stridescope::Dims& index);
    void troubleShown();
    /// The panels with the current tensor's gradient, or else its values, should come forward.
    void numbersRequested(bool ofGradient);

private:
    /// Returns the name of what the current step made.
    std::string takeTensors();
    /// Takes the tensors anew, and keeps the current one if it can. `wanted` comes before what the step made.
    void moveToMoment(const std::string& wanted);
    void requestLine(const record::Run& run, int file, int line);

    ResultPointer m_latest;
    ResultPointer m_pictured;
    bool m_isTraceStale = false;
    bool m_isPreview = false;
    bool m_isOutdated = false;
    std::array<std::vector<record::NamedTensor>, 2> m_tensors;
    std::string m_tensorName;
    std::string m_chosenName; ///< It is pictured again if an edit takes it away for a moment.
    std::optional<Dims> m_element;
    std::optional<int64_t> m_cell;
    inspect::AccessFilter m_accessFilter;
    Remark m_remark;
    std::shared_ptr<const record::DebugState> m_stop;
    std::optional<record::MemoryCell> m_chosenCell;
    QString m_chosenCellName;
    int m_row = -1;
    int m_step = -1;
    int m_visit = -1;
    std::vector<record::OpInfo> m_ops;
};

} // namespace stridescope::panels
