package dev.berth.core.decision;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.immutables.value.Value;

/** One cause of a refusal: a stable code, the numbers behind it, and a line of text. */
@Value.Immutable
public abstract class Reason {
  Reason() {}

  /** Returns a reason without numbers, with the code's usual prospects. */
  public static Reason of(ReasonCode code, String subject, String message) {
    requireNonNull(code, "code");
    return ImmutableReason.builder()
        .code(code)
        .subject(subject)
        .message(message)
        .nodeCount(0)
        .evictionCouldHelp(code.evictionCouldHelp)
        .newNodesCouldHelp(code.newNodesCouldHelp)
        .build();
  }

  public abstract ReasonCode code();

  /** What it is about: a resource, a taint's key, a label, a filter's name. May be empty. */
  public abstract String subject();

  /** For people. The wording may change between releases. */
  public abstract String message();

  /** How many nodes it applies to; zero if it is not about nodes. */
  public abstract int nodeCount();

  /** The amounts, where something is short. Over several nodes, those of the closest one. */
  public abstract Optional<Shortage> shortage();

  /** Whether removing pods can remove this cause. */
  public abstract boolean evictionCouldHelp();

  /** Whether adding nodes can remove this cause. */
  public abstract boolean newNodesCouldHelp();

  public abstract Reason withNodeCount(int count);

  public abstract Reason withMessage(String message);

  public abstract Reason withShortage(Shortage shortage);

  public abstract Reason withEvictionCouldHelp(boolean could);

  public abstract Reason withNewNodesCouldHelp(boolean could);
}
