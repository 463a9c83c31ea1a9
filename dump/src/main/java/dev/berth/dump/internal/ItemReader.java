package dev.berth.dump.internal;

import com.google.common.base.Ascii;
import dev.berth.core.internal.text.Spelling;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Documents;
import dev.berth.formats.internal.tree.Value;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Streams the objects of a JSON or YAML file, from lists or from separate documents. Only one is in
 * memory at a time. Scalars stay text, so no amount passes through a {@code double}.
 */
final class ItemReader {
  /** Large fields that no scheduler reads. */
  private static final Set<String> BULKY =
      Set.of(
          "managedFields",
          "env",
          "envFrom",
          "args",
          "command",
          "projected",
          "configMap",
          "secret",
          "downwardAPI",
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
          "ReplicaSet",
          "CronJob",
          "JobSet",
          "PyTorchJob",
          "MPIJob",
          "TrainJob",
          "RayCluster",
          "RayJob",
          "LeaderWorkerSet",
          "Namespace",
          "PodDisruptionBudget",
          "PriorityClass",
          "PodGroup");
  private static final Set<String> AMOUNTS =
      Set.of("requests", "limits", "allocatable", "capacity", "overhead");
  private static final Pattern QUANTITY =
      Pattern.compile(
          "\\+?(\\d{1,30}(\\.\\d{0,30})?|\\.\\d{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d{1,3})?");

  private int values;
  private @Nullable InputException badQuantity;

  private ItemReader() {}

  static void read(Path file, Consumer<Item> consumer) {
    Documents.stream(file, (value, list) -> read(value, list, consumer));
  }

  private static void read(Value value, Value list, Consumer<Item> consumer) {
    boolean isDocument = value.path().isEmpty();
    if (value.isMapping()) {
      object(value, list, consumer);
    } else if (isDocument && value.isList()) {
      value.items().forEach(item -> read(item, list, consumer));
    } else if (!isDocument) {
      throw value.error("is not a Kubernetes object; use keys and values");
    } else if (!value.textOr("").isEmpty()) {
      throw value.error(
          value.text().contains(":\u00a0")
              ? "has a no-break space after a key; use a plain space"
              : "is not a Kubernetes object; use a manifest, or kubectl's -o json or -o yaml");
    }
  }

  private static void object(Value object, Value list, Consumer<Item> consumer) {
    if (object.get("items").isList()) {
      object.get("items").items().forEach(item -> read(item, object, consumer));
      return;
    }
    // The API's own lists name the kind of their items.
    String kind = object.get("kind").textOr(list.get("kind").textOr("").replaceFirst("List$", ""));
    if (kind.endsWith("List")) {
      return;
    }
    ItemReader reader = new ItemReader();
    JsonNode tree = reader.tree(object, "");
    Item item =
        new Item(object, kind, tree, reader.values, Optional.ofNullable(reader.badQuantity));
    if (kind.isEmpty()) {
      throw item.error("kind", "is missing; say what this is, such as Node, Pod or Job");
    }
    // Other kinds are passed over, so a misspelt node or pod would vanish without a word.
    String meant = KINDS.contains(kind) ? kind : Spelling.sameLetters(kind, KINDS).orElse(kind);
    if (!meant.equals(kind)) {
      throw item.error("kind", "is \"" + Ascii.truncate(kind, 40, "...") + "\"; write " + meant);
    }
    consumer.accept(item);
  }

  /** Converts a value for fabric8's models, without nulls and bulky fields. */
  private JsonNode tree(Value value, String key) {
    values++;
    if (value.isScalar()) {
      return JsonNodeFactory.instance.stringNode(value.text());
    }
    if (value.isList()) {
      ArrayNode array = JsonNodeFactory.instance.arrayNode();
      value.items().stream().filter(Value::present).forEach(item -> array.add(tree(item, "")));
      return array;
    }
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    for (String name : value.keys()) {
      Value field = value.get(name);
      if (AMOUNTS.contains(key)) {
        checkQuantity(field, key + "." + name);
      }
      if (field.isScalar() || (field.present() && !BULKY.contains(name))) {
        object.set(name, tree(field, name));
      }
    }
    return object;
  }

  private void checkQuantity(Value amount, String key) {
    String text = amount.isMapping() ? "{...}" : amount.isList() ? "[...]" : amount.textOr("");
    if (badQuantity == null && !QUANTITY.matcher(text).matches()) {
      String problem =
          "is \"%s\"; write zero or more with an optional suffix, such as 2, 500m or 4Gi"
              .formatted(Ascii.truncate(text, 40, "..."));
      badQuantity = new InputException(amount.file(), amount.line(), key, problem);
    }
  }
}
