package dev.berth.formats.internal.scenario;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Selector.Operator;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.formats.internal.tree.Value;
import java.util.List;
import java.util.Map;

/** Reads placement rules in Kubernetes' own spelling. */
final class RuleReader {
  private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
  private static final String PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
  private static final Map<String, Operator> LABEL_OPERATORS =
      ImmutableMap.of(
          "In",
          Operator.IN,
          "NotIn",
          Operator.NOT_IN,
          "Exists",
          Operator.EXISTS,
          "DoesNotExist",
          Operator.DOES_NOT_EXIST);
  private static final Map<String, Operator> NODE_OPERATORS =
      ImmutableMap.<String, Operator>builder()
          .putAll(LABEL_OPERATORS)
          .put("Gt", Operator.GREATER_THAN)
          .put("Lt", Operator.LESS_THAN)
          .buildOrThrow();
  private static final Map<String, Operator> FIELD_OPERATORS =
      ImmutableMap.of("In", Operator.IN, "NotIn", Operator.NOT_IN);
  private static final Map<String, Taint.Effect> EFFECTS =
      ImmutableMap.of(
          "NoSchedule",
          Taint.Effect.NO_SCHEDULE,
          "PreferNoSchedule",
          Taint.Effect.PREFER_NO_SCHEDULE,
          "NoExecute",
          Taint.Effect.NO_EXECUTE);
  private static final Map<String, String> PROTOCOLS =
      ImmutableMap.of("TCP", "TCP", "UDP", "UDP", "SCTP", "SCTP");

  private RuleReader() {}

  static void addRules(Value member, Pod.Builder pod) {
    member.get("nodeSelector").textByKey().forEach(pod::nodeSelector);
    Map<String, String> labels = member.get("labels").textByKey();
    Value affinity = member.get("affinity").only("nodeAffinity", "podAffinity", "podAntiAffinity");
    addNodeAffinity(affinity.get("nodeAffinity"), pod);
    addPodAffinity(affinity.get("podAffinity"), false, labels, pod);
    addPodAffinity(affinity.get("podAntiAffinity"), true, labels, pod);
    member.get("tolerations").items().forEach(rule -> pod.toleration(toleration(rule)));
    member
        .get("topologySpreadConstraints")
        .items()
        .forEach(rule -> pod.spread(spread(rule, labels)));
    member.get("hostPorts").items().forEach(port -> pod.hostPort(hostPort(port)));
  }

  static Taint taint(Value taint) {
    taint.only("key", "value", "effect", "timeAdded");
    return Taint.of(
        labelKey(taint.get("key")),
        taint.get("value").textOr(""),
        taint.get("effect").choice("effect", EFFECTS));
  }

  private static void addNodeAffinity(Value affinity, Pod.Builder pod) {
    affinity.only(REQUIRED, PREFERRED);
    if (affinity.get(REQUIRED).present()) {
      Value terms = affinity.get(REQUIRED).only("nodeSelectorTerms").get("nodeSelectorTerms");
      if (terms.required().items().isEmpty()) {
        throw terms.error("is empty; list at least one term");
      }
      terms.items().forEach(term -> pod.nodeAffinity(nodeTerm(term)));
    }
    for (Value preferred : affinity.get(PREFERRED).items()) {
      preferred.only("weight", "preference");
      pod.preferNodes(
          nodeTerm(preferred.get("preference").required()),
          preferred.get("weight").integer(1, 100));
    }
  }

  private static Selector nodeTerm(Value term) {
    term.only("matchExpressions", "matchFields");
    for (Value field : term.get("matchFields").items()) {
      field
          .only("key", "operator", "values")
          .get("key")
          .choice("field", Map.of(Selector.NODE_NAME, true));
    }
    Selector selector = narrow(Selector.any(), term.get("matchExpressions"), NODE_OPERATORS);
    selector = narrow(selector, term.get("matchFields"), FIELD_OPERATORS);
    return selector.conditions().isEmpty() ? Selector.none() : selector;
  }

  private static void addPodAffinity(
      Value affinity, boolean anti, Map<String, String> labels, Pod.Builder pod) {
    affinity.only(REQUIRED, PREFERRED);
    affinity.get(REQUIRED).items().forEach(term -> pod.podAffinity(podTerm(term, anti, labels)));
    for (Value preferred : affinity.get(PREFERRED).items()) {
      preferred.only("weight", "podAffinityTerm");
      PodAffinity term = podTerm(preferred.get("podAffinityTerm").required(), anti, labels);
      pod.podAffinity(term.preferred(preferred.get("weight").integer(1, 100)));
    }
  }

  private static PodAffinity podTerm(Value term, boolean anti, Map<String, String> labels) {
    term.only(
        "labelSelector",
        "topologyKey",
        "namespaces",
        "namespaceSelector",
        "matchLabelKeys",
        "mismatchLabelKeys");
    Selector pods = selectedPods(term, labels);
    String key = topologyKey(term);
    PodAffinity rule =
        (anti ? PodAffinity.awayFrom(pods, key) : PodAffinity.beside(pods, key))
            .withNamespaces(term.get("namespaces").texts());
    Value namespaces = term.get("namespaceSelector");
    return namespaces.present() ? rule.withNamespaceSelector(labelSelector(namespaces)) : rule;
  }

  private static Spread spread(Value rule, Map<String, String> labels) {
    rule.only(
        "maxSkew",
        "topologyKey",
        "whenUnsatisfiable",
        "labelSelector",
        "minDomains",
        "matchLabelKeys",
        "nodeAffinityPolicy",
        "nodeTaintsPolicy");
    return Spread.of(
            selectedPods(rule, labels),
            topologyKey(rule),
            rule.get("maxSkew").integer(1, Integer.MAX_VALUE))
        .withRequired(is(rule.get("whenUnsatisfiable"), "DoNotSchedule", "ScheduleAnyway"))
        .withMinDomains(rule.get("minDomains").integerOr(1, 1, Integer.MAX_VALUE))
        .withHonorNodeAffinity(is(rule.get("nodeAffinityPolicy"), "Honor", "Ignore"))
        .withHonorTaints(!is(rule.get("nodeTaintsPolicy"), "Ignore", "Honor"));
  }

  private static String topologyKey(Value rule) {
    return labelKey(rule.get("topologyKey"));
  }

  private static String labelKey(Value key) {
    if (key.text().isBlank()) {
      throw key.error("is empty; give it a value");
    }
    return key.text();
  }

  /** A rule's label selector, narrowed by the pod's own values of the keys that it lists. */
  private static Selector selectedPods(Value rule, Map<String, String> labels) {
    Selector pods = labelSelector(rule.get("labelSelector"));
    for (String list : List.of("matchLabelKeys", "mismatchLabelKeys")) {
      Operator operator = list.equals("matchLabelKeys") ? Operator.IN : Operator.NOT_IN;
      for (Value key : rule.get(list).items()) {
        if (!rule.get("labelSelector").present()) {
          throw key.error("needs a labelSelector; add one, which may be {}");
        }
        String own = labels.get(labelKey(key));
        pods = own == null ? pods : pods.and(key.text(), operator, List.of(own));
      }
    }
    return pods;
  }

  static Selector labelSelector(Value selector) {
    if (!selector.present()) {
      return Selector.none();
    }
    Value labels = selector.only("matchLabels", "matchExpressions").get("matchLabels");
    return narrow(
        labels.checked(() -> Selector.of(labels.textByKey())),
        selector.get("matchExpressions"),
        LABEL_OPERATORS);
  }

  /** Selects by equal values, and by the expressions that a node may be selected by. */
  static Selector selector(Value equal, Value expressions) {
    return narrow(equal.checked(() -> Selector.of(equal.textByKey())), expressions, NODE_OPERATORS);
  }

  private static Selector narrow(
      Selector start, Value conditions, Map<String, Operator> operators) {
    Selector selector = start;
    for (Value condition : conditions.items()) {
      condition.only("key", "operator", "values");
      Selector before = selector;
      selector =
          condition.checked(
              () ->
                  before.and(
                      condition.get("key").text(),
                      condition.get("operator").choice("operator", operators),
                      condition.get("values").texts()));
    }
    return selector;
  }

  private static Toleration toleration(Value rule) {
    rule.only("key", "operator", "value", "effect", "tolerationSeconds");
    String key = rule.get("key").textOr("");
    String value = rule.get("value").textOr("");
    Toleration toleration;
    if (is(rule.get("operator"), "Equal", "Exists")) {
      if (key.isEmpty()) {
        throw rule.error("has no key; add one, or use operator: Exists to tolerate every taint");
      }
      toleration = Toleration.of(key, value);
    } else if (value.isEmpty()) {
      toleration = key.isEmpty() ? Toleration.everything() : Toleration.of(key);
    } else {
      throw rule.get("value").error("has no meaning with Exists; remove it, or use Equal");
    }
    Value effect = rule.get("effect");
    return effect.textOr("").isEmpty()
        ? toleration
        : toleration.withEffect(effect.choice("effect", EFFECTS));
  }

  private static HostPort hostPort(Value port) {
    if (port.isScalar()) {
      return HostPort.of(port.integer(1, 65_535));
    }
    Value protocol = port.only("hostPort", "protocol", "hostIP").get("protocol");
    return HostPort.of(
        port.get("hostPort").integer(1, 65_535),
        protocol.present() ? protocol.choice("protocol", PROTOCOLS) : "TCP",
        port.get("hostIP").textOr(""));
  }

  /** Whether a choice of two words is the usual one, as it is when left out. */
  private static boolean is(Value word, String usual, String other) {
    return word.textOr("").isEmpty()
        || word.choice("value", ImmutableMap.of(usual, true, other, false));
  }
}
