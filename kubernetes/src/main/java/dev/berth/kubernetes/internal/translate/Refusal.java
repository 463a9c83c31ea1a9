package dev.berth.kubernetes.internal.translate;

import dev.berth.core.decision.ReasonCode;

/**
 * Why a pod is not given to the dispatcher.
 *
 * @param message one line with the place, the value and the remedy; it holds users' text
 */
public record Refusal(Cause cause, String message) {
  /** The kinds of refusal. */
  public enum Cause {
    BAD_ANNOTATION("a scheduling annotation of the pod is not valid"),
    BAD_SPEC("the pod's requests or placement rules are not valid"),
    BAD_POD_GROUP("the pod's PodGroup is not valid"),
    UNSUPPORTED("the pod asks for a feature that Berth lacks"),
    /** A reason to wait: translate the pod again when its PodGroup appears. */
    MISSING_POD_GROUP("waiting for the pod's PodGroup to be created"),
    BAD_OWNER("the workload that the pod belongs to is not valid"),
    /** A reason to wait: only the owner can say how large the pod's gang is. */
    MISSING_OWNER("waiting to see the pod's owner"),
    /** A reason to wait briefly: the owner may have terms for its pods, though few have. */
    OWNER_MAY_LAG("waiting to see the pod's owner"),
    SURPLUS_MEMBER("the pod's group has more pods than it declared");

    private final String phrase;

    Cause(String phrase) {
      this.phrase = phrase;
    }

    /** Whether it ends once some other object appears. */
    boolean passes() {
      return this == MISSING_POD_GROUP || this == MISSING_OWNER || this == OWNER_MAY_LAG;
    }
  }

  /** A fixed text for filter replies, with no number, name or percent sign. */
  public String phrase() {
    return cause.phrase;
  }

  /** Whether it is only a reason to wait. */
  public boolean passes() {
    return cause.passes();
  }

  /** The code under which JSON reports it. */
  public ReasonCode code() {
    return cause.passes() ? ReasonCode.TOO_FEW_MEMBERS : ReasonCode.INVALID_REQUEST;
  }
}
