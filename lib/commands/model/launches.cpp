#include "commands/model/launches.hpp"

#include "commands/model/summary.hpp"
#include "commands/trace_events.hpp"
#include "io/csv_writer.hpp"

#include <fmt/core.h>

#include <map>

namespace vcost::commands {
namespace {

using model::Launch;
using model::NetworkCost;

const std::string& titleOf(const Launch& launch) {
  return launch.vertex.empty() ? launch.activity : launch.vertex;
}

void writeSources(io::JsonWriter& json, const Launch& launch, const NetworkCost& cost) {
  json.key("sources").beginArray();
  for (const std::size_t source : launch.sources) {
    json.value(cost.layers.at(source).name);
  }
  json.endArray();
}

class TimelineTracer {
public:
  TimelineTracer(TraceEvents& events, const NetworkCost& cost)
      : events_(&events), cost_(&cost), timeline_(&cost.timeline) {
    trackOf("compute");
    trace(0, timeline_->launches.size(), 0, 0, 1);
  }

private:
  std::uint64_t trackOf(const std::string& stream) {
    const auto [track, isNew] = tracks_.try_emplace(stream, tracks_.size());
    if (isNew) {
      events_->nameTrack(track->second, stream);
    }
    return track->second;
  }

  /// One iteration of the launches from `at` up to `end`, which is `delay` after their first.
  /// `loop` is the first that may lie among them. It gives the first that does not.
  std::size_t trace(std::size_t at, std::size_t end, std::size_t loop, std::uint64_t delay,
                    std::uint64_t iterations) {
    while (at != end) {
      if (loop != timeline_->loops.size() && timeline_->loops[loop].first == at) {
        at = timeline_->loops[loop].end;
        loop = traceLoop(loop, delay, iterations);
        continue;
      }
      const Launch& launch = timeline_->launches[at++];
      events_->add(trackOf(launch.stream), cost_->layers.at(launch.sources.front()).name,
                   launch.start + delay, launch.runs / iterations * launch.cycles(),
                   [&](io::JsonWriter& json) {
                     json.member("vertex", titleOf(launch)).member("fields", launch.fields);
                     writeSources(json, launch, *cost_);
                   });
    }
    return loop;
  }

  std::size_t traceLoop(std::size_t index, std::uint64_t delay, std::uint64_t iterations) {
    const model::Timeline::Loop& loop = timeline_->loops[index];
    std::size_t next = index + 1;
    std::uint64_t done = 0;
    for (; done != loop.count && (done == 0 || !events_->isFull()); ++done) {
      next = trace(loop.first, loop.end, index + 1, delay + (done * loop.period),
                   iterations * loop.count);
    }
    if (done != loop.count) {
      events_->add(0, fmt::format("{} more iterations", loop.count - done),
                   timeline_->launches[loop.first].start + delay + (done * loop.period),
                   (loop.count - done) * loop.period);
    }
    return next;
  }

  TraceEvents* events_;
  const NetworkCost* cost_;
  const model::Timeline* timeline_;
  std::map<std::string, std::uint64_t> tracks_;
};

} // namespace

Listing launchesListing(const NetworkCost& cost) {
  Listing listing{
      "llrrrl", {{"launches on " + cost.target.name(), "stream", "start", "time", "runs", "for"}}};
  for (const Launch& launch : cost.timeline.launches) {
    listing.rows.push_back(
        {titleOf(launch), launch.stream, timeText(secondsOf(launch.start, cost.target)),
         timeText(secondsOf(launch.cycles(), cost.target)), std::to_string(launch.runs),
         andMore(cost.layers.at(launch.sources.front()).name, launch.sources.size())});
  }
  return listing;
}

void writeLaunches(io::JsonWriter& json, const NetworkCost& cost) {
  const auto seconds = [&](std::uint64_t cycles) { return secondsOf(cycles, cost.target); };
  json.key("launches").beginArray();
  for (const Launch& launch : cost.timeline.launches) {
    json.beginObject();
    if (launch.vertex.empty()) {
      json.member("vertex", ValueView()).member("activity", launch.activity);
    } else {
      json.member("vertex", launch.vertex);
    }
    json.member("fields", launch.fields);
    json.member("stream", launch.stream).member("start", seconds(launch.start));
    json.member("seconds", seconds(launch.cycles())).member("cycles", launch.cycles());
    json.member("runs", launch.runs).member("factor", launch.factor);
    json.member("hiddenSeconds", seconds(launch.hidden));
    json.member("fidelity", spelling(launch.fidelity));
    writeSources(json, launch, cost);
    json.array("waitsFor", launch.waitsFor).endObject();
  }
  json.endArray().key("loops").beginArray();
  for (const model::Timeline::Loop& loop : cost.timeline.loops) {
    json.beginObject().member("first", loop.first).member("end", loop.end);
    json.member("count", loop.count).member("period", seconds(loop.period)).endObject();
  }
  json.endArray();
}

std::string launchesCsv(Costs costs) {
  std::string text = io::csvRecord(
      {"target", "vertex", "fields", "stream", "start", "seconds", "runs", "factor", "layer"});
  for (const NetworkCost& cost : costs) {
    for (const Launch& launch : cost.timeline.launches) {
      std::string fields = io::jsonLine([&](io::JsonWriter& json) { json.value(launch.fields); });
      fields.erase(fields.rfind('}') + 1);
      text += io::csvRecord({cost.target.name(), titleOf(launch), fields, launch.stream,
                             fmt::format("{}", secondsOf(launch.start, cost.target)),
                             fmt::format("{}", secondsOf(launch.cycles(), cost.target)),
                             std::to_string(launch.runs), fmt::format("{}", launch.factor),
                             cost.layers.at(launch.sources.front()).name});
    }
  }
  return text;
}

std::string launchesTrace(std::initializer_list<const NetworkReport*> reports) {
  return traceOf([&](io::JsonWriter& json) {
    std::uint64_t process = 0;
    for (const NetworkReport* report : reports) {
      for (const NetworkCost& cost : report->costs) {
        TraceEvents events(json, ++process,
                           fmt::format("{} on {}", report->name, cost.target.name()),
                           cost.target.clockHz());
        const TimelineTracer tracer(events, cost);
      }
    }
  });
}

} // namespace vcost::commands
