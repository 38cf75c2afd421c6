// For ThreadSanitizer, which cannot see the lock around the event queue in a Qt that was built without it. Posting an
// event does happen before its delivery, so the linker sends the call that posts through here to say so.

#include <QCoreApplication>
#include <QEvent>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's and the linker's names
extern "C" {

void __tsan_acquire(void* address);
void __tsan_release(void* address);
bool realInvoke(QObject*, QtPrivate::QSlotObjectBase*, Qt::ConnectionType, void*) __asm__("__real_" SS_INVOKE_SYMBOL);
bool wrappedInvoke(QObject* receiver, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type,
                   void* result) __asm__("__wrap_" SS_INVOKE_SYMBOL);

bool wrappedInvoke(QObject* receiver, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type, void* result) {
    __tsan_release(receiver);
    return realInvoke(receiver, slot, type, result);
}

/// One test forks a window in order to kill it.
const char* __tsan_default_options() {
    return "die_after_fork=0";
}

/// Qt's own memory is handed between threads under locks of the same kind.
const char* __tsan_default_suppressions() {
    return "called_from_lib:libQt6Core.so.6\ncalled_from_lib:libQt6Gui.so.6\ncalled_from_lib:libglib-2.0.so.0\n"
           "called_from_lib:libQt6Test.so.6\n";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

class DeliveryWatch final : public QObject {
    bool eventFilter(QObject* receiver, QEvent* event) override {
        if (event->type() == QEvent::MetaCall)
            __tsan_acquire(receiver);
        return false;
    }
};

void watchDeliveries() {
    static DeliveryWatch watch;
    QCoreApplication::instance()->installEventFilter(&watch);
}

} // namespace

Q_COREAPP_STARTUP_FUNCTION(watchDeliveries)
