package dev.berth.formats.trace;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Makes a job of its rows, one for each role. The first row has the job's own columns. */
final class JobRows {
  private static final Pattern PRIORITY = Pattern.compile("[+-]?\\d{1,9}(\\.00?)?");
  private static final Duration SHORTEST = Duration.ofSeconds(1);

  private JobRows() {}

  static TraceJob job(List<CsvRow> rows, String name, Duration arrival) {
    CsvRow first = rows.get(0);
    checkAgreement(rows);
    int priority = priority(first);
    Gang.Builder gang = Gang.builder(name).priority(priority).movable(flag(first, "movable"));
    addMembers(gang, name, rows);
    ifNamed(first, "queue", gang::queue);
    ifNamed(first, "user", gang::user);
    ifNamed(first, "tenant", gang::tenant);
    ifNamed(first, "within", gang::within);
    ifNamed(first, "near", gang::near);
    if (first.has("estimate")) {
      gang.runtime(positiveTime(first, "estimate"));
    }
    Duration duration = TimeCells.length(first, "duration");
    TraceJob job = TraceJob.of(gang.build(), arrival, duration.isZero() ? SHORTEST : duration);
    return first.has("checkpoint") ? job.withCheckpoint(positiveTime(first, "checkpoint")) : job;
  }

  static int pods(CsvRow row) {
    return row.has("pods") ? (int) row.number("pods", 1, Gang.MAX_MEMBERS) : 1;
  }

  private static void checkAgreement(List<CsvRow> rows) {
    CsvRow first = rows.get(0);
    for (CsvRow row : rows.subList(1, rows.size())) {
      for (String column : JobColumns.OF_JOB) {
        if (row.has(column) && !row.text(column).equals(first.text(column))) {
          throw row.fault(
              column,
              "leave it empty or repeat line %d, the job's first row".formatted(first.line()));
        }
      }
    }
  }

  private static void addMembers(Gang.Builder gang, String name, List<CsvRow> rows) {
    boolean elastic = rows.stream().anyMatch(row -> minimum(row) < pods(row));
    int members = 0;
    int least = 0;
    for (CsvRow row : rows) {
      int count = pods(row);
      if (members + count > Gang.MAX_MEMBERS) {
        throw row.fault("pods", "a job has at most " + Gang.MAX_MEMBERS + " pods, so split it");
      }
      Member member = Member.of(pod(row, name)).withEvictable(!flag(row, "protected"));
      member = row.has("role") ? member.withRole(row.name("role").intern()) : member;
      for (int i = 0; i < count; i++) {
        gang.member(member.withPod(member.pod().withName(name + "-" + members++)));
      }
      least += minimum(row);
      if (elastic && rows.size() > 1) {
        gang.roleMinimum(member.role(), minimum(row));
      }
    }
    if (least == 0) {
      throw rows.get(0).fault("min_pods", "a job needs at least one pod to start");
    }
    if (elastic) {
      gang.minMember(least);
    }
  }

  private static int minimum(CsvRow row) {
    return row.has("min_pods") ? (int) row.number("min_pods", pods(row)) : pods(row);
  }

  private static Pod pod(CsvRow row, String name) {
    Pod.Builder pod = Pod.builder(name);
    long cpu = AmountCells.cpu(row);
    if (cpu > 0) {
      pod.request(Resource.CPU, cpu);
    }
    long memory = AmountCells.memory(row);
    if (memory > 0) {
      pod.request(Resource.MEMORY, memory);
    }
    long gpus = AmountCells.gpus(row, Gpu.MAX_PER_NODE, "each pod");
    if (gpus > 0) {
      GpuClaim claim =
          gpus < Gpu.WHOLE ? GpuClaim.share((int) gpus) : GpuClaim.whole((int) (gpus / Gpu.WHOLE));
      pod.gpuClaim(claim.withModels(row.list("gpu_models")));
    }
    return pod.build();
  }

  private static int priority(CsvRow row) {
    if (!row.has("priority")) {
      return 0;
    }
    String text = row.decimal("priority");
    if (!PRIORITY.matcher(text).matches()) {
      throw row.fault("priority", "write a whole number of up to nine digits");
    }
    return (int) Double.parseDouble(text);
  }

  private static boolean flag(CsvRow row, String column) {
    return switch (row.text(column).toLowerCase(Locale.ROOT)) {
      case "true", "yes", "1" -> true;
      case "false", "no", "0", "" -> false;
      default -> throw row.fault(column, "write true or false");
    };
  }

  private static Duration positiveTime(CsvRow row, String column) {
    Duration time = TimeCells.length(row, column);
    if (time.isZero()) {
      throw row.fault(column, "write a time of 1ms or more");
    }
    return time;
  }

  private static void ifNamed(CsvRow row, String column, Consumer<String> setter) {
    if (row.has(column)) {
      setter.accept(row.name(column).intern());
    }
  }
}
