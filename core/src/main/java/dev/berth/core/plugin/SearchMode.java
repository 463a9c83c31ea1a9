package dev.berth.core.plugin;

/** How the best node is found. Every mode gives the same answer. */
public enum SearchMode {
  /** Keeps indexes, so that it looks at few nodes. The default. */
  TUNED,

  /**
   * Asks every plugin about every node and recounts pods each time. A dispatcher also tries every
   * waiting gang at every event. The slow reference.
   */
  PLAIN_SCAN,

  /**
   * Does both, and throws {@link IllegalStateException} if they differ. Use it to find a plugin
   * whose {@linkplain Prepared declaration} is false.
   */
  SELF_CHECK
}
