package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what a pod asks of the topology for its own group, and its rank there. */
record MemberAnnotations(
    Map<String, String> annotations, Map<String, String> labels, Faults faults) {
  private static final Pattern SEGMENT = Pattern.compile("([0-9]{1,9}) +(within|near) +(\\S+)");
  static final int MAX_RANK = 1_000_000_000;

  /** Whether the pod says how its group lies, which replaces what others say of that. */
  boolean statesLayout() {
    return Stream.of(Keys.SEGMENTS, Keys.MEMBER_WITHIN, Keys.MEMBER_NEAR, Keys.MEMBER_GROUP)
        .anyMatch(annotations::containsKey);
  }

  /**
   * A pod that states no rank has its controller's index, or else the rank that it started with.
   */
  Member applyTo(Member plain, OptionalInt index, Optional<PlacementRecord> record) {
    Member member = read(Keys.SEGMENTS, text -> plain.withSegments(segments(text))).orElse(plain);
    member = read(Keys.MEMBER_WITHIN, GangAnnotations::name).map(member::withWithin).orElse(member);
    member = read(Keys.MEMBER_NEAR, GangAnnotations::name).map(member::withNear).orElse(member);
    member = read(Keys.MEMBER_GROUP, GangAnnotations::name).map(member::withGroup).orElse(member);
    Optional<Integer> offsetIndex = offset(index);
    return read(Keys.RANK, MemberAnnotations::rank)
        .or(() -> offsetIndex)
        .or(() -> record.flatMap(it -> it.rank().stream().boxed().findFirst()))
        .map(member::withRank)
        .orElse(member);
  }

  /** The index that a Job or a StatefulSet has given the pod. */
  OptionalInt index() {
    // These are not Berth's keys, so a value that is no index is passed over.
    return Stream.of(
            annotations.get(Keys.COMPLETION_INDEX),
            labels.get(Keys.COMPLETION_INDEX),
            labels.get(Keys.POD_INDEX))
        .filter(Objects::nonNull)
        .map(Ints::tryParse)
        .filter(number -> number != null && number >= 0 && number <= MAX_RANK)
        .mapToInt(Integer::intValue)
        .findFirst();
  }

  private Optional<Integer> offset(OptionalInt index) {
    int offset =
        read(
                Keys.RANK_OFFSET,
                text -> {
                  checkArgument(
                      index.isPresent(),
                      "is set but the pod has no index; use a Job with completionMode Indexed, or %s",
                      Keys.RANK);
                  return rank(text);
                })
            .orElse(0);
    return index.stream().mapToObj(number -> number + offset).findFirst();
  }

  private <T> Optional<T> read(String key, Function<String, T> reader) {
    return faults.parse(annotations, key, text -> reader.apply(text.strip()));
  }

  private static int rank(String text) {
    int rank = requireNonNullElse(Ints.tryParse(text), -1);
    checkArgument(
        rank >= 0 && rank <= MAX_RANK,
        "is %s; use a whole number from 0 to %s",
        quoted(text),
        MAX_RANK);
    return rank;
  }

  private static Segment[] segments(String text) {
    List<Segment> segments = new ArrayList<>();
    for (String item : Splitter.on(',').trimResults().split(text)) {
      Matcher parts = SEGMENT.matcher(item);
      checkArgument(
          parts.matches(),
          "is %s; use sizes and levels, widest first, such as \"16 within row, 4 near rack\"",
          quoted(text));
      int size = Integer.parseInt(parts.group(1));
      String level = GangAnnotations.name(parts.group(3));
      segments.add(
          parts.group(2).equals("within")
              ? Segment.within(size, level)
              : Segment.near(size, level));
    }
    return segments.toArray(Segment[]::new);
  }
}
