package dev.berth.kubernetes.internal.api;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.berth.kubernetes.internal.wire.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The calls about one Job. Each checks its UID, so that none reaches a later Job of its name. */
public record JobCalls(String namespace, String name, String uid) {
  private static final int MAX_TRIES = 5;
  private static final Pattern INDEXES = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

  /**
   * A pod that has succeeded without its Job's finalizer.
   *
   * @param afterSignal whether it had been told to stop by then
   * @param mayBeCounted whether an earlier call may have counted it
   */
  public record Success(
      String podUid, OptionalInt index, boolean afterSignal, boolean mayBeCounted) {}

  /**
   * Adds to the Job's status what its controller would have, had the pods kept their finalizers.
   *
   * @param completed is given the indexes that this completes
   */
  public Api.Answer count(Api api, List<Success> successes, Set<Integer> completed) {
    String path = Api.path("apis/batch/v1", namespace, "jobs", name) + "/status";
    for (int tries = 1; ; tries++) {
      completed.clear();
      Api.Answer read = api.call("GET", path, null);
      if (!read.ok()) {
        return read;
      }
      JsonNode job = Json.tree(read.body());
      List<Success> due = successes.stream().filter(success -> counts(job, success)).toList();
      Map<String, Object> status =
          text(job, "/spec/completionMode").equals("Indexed")
              ? withIndexes(job, due, completed)
              : withPods(job, due);
      if (status.isEmpty()) {
        return read;
      }
      Map<String, String> version =
          Map.of("resourceVersion", text(job, "/metadata/resourceVersion"));
      Api.Answer answer =
          api.call(Api.MERGE_PATCH, path, Json.text(Map.of("metadata", version, "status", status)));
      if (answer.status() != 409 || tries == MAX_TRIES) {
        return answer;
      }
    }
  }

  /**
   * A clean exit on a signal may mean only that a checkpoint was saved. So the controller takes it
   * for a success only if the Job waits for its deleted pods to end.
   */
  private boolean counts(JsonNode job, Success success) {
    return text(job, "/metadata/uid").equals(uid)
        && (!success.afterSignal || text(job, "/spec/podReplacementPolicy").equals("Failed"))
        && job.at("/status/conditions")
            .valueStream()
            .filter(it -> text(it, "/status").equals("True"))
            .noneMatch(it -> Set.of("Complete", "Failed").contains(text(it, "/type")));
  }

  private static Map<String, Object> withIndexes(
      JsonNode job, List<Success> successes, Set<Integer> completed) {
    RangeSet<Integer> failed = indexes(text(job, "/status/failedIndexes"));
    successes.stream()
        .flatMapToInt(success -> success.index.stream())
        .filter(index -> index < job.at("/spec/completions").asInt(0) && !failed.contains(index))
        .forEach(completed::add);
    RangeSet<Integer> all = indexes(text(job, "/status/completedIndexes"));
    if (completed.stream().allMatch(all::contains)) {
      return Map.of();
    }
    completed.forEach(index -> all.add(Range.closedOpen(index, index + 1)));
    StringJoiner list = new StringJoiner(",");
    int count = 0;
    for (Range<Integer> range : all.asRanges()) {
      int first = range.lowerEndpoint();
      int last = range.upperEndpoint() - 1;
      list.add(first == last ? Integer.toString(first) : first + "-" + last);
      count += last - first + 1;
    }
    return Map.of("completedIndexes", list.toString(), "succeeded", count);
  }

  /** Reads a list such as {@code 1,3-5}, which the API server has checked. */
  private static RangeSet<Integer> indexes(String list) {
    RangeSet<Integer> indexes = TreeRangeSet.create();
    INDEXES
        .matcher(list)
        .results()
        .map(
            it ->
                Range.closedOpen(
                    Integer.parseInt(it.group(1)),
                    Integer.parseInt(it.group(it.group(2) == null ? 1 : 2)) + 1))
        .forEach(indexes::add);
    return indexes;
  }

  /** The controller moves these into a counter, so one that was added twice would count twice. */
  private static Map<String, Object> withPods(JsonNode job, List<Success> successes) {
    Set<String> uids = new LinkedHashSet<>();
    job.at("/status/uncountedTerminatedPods/succeeded").forEach(it -> uids.add(it.asString("")));
    return uids.addAll(
            successes.stream().filter(it -> !it.mayBeCounted).map(Success::podUid).toList())
        ? Map.of("uncountedTerminatedPods", Map.of("succeeded", uids))
        : Map.of();
  }

  private static String text(JsonNode object, String pointer) {
    return object.at(pointer).asString("");
  }
}
