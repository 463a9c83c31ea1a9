package dev.berth.dump.internal;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Value;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collection;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.exc.InvalidFormatException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

/**
 * One Kubernetes object of a file.
 *
 * @param values how many the tree holds
 * @param badQuantity the first malformed amount, which matters only if the object is used
 */
record Item(
    Value source, String kind, JsonNode tree, int values, Optional<InputException> badQuantity) {
  private static final CharMatcher NOT_IN_NAMES =
      CharMatcher.whitespace().or(CharMatcher.javaIsoControl()).or(CharMatcher.anyOf("/#"));
  private static final JsonMapper LENIENT = JsonMapper.shared();

  /** fabric8's models take any key. A misspelt one in a manifest would change the answer. */
  private static final JsonMapper STRICT =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .annotationIntrospector(new WithoutAnySetters())
          .build();

  private static final class WithoutAnySetters extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public Boolean hasAnySetter(MapperConfig<?> config, Annotated member) {
      return false;
    }
  }

  /** The API group, such as {@code batch}. Empty for the core group, or if none is stated. */
  String group() {
    String version = tree.path("apiVersion").asString("");
    return version.substring(0, Math.max(0, version.indexOf('/')));
  }

  String namespace() {
    String namespace = tree.at("/metadata/namespace").asString("");
    return namespace.isEmpty() ? "default" : namespace;
  }

  /** Its kind, group and name. */
  String describe() {
    return (kind + (group().isEmpty() ? "" : "." + group()) + " " + nameIfAny()).strip();
  }

  /** Like {@link #name}, and empty if there is none. */
  String nameIfAny() {
    JsonNode metadata = tree.path("metadata");
    String name = metadata.path("name").asString("");
    return name.isBlank()
        ? metadata.path("generateName").asString("").replaceFirst("-$", "")
        : name;
  }

  String name() {
    if (nameIfAny().isBlank()) {
      throw error("metadata.name", "is missing; give the " + kind + " a name");
    }
    if (NOT_IN_NAMES.matchesAnyOf(nameIfAny())) {
      throw error(
          "metadata.name", "has a space, a control character, / or #; Kubernetes allows none");
    }
    return nameIfAny();
  }

  /** Reads a cluster's object, which may have fields from a later Kubernetes. */
  <T extends HasMetadata> T as(Class<T> type) {
    return bind(LENIENT, type);
  }

  <T extends HasMetadata> T strictlyAs(Class<T> type) {
    return bind(STRICT, type);
  }

  /** Reads a part of a custom resource, which {@code place} names. */
  <T> T strictlyAs(Class<T> type, JsonNode part, String place) {
    return bind(STRICT, type, part, place + ".");
  }

  private <T extends HasMetadata> T bind(JsonMapper mapper, Class<T> type) {
    T object = bind(mapper, type, tree, "");
    object.getMetadata().setName(name());
    return object;
  }

  private <T> T bind(JsonMapper mapper, Class<T> type, JsonNode part, String prefix) {
    String name = name();
    if (badQuantity.isPresent()) {
      throw badQuantity.get();
    }
    try {
      return mapper.treeToValue(part, type);
    } catch (JacksonException e) {
      throw error(
          prefix + key(e),
          problem(e) + ", in " + kind + " \"" + Ascii.truncate(name, 80, "...") + "\"");
    }
  }

  private static String key(JacksonException e) {
    StringBuilder key = new StringBuilder();
    for (JacksonException.Reference step : e.getPath()) {
      key.append(
          step.getPropertyName() == null
              ? "[" + step.getIndex() + "]"
              : "." + step.getPropertyName());
    }
    return CharMatcher.is('.').trimLeadingFrom(key);
  }

  private static String problem(JacksonException e) {
    if (e instanceof UnrecognizedPropertyException) {
      return "is not a field of Kubernetes; check its spelling and indentation";
    }
    Class<?> wanted =
        e instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : null;
    if (wanted == null) {
      return "has a value that Kubernetes does not accept";
    }
    String value =
        e instanceof InvalidFormatException format
            ? "is \"" + Ascii.truncate(String.valueOf(format.getValue()), 40, "...") + "\""
            : "has the wrong shape";
    return value + "; use " + describe(wanted);
  }

  private static String describe(Class<?> type) {
    if (Number.class.isAssignableFrom(type)) {
      return "a whole number";
    }
    if (type == Boolean.class) {
      return "true or false";
    }
    if (type == String.class) {
      return "text";
    }
    return Collection.class.isAssignableFrom(type) ? "a list" : "keys and values";
  }

  InputException error(String key, String problem) {
    String path = source.path();
    String place = path.isEmpty() || key.isEmpty() ? path + key : path + "." + key;
    return new InputException(source.file(), source.line(), place, problem);
  }
}
