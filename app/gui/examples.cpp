#include "app/gui/examples.h"

#include "app/gui/script_file.h"

#include <QDir>
#include <QRegularExpression>

namespace stridescope {

std::vector<Example> examples() {
    static const QRegularExpression number(QStringLiteral(R"(^\d+-)"));
    std::vector<Example> all;
    for (const bool isBug : {false, true}) {
        for (const QFileInfo& file : QDir(isBug ? QStringLiteral(":/examples/bugs") : QStringLiteral(":/examples"))
                                         .entryInfoList(QDir::Files, QDir::Name)) {
            const QString id = file.completeBaseName().remove(number);
            QString title = QString(id)
                                .replace(u'-', u' ')
                                .replace(QStringLiteral("nan"), QStringLiteral("NaN"))
                                .replace(QStringLiteral("gemm"), QStringLiteral("GEMM"));
            const QString comment =
                readScriptFile(file.filePath()).text.mid(2).replace(QStringLiteral("\n# "), QStringLiteral(" "));
            all.push_back({id, file.filePath(), title.replace(0, 1, title[0].toUpper()),
                           comment.section(QStringLiteral(". "), 0, 0).section(QStringLiteral(".\n"), 0, 0) + u'.',
                           isBug});
        }
    }
    return all;
}

} // namespace stridescope
