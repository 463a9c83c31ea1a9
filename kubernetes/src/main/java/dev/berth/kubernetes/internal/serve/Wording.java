package dev.berth.kubernetes.internal.serve;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Resource;
import dev.berth.kubernetes.internal.translate.Nodes;
import java.util.List;
import java.util.regex.Pattern;

/** Puts the dispatcher's reasons as a user of Kubernetes would expect them. */
final class Wording {
  /** The part of a pod's name in the dispatcher that tells it from an earlier one. */
  private static final Pattern UID = Pattern.compile("(?<=[a-z0-9])#[a-z0-9-]+");

  private Wording() {}

  static String plain(String text) {
    return UID.matcher(text).replaceAll("");
  }

  /** Leaves out a shortage of the vendor's resource where one of {@code gpu} says the same. */
  static List<Reason> distinct(List<Reason> reasons) {
    return reasons.stream().anyMatch(reason -> reason.subject().equals(Resource.GPU.name()))
        ? reasons.stream().filter(reason -> !Nodes.countsCards(reason.subject())).toList()
        : reasons;
  }

  /** The gang's cause, then what it does not already say of the nodes. */
  static String of(List<Reason> reasons) {
    StringBuilder text = new StringBuilder();
    for (Reason reason : distinct(reasons)) {
      String part = (reason.nodes() == 0 ? "" : reason.nodes() + " ") + reason.message();
      if (text.indexOf(part) < 0) {
        text.append(text.isEmpty() ? "" : "; ").append(part);
      }
    }
    return text.toString();
  }
}
