package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElseGet;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Range;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads fields that Kubernetes leaves out when they are empty. */
public final class Fields {
  private static final int MAX_QUOTED = 80;
  private static final Range<Instant> TIMES =
      Range.closedOpen(
          Instant.parse("0000-01-01T00:00:00Z"), Instant.parse("+10000-01-01T00:00:00Z"));

  private Fields() {}

  static <T> List<T> orEmpty(@Nullable List<T> list) {
    return list == null ? List.of() : list.stream().filter(Objects::nonNull).toList();
  }

  /** A key with a null value, as in YAML's {@code key:}, has the empty text. */
  static Map<String, String> orEmpty(@Nullable Map<String, String> map) {
    if (map == null) {
      return Map.of();
    }
    Map<String, String> copy = new LinkedHashMap<>();
    map.forEach((key, value) -> copy.put(key, nullToEmpty(value)));
    return copy;
  }

  static ObjectMeta metadata(HasMetadata object) {
    return requireNonNullElseGet(object.getMetadata(), ObjectMeta::new);
  }

  static String namespace(ObjectMeta metadata) {
    return isNullOrEmpty(metadata.getNamespace()) ? "default" : metadata.getNamespace();
  }

  static PodSpec spec(io.fabric8.kubernetes.api.model.Pod pod) {
    return requireNonNullElseGet(pod.getSpec(), PodSpec::new);
  }

  static String text(@Nullable Quantity quantity) {
    return quantity == null ? "0" : quantity.getAmount() + nullToEmpty(quantity.getFormat());
  }

  /** A user's text as a short piece of a one-line message. */
  public static String quoted(@Nullable String text) {
    String cut = Ascii.truncate(nullToEmpty(text), MAX_QUOTED, "...");
    return '"' + CharMatcher.javaIsoControl().replaceFrom(cut, ' ') + '"';
  }

  /** Whether the year has four digits, as in Kubernetes. Later times could overflow. */
  static boolean isPlausible(Instant time) {
    return TIMES.contains(time);
  }

  static Optional<Instant> time(String text) {
    try {
      return Optional.of(Instant.parse(text)).filter(Fields::isPlausible);
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  /** Returns a mapping's values as text, in a map that may be changed. */
  static Map<String, String> texts(JsonNode mapping) {
    Map<String, String> texts = new LinkedHashMap<>();
    mapping.forEachEntry((key, value) -> texts.put(key, value.asString("")));
    return texts;
  }
}
