package dev.berth.simulator.replay;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Gpu;
import dev.berth.formats.internal.text.CsvText;
import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.internal.text.JsonText;
import dev.berth.gang.model.Gang;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes results for programs. Keys and columns are promised; later ones may be added. */
final class ResultData {
  private ResultData() {}

  static void writeJson(SimulationResult result, Writer out) throws IOException {
    Map<String, Object> policies = new LinkedHashMap<>();
    result.policies().forEach(policy -> policies.put(policy.name(), json(policy)));
    Map<String, Object> window = new LinkedHashMap<>();
    window.put("from", Durations.seconds(result.windowStart()));
    window.put("to", Durations.seconds(result.windowEnd()));
    window.put("jobs", result.jobsInWindow());
    Map<String, @Nullable Object> document = new LinkedHashMap<>();
    document.put("nodes", result.input().nodes().size());
    document.put("gpus", result.input().capacity() / Gpu.WHOLE);
    document.put("jobs", result.input().jobs().size());
    document.put("start", Durations.seconds(result.start()));
    document.put("step", Durations.seconds(result.step()));
    document.put("offeredLoad", numberOrNull(result.offeredLoad()));
    document.put("window", window);
    document.put("policies", policies);
    out.write(JsonText.of(document));
    out.write('\n');
  }

  private static Map<String, @Nullable Object> json(PolicyResult policy) {
    Map<String, @Nullable Object> json = new LinkedHashMap<>();
    for (Metric metric : Metric.values()) {
      json.put(metric.key, numberOrNull(policy.get(metric)));
    }
    json.put("bySize", mapValues(policy.waitsBySize(), ResultData::figures));
    json.put("byQueue", mapValues(policy.waitsByQueue(), ResultData::figures));
    json.put("byTenant", mapValues(policy.waitsByTenant(), ResultData::figures));
    json.put("byUser", mapValues(policy.waitsByUser(), ResultData::figures));
    json.put("fairShareReceived", mapValues(policy.fairShareReceived(), ResultData::number));
    json.put("locality", mapValues(policy.locality(), ResultData::number));
    json.put("reasons", mapValues(policy.reasons(), ResultData::number));
    Map<String, List<BigDecimal>> timeline = new LinkedHashMap<>();
    timeline.put("allocated", numbers(policy.allocatedOverTime()));
    timeline.put("fragmented", numbers(policy.fragmentedOverTime()));
    timeline.put("backlog", numbers(policy.backlogOverTime()));
    timeline.put("held", numbers(policy.heldOverTime()));
    json.put("timeline", timeline);
    return json;
  }

  private static Map<String, Number> figures(Waits waits) {
    Map<String, Number> figures = new LinkedHashMap<>();
    figures.put(Metric.FINISHED.key, waits.jobs());
    figures.put(Metric.MEAN_WAIT.key, Durations.seconds(waits.mean()));
    figures.put(Metric.P95_WAIT.key, Durations.seconds(waits.percentile(95)));
    figures.put(Metric.MAX_WAIT.key, Durations.seconds(waits.percentile(100)));
    return figures;
  }

  static void writeSummary(SimulationResult result, Writer out) throws IOException {
    CsvText.writeRow(out, List.of("policy", "metric", "by", "group", "value"));
    for (PolicyResult policy : result.policies()) {
      String name = policy.name();
      for (Metric metric : Metric.values()) {
        CsvText.writeRow(out, List.of(name, metric.key, "", "", cell(policy.get(metric))));
      }
      writeWaits(out, name, "size", policy.waitsBySize());
      writeWaits(out, name, "queue", policy.waitsByQueue());
      writeWaits(out, name, "tenant", policy.waitsByTenant());
      writeWaits(out, name, "user", policy.waitsByUser());
      writeShares(out, name, "fairShareReceived", "queue", policy.fairShareReceived());
      writeShares(out, name, "locality", "level", policy.locality());
      writeShares(out, name, "reasons", "reason", policy.reasons());
    }
  }

  private static void writeWaits(Writer out, String policy, String by, Map<String, Waits> groups)
      throws IOException {
    for (var group : groups.entrySet()) {
      for (var figure : figures(group.getValue()).entrySet()) {
        CsvText.writeRow(
            out, List.of(policy, figure.getKey(), by, group.getKey(), figure.getValue()));
      }
    }
  }

  private static void writeShares(
      Writer out, String policy, String metric, String by, Map<?, Double> shares)
      throws IOException {
    for (var share : shares.entrySet()) {
      CsvText.writeRow(out, List.of(policy, metric, by, share.getKey(), number(share.getValue())));
    }
  }

  static void writeTimeline(SimulationResult result, Writer out) throws IOException {
    CsvText.writeRow(out, List.of("policy", "time", "allocated", "fragmented", "backlog", "held"));
    for (PolicyResult policy : result.policies()) {
      for (int i = 0; i < policy.allocatedOverTime().size(); i++) {
        CsvText.writeRow(
            out,
            List.of(
                policy.name(),
                Durations.seconds(result.start().plus(result.step().multipliedBy(i))),
                number(policy.allocatedOverTime().get(i)),
                number(policy.fragmentedOverTime().get(i)),
                number(policy.backlogOverTime().get(i)),
                number(policy.heldOverTime().get(i))));
      }
    }
  }

  static void writeOutcomes(SimulationResult result, Writer out) throws IOException {
    out.write(
        "policy,job,queue,tenant,pods,gpus,state,arrival,start,finish,wait,evictions,"
            + "lost_gpu_hours,reason,message,moves,failures,completion,slowdown,user\n");
    for (PolicyResult policy : result.policies()) {
      for (JobResult job : policy.jobs()) {
        Gang gang = job.job().gang();
        CsvText.writeRow(
            out,
            List.of(
                policy.name(),
                gang.name(),
                gang.queue(),
                gang.tenant().orElse(""),
                gang.members().size(),
                number((double) ReplayInput.cards(gang) / Gpu.WHOLE),
                job.state().name().toLowerCase(Locale.ROOT),
                Durations.seconds(job.job().arrival()),
                moment(job.start()),
                moment(job.finish()),
                Durations.seconds(job.waited()),
                job.evictions(),
                number(job.lostGpuHours()),
                job.reason().map(reason -> reason.code().name()).orElse(""),
                job.reason().map(Reason::message).orElse(""),
                job.moves(),
                job.failures(),
                moment(job.completion()),
                cell(job.slowdown()),
                gang.user()));
      }
    }
  }

  private static @Nullable BigDecimal numberOrNull(OptionalDouble value) {
    return value.isPresent() ? number(value.getAsDouble()) : null;
  }

  private static Object cell(OptionalDouble value) {
    return value.isPresent() ? number(value.getAsDouble()) : "";
  }

  private static Object moment(Optional<Duration> time) {
    return time.<Object>map(Durations::seconds).orElse("");
  }

  private static <V> Map<String, Object> mapValues(Map<?, V> map, Function<V, Object> convert) {
    Map<String, Object> converted = new LinkedHashMap<>();
    map.forEach((key, value) -> converted.put(key.toString(), convert.apply(value)));
    return converted;
  }

  private static List<BigDecimal> numbers(List<Double> values) {
    return values.stream().map(ResultData::number).toList();
  }

  private static BigDecimal number(double value) {
    return BigDecimal.valueOf(value).setScale(3, RoundingMode.HALF_UP).stripTrailingZeros();
  }
}
