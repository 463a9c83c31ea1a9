package dev.berth.examples.service;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import java.time.Instant;
import java.util.List;

/** Joins Berth to a database and to processes. */
record JobService(Dispatcher berth, Database database, Processes processes) implements JobHost {
  static JobService restore(Database database, Processes processes, int cards) throws Exception {
    Dispatcher berth =
        Dispatcher.builder().listener(event -> database.log(event.gang(), event.message())).build();
    berth.putNode(Node.builder("local").gpus(cards, "GPU").build());
    berth.restore(database.entries());
    return new JobService(berth, database, processes);
  }

  /** Creating and cancelling are safe to repeat, so nothing records which rows have been seen. */
  void step() throws Exception {
    for (Database.Job job : database.unfinished()) {
      Pod pod = Pod.builder(job.id()).gpus(job.cards()).priority(job.priority()).build();
      Gang.Builder gang = Gang.builder(job.id()).members(job.pods(), pod);
      berth.create(gang.maxRetries(job.retries()).build());
      if (job.cancelled()) {
        berth.cancel(job.id());
      }
    }
    processes.poll().forEach(this::report);
    berth.settle(Instant.now(), this);
  }

  @Override
  public void store(StateBatch batch) throws Exception {
    database.write(batch.puts(), batch.deletes());
  }

  @Override
  public void start(Attempt attempt) throws Exception {
    List<String> command = database.command(attempt.gang());
    processes.start(attempt.id(), attempt.pod().name(), attempt.gpus().toList(), command);
  }

  @Override
  public void stop(Attempt attempt) throws Exception {
    processes.stop(attempt.id());
  }

  @Override
  public void check(Attempt attempt) throws Exception {
    report(attempt.id(), processes.find(attempt.id()));
  }

  @Override
  public void ended(GangStatus gang) throws Exception {
    List<String> reasons = gang.reasons().stream().map(Reason::message).toList();
    database.finish(gang.gang(), gang.state().name(), String.join("; ", reasons));
  }

  private void report(long attempt, Processes.State state) {
    switch (state) {
      case STARTING -> {}
      case RUNNING -> berth.started(attempt);
      case START_FAILED -> berth.startFailed(attempt);
      case SUCCEEDED -> berth.succeeded(attempt);
      case FAILED -> berth.gone(attempt);
      case LOST -> berth.lost(attempt);
    }
  }
}
