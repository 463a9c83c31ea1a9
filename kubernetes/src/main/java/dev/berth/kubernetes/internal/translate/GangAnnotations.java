package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import dev.berth.formats.internal.text.Durations;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Reads a gang's settings from Berth's annotations, which override HiveD's and a PodGroup's. */
final class GangAnnotations {
  private static final int MAX_NAME = 317;

  private final Map<String, String> annotations;
  private final Faults faults;

  GangAnnotations(Map<String, String> annotations, Faults faults) {
    this.annotations = annotations;
    this.faults = faults;
  }

  Optional<String> gang() {
    return read(Keys.GANG, GangAnnotations::name);
  }

  Optional<String> role() {
    return read(Keys.ROLE, GangAnnotations::name);
  }

  Optional<Instant> checkpointedAt() {
    return read(Keys.CHECKPOINTED_AT, GangAnnotations::instant);
  }

  void applyTo(Gang.Builder gang, boolean alone, String role) {
    read(Keys.QUEUE, GangAnnotations::name).ifPresent(gang::queue);
    read(Keys.USER, GangAnnotations::name).ifPresent(gang::user);
    read(Keys.TENANT, GangAnnotations::name).ifPresent(gang::tenant);
    read(Keys.WITHIN, GangAnnotations::name).ifPresent(gang::within);
    read(Keys.NEAR, GangAnnotations::name).ifPresent(gang::near);
    read(Keys.MOVABLE, text -> movable(text, alone)).ifPresent(gang::movable);
    read(Keys.EXCLUSIVE, GangAnnotations::name).ifPresent(gang::exclusive);
    read(Keys.RUNTIME, GangAnnotations::time).ifPresent(gang::runtime);
    read(Keys.MIN_MEMBER, text -> count(text, 1, alone)).ifPresent(gang::minMember);
    read(
            Keys.ROLE_MIN,
            text -> {
              checkArgument(!role.isEmpty(), "is set for no role; add %s", Keys.ROLE);
              return count(text, 0, alone);
            })
        .ifPresent(minimum -> gang.roleMinimum(role, minimum));
  }

  private <T> Optional<T> read(String key, Function<String, T> reader) {
    return faults.parse(annotations, key, text -> reader.apply(text.strip()));
  }

  static String name(String text) {
    checkArgument(
        !text.isEmpty()
            && text.length() <= MAX_NAME
            && CharMatcher.javaIsoControl().or(CharMatcher.is('#')).matchesNoneOf(text),
        "is %s; use a name of 1 to %s characters, on one line and without #",
        quoted(text),
        MAX_NAME);
    return text;
  }

  static int count(String text, int least, boolean alone) {
    int count = requireNonNullElse(Ints.tryParse(text), -1);
    checkArgument(
        count >= least && count <= Gang.MAX_MEMBERS,
        "is %s; use a whole number from %s to %s",
        quoted(text),
        least,
        Gang.MAX_MEMBERS);
    checkArgument(
        !alone || count <= 1, "is %s but the pod is in no gang; add %s", count, Keys.GANG);
    return count;
  }

  private static boolean movable(String text, boolean alone) {
    checkArgument(
        text.equals("true") || text.equals("false"),
        "is %s; use \"true\" or \"false\"",
        quoted(text));
    checkArgument(
        !alone || text.equals("false"),
        "is true but the pod is in no gang, so its replacement could not be recognised; add %s",
        Keys.GANG);
    return text.equals("true");
  }

  private static Instant instant(String text) {
    Optional<Instant> time = Fields.time(text);
    checkArgument(
        time.isPresent(),
        "is %s; use an RFC 3339 time, such as 2026-01-31T08:00:00Z",
        quoted(text));
    return time.orElseThrow();
  }

  private static Duration time(String text) {
    Duration time = Durations.parse(text).orElse(Duration.ZERO);
    checkArgument(
        !time.isZero(),
        "is %s; use a time with its unit, such as 90s, 10m, 1h30m or 2d, up to 100 years",
        quoted(text));
    return time;
  }
}
