package dev.berth.queue.internal.tree;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.policy.Usage;

/** What one user's gangs hold in a queue and those below it. */
public final class UserUsage {
  static final UserUsage NONE = new UserUsage();

  private final ResourceSum used = new ResourceSum();
  private final ResourceSum staying = new ResourceSum();

  /** The gang of each pod. */
  private final Multiset<String> gangs = HashMultiset.create();

  void charge(Usage pod, int sign) {
    used.add(pod.cost(), sign);
    if (pod.state() != Placement.State.TERMINATING) {
      staying.add(pod.cost(), sign);
    }
    gangs.setCount(pod.gang().name(), gangs.count(pod.gang().name()) + sign);
  }

  boolean isEmpty() {
    return gangs.isEmpty() && staying.pods() == 0 && used.get(Resource.GPU) == 0;
  }

  public ResourceSum used() {
    return used;
  }

  public ResourceSum staying() {
    return staying;
  }

  public int gangsBesides(String gang) {
    return gangs.elementSet().size() - (gangs.contains(gang) ? 1 : 0);
  }
}
