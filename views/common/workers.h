#pragma once

#include "core/checks/gradcheck/gradcheck.h"
#include "views/common/focus.h"

#include <stop_token>

namespace stridescope::panels {

/// What a panel can ask of the workers behind the pictured result. Each answers later on the GUI thread, unless `asker`
/// has asked again or a new run has come first.
class Workers {
public:
    /// What a job leaves for the GUI thread to do; may be empty.
    using Delivery = std::function<void()>;
    using Work = std::function<Delivery(const record::RunnerFactory&, const std::stop_token&)>;
    /// What becomes of work when a new run interrupts it.
    enum Interruption { Resumed, GivenUp };

    virtual ~Workers() = default;

    /// `work` runs on another thread, with workers of any target. Stop gives it up too, and then `onGivenUp` is called.
    virtual void requestWork(QObject* asker, Interruption interruption, Work work, Delivery onGivenUp = {}) = 0;

    /// A tile without rows means that it could not be read.
    virtual void requestTile(QObject* asker, const ResultPointer& result, int side,
                             const record::protocol::TileRequest& request,
                             std::function<void(const record::protocol::Tile&)> receive) = 0;
    /// A script that cannot be checked gives a report whose outcome has failed.
    virtual void requestGradcheck(QObject* asker, const ResultPointer& result,
                                  std::function<void(const gradcheck::GradcheckReport&)> receive) = 0;
};

} // namespace stridescope::panels
