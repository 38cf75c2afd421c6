#include "gpu/lines/line_table.h"

#include "core/base/error.h"

#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace stridescope::gpu::inline lines {
namespace {

void* libdwSymbol(const char* name) {
    static void* const library = dlopen(STRIDESCOPE_DW_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    void* symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol)
        throw Unsupported("finding the lines of a kernel needs libdw.so.1, which is not installed")
            .withHint("install libdw1 on Debian and Ubuntu, or elfutils-libs on Fedora");
    return symbol;
}

#define SS_FROM_LIBDW(name) reinterpret_cast<decltype(&(name))>(libdwSymbol(#name))

struct Libdw {
    decltype(&dwarf_begin) begin = SS_FROM_LIBDW(dwarf_begin);
    decltype(&dwarf_end) end = SS_FROM_LIBDW(dwarf_end);
    decltype(&dwarf_next_lines) nextLines = SS_FROM_LIBDW(dwarf_next_lines);
    decltype(&dwarf_onesrcline) row = SS_FROM_LIBDW(dwarf_onesrcline);
    decltype(&dwarf_lineendsequence) endsSequence = SS_FROM_LIBDW(dwarf_lineendsequence);
    decltype(&dwarf_lineaddr) address = SS_FROM_LIBDW(dwarf_lineaddr);
    decltype(&dwarf_lineno) number = SS_FROM_LIBDW(dwarf_lineno);
    decltype(&dwarf_linesrc) source = SS_FROM_LIBDW(dwarf_linesrc);
};

} // namespace

std::vector<std::pair<uintptr_t, KernelSite>> lineTableOf(const std::filesystem::path& library) {
    static const Libdw dw;
    const int file = open(library.c_str(), O_RDONLY | O_CLOEXEC);
    Dwarf* dwarf = dw.begin(file, DWARF_C_READ);
    std::vector<std::pair<uintptr_t, KernelSite>> table;
    Dwarf_CU* unit = nullptr;
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    Dwarf_Off offset = 0;
    while (dwarf && dw.nextLines(dwarf, offset, &offset, &unit, nullptr, nullptr, &rows, &count) == 0) {
        for (size_t i = 0; i < count; ++i) {
            Dwarf_Line* row = dw.row(rows, i);
            bool isEnd = false;
            Dwarf_Addr address = 0;
            int line = 0;
            dw.endsSequence(row, &isEnd);
            dw.address(row, &address);
            dw.number(row, &line);
            if (const char* source = dw.source(row, nullptr, nullptr); source && !isEnd)
                table.emplace_back(address, KernelSite{std::filesystem::path(source).filename(), line});
        }
    }
    dw.end(dwarf);
    if (file >= 0)
        close(file);
    std::stable_sort(table.begin(), table.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    return table;
}

} // namespace stridescope::gpu::inline lines
