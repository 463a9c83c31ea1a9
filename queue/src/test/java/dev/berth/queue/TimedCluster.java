package dev.berth.queue;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A host whose gangs run for their stated time, with a store that outlives its dispatcher. */
final class TimedCluster implements JobHost {
  final Map<String, Instant> firstStarts = new HashMap<>();
  final List<Action.Evict> evictions = new ArrayList<>();

  /** By attempt. */
  final Map<Long, Attempt> running = new TreeMap<>();

  Queues queues = Queues.of();
  Dispatcher dispatcher = Dispatcher.builder().build();
  Instant now = Instant.EPOCH;

  /** By how much each gang runs longer than it states. */
  Duration overrun = Duration.ZERO;

  private final BiConsumer<Dispatcher, Queues> setUp;
  private final Map<String, String> store = new TreeMap<>();
  private final Map<String, Gang> gangs = new HashMap<>();
  private final Map<String, Instant> ends = new TreeMap<>();

  TimedCluster(BiConsumer<Dispatcher, Queues> setUp) {
    this.setUp = setUp;
    restart();
  }

  void restart() {
    queues = Queues.of();
    dispatcher = Dispatcher.builder().queues(queues).build();

    setUp.accept(dispatcher, queues);
    dispatcher.restore(store.values());
    settle();
  }

  void create(Gang.Builder builder) {
    Gang gang = builder.build();
    gangs.put(gang.name(), gang);
    dispatcher.create(gang);
  }

  Gang gang(String name) {
    return requireNonNull(gangs.get(name));
  }

  void settle() {
    dispatcher.settle(now, this);
  }

  /** Settles at each end and deadline on the way, and then calls the observer. */
  void advance(Duration time, Runnable observer) {
    Instant until = now.plus(time);
    while (now.isBefore(until)) {
      now =
          Collections.min(
              Stream.of(
                      ends.values().stream(), dispatcher.nextDeadline().stream(), Stream.of(until))
                  .flatMap(times -> times)
                  .toList());
      for (Attempt attempt : List.copyOf(running.values())) {
        if (now.equals(ends.get(attempt.gang()))) {
          running.remove(attempt.id());
          dispatcher.succeeded(attempt.id());
        }
      }
      ends.values().removeIf(now::equals);
      settle();
      observer.run();
    }
  }

  void advance(Duration time) {
    advance(time, () -> {});
  }

  long cards(Predicate<Attempt> which) {
    return running.values().stream()
        .filter(which)
        .mapToLong(attempt -> attempt.gpus().size())
        .sum();
  }

  long cardsOf(String queue) {
    return cards(attempt -> gang(attempt.gang()).queue().equals(queue));
  }

  @Override
  public void store(StateBatch batch) {
    batch.applyTo(store);
  }

  @Override
  public void start(Attempt attempt) {
    firstStarts.putIfAbsent(attempt.gang(), now);
    gang(attempt.gang())
        .runtime()
        .ifPresent(time -> ends.put(attempt.gang(), now.plus(time).plus(overrun)));
    running.put(attempt.id(), attempt);
    dispatcher.started(attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    ends.remove(attempt.gang());
    running.remove(attempt.id());
    dispatcher.gone(attempt.id());
  }

  @Override
  public void check(Attempt attempt) {
    dispatcher.started(attempt.id());
  }

  @Override
  public void onAction(Action action) {
    if (action instanceof Action.Evict evict) {
      evictions.add(evict);
      checkState(evictions.size() < 5000, "evictions do not stop");
    }
  }

  @Override
  public void onError(Exception error) {
    throw new IllegalStateException(error);
  }
}
