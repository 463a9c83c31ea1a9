package dev.berth.gang;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.ledger.Ledger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs calls from outside one at a time, each as one transaction. */
final class DispatcherLock {
  private final Ledger ledger;
  private boolean busy;
  private @Nullable Throwable damagedBy;

  DispatcherLock(Ledger ledger) {
    this.ledger = ledger;
  }

  synchronized <T> T call(Supplier<T> action) {
    checkState(!busy, "a plugin called the dispatcher; read the ClusterView it is given instead");
    if (damagedBy != null) {
      throw new IllegalStateException(
          "this dispatcher failed half way through a change, with "
              + damagedBy
              + "; build a new one, and restart it from the records",
          damagedBy);
    }
    busy = true;
    try {
      return ledger.atomically(action);
    } catch (Throwable e) {
      // The JVM can run out of memory or stack between a change and the logging of its undo.
      boolean interrupted = e instanceof VirtualMachineError && !PluginFailures.cameFromPlugin(e);
      if (interrupted || ledger.inTransaction()) {
        damagedBy = e;
      }
      throw e;
    } finally {
      busy = false;
    }
  }

  /** Like {@link #call}, then hands the result on before any other thread's call. */
  synchronized <T> T call(Supplier<T> action, Consumer<T> afterCommit) {
    T result = call(action);
    afterCommit.accept(result);
    return result;
  }

  void run(Runnable action) {
    call(
        () -> {
          action.run();
          return this;
        });
  }
}
