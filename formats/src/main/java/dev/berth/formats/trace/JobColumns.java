package dev.berth.formats.trace;

import com.google.common.collect.Maps;
import dev.berth.core.internal.text.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The columns of the CSV of jobs. */
final class JobColumns {
  private static final List<String> TIMES = List.of("arrival", "duration");
  private static final List<String> OF_ROLE =
      List.of("role", "pods", "min_pods", "gpus", "gpu_models", "cpu", "memory", "protected");
  private static final List<String> SETTINGS =
      List.of(
          "queue",
          "tenant",
          "priority",
          "within",
          "near",
          "estimate",
          "checkpoint",
          "movable",
          "user");

  static final List<String> REQUIRED = List.of("name", "arrival", "duration", "gpus");

  /** Those on which the rows of one job must agree. */
  static final List<String> OF_JOB = Stream.of(TIMES, SETTINGS).flatMap(List::stream).toList();

  /** In the order in which they are written. */
  static final List<String> ALL =
      Stream.of(List.of("name"), TIMES, OF_ROLE, SETTINGS).flatMap(List::stream).toList();

  /** Those, and what other tools' tables state in place of a duration and pods. */
  static final List<String> FIELDS =
      Stream.concat(ALL.stream(), Stream.of("start", "end", "nodes")).toList();

  static final Map<String, Integer> POSITIONS = Maps.toMap(FIELDS, FIELDS::indexOf);

  /** Files from before the column user may have others that look like it, such as users. */
  private static final List<String> SPELL_CHECKED =
      ALL.stream().filter(column -> !column.equals("user")).toList();

  /** What other tools call some columns. */
  private static final Map<String, String> OTHER_NAMES =
      Map.of(
          "runtime",
          "estimate",
          "replicas",
          "pods",
          "num_pods",
          "pods",
          "workers",
          "pods",
          "min_member",
          "min_pods",
          "mem",
          "memory",
          "team",
          "queue");

  private JobColumns() {}

  /** Other columns are ignored, but a misspelt one would silently change the jobs. */
  static Optional<String> checkColumn(String column) {
    return column.isEmpty() || ALL.contains(column) || column.startsWith("x_")
        ? Optional.empty()
        : Optional.ofNullable(OTHER_NAMES.get(column))
            .or(() -> Spelling.closest(column, SPELL_CHECKED))
            .map(
                "unknown column; did you mean \"%s\"? Begin its name with x_ to have it ignored"
                    ::formatted);
  }
}
