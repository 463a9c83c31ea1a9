package dev.berth.examples;

import dev.berth.core.model.GangInfo;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A complete batch scheduler with two teams. Its clock jumps from one event to the next. */
public final class BatchScheduler implements JobHost {
  private final Queues queues =
      Queues.of(
          Queue.builder("research").guaranteed("gpu", "8").max("gpu", "16").build(),
          Queue.builder("product").guaranteed("gpu", "8").weight(2).build());
  private final Dispatcher dispatcher =
      Dispatcher.builder().queues(queues).reserveAfter(Duration.ofMinutes(10)).build();
  private final Map<Long, Instant> ends = new TreeMap<>();
  private Instant now = Instant.EPOCH;

  public static void main(String[] args) {
    BatchScheduler scheduler = new BatchScheduler();
    scheduler.dispatcher.restore(List.of());
    scheduler.dispatcher.putNode(Node.builder("a").cpu("64").gpus(8, "A100").build());
    scheduler.dispatcher.putNode(Node.builder("b").cpu("64").gpus(8, "A100").build());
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
    Gang.Builder job = Gang.builder(name).queue(queue).members(workers, worker);
    dispatcher.create(job.runtime(Duration.ofMinutes(minutes)).build());
    dispatcher.settle(now, this);
  }

  private void advance() {
    Instant nextEnd = Collections.min(ends.values());
    now = dispatcher.nextDeadline().filter(nextEnd::isAfter).orElse(nextEnd);
    ends.keySet().stream().filter(id -> now.equals(ends.get(id))).forEach(dispatcher::succeeded);
    ends.values().removeIf(now::equals);
    dispatcher.settle(now, this);
  }

  @Override
  public void store(StateBatch batch) {}

  @Override
  public void start(Attempt attempt) {
    ends.put(attempt.id(), now.plus(attempt.pod().gang().flatMap(GangInfo::runtime).orElseThrow()));
    dispatcher.started(attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    ends.remove(attempt.id());
    dispatcher.gone(attempt.id());
  }

  @Override
  public void check(Attempt attempt) {
    dispatcher.lost(attempt.id());
  }

  @Override
  public void onAction(Action action) {
    if (action instanceof Action.Start start) {
      log("start " + start.gang());
    } else if (action instanceof Action.Evict evict) {
      log("evict " + evict.gang() + " for " + evict.forGang());
    } else if (action instanceof Action.Wait wait) {
      log(wait.status().gang() + " waits: " + wait.status().reasons().get(0).code());
    }
  }

  private void log(String event) {
    System.out.println("minute " + Duration.between(Instant.EPOCH, now).toMinutes() + ": " + event);
  }
}
