package dev.berth.formats.trace;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.text.CsvText;
import dev.berth.formats.internal.text.Durations;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes Berth's CSV of jobs, whose columns {@code docs/traces.md} lists. A file is
 * UTF-8, and has at most 32 MiB, 200,000 rows and 400,000 pods. Thread-safe; each call takes time
 * and memory linear in the pods.
 */
public final class JobTrace {
  private JobTrace() {}

  /**
   * Reads the jobs in the order of their first rows. Their pods are named {@code <job>-<n>}, from
   * 0. It takes all that a plain {@link TraceReader} does, and drops the notes.
   *
   * @throws InputException if the file is unreadable, malformed or past a limit
   */
  public static List<TraceJob> read(Path file) {
    return TraceReader.create().read(file).jobs();
  }

  /**
   * Writes jobs that {@link #read} gives back equal, if they are within its limits. The writer
   * stays open.
   *
   * @throws IllegalArgumentException before anything is written, if a job has something that the
   *     columns cannot hold, such as an affinity or pods not named {@code <job>-<n>}
   */
  public static void write(List<TraceJob> jobs, Writer out) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    for (TraceJob job : jobs) {
      List<List<Object>> own = rows(job);
      checkArgument(
          readsBack(own, job),
          "job \"%s\" has something that the CSV of jobs cannot hold; leave it out",
          job.gang().name());
      rows.addAll(own);
    }
    CsvText.writeRow(out, JobColumns.ALL);
    for (List<Object> row : rows) {
      CsvText.writeRow(out, row);
    }
  }

  private static boolean readsBack(List<List<Object>> rows, TraceJob job) {
    List<CsvRow> read =
        rows.stream()
            .map(row -> row.stream().map(JobTrace::asRead).toList())
            .map(cells -> new CsvRow("", 0, JobColumns.POSITIONS, cells, Map.of()))
            .toList();
    try {
      return JobRows.job(read, read.get(0).name("name"), job.arrival()).equals(job);
    } catch (InputException e) {
      return false;
    }
  }

  private static String asRead(Object cell) {
    return cell instanceof String text ? CsvText.guard(text).strip() : cell.toString();
  }

  private static List<List<Object>> rows(TraceJob job) {
    Map<String, List<Member>> byRole = new LinkedHashMap<>();
    for (Member member : job.gang().members()) {
      byRole.computeIfAbsent(member.role(), role -> new ArrayList<>()).add(member);
    }
    return byRole.values().stream().map(members -> row(job, members)).toList();
  }

  private static List<Object> row(TraceJob job, List<Member> members) {
    Gang gang = job.gang();
    Member member = members.get(0);
    Pod pod = member.pod();
    int minimum =
        gang.roleMinimums().getOrDefault(member.role(), gang.minMember().orElse(members.size()));
    return List.of(
        gang.name(),
        time(job.arrival()),
        time(job.duration()),
        member.role(),
        members.size(),
        minimum == members.size() ? "" : minimum,
        Resource.GPU.format(pod.requests().get(Resource.GPU)),
        String.join(
            "|", pod.gpuClaims().stream().flatMap(claim -> claim.models().stream()).toList()),
        amount(pod, Resource.CPU),
        amount(pod, Resource.MEMORY),
        member.evictable() ? "" : "true",
        gang.queue(),
        gang.tenant().orElse(""),
        gang.priority(),
        gang.within().orElse(""),
        gang.near().orElse(""),
        gang.runtime().map(JobTrace::time).orElse(""),
        job.checkpoint().map(JobTrace::time).orElse(""),
        gang.movable() ? "true" : "",
        gang.user());
  }

  private static String amount(Pod pod, Resource resource) {
    long amount = pod.requests().get(resource);
    return amount == 0 ? "" : resource.format(amount);
  }

  private static String time(Duration time) {
    BigDecimal seconds = Durations.seconds(time);
    return seconds.toPlainString() + (seconds.scale() > 0 ? "s" : "");
  }
}
