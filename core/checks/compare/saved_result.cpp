#include "core/checks/compare/saved_result.h"

#include "core/base/error.h"
#include "core/layout/facts.h"
#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace stridescope::compare {

/// What a saved run keeps of a `Result` besides its runs.
struct SavedComparison {
    Comparison comparison;
    inspect::Summary summary;
    std::optional<picture::Misread> misread;
};

} // namespace stridescope::compare

namespace stridescope::record::protocol {

template <>
inline constexpr std::array<std::string_view, 4> storedNames<compare::TraceRow::State>{"unchecked", "same", "rounding",
                                                                                       "differs"};
template <>
inline constexpr std::array<std::string_view, 5> storedNames<compare::WrongSide>{"neither", "left", "right", "both",
                                                                                 "unknown"};
template <>
inline constexpr std::array<std::string_view, 3> storedNames<inspect::Summary::Tone>{"good", "doubtful", "bad"};

template <>
struct StoredFields<compare::TraceRow> {
    static void visit(auto& v, const auto& field) {
        field("left", v.left);
        field("right", v.right);
        field("state", v.state);
        field("correct_side", v.correctSide);
        field("has_failure", v.hasFailure);
    }
};

template <>
struct StoredFields<compare::TensorPlace> {
    static void visit(auto& v, const auto& field) {
        field("change", v.change);
        field("step", v.step);
        field("output", v.output);
        field("line", v.line);
    }
};

template <>
struct StoredFields<compare::ErrorSample> {
    static void visit(auto& v, const auto& field) {
        field("position", v.position);
        field("distance", v.distance);
        field("allowance", v.allowance);
        field("is_beyond_rounding", v.isBeyondRounding);
    }
};

template <>
struct StoredFields<compare::ValueDifference> {
    static void visit(auto& v, const auto& field) {
        field("count", v.count);
        field("beyond_rounding", v.beyondRounding);
        field("wrong_side", v.wrongSide);
        field("differs_in_float64", v.differsInFloat64);
        field("worst", v.worst);
        field("left", v.left);
        field("right", v.right);
        field("reference", v.reference);
        field("absolute", v.absolute);
        field("relative", v.relative);
        field("ulps", v.ulps);
        field("profile", v.profile);
    }
};

template <>
struct StoredFields<compare::Difference> {
    static void visit(auto& v, const auto& field) {
        field("kind", v.kind);
        field("severity", v.severity);
        field("message", v.message);
        field("line", v.line);
        field("module", v.module);
        field("op", v.op);
        field("name", v.name);
        field("values", v.values);
        field("place", v.place);
        field("row", v.row);
    }
};

template <>
struct StoredFields<compare::Comparison> {
    static void visit(auto& v, const auto& field) {
        field("rows", v.rows);
        field("differences", v.differences);
        field("of_steps", v.ofSteps);
        field("tensors_compared", v.tensorsCompared);
        field("gradients_compared", v.gradientsCompared);
        field("unchecked", v.unchecked);
    }
};

template <>
struct StoredFields<inspect::Summary> {
    static void visit(auto& v, const auto& field) {
        field("tone", v.tone);
        field("headline", v.headline);
        field("detail", v.detail);
        field("line", v.line);
        field("step", v.step);
        field("side", v.side);
        field("finding", v.finding);
        field("tensor", v.tensor);
        field("has_checked", v.hasChecked);
    }
};

template <>
struct StoredFields<picture::Misread> {
    static void visit(auto& v, const auto& field) {
        field("name", v.name);
        field("own", v.own);
        field("used", v.used);
        field("is_in_backward", v.isInBackward);
        field("is_write", v.isWrite);
        field("kernel", v.kernel);
    }
};

template <>
struct StoredFields<compare::SavedComparison> {
    static void visit(auto& v, const auto& field) {
        field("comparison", v.comparison);
        field("summary", v.summary);
        field("misread", v.misread);
    }
};

} // namespace stridescope::record::protocol

namespace stridescope::compare {
namespace {

using namespace record;

constexpr uintmax_t maxBytesOfSavedSource = 4 << 20;

std::optional<std::string> sourceOnDisk(const std::string& path) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error) ||
        std::filesystem::file_size(path, error) > maxBytesOfSavedSource)
        return std::nullopt;
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return std::move(text).str();
}

std::vector<SourceFile> sourcesOf(const Result& result) {
    std::vector<SourceFile> files;
    const auto add = [&](const std::string& path, std::optional<std::string> text) {
        const std::vector<SourceFile>& unsaved = result.request.origin.unsavedFiles;
        if (const auto edited = std::ranges::find(unsaved, path, &SourceFile::path); edited != unsaved.end())
            text = edited->text;
        if (text && path != result.request.origin.path && std::ranges::count(files, path, &SourceFile::path) == 0)
            files.push_back({path, std::move(*text)});
    };
    std::set<std::string> kernelFiles;
    for (const Run& run : result.runs) {
        for (const Step& step : run.steps) {
            if (!step.kernel)
                continue;
            if (const std::string& path = step.kernel->path; !path.empty() && kernelFiles.insert(path).second)
                add(path, sourceOnDisk(path).value_or(step.kernel->source));
            for (const KernelSite& site : step.kernel->sites) {
                if (const std::string path = step.kernel->pathOf(site); kernelFiles.insert(path).second)
                    add(path, sourceOnDisk(path));
            }
        }
        for (const SourceFile& file : run.files)
            add(file.path, file.text);
    }
    return files;
}

bool isIndexOrNone(int index, const auto& items) {
    return index >= -1 && index < std::ssize(items);
}

bool fitsRuns(const Difference& difference, const Comparison& comparison, const Run& left) {
    const TensorPlace& place = difference.place;
    if (!isIndexOrNone(difference.row, comparison.rows) || difference.step != -1)
        return false;
    if (!difference.values)
        return true;
    const bool isOutput = place.step >= 0 && place.step < std::ssize(left.steps) && place.output >= 0 &&
                          place.output < std::ssize(left.steps[place.step].outputs);
    if (!isIndexOrNone(place.change, left.changes) || (place.change < 0 && !isOutput))
        return false;
    const Layout& layout =
        place.change >= 0 ? left.changes[place.change].layout : left.steps[place.step].outputs[place.output].layout;
    const Dims& worst = difference.values->worst;
    const auto isInside = [](int64_t index, int64_t size) { return index >= 0 && index < size; };
    return isAddressable(layout) && std::ranges::equal(worst, layout.sizes, isInside) &&
           std::ranges::all_of(difference.values->profile,
                               [&](const ErrorSample& sample) { return isInside(sample.position, layout.numel()); });
}

/// The views index by these numbers, so the file's word that they fit is not enough.
bool fitsRuns(const SavedComparison& saved, const Result& result) {
    const Comparison& comparison = saved.comparison;
    const auto pairsSameSteps = [](const TraceRow& a, const TraceRow& b) {
        return a.left == b.left && a.right == b.right && a.correctSide >= -1 && a.correctSide <= 1;
    };
    const auto fits = [&](const Difference& difference) { return fitsRuns(difference, comparison, result.runs[0]); };
    const inspect::Summary& summary = saved.summary;
    if (summary.side != 0 && summary.side != 1)
        return false;
    const std::vector<Step>& steps = result.runs[summary.side].steps;
    const auto isDrawable = [](const Layout& layout) { return isAddressable(layout); };
    return std::ranges::equal(comparison.rows, result.comparison.rows, pairsSameSteps) &&
           std::ranges::all_of(comparison.differences, fits) && std::ranges::all_of(comparison.ofSteps, fits) &&
           isIndexOrNone(summary.step, steps) && (!summary.finding || isIndexOrNone(summary.finding->step, steps)) &&
           (!saved.misread || (isDrawable(saved.misread->own) && isDrawable(saved.misread->used) &&
                               saved.misread->own.sizes == saved.misread->used.sizes));
}

} // namespace

SavedRun savedRunOf(Result result, SavedReport report, const TileReader& readTile) {
    SavedRun saved{.report = std::move(report),
                   .script = result.request.script,
                   .path = result.request.origin.path,
                   .seed = result.request.seed,
                   .isWholeProgram = result.request.program.has_value(),
                   .files = sourcesOf(result)};
    for (const Target& target : result.targets)
        saved.targets.push_back(target.text);
    std::vector<std::string> differing;
    for (const Difference& difference : result.comparison.differences) {
        if (difference.severity == Severity::Error)
            differing.push_back(difference.name);
    }
    if (result.isPair())
        saved.comparison.bytes =
            protocol::encodeValue(SavedComparison{result.comparison, result.summary, result.misread});
    saved.runs = std::move(result.runs);
    saved.leftOut = gatherLargeValues(saved.runs, differing, readTile);
    return saved;
}

SavedResult savedResultOf(SavedRun saved) {
    Request request{
        .script = saved.script, .seed = saved.seed, .recording = Recording::History, .origin = {saved.path}};
    if (saved.isWholeProgram)
        request.program.emplace();
    std::vector<Target> targets;
    try {
        std::ranges::transform(saved.targets, std::back_inserter(targets), Target::parse);
    } catch (const UsageError& error) {
        throw protocol::ProtocolError(error.message);
    }
    auto result =
        std::make_shared<Result>(resultOf(std::move(request), std::move(targets), std::exchange(saved.runs, {})));
    if (result->isPair()) {
        auto kept = protocol::decodeValue<SavedComparison>(saved.comparison.bytes);
        protocol::require(fitsRuns(kept, *result), "a comparison that does not fit its runs");
        result->comparison = std::move(kept.comparison);
        result->summary = std::move(kept.summary);
        result->misread = std::move(kept.misread);
    }
    return {std::move(saved), std::move(result)};
}

SavedResult readSavedResult(const std::string& path) {
    try {
        return savedResultOf(readSavedRun(path));
    } catch (const protocol::ProtocolError& error) {
        refuseDamagedRun(path, error.what());
    }
}

} // namespace stridescope::compare
