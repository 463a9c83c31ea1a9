package dev.berth.gang;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.autoscale.DemandEstimator;
import dev.berth.gang.internal.autoscale.ScaleUpPlanner;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.events.ClusterEvents;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Serves the queue module under the dispatcher's lock. */
record LockedAccess(DispatcherLock lock, DispatcherState state, CycleState cycleState)
    implements DispatcherAccess {

  @Override
  public void changePolicy(UnaryOperator<SharingPolicy> change) {
    lock.run(
        () -> {
          SharingPolicy next = change.apply(state.policy());
          if (!next.equals(state.policy())) {
            new ClusterEvents(state).setPolicy(next);
          }
        });
  }

  @Override
  public Set<Resource> offered() {
    return lock.call(
        () -> {
          Set<Resource> names = new TreeSet<>();
          state.ledger().nodes().stream()
              .filter(NodeState::known)
              .forEach(node -> names.addAll(node.node().allocatable().names()));
          state.jobs().cardModels().all().stream()
              .filter(model -> !model.isEmpty())
              .map(Resource::gpu)
              .forEach(names::add);
          return names;
        });
  }

  @Override
  public <T> T inspect(BiFunction<SharingPolicy, Collection<? extends JobView>, T> reader) {
    return lock.call(() -> reader.apply(state.policy(), state.jobs().all()));
  }

  @Override
  public PodDemand demand() {
    return lock.call(() -> DemandEstimator.estimate(state, cycleState));
  }

  @Override
  public ScaleUp propose(List<NodeGroupSpec> groups) {
    return lock.call(() -> new ScaleUpPlanner(state, cycleState, groups).propose());
  }
}
