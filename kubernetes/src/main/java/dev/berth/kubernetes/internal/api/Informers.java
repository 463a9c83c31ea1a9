package dev.berth.kubernetes.internal.api;

import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.report.Log;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.WatcherException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Starts informers, and turns their callbacks into one. */
public final class Informers {
  private static final Duration LONGEST_LIST = Duration.ofMinutes(10);

  private Informers() {}

  /**
   * Returns once each has listed and is watching.
   *
   * @throws IllegalStateException if one could not; all are then closed
   */
  public static void startAll(List<? extends SharedIndexInformer<?>> informers) {
    informers.forEach(Informers::logFailures);
    try {
      CompletableFuture.allOf(
              informers.stream()
                  .map(informer -> informer.start().toCompletableFuture())
                  .toArray(CompletableFuture<?>[]::new))
          .get(LONGEST_LIST.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      informers.forEach(SharedIndexInformer::close);
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IllegalStateException(
          "cannot list from the API server: " + requireNonNullElse(e.getCause(), e), e);
    }
  }

  /** A started informer lists again after a failure, unless it got an object it cannot parse. */
  private static void logFailures(SharedIndexInformer<?> informer) {
    informer.exceptionHandler(
        (started, failure) -> {
          if (started) {
            String kind = informer.getApiTypeClass().getSimpleName();
            Log.warn("the watch of each " + kind + " failed: " + failure);
          }
          return started && !(failure instanceof WatcherException);
        });
  }

  /** Calls back with each version of an object, the last one before its deletion included. */
  public static <T extends HasMetadata> void onAnyChange(
      SharedIndexInformer<T> informer, Consumer<T> changed) {
    informer.addEventHandler(
        new ResourceEventHandler<T>() {
          @Override
          public void onAdd(T object) {
            changed.accept(object);
          }

          @Override
          public void onUpdate(T before, T object) {
            // After a gap in the watch, a new object under an old name looks like an update.
            if (!Objects.equals(before.getMetadata().getUid(), object.getMetadata().getUid())) {
              changed.accept(before);
            }
            changed.accept(object);
          }

          @Override
          public void onDelete(T object, boolean finalStateUnknown) {
            changed.accept(object);
          }
        });
  }
}
