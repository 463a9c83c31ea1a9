package dev.berth.gang.internal.explain;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.MoveHistory;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.state.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Puts into words how near a request came, and what stopped it. */
final class DiagnosisMessages {
  private static final int BAD_NODES_NAMED = 4;

  private DiagnosisMessages() {}

  static Reason waitingForVictims(List<String> pods) {
    return Reason.of(
        ReasonCode.WAITING_FOR_VICTIMS,
        "",
        "room is reserved; waiting for " + Names.some(pods) + " to leave");
  }

  static Reason moving(MoveHistory move, List<String> leaving) {
    String awaited =
        leaving.isEmpty() && !move.departed().isEmpty()
            ? Names.some(List.copyOf(move.departed().keySet())) + " to be replaced"
            : Names.some(leaving) + " to leave";
    return Reason.of(
        ReasonCode.WAITING_FOR_VICTIMS,
        "",
        "moves to %s, where room is reserved; waiting for %s"
            .formatted(
                Names.some(move.destination().values().stream().distinct().toList()), awaited));
  }

  static Reason holdingRoom(List<String> pods, Optional<Duration> untilStart) {
    String when =
        untilStart.map(time -> "; expected to start in " + Durations.words(time)).orElse("");
    return Reason.of(
        ReasonCode.HOLDING_ROOM,
        "",
        "room is held; waiting for " + Names.some(pods) + " to end" + when);
  }

  static String of(ClusterState cluster, PlacementRequest request, BestPartialPlacement closest) {
    Job job = request.job();
    String place =
        closest.domain().map(domain -> " in " + domain.level() + " " + domain.name()).orElse("");
    String ending = unhealthyCards(cluster, closest);
    boolean nowhere = closest.refused().nodeCount() == 0 && request.within().isPresent();
    String noDomain =
        nowhere
            ? "no node is in " + (job.live() > 0 ? "the gang's " : "any ") + request.within().get()
            : "";
    if (job.size() == 1 && job.present() == 0) {
      return nowhere
          ? noDomain
          : (place.isEmpty() ? "" : place.strip() + ", ") + closest.refused().explain() + ending;
    }
    String count = (job.present() + closest.fitted()) + "/" + (job.present() + request.members());
    String opening =
        request.elastic()
            ? count + " members have started" + place
            : count + " members fit" + place + ", needs " + (job.present() + request.needed());
    return opening + ": " + (nowhere ? noDomain : obstacles(closest)) + ending;
  }

  /** What the tenant has left, or all that it owns if even that is too little. */
  static String ofQuota(ClusterState cluster, Job job, Shortage quota) {
    long owned = cluster.quotas().owned(cluster.cellRequest(job));
    String cards = Resource.GPU.format(owned) + (owned == Gpu.WHOLE ? " card" : " cards");
    String has =
        quota.asked() > owned
            ? "owns " + cards
            : "has " + Resource.GPU.format(quota.free()) + " of its " + cards + " left";
    return "tenant %s %s, needs %s"
        .formatted(job.spec().tenant().orElseThrow(), has, Resource.GPU.format(quota.asked()));
  }

  /** What the member is short of, and then why the other nodes are closed to it. */
  private static String obstacles(BestPartialPlacement closest) {
    List<String> shortages = new ArrayList<>();
    List<String> clauses = new ArrayList<>();
    for (Reason reason : closest.refused().reasons()) {
      String lacking = lacking(reason);
      Shortage amounts = reason.shortage().orElse(null);
      if (lacking != null && amounts != null) {
        shortages.add(
            ("of "
                    + lacking
                    + " on "
                    + reason.nodeCount()
                    + (reason.nodeCount() == 1 ? " node" : " nodes"))
                + (" (needs " + amounts.resource().format(amounts.asked()))
                + (reason.nodeCount() == 1 ? ", it has " : ", best has ")
                + (amounts.resource().format(amounts.free()) + ")"));
      } else {
        clauses.add(aboutNodes(reason));
      }
    }
    String fate =
        shortages.isEmpty() ? " finds no node" : " is short " + String.join(" and ", shortages);
    clauses.add(0, closest.blocked().name() + fate);
    return String.join("; ", clauses);
  }

  private static @Nullable String lacking(Reason reason) {
    return switch (reason.code()) {
      case INSUFFICIENT_RESOURCE -> reason.subject();
      case GPU_MEMORY -> "gpu memory";
      case GPU_UNHEALTHY -> "healthy gpus";
      default -> null;
    };
  }

  /**
   * A node's reason is a phrase that follows a count, such as "cordoned" or "with a port taken".
   */
  private static String aboutNodes(Reason reason) {
    String phrase = reason.message();
    boolean one = reason.nodeCount() == 1;
    if (reason.nodeCount() == 0) {
      return phrase;
    }
    return phrase.startsWith("with ")
        ? (one ? "1 node has" : reason.nodeCount() + " nodes have")
            + phrase.substring("with".length())
        : (one ? "1 node is " : reason.nodeCount() + " nodes are ") + phrase;
  }

  /** Names the first few bad cards, where cards are what is short. */
  private static String unhealthyCards(ClusterState cluster, BestPartialPlacement closest) {
    if (closest.blocked().gpuClaims().isEmpty()
        || (!cluster.hasCells()
            && closest.refused().reasons().stream()
                .noneMatch(r -> r.code() == ReasonCode.GPU_UNHEALTHY))) {
      return "";
    }
    List<String> bad =
        Scope.all().nodes(cluster.ledger()).stream()
            .filter(node -> node.presentGpuBits() != node.healthyGpuBits())
            .limit(BAD_NODES_NAMED)
            .map(
                node ->
                    node.name()
                        + " "
                        + GpuSet.ofBits(node.presentGpuBits() & ~node.healthyGpuBits()))
            .toList();
    return bad.isEmpty() ? "" : "; unhealthy cards include " + String.join(", ", bad);
  }
}
