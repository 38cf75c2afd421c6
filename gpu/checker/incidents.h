#pragma once

#include "gpu/checker/region.h"

#include <tuple>

/// The bad accesses of a launch. They are only counted while it runs, since a racy kernel makes millions. At the end
/// they become one finding for each kind, line and region, which describes the access of the lowest thread.
namespace stridescope::gpu::checker {

enum class Fault : uint8_t {
    Reported, ///< By the caller, in its own words.
    Wild,
    Freed,
    Outside,
    Gap,
    Misaligned,
    Uninitialized,
    Race,
    MissingFence, ///< One thread has released, and the other has read that with no fence after it.
    NarrowScope,  ///< Two atomics, of which one has the scope of its own block.
    PendingCopy,  ///< The other access is a `cp.async` that nothing has waited for.
    EqualWrites,  ///< A warning.
    ReadVsAtomic, ///< No fault if the read turns out to seed a compare-and-swap.
    VolatileRead, ///< Beside a volatile write. No fault if the read turns out to poll a flag.
};

/// One of the accesses of an incident.
struct Party {
    uint64_t thread = 0;
    uint16_t site = 0;
    Operation operation = Operation::Read;
    uint64_t moment = 0; ///< By a debugger's clock. The earlier access of a race has none.
};

struct Incident {
    Fault fault = Fault::Race;
    const Region* region = nullptr;
    int64_t offset = 0; ///< Without a region, the address.
    int64_t bytes = 0;
    int64_t alignment = 0;
    Party own;
    Party other; ///< Of a race.
};

class Incidents {
public:
    explicit Incidents(KernelTrace& trace) : m_trace(trace) {}

    void add(const Incident& incident);
    void addReported(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what);
    void noteSeed(uint16_t site) { m_seeds[site] = true; }
    void notePoll(uint16_t site) { m_polls[site] = true; }
    /// Whether another order of the threads may yet show that a volatile read polls.
    bool hasDoubtfulReads() const;
    bool has(Fault fault) const;
    void startAnotherPass();
    void setClock(const uint64_t* moment) { m_clock = moment; }
    /// One for each finding of `finish`.
    const std::vector<Incident>& reported() const { return m_reported; }

    /// `hasLostThreads` leaves out what may only follow from that. Also takes back the trace's verdict on the races
    /// that have been excused.
    std::vector<Finding> finish(bool hasLostThreads);
    Finding findingAt(FindingKind kind, uint16_t site, const std::string& message) const;

private:
    struct Group {
        FindingKind kind = FindingKind::Race;
        Incident incident;
        std::string what; ///< Of one that was reported.
        int64_t count = 0;
        int64_t earlierCount = 0; ///< In the pass before.
    };
    using Key = std::tuple<uint16_t, uint16_t, Fault, FindingKind, const Region*>;

    Group& count(FindingKind kind, const Incident& incident);
    bool isExcused(const Incident& incident) const;
    std::vector<Group> groupsByLine() const;
    std::string describe(const Incident& incident) const;
    std::string describeRace(const Incident& incident) const;

    KernelTrace& m_trace;
    std::vector<Group> m_groups; ///< In the order in which they first happened.
    std::map<Key, size_t> m_numbers;
    const uint64_t* m_clock = nullptr;
    std::vector<Incident> m_reported;
    std::bitset<1 << 16> m_seeds; ///< By site.
    std::bitset<1 << 16> m_polls;
};

} // namespace stridescope::gpu::checker
