package dev.berth.kubernetes.internal.translate;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Adds what its ResourceClaims ask for to a pod that is being translated. */
public interface ClaimRules {
  ClaimRules NONE = (source, extended, pod, complaints) -> Holding.NONE;

  /**
   * What is booked under a bound pod.
   *
   * @param evictable false if the devices would stay allocated without any pod
   * @param sharers the pods that would take over its devices or their charge, each with the claim
   */
  record Holding(List<AllocatedDevice> devices, boolean evictable, Map<String, String> sharers) {
    public static final Holding NONE = new Holding(List.of(), true, Map.of());

    Gang applyTo(Gang gang) {
      if (evictable && sharers.isEmpty()) {
        return gang;
      }
      Member member = gang.members().get(0);
      return gang.withMembers(
          List.of(member.withEvictable(evictable && member.evictable()).withSharers(sharers)));
    }
  }

  /** Takes the reasons to refuse a pod. */
  interface Complaints {
    void add(Refusal.Cause cause, String place, String problem);
  }

  /**
   * Returns the extended resources of a bound pod that are counted as a claim's devices instead.
   */
  default Set<String> servedByClaim(io.fabric8.kubernetes.api.model.Pod source) {
    return Set.of();
  }

  /** Takes the extended resources that the pod asks for too, which a class may serve. */
  Holding apply(
      io.fabric8.kubernetes.api.model.Pod source,
      List<Resource> extended,
      Pod.Builder pod,
      Complaints complaints);
}
