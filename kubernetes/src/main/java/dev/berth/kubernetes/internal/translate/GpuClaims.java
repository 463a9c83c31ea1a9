package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.math.LongMath;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A pod's card claims: those of its containers in order, then its sidecars', then whatever more an
 * init container needs. The order is part of the stored record.
 *
 * @param owners for each claim, its index in {@code spec.containers}, or -1
 * @param intel whether it asks for Intel's cards, and so expects GAS's annotations
 */
record GpuClaims(List<GpuClaim> claims, List<Integer> owners, boolean intel) {
  private static final long LEAST_MEMORY = 1 << 20;

  static GpuClaims of(
      Requests requests,
      Map<String, String> annotations,
      Optional<HivedSpec> hived,
      Faults faults) {
    List<Vendor> vendors = Vendor.in(requests.effective());
    if (vendors.size() > 1) {
      faults.add(
          Refusal.Cause.UNSUPPORTED,
          "resources",
          "the pod asks for both %s and %s; use one kind of card"
              .formatted(vendors.get(0).resource(), vendors.get(1).resource()));
    }
    boolean intel = vendors.stream().anyMatch(Vendor::isIntel);
    GpuClaims asked = ofContainers(requests, intel, faults);
    GpuClaims claims = hived.map(spec -> asked.forHived(spec, faults)).orElse(asked);
    return claims.withPart(annotations, faults).withinLimit(faults);
  }

  private static GpuClaims ofContainers(Requests requests, boolean intel, Faults faults) {
    List<GpuClaim> claims = new ArrayList<>();
    List<Integer> owners = new ArrayList<>();
    for (int i = 0; i < requests.containers().size(); i++) {
      Resources container = requests.containers().get(i);
      Optional<GpuClaim> claim = claim(container, cards(container), faults);
      if (claim.isPresent()) {
        claims.add(claim.get());
        owners.add(i);
      }
    }
    long lasting =
        requests.containers().stream()
            .mapToLong(GpuClaims::cards)
            .reduce(0, LongMath::saturatedAdd);
    for (Requests.Init init : requests.inits()) {
      if (init.sidecar()) {
        claim(init.amounts(), cards(init.amounts()), faults).ifPresent(claims::add);
        lasting = LongMath.saturatedAdd(lasting, cards(init.amounts()));
      }
    }
    // The kubelet hands an init container's cards on to the containers that follow it.
    long more = cards(requests.effective()) - lasting;
    if (more > 0) {
      claim(Resources.none(), more, faults).ifPresent(claims::add);
    }
    owners.addAll(Collections.nCopies(claims.size() - owners.size(), -1));
    return new GpuClaims(claims, owners, intel);
  }

  private static long cards(Resources amounts) {
    return Vendor.in(amounts).stream()
        .mapToLong(vendor -> amounts.get(vendor.resource()))
        .max()
        .orElse(0);
  }

  /** GAS's amounts are totals over the container's cards. Splitting them rounds up. */
  private static Optional<GpuClaim> claim(Resources container, long cards, Faults faults) {
    long millicores = container.get(Vendor.MILLICORES);
    long memory = container.get(Vendor.INTEL_MEMORY);
    if (cards == 0) {
      if (millicores > 0 || memory > 0) {
        faults.add(
            Refusal.Cause.BAD_SPEC,
            "resources",
            "a container asks for millicores or memory.max but for no card; add gpu.intel.com/i915");
      }
      return Optional.empty();
    }
    if (cards > Gpu.MAX_PER_NODE) {
      faults.add(
          Refusal.Cause.UNSUPPORTED,
          "resources",
          "a container asks for %d cards; use at most %d".formatted(cards, Gpu.MAX_PER_NODE));
    }
    int count = (int) Math.min(cards, Gpu.MAX_PER_NODE);
    long share = LongMath.divide(millicores, count, RoundingMode.CEILING);
    if (share > Gpu.WHOLE) {
      faults.add(
          Refusal.Cause.BAD_SPEC,
          Vendor.MILLICORES.name(),
          "is %d for %d cards; use at most 1000 for each".formatted(millicores, count));
    }
    return Optional.of(
        millicores == 0 && memory == 0
            ? GpuClaim.whole(count)
            : GpuClaim.of(
                count,
                (int) Math.min(share, Gpu.WHOLE),
                LongMath.divide(memory, count, RoundingMode.CEILING)));
  }

  private GpuClaims forHived(HivedSpec spec, Faults faults) {
    if (claims.isEmpty()) {
      return new GpuClaims(List.of(GpuClaim.whole(spec.cards())), List.of(-1), intel);
    }
    if (total() != spec.cards()) {
      faults.add(
          Refusal.Cause.BAD_ANNOTATION,
          Keys.HIVED_SPEC,
          "leafCellNumber is %d but the containers ask for %d cards; make them agree"
              .formatted(spec.cards(), total()));
    }
    return this;
  }

  /** Applies the annotations that ask for a part of each card. */
  private GpuClaims withPart(Map<String, String> annotations, Faults faults) {
    int share = faults.parse(annotations, Keys.GPU_SHARE, GpuClaims::share).orElse(0L).intValue();
    long memory = faults.parse(annotations, Keys.GPU_MEMORY, GpuClaims::memory).orElse(0L);
    if (share == 0 && memory == 0) {
      return this;
    }
    if (claims.isEmpty()) {
      return new GpuClaims(List.of(GpuClaim.of(1, share, memory)), List.of(-1), intel);
    }
    if (claims.stream().anyMatch(claim -> !claim.isWhole() || claim.memory() > 0)) {
      faults.add(
          Refusal.Cause.BAD_ANNOTATION,
          share > 0 ? Keys.GPU_SHARE : Keys.GPU_MEMORY,
          "stands beside Intel's millicores or memory.max; use one of the two ways");
      return this;
    }
    return new GpuClaims(
        claims.stream().map(claim -> GpuClaim.of(claim.count(), share, memory)).toList(),
        owners,
        intel);
  }

  private static long share(String text) {
    long share = amountOrZero(Resource.GPU, text);
    checkArgument(
        share > 0 && share <= Gpu.WHOLE,
        "is %s; use a part of one card above 0 and up to 1, such as 0.5",
        quoted(text));
    return share;
  }

  private static long memory(String text) {
    long bytes = amountOrZero(Resource.MEMORY, text);
    checkArgument(
        bytes >= LEAST_MEMORY, "is %s; use 1Mi or more, with its unit, such as 16Gi", quoted(text));
    return bytes;
  }

  private static long amountOrZero(Resource resource, String text) {
    try {
      return resource.parse(text);
    } catch (IllegalArgumentException e) {
      return 0;
    }
  }

  private GpuClaims withinLimit(Faults faults) {
    if (claims.size() <= Pod.MAX_GPU_CLAIMS) {
      return this;
    }
    faults.add(
        Refusal.Cause.UNSUPPORTED,
        "resources",
        "%d containers ask for cards; use at most %d".formatted(claims.size(), Pod.MAX_GPU_CLAIMS));
    return new GpuClaims(
        List.of(GpuClaim.whole(Math.min(total(), Gpu.MAX_PER_NODE))), List.of(-1), intel);
  }

  private int total() {
    return claims.stream().mapToInt(GpuClaim::count).sum();
  }
}
