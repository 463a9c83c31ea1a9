package dev.berth.gang.internal.placement;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds room for one member within a limit. Where the best room would pass it, this tries other
 * card models, and then devices that cost less.
 */
final class MemberSearch {
  /** Returns the best room on no card of some models, with devices that cost at most so much. */
  @FunctionalInterface
  interface Finder {
    @Nullable Allocation find(Set<String> barredModels, long mostDeviceCost);
  }

  private static final long NO_CHEAPER = -1;

  private final Function<Allocation, @Nullable Reason> limit;
  private boolean tookMoreThanLeast;
  private boolean frugal;
  private boolean refusesLaterAlternatives;

  MemberSearch(Function<Allocation, @Nullable Reason> limit) {
    this.limit = limit;
  }

  /** Gives each member its cheapest devices from now on. Returns false if that changes nothing. */
  boolean turnFrugal() {
    frugal = tookMoreThanLeast;
    return frugal;
  }

  void refuseLaterAlternatives() {
    refusesLaterAlternatives = true;
  }

  /** Whether some request of a member got an alternative other than its first. */
  static boolean hasALaterAlternative(Allocation member) {
    for (DeviceClaim claim : member.pod().deviceClaims()) {
      for (DeviceRequest request : claim.requests()) {
        for (DeviceRequest later : Iterables.skip(request.alternatives(), 1)) {
          String name = request.name() + "/" + later.name();
          if (Iterables.any(
              member.devices(),
              it -> it.claim().equals(claim.name()) && it.request().equals(name))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  void reset() {
    frugal = false;
    tookMoreThanLeast = false;
  }

  @Nullable Allocation find(Finder finder) {
    Allocation best = withinLimit(finder, Long.MAX_VALUE);
    if (refusesLaterAlternatives && best != null && hasALaterAlternative(best)) {
      return null;
    }
    while (frugal && best != null && costLess(best, 1) != NO_CHEAPER) {
      Allocation cheaper = withinLimit(finder, costLess(best, 1));
      if (cheaper == null) {
        break;
      }
      best = cheaper;
    }
    tookMoreThanLeast |= best != null && costLess(best, 1) != NO_CHEAPER;
    return best;
  }

  private @Nullable Allocation withinLimit(Finder finder, long mostCost) {
    for (long most = mostCost; most != NO_CHEAPER; ) {
      long next = NO_CHEAPER;
      Set<String> barred = Set.of();
      for (Allocation found = finder.find(barred, most);
          found != null;
          found = finder.find(barred, most)) {
        Reason exceeded = limit.apply(found);
        if (exceeded == null) {
          return found;
        }
        next = Math.max(next, costWithin(found, exceeded));
        Set<String> models = modelsToBar(found, exceeded);
        if (barred.containsAll(models)) {
          break;
        }
        barred = Sets.union(barred, models).immutableCopy();
      }
      most = next;
    }
    return null;
  }

  /** A place that is held under a limit names no resource, and may be one under a model's. */
  private static Set<String> modelsToBar(Allocation found, Reason exceeded) {
    return exceeded
        .shortage()
        .map(shortage -> List.of(shortage.resource()))
        .orElseGet(() -> Job.costOf(found).names())
        .stream()
        .flatMap(name -> name.gpuModel().stream())
        .collect(Collectors.toSet());
  }

  /** The most that other devices may cost, if they are to stay within a limit that these pass. */
  private static long costWithin(Allocation found, Reason exceeded) {
    Shortage shortage = exceeded.shortage().orElse(null);
    if (shortage == null || shortage.resource().gpuModel().isPresent()) {
      return costLess(found, 1);
    }
    return shortage.resource().equals(Resource.GPU)
        ? costLess(found, Math.max(1, shortage.shortfall()))
        : NO_CHEAPER;
  }

  /**
   * What its devices cost less a saving, unless no devices that it could get would save so much.
   */
  private static long costLess(Allocation found, long saving) {
    if (found.devices().isEmpty()) {
      return NO_CHEAPER;
    }
    long aboveLeast = found.cost().get(Resource.GPU) - found.pod().requests().get(Resource.GPU);
    long cost = found.held().queueCost();
    return Math.min(aboveLeast, cost) < saving ? NO_CHEAPER : cost - saving;
  }
}
