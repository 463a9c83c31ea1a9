package dev.berth.core.plugin;

/** What a {@link NodeFilter} or {@link NodeScore} may declare to make the search fast. */
public interface Prepared {
  /** What the answers depend on besides {@link #key}. A false declaration gives stale answers. */
  default Reads reads() {
    return Reads.ANYTHING;
  }

  /**
   * An immutable value with {@code equals} that covers all this took from the pod and the cluster,
   * so that equal keys mean equal answers. Requests and card claims are always covered and need no
   * mention. Never include the pod's name. Unused with {@link Reads#ANYTHING}.
   */
  default Object key() {
    return "";
  }
}
