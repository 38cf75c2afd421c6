#include "app/gui/export_dialog.h"

#include "app/gui/document.h"
#include "app/gui/script_file.h"
#include "core/base/error.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/script/highlighter.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QPushButton>

namespace stridescope {

ExportDialog::ExportDialog(const QString& reproducer, QWidget* parent) : QDialog(parent) {
    named(this, "exportDialog", tr("Export a reproducer"));
    setWindowTitle(tr("Reproducer for PyTorch"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* preview = named(new QPlainTextEdit(reproducer), "reproducer", tr("The reproducer"));
    preview->setReadOnly(true);
    preview->setFont(codeFont());
    new Highlighter(preview->document(), preview); // NOLINT(bugprone-unused-raii): the document owns it
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QPushButton* copy =
        named(buttons->addButton(tr("&Copy"), QDialogButtonBox::ActionRole), "copy", tr("Copy to the clipboard"));
    QPushButton* save =
        named(buttons->addButton(tr("&Save…"), QDialogButtonBox::ActionRole), "save", tr("Save to a file"));
    auto* column = new QVBoxLayout(this);
    column->addWidget(preview);
    column->addWidget(buttons);
    resize(preview->fontMetrics().horizontalAdvance(u'0') * 118, preview->fontMetrics().height() * 36);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(copy, &QPushButton::clicked, this, [this, reproducer] {
        QGuiApplication::clipboard()->setText(reproducer);
        accept();
    });
    connect(save, &QPushButton::clicked, this, [this, reproducer] {
        const QString path = QFileDialog::getSaveFileName(this, tr("Save the reproducer"),
                                                          QStringLiteral("reproducer.py"), tr("Python scripts (*.py)"));
        if (path.isEmpty())
            return;
        try {
            writeScriptFile(path, reproducer);
            accept();
        } catch (const Error& error) {
            showProblem(this, error);
        }
    });
}

} // namespace stridescope
