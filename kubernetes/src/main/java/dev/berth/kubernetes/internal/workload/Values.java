package dev.berth.kubernetes.internal.workload;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import tools.jackson.databind.JsonNode;

/** Reads an owner's fields. In a file that was read from YAML, numbers and flags are text. */
public final class Values {
  /** Sums and products stop here, far above the size of any gang. */
  static final int MAX = 1_000_000_000;

  private Values() {}

  public static String text(JsonNode parent, String pointer) {
    return parent.at(pointer).asString("");
  }

  public static String name(JsonNode object) {
    return text(object, "/metadata/name");
  }

  public static String annotation(JsonNode object, String key) {
    return object.at("/metadata/annotations").path(key).asString("");
  }

  public static boolean flag(JsonNode parent, String pointer) {
    return text(parent, pointer).equals("true");
  }

  public static int count(JsonNode parent, String pointer, int usual) {
    JsonNode value = parent.at(pointer);
    if (value.isMissingNode() || value.isNull()) {
      return usual;
    }
    return count(pointer.substring(1).replace('/', '.'), value.asString("{...}"));
  }

  static int count(String place, String text) {
    Integer count = Ints.tryParse(text.strip());
    if (count == null || count < 0) {
      throw new IllegalArgumentException(
          "%s: is %s; use a whole number, zero or more"
              .formatted(
                  place, count == null ? '"' + Ascii.truncate(text, 40, "...") + '"' : count));
    }
    return Math.min(count, MAX);
  }

  static int times(int a, int b) {
    return (int) Math.min((long) a * b, MAX);
  }

  public static int plus(int a, int b) {
    return (int) Math.min((long) a + b, MAX);
  }
}
