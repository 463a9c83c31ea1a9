package dev.berth.core.internal.facts;

import com.google.common.collect.Sets;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.HeldDevices;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.GpuChooser;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out the devices of a reported pod, whose record may name those of only some claims. */
final class ReportedDevices {
  private ReportedDevices() {}

  /** A claim for which none is named keeps those that it had on the node, or else gets a guess. */
  static HeldDevices of(
      Pod pod, NodeState node, List<AllocatedDevice> named, @Nullable Allocation earlier) {
    if (named.isEmpty() && pod.deviceClaims().isEmpty()) {
      return HeldDevices.NONE;
    }
    HeldDevices had = earlier == null ? HeldDevices.NONE : earlier.held();
    List<AllocatedDevice> known = new ArrayList<>();
    // What is known of a device outlasts its absence from the node.
    named.forEach(
        each ->
            known.add(
                had.all().stream().filter(old -> isSame(old, each)).findFirst().orElse(each)));
    Set<String> guessed = new HashSet<>();
    Set<String> lacking = new HashSet<>();
    for (DeviceClaim claim : pod.deviceClaims()) {
      if (!claim.requests().isEmpty() && ofClaim(named, claim).isEmpty()) {
        List<AllocatedDevice> kept =
            earlier != null && earlier.pod().deviceClaims().contains(claim)
                ? ofClaim(had.all(), claim)
                : List.of();
        known.addAll(kept);
        if (kept.isEmpty()) {
          lacking.add(claim.name());
        } else if (had.guessed().contains(claim.name())) {
          guessed.add(claim.name());
        }
      }
    }
    HeldDevices found = guess(pod, node, known, lacking);
    return guessed.isEmpty()
        ? found
        : HeldDevices.of(pod, node, found.all(), Sets.union(guessed, lacking));
  }

  private static boolean isSame(AllocatedDevice one, AllocatedDevice other) {
    return one.toString().equals(other.toString());
  }

  private static List<AllocatedDevice> ofClaim(List<AllocatedDevice> devices, DeviceClaim claim) {
    return devices.stream().filter(each -> each.claim().equals(claim.name())).toList();
  }

  /**
   * Adds devices for some claims to those that are known. Where none are free they get none, since
   * it cannot be known whose they share.
   */
  static HeldDevices guess(
      Pod pod, NodeState node, List<AllocatedDevice> known, Set<String> claims) {
    HeldDevices own = HeldDevices.of(pod, node, known, claims);
    if (claims.isEmpty()) {
      return own;
    }
    Pod.Builder rest = Pod.builder(pod.name());
    Allocation beside = Allocation.of(rest.build(), node, List.of(), own);
    DeviceFit.statedClaims(pod).forEach(rest::gpuClaim);
    pod.deviceClaims().stream()
        .filter(claim -> claims.contains(claim.name()))
        .forEach(rest::deviceClaim);
    Pod asking = rest.build();
    for (NodeState others : List.of(node, node.keeping(other -> !other.isReserved()))) {
      NodeState seen = others.with(beside);
      if (CardFit.fits(asking, seen, NodeRanker.ALL_GPUS)) {
        List<AllocatedDevice> all = new ArrayList<>(known);
        all.addAll(
            DeviceFit.allocate(asking, seen, NodeRanker.ALL_GPUS, GpuChooser.tightest()).devices());
        return HeldDevices.of(pod, node, all, claims);
      }
    }
    return own;
  }
}
