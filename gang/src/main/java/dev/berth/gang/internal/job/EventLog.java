package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.model.GangEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The decisions that a listener has yet to hear of. It keeps none unless there is a listener. */
public final class EventLog {
  private record Entry(
      Instant time,
      Kind kind,
      String gang,
      String queue,
      List<String> pods,
      String cause,
      Optional<String> forGang,
      String message)
      implements GangEvent {
    Entry at(Instant now) {
      return new Entry(now, kind, gang, queue, pods, cause, forGang, message);
    }

    @Override
    public String toString() {
      return time + " " + gang + " " + kind + " (" + cause + "): " + message;
    }
  }

  private final Ledger ledger;
  private final boolean enabled;
  private List<Entry> entries = new ArrayList<>();

  EventLog(Ledger ledger, boolean enabled) {
    this.ledger = ledger;
    this.enabled = enabled;
  }

  public void add(
      GangEvent.Kind kind, Job job, List<String> pods, String cause, Supplier<String> message) {
    add(kind, job, pods, cause, null, message);
  }

  public void add(
      GangEvent.Kind kind,
      Job job,
      List<String> pods,
      String cause,
      @Nullable Job forJob,
      Supplier<String> message) {
    if (enabled) {
      ledger.onRollback(() -> entries.remove(entries.size() - 1));
      entries.add(
          new Entry(
              Instant.EPOCH,
              kind,
              job.name(),
              job.spec().queue(),
              List.copyOf(pods),
              cause,
              Optional.ofNullable(forJob).map(Job::name),
              message.get()));
    }
  }

  /** Empties the log, and returns its events with this time. */
  public List<GangEvent> drain(Instant now) {
    List<Entry> all = entries;
    if (all.isEmpty()) {
      return List.of();
    }
    ledger.onRollback(() -> entries = all);
    entries = new ArrayList<>();
    return all.stream().<GangEvent>map(entry -> entry.at(now)).toList();
  }
}
