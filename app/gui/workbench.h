#pragma once

#include "views/common/focus.h"

#include <QWidget>

namespace stridescope {

class ScriptEditor;

/// The panels, arranged.
class Workbench final : public QWidget {
    Q_OBJECT

public:
    Workbench(Focus& focus, TileSource& tiles);

    ScriptEditor& editor() const { return *m_editor; }

signals:
    /// The builder has changed the script, and is waiting to hear what came of it.
    void built();

private:
    ScriptEditor* m_editor;
};

} // namespace stridescope
