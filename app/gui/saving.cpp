#include "app/gui/saving.h"

#include "app/gui/document.h"
#include "app/gui/run_controller.h"
#include "core/base/error.h"
#include "core/record/saved_run.h"
#include "core/script/edit/python_text.h"
#include "views/common/focus.h"
#include "views/common/picture_actions.h"
#include "views/common/qt_text.h"

#include <QFileInfo>
#include <QMainWindow>
#include <QStatusBar>

namespace stridescope::gui {
namespace {

using namespace compare;
using namespace edit;
using namespace panels;
using namespace record;

} // namespace

namespace {

std::function<void(const std::optional<Error>&)> reportingSave(QMainWindow& window, const QString& path) {
    return [&window, path](const std::optional<Error>& failure) {
        constexpr int shownForMilliseconds = 4000;
        failure ? showProblem(&window, *failure)
                : window.statusBar()->showMessage(QObject::tr("Saved %1").arg(path), shownForMilliseconds);
    };
}

} // namespace

void saveValues(QMainWindow& window, const Focus& focus, RunController& controller, bool ofGradient) {
    const NamedTensor* current = focus.tensor();
    if (!current || (ofGradient && !current->grad))
        return showProblem(&window, current ? UsageError("{} has no gradient to save.", current->name)
                                            : UsageError("There is no tensor to save yet."));
    const TensorSnapshot tensor = ofGradient ? *current->grad : TensorSnapshot(*current);
    if (!tensor.values && !focus.showsTheEnd())
        return showProblem(
            &window,
            UsageError("{} is too large to be kept at each step. Go to the end of the run to save it.", tensor.name));
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a run may end while the dialog is open
    const ResultPointer result = focus.pictured();
    const QString path =
        askWhereToSave(&window, QObject::tr("Save the values of %1").arg(toQt(tensor.name)),
                       toQt(FreshNames(std::set<std::string>()).take(tensor.name)),
                       {QObject::tr("NumPy array (*.npy)"), QObject::tr("Comma-separated values (*.csv)")});
    if (path.isEmpty())
        return;
    controller.requestSave(result, tensor, path.toStdString(), reportingSave(window, path));
}

void saveRun(QMainWindow& window, const Focus& focus, RunController& controller) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a run may end while the dialog is open
    const ResultPointer result = focus.latest();
    if (!result || result->isProvisional)
        return showProblem(&window, UsageError("There is no finished run to save yet."));
    const QString script = QFileInfo(toQt(result->request.origin.path)).completeBaseName();
    const QString path =
        askWhereToSave(&window, QObject::tr("Save the run"), script.isEmpty() ? QStringLiteral("run") : script,
                       {QObject::tr("Saved run (*.stridescope)")});
    if (path.isEmpty())
        return;
    if (!isSavedRun(path.toStdString()))
        return showProblem(&window,
                           UsageError("Cannot save {}: its name must end in .stridescope", path.toStdString()));
    controller.requestSavedRun(result, path.toStdString(), reportingSave(window, path));
}

} // namespace stridescope::gui
