package dev.berth.formats.trace;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Makes a job of its rows, one for each role. The first row has the job's own columns. */
final class JobRows {
  private static final Pattern PRIORITY = Pattern.compile("[+-]?\\d{1,9}(\\.00?)?");
  private static final long MEBIBYTE = 1 << 20;

  private JobRows() {}

  static TraceJob job(List<CsvRow> rows) {
    CsvRow first = rows.get(0);
    checkAgreement(rows);
    String name = first.name("name");
    int priority = priority(first);
    Gang.Builder gang = Gang.builder(name).priority(priority);
    addMembers(gang, name, rows);
    ifNamed(first, "queue", gang::queue);
    ifNamed(first, "tenant", gang::tenant);
    ifNamed(first, "within", gang::within);
    ifNamed(first, "near", gang::near);
    if (first.has("estimate")) {
      gang.runtime(positiveTime(first, "estimate"));
    }
    TraceJob job =
        TraceJob.of(gang.build(), first.time("arrival"), positiveTime(first, "duration"));
    return first.has("checkpoint") ? job.withCheckpoint(positiveTime(first, "checkpoint")) : job;
  }

  static int pods(CsvRow row) {
    return row.has("pods") ? (int) row.number("pods", 1, Gang.MAX_MEMBERS) : 1;
  }

  private static void checkAgreement(List<CsvRow> rows) {
    CsvRow first = rows.get(0);
    Set<String> roles = new HashSet<>(Set.of(first.text("role")));
    for (CsvRow row : rows.subList(1, rows.size())) {
      if (!first.has("role") || !row.has("role") || !roles.add(row.text("role"))) {
        throw row.fault(
            "name",
            "line %d has that name too, so rename one or give each row its own role"
                .formatted(first.line()));
      }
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
      Member member = Member.of(pod(row, name)).withEvictable(!isProtected(row));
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
    long cpu = row.has("cpu") ? amount(row, "cpu", Resource.CPU, "cores, as in 4 or 500m") : 0;
    if (cpu > 0) {
      pod.request(Resource.CPU, cpu);
    }
    String bytes = "an amount with its unit, as in 512Mi or 32Gi";
    long memory = row.has("memory") ? amount(row, "memory", Resource.MEMORY, bytes) : 0;
    if (memory > 0) {
      if (memory < MEBIBYTE) {
        throw row.fault("memory", "write " + bytes + ", of 1Mi or more");
      }
      pod.request(Resource.MEMORY, memory);
    }
    String cards = "0 to " + Gpu.MAX_PER_NODE + " whole cards for each pod, or a share below 1";
    long gpus = amount(row, "gpus", Resource.GPU, cards);
    if (gpus > (long) Gpu.MAX_PER_NODE * Gpu.WHOLE || (gpus > Gpu.WHOLE && gpus % Gpu.WHOLE != 0)) {
      throw row.fault("gpus", "write " + cards);
    }
    if (gpus > 0) {
      GpuClaim claim =
          gpus < Gpu.WHOLE ? GpuClaim.share((int) gpus) : GpuClaim.whole((int) (gpus / Gpu.WHOLE));
      pod.gpuClaim(claim.withModels(row.list("gpu_models")));
    }
    return pod.build();
  }

  private static long amount(CsvRow row, String column, Resource resource, String form) {
    try {
      return resource.parse(row.decimal(column));
    } catch (IllegalArgumentException e) {
      throw row.fault(column, "write " + form);
    }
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

  private static boolean isProtected(CsvRow row) {
    return switch (row.text("protected").toLowerCase(Locale.ROOT)) {
      case "true", "yes", "1" -> true;
      case "false", "no", "0", "" -> false;
      default -> throw row.fault("protected", "write true or false");
    };
  }

  private static Duration positiveTime(CsvRow row, String column) {
    Duration time = row.time(column);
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
