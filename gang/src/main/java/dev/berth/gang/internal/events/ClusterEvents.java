package dev.berth.gang.internal.events;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.internal.job.AttemptEnd;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.MaintenanceWindows;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.HoldSetting;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Maintenance;
import dev.berth.topology.CellConfig;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies what the host reports about nodes, and changes of settings. */
public final class ClusterEvents {
  private final DispatcherState state;
  private final Ledger ledger;
  private final JobStore jobs;
  private final FactApplier facts;

  public ClusterEvents(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    this.jobs = state.jobs();
    this.facts = new FactApplier(ledger);
  }

  public void putNode(Node node) {
    NodeState before = ledger.node(node.name());
    if (before == null || !before.known() || !before.node().equals(node)) {
      boolean movesGangs = before != null && cancelWhereDomainChanges(before, node);
      jobs.cancelled(facts.putNode(node));
      boolean reachesFar =
          movesGangs
              || (before != null
                  && state.cluster().exclusive().anyClaimed()
                  && !before.node().labels().equals(node.labels()))
              || state.cluster().hasCells()
              || (before != null && !before.known());
      jobs.publish(reachesFar ? new Change.ClusterChanged() : new Change.NodeChanged(node.name()));
    }
  }

  /** Returns whether the node takes members of some gang to another domain. */
  private boolean cancelWhereDomainChanges(NodeState before, Node node) {
    boolean any = false;
    for (Allocation allocation : before.allocations()) {
      Job job = Job.owning(allocation);
      Stream<String> levels =
          Stream.concat(
              job.spec().within().stream(), job.hasLayout() ? requiredLevels(job) : Stream.empty());
      if (levels.anyMatch(level -> state.cluster().levels().moves(level, before.node(), node))) {
        job.cancelReservation();
        any = true;
      }
    }
    return any;
  }

  private static Stream<String> requiredLevels(Job job) {
    return job.tasks().stream()
        .map(Task::layout)
        .filter(Objects::nonNull)
        .distinct()
        .flatMap(layout -> layout.cuts().stream())
        .filter(Layout.Cut::required)
        .map(Layout.Cut::level);
  }

  public boolean setNodeReady(String node, boolean ready) {
    return putIfKnown(facts.withReady(node, ready));
  }

  public boolean setGpuHealthy(String node, int gpu, boolean healthy) {
    return putIfKnown(facts.withGpuHealthy(node, gpu, healthy));
  }

  private boolean putIfKnown(Optional<Node> node) {
    node.ifPresent(this::putNode);
    return node.isPresent();
  }

  public List<Placement> removeNode(String name) {
    NodeState node = ledger.node(name);
    if (node == null) {
      return List.of();
    }
    List<Allocation> lost = node.allocations().stream().filter(pod -> !pod.isReserved()).toList();
    for (Allocation pod : lost) {
      Job job = Job.owning(pod);
      job.lifecycle().attemptEnded(job.task(pod.name()), AttemptEnd.LOST, false);
    }
    jobs.cancelled(facts.removeNode(name));
    jobs.clusterChanged();
    return List.copyOf(lost);
  }

  public void setCells(CellConfig config) {
    if (!config.equals(state.cluster().cells().config())) {
      state.charging().changeCells(config);
      jobs.reconsiderAll();
    }
  }

  public void setLevels(List<String> labels) {
    checkArgument(
        new HashSet<>(labels).size() == labels.size() && labels.stream().noneMatch(String::isBlank),
        "levels are %s; name each node label once",
        labels);
    state.cluster().setLevels(labels);
    jobs.clusterChanged();
  }

  public void setProfile(Profile profile) {
    state.cluster().setProfile(profile);
    jobs.reconsiderAll();
  }

  public void invalidate() {
    state.cluster().invalidate();
    jobs.clusterChanged();
  }

  public void setPolicy(SharingPolicy policy) {
    state.setPolicy(policy);
    List.copyOf(jobs.all()).forEach(new JobSubmitter(state)::chooseQueueAgain);
    state.minRuntimes().updateAll();
    for (Job job : jobs.all()) {
      if (job.hasHold()
          || (job.reservation() != null
              && JobValidator.queueRejection(state, job.spec()) != null)) {
        job.cancelReservation();
      }
    }
    jobs.reconsiderAll();
  }

  public void setHolds(HoldSetting setting) {
    if (!setting.equals(state.holds())) {
      state.setHolds(setting);
      jobs.all().forEach(job -> job.setHoldRound(null));
      jobs.cancelReservations(Job::hasHold);
      jobs.reconsiderAll();
    }
  }

  public void putMaintenance(Maintenance window) {
    MaintenanceWindows windows = state.cluster().maintenance();
    if (!windows.all().contains(window)) {
      windows.put(window);
      state
          .timers()
          .schedule(window.start(), () -> windows.all().contains(window), jobs::reconsiderAll);
      state
          .timers()
          .schedule(
              window.end(),
              () -> windows.all().contains(window),
              () -> removeMaintenance(window.name()));
      jobs.reconsiderAll();
    }
  }

  public void removeMaintenance(String name) {
    if (state.cluster().maintenance().remove(name)) {
      jobs.reconsiderAll();
    }
  }

  public void putBudget(DisruptionBudget budget) {
    if (state.budgets().put(budget)) {
      jobs.publish(new Change.MoreEvictable());
    }
  }

  public void removeBudget(String name) {
    if (state.budgets().remove(name)) {
      jobs.publish(new Change.MoreEvictable());
    }
  }
}
