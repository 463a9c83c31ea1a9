package dev.berth.kubernetes.internal.volume;

import com.google.common.base.Splitter;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.kubernetes.internal.translate.Selectors;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Reads the selectors and amounts of storage objects. A selector that is not valid matches nothing.
 */
final class Terms {
  private static final String BETA = "failure-domain.beta.kubernetes.io/";
  private static final String STABLE = "topology.kubernetes.io/";
  private static final List<String> ZONE_LABELS =
      List.of(BETA + "zone", BETA + "region", STABLE + "zone", STABLE + "region");

  static final List<Selector> ANYWHERE = List.of(Selector.any());

  private Terms() {}

  static List<Selector> ofNodeAffinity(JsonNode affinity) {
    return !affinity.hasNonNull("required")
        ? ANYWHERE
        : affinity
            .at("/required/nodeSelectorTerms")
            .valueStream()
            .map(term -> orNone(() -> Selectors.of(Json.as(term, NodeSelectorTerm.class))))
            .toList();
  }

  static List<Selector> ofTopologies(JsonNode allowed) {
    return allowed.isEmpty()
        ? ANYWHERE
        : allowed.valueStream().map(term -> orNone(() -> ofTopology(term))).toList();
  }

  private static Selector ofTopology(JsonNode term) {
    Selector selector = Selector.any();
    for (JsonNode label : term.path("matchLabelExpressions")) {
      selector =
          selector.and(
              label.path("key").asString(""), Selector.Operator.IN, texts(label.path("values")));
    }
    return selector.conditions().isEmpty() ? Selector.none() : selector;
  }

  static Selector ofLabelSelector(JsonNode selector) {
    return selector.isObject()
        ? orNone(() -> Selectors.of(Json.as(selector, LabelSelector.class)))
        : Selector.none();
  }

  /** Returns a list of terms for each zone or region label of a volume. */
  static List<List<Selector>> ofZoneLabels(Map<String, String> labels) {
    return ZONE_LABELS.stream()
        .filter(labels::containsKey)
        .map(
            key ->
                inZones(
                    key, Splitter.on("__").trimResults().splitToList(labels.getOrDefault(key, ""))))
        .toList();
  }

  /** A node with none of the labels passes, and its stable label stands in for a beta one. */
  private static List<Selector> inZones(String key, List<String> zones) {
    if (zones.contains("")) {
      return ANYWHERE;
    }
    Selector unlabelled = Selector.any();
    for (String label : ZONE_LABELS) {
      unlabelled = unlabelled.and(label, Selector.Operator.DOES_NOT_EXIST, List.of());
    }
    Selector stated = Selector.any().and(key, Selector.Operator.IN, zones);
    Selector renamed =
        Selector.any()
            .and(key, Selector.Operator.DOES_NOT_EXIST, List.of())
            .and(key.replace(BETA, STABLE), Selector.Operator.IN, zones);
    return key.startsWith(BETA)
        ? List.of(stated, renamed, unlabelled)
        : List.of(stated, unlabelled);
  }

  private static Selector orNone(Supplier<Selector> selector) {
    try {
      return selector.get();
    } catch (RuntimeException e) {
      return Selector.none();
    }
  }

  static List<String> texts(JsonNode list) {
    return list.valueStream().map(item -> item.asString("")).toList();
  }

  /** Zero for what is absent or no quantity. */
  static long bytes(JsonNode quantity) {
    try {
      return Resource.MEMORY.parse(quantity.asString("0"));
    } catch (IllegalArgumentException e) {
      return 0;
    }
  }

  /** The class of a claim or volume, for which an old annotation goes before the field. */
  static String className(JsonNode object) {
    return object
        .at("/metadata/annotations")
        .path("volume.beta.kubernetes.io/storage-class")
        .asString(object.at("/spec/storageClassName").asString(""));
  }
}
