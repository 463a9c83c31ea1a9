package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.Ask;
import dev.berth.gang.internal.Job;
import dev.berth.gang.internal.Seat;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/*
 * Works out demand in a transaction that is rolled back. What fits today's nodes is placed first,
 * since it needs no new one. The rest is charged to its queues grant by grant, as if room had no
 * end, so that the order and the maximums see the usage that would result.
 */
final class DemandCount {
  private record Counted(List<Pod> pods, List<Pod> heldByQuota) implements Demand {}

  /** A job's waiting members that have not been granted. */
  private record Wish(List<Pod> minimum, Deque<Pod> extras) {}

  private final QueueRules rules;
  private final Ledger ledger;
  private final Tree tree;
  private final Rehearsal rehearsal;
  private final Prospects prospects;
  private final Map<Job, Wish> wishes = new LinkedHashMap<>();
  private final List<Pod> granted = new ArrayList<>();
  private final Map<GpuClaim, Integer> cardCosts = new HashMap<>();

  DemandCount(QueueRules rules) {
    this.rules = rules;
    this.ledger = rules.office().ledger();
    this.tree = rules.tree();
    this.rehearsal = new Rehearsal(rules);
    this.prospects = new Prospects(ledger, rehearsal.jobs);
  }

  Demand count() {
    try (Transaction trial = ledger.begin()) {
      rehearsal.run();
      Set<Job> lackOnlyAnyChain = rehearsal.runAcrossChains();
      for (Job job : rehearsal.jobs) {
        if (!rehearsal.reserves(job) && !lackOnlyAnyChain.contains(job)) {
          note(job);
        } else if (job.outwaitsRunningPods()) {
          noteHolder(job);
        }
      }
      grantAll();
      Demand demand = new Counted(List.copyOf(granted), heldByQuota());
      trial.rollback();
      return demand;
    }
  }

  /** Room that running pods still have is no better than none, but its share of a maximum is. */
  private void noteHolder(Job job) {
    try (Transaction instead = ledger.begin()) {
      ledger.cancelReservations(job);
      note(job);
      if (wishes.containsKey(job) && newNodesCouldHelp(job) && grantMinimum(job, false)) {
        instead.commit();
      }
    }
  }

  private void note(Job job) {
    List<Seat> seats = job.pending(ledger);
    if (!seats.isEmpty() && Ask.of(job, seats).complete()) {
      Set<Seat> minimum = new LinkedHashSet<>(minimumOf(job, seats));
      Wish wish = new Wish(new ArrayList<>(), new ArrayDeque<>());
      seats.forEach(
          seat -> (minimum.contains(seat) ? wish.minimum() : wish.extras()).add(seat.pod()));
      wishes.put(job, wish);
    }
  }

  /** Returns the earliest members that make up the minimum, with enough of each role. */
  private static List<Seat> minimumOf(Job job, List<Seat> seats) {
    if (job.minimumMet()) {
      return List.of();
    }
    int length = Bisection.least(seats.size(), n -> Ask.of(job, seats.subList(0, n)).complete());
    List<Seat> chosen = new ArrayList<>(seats.subList(0, length));
    if (!job.terms().roleMinimums().isEmpty() && length > job.minimum()) {
      for (int i = length - 2; i >= 0; i--) {
        Seat spare = chosen.remove(i);
        if (!Ask.of(job, chosen).complete()) {
          chosen.add(i, spare);
        }
      }
    }
    return chosen;
  }

  private void grantAll() {
    List<Job> jobs = new ArrayList<>();
    for (Job job : wishes.keySet()) {
      if (podsOf(job).allMatch(pod -> pod.kind().permanent())) {
        grantMinimum(job, false);
      } else if (newNodesCouldHelp(job)) {
        jobs.add(job);
      }
    }
    List<Job> services =
        jobs.stream()
            .filter(job -> podsOf(job).anyMatch(pod -> pod.kind() == Pod.Kind.SERVICE))
            .toList();
    Turns.serve(rules, services, job -> grantMinimum(job, true));
    Turns.serve(rules, jobs, job -> grantMinimum(job, true));
    Turns.serve(rules, jobs, job -> grantMinimum(job, false));
    Turns.serve(rules, services, job -> grantExtra(job, true));
    Turns.serve(rules, jobs, job -> grantExtra(job, true));
    Turns.serve(rules, jobs, job -> grantExtra(job, false));
  }

  private Wish wishOf(Job job) {
    return requireNonNull(wishes.get(job));
  }

  private Stream<Pod> podsOf(Job job) {
    return Stream.concat(wishOf(job).minimum().stream(), wishOf(job).extras().stream());
  }

  private boolean newNodesCouldHelp(Job job) {
    List<Pod> minimum = wishOf(job).minimum();
    return prospects.couldHelp(job)
        && minimum.stream().noneMatch(prospects::lacksPartner)
        && (minimum.isEmpty() || minimum.stream().anyMatch(prospects::couldHelp));
  }

  private boolean grantMinimum(Job job, boolean withinGuarantee) {
    List<Pod> minimum = wishOf(job).minimum();
    if (minimum.isEmpty() || !grant(job, minimum, withinGuarantee)) {
      return false;
    }
    minimum.clear();
    return true;
  }

  private boolean grantExtra(Job job, boolean withinGuarantee) {
    Wish wish = wishOf(job);
    for (Iterator<Pod> each = wish.extras().iterator();
        wish.minimum().isEmpty() && each.hasNext(); ) {
      Pod pod = each.next();
      if (prospects.couldHelp(pod) && grant(job, List.of(pod), withinGuarantee)) {
        each.remove();
        return true;
      }
    }
    return false;
  }

  private boolean grant(Job job, List<Pod> pods, boolean withinGuarantee) {
    Branch leaf = tree.leaf(job);
    Resources cost = costOf(pods);
    if ((withinGuarantee && !isGuaranteed(leaf, cost)) || Refusals.isOverLimit(leaf, cost)) {
      return false;
    }
    if (!job.terms().queue().isEmpty() || !pods.get(0).kind().permanent()) {
      ledger.onRollback(() -> tree.charge(leaf, cost, Placement.State.STARTING, -1));
      tree.charge(leaf, cost, Placement.State.STARTING, 1);
    }
    pods.stream().filter(pod -> !pod.kind().permanent()).forEach(granted::add);
    return true;
  }

  /** Whether the nearest guarantee that concerns these pods has room for them. */
  private static boolean isGuaranteed(Branch leaf, Resources cost) {
    for (Promise promise : Lists.reverse(leaf.path)) {
      if (promise.concerns(cost)) {
        return promise.covers(cost, Resources.none());
      }
    }
    return false;
  }

  private List<Pod> heldByQuota() {
    List<Pod> held = new ArrayList<>();
    wishes.forEach(
        (job, wish) -> {
          if (wish.minimum().isEmpty()) {
            wish.extras().stream()
                .filter(pod -> Refusals.isOverLimit(tree.leaf(job), costOf(List.of(pod))))
                .forEach(held::add);
          } else if (Refusals.isOverLimit(tree.leaf(job), costOf(wish.minimum()))) {
            podsOf(job).forEach(held::add);
          }
        });
    return List.copyOf(held);
  }

  private Resources costOf(List<Pod> pods) {
    Resources sum = Resources.none();
    for (Pod pod : pods) {
      sum = sum.plus(pod.requests());
      for (GpuClaim claim : pod.gpuClaims()) {
        if (claim.memory() > 0) {
          long more = (long) cardCosts.computeIfAbsent(claim, this::dearestCard) - claim.share();
          sum = sum.plus(Resources.none().with(Resource.GPU, more * claim.count()));
        }
      }
    }
    return sum;
  }

  /** The most that a claim for memory costs on today's cards; a whole card if none suits it. */
  private int dearestCard(GpuClaim claim) {
    return ledger.nodes().stream()
        .filter(NodeState::known)
        .flatMap(node -> node.node().gpus().stream())
        .filter(claim::accepts)
        .mapToInt(claim::costOn)
        .max()
        .orElse(Gpu.WHOLE);
  }
}
