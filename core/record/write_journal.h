#pragma once

#include "core/layout/layout.h"
#include "core/record/stored_values.h"

#include <fstream>
#include <optional>
#include <tuple>

/// What each of the engine's plans wrote, and from which cells, in the order in which they ran. A worker writes it to
/// the file that `Request::journalPath` names, and an origin walks back through it.
///
/// All five kinds of plan are told in one form. A source has a layout over the sizes of the output, which gives each
/// output element one cell of it. A reduction, a row or a product reads a `spread` of cells from there on.
namespace stridescope::record {

struct TensorPlace {
    int64_t storage = -1; ///< -1 for a number.
    DType dtype = DType::UInt8;
    Layout layout;

    static auto members(auto& v) { return std::tie(v.storage, v.dtype, v.layout); }
};

struct WriteSource {
    TensorPlace place;
    Layout spread;

    static auto members(auto& v) { return std::tie(v.place, v.spread); }
};

/// Elements in row-major order.
struct JournalValues {
    DType dtype = DType::UInt8;
    int64_t offset = 0;
    int64_t count = 0;         ///< 0 if they were not kept.
    std::optional<Values> few; ///< These are not in the file.

    static auto members(auto& v) { return std::tie(v.dtype, v.offset, v.count, v.few); }
};

struct Write {
    enum Rule : uint8_t {
        Allocates,   ///< Its storage begins here. An earlier one may have had the same number.
        Aliases,     ///< The same, for a storage that is a stretch of its source's.
        Uploads,     ///< Values from outside the engine: a literal, random numbers, a file.
        Computes,    ///< From all of its sources.
        Accumulates, ///< The same, but the spread ends at the element's own place along `dim`.
        Selects,     ///< From its first source where the pick is true, and from its second elsewhere.
        Gathers,     ///< From the cell that lies `pick · pickStride` beyond its source's.
        /// Each element of its source goes to the cell that lies `pick · pickStride` beyond its own in `targets`.
        Scatters,
        ScattersInto, ///< The same, but it is combined with what is there.
        Launches,     ///< A user's kernel or function, which may have written anywhere in the output's storage.
        Opaque,       ///< From anywhere in its sources, which have their own sizes.
        Converts,     ///< No write: the script has taken a number out of a tensor.
    };

    Rule rule = Computes;
    int step = -1;      ///< The innermost that was running.
    int stepsBegun = 0; ///< By the time of the write.
    int line = 0;
    int statementLine = 0; ///< Where the top-level statement starts.
    TensorPlace output;
    std::vector<WriteSource> sources;
    int dim = 0;
    int64_t pickStride = 0;
    Layout targets;       ///< For `Gathers`, all that it may have read.
    JournalValues picks;  ///< The indices or the mask.
    JournalValues values; ///< Of the output, afterwards.

    static auto members(auto& v) {
        return std::tie(v.rule, v.step, v.stepsBegun, v.line, v.statementLine, v.output, v.sources, v.dim, v.pickStride,
                        v.targets, v.picks, v.values);
    }
};

constexpr Write::Rule lastOf(Write::Rule) {
    return Write::Converts;
}

class JournalWriter {
public:
    explicit JournalWriter(const std::string& path);

    JournalValues keep(const Values& values);
    void add(const Write& write);
    /// A journal that lacks its end is refused, since the writes that are missing would be the newest.
    void finish();

private:
    std::ofstream m_writes;
    std::ofstream m_values;
    int64_t m_valueBytes = 0;
};

/// These throw a `RuntimeError` if the journal is not whole. Only the program that asked for it reads it.
std::vector<Write> readJournal(const std::string& path);
Values readJournalValues(const std::string& path, const JournalValues& values, int64_t first, int64_t count);

} // namespace stridescope::record
