#pragma once

#include "core/picture/picture.h"
#include "views/common/focus.h"

/// What the element picture adds when code has addressed a tensor by itself: a user's kernel, or an op that misread it.
namespace stridescope::panels {

/// The cells that the current launch read and wrote, or else the layout that a misread implies.
void addAccessLanes(const Focus& focus, const record::NamedTensor& tensor, picture::PictureSubject& subject);

/// The cell of this tensor's storage that the debugger's thread accesses on its line.
std::optional<int64_t> accessedCell(const Focus& focus, const record::NamedTensor& tensor);
/// "Thread 3 of block 1 should read x[1, 3], at 51. It reads 43." Empty unless that access is misplaced.
QString stopText(const Focus& focus, const record::NamedTensor& tensor);

/// "Thread 6 should have read cell 8; it read cell 6, which is g[1, 0]." Empty if the element was not misread.
QString misreadText(const Focus& focus, const record::NamedTensor& tensor, const picture::Pointer& pointer);

} // namespace stridescope::panels
