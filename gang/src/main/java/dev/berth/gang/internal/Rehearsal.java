package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Tries out a gang that has not been submitted, and leaves no trace. */
final class Rehearsal {
  private record Outcome(GangStatus status, List<Action.Evict> evictions, List<String> demoted)
      implements DryRun {}

  private final Workspace space;
  private final Ledger ledger;
  private final Admission admission;
  private final Gang gang;
  private final Job job;

  Rehearsal(Office office, Gang gang) {
    this.space = office.space;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.gang = gang;
    for (Member member : gang.members()) {
      checkArgument(
          !office.seats.containsKey(member.pod().name()),
          "gang \"%s\": pod \"%s\" has been submitted; ask for its status, or use another name",
          gang.name(),
          member.pod().name());
    }
    job = new Job(gang, Long.MAX_VALUE, office.now);
    gang.members().forEach(member -> job.seats.put(member.pod().name(), new Seat(job, member)));
    job.countMembers();
  }

  /** {@code status} is asked while the plan, if there is one, is on the ledger. */
  DryRun dryRun(Function<Job, GangStatus> status) {
    Ask ask = Ask.of(job, ledger);
    Plan plan =
        admission.rejection(job) == null && ask.members > 0 && ask.complete()
            ? admission.anyPlan(ask)
            : null;
    if (plan == null) {
      return new Outcome(status.apply(job), List.of(), List.of());
    }
    try (Transaction trial = ledger.begin()) {
      List<Plan> plans = new ArrayList<>(List.of(plan));
      plans.addAll(plansForExtras(plan));
      List<Action.Evict> evictions = new ArrayList<>();
      List<String> demoted = new ArrayList<>();
      Set<String> awaited = new LinkedHashSet<>();
      for (Plan each : plans) {
        each.taken().forEach(taken -> take(taken, evictions, demoted));
        awaited.addAll(each.awaited());
        for (Allocation allocation : each.placed()) {
          ledger.add(awaited.isEmpty() ? allocation : allocation.in(Placement.State.RESERVED));
        }
      }
      if (!awaited.isEmpty()) {
        job.wait = new Job.Wait(false, List.copyOf(awaited));
      }
      DryRun result = new Outcome(status.apply(job), List.copyOf(evictions), List.copyOf(demoted));
      trial.rollback();
      return result;
    }
  }

  /** Takes a victim's reservations and charges, and notes its fate. Its live pods stay. */
  private void take(Trial.Taken taken, List<Action.Evict> evictions, List<String> demoted) {
    List<Allocation> live = uncharge(taken);
    String victim = taken.victim().job().name();
    if (taken.stopsPods()) {
      boolean whole = taken.victim().kind() == Victim.Kind.GANG;
      evictions.add(
          new Actions.Evict(
              victim,
              List.copyOf(live),
              whole,
              gang.name(),
              admission.office.reasonFor(job, taken.victim())));
    } else if (taken.victim().kind() == Victim.Kind.DEMOTION) {
      demoted.add(victim);
    }
  }

  private List<Allocation> uncharge(Trial.Taken taken) {
    List<Allocation> live =
        taken.allocations().stream().filter(allocation -> Job.isLive(allocation.state())).toList();
    taken.allocations().forEach(allocation -> ledger.remove(allocation.name()));
    live.forEach(allocation -> ledger.add(allocation.chargedTo(null)));
    return live;
  }

  /**
   * Returns what follows on the minimum's plan: extras on free room, and an owner's extras on room
   * that it takes back from borrowers. The ledger is left as it was.
   */
  private List<Plan> plansForExtras(Plan minimum) {
    if (minimum.placed().size() == job.seats.size()) {
      return List.of();
    }
    List<Plan> plans = new ArrayList<>();
    try (Transaction later = ledger.begin()) {
      for (Plan plan = minimum; plan != null; ) {
        seeThrough(plan);
        plans.add(Plan.of(grow(), List.of()));
        Ask extras = Ask.of(job, ledger);
        plan = extras.members > 0 && job.guaranteed() ? admission.laterPlan(extras) : null;
        if (plan != null) {
          plans.add(plan);
        }
      }
      later.rollback();
    }
    return plans;
  }

  /** Books a plan as it stands once the pods that it waits for have gone. */
  private void seeThrough(Plan plan) {
    for (Trial.Taken taken : plan.taken()) {
      uncharge(taken);
      if (taken.victim().kind() == Victim.Kind.DEMOTION) {
        Job victim = taken.victim().job();
        victim.demoted = true;
        ledger.onRollback(() -> victim.demoted = false);
      }
    }
    plan.awaited().forEach(ledger::remove);
    plan.placed().forEach(ledger::add);
  }

  /** Extras that start can settle the place of further ones. */
  private List<Allocation> grow() {
    List<Allocation> placed = new ArrayList<>();
    Ask extras = Ask.of(job, ledger);
    while (extras.members > 0 && placed.addAll(admission.search(extras).grow(extras.members))) {
      extras = Ask.of(job, ledger);
    }
    return placed;
  }

  List<NodeVerdict> verdicts() {
    checkArgument(!job.seats.isEmpty(), "gang \"%s\" has no members; add one", gang.name());
    Ask ask = Ask.of(job, ledger);
    Ask.Group first = ask.groups.get(0);
    List<Confinement> rankers = space.rankers(first, space.cellRequest(job), ask.allowedNodes);
    return space.engine.verdicts(
        first.pod(), Scope.all(), rankers.get(rankers.size() - 1).orNull());
  }

  List<Domain> domains() {
    Ask ask = Ask.of(job, ledger);
    if (ask.members == 0) {
      return List.of();
    }
    Locality locality = new Locality(space, ask);
    Set<Domain> domains = new LinkedHashSet<>();
    for (Where where : locality.rankedNow()) {
      try (Transaction trial = ledger.begin()) {
        if (new GangSearch(space, ask, GangSearch.Limit.NONE).place(where) != null) {
          domains.add(where.area().domain());
        }
        trial.rollback();
      }
    }
    return List.copyOf(domains);
  }
}
