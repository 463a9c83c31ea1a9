package dev.berth.examples;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A complete batch scheduler with two teams. Its clock jumps from one event to the next. */
public final class BatchScheduler {
  private final Queues queues =
      Queues.of(
          Queue.builder("research").guaranteed("gpu", "8").max("gpu", "16").build(),
          Queue.builder("product").guaranteed("gpu", "8").weight(2).build());
  private final Dispatcher dispatcher =
      Dispatcher.builder()
          .profile(Scores.defaultProfile())
          .queues(queues)
          .reserveAfter(Duration.ofMinutes(10))
          .build();
  private final Map<String, Gang> jobs = new HashMap<>();
  private final Map<String, Instant> ends = new TreeMap<>();
  private Instant now = Instant.EPOCH;

  private BatchScheduler() {}

  public static void main(String[] args) {
    BatchScheduler scheduler = new BatchScheduler();
    for (String name : List.of("a", "b")) {
      scheduler.dispatcher.putNode(Node.builder(name).cpu("64").gpus(8, "A100").build());
    }
    scheduler.submit("sweep", "research", 2, 60);
    scheduler.submit("tune", "research", 2, 30);
    scheduler.submit("release", "product", 2, 20);
    scheduler.submit("pretrain", "research", 4, 90);
    while (!scheduler.ends.isEmpty()) {
      scheduler.advance();
    }
  }

  private void submit(String name, String queue, int workers, int minutes) {
    Pod worker = Pod.builder(name).cpu("16").gpus(4).build();
    Gang.Builder job = Gang.builder(name).queue(queue).members(workers, worker).submittedAt(now);
    jobs.put(name, job.runtime(Duration.ofMinutes(minutes)).build());
    dispatcher.submit(requireNonNull(jobs.get(name)));
    dispatch();
  }

  private void advance() {
    Instant nextEnd = Collections.min(ends.values());
    now = dispatcher.nextDeadline().filter(nextEnd::isAfter).orElse(nextEnd);
    ends.keySet().stream().filter(job -> now.equals(ends.get(job))).forEach(dispatcher::withdraw);
    ends.values().removeIf(now::equals);
    dispatch();
  }

  private void dispatch() {
    for (var due = dispatcher.dispatch(now); !due.isEmpty(); due = dispatcher.dispatch(now)) {
      due.forEach(this::carryOut);
    }
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      start.placements().forEach(placed -> dispatcher.started(placed.pod().name()));
      Gang job = requireNonNull(jobs.get(start.gang()));
      ends.put(job.name(), now.plus(job.runtime().orElseThrow()));
      log("start " + job.name());
    } else if (action instanceof Action.Evict evict) {
      evict.placements().forEach(placed -> dispatcher.gone(placed.pod().name()));
      ends.remove(evict.gang());
      dispatcher.submit(requireNonNull(jobs.get(evict.gang())));
      log("evict " + evict.gang() + " for " + evict.forGang());
    } else if (action instanceof Action.Wait wait) {
      log(wait.status().gang() + " waits: " + wait.status().reasons().get(0).code());
    }
  }

  private void log(String event) {
    System.out.println("minute " + Duration.between(Instant.EPOCH, now).toMinutes() + ": " + event);
  }
}
