package dev.berth.kubernetes.internal.dump;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import dev.berth.core.internal.text.Spelling;
import dev.berth.formats.InputException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLAnchorReplayingFactory;
import tools.jackson.dataformat.yaml.YAMLFactory;

/**
 * Streams the objects of a JSON or YAML file, from lists or from separate documents. Only one is in
 * memory at a time, and without the bulky fields that no scheduler reads. Scalars stay text, so no
 * amount passes through a {@code double}.
 */
final class ItemReader {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_VALUES = 200_000;

  /** Without aliases, a file has fewer values than bytes. */
  private static final int MAX_ALIASED = 1_000_000;

  /** The parser keeps what is anchored until the document ends. */
  private static final int MAX_ANCHORED = 200_000;

  private static final Set<String> BULKY =
      Set.of(
          "managedFields",
          "env",
          "envFrom",
          "args",
          "command",
          "volumes",
          "volumeMounts",
          "livenessProbe",
          "readinessProbe",
          "startupProbe",
          "lifecycle",
          "securityContext",
          "images",
          "nodeInfo",
          "addresses",
          "state",
          "lastState",
          "data");
  private static final Set<String> KINDS =
      Set.of(
          "Node",
          "Pod",
          "Job",
          "Deployment",
          "StatefulSet",
          "Namespace",
          "PodDisruptionBudget",
          "PriorityClass",
          "PodGroup");
  private static final Set<String> AMOUNTS =
      Set.of("requests", "limits", "allocatable", "capacity", "overhead");
  private static final Pattern QUANTITY =
      Pattern.compile(
          "\\+?(\\d{1,30}(\\.\\d{0,30})?|\\.\\d{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d{1,3})?");

  private static final StreamReadConstraints LIMITS =
      StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build();
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(LIMITS)
          .build();

  // The parser copies a token each time it refills, so a small buffer makes long ones quadratic.
  private static final YAMLFactory YAML =
      YAMLAnchorReplayingFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(LIMITS)
          .loadSettings(
              LoadSettings.builder()
                  .setSchema(new CoreSchema())
                  .setCodePointLimit(Integer.MAX_VALUE - 1)
                  .setBufferSize(1 << 17)
                  .build())
          .build();

  private final Path file;
  private final MeteredInput in;
  private final JsonParser parser;
  private final Consumer<Item> consumer;
  private int values;
  private int skipped;
  private long valuesInFile;
  private final Set<Object> anchors = new HashSet<>();
  private boolean hasAnchor;
  private int anchored;
  private @Nullable InputException badQuantity;

  private ItemReader(Path file, MeteredInput in, JsonParser parser, Consumer<Item> consumer) {
    this.file = file;
    this.in = in;
    this.parser = parser;
    this.consumer = consumer;
  }

  /** Reads JSON if the name ends in {@code .json}, and otherwise YAML. */
  static void read(Path file, Consumer<Item> consumer) {
    boolean json = Ascii.toLowerCase(file.toString()).endsWith(".json");
    try (MeteredInput in = new MeteredInput(Files.newInputStream(file));
        JsonParser parser =
            json
                ? JSON.createParser(ObjectReadContext.empty(), in)
                : YAML.createParser(ObjectReadContext.empty(), new YamlUnicodeReader(in))) {
      new ItemReader(file, in, parser, consumer).documents();
    } catch (NoSuchFileException e) {
      throw new InputException(file.toString(), 0, "", "no such file");
    } catch (AccessDeniedException e) {
      throw new InputException(file.toString(), 0, "", "permission denied");
    } catch (IOException e) {
      throw new InputException(file.toString(), 0, "", "cannot be read: " + e.getMessage());
    } catch (JacksonException | YamlEngineException e) {
      throw unreadable(file, json ? "JSON" : "YAML", e);
    }
  }

  private static InputException unreadable(Path file, String format, RuntimeException e) {
    int line = 0;
    String problem = "not valid " + format + ": " + e.getMessage();
    if (e instanceof JacksonException known) {
      line = known.getLocation() == null ? 0 : Math.max(0, known.getLocation().getLineNr());
      // The rest of the parser's message is about its own settings.
      problem =
          "not valid "
              + format
              + ": "
              + nullToEmpty(known.getOriginalMessage())
                  .replaceFirst(
                      "(?s)( \\((start marker|for \\w+ starting|not recognized)|: enable `).*", "");
    }
    if (e instanceof StreamConstraintsException limit) {
      problem = "is past a limit: " + limit.getOriginalMessage().replaceFirst(", from `.*`", "");
    }
    for (Throwable cause : Throwables.getCausalChain(e)) {
      if (cause instanceof MarkedYamlEngineException marked) {
        line = marked.getProblemMark().map(mark -> mark.getLine() + 1).orElse(line);
        problem = "not valid YAML: " + marked.getProblem();
      } else if (cause instanceof CharacterCodingException) {
        problem = "the file is not UTF-8 text; save it as UTF-8";
      } else if (cause instanceof MeteredInput.TooLarge) {
        problem = nullToEmpty(cause.getMessage());
      } else if (cause instanceof IOException) {
        problem = "cannot be read: " + cause.getMessage();
      }
    }
    return new InputException(file.toString(), line, "", problem);
  }

  private void documents() {
    for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
      if (token == JsonToken.START_ARRAY) {
        items("", "");
      } else if (token == JsonToken.START_OBJECT) {
        object("", "");
      } else if (token != JsonToken.VALUE_NULL && !parser.getString().isEmpty()) {
        if (parser.getString().contains(":\u00a0")) {
          throw error("", "has a no-break space after a key; use a plain space");
        }
        throw error(
            "", "is not a Kubernetes object; use a manifest, or kubectl's -o json or -o yaml");
      }
    }
  }

  private void items(String path, String kind) {
    for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
      String place = path + "[" + i + "]";
      if (parser.currentToken() != JsonToken.START_OBJECT) {
        throw error(place, "is not a Kubernetes object; use keys and values");
      }
      object(place, kind);
    }
  }

  /** Reads an object, or a list of them. The API's own lists name the kind of their items. */
  private void object(String path, String impliedKind) {
    int line = line();
    in.startObject();
    values = 0;
    skipped = 0;
    hasAnchor = isNewAnchor();
    badQuantity = null;
    ObjectNode tree = JsonNodeFactory.instance.objectNode();
    boolean list = false;
    for (String key = parser.nextName(); key != null; key = parser.nextName()) {
      if (parser.nextToken() == JsonToken.START_ARRAY && key.equals("items")) {
        list = true;
        items(
            path.isEmpty() ? key : path + "." + key,
            tree.path("kind").asString("").replaceFirst("List$", ""));
      } else {
        put(tree, "", key);
      }
    }
    anchored += hasAnchor && !list ? values : 0;
    if (anchored > MAX_ANCHORED) {
      throw error(
          path, "objects with anchors have over " + MAX_ANCHORED + " values; write them out");
    }
    String kind = tree.path("kind").asString(impliedKind);
    if (list || kind.endsWith("List")) {
      return;
    }
    Item item =
        new Item(file, line, path, kind, tree, values - skipped, Optional.ofNullable(badQuantity));
    if (kind.isEmpty()) {
      throw item.error("kind", "is missing; say what this is, such as Node, Pod or Job");
    }
    // Other kinds are passed over, so a misspelt node or pod would vanish without a word.
    String meant = Spelling.sameLetters(kind, KINDS).orElse(kind);
    if (!meant.equals(kind)) {
      throw item.error("kind", "is \"" + Ascii.truncate(kind, 40, "...") + "\"; write " + meant);
    }
    consumer.accept(item);
  }

  private void put(ObjectNode parent, String parentKey, String key) {
    JsonToken token = parser.currentToken();
    if (token.isStructStart() && BULKY.contains(key)) {
      count(key);
      skip(key);
      return;
    }
    if (AMOUNTS.contains(parentKey)
        && badQuantity == null
        && !QUANTITY.matcher(parser.getString()).matches()) {
      String value = Ascii.truncate(parser.getString(), 40, "...");
      badQuantity =
          error(
              parentKey + "." + key,
              "is \""
                  + value
                  + "\"; write zero or more with an optional suffix, such as 2, 500m or 4Gi");
    }
    JsonNode value = value(key);
    if (!value.isNull()) {
      parent.set(key, value);
    }
  }

  /** What is passed over counts too, since aliases can make it endless. */
  private void skip(String key) {
    for (int depth = 1; depth > 0; ) {
      JsonToken token = parser.nextToken();
      if (token.isStructEnd()) {
        depth--;
      } else if (token != JsonToken.PROPERTY_NAME) {
        depth += token.isStructStart() ? 1 : 0;
        skipped++;
        count(key);
      }
    }
  }

  private boolean isNewAnchor() {
    Object anchor = parser.getObjectId();
    return anchor != null && anchors.add(anchor);
  }

  private void count(String key) {
    hasAnchor |= isNewAnchor();
    if (++values > MAX_VALUES) {
      throw error(key, "the object is too large; the limit is " + MAX_VALUES + " values");
    }
    if (++valuesInFile > in.total() + MAX_ALIASED) {
      throw error(key, "aliases repeat over " + MAX_ALIASED + " values; write the objects out");
    }
  }

  private JsonNode value(String key) {
    count(key);
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      ObjectNode object = JsonNodeFactory.instance.objectNode();
      for (String name = parser.nextName(); name != null; name = parser.nextName()) {
        parser.nextToken();
        put(object, key, name);
      }
      return object;
    }
    if (token == JsonToken.START_ARRAY) {
      ArrayNode array = JsonNodeFactory.instance.arrayNode();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        JsonNode element = value("");
        if (!element.isNull()) {
          array.add(element);
        }
      }
      return array;
    }
    return token == JsonToken.VALUE_NULL
        ? JsonNodeFactory.instance.nullNode()
        : JsonNodeFactory.instance.stringNode(parser.getString());
  }

  private int line() {
    return Math.max(0, parser.currentTokenLocation().getLineNr());
  }

  private InputException error(String key, String problem) {
    return new InputException(file.toString(), line(), key, problem);
  }
}
