package dev.berth.gang.internal.policy;

import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a policy needs of the time and of the backlog to share fairly. By default, nothing. */
public interface FairShare {
  /** One user's usage in a queue, or with an empty user all of it. */
  record Account(String queue, String user) {}

  /** Past usage, as of the latest dispatch. */
  interface History {
    /** The mean of its share of the cluster, in which recent times weigh more. */
    double of(Account account);

    /** Differs whenever any answer may. */
    Object version();
  }

  /** Null if only present usage counts. */
  default @Nullable Duration halfLife() {
    return null;
  }

  /** Called once, before the policy is asked anything. */
  default void use(History history) {}

  /** The share of the cluster that each account has now, where that is not zero. */
  default Map<Account, Double> shares() {
    return Map.of();
  }

  /**
   * Works out anew how much each queue may reclaim, given the thousandths of cards that each leaf
   * waits for.
   */
  default void divide(Supplier<Map<String, Long>> waiting, Consumer<Runnable> onRollback) {}
}
