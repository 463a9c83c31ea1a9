package dev.berth.gang.internal.pending;

import dev.berth.core.model.Resources;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** What one queue's jobs could gain. Valid until the ledger changes. */
final class Prospects {
  /**
   * What is the same for all queues.
   *
   * @param lastGeneralWakeUp the last one that could have given any job a plan
   * @param lowestHolders by queue, the lowest priority that has a hold
   */
  record Outlook(
      long wakeUp,
      long lastGeneralWakeUp,
      boolean anyTerminating,
      Map<String, Integer> lowestHolders) {}

  private final DispatcherState state;
  private final FreedRoom freed;
  private final String queue;
  private final Outlook outlook;
  private final long mostGuaranteed;

  private final Map<Set<String>, Long> guaranteedByModels = new HashMap<>();

  Prospects(DispatcherState state, FreedRoom freed, String queue, Outlook outlook) {
    this.state = state;
    this.freed = freed;
    this.queue = queue;
    this.outlook = outlook;
    long most = state.preemption().mostGuaranteed(queue);
    mostGuaranteed = most >= 0 && (mayWait() || state.preemption().mayReclaim(queue)) ? most : -1;
  }

  long wakeUp() {
    return outlook.wakeUp();
  }

  long lastGeneralWakeUp() {
    return outlook.lastGeneralWakeUp();
  }

  long rightsVersion(int priority, Resources wanted) {
    return state.preemption().rightsVersion(queue, priority, wanted);
  }

  /**
   * The most thousandths of cards with which a job may reclaim or pass a hold; negative if none
   * may.
   */
  long mostGuaranteed() {
    return mostGuaranteed;
  }

  long mostAllowed() {
    return state.policy().quota().mostAllowed(queue);
  }

  /** Null if the queue does not limit users. */
  long @Nullable [] mostAllowed(Collection<String> users) {
    ToLongFunction<String> most = state.policy().quota().mostAllowedByUser(queue);
    return most == null ? null : users.stream().mapToLong(most).toArray();
  }

  /**
   * For cards within {@link #mostGuaranteed}: false if they are not so on the models that a kind
   * can use.
   */
  boolean isGuaranteed(MemberKind kind, long cards) {
    Set<String> models = cards > 0 ? kind.models(state.jobs().cardModels()) : null;
    return models == null
        || cards
            <= guaranteedByModels.computeIfAbsent(
                models, unused -> state.preemption().mostGuaranteed(queue, models));
  }

  boolean mayPreempt(int priority) {
    return state.mayPreempt(queue, priority);
  }

  /** Whether there is any held room, or room of terminating pods. */
  boolean mayWait() {
    return outlook.anyTerminating() || !outlook.lowestHolders().isEmpty();
  }

  /** A higher priority than this passes some hold. */
  int lowestHolder() {
    return outlook.lowestHolders().getOrDefault(queue, Integer.MAX_VALUE);
  }

  /** Backfill aside. */
  boolean mayUseLaterRoom(EquivalenceClass jobs, int priority) {
    return outlook.anyTerminating() || jobs.areDaemons() || priority > lowestHolder();
  }

  MemberKind updated(MemberKind kind) {
    kind.update(freed, state.cluster().engine());
    return kind;
  }
}
