#pragma once

#include <QStringList>

namespace stridescope::test {

/// The numbers of the living processes that have this entry, such as "MARK=1", in their environment, except this one.
QStringList processesWith(const QByteArray& entry);

/// Returns its path, or an empty string if it cannot be written.
QString writeFile(const QString& path, const QByteArray& text, bool isProgram = false);

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const QString& value);
    ~ScopedVariable();
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    const char* m_name;
    QByteArray m_earlier;
};

} // namespace stridescope::test
