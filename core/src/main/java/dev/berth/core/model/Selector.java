package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.immutables.value.Value;
import org.jspecify.annotations.Nullable;

/** Conditions on labels that must all hold, with the meaning they have in Kubernetes. */
@Value.Immutable
@PrehashedStyle
public abstract class Selector {
  /** In a selector of nodes this key stands for the node's name, as in {@code matchFields}. */
  public static final String NODE_NAME = "metadata.name";

  /** How a condition compares a label with its values. */
  public enum Operator {
    IN,
    /** Also holds where the label is absent. */
    NOT_IN,
    EXISTS,
    DOES_NOT_EXIST,
    /** Compares as whole numbers, and fails on any other label value. */
    GREATER_THAN,
    LESS_THAN
  }

  /** One condition of a selector. */
  @Value.Immutable
  public abstract static class Condition {
    Condition() {}

    public abstract String key();

    public abstract Operator operator();

    public abstract Set<String> values();

    final boolean holdsFor(@Nullable String label) {
      return switch (operator()) {
        case IN -> label != null && values().contains(label);
        case NOT_IN -> label == null || !values().contains(label);
        case EXISTS -> label != null;
        case DOES_NOT_EXIST -> label == null;
        case GREATER_THAN -> compare(label) > 0;
        case LESS_THAN -> compare(label) < 0;
      };
    }

    private int compare(@Nullable String label) {
      Long number = label == null ? null : Longs.tryParse(label);
      return number == null ? 0 : Long.compare(number, Long.parseLong(values().iterator().next()));
    }

    @Value.Check
    void check() {
      checkArgument(!key().isBlank(), "a selector's key is empty; name a label");
      String remedy =
          switch (operator()) {
            case IN, NOT_IN -> values().isEmpty() ? "at least one value" : null;
            case EXISTS, DOES_NOT_EXIST -> values().isEmpty() ? null : "no values";
            case GREATER_THAN, LESS_THAN -> isOneNumber() ? null : "one whole number";
          };
      checkArgument(
          remedy == null,
          "selector \"%s\": %s has %s; give %s",
          key(),
          operator(),
          values(),
          remedy);
    }

    private boolean isOneNumber() {
      return values().size() == 1 && Longs.tryParse(values().iterator().next()) != null;
    }
  }

  Selector() {}

  /** Matches everything. Narrow it with {@link #and}. */
  public static Selector any() {
    return ImmutableSelector.builder().matchesNothing(false).build();
  }

  /** Matches nothing, like a missing label selector or an empty node selector term. */
  public static Selector none() {
    return ImmutableSelector.builder().matchesNothing(true).build();
  }

  /** Matches where the label has this value. */
  public static Selector of(String key, String value) {
    requireNonNull(key, "key");
    requireNonNull(value, "value");
    return any().and(key, Operator.IN, List.of(value));
  }

  /** Matches where all these labels have these values. */
  public static Selector of(Map<String, String> labels) {
    requireNoNulls(labels, "labels");
    Selector result = any();
    for (Map.Entry<String, String> label : new TreeMap<>(labels).entrySet()) {
      result = result.and(label.getKey(), Operator.IN, List.of(label.getValue()));
    }
    return result;
  }

  public abstract List<Condition> conditions();

  abstract boolean matchesNothing();

  /** Returns a copy with one more condition. */
  public final Selector and(String key, Operator operator, Collection<String> values) {
    requireNonNull(key, "key");
    requireNonNull(operator, "operator");
    requireNoNulls(values, "values");
    Condition added =
        ImmutableCondition.builder().key(key).operator(operator).values(values).build();
    return ImmutableSelector.builder().from(this).addConditions(added).build();
  }

  public final boolean matches(Map<String, String> labels) {
    requireNonNull(labels, "labels");
    List<Condition> conditions = conditions();
    for (int i = 0; i < conditions.size(); i++) {
      if (!conditions.get(i).holdsFor(labels.get(conditions.get(i).key()))) {
        return false;
      }
    }
    return !matchesNothing();
  }

  public final boolean matches(Node node) {
    requireNonNull(node, "node");
    for (Condition condition : conditions()) {
      String key = condition.key();
      if (!condition.holdsFor(key.equals(NODE_NAME) ? node.name() : node.labels().get(key))) {
        return false;
      }
    }
    return !matchesNothing();
  }
}
