package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import dev.berth.formats.internal.tree.Syntax;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLFactory;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * Reads the YAML inside annotations, and PodGroups. A bad value throws {@link
 * IllegalArgumentException}.
 */
final class AnnotationYaml {
  /** Kubernetes' limit on all of an object's annotations. */
  private static final int MAX_LENGTH = 256 << 10;

  private static final int MAX_DEPTH = 32;
  private static final YAMLMapper YAML =
      new YAMLMapper(
          YAMLFactory.builder()
              .loadSettings(Syntax.yaml().build())
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
              .build());

  private AnnotationYaml() {}

  static JsonNode mapping(String yaml) {
    checkArgument(yaml.length() <= MAX_LENGTH, "is too long; the limit is 256 KiB");
    JsonNode tree;
    try {
      tree = YAML.readTree(yaml);
    } catch (RuntimeException e) {
      // The YAML parser lets several kinds of exception through.
      throw new IllegalArgumentException("is " + Syntax.problem("YAML", e), e);
    }
    checkArgument(tree.isObject(), "is %s; write keys and values in YAML", quoted(yaml));
    return tree;
  }

  static boolean absent(JsonNode value) {
    return value.isMissingNode() || value.isNull();
  }

  /** The key that is present, of a name and its earlier spelling. */
  static String spelling(JsonNode parent, String key, String oldKey) {
    return absent(parent.path(key)) && !absent(parent.path(oldKey)) ? oldKey : key;
  }

  /** Empty if absent. */
  static String text(JsonNode parent, String key) {
    JsonNode value = parent.path(key);
    checkArgument(!value.isContainer(), "%s is %s; use a name", key, quoted(value.toString()));
    return absent(value) ? "" : value.asString().strip();
  }

  /** An absent number is zero. */
  static int number(JsonNode parent, String key, int least, int most) {
    JsonNode value = parent.path(key);
    String text = value.isContainer() ? value.toString() : text(parent, key);
    Integer number = absent(value) ? Integer.valueOf(0) : Ints.tryParse(text);
    if (number == null || number < least || number > most) {
      throw new IllegalArgumentException(
          "%s is %s; use a whole number from %d to %d"
              .formatted(key, absent(value) ? "missing" : quoted(text), least, most));
    }
    return number;
  }

  /** False if absent. HiveD reads YAML 1.1, which has yes and no. */
  static boolean flag(JsonNode parent, String key) {
    String text = text(parent, key);
    return switch (Ascii.toLowerCase(text)) {
      case "true", "yes", "on" -> true;
      case "", "false", "no", "off" -> false;
      default ->
          throw new IllegalArgumentException(key + " is " + quoted(text) + "; use true or false");
    };
  }
}
