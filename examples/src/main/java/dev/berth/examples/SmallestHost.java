package dev.berth.examples;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import dev.berth.scoring.Scores;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** The whole of embedding, with a map for a database and printed lines for processes. */
public final class SmallestHost implements JobHost {
  private final Dispatcher berth = Dispatcher.builder().profile(Scores.defaultProfile()).build();
  private final Map<String, String> database;
  private final Map<String, Long> processes;

  SmallestHost(Map<String, String> database, Map<String, Long> processes) {
    this.database = database;
    this.processes = processes;
    berth.restore(database.values());
    berth.putNode(Node.builder("a").gpus(8, "H100").build());
  }

  @Override
  public void store(StateBatch batch) {
    batch.applyTo(database);
  }

  @Override
  public void start(Attempt attempt) {
    System.out.println("start " + attempt.pod().name() + " on cards " + attempt.gpus());
    processes.put(attempt.pod().name(), attempt.id());
    berth.started(attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    System.out.println("stop " + attempt.pod().name());
    processes.remove(attempt.pod().name());
    berth.gone(attempt.id());
  }

  @Override
  public void check(Attempt attempt) {
    if (processes.containsValue(attempt.id())) {
      berth.started(attempt.id());
    } else {
      berth.lost(attempt.id());
    }
  }

  @Override
  public void ended(GangStatus gang) {
    System.out.println(gang.gang() + " has " + gang.state());
  }

  void submit(Gang gang) {
    berth.create(gang);
    berth.settle(Instant.now(), this);
  }

  void exitsWell(String pod) {
    berth.succeeded(requireNonNull(processes.remove(pod)));
    berth.settle(Instant.now(), this);
  }

  /** Takes one gang through a success, an eviction and a restart. */
  public static void main(String[] args) {
    SmallestHost host = new SmallestHost(new HashMap<>(), new HashMap<>());
    host.submit(Gang.builder("train").members(2, Pod.builder("worker").gpus(4).build()).build());
    host.exitsWell("worker-0");
    host.submit(Gang.of(Pod.builder("urgent").gpus(8).priority(10).build()));

    host = new SmallestHost(host.database, host.processes);
    host.exitsWell("urgent");
    host.exitsWell("worker-1");
  }
}
