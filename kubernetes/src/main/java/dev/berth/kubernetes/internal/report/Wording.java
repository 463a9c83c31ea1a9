package dev.berth.kubernetes.internal.report;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Action;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.PartClaims;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Puts the dispatcher's reasons as a user of Kubernetes would expect them. */
public final class Wording {
  /**
   * What tells a pod or gang from an earlier one, after its namespace and name. Only a CronJob's
   * gang has both that and a name which Kubernetes has not checked.
   */
  private static final Pattern UID =
      Pattern.compile(
          "((?<![\\w./-])[a-z0-9-]++/[\\w.-]++)#[a-z0-9-]+|(?<=[a-z0-9])#run(?![\\w-])");

  private Wording() {}

  /** For a text that may name any pod or gang. */
  private static String plain(String text) {
    return UID.matcher(text).replaceAll("$1");
  }

  /** Says why pods are rejected. It quotes what their author typed, and names no other gang. */
  public static String rejected(Action.Reject order) {
    String message = order.reason().message();
    for (String name : Iterables.concat(order.pods(), List.of(order.gang()))) {
      message = message.replace(name, Names.withoutUid(name));
    }
    return message;
  }

  /** Tells a victim for whom it is evicted, and why if priority alone would not explain it. */
  public static String preempted(Action.Evict order) {
    String why =
        switch (order.reason()) {
          case RECLAIM -> ": its queue had borrowed the room";
          case BACKFILL_OVERRUN -> ": it ran past its stated run time on held room";
          case ELASTIC_EXTRA -> ": its gang has its minimum without it";
          case BELOW_MINIMUM -> ": its gang stayed below its minimum";
          case MOVE -> ": its gang is movable, and room is reserved for its replacement";
          default -> "";
        };
    return "preempted by " + Names.withoutUid(order.forGang()) + why;
  }

  /** Leaves out UIDs, and the reasons that would repeat another or mislead. */
  public static List<Reason> readable(List<Reason> reasons) {
    List<Reason> repeats =
        Stream.concat(repeatsOfGpu(reasons).stream(), repeatsOfParts(reasons)).toList();
    return reasons.stream()
        .filter(reason -> !repeats.contains(reason) && !isEmptyDomain(reason, reasons.get(0)))
        .map(reason -> reworded(reason, repeats))
        .toList();
  }

  /**
   * A shortage of a vendor's resource repeats that of {@code gpu}, unless it covers more nodes, as
   * when some have another vendor's cards free.
   */
  private static List<Reason> repeatsOfGpu(List<Reason> reasons) {
    List<Reason> ofGpu =
        reasons.stream().filter(reason -> reason.subject().equals(Resource.GPU.name())).toList();
    int nodes = ofGpu.stream().mapToInt(Reason::nodeCount).sum();
    return reasons.stream()
        .filter(reason -> reason.code() == ReasonCode.INSUFFICIENT_RESOURCE)
        .filter(reason -> Nodes.countsCards(reason.subject()))
        .filter(reason -> !ofGpu.isEmpty() && reason.nodeCount() <= nodes)
        .toList();
  }

  /** A shortage of slices or MIG instances repeats that of the resource which counts them. */
  private static Stream<Reason> repeatsOfParts(List<Reason> reasons) {
    return reasons.stream()
        .filter(
            part ->
                reasons.stream()
                    .anyMatch(
                        counted ->
                            counted.code() == ReasonCode.INSUFFICIENT_RESOURCE
                                && !Resource.GPU.name().equals(counted.subject())
                                && counted.nodeCount() >= part.nodeCount()
                                && part.message()
                                    .contains(
                                        counted
                                                .subject()
                                                .replace("nvidia.com/", PartClaims.CLAIM + "/")
                                            + " (")
                                && part.code() == ReasonCode.DEVICES_IN_USE));
  }

  /** "No nodes" would mislead where the gang's cause says that none is in the right domain. */
  private static boolean isEmptyDomain(Reason reason, Reason cause) {
    return reason.code() == ReasonCode.NO_NODES && !cause.message().contains(reason.message());
  }

  private static Reason reworded(Reason reason, List<Reason> repeats) {
    String message = reason.message();
    for (Reason repeat : repeats) {
      // A gang's cause lists the shortages too, in one way for a lone pod and another for a member.
      String ofPod = Pattern.quote(repeat.nodeCount() + " " + repeat.message());
      String ofMember = "of " + Pattern.quote(repeat.subject()) + " on \\d+ nodes? \\([^)]*\\)";
      message =
          message.replaceFirst("; %1$s|%1$s; | and %2$s|%2$s and ".formatted(ofPod, ofMember), "");
    }
    Reason plain =
        Reason.of(reason.code(), plain(reason.subject()), plain(message))
            .withNodeCount(reason.nodeCount())
            .withEvictionCouldHelp(reason.evictionCouldHelp())
            .withNewNodesCouldHelp(reason.newNodesCouldHelp());
    return reason.shortage().map(plain::withShortage).orElse(plain);
  }

  /** Leaves out the obstacles to eviction that the gang's cause has already told of. */
  public static List<Reason> withoutEchoes(List<Reason> reasons) {
    return reasons.stream().filter(reason -> !isEcho(reason, reasons.get(0))).toList();
  }

  private static boolean isEcho(Reason reason, Reason cause) {
    return reason.nodeCount() == 0
        && !reason.equals(cause)
        && cause.message().contains(reason.message());
  }

  /** The gang's cause, then what it does not already say of the nodes. */
  public static String of(List<Reason> reasons) {
    StringBuilder text = new StringBuilder();
    for (Reason reason : readable(reasons)) {
      String part = (reason.nodeCount() == 0 ? "" : reason.nodeCount() + " ") + reason.message();
      if (text.indexOf(part) < 0 && !isToldOfMember(reason, text)) {
        text.append(text.isEmpty() ? "" : "; ").append(part);
      }
    }
    return text.toString();
  }

  /** A gang's cause words what stops one of its members differently. */
  private static boolean isToldOfMember(Reason reason, CharSequence cause) {
    String nodes = reason.nodeCount() + " nodes? ";
    String pattern =
        "(?<!\\d)%s(is|are) %s|of %s on %s\\("
            .formatted(
                nodes, Pattern.quote(reason.message()), Pattern.quote(reason.subject()), nodes);
    return Pattern.compile(pattern).matcher(cause).find();
  }
}
