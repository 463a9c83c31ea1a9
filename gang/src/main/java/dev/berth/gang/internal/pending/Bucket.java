package dev.berth.gang.internal.pending;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableHeap;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One user's jobs of one equivalence class in one queue. But for backfill, only the first is ever
 * tried.
 */
public final class Bucket {
  /**
   * How things stood when no plan was found.
   *
   * @param limited whether a limit or another pod was in the way, so that any change may help
   */
  private record Attempt(long wakeUp, long rights, boolean limited) {}

  private static final Attempt UNTRIED = new Attempt(-1, 0, false);

  /** Its place in its table, or -1 while it is in none. */
  int row = -1;

  private final Ledger ledger;
  private final Consumer<Bucket> onChange;
  private final MemberKind kind;

  /** In seconds, those that its jobs state. */
  private final NavigableMap<Long, Integer> runtimes = new TreeMap<>();

  private final FreedRoom freed;
  private final EquivalenceClass equivalenceClass;
  private final Object key;
  private final String queue;
  private final String user;
  private final boolean preemptsByOrder;
  private final int priority;
  private final boolean guaranteed;
  private final boolean exclusive;
  private final UndoableHeap<Job> jobs;
  private final Undoable<Attempt> failed;
  private final Undoable<Optional<FailedPreemptionCache.Failure>> failedPreemption;

  /**
   * The last {@link FreedRoom#version} that is known not to help it. A cache, which needs no undo.
   */
  private long checkedAt = -1;

  Bucket(
      DispatcherState state,
      FreedRoom freed,
      EquivalenceClass equivalenceClass,
      MemberKind kind,
      Job job,
      Consumer<Bucket> onChange) {
    this.ledger = state.ledger();
    this.kind = kind;
    this.onChange = onChange;
    this.freed = freed;
    this.equivalenceClass = equivalenceClass;
    this.key = keyOf(state, job);
    this.queue = state.queueOf(job);
    this.user = job.spec().user();
    this.preemptsByOrder = state.ordering().order().preempts();
    this.priority = job.priority();
    this.guaranteed = job.guaranteed();
    this.exclusive = job.isExclusive();
    this.jobs = new UndoableHeap<>(ledger, state.jobOrder());
    this.failed = new Undoable<>(ledger, UNTRIED, unused -> onChange.accept(this));
    this.failedPreemption = new Undoable<>(ledger, Optional.empty());
  }

  /** Jobs that may change places as they wait cannot be kept sorted, so each has its own. */
  static Object keyOf(DispatcherState state, Job job) {
    return state.ordering().order().changesWhileWaiting()
        ? job
        : List.of(state.queueOf(job), job.spec().user());
  }

  Object key() {
    return key;
  }

  public Job first() {
    return jobs.first();
  }

  public int size() {
    return jobs.size();
  }

  String user() {
    return user;
  }

  public boolean isEmpty() {
    return jobs.size() == 0;
  }

  public String queue() {
    return queue;
  }

  /** The thousandths of cards that each of its jobs takes at least. */
  long leastGpu() {
    return equivalenceClass.leastCards();
  }

  public int priority() {
    return priority;
  }

  /** Whether its class is one job that is like no other. */
  public boolean isUnique() {
    return equivalenceClass.signature().unique() != null;
  }

  /** Whether free room is worth a search. */
  public boolean isAwake() {
    return equivalenceClass.isAwake(freed);
  }

  /** Notes that free room will not do. With {@code local}, only room on a usable node can help. */
  public void sleep(boolean local) {
    equivalenceClass.sleep(local, freed);
  }

  /** Notes that a search gave up. Its jobs sleep all the same, since such a search is slow. */
  public void searchGaveUp() {
    equivalenceClass.inconclusive().set(true);
  }

  /** Whether a search has given up, so that another might succeed on no more room. */
  public boolean isInconclusive() {
    return equivalenceClass.inconclusive().get();
  }

  /** Notes that it is not known whether free room will do, as when a limit stopped it. */
  public void stayAwake() {
    equivalenceClass.set(EquivalenceClass.Wakefulness.AWAKE);
  }

  /** Whether a plan with victims, on held room or on that of terminating pods might succeed now. */
  boolean mayPlan(Prospects prospects) {
    boolean mayEvict =
        guaranteed
            || (leastGpu() <= prospects.mostGuaranteed()
                && prospects.isGuaranteed(kind, leastGpu()))
            || prospects.mayPreempt(priority);
    if (!mayEvict && !prospects.mayWait()) {
      return false;
    }
    Attempt last = failed.get();
    boolean onlyRoomHelps = !last.limited() && equivalenceClass.isLocal();
    if (last.wakeUp() < (onlyRoomHelps ? prospects.lastGeneralWakeUp() : prospects.wakeUp())) {
      return mayEvict || !onlyRoomHelps || mayWait(prospects, FreedRoom.View.ALL_SOON);
    }
    // While it had no rights, nobody looked at the nodes that came free.
    if (mayEvict
        && (last.rights() != prospects.rightsVersion(priority, equivalenceClass.leastCost())
            || freed.hasLostNodesSince(checkedAt))) {
      return true;
    }
    if (checkedAt == freed.version()) {
      return false;
    }
    boolean helps =
        mayEvict
            ? equivalenceClass.fits(freed, FreedRoom.View.EMPTIED)
            : mayWait(prospects, FreedRoom.View.SOON);
    checkedAt = helps || !mayEvict ? checkedAt : freed.version();
    return helps;
  }

  private boolean mayWait(Prospects prospects, FreedRoom.View view) {
    return prospects.mayUseLaterRoom(equivalenceClass, priority)
        && equivalenceClass.fits(freed, view);
  }

  /** Notes that no plan was found. */
  public void noPlan(long wakeUp, long rights, boolean limited) {
    failed.set(new Attempt(wakeUp, rights, limited));
    checkedAt = freed.version();
  }

  public FailedPreemptionCache.@Nullable Failure failedPreemption() {
    return failedPreemption.get().orElse(null);
  }

  public void setFailedPreemption(FailedPreemptionCache.@Nullable Failure failure) {
    failedPreemption.set(Optional.ofNullable(failure));
  }

  EquivalenceClass equivalenceClass() {
    return equivalenceClass;
  }

  boolean guaranteed() {
    return guaranteed;
  }

  boolean isExclusive() {
    return exclusive;
  }

  MemberKind kind() {
    return kind;
  }

  /** Whether more than room or a right to evict could help it. */
  boolean alwaysNeedsALook() {
    return !equivalenceClass.isLocal() || equivalenceClass.areDaemons() || failed.get().limited();
  }

  UndoableHeap.Handle<Job> add(Job job) {
    countRuntime(job, 1);
    UndoableHeap.Handle<Job> handle = jobs.add(job);
    if (preemptsByOrder) {
      // It may have rights that the job which failed had not.
      failed.set(UNTRIED);
      setFailedPreemption(null);
    }
    return handle;
  }

  /** Call before the job's terms change. */
  void remove(Job job, UndoableHeap.Handle<Job> handle) {
    countRuntime(job, -1);
    jobs.remove(handle);
  }

  private void countRuntime(Job job, int change) {
    job.spec()
        .runtime()
        .map(Duration::toSeconds)
        .ifPresent(
            seconds -> {
              ledger.onRollback(() -> countRuntime(seconds, -change));
              countRuntime(seconds, change);
            });
  }

  private void countRuntime(long seconds, int change) {
    runtimes.merge(seconds, change, (count, more) -> count + more == 0 ? null : count + more);
    onChange.accept(this);
  }

  /** In whole seconds, or the greatest value if no job states one. */
  long shortestRuntime() {
    return runtimes.isEmpty() ? Long.MAX_VALUE : runtimes.firstKey();
  }

  /** Returns the first job that a holder would let backfill, or null. */
  @Nullable Job firstToBackfill(Job holder, Duration time) {
    return time.toSeconds() < shortestRuntime()
        ? null
        : jobs.firstThat(
            job ->
                !holder.bars(job)
                    && job.spec()
                        .runtime()
                        .filter(runtime -> runtime.compareTo(time) <= 0)
                        .isPresent());
  }
}
