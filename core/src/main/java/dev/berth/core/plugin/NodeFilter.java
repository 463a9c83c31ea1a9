package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

/** A {@link Filter} prepared for one pod. */
@FunctionalInterface
public interface NodeFilter extends Prepared {
  /** Whether the pod may go to this node. */
  boolean allows(NodeView node);

  /** Says that the filter does not apply to this pod. */
  static NodeFilter skip() {
    return Skip.INSTANCE;
  }

  /** Returns the test with a declaration; see {@link Prepared}. */
  static NodeFilter declared(Reads reads, Object key, NodeFilter test) {
    requireNonNull(reads, "reads");
    requireNonNull(key, "key");
    requireNonNull(test, "test");
    record Declared(Reads reads, Object key, NodeFilter test) implements NodeFilter {
      @Override
      public boolean allows(NodeView node) {
        return test.allows(node);
      }
    }
    return new Declared(reads, key, test);
  }
}
