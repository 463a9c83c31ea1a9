package dev.berth.gang.internal.policy;

import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import java.util.Collection;
import java.util.List;

/** Which queue is served next. By default there is only one. */
public interface QueueOrder {
  /** The name of the leaf queue in which a gang waits. */
  default String queueOf(Gang gang) {
    return "";
  }

  /** Whether a gang waits in the queue of this full name, or in one below it. */
  default boolean isIn(Gang gang, String queue) {
    return (queueOf(gang) + ".").startsWith(queue + ".");
  }

  /** Returns the queues in the order in which they are served now. Asked again after each start. */
  default List<String> sort(Collection<String> queues) {
    return List.copyOf(queues);
  }

  /** The first that {@link #sort} would return, of at least one. */
  default String first(Collection<String> queues) {
    return queues.iterator().next();
  }

  /** Whether the users of a leaf take turns by {@link #shareOf(String, String)}. */
  default boolean sharesAmongUsers(String queue) {
    return false;
  }

  /** What a user has of the cluster through a leaf, and has had. */
  default double shareOf(String queue, String user) {
    return 0;
  }

  /** What part of the cluster some resources are. */
  default double shareOf(Resources amounts) {
    return 0;
  }
}
