package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Longs;
import dev.berth.core.model.Selector;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates selectors. A bad one throws {@link IllegalArgumentException}. */
public final class Selectors {
  private Selectors() {}

  /** An absent selector matches nothing, and an empty one everything. */
  public static Selector of(@Nullable LabelSelector source) {
    if (source == null) {
      return Selector.none();
    }
    Selector selector = Selector.of(orEmpty(source.getMatchLabels()));
    for (LabelSelectorRequirement condition : orEmpty(source.getMatchExpressions())) {
      selector = and(selector, condition.getKey(), condition.getOperator(), condition.getValues());
    }
    return selector;
  }

  /** An empty term matches nothing, and so does one that compares with what is no number. */
  public static Selector of(@Nullable NodeSelectorTerm term) {
    if (term == null) {
      return Selector.none();
    }
    Selector selector = Selector.any();
    for (NodeSelectorRequirement condition :
        Iterables.concat(orEmpty(term.getMatchExpressions()), orEmpty(term.getMatchFields()))) {
      List<String> values = orEmpty(condition.getValues());
      boolean compares =
          "Gt".equals(condition.getOperator()) || "Lt".equals(condition.getOperator());
      if (compares && values.size() == 1 && Longs.tryParse(values.get(0)) == null) {
        return Selector.none();
      }
      selector = and(selector, condition.getKey(), condition.getOperator(), values);
    }
    return selector.conditions().isEmpty() ? Selector.none() : selector;
  }

  /** Narrows a selector by the pod's own values of some labels. Those it lacks are passed over. */
  static Selector withOwnLabels(
      Selector selector,
      @Nullable List<String> keys,
      Selector.Operator operator,
      Map<String, String> labels) {
    Selector result = selector;
    for (String key : orEmpty(keys)) {
      String value = labels.get(key);
      if (value != null) {
        Selector.Condition added =
            Selector.any().and(key, operator, List.of(value)).conditions().get(0);
        // The API server adds these itself when it admits a pod.
        result =
            result.conditions().contains(added)
                ? result
                : result.and(key, operator, List.of(value));
      }
    }
    return result;
  }

  private static Selector and(
      Selector selector,
      @Nullable String key,
      @Nullable String operator,
      @Nullable List<String> values) {
    Selector.Operator known =
        switch (nullToEmpty(operator)) {
          case "In" -> Selector.Operator.IN;
          case "NotIn" -> Selector.Operator.NOT_IN;
          case "Exists" -> Selector.Operator.EXISTS;
          case "DoesNotExist" -> Selector.Operator.DOES_NOT_EXIST;
          case "Gt" -> Selector.Operator.GREATER_THAN;
          case "Lt" -> Selector.Operator.LESS_THAN;
          default ->
              throw new IllegalArgumentException(
                  "operator is "
                      + quoted(operator)
                      + "; use In, NotIn, Exists, DoesNotExist, Gt or Lt");
        };
    return selector.and(nullToEmpty(key), known, orEmpty(values));
  }
}
