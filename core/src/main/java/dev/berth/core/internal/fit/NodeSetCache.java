package dev.berth.core.internal.fit;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps something that is costly to build for each of the sets of allowed nodes that are used most,
 * within a limit on memory.
 */
public final class NodeSetCache<T> {
  private static final int MAX_SETS = 64;
  private static final int USES_TO_BUILD = 4;

  private static final class Entry<T> {
    int uses;
    long bytes;
    @Nullable T value;
  }

  /** The least recently used first. */
  private final Map<AllowedNodes.NodeSet, Entry<T>> entries = new LinkedHashMap<>(16, 0.75f, true);

  private long bytesLeft;

  public NodeSetCache(long bytes) {
    bytesLeft = bytes;
  }

  /** Counts a use, and returns null while the set is too new or there is no memory for it. */
  public @Nullable T use(AllowedNodes.NodeSet nodes, long bytes, Supplier<T> builder) {
    Entry<T> entry = entries.computeIfAbsent(nodes, unused -> new Entry<>());
    if (entries.size() > MAX_SETS) {
      bytesLeft += requireNonNull(entries.remove(entries.keySet().iterator().next())).bytes;
    }
    entry.uses = Math.min(USES_TO_BUILD, entry.uses + 1);
    bytesLeft += entry.bytes;
    boolean kept = entry.uses == USES_TO_BUILD && bytes <= bytesLeft;
    entry.value = !kept ? null : entry.value == null ? builder.get() : entry.value;
    entry.bytes = kept ? bytes : 0;
    bytesLeft -= entry.bytes;
    return entry.value;
  }
}
