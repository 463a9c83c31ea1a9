package dev.berth.kubernetes.internal.report;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.GangStatus;
import java.util.List;
import java.util.Locale;

/**
 * All that filter ever says. kube-scheduler writes it to the pod, and a text that changed would
 * wake the pod again, so there are no names or numbers here: Events have those.
 */
public final class FilterMessages {
  public static final String NOT_SEEN = "Berth has not seen the pod yet";
  public static final String NOT_SERVED = "Berth does not serve the pod's schedulerName";
  public static final String NOT_OFFERED = "the node that Berth planned was not offered";
  public static final String ALREADY_BOUND = "the pod is already bound, or has ended";
  public static final String INVALID = "Berth cannot accept the pod (see its events)";
  public static final String NO_ROOM = "no room for the pod or its gang";

  private FilterMessages() {}

  /** Says why a gang waits. Causes that come and go with every pod share one message. */
  public static String of(GangStatus status) {
    List<Reason> reasons = status.reasons();
    String cause = reasons.isEmpty() ? NO_ROOM : ofGang(reasons.get(0).code());
    return cause.equals(NO_ROOM) && reasons.size() > 1 ? ofObstacle(reasons.get(1).code()) : cause;
  }

  private static String ofGang(ReasonCode code) {
    return switch (code) {
      case TOO_FEW_MEMBERS -> "waiting for the rest of its gang";
      case VOLUME -> "waiting for a volume of the pod or its gang";
      case DEVICE_CLAIM -> "waiting for a resource claim of the pod or its gang";
      case QUEUE_LIMIT -> "its queue is at its maximum";
      case TENANT_QUOTA -> "its tenant's cells are in use";
      case WAITING_FOR_VICTIMS -> "waiting for preempted pods to leave";
      case HOLDING_ROOM -> "holding room as running pods end";
      case NEVER_FITS -> "the pod or its gang does not fit today's nodes";
      case PLUGIN_FAILED -> "a Berth plugin failed";
      case INVALID_REQUEST -> INVALID;
      default -> NO_ROOM;
    };
  }

  /** A queue's guarantee has no phrase, since usage crosses it all the time. */
  private static String ofObstacle(ReasonCode code) {
    return switch (code) {
      case DISRUPTION_BUDGET -> "no room, and a disruption budget prevents preemption";
      case PROTECTED -> "no room, and the pods in its way are protected";
      case MIN_RUNTIME -> "no room, and the pods in its way are within their minimum run time";
      default -> NO_ROOM;
    };
  }

  /** Says why one node does not take a pod, such as {@code insufficient gpu}. */
  public static String ofNode(Reason reason) {
    return reason.code() == ReasonCode.INSUFFICIENT_RESOURCE
        ? "insufficient " + reason.subject()
        : reason.code().name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
