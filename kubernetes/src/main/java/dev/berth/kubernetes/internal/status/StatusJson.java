package dev.berth.kubernetes.internal.status;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.kubernetes.internal.translate.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One queue or job as JSON. The keys are promised. */
final class StatusJson {
  private StatusJson() {}

  static Map<String, Object> queue(QueueLine queue) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", queue.usage().name());
    json.put("guaranteed", amounts(queue.usage().guaranteed()));
    json.put("max", amounts(queue.usage().max()));
    json.put("used", amounts(queue.usage().used()));
    json.put("runningJobs", queue.runningJobs());
    json.put("waitingJobs", queue.waitingJobs());
    json.put("waitingPods", queue.usage().waitingPods());
    json.put("dominantShare", JsonViews.score(queue.usage().dominantShare()));
    json.put("fairShare", JsonViews.score(queue.usage().fairShare()));
    return json;
  }

  private static Map<String, Long> amounts(Resources resources) {
    Map<String, Long> json = new TreeMap<>();
    resources.names().forEach(resource -> json.put(resource.name(), resources.get(resource)));
    return json;
  }

  static Map<String, Object> job(JobDetail job, Optional<Instant> start, Instant now) {
    List<Placement> placements = job.status().map(GangStatus::placements).orElse(List.of());
    List<String> waiting = job.status().map(GangStatus::waiting).orElse(List.of());
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", job.line().name());
    json.put("queue", job.line().queue());
    json.putAll(
        JsonViews.job(
            job.line().phase(),
            job.status().map(GangStatus::guaranteed).orElse(false),
            JsonViews.holding(placements),
            JsonViews.reserved(placements),
            Stream.concat(waiting.stream(), job.refused().stream()).toList(),
            job.reasons(),
            Names::withoutUid));
    job.status()
        .ifPresent(
            status -> {
              json.put("priority", status.priority());
              json.put("minimum", status.minimum());
              json.put("fitted", status.fitted());
            });
    job.line().position().ifPresent(position -> json.put("position", position));
    start.ifPresent(
        time -> {
          json.put("expectedStart", Duration.between(now, time).toSeconds());
          json.put("expectedStartAt", time.toString());
        });
    return json;
  }
}
