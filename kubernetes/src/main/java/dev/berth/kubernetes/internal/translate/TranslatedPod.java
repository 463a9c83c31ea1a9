package dev.berth.kubernetes.internal.translate;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.HeldCells;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A Kubernetes pod in a dispatcher's terms. Equal pods give equal values, so an update that does
 * not matter to scheduling can be passed over.
 *
 * @param gang its gang's settings as this pod states them, with this pod as the only member; {@link
 *     Gangs#of} joins those of several pods
 * @param node where it is bound
 * @param record its cards and guarantee, if it is bound and carries a record that fits its claims
 * @param recordFault why the record that it carries cannot be used, as part of one line
 * @param refusal why it must not be submitted; never present for a bound pod
 * @param fixedSize whether its gang takes no more pods than its role minimums, as in HiveD
 * @param checkpointedAt when it says that its gang last saved its work
 * @param needsScheduler whether it has a volume that kube-scheduler must bind or check, so that
 *     Berth may not bind it directly
 * @param devices those of the ResourceClaims that are booked under it, if it is bound
 */
public record TranslatedPod(
    Phase phase,
    Gang gang,
    Optional<String> node,
    Optional<PlacementRecord> record,
    Optional<String> recordFault,
    Optional<Refusal> refusal,
    boolean fixedSize,
    Optional<Instant> checkpointedAt,
    Ownership ownership,
    boolean needsScheduler,
    List<AllocatedDevice> devices) {
  /** Where a pod is in its life. */
  public enum Phase {
    /** Not bound. It may still have scheduling gates, or be {@link Pod.Kind#FOREIGN}. */
    PENDING,
    BOUND,
    /** Bound and being deleted. It holds its room. */
    TERMINATING,
    /** Holds nothing. */
    SUCCEEDED,
    /** Failed, or deleted before it was bound. Holds nothing. */
    GONE;

    public boolean holdsRoom() {
      return this == BOUND || this == TERMINATING;
    }
  }

  /**
   * Returns this translation, or for a bound pod that has lost its owner or its PodGroup, this with
   * the gang that they gave it.
   */
  public TranslatedPod keepingGangOf(TranslatedPod before) {
    if (node.isEmpty() || ownership.found().containsAll(before.ownership.found())) {
      return this;
    }
    Gang kept = before.gang.withMembers(List.of(before.member().withPod(pod())));
    return new TranslatedPod(
        phase,
        kept,
        node,
        record,
        recordFault,
        refusal,
        fixedSize,
        checkpointedAt,
        before.ownership,
        needsScheduler,
        devices);
  }

  /**
   * What to bind it with. Its ResourceClaims say which devices it has, whatever its record does.
   */
  public Optional<PlacementRecord> booking() {
    List<AllocatedDevice> recorded = record.map(PlacementRecord::devices).orElse(List.of());
    if (devices.isEmpty() && recorded.isEmpty()) {
      return record;
    }
    List<AllocatedDevice> all =
        Stream.concat(
                recorded.stream().filter(held -> held.claim().equals(PartClaims.CLAIM)),
                devices.stream())
            .toList();
    PlacementRecord stated = record.orElseGet(() -> PlacementRecord.of(List.of()));
    List<GpuClaim> cards = pod().gpuClaims();
    if (Set.copyOf(all).equals(Set.copyOf(recorded))
        && stated.gpusByClaim().size() <= cards.size()) {
      return record;
    }
    // The cards of devices come last, and follow from the devices.
    long own = cards.stream().filter(claim -> claim.deviceRequest().isEmpty()).count();
    return Optional.of(
        stated.withDevices(all).withGpusByClaim(stated.gpusByClaim().stream().limit(own).toList()));
  }

  public Member member() {
    return gang.members().get(0);
  }

  public Pod pod() {
    return member().pod();
  }

  /** The cells that its record says it holds. */
  public Optional<HeldCells> heldCells() {
    return record
        .filter(PlacementRecord::guaranteed)
        .flatMap(
            held ->
                gang.tenant()
                    .flatMap(
                        tenant -> node.map(name -> HeldCells.of(tenant, name, held.cellTypes()))));
  }

  /** See {@link Names#ofPod}. */
  public String name() {
    return pod().name();
  }
}
