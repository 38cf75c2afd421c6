#include "app/cli/picture_file.h"

#include "app/cli/files.h"
#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/targets/child_process.h"
#include "core/targets/programs.h"

#include <sys/socket.h>

#include <cstring>

namespace stridescope::cli {

using namespace picture;
using namespace targets;

void checkPictureName(const std::string& path) {
    if (const std::string ending = endingOf(path); ending != ".svg" && ending != ".png" && ending != ".pdf")
        throw UsageError("cannot write {}: the name must end in .svg, .png or .pdf", path);
}

void writePicture(const SizedPicture& picture, const std::string& path, const std::string& source) {
    if (endingOf(path) == ".svg")
        return writeFile(path, toSvg(picture.picture, picture.width, picture.height, Ink::light()), source);
    ChildProcess painter({windowProgram(), "--paint", path}, ChildProcess::StandardStreams);
    if (painter.startError() != 0)
        throw UsageError("cannot write {}: PNG and PDF are painted by stridescope-gui: {}", path,
                         std::strerror(painter.startError()))
            .withHint("SVG needs no other program");
    const std::string packed = packPicture(picture);
    for (std::string_view rest = packed; !rest.empty();) {
        const ssize_t sent = send(painter.socket(), rest.data(), rest.size(), MSG_NOSIGNAL);
        rest.remove_prefix(sent > 0 ? sent : rest.size()); // a painter that has gone says why below
    }
    if (painter.end(std::chrono::minutes(1)) != 0)
        throw UsageError("{}", painter.lastErrorLine());
}

} // namespace stridescope::cli
