package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.immutables.value.Value;

/**
 * The nodes from which one of a pod's volumes can be reached. Unlike node affinity, it does not
 * narrow the domains over which the pod spreads.
 */
@Value.Immutable
public abstract class VolumeAffinity {
  VolumeAffinity() {}

  /** For a volume that a node reaches if it matches one of the terms. */
  public static VolumeAffinity of(List<Selector> terms) {
    requireNoNulls(terms, "terms");
    return ImmutableVolumeAffinity.builder().terms(terms).build();
  }

  /**
   * For a volume that no node can use yet. The pod still counts as a member of its gang.
   *
   * @param why a clause for the pod's reasons, such as {@code claim "data" does not exist}
   */
  public static VolumeAffinity unavailable(String why) {
    requireNonNull(why, "why");
    checkArgument(!why.isBlank(), "the reason why a volume is unavailable is empty; give one");
    return ImmutableVolumeAffinity.builder().whyUnavailable(why).build();
  }

  /** Empty if no node reaches it. */
  public abstract List<Selector> terms();

  public abstract Optional<String> whyUnavailable();

  public final boolean reaches(Node node) {
    requireNonNull(node, "node");
    for (Selector term : terms()) {
      if (term.matches(node)) {
        return true;
      }
    }
    return false;
  }
}
