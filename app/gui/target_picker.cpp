#include "app/gui/target_picker.h"

#include "core/run/programs.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

#include <QActionGroup>
#include <QMenu>

namespace stridescope {

TargetPicker::TargetPicker(const QString& id, const QString& accessibleName, const TargetPicker* partner)
    : m_id(id), m_devices(new QActionGroup(this)) {
    named(this, qPrintable(id), QString(accessibleName).remove(u'&'));
    setProperty("role", QStringLiteral("picker"));
    setPopupMode(InstantPopup);
    setFocusPolicy(Qt::TabFocus);
    setMenu(new QMenu(accessibleName, this));
    if (partner)
        m_devices->addAction(addChoice(QStringLiteral("none"), tr("Nothing")));
    const bool hasGpu = hasGpuDriver() && cudaProgram();
    for (const auto& [name, text] : {std::pair{"auto", tr("The script's devices")},
                                     {"cpu", tr("CPU")},
                                     {"sim", tr("Simulated GPU")},
                                     {"cuda", hasGpu ? tr("GPU") : tr("GPU (none found)")}})
        m_devices->addAction(addChoice(QLatin1String(name), text));
    menu()->addSeparator();
    m_dense = addChoice(QStringLiteral("dense"), tr("Dense inputs"));
    menu()->addSeparator();
    for (const std::string_view guard : guardNames)
        m_guards.push_back(addChoice(toQt(guard), tr("Without the %1 guard").arg(toQt(guard))));
    m_devices->actions().first()->setChecked(true);
    showChoice();

    for (QAction* action : menu()->actions()) {
        connect(action, &QAction::triggered, this, [this, action, partner] {
            if (!action->actionGroup() && !target())
                findChild<QAction*>(m_id + u'.' + toQt(partner->target()->text).section(u',', 0, 0))->setChecked(true);
            showChoice();
            emit changed();
        });
    }
}

QAction* TargetPicker::addChoice(const QString& name, const QString& text) {
    QAction* action = menu()->addAction(text);
    action->setObjectName(m_id + u'.' + name);
    action->setData(name);
    action->setCheckable(true);
    return action;
}

std::optional<Target> TargetPicker::target() const {
    QString text = m_devices->checkedAction()->data().toString();
    if (text == u"none")
        return std::nullopt;
    const Target::Engine engine = Target::parse(text.toStdString()).engine;
    text += m_dense->isChecked() ? QStringLiteral(",dense") : QString();
    for (size_t i = 0; i < m_guards.size(); ++i)
        text += m_guards[i]->isChecked() && Target::hasGuard(engine, static_cast<Guard>(i))
                    ? ",without=" + m_guards[i]->data().toString()
                    : QString();
    return Target::parse(text.toStdString());
}

void TargetPicker::setTarget(const std::optional<Target>& target) {
    findChild<QAction*>(m_id + u'.' + (target ? toQt(target->text).section(u',', 0, 0) : QStringLiteral("none")))
        ->setChecked(true);
    m_dense->setChecked(target && target->makesInputsDense);
    for (size_t i = 0; i < m_guards.size(); ++i)
        m_guards[i]->setChecked(target && !target->guards.has(static_cast<Guard>(i)));
    showChoice();
}

void TargetPicker::showChoice() {
    const std::optional<Target> chosen = target();
    QStringList parts{m_devices->checkedAction()->text()};
    m_dense->setChecked(chosen && chosen->makesInputsDense);
    if (m_dense->isChecked())
        parts.append(tr("dense inputs"));
    for (size_t i = 0; i < m_guards.size(); ++i) {
        m_guards[i]->setEnabled(!chosen || Target::hasGuard(chosen->engine, static_cast<Guard>(i)));
        m_guards[i]->setChecked(chosen && !chosen->guards.has(static_cast<Guard>(i)));
        if (m_guards[i]->isChecked())
            parts.append(tr("without %1").arg(m_guards[i]->data().toString()));
    }
    setText(fontMetrics().elidedText(parts.join(QStringLiteral(" · ")), Qt::ElideRight, fontMetrics().height() * 22) +
            QStringLiteral("  ▾"));
    setToolTip(chosen ? QStringLiteral("--on ") + toQt(chosen->text)
                      : tr("Choose a second target to set the two side by side"));
}

} // namespace stridescope
