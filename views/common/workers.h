#pragma once

#include "core/analysis/gradcheck.h"
#include "views/common/focus.h"

namespace stridescope {

/// What a panel can ask of the workers behind the pictured result. Each answers later on the GUI thread, unless `asker`
/// has asked again or a new run has come first.
class Workers {
public:
    virtual ~Workers() = default;

    /// A tile without rows means that it could not be read.
    virtual void requestTile(QObject* asker, const ResultPointer& result, int side,
                             const protocol::TileRequest& request,
                             std::function<void(const protocol::Tile&)> receive) = 0;
    /// A script that cannot be checked gives a report whose outcome has failed.
    virtual void requestGradcheck(QObject* asker, const ResultPointer& result,
                                  std::function<void(const GradcheckReport&)> receive) = 0;
};

} // namespace stridescope
