package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.checkedList;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.immutables.value.Value;

/**
 * A pod affinity or anti-affinity term. A domain is the nodes that share one value of the label
 * {@link #topologyKey}. With no namespaces and no namespace selector, the term looks at its own
 * pod's namespace.
 */
@Value.Immutable
@PrehashedStyle
public abstract class PodAffinity {
  PodAffinity() {}

  /** Requires a domain that runs a selected pod. */
  public static PodAffinity beside(Selector pods, String topologyKey) {
    return of(pods, topologyKey, false);
  }

  /** Requires a domain that runs no selected pod, and keeps such pods away afterwards. */
  public static PodAffinity awayFrom(Selector pods, String topologyKey) {
    return of(pods, topologyKey, true);
  }

  private static PodAffinity of(Selector pods, String topologyKey, boolean anti) {
    requireNonNull(pods, "pods");
    requireNonNull(topologyKey, "topologyKey");
    checkArgument(!topologyKey.isBlank(), "topologyKey is empty; name a node label");
    return ImmutablePodAffinity.builder()
        .selector(pods)
        .topologyKey(topologyKey)
        .anti(anti)
        .weight(0)
        .build();
  }

  public abstract Selector selector();

  public abstract String topologyKey();

  public abstract boolean anti();

  /** From 1 to 100 for a preference, and 0 for a requirement. */
  public abstract int weight();

  public abstract Set<String> namespaces();

  /** Selects further namespaces by {@link Pod#namespaceLabels}. */
  public abstract Optional<Selector> namespaceSelector();

  public PodAffinity withNamespaces(Iterable<String> namespaces) {
    return ImmutablePodAffinity.builder()
        .from(this)
        .namespaces(checkedList(namespaces, "namespaces"))
        .build();
  }

  public PodAffinity withNamespaceSelector(Selector selector) {
    requireNonNull(selector, "selector");
    return ImmutablePodAffinity.builder().from(this).namespaceSelector(selector).build();
  }

  /** Returns this term as a preference with a weight from 1 to 100. */
  public final PodAffinity preferred(int weight) {
    checkArgument(weight >= 1 && weight <= 100, "weight is %s; use 1 to 100", weight);
    return ImmutablePodAffinity.builder().from(this).weight(weight).build();
  }

  public final boolean required() {
    return weight() == 0;
  }

  /** Whether this term, stated by a pod in {@code ownNamespace}, is about {@code other}. */
  public final boolean selects(String ownNamespace, Pod other) {
    requireNonNull(ownNamespace, "ownNamespace");
    requireNonNull(other, "other");
    return coversNamespaceOf(ownNamespace, other) && selector().matches(other.labels());
  }

  private boolean coversNamespaceOf(String ownNamespace, Pod other) {
    if (namespaces().contains(other.namespace())) {
      return true;
    }
    if (namespaceSelector().isEmpty()) {
      return namespaces().isEmpty() && ownNamespace.equals(other.namespace());
    }
    Map<String, String> labels = new HashMap<>(other.namespaceLabels());
    labels.put("kubernetes.io/metadata.name", other.namespace());
    return namespaceSelector().get().matches(labels);
  }
}
