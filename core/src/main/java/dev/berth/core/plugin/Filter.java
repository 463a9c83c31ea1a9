package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Removes nodes from a pod's choice. The standard filters are always on; these come after them. */
@FunctionalInterface
public interface Filter extends Plugin {
  /**
   * Does the work that is needed once for a pod, and returns the test for its nodes, or {@link
   * NodeFilter#skip} if the filter does not apply. The result is used for one decision.
   */
  NodeFilter prepare(Pod pod, ClusterView cluster);

  /** Returns a filter that declares nothing: always correct, and asked anew for each decision. */
  static Filter of(String name, BiPredicate<Pod, NodeView> test) {
    requireNonNull(name, "name");
    requireNonNull(test, "test");
    return named(name, (pod, cluster) -> node -> test.test(pod, node));
  }

  /**
   * Returns a filter whose answers the search may cache. The test sees only what {@code key} took
   * from the pod, so the key cannot miss anything.
   *
   * @param reads what the test reads from a node
   * @param key gives an immutable value with {@code equals}, or null if the filter does not apply
   *     to the pod
   */
  static <K> Filter declared(
      String name, Reads reads, Function<Pod, @Nullable K> key, BiPredicate<K, NodeView> test) {
    requireNonNull(name, "name");
    requireNonNull(reads, "reads");
    requireNonNull(key, "key");
    requireNonNull(test, "test");
    return named(
        name,
        (pod, cluster) -> {
          K taken = key.apply(pod);
          return taken == null
              ? NodeFilter.skip()
              : NodeFilter.declared(reads, taken, node -> test.test(taken, node));
        });
  }

  /** Returns the same filter under a name. */
  static Filter named(String name, Filter filter) {
    requireNonNull(name, "name");
    requireNonNull(filter, "filter");
    return new Filter() {
      @Override
      public NodeFilter prepare(Pod pod, ClusterView cluster) {
        return filter.prepare(pod, cluster);
      }

      @Override
      public String name() {
        return name;
      }

      @Override
      public boolean onSubmit(Pod pod, ClusterView cluster) {
        return filter.onSubmit(pod, cluster);
      }
    };
  }
}
