package dev.berth.kubernetes.internal.wire;

import java.io.ByteArrayOutputStream;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads envelopes and writes replies. Like Go, it matches an envelope's keys in any case. */
public final class Json {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_STRING = 8 << 20;
  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(MAX_DEPTH)
                          .maxStringLength(MAX_STRING)
                          .build())
                  .build())
          .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  /** Where the parser would say that it is not quoting the body. */
  private static final Pattern SOURCE = Pattern.compile("Source: [^;]*; ");

  private Json() {}

  /** Writes maps, lists, strings and numbers. */
  public static String text(Object value) {
    return MAPPER.writeValueAsString(value);
  }

  public static JsonNode tree(String text) {
    return MAPPER.readTree(text);
  }

  public static JsonNode treeOf(Object model) {
    return MAPPER.valueToTree(model);
  }

  public static <T> T as(JsonNode object, Class<T> type) {
    return MAPPER.treeToValue(object, type);
  }

  static byte[] write(int expectedBytes, Consumer<JsonGenerator> fields) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(expectedBytes);
    try (JsonGenerator out = MAPPER.createGenerator(bytes)) {
      out.writeStartObject();
      fields.accept(out);
      out.writeEndObject();
    }
    return bytes.toByteArray();
  }

  /** Offers each field of a body that is not null, under its key in lower case. */
  static void readEnvelope(byte[] body, BiConsumer<String, JsonParser> field) {
    try (JsonParser in = MAPPER.createParser(body)) {
      in.nextToken();
      readFields(in, "the body", field);
      if (in.nextToken() != null) {
        throw new BadRequest("the body goes on after its object; send one JSON object");
      }
    } catch (StreamConstraintsException e) {
      throw new BadRequest(
          "the body is past a limit: " + e.getOriginalMessage().replaceFirst(", from `.*`", ""));
    } catch (JacksonException e) {
      throw new BadRequest(
          "the body is not JSON: " + SOURCE.matcher(e.getOriginalMessage()).replaceAll(""));
    }
  }

  /** Counts the values, at any depth, in a part of a body that has been read once. */
  static int values(byte[] body, int start, int end) {
    int values = 0;
    try (JsonParser in = MAPPER.createParser(body, start, end - start)) {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        values += token.isScalarValue() || token.isStructStart() ? 1 : 0;
      }
    }
    return values;
  }

  /** Reads the object that the parser is at. A value that {@code field} leaves is passed over. */
  static void readFields(JsonParser in, String what, BiConsumer<String, JsonParser> field) {
    expect(in, JsonToken.START_OBJECT, what + " must be a JSON object");
    for (String key = in.nextName(); key != null; key = in.nextName()) {
      if (in.nextToken() != JsonToken.VALUE_NULL) {
        field.accept(key.toLowerCase(Locale.ROOT), in);
        in.skipChildren();
      }
    }
  }

  static String string(JsonParser in, String problem) {
    expect(in, JsonToken.VALUE_STRING, problem);
    return in.getString();
  }

  static void expect(JsonParser in, JsonToken token, String problem) {
    if (in.currentToken() != token) {
      throw new BadRequest(problem);
    }
  }
}
