package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.search.Engine;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A dispatcher's jobs, and the stream of changes that they publish. */
public final class JobStore {
  private final Engine engine;
  private final Ledger ledger;
  private final AllocationIndex index = new AllocationIndex();
  private final List<Consumer<Change>> subscribers = new ArrayList<>();
  private final UndoableMap<String, Job> jobs;
  private final UndoableMap<String, Task> tasks;

  /** By pod, how many members name it as a sharer. */
  private final UndoableMap<String, Integer> sharers;

  private final UndoableSet<Job> reserving;
  private final UndoableSet<Job> holding;
  private final UndoableSet<Job> withExtras;
  private final UndoableSet<Job> belowMinimum;
  private final UndoableMap<Job, Integer> lostReservations;
  private final Undoable<EvictionRestraints> restraints;
  private final Undoable<Long> nextSequence;
  private final Undoable<Long> lastIndex;
  private final Undoable<Long> lastAttempt;
  private final Undoable<Long> lastRestoredAttempt;
  private final UndoableMap<Long, Task> byLastAttempt;
  private final UndoableMap<String, Job> ended;
  private final EventLog events;
  private final CardModels cardModels;
  private final NodeStarts nodeStarts;
  private final List<JobWatcher> watchers = new ArrayList<>();
  private final Undoable<Long> version;
  private long lastVersion;

  /**
   * Starts without jobs.
   *
   * @param logsEvents whether anybody listens to {@link #events}
   */
  public JobStore(Engine engine, boolean logsEvents) {
    this.engine = engine;
    this.ledger = engine.ledger();
    version = new Undoable<>(ledger, 0L);
    jobs = new UndoableMap<>(ledger);
    tasks = new UndoableMap<>(ledger);
    sharers = new UndoableMap<>(ledger);
    reserving = new UndoableSet<>(ledger);
    holding = new UndoableSet<>(ledger);
    withExtras = new UndoableSet<>(ledger);
    belowMinimum = new UndoableSet<>(ledger);
    lostReservations = new UndoableMap<>(ledger);
    nextSequence = new Undoable<>(ledger, 0L);
    restraints = new Undoable<>(ledger, EvictionRestraints.NONE);
    lastIndex = new Undoable<>(ledger, 0L);
    lastAttempt = new Undoable<>(ledger, 0L);
    lastRestoredAttempt = new Undoable<>(ledger, 0L);
    byLastAttempt = new UndoableMap<>(ledger);
    ended = new UndoableMap<>(ledger);
    events = new EventLog(ledger, logsEvents);
    nodeStarts = new NodeStarts(ledger);
    ledger.open(index);
    cardModels = new CardModels(engine);
    ledger.open(cardModels);
  }

  public CardModels cardModels() {
    return cardModels;
  }

  /**
   * A subscriber hears of each change at once. It hears of no undo, so its state must roll back.
   */
  public void subscribe(Consumer<Change> subscriber) {
    subscribers.add(subscriber);
  }

  public void publish(Change change) {
    version.set(++lastVersion);
    publishQuietly(change);
  }

  /** For a change that no cache keyed by {@link #version} depends on. */
  void publishQuietly(Change change) {
    for (int i = 0; i < subscribers.size(); i++) {
      subscribers.get(i).accept(change);
    }
  }

  /** A watcher hears of no undo either. */
  public void watch(JobWatcher watcher) {
    watchers.add(watcher);
  }

  public void touched(Job job) {
    for (int i = 0; i < watchers.size(); i++) {
      watchers.get(i).touched(job);
    }
  }

  public void touched(Job job, String pod) {
    for (int i = 0; i < watchers.size(); i++) {
      watchers.get(i).touched(job, pod);
    }
  }

  public EventLog events() {
    return events;
  }

  public void clusterChanged() {
    publish(new Change.ClusterChanged());
  }

  public void requestReview() {
    publish(new Change.ReviewDue());
  }

  /** Adds a job, as yet without members, in place of any job of its name. */
  public Job add(Gang terms, LifecycleState lifecycle, Instant now) {
    Job job = new Job(this, terms, nextSequence.get(), terms.submittedAt().orElse(now), lifecycle);
    skipSequence(job.sequence());
    jobs.put(terms.name(), job);
    job.changed();
    return job;
  }

  /** Has every job with unstarted members judged afresh, as after a change of settings. */
  public void reconsiderAll() {
    all().stream().filter(job -> job.live() < job.size()).forEach(Job::changed);
    clusterChanged();
  }

  /** Forgets a pod, if it is known. */
  public void forget(String pod) {
    Task task = task(pod);
    if (task != null) {
      task.job().members().forget(task);
    }
  }

  /** Cancels the reservations of the jobs that pass a test. */
  public void cancelReservations(Predicate<Job> which) {
    reserving().stream().filter(which).toList().forEach(Job::cancelReservation);
  }

  /** Takes note of reservations that a fact has taken off the ledger. */
  public void cancelled(List<Allocation> reservations) {
    for (Allocation reservation : reservations) {
      publish(new Change.RoomFreed(reservation));
      Job.owning(reservation).cancelReservation();
    }
  }

  /** Gives a job's reserved room to a preemptor. */
  public void preemptReservation(Job job) {
    job.cancelReservation();
    lostReservations.put(job, timesReservationLost(job) + 1);
  }

  /** How often a job has lost its reservation to a preemptor in this dispatch. */
  public int timesReservationLost(Job job) {
    return Objects.requireNonNullElse(lostReservations.get(job), 0);
  }

  /** They hold until the dispatch ends. */
  public void restrain(EvictionRestraints next) {
    restraints.set(next);
  }

  public EvictionRestraints restraints() {
    return restraints.get();
  }

  public void endDispatch() {
    lostReservations.clear();
    if (restraints().denyAnybody()) {
      publish(new Change.RestraintsLifted());
    }
    restraints.set(EvictionRestraints.NONE);
  }

  public @Nullable Job job(String name) {
    return jobs.get(name);
  }

  public @Nullable Task task(String pod) {
    return tasks.get(pod);
  }

  /** The member whose latest attempt this is, be that over or not. */
  public @Nullable Task taskOf(long attempt) {
    return byLastAttempt.get(attempt);
  }

  public long lastAttempt() {
    return lastAttempt.get();
  }

  /** An earlier dispatcher has given out the ids up to this one. */
  public void restoreAttempts(long last) {
    lastAttempt.set(last);
    lastRestoredAttempt.set(last);
  }

  boolean predatesRestart(long attempt) {
    return attempt <= lastRestoredAttempt.get();
  }

  /** Makes sure that later members come after this one. */
  public void skipIndex(long taken) {
    lastIndex.set(Math.max(lastIndex.get(), taken));
  }

  /** In the order first submitted. */
  public Collection<Job> all() {
    return jobs.values();
  }

  /** A created job that has ended and is still kept. */
  public @Nullable Job ended(String name) {
    return ended.get(name);
  }

  /** A job that is known, whether or not it has ended. */
  public @Nullable Job jobOrEnded(String name) {
    Job job = job(name);
    return job != null ? job : ended(name);
  }

  /** The ended jobs that are still kept, the first to end first. */
  public Collection<Job> allEnded() {
    return ended.values();
  }

  public void keepEnded(Job job) {
    ended.put(job.name(), job);
  }

  public void forgetEnded(String name) {
    Job job = ended.remove(name);
    if (job != null) {
      touchAll(job);
    }
  }

  /** Tells the watchers of a job and of all its members, finished ones too. */
  public void touchAll(Job job) {
    if (!watchers.isEmpty()) {
      touched(job);
      job.tasks().forEach(task -> touched(job, task.name()));
      job.lifecycle().finished().forEach(member -> touched(job, member.pod().name()));
    }
  }

  /** The jobs with a reservation, the oldest reservation first. */
  public Collection<Job> reserving() {
    return reserving.elements();
  }

  /** The jobs with a hold, the oldest hold first. */
  public List<Job> holders() {
    return holding.elements().isEmpty() ? List.of() : List.copyOf(holding.elements());
  }

  /** The jobs that had extras running when they last changed. */
  public Collection<Job> withExtras() {
    return withExtras.elements();
  }

  /** The jobs that run below their minimum, as far as a dispatch has seen. */
  public Collection<Job> belowMinimum() {
    return belowMinimum.elements();
  }

  public AllocationIndex index() {
    return index;
  }

  /** The terminating pods that plans may count on to go. */
  public List<Allocation> terminating() {
    List<Allocation> found = new ArrayList<>();
    for (String pod : index.terminating()) {
      if (!requireNonNull(task(pod)).isOverdue()) {
        found.add(requireNonNull(ledger.allocation(pod)));
      }
    }
    return found;
  }

  /**
   * Names the changes so far. A rollback brings the earlier number back, and no other state has it.
   */
  public long version() {
    return version.get();
  }

  public boolean isExpectedToLeave(Allocation pod) {
    return pod.isTerminating() && !Job.owning(pod).task(pod.name()).isOverdue();
  }

  Engine engine() {
    return engine;
  }

  Ledger ledger() {
    return ledger;
  }

  /** Makes sure that later jobs come after this one in the order of submission. */
  void skipSequence(long taken) {
    nextSequence.set(Math.max(nextSequence.get(), LongMath.saturatedAdd(taken, 1)));
  }

  long nextAttempt() {
    lastAttempt.set(lastAttempt() + 1);
    return lastAttempt();
  }

  long nextIndex() {
    skipIndex(lastIndex.get() + 1);
    return lastIndex.get();
  }

  void renumber(Task task, long before, long after) {
    if (before != after) {
      byLastAttempt.remove(before);
      byLastAttempt.put(after, task);
    }
  }

  void register(Task task) {
    tasks.put(task.name(), task);
    countSharers(task.member(), 1);
    touched(task.job(), task.name());
  }

  void unregister(Task task) {
    tasks.remove(task.name());
    countSharers(task.member(), -1);
    byLastAttempt.remove(task.history().last());
    touched(task.job(), task.name());
  }

  void countSharers(Member member, int sign) {
    for (String pod : member.sharers().keySet()) {
      int count = requireNonNullElse(sharers.remove(pod), 0) + sign;
      if (count > 0) {
        sharers.put(pod, count);
      }
    }
  }

  public boolean isASharer(String pod) {
    return sharers.size() > 0 && sharers.containsKey(pod);
  }

  void unregister(Job job) {
    jobs.remove(job.name());
    touchAll(job);
    withExtras.remove(job);
    belowMinimum.remove(job);
  }

  void reindex(Job job) {
    withExtras.set(job, job.hasExtras());
    belowMinimum.set(job, job.repairUntil() != null);
  }

  void setReserving(Job job, boolean reserves) {
    reserving.set(job, reserves);
    holding.set(job, job.hasHold());
  }

  NodeStarts nodeStarts() {
    return nodeStarts;
  }
}
