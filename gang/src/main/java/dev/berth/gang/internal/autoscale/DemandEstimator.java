package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.forecast.Forecast;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.policy.UsageListener;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/*
 * Works out demand in a transaction that is rolled back. What fits today's nodes is placed first,
 * since it needs no new one. The rest is charged to its queues grant by grant, as if nodes had no
 * limit, so that the order and the maximums see the usage that would result.
 */
public final class DemandEstimator {

  /**
   * A job's waiting members that have not been granted.
   *
   * @param cost that of the minimum
   */
  private record PendingDemand(
      Job job, String queue, List<Pod> minimum, Resources cost, List<Pod> extras) {
    Iterable<Pod> pods() {
      return Iterables.concat(minimum, extras);
    }
  }

  private final DispatcherState state;
  private final Ledger ledger;
  private final List<Job> waiting;
  private final TrialPlacer placer;
  private final ScaleUpEligibility eligibility;
  private final Map<Job, PendingDemand> pendingByJob = new LinkedHashMap<>();
  private final List<Pod> granted = new ArrayList<>();
  private final Map<GpuClaim, Integer> cardCosts = new HashMap<>();

  private DemandEstimator(DispatcherState state, PendingJobs pending) {
    this.state = state;
    this.ledger = state.ledger();
    this.placer = new TrialPlacer(state);
    // No node helps a job on which a plugin throws.
    this.waiting =
        placer.waitingJobs(pending).stream().filter(job -> !pending.isSetAside(job)).toList();
    this.eligibility = new ScaleUpEligibility(ledger, waiting);
  }

  public static DispatcherAccess.PodDemand estimate(DispatcherState state, CycleState cycleState) {
    try (Forecast forecast = new Forecast(state, cycleState)) {
      forecast.startWhatFits();
      return new DemandEstimator(state, cycleState.pending()).count();
    }
  }

  private DispatcherAccess.PodDemand count() {
    state.strictLine().suspend();
    Set<Job> lackOnlyAnyChain = placeAcrossChains();
    List<Job> holders = state.jobs().holders();
    holders.forEach(Job::cancelReservation);
    waiting.stream()
        .filter(job -> !placer.reserves(job) && !lackOnlyAnyChain.contains(job))
        .forEach(this::note);
    // A job that holds room still wants nodes, and has the first claim on its maximum.
    holders.stream()
        .map(pendingByJob::get)
        .filter(job -> job != null && newNodesCouldHelp(job))
        .forEach(job -> grantMinimum(job, false));
    grantAll();
    return new DispatcherAccess.PodDemand(List.copyOf(granted), heldByQuota());
  }

  /** New nodes are no remedy for a gang that {@code anyChain} alone would start. */
  private Set<Job> placeAcrossChains() {
    Set<Job> placed = new HashSet<>();
    if (state.cluster().hasCells()) {
      GrantOrder.serve(
          state,
          waiting,
          state::queueOf,
          job ->
              !job.minimumMet()
                  && !job.spec().anyChain()
                  && !placer.reserves(job)
                  && placer.placeAcrossChains(job)
                  && placed.add(job));
    }
    return placed;
  }

  private void note(Job job) {
    List<Task> tasks = job.pendingTasks();
    PlacementRequest request = tasks.isEmpty() ? null : PlacementRequest.of(job, tasks);
    if (request != null && request.complete()) {
      boolean needsAll = !request.elastic() && request.needed() == tasks.size();
      Set<Task> chosen = needsAll ? Set.of() : new HashSet<>(minimumOf(job, tasks));
      List<Pod> minimum = new ArrayList<>(request.needed());
      List<Pod> extras = new ArrayList<>();
      tasks.forEach(task -> (needsAll || chosen.contains(task) ? minimum : extras).add(task.pod()));
      pendingByJob.put(
          job, new PendingDemand(job, state.queueOf(job), minimum, costOf(minimum), extras));
    }
  }

  /** Returns the earliest members that make up the minimum, with enough of each role. */
  private static List<Task> minimumOf(Job job, List<Task> tasks) {
    if (job.minimumMet()) {
      return List.of();
    }
    int length =
        Bisection.least(
            tasks.size(), n -> PlacementRequest.of(job, tasks.subList(0, n)).complete());
    List<Task> chosen = new ArrayList<>(tasks.subList(0, length));
    if (!job.spec().roleMinimums().isEmpty() && length > job.minimum()) {
      for (int i = length - 2; i >= 0; i--) {
        Task spare = chosen.remove(i);
        if (!PlacementRequest.of(job, chosen).complete()) {
          chosen.add(i, spare);
        }
      }
    }
    return chosen;
  }

  private void grantAll() {
    List<PendingDemand> jobs = new ArrayList<>();
    List<PendingDemand> services = new ArrayList<>();
    for (PendingDemand job : pendingByJob.values()) {
      if (Iterables.all(job.pods(), pod -> pod.kind().permanent())) {
        grantMinimum(job, false);
      } else if (newNodesCouldHelp(job)) {
        jobs.add(job);
        if (Iterables.any(job.pods(), pod -> pod.kind() == Pod.Kind.SERVICE)) {
          services.add(job);
        }
      }
    }
    serve(services, job -> grantMinimum(job, true));
    serve(jobs, job -> grantMinimum(job, true));
    serve(jobs, job -> grantMinimum(job, false));
    jobs.removeIf(job -> job.extras().isEmpty());
    serve(services, job -> grantExtra(job, true));
    serve(jobs, job -> grantExtra(job, true));
    serve(jobs, job -> grantExtra(job, false));
  }

  private void serve(List<PendingDemand> jobs, Predicate<PendingDemand> grant) {
    GrantOrder.serve(state, jobs, PendingDemand::queue, grant);
  }

  private boolean newNodesCouldHelp(PendingDemand job) {
    List<Pod> minimum = job.minimum();
    return eligibility.couldHelp(job.job())
        && !Iterables.any(
            minimum, pod -> eligibility.lacksPartner(pod) || NodeRules.unavailable(pod) != null)
        && (minimum.isEmpty() || Iterables.any(minimum, eligibility::couldHelp));
  }

  private boolean grantMinimum(PendingDemand job, boolean withinGuarantee) {
    if (job.minimum().isEmpty() || !grant(job.job(), job.minimum(), job.cost(), withinGuarantee)) {
      return false;
    }
    job.minimum().clear();
    return true;
  }

  private boolean grantExtra(PendingDemand job, boolean withinGuarantee) {
    for (Iterator<Pod> each = job.extras().iterator();
        job.minimum().isEmpty() && each.hasNext(); ) {
      List<Pod> extra = List.of(each.next());
      if (eligibility.couldHelp(extra.get(0))
          && grant(job.job(), extra, costOf(extra), withinGuarantee)) {
        each.remove();
        return true;
      }
    }
    return false;
  }

  private boolean grant(Job job, List<Pod> pods, Resources cost, boolean withinGuarantee) {
    if ((withinGuarantee && !state.policy().quota().isGuaranteed(job, cost))
        || state.overLimit(job, cost) != null) {
      return false;
    }
    UsageListener queues = requireNonNull(state.policy().usage());
    Usage usage =
        new Usage(job.spec(), cost, Placement.State.STARTING, pods.get(0).kind().permanent());
    ledger.onRollback(() -> queues.usageChanged(usage, -1));
    queues.usageChanged(usage, 1);
    for (Pod pod : pods) {
      if (!pod.kind().permanent()) {
        granted.add(pod);
      }
    }
    return true;
  }

  private List<Pod> heldByQuota() {
    List<Pod> held = new ArrayList<>();
    for (PendingDemand job : pendingByJob.values()) {
      if (job.minimum().isEmpty()) {
        for (Pod pod : job.extras()) {
          if (state.overLimit(job.job(), costOf(List.of(pod))) != null) {
            held.add(pod);
          }
        }
      } else if (state.overLimit(job.job(), job.cost()) != null) {
        job.pods().forEach(held::add);
      }
    }
    return List.copyOf(held);
  }

  private Resources costOf(List<Pod> pods) {
    Resources sum = Resources.none();
    for (Pod pod : pods) {
      sum = sum.plus(pod.requests());
      for (GpuClaim claim : pod.gpuClaims()) {
        if (claim.models().size() == 1 && state.jobs().cardModels().areCharged()) {
          long each =
              claim.memory() > 0
                  ? cardCosts.computeIfAbsent(claim, this::dearestCard)
                  : claim.share();
          sum =
              sum.plus(
                  Resources.none()
                      .with(Resource.gpu(claim.models().iterator().next()), each * claim.count()));
        }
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
