#pragma once

#include "core/run/target.h"

#include <QToolButton>

class QActionGroup;

namespace stridescope {

/// A button whose menu chooses a device, dense inputs, and which guards are on.
class TargetPicker final : public QToolButton {
    Q_OBJECT

public:
    /// Its actions are named after `id`: "right.sim", "right.dense", "right.empty-gemm". A picker with a `partner` may
    /// be set to nothing, and takes the partner's device when it is then given an option.
    TargetPicker(const QString& id, const QString& accessibleName, const TargetPicker* partner);

    std::optional<Target> target() const;
    /// Does not signal.
    void setTarget(const std::optional<Target>& target);

signals:
    void changed();

private:
    QAction* addChoice(const QString& name, const QString& text);
    void showChoice();

    QString m_id;
    QActionGroup* m_devices;
    QAction* m_dense = nullptr;
    std::vector<QAction*> m_guards;
};

} // namespace stridescope
