package dev.berth.gang.internal.policy;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.gang.model.Sharing;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How a cluster is shared. Each part answers from the usage that it has been told of, which during
 * a trial lacks the victims and the terminating pods.
 *
 * @param usage null if the other parts need none
 */
public record SharingPolicy(
    QueueOrder order,
    QuotaPolicy quota,
    PreemptionPolicy preemption,
    FairShare fairShare,
    @Nullable UsageListener usage) {

  /** The queue module's public object, which keeps this package out of the API. */
  public abstract static class Source implements Sharing {
    /** Called once, before any gang is submitted. */
    protected abstract void attach(DispatcherAccess dispatcher);

    public static Consumer<DispatcherAccess> attacherOf(Sharing sharing) {
      checkArgument(
          sharing instanceof Source, "%s is not from the queue module; use its Queues", sharing);
      return ((Source) sharing)::attach;
    }
  }
}
