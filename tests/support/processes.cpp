#include "tests/support/processes.h"

#include <QCoreApplication>
#include <QDir>

namespace stridescope::test {

QStringList processesWith(const QByteArray& entry) {
    QStringList found;
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
        QFile environment("/proc/" + process + "/environ");
        if (process.toLongLong() != QCoreApplication::applicationPid() && environment.open(QIODevice::ReadOnly) &&
            environment.readAll().split('\0').contains(entry))
            found.append(process);
    }
    return found;
}

QString writeFile(const QString& path, const QByteArray& text, bool isProgram) {
    QFile file(path);
    const bool isWritten = QDir().mkpath(QFileInfo(path).path()) && file.open(QIODevice::WriteOnly) &&
                           file.write(text) >= 0 &&
                           (!isProgram || file.setPermissions(file.permissions() | QFile::ExeOwner));
    return isWritten ? path : QString();
}

ScopedVariable::ScopedVariable(const char* name, const QString& value) : m_name(name), m_earlier(qgetenv(name)) {
    qputenv(name, value.toUtf8());
}

ScopedVariable::~ScopedVariable() {
    m_earlier.isNull() ? qunsetenv(m_name) : qputenv(m_name, m_earlier);
}

} // namespace stridescope::test
