package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Takes the victims of a plan through the Eviction API in three rounds: a dry run, their {@link
 * EvictionMarks}, and the eviction. A round begins only when all have passed the one before.
 */
final class Evictor {
  /** The API server names budgets in each of its refusals for them, whatever the status. */
  private static final Pattern BUDGET = Pattern.compile("(?i)disruption ?budget");

  /** What became of a victim. */
  enum Outcome {
    EVICTED,
    /** It has gone or ended by itself. */
    GONE,
    REFUSED,
    REFUSED_BY_BUDGET,
    /** It stays for another's sake. */
    CALLED_OFF;

    boolean stays() {
      return this != EVICTED && this != GONE;
    }
  }

  private final SessionState state;
  private final ApiQueue apiQueue;
  private final EvictionMarks marks;
  private final EventRecorder events;
  private final Set<PodState> underWay = new HashSet<>();
  private final List<Plan> deferred = new ArrayList<>();

  Evictor(SessionState state, ApiQueue apiQueue, EvictionMarks marks, EventRecorder events) {
    this.state = state;
    this.apiQueue = apiQueue;
    this.marks = marks;
    this.events = events;
  }

  /** Evicts all the victims, or none if one fails a round before the last. */
  void evict(
      List<VictimPod> victims,
      BooleanSupplier stillWanted,
      Consumer<Map<VictimPod, Outcome>> then) {
    victims.forEach(victim -> state.budgets().evicting(victim.pod().source()));
    new Plan(victims, stillWanted, then).start();
  }

  boolean isUnderWay(PodState pod) {
    return underWay.contains(pod);
  }

  private final class Plan {
    private final List<VictimPod> victims;
    private final BooleanSupplier stillWanted;
    private final Consumer<Map<VictimPod, Outcome>> then;
    private final Map<VictimPod, Outcome> outcomes = new LinkedHashMap<>();
    private int unanswered;

    Plan(
        List<VictimPod> victims,
        BooleanSupplier stillWanted,
        Consumer<Map<VictimPod, Outcome>> then) {
      this.victims = victims;
      this.stillWanted = stillWanted;
      this.then = then;
    }

    void start() {
      if (overlapsAnother()) {
        deferred.add(this);
        return;
      }
      for (VictimPod victim : victims) {
        underWay.add(victim.pod());
        if (victim.pod().isStopped()) {
          outcomes.put(victim, Outcome.GONE);
        }
      }
      round(victim -> victim.pod().calls()::evictDryRun, (victim, answer) -> {}, this::mark);
    }

    /** A gang's marks must cover all that runs of it, so its extras are dealt with first. */
    private boolean overlapsAnother() {
      return Stream.concat(
              victims.stream().map(VictimPod::pod),
              victims.stream()
                  .filter(VictimPod::withGang)
                  .map(victim -> victim.pod().gang())
                  .distinct()
                  .flatMap(gang -> gang.members().stream()))
          .anyMatch(underWay::contains);
    }

    private void mark() {
      round(marks::writeFor, marks::written, this::evict);
    }

    private void evict() {
      round(victim -> victim.pod().calls()::evict, this::evicted, this::finish);
    }

    private void evicted(VictimPod victim, Api.Answer answer) {
      if (answer.ok()) {
        outcomes.put(victim, Outcome.EVICTED);
        state.metrics().evictionAnswered("evicted");
        state.budgets().evicted(victim.pod().source());
        victim.pod().markStopped();
        Log.info("evicted pod " + victim.pod().key() + ": " + victim.message());
        events.warning(victim.pod().calls().reference(), victim.reason(), victim.message());
      }
    }

    /** Makes a call for each victim that has no outcome yet, unless the plan has failed. */
    private void round(
        Function<VictimPod, Function<Api, Api.Answer>> call,
        BiConsumer<VictimPod, Api.Answer> answered,
        Runnable next) {
      List<VictimPod> open =
          victims.stream().filter(victim -> !outcomes.containsKey(victim)).toList();
      if (open.isEmpty()
          || outcomes.values().stream().anyMatch(Outcome::stays)
          || !stillWanted.getAsBoolean()) {
        finish();
        return;
      }
      unanswered = open.size();
      for (VictimPod victim : open) {
        apiQueue.send(
            victim.pod().key(),
            call.apply(victim),
            answer -> {
              answered.accept(victim, answer);
              if (!answer.ok()) {
                outcomes.put(
                    victim, answer.status() == 404 ? Outcome.GONE : refusal(victim, answer));
              }
              if (--unanswered == 0) {
                next.run();
              }
            });
      }
    }

    private void finish() {
      for (VictimPod victim : victims) {
        underWay.remove(victim.pod());
        outcomes.putIfAbsent(victim, Outcome.CALLED_OFF);
        if (outcomes.get(victim) != Outcome.EVICTED) {
          state.budgets().notEvicted(victim.pod().source());
        }
      }
      state.contain("ending an eviction", () -> then.accept(outcomes));
      List<Plan> waiting = List.copyOf(deferred);
      deferred.clear();
      waiting.forEach(Plan::start);
    }
  }

  private Outcome refusal(VictimPod victim, Api.Answer answer) {
    state.metrics().evictionAnswered(answer.status() == 429 ? "refused" : "failed");
    Log.warn("cannot evict pod " + victim.pod().key() + ": " + answer.problem());
    return BUDGET.matcher(answer.body()).find() ? Outcome.REFUSED_BY_BUDGET : Outcome.REFUSED;
  }
}
