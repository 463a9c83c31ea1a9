package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import java.util.function.Function;
import java.util.function.ToDoubleBiFunction;
import org.jspecify.annotations.Nullable;

/** Rates the nodes that fit a pod from 0 to 100. The highest weighted sum wins. */
@FunctionalInterface
public interface Score extends Plugin {
  /**
   * Does the work that is needed once for a pod, and returns the rating for its nodes, or {@link
   * NodeScore#skip} if the score does not apply. Return a {@link GpuScore} to choose cards too. The
   * result is used for one decision.
   */
  NodeScore prepare(Pod pod, ClusterView cluster);

  /**
   * Whether it only rates how well a pod fills a node, as the stock packing and spreading scores
   * do. Such a score chooses nodes within the domains that a gang takes. Any other, as by default,
   * states a preference, which outranks keeping a gang together.
   */
  default boolean ratesFill() {
    return false;
  }

  /** Returns a score that declares nothing: always correct, and asked anew for each decision. */
  static Score of(String name, ToDoubleBiFunction<Pod, NodeView> rating) {
    requireNonNull(name, "name");
    requireNonNull(rating, "rating");
    return named(name, (pod, cluster) -> node -> rating.applyAsDouble(pod, node));
  }

  /**
   * Returns a score whose answers the search may cache. The rating sees only what {@code key} took
   * from the pod, so the key cannot miss anything.
   *
   * @param reads what the rating reads from a node
   * @param key gives an immutable value with {@code equals}, or null if the score does not apply to
   *     the pod
   */
  static <K> Score declared(
      String name,
      Reads reads,
      Function<Pod, @Nullable K> key,
      ToDoubleBiFunction<K, NodeView> rating) {
    requireNonNull(name, "name");
    requireNonNull(reads, "reads");
    requireNonNull(key, "key");
    requireNonNull(rating, "rating");
    return named(
        name,
        (pod, cluster) -> {
          K taken = key.apply(pod);
          return taken == null
              ? NodeScore.skip()
              : NodeScore.declared(reads, taken, node -> rating.applyAsDouble(taken, node));
        });
  }

  /** Returns the same score under a name. */
  static Score named(String name, Score score) {
    requireNonNull(name, "name");
    requireNonNull(score, "score");
    return new Score() {
      @Override
      public NodeScore prepare(Pod pod, ClusterView cluster) {
        return score.prepare(pod, cluster);
      }

      @Override
      public boolean ratesFill() {
        return score.ratesFill();
      }

      @Override
      public String name() {
        return name;
      }

      @Override
      public boolean onSubmit(Pod pod, ClusterView cluster) {
        return score.onSubmit(pod, cluster);
      }
    };
  }
}
