package dev.berth.kubernetes.internal.serve;

import dev.berth.formats.config.Policy;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken time in charge: a dispatcher built from a fresh list, and the parts around it.
 * Nothing passes from one term to the next but what is stored with the pods. It has no threads.
 */
final class Term {
  /** How long one step may keep a filter call waiting with tasks that could be done later. */
  private static final Duration TURN = Duration.ofMillis(5);

  private static final Duration TICK = Duration.ofMillis(500);
  private static final int MAX_ROUNDS = 8;

  final Books books;
  final Feed feed;
  final Fixtures fixtures;
  final FilterVerb filter;
  final BindVerb bind;
  final StatelessVerbs stateless;
  final Views views;

  private final Plans plans;
  private final Events events;
  private final Reporter reporter;
  private final Waker waker;
  private final Gates gates;
  private final PartialGangs partialGangs;
  private final Actions actions;
  private @Nullable Instant dispatchedAt;

  Term(
      Settings settings,
      Metrics metrics,
      Api api,
      List<? extends Executor> lanes,
      BooleanSupplier inCharge) {
    Queues queues = Queues.of();
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    books = new Books(dispatcher, queues, settings, metrics, inCharge);
    Outbox outbox = new Outbox(books, api, lanes);
    events = new Events(books, outbox);
    feed = new Feed(books, events);
    fixtures = new Fixtures(books, feed);
    plans = new Plans(books, feed);
    reporter = new Reporter(books, events, feed.reader);
    waker = new Waker(books, outbox);
    gates = new Gates(books, outbox);
    Records records = new Records(books, outbox);
    Evictions evictions = new Evictions(books, outbox, events);
    partialGangs = new PartialGangs(books, plans, evictions);
    actions = new Actions(books, feed, plans, records, evictions, reporter);
    filter = new FilterVerb(books, feed, plans, this::decide);
    bind = new BindVerb(books, api, plans, records, partialGangs, this::decide);
    stateless = new StatelessVerbs(books, feed);
    views = new Views(books);
  }

  /** Books all that the first lists have posted. Call it once, before any step or verb. */
  void begin(Policy policy) {
    for (Runnable task = books.nextTask(); task != null; task = books.nextTask()) {
      books.contain("reading the first list", task);
    }
    apply(policy);
    feed.flush();
    books.crews.values().forEach(partialGangs::recover);
    books.easedAt.clear();
    for (Tracked pod : books.pods.values()) {
      if (pod.waits()) {
        pod.heard = Tracked.UNKNOWN; // An earlier term may have refused it.
        books.toReview.add(pod);
      }
    }
  }

  /** Changes nothing if it throws {@link InputException}. */
  void apply(Policy policy) {
    books.locked(
        () -> {
          fixtures.policyChanged(policy);
          return policy;
        });
  }

  /** Follows what a policy's cells depend on: the nodes, or a file of their own. */
  void refreshCells(Policy policy) {
    CellConfig cells = policy.cells(books.locked(fixtures::nodes));
    books.locked(() -> fixtures.putCells(policy, cells));
  }

  /** Does what is due, beginning with a task that has been taken from the inbox. */
  void step(@Nullable Runnable first) {
    books.locked(
        () -> {
          long end = System.nanoTime() + TURN.toNanos();
          Runnable task = first == null ? books.nextTask() : first;
          for (; task != null; task = System.nanoTime() < end ? books.nextTask() : null) {
            books.contain("handling a change", task);
          }
          if (books.settings.stateless()) {
            feed.flush();
            List.of(books.reconciled, books.overtaken, books.toReview).forEach(Set::clear);
          } else {
            act();
          }
          return this;
        });
  }

  private void act() {
    // The dispatcher counts waits from its last dispatch, so its time must not fall far behind.
    feed.flush();
    if (!books.changed && !books.isWithin(TICK, dispatchedAt)) {
      books.contain("deciding", this::dispatch);
    }
    // Not contained: a dispatcher that has failed throws here, which ends the term for a fresh one.
    books.changed |=
        books.dispatcher.nextDeadline().filter(due -> !due.isAfter(books.now())).isPresent();
    books.contain("deciding", this::decide);
    books.contain("checking gangs", partialGangs::lookAtDue);
    books.contain("waking pods", waker::wakeDue);
    books.contain("lifting gates", gates::liftDue);
    books.contain("writing Events", events::sendDue);
  }

  /** Brings every answer up to date with what has been noted. */
  private void decide() {
    for (int round = 0; round < MAX_ROUNDS; round++) {
      feed.flush();
      followUp();
      if (!books.changed) {
        return;
      }
      books.changed = false;
      long start = System.nanoTime();
      dispatch();
      books.metrics.dispatches.observe((System.nanoTime() - start) / 1e9);
      gates.demandMayHaveChanged();
    }
  }

  private void dispatch() {
    dispatchedAt = books.now();
    for (Action action : books.dispatcher.dispatch(dispatchedAt)) {
      books.contain("carrying out a decision", () -> actions.carryOut(action));
      gates.demandMayHaveChanged();
    }
  }

  private void followUp() {
    plans.giveUpOvertaken();
    for (Crew crew : books.reconciled) {
      partialGangs.look(crew);
      crew.members.forEach(gates::watch);
      if (crew.members.stream().anyMatch(Tracked::waits)) {
        reporter.reportSoon(crew);
      }
    }
    books.reconciled.clear();
  }
}
