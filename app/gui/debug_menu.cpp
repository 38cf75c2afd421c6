#include "app/gui/menus.h"

#include "app/gui/commands.h"
#include "app/gui/workbench.h"
#include "views/debugger/step_bar.h"

#include <QMenu>

namespace stridescope::gui {

void addDebugMenu(Commands& commands, Workbench& workbench) {
    QMenu* menu = commands.addMenu(QMenu::tr("&Debug"));
    for (QAction* action : workbench.stepBar().commands()) {
        if (action)
            menu->addAction(action);
        else
            menu->addSeparator();
    }
}

} // namespace stridescope::gui
