package dev.berth.gang.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.FinishedMember;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.JobWatcher;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.UsageHistory;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.StateBatch;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Notes which entries may have changed, and makes a batch of those that have. */
public final class StateTracker implements JobWatcher {
  /** A gang's own entry has no pod. */
  private record Subject(String gang, @Nullable String pod) {}

  private record Batch(Map<String, String> puts, Set<String> deletes) implements StateBatch {}

  private final JobStore jobs;
  private final UndoableSet<Subject> touched;
  private final UsageHistory history;
  private final UndoableSet<FairShare.Account> accounts;

  /** By key, a hash of the text that the host has. */
  private final UndoableMap<String, Long> stored;

  private final Undoable<Boolean> active;

  public StateTracker(DispatcherState state) {
    jobs = state.jobs();
    touched = new UndoableSet<>(state.ledger());
    stored = new UndoableMap<>(state.ledger());
    active = new Undoable<>(state.ledger(), false);
    jobs.watch(this);
    history = state.history();
    accounts = new UndoableSet<>(state.ledger());
    history.watch(account -> accounts.set(account, isActive()));
    jobs.subscribe(
        change -> {
          if (change instanceof Change.RecordsChanged event && isActive()) {
            jobs.touchAll(event.job());
          }
        });
  }

  /** Whether a host stores the state. Until then, nothing is tracked. */
  public boolean isActive() {
    return active.get();
  }

  void activate() {
    active.set(true);
  }

  void hostHas(String key, String text) {
    stored.put(key, hash(text));
  }

  @Override
  public void touched(Job job) {
    if (isActive()) {
      touched.add(new Subject(job.name(), null));
    }
  }

  @Override
  public void touched(Job job, String pod) {
    if (isActive()) {
      touched.add(new Subject(job.name(), null));
      touched.add(new Subject(job.name(), pod));
    }
  }

  /** Returns what the host is to store, or null if nothing has changed. */
  public @Nullable StateBatch drain() {
    Batch batch = new Batch(new LinkedHashMap<>(), new LinkedHashSet<>());
    for (Subject subject : touched.drain()) {
      Job job = jobs.jobOrEnded(subject.gang());
      job = job == null || job.lifecycle().state().origin() == Origin.BOUND ? null : job;
      if (subject.pod() == null) {
        update(
            Entries.key(subject.gang()),
            job == null ? null : Entries.text(Entries.GANG, GangEntry.write(job)),
            batch);
      } else {
        Fields member = job == null ? null : memberOf(job, subject.pod());
        update(
            Entries.key(subject.gang(), subject.pod()),
            member == null ? null : Entries.text(Entries.MEMBER, member),
            batch);
      }
    }
    for (FairShare.Account account : accounts.drain()) {
      UsageHistory.Entry entry = history.entry(account);
      update(
          Entries.key(account),
          entry == null ? null : new UsageEntry(account, entry).text(),
          batch);
    }
    if (!batch.puts().isEmpty() || jobs.lastAttempt() > 0) {
      update(
          Entries.COUNTERS,
          Entries.text(
              Entries.COUNTERS, new Fields().put(Entries.LAST_ATTEMPT, jobs.lastAttempt())),
          batch);
    }
    return batch.puts().isEmpty() && batch.deletes().isEmpty()
        ? null
        : new Batch(
            Collections.unmodifiableMap(batch.puts()),
            Collections.unmodifiableSet(batch.deletes()));
  }

  private @Nullable Fields memberOf(Job job, String pod) {
    FinishedMember finished = job.lifecycle().finished(pod);
    if (finished != null) {
      return MemberEntry.write(job, finished);
    }
    Task task = jobs.task(pod);
    return task != null && task.job().equals(job) ? MemberEntry.write(task) : null;
  }

  private void update(String key, @Nullable String text, Batch batch) {
    if (text == null) {
      if (stored.remove(key) != null) {
        batch.deletes().add(key);
      }
    } else if (!Objects.equals(stored.get(key), hash(text))) {
      hostHas(key, text);
      batch.puts().put(key, text);
    }
  }

  private static long hash(String text) {
    return Hashing.farmHashFingerprint64().hashString(text, UTF_8).asLong();
  }
}
