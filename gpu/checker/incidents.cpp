#include "gpu/checker/incidents.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <utility>

namespace stridescope::gpu::checker {
namespace {

FindingKind kindOf(Fault fault) {
    switch (fault) {
    case Fault::Wild:
    case Fault::Freed:
    case Fault::Outside: return FindingKind::OutOfBounds;
    case Fault::Gap: return FindingKind::GapAccess;
    case Fault::Misaligned: return FindingKind::Misaligned;
    case Fault::Uninitialized: return FindingKind::UninitializedRead;
    default: return FindingKind::Race;
    }
}

const char* verbOf(Operation operation) {
    switch (operation) {
    case Operation::Read: return "reads";
    case Operation::Write: return "writes";
    case Operation::AsyncWrite: return "asynchronously writes";
    default: return "atomically updates";
    }
}

const char* uninitializedText(const Region& region) {
    if (region.isShared())
        return "which no thread of its block has written";
    if (region.allocation->kind == Allocation::Storage)
        return "which comes from empty and was never written";
    return "which nothing has written since it was allocated";
}

/// The line without its spaces and comment, so that a finding keeps its id when lines move. Empty if the file cannot
/// be found.
std::string codeAt(const KernelTrace& trace, const KernelSite& site) {
    const std::filesystem::path path = trace.pathOf(site);
    std::error_code ignored;
    if (trace.path.empty() || site.line <= 0 || !std::filesystem::is_regular_file(path, ignored))
        return "";
    std::ifstream file(path);
    std::string code;
    for (int line = 0; line < site.line; ++line) {
        if (!std::getline(file, code))
            return "";
    }
    code.erase(std::min(code.find(site.file.ends_with(".py") ? "#" : "//"), code.size()));
    std::erase_if(code, [](unsigned char character) { return character <= ' ' || character > '~'; });
    return code;
}

} // namespace

Incidents::Group& Incidents::count(FindingKind kind, const Incident& incident) {
    const Key key{incident.own.site, incident.other.site, incident.fault, kind, incident.region};
    const auto [number, isNew] = m_numbers.try_emplace(key, m_groups.size());
    if (isNew)
        m_groups.push_back({.kind = kind, .incident = incident});
    Group& group = m_groups[number->second];
    ++group.count;
    if (isNew || incident.own.thread < group.incident.own.thread) {
        group.incident = incident;
        group.incident.own.moment = m_clock ? *m_clock : 0;
    }
    return group;
}

void Incidents::add(const Incident& incident) {
    count(kindOf(incident.fault), incident);
}

void Incidents::addReported(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what) {
    Group& group = count(kind, {.fault = Fault::Reported, .own = {thread, site}});
    if (group.incident.own.thread == thread)
        group.what = what;
}

bool Incidents::isExcused(const Incident& incident) const {
    const uint16_t read = incident.own.operation == Operation::Read ? incident.own.site : incident.other.site;
    return (incident.fault == Fault::ReadVsAtomic && m_seeds[read]) ||
           (incident.fault == Fault::VolatileRead && m_polls[read]);
}

bool Incidents::hasDoubtfulReads() const {
    return std::any_of(m_groups.begin(), m_groups.end(), [this](const Group& group) {
        return group.incident.fault == Fault::VolatileRead && !isExcused(group.incident);
    });
}

bool Incidents::has(Fault fault) const {
    return std::any_of(m_groups.begin(), m_groups.end(),
                       [fault](const Group& group) { return group.incident.fault == fault; });
}

void Incidents::startAnotherPass() {
    for (Group& group : m_groups)
        group.earlierCount = std::exchange(group.count, 0);
}

std::vector<Incidents::Group> Incidents::groupsByLine() const {
    const std::vector<KernelSite>& sites = m_trace.sites;
    std::vector<Group> merged;
    for (Group group : m_groups) {
        Incident& incident = group.incident;
        if (isExcused(incident))
            continue;
        // Both sides of a race make one finding, at the later line.
        if (incident.fault >= Fault::Race && incident.fault != Fault::PendingCopy &&
            sites[incident.own.site].line < sites[incident.other.site].line)
            std::swap(incident.own, incident.other);
        if (incident.fault == Fault::Gap && incident.region->bytes >> 32 > 0 &&
            incident.region->hasWrapped(incident.offset)) {
            incident.fault = Fault::Outside;
            group.kind = FindingKind::OutOfBounds;
        }
        const auto same = std::find_if(merged.begin(), merged.end(), [&](const Group& each) {
            return each.kind == group.kind && each.incident.region == incident.region &&
                   sites[each.incident.own.site] == sites[incident.own.site];
        });
        if (same == merged.end()) {
            merged.push_back(std::move(group));
            continue;
        }
        const auto rankOf = [](const Incident& each) {
            return std::pair(each.fault == Fault::EqualWrites, each.own.thread);
        };
        group.count = same->count += group.count;
        group.earlierCount = same->earlierCount += group.earlierCount;
        if (rankOf(incident) < rankOf(same->incident))
            *same = std::move(group);
    }
    return merged;
}

std::string Incidents::describeRace(const Incident& incident) const {
    const KernelSite& site = m_trace.sites[incident.other.site];
    const std::string line = site.file == m_trace.sites[incident.own.site].file
                                 ? fmt::format("on line {}", site.line)
                                 : fmt::format("at {}:{}", site.file, site.line);
    const std::string other =
        incident.other.thread == incident.own.thread ? "it" : m_trace.threadText(incident.other.thread);
    const std::string action = fmt::format("which {} {} {}", other, verbOf(incident.other.operation), line);
    switch (incident.fault) {
    case Fault::MissingFence:
        if (m_trace.hasPrograms)
            return action +
                   ", and nothing orders the two: the atomic that reads the flag or takes the lock must acquire";
        return action + ", and nothing orders the two: a __threadfence() must follow the atomic that reads the flag or "
                        "takes the lock";
    case Fault::NarrowScope: return action + ", and an atomic with block scope is not atomic for another block";
    case Fault::PendingCopy: return action + ", before that thread has waited for the copy";
    case Fault::EqualWrites: return action + ", and nothing orders the two; both write the same value";
    default: return action + ", and nothing orders the two";
    }
}

std::string Incidents::describe(const Incident& incident) const {
    const char* verb = verbOf(incident.own.operation);
    if (incident.fault == Fault::Wild) {
        const auto address = static_cast<uint64_t>(incident.offset);
        return fmt::format("{} address {:#x}, {}", verb, address,
                           address < 1 << 20 ? "through a null pointer" : "which belongs to no argument or allocation");
    }
    const Region& region = *incident.region;
    const std::string action = fmt::format("{} {}", verb, region.placeText(incident.offset));
    switch (incident.fault) {
    case Fault::Freed: return action + ", which has been freed";
    case Fault::Gap: return fmt::format("{}, which is not one of its elements: {}", action, region.layoutText());
    case Fault::Outside:
        if (!region.hasViews())
            return fmt::format("{}, which has {}", action, region.sizeText());
        if (region.hasWrapped(incident.offset))
            return fmt::format("{}: a 32-bit offset has wrapped around, since {}", action, region.layoutText());
        return fmt::format("{}, which has {}: {}", action, region.sizeText(), region.layoutText());
    case Fault::Misaligned:
        if (!region.hasViews())
            return fmt::format("{} with an access of {} bytes, at an address that is no multiple of {}", action,
                               incident.bytes, incident.alignment);
        return fmt::format("{} with an access of {} bytes at byte {}, which is no multiple of {}", action,
                           incident.bytes, incident.offset, incident.alignment);
    case Fault::Uninitialized: return fmt::format("{}, {}", action, uninitializedText(region));
    default: return fmt::format("{}, {}", action, describeRace(incident));
    }
}

Finding Incidents::findingAt(FindingKind kind, uint16_t site, const std::string& message) const {
    const KernelSite place = site < m_trace.sites.size() ? m_trace.sites[site] : KernelSite{};
    return {.kind = kind,
            .severity = Severity::Error,
            .message = place.line == 0
                           ? fmt::format("in {}, {}", m_trace.name, message)
                           : fmt::format("in {} at {}:{}, {}", m_trace.name, place.file, place.line, message),
            .file = place.file,
            .fileLine = place.line,
            .subject = m_trace.name + ", " + codeAt(m_trace, place)};
}

std::vector<Finding> Incidents::finish(bool hasLostThreads) {
    std::vector<bool> isRacing(m_trace.sites.size());
    for (const Group& group : m_groups) {
        if (group.incident.fault >= Fault::Race && !isExcused(group.incident))
            isRacing[group.incident.own.site] = true;
    }
    for (KernelAccess& access : m_trace.accesses) {
        if (access.verdict == KernelAccess::Race && !isRacing[access.site])
            access.verdict = KernelAccess::Fine;
    }

    const std::vector<Group> groups = groupsByLine();
    std::vector<Finding> findings;
    for (const Group& group : groups) {
        const Incident& incident = group.incident;
        const bool hasWorseRace = std::any_of(groups.begin(), groups.end(), [&](const Group& each) {
            return each.kind == FindingKind::Race && each.incident.fault != Fault::EqualWrites &&
                   each.incident.region == incident.region;
        });
        // A read that races with its write finds nothing there in half of all orders.
        if (group.kind == FindingKind::UninitializedRead && (hasLostThreads || (incident.region && hasWorseRace)))
            continue;
        if (group.kind == FindingKind::Barrier && hasLostThreads)
            continue;
        // Many threads of a program may make what its author sees as one access, so their number says nothing.
        const int64_t count = m_trace.hasPrograms ? 1 : std::max(group.count, group.earlierCount);
        Finding finding = findingAt(group.kind, incident.own.site,
                                    fmt::format("{} {}{}", m_trace.threadText(incident.own.thread),
                                                incident.fault == Fault::Reported ? group.what : describe(incident),
                                                count > 1 ? fmt::format(" ({} times in all)", count) : ""));
        finding.thread = static_cast<int64_t>(incident.own.thread);
        if (incident.region && !incident.region->isShared())
            finding.storage = incident.region->allocation->storage;
        // Heap memory is named by where it was allocated, which changes when the program is edited.
        if (incident.region && (incident.region->isShared() || incident.region->allocation->kind != Allocation::Heap))
            finding.subject += ", " + incident.region->name;
        if (incident.fault == Fault::EqualWrites)
            finding.severity = Severity::Warning;
        findings.push_back(std::move(finding));
        m_reported.push_back(incident);
    }
    return findings;
}

} // namespace stridescope::gpu::checker
