#pragma once

#include "core/analysis/declaration.h"
#include "views/common/focus.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QSpinBox;
class QToolButton;

namespace stridescope {

class DimensionRows;

/// Controls for one input of the script. They write its line, and follow it when it is typed.
class BuilderPanel final : public QWidget {
    Q_OBJECT

public:
    /// `currentScript` gives the text as it is now, which may be ahead of the latest result.
    BuilderPanel(Focus& focus, std::function<std::string()> currentScript);

signals:
    void editRequested(const TextEdit& edit, bool isContinuation);

private:
    QLayout* makeIdentityRow();
    QLayout* makeOffsetRow();
    QLayout* makePresets();

    void readDeclarations();
    void showDeclaration();
    void showStorage(const Declaration& declaration);
    Declaration* current();
    void change(const std::function<void(TensorSpec&)>& modify, bool isContinuation = false);
    void addTensor();
    /// Runs `edit` on the parsed script, and says so if there is a reason that it cannot.
    void editScript(const std::function<void(const syntax::Module&)>& edit);

    Focus& m_focus;
    std::function<std::string()> m_currentScript;
    std::vector<Declaration> m_declarations;
    std::string m_currentName;

    QWidget* m_form;
    QLabel* m_notice;
    QComboBox* m_tensor = nullptr;
    QComboBox* m_dtype = nullptr;
    QComboBox* m_fill = nullptr;
    QCheckBox* m_requiresGrad = nullptr;
    DimensionRows* m_dimensions;
    QSpinBox* m_offset = nullptr;
    QLabel* m_storage = nullptr;
    QToolButton* m_addDim = nullptr;
    QToolButton* m_removeDim = nullptr;
    std::vector<QToolButton*> m_presets;
};

} // namespace stridescope
