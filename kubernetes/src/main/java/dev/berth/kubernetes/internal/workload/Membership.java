package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;

/**
 * A pod's place in its job. It follows from the pod alone, so it outlasts the owner.
 *
 * @param name the name of its gang
 * @param run tells the gang from others of that name; empty if the pods do not start together
 *     unasked, as those of a Job or a Deployment do not
 * @param replica which of its owner's {@linkplain Operator#replicas gangs} it is in
 */
public record Membership(
    PodMeta.Reference owner, String name, String run, int replica, Seat seat, Domains domains) {
  /**
   * Where a pod is in its pod set.
   *
   * @param unit which of the set's {@linkplain PodSet.Ranks units} it is in
   * @param index its index in that unit
   */
  public record Seat(String role, int unit, OptionalInt index) {}

  /**
   * What the controller keeps together. What is not asked for is empty.
   *
   * @param within a level of which one domain holds the whole gang
   * @param subgroup a part of the gang that lies in one domain of {@code subgroupWithin}
   */
  public record Domains(String within, String subgroup, String subgroupWithin) {
    static final Domains ANY = new Domains("", "", "");
  }

  static Membership ofGang(PodMeta.Reference owner, Seat seat) {
    // An MPIJob's launcher belongs to a Job, and so does not have the UID.
    String run = owner.kind().equals("MPIJob") ? owner.kind() : owner.kind() + "-" + owner.uid();
    return new Membership(owner, owner.name(), run, 0, seat, Domains.ANY);
  }

  static Membership ofLonePod(PodMeta.Reference owner, String name, OptionalInt index) {
    return new Membership(owner, name, "", 0, new Seat("", 0, index), Domains.ANY);
  }

  public boolean isGang() {
    return !run.isEmpty();
  }

  /** Returns the sets of pods that make up its gang, as far as they are known. */
  public List<PodSet> podSets(JsonNode ownerObject, PodMeta pod) {
    return operator()
        .map(it -> it.podSets(ownerObject, pod))
        .orElseGet(() -> KueuePodGroups.podSets(pod));
  }

  /** Empty for one of Kueue's groups, which has no owner. */
  public Optional<Operator> operator() {
    return Operators.of(owner.apiVersion().replaceFirst("/.*", ""), owner.kind());
  }
}
