#include "core/report/origin_document.h"

#include "core/checks/origin/link_text.h"
#include "core/report/json_text.h"

#include <cmath>

namespace stridescope::report {
namespace {

using origin::Link;

constexpr size_t mostRunsListed = 10000;

Json linkValueJson(const Scalar& value) {
    if (!value.isFloating())
        return value.category() == DTypeCategory::Bool ? Json(value.toBool()) : Json(value.toInt());
    return std::isfinite(value.toDouble()) ? Json(value.toDouble()) : Json(value.text());
}

/// Pairs of the first and the last of each run.
Json runsJson(const RangeSet& numbers, const std::function<Json(int64_t)>& placeOf) {
    Json runs = Json::array();
    for (const RangeSet::Range& range : numbers.ranges())
        runs.push_back(Json::array({placeOf(range.begin), placeOf(range.end - 1)}));
    return runs;
}

void addElements(Json& json, const Link& link) {
    const auto indexAt = [&](int64_t position) { return Json(unravel(position, link.tensor.layout.sizes)); };
    json["count"] = link.cells.count();
    if (link.positions.isEmpty()) {
        if (link.cells.ranges().size() <= mostRunsListed)
            json["cells"] = runsJson(link.cells, [](int64_t cell) { return Json(cell); });
    } else if (const std::optional<Dims> index = link.index()) {
        json["index"] = *index;
    } else {
        json["range"] = Json::array({indexAt(link.positions.lowest()), indexAt(link.positions.highest())});
        if (link.positions.ranges().size() <= mostRunsListed)
            json["runs"] = runsJson(link.positions, indexAt);
    }
}

Json coordinatesJson(uint64_t number, const Dims& sizes) {
    const auto position = static_cast<int64_t>(number);
    return Dims{position % sizes[0], position / sizes[0] % sizes[1], position / sizes[0] / sizes[1]};
}

} // namespace

std::string originDocument(const origin::Chain& chain) {
    Json links = Json::array();
    for (int id = 0; id < std::ssize(chain.links); ++id) {
        const Link& link = chain.links[id];
        Json json{{"id", id}, {"from", link.from}, {"kind", origin::linkKindName(link.kind)}};
        const auto addIf = [&json](bool applies, const char* name, const Json& value) {
            if (applies)
                json[name] = value;
        };
        addIf(link.value.has_value(), "value", linkValueJson(link.value.value_or(Scalar())));
        addIf(!link.tensor.name.empty(), "tensor", link.tensor.name);
        addElements(json, link);
        addIf(!link.op.empty(), "op", link.op);
        addIf(link.line > 0, "line", link.line);
        addIf(link.fileLine > 0, "file", link.file.substr(link.file.rfind('/') + 1));
        addIf(link.fileLine > 0, "file_line", link.fileLine);
        if (link.threadCount > 0) {
            const auto threads = static_cast<uint64_t>(link.block[0] * link.block[1] * link.block[2]);
            json["block"] = coordinatesJson(link.firstThread / threads, link.grid);
            json["thread"] = coordinatesJson(link.firstThread % threads, link.block);
            json["threads"] = link.threadCount;
        }
        addIf(link.flaw != Link::None, "flaw", origin::flawName(link.flaw));
        addIf(!link.blindness.empty(), "opaque", true);
        const origin::LinkRow row = origin::rowOf(chain, id);
        json["text"] = row.subject + ": " + row.detail;
        links.push_back(std::move(json));
    }
    return finished({{"chain", links}, {"notes", chain.notes}});
}

} // namespace stridescope::report
