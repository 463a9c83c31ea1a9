package dev.berth.gang;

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
import java.util.function.BiFunction;

/** Serves the queue module under the dispatcher's lock. */
record LockedAccess(DispatcherLock lock, DispatcherState state, CycleState cycleState)
    implements DispatcherAccess {

  @Override
  public void setPolicy(SharingPolicy policy) {
    lock.run(() -> new ClusterEvents(state).setPolicy(policy));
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
